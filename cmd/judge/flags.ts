import { type Command, InvalidArgumentError, Option } from "commander";

import { EXAMPLE_NAMES } from "../../lib/judge/defaults.ts";
import type { RequestSource } from "../../lib/judge/requests.ts";
import type { JudgeModelOptions } from "../../lib/judge/settings.ts";
import type { SwapLabels } from "../../lib/judge/swap.ts";
import type { AnswerFlags } from "../cli/answer-flags.ts";
import { collect, type CommonFlags, graceOption, integer, storeOption } from "../cli/flags.ts";
import type { GateFlags } from "../cli/gates.ts";
import { addProviderFlags, addSamplingFlags, type MoneyFlags, type ProviderFlags } from "../cli/model-flags.ts";

/** The flags that `judge` and `judge-batch` share. */
export interface JudgingFlags
  extends
    AnswerFlags,
    CommonFlags,
    GateFlags,
    Omit<JudgeModelOptions, "model" | "rubric">,
    MoneyFlags,
    ProviderFlags,
    RequestSource {
  model?: string[];
  bench?: string[];
  template?: string;
  example?: typeof EXAMPLE_NAMES[number];
  printExample?: typeof EXAMPLE_NAMES[number];
  repeat?: number;
  swap?: boolean;
  swapLabels?: SwapLabels;
  sample?: number;
  seed?: number;
  store: string;
  run?: string;
  resume?: boolean;
  redoChanged?: boolean;
  grace: number;
  summary?: string;
}

export function addRequestFlags(command: Command): Command {
  return command
    .option("--requests <file>", "JSON lines or CSV of {id, image_path or images, prompt}; - is stdin")
    .addOption(new Option("--images <dir>", "judge each image in this folder").conflicts("requests"))
    .addOption(
      new Option(
        "--bench <run>",
        "judge each sample of a bench run, showing the ground truth and then the prediction; give two runs to compare them. For a check run, show its screenshots",
      )
        .argParser(collect).conflicts(["requests", "images", "image"]),
    )
    .option("--prompt <text>", "the prompt, for requests that have none")
    .addOption(new Option("--prompt-file <file>", "read that prompt from a file").conflicts("prompt")).addOption(
      new Option(
        "--template <file>",
        "a prompt in which {{NAME}} is a request's field or, with --bench, its code or a field of the data set",
      ).conflicts(["prompt", "promptFile", "example"]),
    )
    .addOption(
      new Option("--example <name>", "use a built-in prompt and its answer type").choices(EXAMPLE_NAMES)
        .conflicts(["prompt", "promptFile"]),
    )
    .addOption(
      new Option("--print-example <name>", "print a built-in prompt and exit").choices(EXAMPLE_NAMES)
        .conflicts(["model", "example", "requests", "images", "image", "bench", "prompt", "promptFile", "template"]),
    )
    .option("--repeat <n>", "send each request n times, and report the majority and the agreement", integer(1, 1000))
    .option("--swap", "send each pair of images in both orders, and map the answers back")
    .addOption(
      new Option(
        "--swap-labels <first,second>",
        "the answers that refer to the two images (default: A,B or 1,2 or first,second or left,right)",
      )
        .argParser(swapLabels).implies({ swap: true }),
    )
    .option("--sample <n>", "judge only n random requests, and estimate the cost of all", integer(1))
    .option("--seed <n>", "the random seed for --sample (default: 0)", integer(0));
}

export function addModelFlags(command: Command): Command {
  addProviderFlags(
    command.option(
      "--model <name>",
      "the judge, as NAME or PROVIDER/NAME (openai, anthropic, gemini, azure, bedrock or vertex); repeat the flag for a panel",
      collect,
    ),
  );
  return addSamplingFlags(command, {
    maxTokens: "8000 if the model thinks, else 300",
    temperature: "0 if the model takes one",
  }).option("--structured", "ask the provider for JSON that fits --answer or the rubric, with a rationale first");
}

export function addRunFlags(command: Command): Command {
  return command
    .addOption(storeOption())
    .option("--run <name>", "the run's name in the store (default: a new name)")
    .option("--resume", "skip the requests that --run already has verdicts for")
    .option("--redo-changed", "with --resume, resend the requests whose prompt or images have changed")
    .addOption(graceOption())
    .option("--summary <file>", "write the counts, tokens and cost to this file, as JSON");
}

function swapLabels(text: string): SwapLabels {
  const [first, second, ...rest] = text.split(",").map((label) => label.trim());
  if (first && second && rest.length === 0 && first.toLowerCase() !== second.toLowerCase()) return [first, second];
  throw new InvalidArgumentError("Expected two different answers, such as before,after.");
}
