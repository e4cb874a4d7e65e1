import { z } from "zod";
import { sha256 } from "../base/sha256.ts";
import { type CallError, callInputs, type CallOutcome } from "../calls/call.ts";
import { comparableSettings } from "../calls/settings.ts";
import type { ModelReply } from "../providers/request.ts";
import { makeUsage, type Usage } from "../providers/usage.ts";
import type { RunKind } from "../run/identity.ts";
import { envelope } from "../store/records.ts";
import { type AnswerFormat, storedFormat, type TypedAnswer } from "./answers/format.ts";
import { readAnswer } from "./answers/read-answer.ts";
import { mentionsRefusal } from "./answers/refusal.ts";
import { findRationale, NO_VERDICT, parseVerdict, type Verdict } from "./parse-verdict.ts";
import type { JudgeCall } from "./plan.ts";

import { type SwapLabels, unswap, unswapAnswer } from "./swap.ts";

/** The verdict of one call, with everything needed to audit it. */
export type JudgeResult = Verdict & {
  id: string;
  /** The call's number among those for its request, from 0. */
  repeat: number;
  /** Set under `--swap`: whether the images were sent reversed. The answer is already mapped back. */
  swapped?: boolean;
  /** Set if an answer type was given: the typed answer, or null if the reply has none that can be read. */
  value?: TypedAnswer;
  /** The model's whole reply. If the provider blocked the request, this is the provider's reason. */
  raw: string;
  /** Whether the token budget cut the reply off. */
  truncated: boolean;
  usage: Usage;
  /** Null if the model's price, or the usage, is not known. */
  cost_usd: number | null;
  /** The model's name as the user gave it. */
  model: string;
  /** The model's name as the provider reported it. */
  response_model: string | null;
  /** The parameters that the server rejected, each with the name that was used instead, or null if it was left out. */
  adjusted_parameters?: ModelReply["adjusted"];
  prompt_sha256: string;
  /** In the order sent. */
  image_sha256: string[];
  /** The request's other fields. */
  meta: Record<string, unknown>;
  /** If set, the model gave no reply, and the answer is "unknown". */
  error: CallError | null;
};

/** Makes a call's result from its reply or error. */
export function judgeResult(call: JudgeCall, outcome: CallOutcome): JudgeResult {
  if (outcome.error) {
    return { ...emptyResult(call), error: { code: outcome.error.code, message: outcome.error.message } };
  }
  const { reply, costUsd } = outcome;
  const verdict = parseVerdict(reply.text);
  const result = {
    ...emptyResult(call),
    ...verdict,
    refused: verdict.refused || reply.refusal !== null,
    raw: reply.text || (reply.refusal ?? ""),
    truncated: reply.truncated,
    usage: reply.usage ?? makeUsage(0, 0),
    cost_usd: costUsd,
    response_model: reply.responseModel,
    ...reply.adjusted && { adjusted_parameters: reply.adjusted },
  };
  return { ...result, ...reading(result, verdict, call.format, call.swap?.labels) };
}

/** Returns a stored result with its reply parsed again, for the call's present answer type. */
export function reparsed(
  { format, swap }: JudgeCall,
  { value: _, ...result }: JudgeResult,
): JudgeResult {
  return { ...result, ...readAgain(result, format, swap?.labels) };
}

type StoredReply = Pick<JudgeResult, "raw" | "truncated" | "refused" | "swapped" | "error" | "parse_mode">;

/** The fields of a result that are read from its reply. */
export type Reading = Partial<Verdict> & Pick<JudgeResult, "value">;

/** Parses a stored reply again, by this version's rules. */
export function readAgain(stored: StoredReply, format?: AnswerFormat, labels?: SwapLabels): Reading {
  const verdict = parseVerdict(stored.raw);
  if (stored.refused && !verdict.refused && mentionsRefusal(stored.raw)) stored = { ...stored, refused: false };
  // For a blocked request, `raw` holds the provider's reason, which must not be parsed as a reply.
  const isBlocked = stored.refused && stored.parse_mode === "none" && !verdict.refused;
  if (stored.error || stored.raw === "" || isBlocked) return format ? { value: null } : {};
  return reading(stored, verdict, format, labels);
}

function reading(reply: StoredReply, verdict: Verdict, format?: AnswerFormat, labels?: SwapLabels): Reading {
  // A score of 1 does not name the first image.
  const isScore = format?.fields.every(({ type }) => type.kind === "number");
  return {
    ...reply.swapped && !isScore ? unswap(verdict, labels) : verdict,
    refused: reply.refused || verdict.refused,
    ...format && { rationale: verdict.rationale || findRationale(reply.raw), value: typedValue(reply, format, labels) },
  };
}

/** Returns the typed answer of a call, mapped back if its images were swapped. */
export function typedValue(
  { raw, truncated, refused, swapped, error }: Pick<JudgeResult, "raw" | "truncated" | "refused" | "swapped" | "error">,
  format: AnswerFormat,
  labels?: SwapLabels,
): TypedAnswer {
  // A reply may refuse a part and still give a value. But if the refusal is the provider's, the text is not an answer.
  if (error || refused && !parseVerdict(raw).refused) return null;
  const value = readAnswer(raw, format, truncated);
  return swapped ? unswapAnswer(value, format, labels) : value;
}

function emptyResult({ request, settings, format, repeat, swap, promptHash, imageHashes }: JudgeCall): JudgeResult {
  return {
    id: request.id,
    repeat,
    ...swap && { swapped: swap.reversed },
    ...NO_VERDICT,
    ...format && { value: null },
    raw: "",
    truncated: false,
    usage: makeUsage(0, 0),
    cost_usd: null,
    model: settings.model.name,
    response_model: null,
    prompt_sha256: promptHash,
    image_sha256: imageHashes.every((hash) => hash !== undefined) ? imageHashes : [],
    meta: request.meta,
    error: null,
  };
}

const value = z.union([z.number(), z.string(), z.array(z.string()), z.null()]);

/** One verdict of a `judge` or `judge-batch` run. A record with an `error` holds no verdict, and does not vote. */
export const judgeRecord = envelope.extend({
  kind: z.literal("judge"),
  model: z.string(),
  /** Which of its id's calls this is, from 0. Under `--swap`, calls 2k and 2k + 1 are the two orders of one repeat. */
  repeat: z.number().int(),
  /** Only under `--swap`: whether the images were sent reversed. The answer is already mapped back. */
  swapped: z.boolean().optional(),
  answer: z.string(),
  /** Only where a type was given: the typed answer, and how the reply was read to get it. */
  value: z.union([value, z.record(z.string(), value)]).optional(),
  answer_format: storedFormat.optional(),
  confidence: z.number(),
  rationale: z.string(),
  raw: z.string(),
  refused: z.boolean(),
  truncated: z.boolean(),
  parse_mode: z.enum(["json", "fallback", "none"]),
  /** The request's own extra fields, such as `label`. */
  meta: z.record(z.string(), z.unknown()),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
  prompt_sha256: z.string().optional(),
  /** The paths of the request's images, in the request's order. */
  images: z.array(z.string()).optional(),
  /** Their hashes, in the order in which they were sent. */
  image_sha256: z.array(z.string()).optional(),
  /** `completion_tokens` includes `thought_tokens`. */
  usage: z.looseObject({
    prompt_tokens: z.number(),
    completion_tokens: z.number(),
    total_tokens: z.number(),
    thought_tokens: z.number().optional(),
  }).optional(),
  /** Null when the model's price is not known. */
  cost_usd: z.number().nullable().optional(),
});

export type JudgeRecord = z.infer<typeof judgeRecord>;

export const JUDGE_RUN: RunKind<JudgeRecord> = {
  name: "judge",
  schema: judgeRecord,
  // Another base URL may serve the same model, and requests may be added. The judges may be given in another order.
  pinned: ({ base_url: _url, model_order: _order, prompts_sha256: _prompts, prompt_sha256, ...settings }) => ({
    ...comparableSettings(settings),
    "the prompt": prompt_sha256,
  }),
  paid: {
    hasReply: ({ error }) => !error,
    inputs: ({ prompt_sha256, image_sha256 }) => callInputs({ promptHash: prompt_sha256, imageHashes: image_sha256 }),
    charge: ({ id, repeat, model, raw, usage, cost_usd = null }) => ({
      call: JSON.stringify([model, id, repeat, usage?.total_tokens, sha256(raw)]),
      model,
      usd: cost_usd,
      usage,
    }),
  },
};
