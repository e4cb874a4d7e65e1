import { type Command, Option } from "commander";

import { DEFAULT_TIMEOUT_SECONDS, EXAMPLE_NAMES } from "../lib/generate/defaults.ts";
import type { RenderOptions } from "../lib/render/settings.ts";
import { type CommonFlags, graceOption, integer, shardOption, storeOption, subcommand } from "./cli/flags.ts";
import { addGenerationFlags, type GenerationFlags, MODEL_HELP, refuseJobFlags } from "./cli/generate-flags.ts";
import { addProviderFlags, dryRunOption } from "./cli/model-flags.ts";
import { addRenderFlags } from "./cli/render-flags.ts";
import { gtColumnOption, idColumnOption, splitOption } from "./cli/table-flags.ts";

export interface GenerateFlags extends CommonFlags, GenerationFlags, RenderOptions {
  model: string;
  store: string;
  grace: number;
  renderTimeout?: number;
  dryRun?: boolean;
  summary?: string;
  printExample?: typeof EXAMPLE_NAMES[number];
}

export function addGenerate(program: Command): void {
  const command = subcommand(program, "generate", "Ask a model to write the code for each screenshot or task.", [
    "uieval generate --model gpt-6-luna --gt_dir data --run luna --max-cost 20 > replies.jsonl",
    "uieval generate --model my-finetune@http://localhost:8000/v1 --gt_dir data --example react --revise 1",
    "uieval generate --model claude-haiku-5-5 --tasks tasks.csv --prompt 'Build this page: {{task}}' --repeat 5 --batch",
  ]);
  command.optionsGroup("What to generate:")
    .option("--model <name>", MODEL_HELP)
    .option("--gt-dir <dir>", "the targets: any folder, table or data set that bench reads")
    .addOption(new Option("--tasks <file>", "tasks in text, as JSON lines, CSV or parquet").conflicts("gtDir"))
    .addOption(gtColumnOption())
    .addOption(idColumnOption())
    .addOption(splitOption())
    .option("--sample <n>", "do only n random ids, and estimate the cost of all", integer(1))
    .option("--seed <n>", "the random seed for --sample (default: 0)", integer(0))
    .addOption(shardOption())
    .addOption(
      new Option("--print-example <name>", "print a built-in template and exit").choices(EXAMPLE_NAMES).conflicts(
        "model",
      ),
    );
  addGenerationFlags(command);
  addProviderFlags(command.optionsGroup("Model:"), { timeout: DEFAULT_TIMEOUT_SECONDS });
  command.optionsGroup("Output:")
    .addOption(dryRunOption())
    .addOption(storeOption())
    .option("--run <name>", "the run's name in the store; an existing run is resumed (default: a new name)")
    .option("--resume", "accepted as for judge; a named run is always resumed")
    .addOption(graceOption())
    .option("--summary <file>", "write the counts, tokens and cost to this file, as JSON");
  addRenderFlags(command, "--render-timeout").action(async (flags: GenerateFlags) => {
    refuseJobFlags(flags, command);
    await (await import("./generate/run.ts")).generate(flags);
  });
}
