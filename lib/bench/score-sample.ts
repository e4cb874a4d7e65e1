// Reads, renders and scores one sample. Every kind of input goes through this file.
import { VERSION } from "../base/version.ts";
import type { ImageFile } from "../image/decode.ts";
import type { Fields } from "../inputs/sample.ts";
import { evaluationOfFailure, metricDefinitions, type MetricName, pickExtraFields } from "../metrics/metrics.ts";
import type { Scored } from "../metrics/scorer.ts";
import type { ItemId } from "../store/records.ts";
import { joinResults, reusable, type StoredFiles } from "./fingerprint.ts";
import type { Scorer } from "./pool/scorer.ts";
import type { DrawOptions } from "./render/pair-renderer.ts";
import { NO_PREDICTION, type SampleResult, withNotes } from "./result.ts";
import { type Images, readSides, type Source } from "./sources/read-side.ts";

/** A ground truth with one prediction, as a source lists it. */
export interface SampleInput extends ItemId, Pick<SampleResult, "rounds">, Pick<DrawOptions, "window"> {
  gt: Source;
  /** The ground truth's HTML. Default: the page beside its image. */
  gtPage?: Source;
  /** Null if there is no prediction. */
  pred: Source | null;
  fields?: Fields;
  /** Why the sample cannot be scored, if the source already knows. */
  error?: string;
}

export interface SampleOptions extends Pick<DrawOptions, "place" | "force"> {
  /** The metrics to compute. Default: all of the scorer's. */
  metrics?: readonly MetricName[];
  /** Draws each metric's picture. */
  pictures?: boolean;
  /** Scores black and white fills if the prediction is absent, unreadable or too large. */
  fills?: boolean;
  /** The two sides, if the caller has already read them. */
  sides?: Images;
  /** An earlier run's files, to reuse if they are still valid. */
  stored?: StoredFiles;
  /** Checked between rendering and scoring. */
  signal?: AbortSignal;
}

/** A result, with the extra files that are saved beside it. */
export interface ScoredSample {
  result: SampleResult;
  ocr?: Scored["ocr"];
  /** Each metric's picture, as PNG bytes. */
  pictures?: Map<MetricName, Uint8Array>;
  /** How many of the scores were reused from stored files. */
  reused?: "all" | "some";
}

/** Reads, renders and scores one sample. Bad images and worker crashes are reported in the result, not thrown. */
export async function scoreSample(
  sample: SampleInput,
  scorer: Scorer,
  options: SampleOptions = {},
): Promise<ScoredSample> {
  const { metrics = scorer.settings.metrics, stored, place, force } = options;
  if (sample.error !== undefined) return { result: { ...blankResult(sample, scorer), reason: sample.error } };
  const sides = options.sides ?? await readSides(sample);
  const truthPaths = stored?.meta?.pages?.gt_paths;
  const images = await scorer.draw(sides, { place, force, window: sample.window, truthPaths });
  options.signal?.throwIfAborted();

  const blank = blankResult(sample, scorer, images);
  const { kept, todo = metrics } = stored ? reusable(stored, blank, images, { ...options, metrics }) : {};
  if (kept && todo.length === 0) return { result: kept, reused: "all" };

  const failed = metricDefinitions(todo).filter(({ readsPages }) =>
    images.failedFor === (readsPages ? "pages" : "images")
  );
  const computable = todo.filter((name) => !failed.some((metric) => metric.name === name));
  const { outcome, ...extras } = await evaluate(scorer, images, { ...options, metrics: computable });
  const result = { ...blank, ...outcome };
  for (const { name, worst } of failed) if (result.scores) result.scores[name] = worst;
  return kept?.status === result.status
    ? { result: joinResults(kept, result), ...extras, reused: "some" }
    : { result, ...extras };
}

/** Returns a result that records the sample's inputs and settings, and has no scores yet. */
function blankResult({ id, repeat, fields, rounds }: SampleInput, { settings }: Scorer, images?: Images): SampleResult {
  const { gt, pred, rendering } = images ?? {};
  return {
    id,
    ...repeat && { repeat },
    version: VERSION,
    profile: settings.profile,
    device: settings.device,
    weights: settings.weights,
    gt_image: gt?.path ?? "",
    pred_image: pred && pred.error !== "absent" ? pred.path : null,
    gt_sha256: gt?.sha256 ?? null,
    pred_sha256: pred?.sha256 ?? null,
    ...rendering &&
      { renders: { gt: gt?.render, pred: pred?.render }, ...rendering, error_code: pred?.render?.error_code },
    ...fields && { meta: fields },
    ...rounds && { rounds },
    reason: null,
    scores: null,
    fills: null,
    ...withNotes([]),
    refused: {},
    status: "error",
  };
}

async function evaluate(
  scorer: Scorer,
  { gt, pred, pages, failedFor, notes: missingNotes = [] }: Images,
  { metrics, pictures = false, fills = false }: SampleOptions & { metrics: readonly MetricName[] },
): Promise<Pick<ScoredSample, "ocr" | "pictures"> & { outcome: Partial<SampleResult> }> {
  const fail = (reason: string) => ({ outcome: { status: "error" as const, reason } });
  if (gt.error) return fail(`ground truth ${gt.reason}`);
  if (pred?.error === "failed") return fail(`prediction ${pred.reason}`);

  // Decode errors identify the image by file name, so the names must differ.
  const truth = gt.file.name === pred?.file?.name ? { ...gt.file, name: `${gt.file.name} (ground truth)` } : gt.file;
  const hasFailed = pred?.render?.error_code !== undefined && !failedFor;
  const score = (file: ImageFile | null) =>
    scorer.score({
      gt: { ...truth, page: pages?.gt, artwork: gt.artwork },
      pred: file &&
        { ...file, page: failedFor === "pages" ? undefined : pages?.pred, artwork: pred!.artwork, hasFailed },
      metrics,
      pictures,
    });
  let taskResult = pred?.file ? await score(pred.file) : undefined;
  let reason = pred?.error ? pred.reason : NO_PREDICTION;
  if (taskResult?.status === "bad_image" && taskResult.side === "prediction" && taskResult.kind !== "out_of_memory") {
    if (taskResult.kind === "only_as_viewed") missingNotes = ["format"];
    reason = taskResult.reason;
    taskResult = undefined;
  }

  const failure = hasFailed ? evaluationOfFailure(metricDefinitions(metrics)) : undefined;
  const missing = { status: "missing" as const, reason, ...withNotes(missingNotes), ...pickExtraFields(failure ?? {}) };
  if (!taskResult && !fills) {
    // Failed code gets a score, which must not hide a bad ground truth. A task without metrics only decodes the image.
    const check = failure && await scorer.score({ gt: truth, pred: null, metrics: [], pictures: false });
    if (!check || check.status === "filled") return { outcome: missing };
    taskResult = check;
  }
  taskResult ??= await score(null);
  switch (taskResult.status) {
    case "scored": {
      const { ocr, notes, ...scored } = taskResult.scored;
      return { outcome: { status: "scored", ...scored, ...withNotes(notes) }, ocr, pictures: taskResult.pictures };
    }
    case "filled": {
      const { black, white } = taskResult;
      const notes = withNotes(missingNotes.length > 0 ? missingNotes : [...black.notes, ...white.notes]);
      const fillScores = { black: black.scores, white: white.scores };
      return { outcome: { ...missing, fills: fillScores, ...notes, refused: black.refused } };
    }
    case "bad_image":
      return fail(`${taskResult.side} ${taskResult.reason}`);
    case "failed":
      return fail(taskResult.reason);
  }
}
