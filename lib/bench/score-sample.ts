// The one path that every sample takes, whichever way it came in.
import { VERSION } from "../base/version.ts";
import type { ImageFile } from "../image/decode.ts";
import type { Fields } from "../inputs/sample.ts";
import { definitionsOf, evaluationOfFailure, extraFieldsOf, type MetricName } from "../metrics/metrics.ts";
import type { Scored } from "../metrics/scorer.ts";
import type { ItemId } from "../store/records.ts";
import { joinResults, reusable, type StoredFiles } from "./fingerprint.ts";
import type { Scorer } from "./pool/scorer.ts";
import type { DrawOptions } from "./render/renders.ts";
import { NO_PREDICTION, type SampleResult, withNotes } from "./result.ts";
import { type Images, readSides, type Source } from "./sources/read-side.ts";

/** What a source lists: a ground truth with one prediction. */
export interface SampleInput extends ItemId, Pick<DrawOptions, "window"> {
  gt: Source;
  /** The ground truth's HTML. Default: the page beside its image. */
  gtPage?: Source;
  /** Null if there is none. */
  pred: Source | null;
  fields?: Fields;
  /** Why it can't be scored, if the source knows that already. */
  error?: string;
}

export interface SampleOptions extends Pick<DrawOptions, "place" | "force"> {
  /** Default: all of the scorer's. */
  metrics?: readonly MetricName[];
  /** Draw each metric's picture. */
  pictures?: boolean;
  /** Score the fills of a prediction that is missing: absent, unreadable or too large. */
  fills?: boolean;
  /** Its sides, where the source has had to read them itself. */
  sides?: Images;
  /** What an earlier run left of it, to reuse if that is still valid. */
  stored?: StoredFiles;
  /** Rejects between rendering and scoring, if it has aborted. */
  signal?: AbortSignal;
}

/** A result, with what is written beside it. */
export interface ScoredSample {
  result: SampleResult;
  ocr?: Scored["ocr"];
  /** PNG files. */
  pictures?: Map<MetricName, Uint8Array>;
  /** How many of its scores are the stored ones. */
  reused?: "all" | "some";
}

/** Reads, renders and scores one sample. Whatever is wrong with its sides, or befalls its worker, is in the result. */
export async function scoreSample(
  sample: SampleInput,
  scorer: Scorer,
  options: SampleOptions = {},
): Promise<ScoredSample> {
  const { metrics = scorer.settings.metrics, stored, place, force } = options;
  if (sample.error !== undefined) return { result: { ...blankResult(sample, scorer), reason: sample.error } };
  const sides = options.sides ?? await readSides(sample);
  const images = await scorer.draw(sides, {
    place,
    force,
    window: sample.window,
    truthPaths: stored?.meta?.pages?.gt_paths,
  });
  options.signal?.throwIfAborted();

  const blank = blankResult(sample, scorer, images);
  const { kept, todo = metrics } = stored ? reusable(stored, blank, images, { ...options, metrics }) : {};
  if (kept && todo.length === 0) return { result: kept, reused: "all" };

  const failed = definitionsOf(todo).filter(({ readsPages }) =>
    images.failedFor === (readsPages ? "pages" : "pictures")
  );
  const computable = todo.filter((name) => !failed.some((metric) => metric.name === name));
  const { outcome, ...extras } = await evaluate(scorer, images, { ...options, metrics: computable });
  const result = { ...blank, ...outcome };
  for (const { name, worst } of failed) if (result.scores) result.scores[name] = worst;
  return kept?.status === result.status
    ? { result: joinResults(kept, result), ...extras, reused: "some" }
    : { result, ...extras };
}

/** A result that says what the sample is made of, and has no scores yet. */
function blankResult({ id, repeat, fields }: SampleInput, { settings }: Scorer, images?: Images): SampleResult {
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
  { gt, pred, pages, failedFor, notes: whyMissing = [] }: Images,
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
  let answer = pred?.file ? await score(pred.file) : undefined;
  let reason = pred?.error ? pred.reason : NO_PREDICTION;
  if (answer?.status === "bad_image" && answer.side === "prediction" && answer.kind !== "out_of_memory") {
    if (answer.kind === "only_as_viewed") whyMissing = ["format"];
    [reason, answer] = [answer.reason, undefined];
  }

  const failure = hasFailed ? evaluationOfFailure(definitionsOf(metrics)) : undefined;
  const missing = { status: "missing" as const, reason, ...withNotes(whyMissing), ...extraFieldsOf(failure ?? {}) };
  if (!answer && !fills) {
    // A score for failed code must not hide a ground truth that is no image. Without metrics, a task only decodes it.
    const check = failure && await scorer.score({ gt: truth, pred: null, metrics: [], pictures: false });
    if (!check || check.status === "filled") return { outcome: missing };
    answer = check;
  }
  answer ??= await score(null);
  switch (answer.status) {
    case "scored": {
      const { ocr, notes, ...scored } = answer.scored;
      return { outcome: { status: "scored", ...scored, ...withNotes(notes) }, ocr, pictures: answer.pictures };
    }
    case "filled": {
      const { black, white } = answer;
      const notes = withNotes(whyMissing.length > 0 ? whyMissing : [...black.notes, ...white.notes]);
      return {
        outcome: { ...missing, fills: { black: black.scores, white: white.scores }, ...notes, refused: black.refused },
      };
    }
    case "bad_image":
      return fail(`${answer.side} ${answer.reason}`);
    case "failed":
      return fail(answer.reason);
  }
}
