import { UievalError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { roundScaled } from "../base/round.ts";
import { sha256 } from "../base/sha256.ts";
import { type Decoded, decodeImage, type ImageFile } from "../image/decode.ts";
import { filled, type Raster } from "../image/raster.ts";
import { resizeArea } from "../image/resize-area.ts";
import type { Networks } from "../nets/networks.ts";
import { readText } from "../ocr/read-text.ts";
import type { Word } from "../ocr/word.ts";
import { COMPARE, type Comparisons, type Pair } from "./comparisons.ts";
import { faultsTouching } from "./faults.ts";
import { type Features, featuresOf } from "./features.ts";
import { lpipsInput } from "./lpips.ts";
import { sizeRefusal } from "./size-limits.ts";
import { type MetricName, METRICS, type Profile, type Scores, scoresFrom } from "./table.ts";

export type { ImageFile, Word };

/** Keeps JSON values between runs. It belongs to one profile and one set of weights. */
export interface ValueCache {
  remember<T>(key: string, compute: () => Promise<T>): Promise<T>;
}

export interface ScoreOptions {
  metrics: readonly MetricName[];
  profile: Profile;
  /** Called only for metrics that need a network. */
  networks: Networks;
  /** For the ground truth's side: its text, and its scores against the fills. */
  cache?: ValueCache;
  /** Return the intermediates too. */
  details?: boolean;
}

export interface Scored {
  /** Rounded as `evaluation.json` holds them; null if not asked for, or refused. */
  scores: Scores;
  /** Why each refused metric was. */
  refused: Partial<Record<MetricName, string>>;
  /** The faults of the reference that touched this pair. */
  notes: string[];
  ocr: { gt: Word[]; pred: Word[] } | null;
  details?: Details;
}

/** What the pictures draw. */
export interface Details {
  profile: Profile;
  gt: Raster;
  /** At the ground truth's size, as the metrics saw it. */
  pred: Raster;
  comparisons: Partial<Comparisons>;
}

const NO_CACHE: ValueCache = { remember: (_, compute) => compute() };

/** Scores a prediction against its ground truth. Throws an ImageError for a bad image, the ground truth's first. */
export async function scorePair(gtFile: ImageFile, predFile: ImageFile, options: ScoreOptions): Promise<Scored> {
  const gt = await decode(gtFile, options);
  const pred = await decode(predFile, options);
  const [scored] = await scoreAgainst(gtFile, gt, [pred], options);
  return scored;
}

/** Scores a black and a white image of the ground truth's size, in place of a missing prediction. */
export async function scoreFills(gtFile: ImageFile, options: ScoreOptions): Promise<{ black: Scored; white: Scored }> {
  const key = `fills ${sha256(gtFile.bytes)} ${[...options.metrics].sort()}`;
  return await (options.cache ?? NO_CACHE).remember(key, async () => {
    const gt = await decode(gtFile, options);
    const fills = [0, 255].map((level) => ({ ...filled(gt, level), transparent: false, oriented: false }));
    const [black, white] = await scoreAgainst(gtFile, gt, fills, { ...options, details: false });
    return { black, white };
  });
}

function decode(file: ImageFile, { profile }: ScoreOptions): Promise<Decoded> {
  return decodeImage(file, { asViewed: profile === "corrected" });
}

/** Scores several predictions at once, so that the ground truth passes through each network only once. */
async function scoreAgainst(gtFile: ImageFile, gtImage: Decoded, images: Decoded[], options: ScoreOptions) {
  const { metrics, profile, networks, cache = NO_CACHE, details = false } = options;
  const read = (bytes: Raster) => readText(bytes, networks);
  const readOnce = (bytes: Raster) => cache.remember(`text ${sha256(gtFile.bytes)}`, () => read(bytes));
  const gt = featuresOf(gtImage, gtImage, profile, readOnce);
  const preds: Features[] = images.map((image) => featuresOf(resizeArea(image, gtImage), image, profile, read));
  const maps = lazy(() => networks.lpips(lpipsInput(gt.image), preds.map(({ image }) => lpipsInput(image))));
  const results: Scored[] = [];
  for (const [i, pred] of preds.entries()) {
    const pair = { gt, pred, profile, details, distanceMaps: async () => (await maps())[i] };
    results.push(await compare(pair, [gtImage, images[i]], metrics));
  }
  return results;
}

async function compare(pair: Pair, files: Decoded[], names: readonly MetricName[]): Promise<Scored> {
  const { gt, pred, profile } = pair;
  const comparisons: Partial<Comparisons> = {};
  const refused: Scored["refused"] = {};
  for (const metric of METRICS.filter(({ name }) => names.includes(name))) {
    const refusal = sizeRefusal(metric, gt.size);
    if (refusal) refused[metric.name] = refusal;
    else Object.assign(comparisons, { [metric.name]: await COMPARE[metric.name](pair) });
  }
  const readsText = METRICS.some(({ name, needs }) => needs === "ocr" && name in comparisons);
  return {
    scores: scoresFrom(({ name }) => comparisons[name] && published(name, comparisons[name].score)),
    refused,
    notes: faultsTouching(pair, files, comparisons),
    ocr: readsText ? { gt: await gt.words(), pred: await pred.words() } : null,
    ...pair.details && { details: { profile, gt: gt.bytes(), pred: pred.bytes(), comparisons } },
  };
}

function published(name: MetricName, score: number): number {
  if (!Number.isFinite(score)) throw new UievalError(`${name} came out as ${score}, so the pair has no score`);
  return name === "geo_score" ? score : roundScaled(score, 3);
}
