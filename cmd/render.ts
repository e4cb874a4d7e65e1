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
    "Draw HTML, JSX, TSX or models' replies as PNGs, offline; needs Chromium.",
    [
      "uieval render reply.md --out renders",
      "uieval render predictions --out renders --preset design2code",
      `echo '{"id": 1, "code": "<h1>Hello</h1>"}' | uieval render - --out renders`,
    ],
  )
    .argument(
      "<inputs...>",
      "files of code or replies, folders of them, or tables such as lines of {id, code}; - is stdin",
    )
    .requiredOption("--out <dir>", "the folder for the PNGs")
    .addOption(predColumnOption())
    .option("--id-column <name>", "the column that names the pictures; @row is a row's number from 0")
    .addOption(splitOption())
    .option("--workers <n>", "browsers that draw (default: the usable cores, at most 8)", integer(1, 256))
    .addOption(graceOption());
  addRenderFlags(command).action(async (inputs, flags) => (await import("./render/run.ts")).render(inputs, flags));
}
