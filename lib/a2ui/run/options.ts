import type { Reporter } from "../../base/reporter.ts";
import type { Shard } from "../../base/shard.ts";
import type { Environment } from "../../providers/environment.ts";
import type { ModelOverrides } from "../models/model-chooser.ts";

/** The options of an `a2ui-eval` run. Each is the flag of that name; files are given by path. */
export interface EvalOptions extends ModelOverrides {
  store: string;
  environment: Environment;
  /** By default, every known model that has a key. */
  model?: string[];
  /** Names or their prefixes; by default, every prompt. */
  prompt?: string[];
  runsPerPrompt?: number;
  evalModel?: string;
  /** False skips grading. */
  grade?: boolean;
  config?: string;
  promptsFile?: string;
  systemPromptFile?: string;
  catalog?: string;
  render?: boolean;
  browser?: string;
  width?: number;
  results?: string;
  cleanResults?: boolean;
  run?: string;
  resume?: boolean;
  regrade?: boolean;
  shard?: Shard;
  maxCost?: number;
  /** Seconds for one call. */
  timeout?: number;
  maxRetries?: number;
  reporter?: Reporter;
  signal?: AbortSignal;
}
