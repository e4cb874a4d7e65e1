import type { Command } from "commander";
import { RUN_KINDS } from "../lib/stats/gates/parse-gate.ts";
import { decimalsOption, jsonOption, subcommand } from "./cli/flags.ts";
import { failIfOption, modeOption } from "./cli/gates.ts";

export function addStats(program: Command): void {
  subcommand(program, "stats", "List, summarise, compare and report runs", [
    "uieval stats --skip_eval --pred_dir predictions",
  ])
    .option("--skip-eval", "rewrite a prediction folder's tables from its evaluation files")
    .option("--pred-dir <dir>", "the prediction folder")
    .option("--pred-name <path>", "the prediction inside each sample folder (default: output.png)")
    .option("--eval-dir <dir>", "where its evaluation files are, if elsewhere")
    .option("--output-dir <dir>", "where the tables go (default: .analysis beside the evaluation files)")
    .option("--partial", "use a run that lacks shards or samples")
    .addOption(decimalsOption())
    .addOption(failIfOption(...RUN_KINDS))
    .addOption(modeOption())
    .addOption(jsonOption())
    .action(async (flags) => (await import("./stats/skip-eval.ts")).skipEval(flags));
}
