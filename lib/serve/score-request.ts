// The body of `POST /score`, and its answer.
import { z } from "zod";
import { reasonOf } from "../base/errors.ts";
import { decodeUtf8 } from "../base/input.ts";
import { checkItem, parseJsonItem, userId } from "../base/json-lines.ts";
import { answerTo } from "../bench/outputs/answer.ts";
import { lineWithId, predictionFields, predictionOf, truthFields, truthOf } from "../bench/sources/pair-lines.ts";
import type { SampleResult } from "../bench/result.ts";
import { selectMetrics } from "../metrics/select.ts";
import type { Group } from "./service.ts";

export interface ScoreRequest extends Group {
  id: string | null;
  /** The candidates' own, if the request is for a group. */
  ids?: string[];
}

const candidate = z.preprocess(
  (given) => typeof given === "string" || given === null ? { pred: given } : given,
  predictionFields.extend({ id: userId.nullish() })
    .transform((fields, context) => ({ id: fields.id, pred: predictionOf(fields, context) })),
);

const metrics = z.union([z.string(), z.array(z.string())], { error: "expected text or a list of names" })
  .transform((list, context) => {
    try {
      return selectMetrics(list).metrics;
    } catch (error) {
      context.addIssue({ code: "custom", message: reasonOf(error).replace(/^--metrics: /, "") });
      return z.NEVER;
    }
  });

const body = z.object({
  id: userId.nullish(),
  ...truthFields.shape,
  ...predictionFields.shape,
  candidates: z.array(candidate).nullish(),
  metrics: metrics.nullish(),
}).transform((fields, context): ScoreRequest => {
  const common = { id: fields.id ?? null, metrics: fields.metrics ?? undefined, ...truthOf(fields, context) };
  const { candidates } = fields;
  if (!candidates) return { ...common, candidates: [predictionOf(fields, context)] };
  const stray = predictionFields.keyof().options.find((name) => typeof fields[name] === "string");
  if (stray) context.addIssue({ code: "custom", message: `candidates and ${stray} are both given: keep one` });
  return {
    ...common,
    candidates: candidates.map(({ pred }) => pred),
    ids: candidates.map(({ id }, i) => id ?? String(i)),
  };
});

export interface BadRequest {
  status: 400 | 413;
  body: { id: string | null; error: string };
}

/** The request in a body, or the reply that refuses it. */
export function parseRequest(bytes: Uint8Array, maxCandidates: number): ScoreRequest | BadRequest {
  const text = decodeUtf8(bytes);
  if (text === null) return { status: 400, body: { id: null, error: "the body is not UTF-8" } };
  const json = parseJsonItem("the body", text.trim(), z.looseObject({}));
  const id = lineWithId.safeParse(json.raw).data?.id ?? null;
  if (json.error !== undefined) return { status: 400, body: { id, error: json.error } };
  // Counted first, as checking millions of them would hold up every other request.
  const { candidates } = json.value;
  if (Array.isArray(candidates) && candidates.length > maxCandidates) {
    const error = `there are ${candidates.length} candidates, and --queue is ${maxCandidates}`;
    return { status: 413, body: { id, error } };
  }
  const item = checkItem("the body", json.value, body);
  return item.error === undefined ? item.value : { status: 400, body: { id, error: item.error } };
}

/** One pair is answered as `--pairs` answers it, and a group with such an answer for each candidate. */
export function answerRequest({ id, ids }: ScoreRequest, results: SampleResult[]): object {
  const answers = results.map((result, i) => ({ ...answerTo(result), id: ids ? ids[i] : id }));
  return ids ? { id, results: answers } : answers[0];
}
