import type { Command } from "commander";
import type { RenderOptions } from "../lib/render/settings.ts";
import { type CommonFlags, graceOption, integer, subcommand } from "./cli/flags.ts";
import { addRenderFlags } from "./cli/render-flags.ts";
import { predColumnOption, splitOption, type TableFlags } from "./cli/table-flags.ts";

export interface RenderFlags extends CommonFlags, RenderOptions, TableFlags {
  out: string;
  workers?: number;
  grace: number;
}

export function addRender(program: Command): void {
  const command = subcommand(
    program,
    "render",
    "Render HTML, JSX, TSX or model replies to PNGs, offline; needs Chromium.",
    [
      "uieval render reply.md --out renders",
      "uieval render predictions --out renders --preset design2code",
      `echo '{"id": 1, "code": "<h1>Hello</h1>"}' | uieval render - --out renders`,
    ],
  )
    .argument("<inputs...>", "code or reply files, folders of them, or tables such as JSONL of {id, code}; - for stdin")
    .requiredOption("--out <dir>", "folder to write the PNGs to")
    .addOption(predColumnOption())
    .option("--id-column <name>", "name the PNGs after this column; @row is the row number, from 0")
    .addOption(splitOption())
    .option("--workers <n>", "number of browsers to run (default: one per core, at most 8)", integer(1, 256))
    .addOption(graceOption());
  addRenderFlags(command).action(async (inputs, flags) => (await import("./render/run.ts")).render(inputs, flags));
}
