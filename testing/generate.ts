import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseLines, scratch, uieval } from "./cli.ts";
import { fakeProviders } from "./fake.ts";
import { put } from "./parity-folder.ts";
import { widget } from "./widgets.ts";

export const page = (text) => `\`\`\`html\n<html><body style="margin:0"><h1>${text}</h1></body></html>\n\`\`\``;

export const isRevision = (call) => call.texts.join("").includes("This was your last attempt");

/** A folder `gt` of screenshots and the fake providers, with the commands that work on them. */
export async function generateRig(count, options = {}) {
  const cwd = scratch();
  const images = [];
  for (let i = 0; i < count; i++) put(join(cwd, `gt/shot_000${i}.png`), images[i] = await widget(i));
  const fake = await fakeProviders({ reply: (call) => page(isRevision(call) ? "Second" : "First"), ...options });
  const run = async (...args) => {
    const result = await uieval(args, { cwd, env: fake.env });
    return {
      ...result,
      get lines() {
        return parseLines(result.stdout);
      },
    };
  };
  return {
    cwd,
    fake,
    images,
    run,
    write: (name, text) => writeFileSync(join(cwd, name), text),
    generate: (...flags) =>
      run(
        "generate",
        "--model",
        "gpt-4o",
        ...flags.includes("--tasks") || flags.includes("--gt_dir") ? [] : ["--gt_dir", "gt"],
        "--run",
        "r",
        ...flags,
      ),
  };
}
