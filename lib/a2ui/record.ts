import { z } from "zod";
import { type Fingerprint, keyOf, type RunKind } from "../run/identity.ts";
import { migrateA2uiSettings } from "../store/migrate.ts";
import { envelope, type RunRecord, type Unstamped } from "../store/records.ts";

export const SEVERITIES = ["minor", "significant", "critical"] as const;

/** The outcomes that count against a model. A pass rate is `passed` over `passed` and these. */
export const MODEL_FAILURES = ["invalid", "empty", "truncated", "checks_failed", "graded_failed"] as const;

const diagnostic = z.object({
  /** Which message, from 0; null for an error of the reply as a whole. */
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

/** What one call to a model took. `completion_tokens` includes thinking; `cost_usd` is null with no known price. */
const call = z.object({
  model: z.string(),
  latency_ms: z.number(),
  prompt_tokens: z.number(),
  completion_tokens: z.number(),
  cost_usd: z.number().nullable(),
  /** As in a judge's result. */
  adjusted_parameters: z.record(z.string(), z.string().nullable()).optional(),
});

/**
 * One reply of an `a2ui-eval` run; its id is the prompt's name. A reply that awaits its checks or its grade is first
 * written as a `grader_error`, so that it outlives a kill, and again once it has them.
 */
export const a2uiRecord = envelope.extend({
  kind: z.literal("a2ui"),
  model: z.string(),
  /** Which run of the prompt, from 0. */
  repeat: z.number().int(),
  /** `provider_error` and `grader_error` are not the model's doing, and count neither for nor against it. */
  outcome: z.enum(["passed", ...MODEL_FAILURES, "provider_error", "grader_error"]),
  /** The version of A2UI that was asked for; 0.9 if absent. */
  protocol: z.string().optional(),
  /** Why it did not pass, a line an error. */
  reasons: z.array(z.string()),
  /** The absolute paths of its rendered surfaces. */
  renders: z.array(z.string()),
  /** The hash of each, since a later run with the same results folder writes over them. */
  render_sha256: z.array(z.string()).optional(),
  /** The request that the model was given. */
  prompt: z.string().optional(),
  /** The model's text; null after a provider error. */
  reply: z.string().nullish(),
  /** Whether the provider cut the reply off at the token budget. */
  truncated: z.boolean().optional(),
  /** How many messages were found in the reply. */
  messages: z.number().int().optional(),
  errors: z.array(diagnostic).optional(),
  warnings: z.array(diagnostic).optional(),
  grade: grade.nullish(),
  /** The grader's text. */
  grader_reply: z.string().nullish(),
  generation: call.nullish(),
  /** The invalid replies that came before `reply`, each of which was answered with its errors. */
  attempts: z.array(z.object({ reply: z.string(), errors: z.array(diagnostic), generation: call.nullish() }))
    .optional(),
  /** Whether it is invalid, and has yet to be asked for again. */
  awaits_retry: z.boolean().optional(),
  grading: call.nullish(),
  /** What was paid since the reply's previous record. Over all of a run's records, superseded too, it sums to the bill. */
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

/** Whether a reply passed; null if it ended in an error that is not the model's doing, or still awaits a retry. */
export function passed({ outcome, awaits_retry }: Ending): boolean | null {
  if (awaits_retry) return null;
  if (outcome === "passed") return true;
  return MODEL_FAILURES.some((failure) => failure === outcome) ? false : null;
}

/** What became of an item: its record, without the store's stamp. */
export type Result = Unstamped<A2uiRecord>;

export function resultOf({ v: _version, run: _run, at: _at, spent_usd: _spent, ...result }: A2uiRecord): Result {
  return result;
}

/** Whether it says something about the model, which an error of the provider or the grader does not. */
export function isSettled(result: Ending): boolean {
  return passed(result) !== null;
}

/** Whether a reply that has had so many retries is owed another, under `--repair-retries`. */
export function isRetryDue(outcome: string, retries: number, repairRetries: number): boolean {
  return outcome === "invalid" && retries < repairRetries;
}

/** The invalid replies that a retry follows, oldest first; undefined if no retry is due. */
export function attemptsBeforeRetry(last: Result | undefined): Result["attempts"] {
  if (!last?.awaits_retry) return undefined;
  return [...last.attempts ?? [], { reply: last.reply!, errors: last.errors!, generation: last.generation }];
}

/**
 * The settings that all of a run's results share, each as messages name it. A run may gain models, prompts, runs and
 * retries, so those are not here.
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

function pinnedSettings(given: RunRecord["settings"]): Fingerprint {
  const settings = migrateA2uiSettings(given);
  const shared = Object.entries(SET_BY).map(([key, name]) => [name, settings[key]]);
  const models = namedModels.parse(settings.models).map((model) => [
    `the model ${model.name} (--max-tokens, --provider, --config)`,
    model,
  ]);
  // As JSON gives them, in which a field that is undefined is absent.
  return JSON.parse(JSON.stringify(Object.fromEntries([...shared, ...models])));
}

export const A2UI_RUN: RunKind<A2uiRecord> = {
  name: "a2ui",
  schema: a2uiRecord,
  pinned: pinnedSettings,
  // Only a process that takes items out of the run has `supersedes`.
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
