import { NOTE_CODES, type NoteCode, NOTES, type Profile } from "../metrics/metric.ts";
import type { Metric, MetricName, Scores } from "../metrics/metrics.ts";
import type { Scored } from "../metrics/scorer.ts";
import type { ErrorCode } from "../render/errors.ts";
import type { RenderSettings } from "../render/settings.ts";
import type { RewardParts } from "../metrics/reward/reward.ts";

/** The ground truth's scores against a black and a white image. */
export interface Fills {
  black: Scores;
  white: Scores;
}

/** What became of one ground truth. */
export interface Sample {
  id: string;
  /** `missing`: the prediction is absent or unreadable. `error`: the sample could not be evaluated. */
  status: "scored" | "missing" | "error";
  /** Why it is missing, or what went wrong. */
  reason: string | null;
  /** Null unless scored. */
  scores: Scores | null;
  /** Null unless missing. */
  fills: Fills | null;
}

/** What became of one sample, and what of: the substance of its `meta.json` and of its record in the store. */
export interface SampleResult extends Sample, ImageFacts {
  /** Which of its id's candidates it is; absent for the first. */
  repeat?: number;
  /** The bugs of the reference that affected it, in words and as codes. */
  notes: string[];
  note_codes: NoteCode[];
  /** Why the reward is what it is. Code that gives no picture has these too, and its reward is 0. */
  reward_parts?: RewardParts;
  /** Why a metric that was asked for is null. */
  refused: Partial<Record<MetricName, string>>;
  version: string | null;
  profile: Profile;
  device: string | null;
  /** The hashes of the networks behind its scores. */
  weights: Record<string, string>;
}

export interface ImageFacts {
  gt_image: string;
  /** Null if there is no such file. */
  pred_image: string | null;
  /** Null if the file could not be read. */
  gt_sha256: string | null;
  pred_sha256: string | null;
  /** For the sides that were code, whose paths and hashes above are the code's. */
  renders?: Partial<Record<Side, RenderFacts>>;
  /** How they were rendered. */
  render?: RenderSettings;
  /** For the metrics that read pages: hashes of the ground truth's code, and of each side's picture and blocks. */
  pages?: { gt_code: string | null; gt: string; pred: string | null };
  /** Why a prediction's code gave no picture. */
  error_code?: ErrorCode;
}

export type Side = "gt" | "pred";

/** What came of one side's code. */
export interface RenderFacts {
  /** The paths of the code and of its picture, where they were kept. */
  code: string | null;
  image: string | null;
  /** Of the picture; null if there is none. */
  sha256: string | null;
  error_code?: ErrorCode;
  warnings: string[];
  /** The errors that the page threw or logged. */
  console: string[];
}

/** A fresh result, with what is written beside it. */
export interface Evaluated {
  result: SampleResult;
  ocr?: Scored["ocr"];
  /** PNG files. */
  pictures?: Map<MetricName, Uint8Array>;
}

/** Why a sample lacks some of these metrics, a line a reason. A missing prediction lacks none: it has its fills. */
export function metricErrors({ status, reason, refused }: SampleResult, metrics: readonly MetricName[]): string[] {
  return status === "error" ? [`${reason}`] : metrics.flatMap((name) => refused[name] ?? []);
}

export function withNotes(codes: readonly NoteCode[]): Pick<SampleResult, "notes" | "note_codes"> {
  const note_codes = NOTE_CODES.filter((code) => codes.includes(code));
  return { notes: note_codes.map((code) => NOTES[code]), note_codes };
}

/** The first run of four or more digits in a file's or folder's name, taken whole. Hidden names have no id. */
export function sampleId(name: string): string | null {
  return name.startsWith(".") ? null : /\d{4,}/.exec(name)?.[0] ?? null;
}

export function hasScore({ scores, fills }: Pick<Sample, "scores" | "fills">, { name }: Metric): boolean {
  return typeof (scores ?? fills?.black)?.[name] === "number";
}
