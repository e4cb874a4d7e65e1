// The script runs under bash with Slurm's variables, and a stand-in for vLLM that serves the fake provider.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { BINARY, CACHE, ROOT } from "../../testing/cli.ts";
import { generateRig } from "../../testing/generate.ts";
import { run } from "../../testing/run.ts";

const vllm = (upstream) =>
  `#!${process.execPath}
Bun.serve({ hostname: "127.0.0.1", port: Number(process.argv[process.argv.indexOf("--port") + 1]), async fetch(request) {
  if (request.url.endsWith("/health")) return new Response();
  if (request.headers.get("authorization") !== "Bearer " + process.env.VLLM_API_KEY) return new Response("", { status: 401 });
  return fetch("${upstream}/chat/completions", { method: "POST", body: await request.text() });
} });`;

test("each task of an array starts a server and generates its shard", async () => {
  const { cwd, fake, write, run: uieval } = await generateRig(3);
  write("vllm", vllm(fake.env.OPENAI_BASE_URL));
  chmodSync(join(cwd, "vllm"), 0o755);
  const task = (index, VLLM = "./vllm") => {
    const slurm = { SLURM_ARRAY_TASK_ID: `${index}`, SLURM_ARRAY_TASK_MAX: "1", SLURM_ARRAY_TASK_COUNT: "2" };
    const env = { PATH: process.env.PATH, HOME: cwd, UIEVAL: BINARY, UIEVAL_CACHE: CACHE, VLLM, ...slurm };
    return run(
      ["bash", join(ROOT, "scripts/slurm/generate.sbatch"), "./tuned", "--gt_dir", "gt", "--run", "r"],
      cwd,
      env,
    );
  };
  await Promise.all([task(0), task(1), expect(task(0, "false")).rejects.toThrow(/vLLM exited/)]);
  const again = await uieval("generate", "--model", "./tuned@http://127.0.0.1:9/v1", "--gt_dir", "gt", "--run", "r");
  expect([again.code, again.lines.length, fake.calls.map(({ model }) => model)]).toEqual([
    0,
    3,
    Array(3).fill("./tuned"),
  ]);
});
