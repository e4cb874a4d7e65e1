// Types and helpers for a sample's result. They are separate from record.ts so that scoring one pair need not load zod.
import type { z } from "zod";
import { NOTE_CODES, type NoteCode, NOTES } from "../metrics/metric.ts";
import type { MetricName } from "../metrics/metrics.ts";
import type { sampleResult } from "./record.ts";

/** One sample's status and scores, with the inputs and settings that produced them. */
export type SampleResult = z.infer<typeof sampleResult>;

export type Sample = Pick<SampleResult, "id" | "status" | "reason" | "scores" | "fills">;
export type Fills = NonNullable<SampleResult["fills"]>;

export type Side = "gt" | "pred";

/** The fields that identify a sample's two sides, and say how they were rendered. */
export type ImageFacts = Pick<
  SampleResult,
  | `${Side}_${"image" | "sha256"}`
  | "gt_files"
  | "requested_files"
  | "renders"
  | "render"
  | "window"
  | "gt_window"
  | "pages"
  | "error_code"
>;
export type RenderFacts = NonNullable<NonNullable<SampleResult["renders"]>[Side]>;

/** The `reason` of a sample without a prediction. Stored results are compared with it, so the text must not change. */
export const NO_PREDICTION = "no prediction has this id";

/** Returns the reasons that a sample lacks any of these metrics. A missing prediction has fills, and lacks none. */
export function metricErrors({ status, reason, refused }: SampleResult, metrics: readonly MetricName[]): string[] {
  return status === "error" ? [`${reason}`] : metrics.flatMap((name) => refused[name] ?? []);
}

/** Tests whether a sample lacks a valid score for reasons outside the model's control, which means exit status 1. */
export function isIncomplete(result: SampleResult, metrics: readonly MetricName[]): boolean {
  return result.error_code === "unsupported" || metricErrors(result, metrics).length > 0;
}

export function withNotes(codes: readonly NoteCode[]): Pick<SampleResult, "notes" | "note_codes" | "profiles_differ"> {
  const note_codes = NOTE_CODES.filter((code) => codes.includes(code));
  return { notes: note_codes.map((code) => NOTES[code]), note_codes, profiles_differ: note_codes.length > 0 };
}

/** Returns the error message for a pair that has no scores. */
export function whyUnscored({ status, reason }: SampleResult): string {
  return status === "missing" && reason !== NO_PREDICTION ? `prediction ${reason}` : `${reason}`;
}

export function hasScore({ scores, fills }: Pick<Sample, "scores" | "fills">, { name }: { name: string }): boolean {
  return typeof (scores ?? fills?.black)?.[name as MetricName] === "number";
}
