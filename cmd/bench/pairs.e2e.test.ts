import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { readRecords } from "../../lib/kinds.ts";
import { benchFolders, until } from "../../testing/bench.ts";
import { parseLines, scratch, start, uieval } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";

const FLAGS = ["--metrics", "fast", "--offline", "--workers", 1];
const line = (id, pred = "pred/image_0001/output.png") =>
  JSON.stringify({ id, gt_image: "gt/gt_0001.png", pred_image: pred }) + "\n";

test("each line is answered while stdin stays open, a bad one with an error, and nothing is stored", async () => {
  const cwd = await benchFolders(1);
  const { child, output, done } = start(["bench", "--pairs", "-", ...FLAGS], { cwd });
  let asked = 0;
  const ask = async (text) => {
    child.stdin.write(text);
    asked++;
    await until(() => output.stdout.split("\n").length > asked);
    return parseLines(output.stdout).at(-1);
  };
  expect(await ask('["gt.png", "pred.png"]\n')).toEqual({
    id: null,
    error: expect.stringContaining("expected object"),
  });
  expect(await ask(line(7, "gt/gt_0001.png"))).toMatchObject({ id: "7", PerceptualScore: { ssim: 1, lp: null } });
  expect(await ask("{oops\n")).toEqual({ id: null, error: expect.stringContaining("stdin, line 3: not valid JSON") });
  expect(await ask('{"id": "x"}\n')).toEqual({ id: "x", error: expect.stringContaining("gt_image: missing") });
  expect(await ask(line("y", "gone.png"))).toEqual({
    id: "y",
    error: expect.stringContaining("gone.png: no such file"),
  });
  expect((await ask(line(7))).PerceptualScore.ssim).toBeLessThan(1);
  child.stdin.end();
  expect((await done).code).toBe(1);
  expect(existsSync(join(cwd, ".uieval"))).toBe(false);
});

test("a signal ends a scorer that is waiting for its client", async () => {
  const { child, output, done } = start(["bench", "--pairs", "-", ...FLAGS], { cwd: await benchFolders(1) });
  child.stdin.write(line(1));
  await until(() => output.stdout !== "");
  child.kill("SIGTERM");
  expect(await done).toMatchObject({ code: 143, stderr: "" });
});

test("a file's paths are relative to it, and its pairs can be sharded, recorded and gated", async () => {
  const dir = await benchFolders(1);
  const file = put(join(dir, "pairs.jsonl"), "\ufeff" + [0, 1, 2, 3].map((id) => line(id)).join("\r\n"));
  const store = join(dir, "store");
  const { code, stdout } = await uieval([
    "bench",
    "--pairs",
    file,
    ...FLAGS,
    "--shard",
    "1/2",
    "--store",
    store,
    "--run",
    "rl",
  ]);
  expect([code, parseLines(stdout).map(({ id }) => id).sort()]).toEqual([0, ["1", "3"]]);
  expect(await readRecords(store, "bench", { run: "rl" })).toHaveLength(2);
  expect((await uieval(["bench", "--pairs", file, ...FLAGS, "--fail-if", "ssim < 1"])).code).toBe(3);
});

test("an empty file is exit 2, but empty stdin is not", async () => {
  const empty = put(join(scratch(), "pairs.jsonl"), "\n");
  expect(await uieval(["bench", "--pairs", empty, ...FLAGS])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("holds no pairs"),
  });
  expect(await uieval(["bench", "--pairs", "-", ...FLAGS])).toMatchObject({ code: 0, stdout: "", stderr: "" });
});
