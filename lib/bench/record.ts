import { z } from "zod";
import { PROFILES } from "../metrics/metric.ts";
import type { RunKind } from "../run/identity.ts";
import { envelope, objectOf } from "../store/records.ts";
import { ERROR_CODES } from "../render/errors.ts";
import type { RenderSettings } from "../render/settings.ts";
import type { RewardParts } from "../metrics/reward/reward.ts";

const scores = objectOf("numbers", (score): score is number | null => score === null || Number.isFinite(score));

const renderFacts = z.object({
  code: z.string().nullable(),
  image: z.string().nullable(),
  sha256: z.string().nullable(),
  error_code: z.enum(ERROR_CODES).optional(),
  warnings: z.array(z.string()),
  console: z.array(z.string()),
});

/** What a record and a `meta.json` hold of a sample that had code; see `ImageFacts`. */
export const renderFields = {
  renders: z.object({ gt: renderFacts.optional(), pred: renderFacts.optional() }).optional(),
  render: z.custom<RenderSettings>((value) => typeof value === "object" && value !== null).optional(),
  pages: z.object({ gt_code: z.string().nullable(), gt: z.string(), pred: z.string().nullable() }).optional(),
  error_code: z.enum(ERROR_CODES).optional(),
};

export const rewardParts = z.custom<RewardParts>((value) => typeof value === "object" && value !== null).optional();

/** One sample of a `bench` run. Every run records all of its samples, those that it resumed too. */
export const benchRecord = envelope.extend({
  kind: z.literal("bench"),
  /** Which listing of its id this is, where there are several; absent for the first. */
  repeat: z.number().int().optional(),
  /** `missing`: the prediction is absent or unreadable. `error`: the sample could not be evaluated. */
  status: z.enum(["scored", "missing", "error"]),
  /** Why it is missing, or what went wrong. */
  reason: z.string().nullable(),
  profile: z.string(),
  /** Of the uieval that scored it. */
  version: z.string().nullish(),
  /** By metric name; null unless scored. */
  scores: scores.nullable(),
  /** The ground truth against a black and a white image; null unless missing. */
  fills: z.object({ black: scores, white: scores }).nullable(),
  reward_parts: rewardParts,
  /** The bugs of the reference that affected this sample. */
  notes: z.array(z.string()),
  /** Why a metric that was asked for is null, by metric name. */
  refused: z.record(z.string(), z.string()).optional(),
  /** The hashes of the networks behind these scores, by network name. */
  weights: objectOf("hashes", (hash) => typeof hash === "string").optional(),
  /** Absolute paths. A missing prediction has one if its file exists but can't be read. */
  gt_image: z.string(),
  pred_image: z.string().nullable(),
  gt_sha256: z.string().nullable(),
  pred_sha256: z.string().nullable(),
  ...renderFields,
});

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
