import { Command, Option } from "commander";
import { ValidationError } from "../../lib/base/errors.ts";
import { EXAMPLE_NAMES, MAX_REPEAT, MAX_REVISE } from "../../lib/generate/defaults.ts";
import type { GenerateOptions } from "../../lib/generate/plan.ts";
import { integer } from "./flags.ts";
import { addJobFlags, addLimitFlags, addPriceFlags, addSamplingFlags } from "./model-flags.ts";

/** The flags that `generate` and `bench --model` share. The library's options have the same names. */
export type GenerationFlags = Omit<GenerateOptions, "model" | "store" | "render" | "timeout">;

export const MODEL_HELP = "NAME or PROVIDER/NAME for a hosted model, or NAME@URL for one on your own server";

/** Adds the flags under their own headings, or all under one. */
export function addGenerationFlags(command: Command, heading?: string): Command {
  command.optionsGroup(heading ?? "Prompt:")
    .option(
      "--prompt <text>",
      "a template: {{NAME}} is a row's field, width, height or texts; {{image}} places the image",
    )
    .addOption(new Option("--prompt-file <file>", "read the template from a file").conflicts("prompt"))
    .addOption(
      new Option("--example <name>", "use a built-in template (default: html)").choices(EXAMPLE_NAMES)
        .conflicts(["prompt", "promptFile"]),
    )
    .option("--system-file <file>", "a system prompt, which is sent verbatim")
    .option("--repeat <k>", "request k candidates for each id (default: 1)", integer(1, MAX_REPEAT))
    .option(
      "--revise <n>",
      "run n more rounds, showing the model its last code and its render (default: 0)",
      integer(0, MAX_REVISE),
    )
    .option("--redo-changed", "request the ids whose image or fields have changed again, instead of refusing");
  addSamplingFlags(command.optionsGroup(heading ?? "Model:"), {
    maxTokens: "16000, or 32000 if the model thinks",
    temperature: "0, or 0.8 with --repeat",
  });
  addPriceFlags(addLimitFlags(command.optionsGroup(heading ?? "Limits:")));
  command.optionsGroup(heading ?? "Batch jobs:").option("--batch", "use the provider's batch API, at half price");
  return addJobFlags(command);
}

/** Refuses a flag for batch jobs if there is no `--batch`. */
export function refuseJobFlags({ batch }: GenerationFlags, command: Command): void {
  const jobFlags = addJobFlags(new Command()).options;
  const given = jobFlags.find((option) => command.getOptionValueSource(option.attributeName()) === "cli");
  if (given && !batch) throw new ValidationError(`${given.long} needs --batch`);
}
