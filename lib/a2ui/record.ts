import { z } from "zod";
import { type Fingerprint, keyOf, type RunKind } from "../run/identity.ts";
import { migrateA2uiSettings } from "../store/migrate.ts";
import { envelope, type RunRecord, type Unstamped } from "../store/records.ts";

export const SEVERITIES = ["minor", "significant", "critical"] as const;

/** The outcomes that count against a model. The pass rate is the passes divided by the passes plus these. */
export const MODEL_FAILURES = ["invalid", "empty", "truncated", "checks_failed", "graded_failed"] as const;

const diagnostic = z.object({
  /** The index of the message, from 0. Null for an error of the reply as a whole. */
  message_index: z.number().int().nullable(),
  /** A JSON Pointer into that message. */
  pointer: z.string(),
  code: z.string(),
  message: z.string(),
});

const grade = z.object({
  pass: z.boolean(),
  reason: z.string(),
  issues: z.array(z.object({ severity: z.enum(SEVERITIES), issue: z.string() })),
});

/** The time, tokens and cost of one call. `completion_tokens` includes thinking. `cost_usd` is null with no known price. */
const call = z.object({
  model: z.string(),
  latency_ms: z.number(),
  prompt_tokens: z.number(),
  completion_tokens: z.number(),
  cost_usd: z.number().nullable(),
  /** The parameters that were changed or dropped because the provider refused them. */
  adjusted_parameters: z.record(z.string(), z.string().nullable()).optional(),
});

/**
 * One reply of an `a2ui-eval` run. Its id is the prompt's name. A reply is first stored as a `grader_error`, so that it
 * survives a kill, and is stored again after its checks and after its grade.
 */
export const a2uiRecord = envelope.extend({
  kind: z.literal("a2ui"),
  model: z.string(),
  /** The index of this reply among the model's replies to the prompt, from 0. */
  repeat: z.number().int(),
  /** `provider_error` and `grader_error` are not the model's fault, and are left out of the pass rate. */
  outcome: z.enum(["passed", ...MODEL_FAILURES, "provider_error", "grader_error"]),
  /** The version of A2UI that was asked for; 0.9 if absent. */
  protocol: z.string().optional(),
  /** Why the reply did not pass, one line for each error. Only for people to read. */
  reasons: z.array(z.string()),
  /** The absolute paths of its rendered surfaces. */
  renders: z.array(z.string()),
  /** The hash of each render, since a later run with the same results folder overwrites the files. */
  render_sha256: z.array(z.string()).optional(),
  /** The request that the model was given. */
  prompt: z.string().optional(),
  /** The model's text; null after a provider error. */
  reply: z.string().nullish(),
  /** Whether the provider cut the reply off at the token budget. */
  truncated: z.boolean().optional(),
  /** How many messages were found in the reply. */
  messages: z.number().int().optional(),
  /** The validator's errors. Absent until the reply has been checked. */
  errors: z.array(diagnostic).optional(),
  warnings: z.array(diagnostic).optional(),
  grade: grade.nullish(),
  /** The grader's text. */
  grader_reply: z.string().nullish(),
  generation: call.nullish(),
  /** The invalid replies before `reply`. The model was sent each one's errors and asked to fix them. */
  attempts: z.array(z.object({ reply: z.string(), errors: z.array(diagnostic), generation: call.nullish() }))
    .optional(),
  /** Whether the reply is invalid and has a repair retry left that has not been made. */
  awaits_retry: z.boolean().optional(),
  grading: call.nullish(),
  /** The cost since the reply's previous record. The sum over all of a run's records, even superseded ones, is the bill. */
  spent_usd: z.number().optional(),
});

export type A2uiRecord = z.infer<typeof a2uiRecord>;
export type Diagnostic = z.infer<typeof diagnostic>;
export type Grade = z.infer<typeof grade>;
export type CallCost = z.infer<typeof call>;

/** The fields of a result that say how it ended. */
export interface Ending {
  outcome: string;
  awaits_retry?: boolean;
}

/** Whether a reply passed. Returns null after a provider or grader error, and while a retry is due. */
export function passed({ outcome, awaits_retry }: Ending): boolean | null {
  if (awaits_retry) return null;
  if (outcome === "passed") return true;
  return MODEL_FAILURES.some((failure) => failure === outcome) ? false : null;
}

/** An item's record, without the fields that the store adds. */
export type Result = Unstamped<A2uiRecord>;

export function resultOf({ v: _version, run: _run, at: _at, spent_usd: _spent, ...result }: A2uiRecord): Result {
  return result;
}

/** Whether a result is a final pass or failure, and so counts in the pass rate. */
export function isSettled(result: Ending): boolean {
  return passed(result) !== null;
}

/** Whether a reply has been stored but not yet checked, as happens if the process is killed between the two. */
export function awaitsChecks({ outcome, errors }: Result): boolean {
  return outcome === "grader_error" && errors === undefined;
}

/** Whether `--repair-retries` allows another retry for a reply that has had `retries` of them. */
export function isRetryDue(outcome: string, retries: number, repairRetries: number): boolean {
  return outcome === "invalid" && retries < repairRetries;
}

/** Returns the invalid replies that the next retry follows, oldest first, or undefined if no retry is due. */
export function attemptsBeforeRetry(last: Result | undefined): Result["attempts"] {
  if (!last?.awaits_retry) return undefined;
  return [...last.attempts ?? [], { reply: last.reply!, errors: last.errors!, generation: last.generation }];
}

/**
 * The settings that all of a run's results must share, with the name that messages show for each. A run may gain
 * models, prompts, repeats and retries, so those are not listed.
 */
export const SET_BY = {
  protocol: "--protocol",
  snapshot: "the release of the schemas",
  strict: "--strict",
  catalog_sha256: "--catalog",
  system_prompt_sha256: "the system prompt (--system-prompt-file)",
  grader: "the grader (--eval-model, --no-grade)",
  render_width: "the rendering (--render, --width)",
};

const namedModels = z.array(z.looseObject({ name: z.string() })).catch([]);

function pinnedSettings(stored: RunRecord["settings"]): Fingerprint {
  const settings = migrateA2uiSettings(stored);
  const shared = Object.entries(SET_BY).map(([key, name]) => [name, settings[key]]);
  const models = namedModels.parse(settings.models).map((model) => [
    `the model ${model.name} (--max-tokens, --provider, --config)`,
    model,
  ]);
  // The round trip drops undefined fields, so that new settings compare equal to stored ones.
  return JSON.parse(JSON.stringify(Object.fromEntries([...shared, ...models])));
}

export const A2UI_RUN: RunKind<A2uiRecord> = {
  name: "a2ui",
  schema: a2uiRecord,
  pinned: pinnedSettings,
  // A run record has `supersedes` only if its process removed items from the run.
  replacesEarlier: ({ supersedes }) => supersedes !== undefined,
  paid: {
    hasReply: ({ outcome }) => outcome !== "provider_error",
    inputs: ({ prompt }) => ({ prompt }),
    charge: (record) => ({
      call: `${keyOf(record)} ${record.at} ${record.spent_usd}`,
      model: record.model,
      usd: record.spent_usd ?? 0,
    }),
  },
};
