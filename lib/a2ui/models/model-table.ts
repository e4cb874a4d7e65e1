import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import { inputName, readText } from "../../base/input.ts";
import { parseJsonItem } from "../../base/json-lines.ts";
import { PROVIDER_NAMES } from "../../providers/providers.ts";
import { withoutNulls } from "../json.ts";

const modelEntry = z.strictObject({
  name: z.string().trim().min(1),
  provider: z.enum(PROVIDER_NAMES).optional(),
  api_base: z.string().optional(),
  rpm: z.number().positive().optional(),
  tpm: z.number().positive().optional(),
  max_tokens: z.number().int().positive().optional(),
  reasoning_effort: z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]).optional(),
  /** USD per million tokens. */
  price_in: z.number().nonnegative().optional(),
  price_out: z.number().nonnegative().optional(),
});

const configFile = z.object({ models: z.array(z.preprocess(withoutNulls, modelEntry)) });

/** A row of the built-in table, or of a config file. */
export type ModelEntry = z.infer<typeof modelEntry>;

/** The limits suit a paid account. If an account's limits are lower, a run pauses whenever it is rate limited. */
export const BUILTIN_MODELS: ModelEntry[] = [
  { name: "gemini-4-argon", rpm: 500, tpm: 2_000_000 },
  { name: "gemini-3.8-flash", rpm: 1000, tpm: 2_000_000 },
  { name: "gemini-3.5-flash-lite", rpm: 4000, tpm: 4_000_000 },
  { name: "gemini-2.5-flash-lite", rpm: 4000, tpm: 4_000_000 },
  { name: "gpt-6.1-sol", rpm: 1000, tpm: 2_000_000 },
  { name: "gpt-6-luna", rpm: 4000, tpm: 4_000_000 },
  { name: "claude-opus-5-5", rpm: 1000, tpm: 2_000_000 },
  { name: "claude-sonnet-5-5", rpm: 1000, tpm: 2_000_000 },
  { name: "claude-haiku-5-5", rpm: 1000, tpm: 2_000_000 },
];

/** These are tested only when `--model` names them. The first may be withdrawn; the second is closed to new accounts. */
export const BY_NAME_ONLY = ["gemini-4-argon", "gemini-2.5-flash-lite"];

/** Maps the short names that upstream's evals use to the providers' model ids. */
export const SHORT_NAMES = new Map([
  ["claude-4-sonnet", "claude-sonnet-4-20250514"],
  ["claude-35-haiku", "claude-3-5-haiku-20241022"],
  ["gemini-3-flash", "gemini-3-flash-preview"],
  ["gemini-3.1-pro", "gemini-3.1-pro-preview"],
  ["gemini-2.5-pro-thinking", "gemini-2.5-pro"],
]);

/** A mid-priced model of each provider. The first that has a key is the default grader. */
export const DEFAULT_GRADERS = ["gemini-3.8-flash", "gpt-6.1-sol", "claude-sonnet-5-5"];

/** Reads the models of a config file. Returns an empty list if there is no path. */
export async function readConfig(path?: string): Promise<ModelEntry[]> {
  if (path === undefined) return [];
  const file = parseJsonItem(inputName(path), await readText(path), configFile);
  if (file.error !== undefined) throw new ValidationError(`${file.where}: ${file.error}`);
  const { models } = file.value;
  const repeated = models.find(({ name }, i) => models.findIndex((other) => other.name === name) < i);
  if (repeated) throw new ValidationError(`${file.where} lists the model ${repeated.name} twice: keep one entry`);
  return models;
}
