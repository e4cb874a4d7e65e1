import { type Command, InvalidArgumentError, Option } from "commander";
import { EXAMPLE_NAMES, IMAGE_DETAILS, REASONING_EFFORTS } from "../../lib/judge/defaults.ts";
import type { RequestSource } from "../../lib/judge/requests.ts";
import type { ModelOptions } from "../../lib/judge/settings.ts";
import type { SwapLabels } from "../../lib/judge/swap.ts";
import type { AnswerFlags } from "../cli/answer-flags.ts";
import { collect, type CommonFlags, graceOption, integer, nonNegative, storeOption } from "../cli/flags.ts";
import type { GateFlags } from "../cli/gates.ts";
import { addProviderFlags, type MoneyFlags, type ProviderFlags } from "../cli/model-flags.ts";

/** The flags that `judge` and `judge-batch` share. */
export interface JudgingFlags
  extends AnswerFlags, CommonFlags, GateFlags, Omit<ModelOptions, "model">, MoneyFlags, ProviderFlags, RequestSource {
  model?: string[];
  bench?: string[];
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
    .addOption(new Option("--images <dir>", "a request for each image in the folder").conflicts("requests"))
    .addOption(
      new Option(
        "--bench <run>",
        "a request for each sample of a bench run: ground truth, then prediction; twice for A against B",
      )
        .argParser(collect).conflicts(["requests", "images", "image"]),
    )
    .option("--prompt <text>", "the prompt, for requests that have none")
    .addOption(new Option("--prompt-file <file>", "the same, from a file").conflicts("prompt"))
    .addOption(
      new Option("--example <name>", "an example prompt, with the type of its answer").choices(EXAMPLE_NAMES)
        .conflicts(["prompt", "promptFile"]),
    )
    .addOption(
      new Option("--print-example <name>", "only print that prompt").choices(EXAMPLE_NAMES)
        .conflicts(["model", "example", "requests", "images", "image", "bench", "prompt", "promptFile"]),
    )
    .option("--repeat <n>", "ask each request this often, and add the majority and agreement", integer(1, 1000))
    .option("--swap", "ask two-image requests in both orders, and map the answers back")
    .addOption(
      new Option(
        "--swap-labels <first,second>",
        "the answers that name the images, if not A,B, 1,2, first,second or left,right",
      )
        .argParser(swapLabels).implies({ swap: true }),
    )
    .option("--sample <n>", "a pilot: judge this many requests, and project the cost of all", integer(1))
    .option("--seed <n>", "which requests --sample picks (default: 0)", integer(0));
}

export function addModelFlags(command: Command): Command {
  return addProviderFlags(
    command.option(
      "--model <name>",
      "a bare name, or NAME after openai/, anthropic/, gemini/, azure/, bedrock/ or vertex/; repeat it for a panel",
      collect,
    ),
  )
    .option("--max-tokens <n|auto>", "the reply's budget (default: 8000 if the model thinks, else 300)", maxTokens)
    .option("--temperature <t|none>", "none sends none (default: 0 if the model takes one)", temperature)
    .option("--structured", "ask the provider for JSON that fits --answer or the rubric, with a rationale first")
    .addOption(new Option("--reasoning-effort <level>", "OpenAI's models only").choices(REASONING_EFFORTS))
    .addOption(new Option("--image-detail <level>", "OpenAI's models only").choices(IMAGE_DETAILS));
}

export function addRunFlags(command: Command): Command {
  return command
    .addOption(storeOption())
    .option("--run <name>", "the run's name in the store (default: a fresh one)")
    .option("--resume", "skip the calls that --run has verdicts for")
    .option("--redo-changed", "with --resume, ask again for requests whose prompt or images changed")
    .addOption(graceOption())
    .option("--summary <file>", "write the counts, tokens and cost there, as JSON");
}

function maxTokens(text: string): number | "auto" {
  return text.toLowerCase() === "auto" ? "auto" : integer(1)(text);
}

function temperature(text: string): number | "none" {
  return text.toLowerCase() === "none" ? "none" : nonNegative(text);
}

function swapLabels(text: string): SwapLabels {
  const [first, second, ...rest] = text.split(",").map((label) => label.trim());
  if (first && second && rest.length === 0 && first.toLowerCase() !== second.toLowerCase()) return [first, second];
  throw new InvalidArgumentError("Expected two different answers, such as before,after.");
}
