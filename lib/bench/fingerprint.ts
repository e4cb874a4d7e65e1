import { VERSION } from "../base/version.ts";
import { formatOf } from "../image/formats.ts";
import { NOTE_CODES, NOTES } from "../metrics/metric.ts";
import { ALL_METRICS, isOutdated, type MetricName, type Scores, scoresFrom } from "../metrics/metrics.ts";
import { hasScore, type ImageFacts, type SampleResult, withNotes } from "./result.ts";
import { evaluate, imageFacts, type Images } from "./score-sample.ts";
import { readPair } from "./sources/read-side.ts";
import type { Scorer, ScorerSettings } from "./pool/scorer.ts";
import { EvaluationFolder, picturePath } from "./outputs/evaluation-folder.ts";
import type { SamplePaths } from "../inputs/pair-files.ts";
import { SAMPLE_FILES, type Stored } from "./outputs/sample-files.ts";
import { isDeepStrictEqual } from "node:util";

export interface SampleOutcome {
  result: SampleResult;
  /** Nothing had to be computed. */
  resumed: boolean;
}

/** Brings one sample's files up to date, computing only what they lack. `warn` hears of scores that it is about to drop. */
export async function benchSample(
  paths: SamplePaths,
  scorer: Scorer,
  wanted: Wanted,
  warn: (message: string) => void,
): Promise<SampleOutcome> {
  const pair = await readPair(paths.gt, paths.pred);
  const folder = new EvaluationFolder(paths.home);
  await folder.sweep();
  for (const home of paths.formerHomes) await new EvaluationFolder(home).clear();

  const images = await scorer.draw(pair, { place: (side) => folder.renderPlace(side), force: wanted.force });
  await folder.removeOtherRenders(images);
  const stored = folder.read();
  const { kept, todo } = reusable(paths.id, images, stored, folder.files, wanted);
  if (kept && todo.length === 0) {
    const whereabouts = (of?: Partial<Record<keyof ImageFacts, unknown>> | null) =>
      JSON.stringify([of?.gt_image, of?.pred_image, of?.renders, of?.render]);
    const moved = whereabouts(kept) !== whereabouts(stored.meta);
    if (moved) await folder.writeMeta(kept);
    return { result: kept, resumed: true };
  }
  const loss = kept ? null : droppedScores(stored, images, wanted);
  if (loss) warn(loss);
  const fresh = await evaluate(scorer, paths.id, images, {
    metrics: todo,
    pictures: wanted.pictures,
    fills: true,
  });
  const joins = kept?.status === fresh.result.status;
  const result = joins ? joined(kept, fresh.result) : fresh.result;
  if (loss && !stored.meta?.status) await folder.setAside();
  await folder.write({ ...fresh, result }, { keepExtras: joins });
  return { result, resumed: false };
}

/** A fresh result, with the stored scores of the metrics that were not computed this time. */
function joined(kept: SampleResult, fresh: SampleResult): SampleResult {
  const join = (old: Scores | null | undefined, scores: Scores) =>
    scoresFrom(({ name }) => scores[name] ?? (old && name in old ? old[name] : scores[name]));
  const { scores, fills } = fresh;
  return {
    ...kept.pages && { pages: kept.pages, render: kept.render },
    ...kept.reward_parts && { reward_parts: kept.reward_parts },
    ...fresh,
    scores: scores && join(kept.scores, scores),
    fills: fills && { black: join(kept.fills?.black, fills.black), white: join(kept.fills?.white, fills.white) },
    ...withNotes([...kept.note_codes, ...fresh.note_codes]),
    refused: { ...kept.refused, ...fresh.refused },
    weights: { ...kept.weights, ...fresh.weights },
  };
}

export interface Wanted extends ScorerSettings {
  pictures: boolean;
  /** Score again what is already there. */
  force: boolean;
}

export interface Reuse {
  /** The stored result, if it still stands. */
  kept: SampleResult | null;
  /** The metrics that are left to compute. */
  todo: readonly MetricName[];
}

/**
 * Decides what a sample's stored files are still good for. They stand while the images, profile, weights and
 * metrics' definitions are the same. New scores join them only if the version and device are too, as `meta.json` names one of each.
 *
 * @param files the paths in its evaluation folder
 */
export function reusable(
  id: string,
  images: Images,
  stored: Stored,
  files: ReadonlySet<string>,
  wanted: Wanted,
): Reuse {
  const { meta, scores, fills } = stored;
  const afresh = { kept: null, todo: wanted.metrics };
  if (!meta?.status || meta.status === "error" || meta.scores_sha256 === null) return afresh;
  const facts = imageFacts(images);
  const stands = meta.id === id && meta.profile === wanted.profile &&
    meta.gt_sha256 === facts.gt_sha256 && meta.pred_sha256 === facts.pred_sha256 && images.pred?.error !== "failed" &&
    images.gt.error !== "failed" && isDrawnAlike(meta, facts) && hasSamePages(meta, images) &&
    Object.entries(wanted.weights).every(([name, hash]) => (meta.weights[name] ?? hash) === hash) &&
    !ALL_METRICS.some((metric) => hasScore(stored, metric) && isOutdated(metric, meta.profile, meta.version));
  // uieval 0.1 read these otherwise than Pillow, or not at all.
  const wasMisread = meta.version?.startsWith("0.1.") &&
    [images.gt, images.pred].some((image) => image?.file && /gif|tiff|avif|bmp/.test(formatOf(image.file.bytes) ?? ""));
  if (!stands || wasMisread) return afresh;

  const done = ALL_METRICS.filter(({ name, needs }) => {
    if (name in meta.refused) return true;
    if (!scores) return typeof fills?.black[name] === "number";
    return typeof scores[name] === "number" && (needs !== "ocr" || files.has(SAMPLE_FILES.ocr)) &&
      (!wanted.pictures || files.has(picturePath(name)));
  }).map(({ name }) => name);
  const todo = wanted.force ? wanted.metrics : wanted.metrics.filter((name) => !done.includes(name));
  if (todo.length > 0 && (meta.version !== VERSION || meta.device !== wanted.device)) return afresh;
  const { status, refused, version, profile, device, weights } = meta;
  const notes = withNotes(meta.note_codes ?? NOTE_CODES.filter((code) => meta.notes.includes(NOTES[code])));
  const reason = images.pred?.error ? images.pred.reason : meta.reason;
  return {
    kept: {
      id,
      version,
      profile,
      device,
      weights,
      ...meta.pages && { pages: meta.pages, render: meta.render },
      ...facts,
      ...meta.reward_parts && { reward_parts: meta.reward_parts },
      reason,
      scores,
      fills,
      ...notes,
      refused,
      status,
    },
    todo,
  };
}

/**
 * The warning that is due before a sample's stored scores are replaced by those of fewer metrics; null if none is lost.
 * Scores of images that are known to have changed or gone are no loss. Samples in the same state get the same words.
 */
function droppedScores(
  { meta, scores, fills }: Stored,
  images: Images,
  wanted: ScorerSettings,
): string | null {
  const facts = imageFacts(images);
  const isOtherPreset = meta?.render && facts.render && meta.render.preset !== facts.render.preset;
  if (
    meta?.status &&
    (meta.gt_sha256 !== facts.gt_sha256 || meta.pred_sha256 !== facts.pred_sha256 ||
      !isDrawnAlike(meta, facts) && !isOtherPreset)
  ) return null;
  const held = meta?.status ? scores ?? fills?.black : facts.pred_sha256 === null ? fills?.black : scores;
  const lost = ALL_METRICS.map(({ name }) => name).filter((name) =>
    typeof held?.[name] === "number" && !wanted.metrics.includes(name)
  );
  if (lost.length === 0) return null;

  const loss = `${lost.join(", ")} will be empty, as this run leaves ${lost.length > 1 ? "them" : "that"} out`;
  const wayOut = "To keep two sets of scores, give one an --eval_dir";
  if (!meta?.status) {
    return `replacing scores that have no ${SAMPLE_FILES.meta} to tie them to their images, such as the Python tool's: ` +
      `${loss}. The old files stay, ending in .old. ${wayOut}`;
  }
  if (isOtherPreset) return `replacing scores made with the preset ${meta.render!.preset}: ${loss}. ${wayOut}`;
  const setting = (["profile", "version", "device"] as const)
    .find((key) => meta[key] !== { ...wanted, version: VERSION }[key]);
  return `replacing scores made with ${setting ? `${setting} ${meta[setting]}` : "other weights"}: ${loss}. ${wayOut}`;
}

/** Scores are of pictures, so they stand under other render settings that give the same ones. */
function isDrawnAlike(...both: Pick<ImageFacts, "renders" | "pages" | "error_code">[]): boolean {
  // Code that fails counts as missing, or as a white picture for the metrics that read pages.
  if (both[0].error_code && Boolean(both[0].pages) !== Boolean(both[1].pages)) return false;
  return (["gt", "pred"] as const).every((side) => both[0].renders?.[side]?.sha256 === both[1].renders?.[side]?.sha256);
}

/** Whether the stored scores that were read off pages, if there are any, are still of these. */
function hasSamePages({ pages, render }: Pick<ImageFacts, "pages" | "render">, images: Images): boolean {
  if (!pages) return true;
  if (images.pages) return isDeepStrictEqual(pages, images.pages.hashes);
  return pages.gt_code === (images.gtPage ?? images.gt).sha256 && isDeepStrictEqual(render, images.render ?? render);
}
