import { isDeepStrictEqual } from "node:util";
import { listNames } from "../../base/text.ts";
import { type FieldOptions, fieldValue } from "../../stats/fields.ts";
import { fullRecord, type Item, type LoadedRun } from "../../stats/kind.ts";
import type { Value } from "../../stats/values.ts";
import { hasOutdatedReading } from "../../store/migrate.ts";
import type { RunRecord } from "../../store/records.ts";
import { type AnswerFormat, type AnswerOptions, resolveFormat, type StoredFormat } from "../answers/format.ts";
import { readValue } from "../answers/read-value.ts";
import { PREDICTION_MISSING } from "../defaults.ts";
import { type JudgeRecord, type JudgeResult, readAgain, type Reading, typedValue } from "../record.ts";
import { describeSwap, type SwapLabels } from "../swap.ts";

type CallFields =
  & Pick<JudgeRecord, "model" | "repeat" | "swapped" | "answer" | "confidence" | "refused" | "truncated">
  & Pick<JudgeRecord, "parse_mode" | "meta" | "error" | "cost_usd">
  & Partial<Pick<JudgeResult, "value">>;

/** The part of a verdict that statistics need. To save memory, `meta` holds only the label. */
export interface JudgeItem extends Item, CallFields {
  model: string;
  repeat: number;
  /** The format that `value` was read with, for a typed answer. */
  format?: AnswerFormat;
  /** The label for each of the format's fields: undefined if absent, and null if it does not fit the field's type. */
  labels?: (Value | null | undefined)[];
  /** A short hash of the prompt and images. It does not depend on the order of the images. */
  inputsHash?: number;
  /** The calls that this verdict was combined from, if it is not a single call. */
  calls?: JudgeItem[];
}

export type LoadedJudge = LoadedRun<"judge", JudgeItem>;

type Call = CallFields & Pick<JudgeRecord, "id" | "prompt_sha256" | "image_sha256">;

export function judgeItem(call: Call, format?: AnswerFormat, { extra }: FieldOptions = {}): JudgeItem {
  const { id, model, repeat, swapped, answer, confidence, refused, truncated, parse_mode, error, cost_usd } = call;
  const label = fieldValue(call, "label", extra);
  const labels = format?.fields.map(({ name, type }) => {
    const raw = name === null
      ? label
      : fieldValue(call, `label.${name}`, extra) ?? fieldValue(call, `label_${name}`, extra);
    if (raw === undefined || raw === "") return undefined;
    // A spreadsheet may have saved the label with a decimal comma.
    const isDecimal = type.kind === "number" && typeof raw === "string" && /^-?\d+,\d{1,2}$/.test(raw);
    return readValue(isDecimal ? raw.replace(",", ".") : raw, type);
  });
  const asked = (call.image_sha256 ?? []).reduce(
    (sum, hash) => sum + shortHash(hash),
    3 * shortHash(call.prompt_sha256),
  );
  const item: JudgeItem = {
    id,
    model,
    repeat,
    swapped,
    answer,
    confidence,
    refused,
    truncated,
    parse_mode,
    error,
    cost_usd,
    meta: label === undefined ? UNLABELLED : { label },
    value: format && (call.value ?? null),
    format,
    place: undefined,
    labels: labels?.some((value) => value !== undefined) ? labels : undefined,
    inputsHash: asked | 0,
  };
  const sample = sampleIn(call);
  return sample === undefined ? item : Object.assign(item, { sample });
}

/** Returns the sample `X` for an id such as `X#2`, which `judge --bench` gives to a sample's further candidates. */
export function sampleIn({ id, meta: { sample } }: Pick<JudgeItem, "id" | "meta">): string | undefined {
  if (typeof sample !== "string" || !id.startsWith(sample)) return undefined;
  return /^#\d+$/.test(id.slice(sample.length)) ? sample : undefined;
}

const UNLABELLED = Object.freeze({});

function shortHash(hash = ""): number {
  return parseInt(hash.slice(0, 7), 16) || 0;
}

/** Converts a stored record. Reads its reply again if the options give a type, or if an older version read it. */
export function storedItem(
  record: JudgeRecord,
  options: FieldOptions & AnswerOptions,
  runRecord?: RunRecord,
): JudgeItem {
  const { answer, answerField: field, rubric } = options;
  const isRetyped = (answer ?? field ?? rubric) !== undefined;
  const stored = isRetyped ? { answer, field, rubric } : record.answer_format;
  const format = stored && cachedFormat(stored);
  const isOutdated = hasOutdatedReading(record, runRecord?.version);
  if (!isRetyped && !isOutdated) return judgeItem(record, format, options);

  const labels = (runRecord?.settings.swap_labels as string | null)?.split(",") as SwapLabels | undefined;
  if (isRetyped && record.swapped && !CHECKED_FOR_SWAP.has(format!)) {
    describeSwap(format!, labels); // Throws if the format cannot be swapped.
    CHECKED_FOR_SWAP.add(format!);
  }
  let reading: Reading;
  if (isOutdated) reading = readAgain(record, format, labels);
  else reading = { value: typedValue(record, format!, labels) };
  const isChanged = differsFrom(record, reading);
  if (!isRetyped && !isChanged) return judgeItem(record, format, options);
  const revised = { ...isOutdated && isChanged ? reading : { value: reading.value }, answer_format: format?.stored };
  return Object.assign(judgeItem({ ...record, ...reading }, format, options), { revised });
}

function differsFrom(record: JudgeRecord, reading: Reading): boolean {
  return Object.entries(reading).some(([key, value]) =>
    value !== record[key] && !isDeepStrictEqual(value, record[key])
  );
}

const CHECKED_FOR_SWAP = new WeakSet<AnswerFormat>();
/** Lets consecutive records with the same format share one object. */
let lastFormat: { key: string; format: AnswerFormat } | undefined;

function cachedFormat({ answer, field, rubric }: StoredFormat): AnswerFormat {
  const key = JSON.stringify([answer, field, rubric]);
  if (lastFormat?.key !== key) lastFormat = { key, format: resolveFormat({ answer, answerField: field, rubric })! };
  return lastFormat.format;
}

/** Returns the format that a run's replies were read with. Failed calls are ignored, unless every call failed. */
export function runFormat(items: readonly JudgeItem[]): AnswerFormat | undefined {
  return (items.find(({ error }) => !error) ?? items[0])?.format;
}

/** Returns an error message if the replies were read with different formats and so cannot be averaged, else null. */
export function mixedFormats(items: readonly JudgeItem[]): string | null {
  const formats = new Set<string>();
  for (const { error, format } of items) if (!error) formats.add(format?.text ?? "plain text");
  if (formats.size < 2) return null;
  return `its replies were read in different ways (${listNames([...formats], 4)}). ` +
    "Pass --answer or --rubric to read them all one way, which makes no calls";
}

export function isMissing({ error }: Pick<JudgeItem, "error">): boolean {
  return error?.code === PREDICTION_MISSING;
}

/** Whether the call ended in an error. A prediction without an image is missing, not failed. */
export function hasFailed(item: Pick<JudgeItem, "error">): boolean {
  return item.error !== null && !isMissing(item);
}

/** Returns the names of the runs A and B, if this run was made by `judge --bench A --bench B`. */
export function comparedRuns(run: LoadedJudge): string[] | undefined {
  const names = run.runRecords.at(-1)?.follows?.split(" ");
  const reply = names?.length === 2 && run.items.find(({ error }) => !error);
  // The name of a single run may have a space in it, but its requests have only two images.
  return reply && (fullRecord(run, reply) as JudgeRecord).images?.length === 3 ? names : undefined;
}
