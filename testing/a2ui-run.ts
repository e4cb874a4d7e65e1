import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readRecords } from "../lib/kinds.ts";
import { surfaceOf, text } from "./a2ui.ts";
import { scratch, start, uieval } from "./cli.ts";
import { fakeProviders } from "./fake.ts";

export const MODEL = "gemini-2.5-flash-lite";
export const GOOD_REPLY = surfaceOf(text("root"));
export const PASS = '{"pass": true, "reason": "Fine.", "issues": []}';

export const isGrading = (call) => call.system.startsWith("You grade");
/** Returns the first line of the request that a call answers or grades. */
export const requestOf = (call) => /^(?:<request>\n)?(.*)/.exec(call.texts[0])[1];

/**
 * Sets up fake providers and a folder with a prompts file, in which each prompt's text is its name. `generate` and
 * `grade` receive the request and the call, and return the reply. By default every reply is valid and passes.
 */
export async function evalRig(names, { generate, grade, ...fakeOptions } = {}) {
  const cwd = scratch();
  const lines = names.map((name) => JSON.stringify({ name, prompt: name, expect: { components: ["Text"] } }));
  writeFileSync(join(cwd, "prompts.jsonl"), lines.join("\n"));
  const reply = async (call) =>
    isGrading(call)
      ? await grade?.(requestOf(call), call) ?? PASS
      : await generate?.(requestOf(call), call) ?? GOOD_REPLY;
  const fake = await fakeProviders({ ...fakeOptions, reply });
  const command = (flags) => ["a2ui-eval", "--prompts-file", "prompts.jsonl", ...flags];
  return {
    cwd,
    fake,
    run: (...flags) => uieval(command(flags), { cwd, env: fake.env }),
    start: (...flags) => start(command(flags), { cwd, env: fake.env }),
    records: (kind = "a2ui") => readRecords(join(cwd, ".uieval/store"), kind),
    generations: () => fake.calls.filter((call) => !isGrading(call)),
    gradings: () => fake.calls.filter(isGrading),
    /** Lists the result files under a folder, leaving out hidden ones. */
    files: (folder) =>
      readdirSync(join(cwd, folder), { recursive: true }).filter((path) => /^[^.].*\.(md|log|txt|json|png)$/.test(path))
        .sort(),
  };
}
