import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { evalRig, GOOD_REPLY, MODEL } from "../../testing/a2ui-run.ts";
import { scratch } from "../../testing/cli.ts";
import { renderReplies, runEval } from "../mod.ts";

test("runEval takes its keys from env, and gives each model's summary", async () => {
  const { cwd, fake } = await evalRig(["a"]);
  const [store, results, promptsFile] = ["store", "out", "prompts.jsonl"].map((name) => join(cwd, name));
  expect(await runEval({ store, results, promptsFile, model: [MODEL], env: fake.env })).toMatchObject({
    complete: true,
    models: [{ model: MODEL, passed: 1 }],
  });
});

test("renderReplies needs no options", async () => {
  const out = scratch();
  const path = join(out, "card.png");
  expect(await Array.fromAsync(renderReplies([{ name: "card", reply: GOOD_REPLY }], out))).toEqual([{
    name: "card",
    path,
  }]);
  expect(existsSync(path)).toBe(true);
});
