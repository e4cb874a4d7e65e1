import { z } from "zod";
import type { Fields } from "../inputs/sample.ts";
import { type NoteCode, PROFILES } from "../metrics/metric.ts";
import type { MetricName, Scores } from "../metrics/metrics.ts";
import type { RewardParts } from "../metrics/reward/reward.ts";
import { ERROR_CODES, type ErrorCode } from "../render/errors.ts";
import type { RenderSettings, RenderWindow, WholeWindow } from "../render/settings.ts";
import type { RunKind } from "../run/identity.ts";
import type { PaidRound } from "../stats/kind.ts";
import { envelope, objectOf } from "../store/records.ts";

const isScore = (score: unknown) => score === null || Number.isFinite(score);
const isText = (text: unknown) => typeof text === "string";
const scores = objectOf("numbers", (score): score is number | null => isScore(score)) as unknown as z.ZodType<Scores>;
const anObject = <T>() => z.custom<T>((value) => typeof value === "object" && value !== null);

const fileHashes = z.record(z.string(), z.string().nullable());

/** The outcome of rendering one side's code. */
const renderFacts = z.object({
  /** The paths of the code and of the rendered image, if they were saved. */
  code: z.string().nullable(),
  image: z.string().nullable(),
  /** The hash of the rendered image, or null if rendering failed. */
  sha256: z.string().nullable(),
  error_code: z.enum(ERROR_CODES).optional(),
  warnings: z.array(z.string()),
  /** The errors that the page threw or logged. */
  console: z.array(z.string()),
  /** Set if the image shows the whole page rather than one widget. */
  is_page: z.literal(true).optional(),
  /** The scripts, style sheets and packages that the page requested and the renderer lacks. */
  unsupported: z.array(z.string()).optional(),
  /** The images that a prediction's page loaded from its own folder. */
  images: z.array(z.string()).optional(),
});

/** One round of a generated prediction. The last round has no `status` or scores here, as those are the sample's own. */
export interface Round extends PaidRound {
  status?: "scored" | "missing" | "error";
  scores?: Scores | null;
  fills?: { black: Scores; white: Scores } | null;
  error_code?: ErrorCode;
}

/** The result of one sample. The store's record, `meta.json` and the library's result all derive from this schema. */
export const sampleResult = z.object({
  id: z.string(),
  /** The candidate's number among those of its id. Absent for the first. */
  repeat: z.number().int().optional(),
  /** `missing`: the prediction is absent or unreadable. `error`: the sample could not be evaluated. */
  status: z.enum(["scored", "missing", "error"]),
  /** Why the prediction is missing, or what went wrong. */
  reason: z.string().nullable(),
  /** The scores by metric name. Null unless the status is `scored`. */
  scores: scores.nullable(),
  /** The ground truth's scores against a black and a white image. Null unless the status is `missing`. */
  fills: z.object({ black: scores, white: scores }).nullable(),
  /** The components of the reward. Code that fails to render has these too, and a reward of 0. */
  reward_parts: anObject<RewardParts>().optional(),
  /** The text blocks that BlockMatch found on only one page. */
  unmatched_texts: z.object({ missed: z.array(z.string()), added: z.array(z.string()) }).optional(),
  /** For each requested metric that is null, the reason. */
  refused: objectOf("reasons", isText) as z.ZodType<Partial<Record<MetricName, string>>>,
  /** The published tools' bugs that affect this sample, as text and as codes. */
  notes: z.array(z.string()),
  note_codes: z.array(z.string()) as unknown as z.ZodType<NoteCode[]>,
  /** Whether the other profile would give different scores. Null if unknown. */
  profiles_differ: z.boolean().nullable(),
  /** The version of uieval that scored the sample. */
  version: z.string().nullable(),
  profile: z.enum(PROFILES),
  device: z.string().nullable(),
  /** The hashes of the network weights used, by network name. */
  weights: objectOf("hashes", isText),
  /** The absolute paths of the two sides. A missing prediction has one if its file exists but can't be read. */
  gt_image: z.string(),
  pred_image: z.string().nullable(),
  /** The hashes of the two sides' files. Null if a file could not be read. */
  gt_sha256: z.string().nullable(),
  pred_sha256: z.string().nullable(),
  /** A hash of the files that the ground truth's page loaded, if it loaded any. */
  gt_files: z.string().optional(),
  /** For each side, the files beside it that its page requested. Absent if there are none, and before 0.4.0. */
  requested_files: z.object({ gt: fileHashes.optional(), pred: fileHashes.optional() }).optional(),
  /** The renders of the sides that were code. For those sides, the paths and hashes above refer to the code. */
  renders: z.object({ gt: renderFacts.optional(), pred: renderFacts.optional() }).optional(),
  /** The render settings, and the sample's own window if it has one. */
  render: anObject<RenderSettings>().optional(),
  window: anObject<RenderWindow>().optional(),
  /** The window inferred from the ground-truth image. `in_doubt` means that another scale is nearly as likely. */
  gt_window: anObject<WholeWindow & { in_doubt: boolean }>().optional(),
  /** For the metrics that read pages: hashes of the ground truth's code, and of each side's image and blocks. */
  pages: z.object({
    gt_code: z.string().nullable(),
    gt: z.string(),
    pred: z.string().nullable(),
    /** The paths that the ground truth's page requested. */
    gt_paths: z.array(z.string()).optional(),
  }).optional(),
  /** Why the prediction's code failed to render. */
  error_code: z.enum(ERROR_CODES).optional(),
  /** The sample's other fields from the data set and the predictions, for `--group-by`. */
  meta: anObject<Fields>().optional(),
  /** For a prediction from a `generate` run: its rounds, the first attempt first. */
  rounds: z.array(anObject<Round>())
    .optional(),
});

/** One sample of a `bench` run. Every run records all of its samples, including reused ones. */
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
  /** Where `pred_dir` led at the time, if its path has a symbolic link. */
  real_pred_dir: z.string().optional(),
  pred_name: z.string().optional(),
  /** One line that says what was read and what was ignored. */
  inputs: z.string().optional(),
  /** Where the per-sample files are: `--eval_dir`, or else the prediction folder. */
  eval_dir: z.string().optional(),
});

export const BENCH_RUN: RunKind<BenchRecord> = {
  name: "bench",
  schema: benchRecord,
  // The profile and the weights are not pinned. Each sample records them, since reused samples keep theirs.
  pinned: ({ pred_name }) => ({ pred_name }),
  replacesEarlier: ({ settings }) => settings.gt_dir !== undefined,
};
