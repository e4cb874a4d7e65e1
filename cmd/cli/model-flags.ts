import { type Command, Option } from "commander";
import {
  DEFAULT_POLL_INTERVAL_SECONDS,
  DEFAULT_POLL_TIMEOUT_SECONDS,
  IMAGE_DETAILS,
  REASONING_EFFORTS,
} from "../../lib/calls/defaults.ts";
import { PROVIDER_NAMES, type ProviderName } from "../../lib/providers/providers.ts";
import { integer, nonNegative, positive } from "./flags.ts";

export interface ProviderFlags {
  provider?: ProviderName;
  apiBase?: string;
  /** Seconds. */
  timeout?: number;
  maxRetries?: number;
}

export interface LimitFlags {
  rpm?: number;
  tpm?: number;
  concurrency?: number;
}

export interface MoneyFlags {
  priceIn?: number;
  priceOut?: number;
  maxCost?: number;
  dryRun?: boolean;
}

/** Adds the flags that say how a model is reached. `timeout` is the command's default, for its help. */
export function addProviderFlags(command: Command, { timeout = 120, timeoutFlag = "--timeout" } = {}): Command {
  return command
    .addOption(
      new Option("--provider <name>", "the model's provider, if its name doesn't imply one").choices(PROVIDER_NAMES),
    )
    .option("--api-base <url>", "the provider's base URL (default: from the environment)")
    .option(`${timeoutFlag} <seconds>`, "how long one call may take", positive, timeout)
    .option("--max-retries <n>", "how many times to retry after a transient error (default: 5)", integer(0));
}

/** Adds the rate limits. They apply to each model separately, and shards divide them. */
export function addLimitFlags(command: Command): Command {
  return command
    .option("--rpm <n>", "the most requests per minute", positive)
    .option("--tpm <n>", "the most tokens per minute, counting prompts and replies", positive)
    .option("--concurrency <n>", "the most calls in flight (default: 8, or 64 under --rpm or --tpm)", integer(1, 1024));
}

/** Adds the request's parameters. `defaults` describes the command's defaults, for its help. */
export function addSamplingFlags(command: Command, defaults: { maxTokens: string; temperature: string }): Command {
  const orWord = (word: string, parse: (text: string) => number) => (text: string) =>
    text.toLowerCase() === word ? word : parse(text);
  return command
    .option(
      "--max-tokens <n|auto>",
      `the most tokens in a reply (default: ${defaults.maxTokens})`,
      orWord("auto", integer(1)),
    )
    .option(
      "--temperature <t|none>",
      `the sampling temperature, or none to send none (default: ${defaults.temperature})`,
      orWord("none", nonNegative),
    )
    .addOption(
      new Option("--reasoning-effort <level>", "how hard the model thinks (OpenAI only)").choices(REASONING_EFFORTS),
    )
    .addOption(
      new Option("--image-detail <level>", "the resolution at which it sees images (OpenAI only)").choices(
        IMAGE_DETAILS,
      ),
    );
}

export function addJobFlags(command: Command): Command {
  return command
    .option("--poll-interval <seconds>", "seconds between status checks", positive, DEFAULT_POLL_INTERVAL_SECONDS)
    .option("--poll-timeout <seconds>", "how long to wait for a job", nonNegative, DEFAULT_POLL_TIMEOUT_SECONDS)
    .option("--job-size <n>", "the most requests in one job (default: the provider's limit)", integer(1))
    .option("--no-wait", "collect finished jobs and submit new ones, then exit 4 if any are pending")
    .option("--no-submit", "collect finished jobs, and submit none")
    .option("--adopt <job>", "give the provider's id for a job that was submitted but never confirmed")
    .option("--abandon <job>", "discard a job and resubmit its unanswered requests");
}

export function addMoneyFlags(command: Command): Command {
  return addPriceFlags(command).addOption(dryRunOption());
}

export function dryRunOption(): Option {
  return new Option("--dry-run", "print the expected and the highest cost, and send nothing; needs no key");
}

export function addPriceFlags(command: Command): Command {
  return command
    .option("--price-in <usd>", "your price for a million prompt tokens", nonNegative)
    .option("--price-out <usd>", "your price for a million reply tokens", nonNegative)
    .option("--max-cost <usd>", "stop before the run could cost more than this", nonNegative);
}
