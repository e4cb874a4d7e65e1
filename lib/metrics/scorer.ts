import { UievalError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { roundScaled } from "../base/numbers.ts";
import { sha256 } from "../base/sha256.ts";
import { type Decoded, decodeImage, type ImageFile } from "../image/decode.ts";
import { countColours } from "../image/palette.ts";
import { filled, type RgbImage, type Size, sizeName, toBytes } from "../image/raster.ts";
import { resizeArea } from "../image/resize-area.ts";
import type { Networks } from "../nets/networks.ts";
import { DETECTOR_SIDE } from "../ocr/detect.ts";
import { readText, type Word } from "../ocr/read-text.ts";
import { notesOnFailure, type Page, pageHash } from "./design2code/page.ts";
import { lpipsInput } from "./lpips.ts";
import {
  type Compared,
  type ExtraFields,
  type Features,
  NOTE_CODES,
  type NoteCode,
  otherProfile,
  type Pair,
  type Profile,
} from "./metric.ts";
import { ALL_METRICS, type Metric, type MetricName, type Scores, scoresFrom } from "./metrics.ts";
import type { Details } from "./picture/scene.ts";
import type { Artwork } from "../render/artwork.ts";

/** Caches JSON values between runs. Each cache is specific to one profile and one set of weights. */
export interface ValueCache {
  remember<T>(key: string, compute: () => Promise<T>): Promise<T>;
}

/** What the metrics need to know about a side that was code, besides its render. */
export interface CodeFacts {
  /** The rendered page, for the metrics that read pages. */
  page?: Page;
  /** The embedded images on the page, for the reward. */
  artwork?: Artwork;
  /** True if the code failed to render, and the image is a blank placeholder. */
  hasFailed?: boolean;
}

/** One side's image file, with any information about the code that it was rendered from. */
export type SideFile = ImageFile & CodeFacts;

export interface ScoreOptions {
  metrics: readonly MetricName[];
  profile: Profile;
  /** The networks. They are called only for metrics that need them. */
  networks: Networks;
  /** A cache for the ground truth's OCR text, its embeddings, and its scores against the black and white fills. */
  cache?: ValueCache;
  /** Also return the intermediate values that the pictures need. */
  details?: boolean;
}

export interface Scored extends ExtraFields {
  /** The scores, rounded as in `evaluation.json`. A metric that was not requested, or was refused, is null. */
  scores: Scores;
  /** The reason why each refused metric could not be computed. */
  refused: Partial<Record<MetricName, string>>;
  /** The reference's bugs that make the two profiles score this pair differently. Both profiles list the same. */
  notes: NoteCode[];
  ocr: { gt: Word[]; pred: Word[] } | null;
  details?: Details;
}

const MAX_NETWORK_PIXELS = 4096 * 4096;
const NO_CACHE: ValueCache = { remember: (_, compute) => compute() };

/** A decoded side. A fill (the plain image that replaces a missing prediction) has no file. */
interface Side extends CodeFacts {
  image: Decoded;
  file?: ImageFile;
}

/** Scores a prediction against its ground truth. Throws an ImageError for a bad image, checking the truth first. */
export async function scorePair(gtFile: SideFile, predFile: SideFile, options: ScoreOptions): Promise<Scored> {
  const [scored] = await scoreCandidates(gtFile, [predFile], options);
  return scored;
}

/** Scores each prediction exactly as {@link scorePair} does, but runs each network on the ground truth only once. */
export async function scoreCandidates(
  gtFile: SideFile,
  predFiles: SideFile[],
  options: ScoreOptions,
): Promise<Scored[]> {
  const gt = await decodeSide(gtFile, options.profile);
  const preds: Side[] = [];
  for (const file of predFiles) preds.push(await decodeSide(file, options.profile));
  return scoreAgainst(gt, preds, options);
}

/** Scores a black and a white image of the ground truth's size, in place of a missing prediction. */
export async function scoreFills(gtFile: SideFile, options: ScoreOptions): Promise<{ black: Scored; white: Scored }> {
  const pageKey = gtFile.page ? ` ${pageHash(gtFile.page)}` : "";
  const key = `fills ${sha256(gtFile.bytes)} ${[...options.metrics].sort()}${pageKey}`;
  return await (options.cache ?? NO_CACHE).remember(key, async () => {
    const gt = await decodeSide(gtFile, options.profile);
    const fills = [0, 255].map((level) => makeFill(gt, level));
    const [black, white] = await scoreAgainst(gt, fills, { ...options, details: false });
    return { black, white };
  });
}

async function decodeSide(file: SideFile, profile: Profile): Promise<Side> {
  return { ...file, file, image: await decodeImage(file, { asViewed: profile === "corrected" }) };
}

function makeFill(gt: Side, level: number): Side {
  return { image: { ...filled(gt.image, level), transparent: false, oriented: false } };
}

async function scoreAgainst(gtSide: Side, sides: Side[], options: ScoreOptions): Promise<Scored[]> {
  const { metrics, profile, networks, cache = NO_CACHE, details = false } = options;
  const gtCache: ValueCache = {
    remember: (name, compute) => cache.remember(`${name} ${sha256(gtSide.file!.bytes)}`, compute),
  };
  const gt = makeFeatures(gtSide, gtSide.image, { ...options, cache: gtCache });
  const preds = sides.map((side) => makeFeatures(side, gtSide.image, { ...options, cache: NO_CACHE }));
  const maps = lazy(() => networks.lpips(lpipsInput(gt.image), preds.map(({ image }) => lpipsInput(image))));
  const results: Scored[] = [];
  for (const [i, pred] of preds.entries()) {
    const pair = makePair({ gt, pred, profile, details, distanceMaps: async () => (await maps())[i] });
    const { comparisons, ...scored } = await compareAll(pair, metrics);
    results.push({ ...scored, notes: await findNotes(pair, [gtSide, sides[i]], comparisons, options) });
  }
  return results;
}

function makePair(parts: Omit<Pair, "once">): Pair {
  const pair: Pair = { ...parts, once: memoiser(() => pair) };
  return pair;
}

/** Finds the bugs that change a score, by recomputing each affected metric under the other profile. */
async function findNotes(
  pair: Pair,
  sides: [gt: Side, pred: Side],
  comparisons: Details["comparisons"],
  options: ScoreOptions,
): Promise<NoteCode[]> {
  if (sides.some(({ image }) => image.onlyAsViewed)) return ["format"];
  const failureNotes = notesOnFailure(otherProfile(pair.profile), pair.gt.page, pair.pred.page);
  const samePixels = makePair({ ...pair, profile: otherProfile(pair.profile), details: false });
  const otherPixels = lazy(() => redecodePair(samePixels, sides, options));
  const decodingBugs = (["transparent", "oriented"] as const).filter((code) => sides.some(({ image }) => image[code]));
  const notes = new Set<NoteCode>();
  const isNew = (code: NoteCode) => !notes.has(code);
  // Metrics that need a network go first. They are never recomputed, so their notes can save decoding again.
  for (const metric of ALL_METRICS.toSorted((a, b) => Number(!a.needs) - Number(!b.needs))) {
    const comparison = comparisons[metric.name];
    if (!comparison || metric.standsAlone) continue;
    const differsFrom = (other: Compared) => roundedScore(metric, other) !== roundedScore(metric, comparison);
    const causes = decodingBugs.filter((code) => !metric.readsPages && (code === "oriented" || !metric.readsOnlySizes));
    let bugs: NoteCode[] = [];
    if (metric.readsPages && failureNotes.length > 0) {
      bugs = failureNotes;
    } else if (causes.length === 0) {
      bugs = await metric.bugs?.(comparison, pair) ?? [];
      if (!bugs.some(isNew)) continue;
      if (!metric.isCostlyToRepeat && !differsFrom(await metric.compare(samePixels))) continue;
    } else if (metric.needs) {
      bugs = causes;
    } else if (causes.some(isNew)) {
      const other = await metric.compare(await otherPixels());
      if (!differsFrom(other)) continue;
      // A bug that occurs under both decodings explains the difference. Otherwise the decoding itself is the cause.
      const bugsOfOther = await metric.bugs?.(other, await otherPixels()) ?? [];
      const shared = (await metric.bugs?.(comparison, pair) ?? []).filter((code) => bugsOfOther.includes(code));
      bugs = shared.length > 0 ? shared : causes;
    }
    for (const code of bugs) notes.add(code);
  }
  return NOTE_CODES.filter((code) => notes.has(code));
}

/** Decodes the sides again under `pair.profile`. They were first decoded under the other profile. */
async function redecodePair(pair: Pair, [gt, pred]: [Side, Side], options: ScoreOptions): Promise<Pair> {
  const redecode = (side: Side) =>
    side.image.transparent || side.image.oriented ? decodeSide(side.file!, pair.profile) : side;
  const gtSide = await redecode(gt);
  const predSide = pred.file ? await redecode(pred) : makeFill(gtSide, pred.image.data[0]);
  const features = (side: Side) =>
    makeFeatures(side, gtSide.image, { ...options, profile: pair.profile, cache: NO_CACHE });
  return makePair({ ...pair, gt: gtSide === gt ? pair.gt : features(gtSide), pred: features(predSide) });
}

/** Builds a side's lazily computed features. `size` is the ground truth's size. */
function makeFeatures(
  { image: original, file, page, artwork, hasFailed }: Side,
  size: Size,
  options: ScoreOptions & { cache: ValueCache },
): Features {
  const { profile, networks, cache } = options;
  const image = lazy((): RgbImage => original === size ? original : resizeArea(original, size));
  const features: Features = {
    get image() {
      return image();
    },
    size: { width: original.width, height: original.height },
    original,
    viewed: async () =>
      profile === "reference" && (original.transparent || original.oriented)
        ? await decodeImage(file!, { asViewed: true })
        : original,
    isPlaceholder: hasFailed ?? !file,
    coded: lazy(async () =>
      artwork &&
      { ...artwork, withoutText: await decodeImage({ name: "page", bytes: artwork.withoutText }, { asViewed: true }) }
    ),
    bytes: lazy(() => toBytes(image())),
    palette: lazy(() => countColours(image())),
    words: lazy(() => cache.remember("text", () => readText(features.bytes(), networks))),
    page,
    embed: (name, input) =>
      cache.remember(`clip ${name} ${page ? pageHash(page) : ""}`, async () => [...await networks.embed(input())]),
    once: memoiser(() => features),
  };
  return features;
}

/** Returns a `once` method, which calls each function passed to it only once and caches the result. */
function memoiser<Subject>(subject: () => Subject): <T>(compute: (subject: Subject) => T) => T {
  const computed = new Map<unknown, unknown>();
  return <T>(compute: (subject: Subject) => T) => {
    if (!computed.has(compute)) computed.set(compute, compute(subject()));
    return computed.get(compute) as T;
  };
}

async function compareAll(
  pair: Pair,
  names: readonly MetricName[],
): Promise<Omit<Scored, "notes"> & Pick<Details, "comparisons">> {
  const { gt, pred, profile } = pair;
  const comparisons: Details["comparisons"] = {};
  const refused: Scored["refused"] = {};
  const fields: ExtraFields = {};
  const metrics = ALL_METRICS.filter(({ name }) => names.includes(name));
  for (const metric of metrics) {
    const refusal = sizeRefusal(metric, gt.size);
    if (refusal) refused[metric.name] = refusal;
    else {
      const comparison = comparisons[metric.name] = await metric.compare(pair);
      Object.assign(fields, metric.fields?.(comparison));
    }
  }
  const readsText = ALL_METRICS.some(({ name, needs }) => needs === "ocr" && name in comparisons);
  return {
    scores: scoresFrom((metric) => roundedScore(metric, comparisons[metric.name])),
    refused,
    comparisons,
    ...fields,
    ocr: readsText ? { gt: await gt.words(), pred: await pred.words() } : null,
    ...pair.details && {
      details: {
        profile,
        gt: gt.bytes(),
        get pred() {
          return pred.bytes();
        },
        comparisons,
      },
    },
  };
}

/** Returns the reason why a metric cannot score a ground truth of this size, or undefined if it can. */
export function sizeRefusal({ name, needs, minSide = 1 }: Metric, size: Size): string | undefined {
  const { width, height } = size;
  const refuse = (need: string) => `${name} needs ${need}, but the ground truth is ${sizeName(size)}`;
  if (needs && needs !== "clip" && width * height > MAX_NETWORK_PIXELS) {
    return refuse(`at most ${MAX_NETWORK_PIXELS} pixels (4096x4096)`);
  }
  if (needs === "ocr") minSide = Math.ceil(Math.max(width, height) / DETECTOR_SIDE);
  return Math.min(width, height) < minSide ? refuse(`at least ${minSide} pixels a side`) : undefined;
}

function roundedScore({ name, unrounded }: Metric, comparison?: Compared): number | undefined {
  if (!comparison) return undefined;
  if (!Number.isFinite(comparison.score)) {
    throw new UievalError(`${name} came out as ${comparison.score}, so the pair has no score`);
  }
  return unrounded ? comparison.score : roundScaled(comparison.score, 3);
}
