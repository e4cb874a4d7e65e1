import { isDeepStrictEqual } from "node:util";
import { nameSome } from "../../base/text.ts";
import { type FieldOptions, fieldValue } from "../../stats/fields.ts";
import type { Item, LoadedRun } from "../../stats/kind.ts";
import type { Value } from "../../stats/values.ts";
import { hasOutdatedReading } from "../../store/migrate.ts";
import type { RunRecord } from "../../store/records.ts";
import { type AnswerFormat, type AnswerOptions, resolveFormat, type StoredFormat } from "../answers/format.ts";
import { readValue } from "../answers/read-value.ts";
import { PREDICTION_MISSING } from "../defaults.ts";
import { type JudgeRecord, type JudgeResult, readAgain, type Reading, typedValue } from "../record.ts";
import { describeSwap, type SwapLabels } from "../swap.ts";

type Kept =
  & Pick<JudgeRecord, "model" | "repeat" | "swapped" | "answer" | "confidence" | "refused" | "truncated">
  & Pick<JudgeRecord, "parse_mode" | "meta" | "error" | "cost_usd">
  & Partial<Pick<JudgeResult, "value">>;

/** A verdict. `meta` holds only its label. */
export interface JudgeItem extends Item, Kept {
  model: string;
  repeat: number;
  /** How its `value` was read, if it has a type. */
  format?: AnswerFormat;
  /** Its label for each field of that format: undefined if it has none, and null if that is not of the field's type. */
  labels?: (Value | null | undefined)[];
  /** A short hash of its prompt and images, the same in either order. */
  asked?: number;
  calls?: JudgeItem[];
}

export type LoadedJudge = LoadedRun<"judge", JudgeItem>;

type Call = Kept & Pick<JudgeRecord, "id" | "prompt_sha256" | "image_sha256">;

export function judgeItem(call: Call, format?: AnswerFormat, { extra }: FieldOptions = {}): JudgeItem {
  const { id, model, repeat, swapped, answer, confidence, refused, truncated, parse_mode, error, cost_usd } = call;
  const label = fieldValue(call, "label", extra);
  const labels = format?.fields.map(({ name, type }) => {
    const given = name === null
      ? label
      : fieldValue(call, `label.${name}`, extra) ?? fieldValue(call, `label_${name}`, extra);
    if (given === undefined || given === "") return undefined;
    // A spreadsheet may have saved it with a decimal comma.
    const isDecimal = type.kind === "number" && typeof given === "string" && /^-?\d+,\d{1,2}$/.test(given);
    return readValue(isDecimal ? given.replace(",", ".") : given, type);
  });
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
    labels: labels?.some((one) => one !== undefined) ? labels : undefined,
    asked: (call.image_sha256 ?? []).reduce((sum, hash) => sum + shortHash(hash), 3 * shortHash(call.prompt_sha256)) |
      0,
  };
  const sample = sampleIn(call);
  return sample === undefined ? item : Object.assign(item, { sample });
}

/** `judge --bench` asks about an id's further candidates as `X#2`, `X#3` and so on. Gives their `X`. */
export function sampleIn({ id, meta: { sample } }: Pick<JudgeItem, "id" | "meta">): string | undefined {
  return typeof sample === "string" && id.startsWith(sample) && /^#\d+$/.test(id.slice(sample.length))
    ? sample
    : undefined;
}

const UNLABELLED = Object.freeze({});

function shortHash(hash = ""): number {
  return parseInt(hash.slice(0, 7), 16) || 0;
}

/** A stored verdict. Its reply is read again if the options give a type, or if an earlier version read it otherwise. */
export function storedItem(
  record: JudgeRecord,
  options: FieldOptions & AnswerOptions,
  runRecord?: RunRecord,
): JudgeItem {
  const { answer, answerField: field, rubric } = options;
  const isRetyped = (answer ?? field ?? rubric) !== undefined;
  const stored = isRetyped ? { answer, field, rubric } : record.answer_format;
  const format = stored && formatOf(stored);
  const isOutdated = hasOutdatedReading(record, runRecord?.version);
  if (!isRetyped && !isOutdated) return judgeItem(record, format, options);

  const labels = (runRecord?.settings.swap_labels as string | null)?.split(",") as SwapLabels | undefined;
  if (isRetyped && record.swapped && !SWAPPABLE.has(format!)) {
    describeSwap(format!, labels);
    SWAPPABLE.add(format!);
  }
  const reading: Reading = isOutdated
    ? readAgain(record, format, labels)
    : { value: typedValue(record, format!, labels) };
  if (!isRetyped && !differsFrom(record, reading)) return judgeItem(record, format, options);
  return Object.assign(judgeItem({ ...record, ...reading }, format, options), {
    revised: {
      ...isOutdated && differsFrom(record, reading) ? reading : { value: reading.value },
      answer_format: format?.stored,
    },
  });
}

function differsFrom(record: JudgeRecord, reading: Reading): boolean {
  return Object.entries(reading).some(([name, value]) =>
    value !== record[name] && !isDeepStrictEqual(value, record[name])
  );
}

const SWAPPABLE = new WeakSet<AnswerFormat>();
/** Records that follow each other share one object. */
let last: { key: string; format: AnswerFormat } | undefined;

function formatOf({ answer, field, rubric }: StoredFormat): AnswerFormat {
  const key = JSON.stringify([answer, field, rubric]);
  if (last?.key !== key) last = { key, format: resolveFormat({ answer, answerField: field, rubric })! };
  return last.format;
}

/** How a run's replies were read. A call that brought no reply has no say, unless none did. */
export function formatIn(items: readonly JudgeItem[]): AnswerFormat | undefined {
  return (items.find(({ error }) => !error) ?? items[0])?.format;
}

/** Why some replies' values can't share a mean; null if they can. */
export function mixedFormats(items: readonly JudgeItem[]): string | null {
  const ways = new Set<string>();
  for (const { error, format } of items) if (!error) ways.add(format?.text ?? "plain text");
  return ways.size < 2 ? null : `its replies were read in different ways (${nameSome([...ways], 4)}). ` +
    "Pass --answer or --rubric to read them all one way, which is free";
}

export function isMissing({ error }: Pick<JudgeItem, "error">): boolean {
  return error?.code === PREDICTION_MISSING;
}

/** Whether the call ended in an error. A prediction that gave no picture is missing, not failed. */
export function hasFailed(item: Pick<JudgeItem, "error">): boolean {
  return item.error !== null && !isMissing(item);
}
