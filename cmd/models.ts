import type { Command } from "commander";
import {
  type CommonFlags,
  jsonOption,
  offlineOption,
  subcommand,
  type WeightsFlags,
  weightsOption,
} from "./cli/flags.ts";

export interface ModelsFlags extends CommonFlags, WeightsFlags {
  to?: string;
  cuda?: boolean;
  clip?: boolean;
  json?: boolean;
}

export function addModels(program: Command): void {
  const models = subcommand(program, "models", "Download and list the neural network weights.", [
    "uieval models pull",
    "uieval models list",
  ]);

  subcommand(models, "pull", "Download the weights now, instead of on first use.", [
    "uieval models pull",
    "uieval models pull --to ./weights   # then, without internet: uieval bench --weights ./weights --offline ...",
    "uieval models pull --cuda",
  ])
    .option("--to <dir>", "put the weights in this folder instead of the cache")
    .option("--clip", "also download CLIP (605 MB), for --metrics clip and design2code")
    .option("--cuda", "also download ONNX Runtime's CUDA provider (284 MB)")
    .addOption(weightsOption())
    .addOption(offlineOption())
    .addOption(jsonOption())
    .action(async (flags: ModelsFlags) => (await import("./models/pull.ts")).pull(flags));

  subcommand(models, "list", "Show which weights are installed, and verify their hashes. Downloads nothing.", [
    "uieval models list --weights ./weights",
  ])
    .option("--clip", "also check for CLIP")
    .addOption(weightsOption())
    .addOption(offlineOption().hideHelp())
    .addOption(jsonOption())
    .action(async (flags: ModelsFlags) => (await import("./models/pull.ts")).list(flags));
}
