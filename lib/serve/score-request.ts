// Parses the body of `POST /score`, and formats the response.
import { z } from "zod";
import { reasonOf } from "../base/errors.ts";
import { decodeUtf8 } from "../base/input.ts";
import { checkItem, parseJsonItem, userId } from "../base/json-lines.ts";
import { answerTo } from "../bench/outputs/answer.ts";
import { lineWithId, parsePrediction, parseTruth, predictionFields, truthFields } from "../bench/sources/pair-lines.ts";
import type { SampleResult } from "../bench/result.ts";
import { scalarFields } from "../inputs/cells.ts";
import { selectMetrics } from "../metrics/select.ts";
import type { Group } from "./service.ts";

export interface ScoreRequest extends Group {
  id: string | null;
  /** The candidates' ids. Absent if the request is for a single pair. */
  ids?: string[];
}

const candidate = z.preprocess(
  (value) => typeof value === "string" || value === null ? { pred: value } : value,
  predictionFields.extend({ id: userId.nullish() })
    .transform((fields, context) => ({ id: fields.id, pred: parsePrediction(fields, context) })),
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
  meta: z.unknown().optional(),
}).transform((fields, context): ScoreRequest => {
  const common = {
    id: fields.id ?? null,
    metrics: fields.metrics ?? undefined,
    fields: scalarFields(fields.meta),
    ...parseTruth(fields, context),
  };
  const { candidates } = fields;
  if (!candidates) return { ...common, candidates: [parsePrediction(fields, context)] };
  const conflicting = predictionFields.keyof().options.find((name) => typeof fields[name] === "string");
  if (conflicting) {
    context.addIssue({ code: "custom", message: `candidates and ${conflicting} are both given: keep one` });
  }
  return {
    ...common,
    candidates: candidates.map(({ pred }) => pred),
    ids: candidates.map(({ id }, i) => id ?? String(i)),
  };
});

type BadRequest = { status: 400 | 413; body: { id: string | null; error: string } };

/** Parses a request's body. Returns the error response if the body is invalid. */
export function parseRequest(bytes: Uint8Array, maxCandidates: number): ScoreRequest | BadRequest {
  const text = decodeUtf8(bytes);
  if (text === null) return { status: 400, body: { id: null, error: "the body is not UTF-8" } };
  const json = parseJsonItem("the body", text.trim(), z.looseObject({}));
  const id = lineWithId.safeParse(json.raw).data?.id ?? null;
  if (json.error !== undefined) return { status: 400, body: { id, error: json.error } };
  // Count the candidates before validating them, because validating millions would block every other request.
  const { candidates } = json.value;
  if (Array.isArray(candidates) && candidates.length > maxCandidates) {
    const error = `there are ${candidates.length} candidates, and --queue is ${maxCandidates}`;
    return { status: 413, body: { id, error } };
  }
  const item = checkItem("the body", json.value, body);
  return item.error === undefined ? item.value : { status: 400, body: { id, error: item.error } };
}

/** Formats the response: one answer in the format of `--pairs` or, for a group, a list of them. */
export function answerRequest({ id, ids }: ScoreRequest, results: SampleResult[]): object {
  const answers = results.map((result, i) => ({ ...answerTo(result), id: ids ? ids[i] : id }));
  return ids ? { id, results: answers } : answers[0];
}
