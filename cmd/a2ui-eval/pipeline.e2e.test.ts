import { cpSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { isGrading, PASS } from "../../testing/a2ui-run.ts";
import { BINARY, parseLines, ROOT, scratch } from "../../testing/cli.ts";
import { fakeProviders } from "../../testing/fake.ts";
import { codeBlocks } from "../../testing/markdown.ts";
import { run } from "../../testing/run.ts";

test("the manual's pipeline runs as it is written, its first four steps with no key", async () => {
  const cwd = scratch();
  cpSync(join(ROOT, "examples/pipeline"), cwd, { recursive: true });
  const read = (file) => readFileSync(join(cwd, file), "utf8");
  const PATH = dirname(BINARY) + delimiter + process.env.PATH;
  const offline = { PATH, HOME: cwd, UIEVAL_CACHE: join(ROOT, ".cache/test"), UIEVAL_OFFLINE: "1" };
  const sh = (script, env) => run(["sh", "-ec", script], cwd, { ...offline, ...env });
  const steps = codeBlocks("docs/pipeline.md", "sh");

  expect(await sh(steps.slice(0, 4).join(""))).toContain("model-b: 3 scored, 1 missing");
  const differences = JSON.parse(await sh("uieval stats compare model-a model-b --json"));
  expect(differences).toHaveLength(10);
  expect(differences.filter(({ diff, p_holm }) => diff >= 0 || p_holm < 0.05)).toEqual([]);
  expect(read("report.html")).toContain("data:image/");

  // The model that is asked answers with the designs themselves.
  const [prompts, designs] = ["prompts.jsonl", "reference.jsonl"].map((file) => parseLines(read(file)));
  const fake = await fakeProviders({
    reply: (call) =>
      call.system &&
      (isGrading(call) ? PASS : designs[prompts.findIndex(({ prompt }) => prompt === call.texts[0])].reply),
  });
  await sh(steps.slice(4).join(""), fake.env);
  expect(fake.calls.filter(({ images }) => images.length === 2)).toHaveLength(4);
  await sh("uieval stats asked --fail-if 'pass_rate < 1'; uieval stats live --fail-if 'ssim < 1'");
  expect(read("everything.html")).toMatch(/asked[^]*judged/);
});
