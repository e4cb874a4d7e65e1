import { type Command, Option } from "commander";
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
export function addProviderFlags(command: Command, { timeout = 120 } = {}): Command {
  return command
    .addOption(
      new Option("--provider <name>", "the model's provider, if its name doesn't imply one").choices(PROVIDER_NAMES),
    )
    .option("--api-base <url>", "the provider's base URL (default: from the environment)")
    .option("--timeout <seconds>", "how long one call may take", positive, timeout)
    .option("--max-retries <n>", "how many times to retry after a transient error (default: 5)", integer(0));
}

/** Adds the rate limits. They apply to each model separately, and shards divide them. */
export function addLimitFlags(command: Command): Command {
  return command
    .option("--rpm <n>", "the most requests per minute", positive)
    .option("--tpm <n>", "the most tokens per minute, counting prompts and replies", positive)
    .option("--concurrency <n>", "the most calls in flight (default: 8, or 64 under --rpm or --tpm)", integer(1, 1024));
}

export function addMoneyFlags(command: Command): Command {
  return command
    .option("--price-in <usd>", "your price for a million prompt tokens", nonNegative)
    .option("--price-out <usd>", "your price for a million reply tokens", nonNegative)
    .option("--max-cost <usd>", "stop before the run could cost more than this", nonNegative)
    .option("--dry-run", "print the expected and the highest cost, and send nothing; needs no key");
}
