// The parts of a sample's result. It is apart from record.ts so that scoring one pair need not load zod.
import type { z } from "zod";
import { NOTE_CODES, type NoteCode, NOTES } from "../metrics/metric.ts";
import type { Metric, MetricName } from "../metrics/metrics.ts";
import type { sampleResult } from "./record.ts";

/** What became of one sample, and what it was made of. */
export type SampleResult = z.infer<typeof sampleResult>;

/** Its status and scores alone. */
export type Sample = Pick<SampleResult, "id" | "status" | "reason" | "scores" | "fills">;
export type Fills = NonNullable<SampleResult["fills"]>;

export type Side = "gt" | "pred";

/** What its two sides were, and how they were rendered. */
export type ImageFacts = Pick<
  SampleResult,
  `${Side}_${"image" | "sha256"}` | "gt_files" | "renders" | "render" | "window" | "gt_window" | "pages" | "error_code"
>;
export type RenderFacts = NonNullable<NonNullable<SampleResult["renders"]>[Side]>;

export const NO_PREDICTION = "no prediction has this id";

/** Why a sample lacks some of these metrics, a line a reason. A missing prediction lacks none: it has its fills. */
export function metricErrors({ status, reason, refused }: SampleResult, metrics: readonly MetricName[]): string[] {
  return status === "error" ? [`${reason}`] : metrics.flatMap((name) => refused[name] ?? []);
}

/** Whether a sample is without a true score through no fault of the model's, which makes the exit status 1. */
export function isIncomplete(result: SampleResult, metrics: readonly MetricName[]): boolean {
  return result.error_code === "unsupported" || metricErrors(result, metrics).length > 0;
}

export function withNotes(codes: readonly NoteCode[]): Pick<SampleResult, "notes" | "note_codes" | "profiles_differ"> {
  const note_codes = NOTE_CODES.filter((code) => codes.includes(code));
  return { notes: note_codes.map((code) => NOTES[code]), note_codes, profiles_differ: note_codes.length > 0 };
}

/** Why a sample has no scores, for whoever sent its pair. */
export function whyUnscored({ status, reason }: SampleResult): string {
  return status === "missing" && reason !== NO_PREDICTION ? `prediction ${reason}` : `${reason}`;
}

export function hasScore({ scores, fills }: Pick<Sample, "scores" | "fills">, { name }: Metric): boolean {
  return typeof (scores ?? fills?.black)?.[name] === "number";
}
