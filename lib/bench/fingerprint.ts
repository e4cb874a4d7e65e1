// Decides whether a stored score is still valid.
import { detectImageFormat } from "../image/formats.ts";
import {
  ALL_METRICS,
  isOutdated,
  type MetricName,
  pickExtraFields,
  type Scores,
  scoresFrom,
} from "../metrics/metrics.ts";
import { differences, type Fingerprint } from "../run/identity.ts";
import { wasMisread } from "../store/migrate.ts";
import type { Stored } from "./outputs/sample-files.ts";
import { joinRequested, requestedFilesTest } from "./requested-files.ts";
import { hasScore, type ImageFacts, type SampleResult, withNotes } from "./result.ts";
import type { Images } from "./sources/read-side.ts";

/** The parts of a result that decide its scores. Absent fields are unknown, and are not compared. */
type ScoreInputs = Partial<Omit<ImageFacts, "gt_image"> & { profile: string; weights: Record<string, string> }>;

/** Leaves out the render settings: scores stay valid under any settings that produce the same images. */
function fingerprint(
  { profile, weights, gt_sha256, pred_sha256, renders, pages, error_code }: ScoreInputs,
): Fingerprint {
  return {
    profile,
    ...weights,
    "ground truth": gt_sha256,
    "ground truth's render": renders?.gt?.sha256,
    prediction: pred_sha256,
    "prediction's render": renders?.pred?.sha256,
    pages,
    // Code that fails to render counts as missing, but as a white image for the metrics that read pages.
    "stand-in": error_code && Boolean(pages),
  };
}

/** Tests whether any input of a sample's scores is known on both sides, and differs. */
export function isStale(stored: ScoreInputs, now: ScoreInputs): boolean {
  return differences(fingerprint(stored), fingerprint(now)).length > 0;
}

/** A sample's evaluation files. */
export interface StoredFiles extends Stored {
  hasText: boolean;
  hasPicture(metric: MetricName): boolean;
}

/**
 * Returns the stored result if it is still valid (`kept`), and the metrics left to compute (`todo`). New scores are
 * merged with stored ones only if the version and the device match too, because a result records one of each.
 *
 * @param now the sample's current result, without scores
 */
export function reusable(
  stored: StoredFiles,
  now: SampleResult,
  images: Images,
  { metrics, pictures, force }: { metrics: readonly MetricName[]; pictures?: boolean; force?: boolean },
): { kept?: SampleResult; todo?: readonly MetricName[] } {
  const { meta, scores, fills } = stored;
  if (!meta?.status || meta.status === "error" || meta.scores_sha256 === null || meta.id !== now.id) return {};
  const { status, refused, version, device, weights, pages, gt_files } = meta;
  const sides = [images.gt, images.pred];
  // If this run renders no pages, check the stored page scores against the code and settings that they came from.
  const keepsPages = pages !== undefined && now.pages === undefined;
  const pageSources = (code: string | null | undefined, { render, window, gt_files }: ScoreInputs) => ({
    code,
    files: render && (gt_files ?? null),
    render,
    window: render && (window ?? null),
  });
  if (isStale(meta, now)) return {};
  const gtCode = (images.gtPage ?? images.gt).sha256;
  if (keepsPages && differences(pageSources(pages.gt_code, meta), pageSources(gtCode, now)).length > 0) return {};
  // Design2Code's window may load files that this run's does not, or show changes that this run's hides.
  if (keepsPages && requestedFilesTest()(now.pred_image, meta.requested_files?.pred)) return {};
  if (sides.some((side) => side?.error === "failed")) return {};
  if (sides.some((side) => side?.file && wasMisread(version, detectImageFormat(side.file.bytes)))) return {};
  if (ALL_METRICS.some((metric) => hasScore(stored, metric) && isOutdated(metric, meta.profile, version))) return {};

  const done = ALL_METRICS.filter(({ name, needs }) => {
    if (name in refused) return true;
    if (!scores) return typeof fills?.black[name] === "number";
    return typeof scores[name] === "number" && (needs !== "ocr" || stored.hasText) &&
      (!pictures || stored.hasPicture(name));
  }).map(({ name }) => name);
  const todo = force ? metrics : metrics.filter((name) => !done.includes(name));
  if (todo.length > 0 && (version !== now.version || device !== now.device)) return {};
  const kept: SampleResult = {
    ...keepsPages && { pages, gt_files },
    ...now,
    ...keepsPages && { requested_files: joinRequested(meta.requested_files, now.requested_files) },
    ...{ version, device, weights, status, scores, fills, refused },
    ...pickExtraFields(meta),
    ...meta.unmatched_texts && { unmatched_texts: meta.unmatched_texts },
    ...withNotes(meta.note_codes),
    profiles_differ: meta.profiles_differ,
    reason: images.pred?.error ? images.pred.reason : meta.reason,
  };
  return { kept, todo };
}

/** Merges a fresh result with the stored scores of the metrics that were not computed this time. */
export function joinResults(kept: SampleResult, fresh: SampleResult): SampleResult {
  const join = (old: Scores | null | undefined, scores: Scores) =>
    scoresFrom(({ name }) => scores[name] ?? (old && name in old ? old[name] : scores[name]));
  const { scores, fills } = fresh;
  return {
    ...kept,
    ...fresh,
    scores: scores && join(kept.scores, scores),
    fills: fills && { black: join(kept.fills?.black, fills.black), white: join(kept.fills?.white, fills.white) },
    ...withNotes([...kept.note_codes, ...fresh.note_codes]),
    refused: { ...kept.refused, ...fresh.refused },
    weights: { ...kept.weights, ...fresh.weights },
  };
}
