import { z } from "zod";
import type { Fields } from "../inputs/sample.ts";
import { type NoteCode, PROFILES } from "../metrics/metric.ts";
import type { MetricName, Scores } from "../metrics/metrics.ts";
import type { RewardParts } from "../metrics/reward/reward.ts";
import { ERROR_CODES } from "../render/errors.ts";
import type { RenderSettings, RenderWindow, WholeWindow } from "../render/settings.ts";
import type { RunKind } from "../run/identity.ts";
import { envelope, objectOf } from "../store/records.ts";

const isScore = (score: unknown) => score === null || Number.isFinite(score);
const isText = (text: unknown) => typeof text === "string";
const scores = objectOf("numbers", (score): score is number | null => isScore(score)) as unknown as z.ZodType<Scores>;
const anObject = <T>() => z.custom<T>((value) => typeof value === "object" && value !== null);

/** What came of one side's code. */
const renderFacts = z.object({
  /** The paths of the code and of its picture, where they were kept. */
  code: z.string().nullable(),
  image: z.string().nullable(),
  /** Of the picture; null if there is none. */
  sha256: z.string().nullable(),
  error_code: z.enum(ERROR_CODES).optional(),
  warnings: z.array(z.string()),
  /** The errors that the page threw or logged. */
  console: z.array(z.string()),
  /** Set if the picture is of the whole page, and not of a widget in it. */
  is_page: z.literal(true).optional(),
  /** The scripts, style sheets and packages that it asked for and we lack. */
  unsupported: z.array(z.string()).optional(),
  /** The pictures that a prediction's page loaded from its own folder. */
  images: z.array(z.string()).optional(),
});

/** What became of one sample. Its record in the store, its `meta.json` and the library's result are all made of this. */
export const sampleResult = z.object({
  id: z.string(),
  /** Which of its id's candidates it is; absent for the first. */
  repeat: z.number().int().optional(),
  /** `missing`: the prediction is absent or unreadable. `error`: the sample could not be evaluated. */
  status: z.enum(["scored", "missing", "error"]),
  /** Why it is missing, or what went wrong. */
  reason: z.string().nullable(),
  /** By metric name; null unless scored. */
  scores: scores.nullable(),
  /** The ground truth against a black and a white image; null unless missing. */
  fills: z.object({ black: scores, white: scores }).nullable(),
  /** Why the reward is what it is. Code that gives no picture has these too, and its reward is 0. */
  reward_parts: anObject<RewardParts>().optional(),
  /** Why a metric that was asked for is null. */
  refused: objectOf("reasons", isText) as z.ZodType<Partial<Record<MetricName, string>>>,
  /** The bugs of the reference that touch it, in words and as codes. */
  notes: z.array(z.string()),
  note_codes: z.array(z.string()) as unknown as z.ZodType<NoteCode[]>,
  /** Whether the other profile would give it other scores; null if that is not known. */
  profiles_differ: z.boolean().nullable(),
  /** Of the uieval that scored it. */
  version: z.string().nullable(),
  profile: z.enum(PROFILES),
  device: z.string().nullable(),
  /** The hashes of the networks behind its scores, by network name. */
  weights: objectOf("hashes", isText),
  /** Absolute paths. A missing prediction has one if its file exists but can't be read. */
  gt_image: z.string(),
  pred_image: z.string().nullable(),
  /** Null if the file could not be read. */
  gt_sha256: z.string().nullable(),
  pred_sha256: z.string().nullable(),
  /** A hash of the files that the ground truth's page loaded, if it loaded any. */
  gt_files: z.string().optional(),
  /** For the sides that were code, whose paths and hashes above are the code's. */
  renders: z.object({ gt: renderFacts.optional(), pred: renderFacts.optional() }).optional(),
  /** How they were rendered, and in which window if the sample has its own. */
  render: anObject<RenderSettings>().optional(),
  window: anObject<RenderWindow>().optional(),
  /** The window that was worked out from the ground truth's image, and whether another density is nearly as likely. */
  gt_window: anObject<WholeWindow & { in_doubt: boolean }>().optional(),
  /** For the metrics that read pages: hashes of the ground truth's code, and of each side's picture and blocks. */
  pages: z.object({
    gt_code: z.string().nullable(),
    gt: z.string(),
    pred: z.string().nullable(),
    /** The paths that the ground truth's page asked for. */
    gt_paths: z.array(z.string()).optional(),
  }).optional(),
  /** Why a prediction's code gave no picture. */
  error_code: z.enum(ERROR_CODES).optional(),
  /** The other columns of its rows, for `--group-by`. */
  meta: anObject<Fields>().optional(),
});

/** One sample of a `bench` run. Every run records all of its samples, those that it resumed too. */
export const benchRecord = envelope.extend({ kind: z.literal("bench"), ...sampleResult.shape });

export type BenchRecord = z.infer<typeof benchRecord>;

/** The `settings` of a `bench` run's `run` record. The folders are absolute, and absent when pairs were listed. */
export const benchSettings = z.looseObject({
  profile: z.enum(PROFILES),
  metrics: z.array(z.string()),
  /** `cpu`, `cuda` or `webgpu`. */
  device: z.string(),
  /** The hashes of the networks that `metrics` need, by network name. */
  weights: z.record(z.string(), z.string()),
  gt_dir: z.string().optional(),
  pred_dir: z.string().optional(),
  pred_name: z.string().optional(),
  /** What was read, and what was passed over, in one line. */
  inputs: z.string().optional(),
  /** Where the per-sample files are: `--eval_dir`, or else the prediction folder. */
  eval_dir: z.string().optional(),
});

export const BENCH_RUN: RunKind<BenchRecord> = {
  name: "bench",
  schema: benchRecord,
  // Profiles and weights go with each sample, since resumed ones keep theirs.
  pinned: ({ pred_name }) => ({ pred_name }),
  replacesEarlier: ({ settings }) => settings.gt_dir !== undefined,
};
