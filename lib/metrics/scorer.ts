import { UievalError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { roundScaled } from "../base/numbers.ts";
import { sha256 } from "../base/sha256.ts";
import { type Decoded, decodeImage, type ImageFile } from "../image/decode.ts";
import { paletteOf } from "../image/palette.ts";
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

/** Keeps JSON values between runs. It belongs to one profile and one set of weights. */
export interface ValueCache {
  remember<T>(key: string, compute: () => Promise<T>): Promise<T>;
}

/** What the metrics need of a side that was code, besides its picture. */
export interface CodeFacts {
  /** For the metrics that read pages. */
  page?: Page;
  /** For the reward. */
  artwork?: Artwork;
  /** It gave no picture, and the one that it has is a blank. */
  hasFailed?: boolean;
}

/** A side's image file, with what is known of its code. */
export type SideFile = ImageFile & CodeFacts;

export interface ScoreOptions {
  metrics: readonly MetricName[];
  profile: Profile;
  /** Called only for metrics that need a network. */
  networks: Networks;
  /** For the ground truth's side: its text, its embeddings, and its scores against the fills. */
  cache?: ValueCache;
  /** Return the intermediates too. */
  details?: boolean;
}

export interface Scored extends ExtraFields {
  /** Rounded as `evaluation.json` holds them; null if not asked for, or refused. */
  scores: Scores;
  /** Why each refused metric was. */
  refused: Partial<Record<MetricName, string>>;
  /** The reference's bugs for which the two profiles give this pair different scores. Both give the same notes. */
  notes: NoteCode[];
  ocr: { gt: Word[]; pred: Word[] } | null;
  details?: Details;
}

const MAX_NETWORK_PIXELS = 4096 * 4096;
const NO_CACHE: ValueCache = { remember: (_, compute) => compute() };

/** A side, decoded. A fill has no file. */
interface Side extends CodeFacts {
  image: Decoded;
  file?: ImageFile;
}

/** Scores a prediction against its ground truth. Throws an ImageError for a bad image, the ground truth's first. */
export async function scorePair(gtFile: SideFile, predFile: SideFile, options: ScoreOptions): Promise<Scored> {
  const [scored] = await scoreCandidates(gtFile, [predFile], options);
  return scored;
}

/** As {@link scorePair} for each, with the same values, but the ground truth passes through each network only once. */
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
  const key = `fills ${sha256(gtFile.bytes)} ${[...options.metrics].sort()}${
    gtFile.page ? ` ${pageHash(gtFile.page)}` : ""
  }`;
  return await (options.cache ?? NO_CACHE).remember(key, async () => {
    const gt = await decodeSide(gtFile, options.profile);
    const fills = [0, 255].map((level) => fillOf(gt, level));
    const [black, white] = await scoreAgainst(gt, fills, { ...options, details: false });
    return { black, white };
  });
}

async function decodeSide(file: SideFile, profile: Profile): Promise<Side> {
  return { ...file, file, image: await decodeImage(file, { asViewed: profile === "corrected" }) };
}

function fillOf(gt: Side, level: number): Side {
  return { image: { ...filled(gt.image, level), transparent: false, oriented: false } };
}

async function scoreAgainst(gtSide: Side, sides: Side[], options: ScoreOptions): Promise<Scored[]> {
  const { metrics, profile, networks, cache = NO_CACHE, details = false } = options;
  const kept: ValueCache = {
    remember: (name, compute) => cache.remember(`${name} ${sha256(gtSide.file!.bytes)}`, compute),
  };
  const gt = featuresOf(gtSide, gtSide.image, { ...options, cache: kept });
  const preds = sides.map((side) => featuresOf(side, gtSide.image, { ...options, cache: NO_CACHE }));
  const maps = lazy(() => networks.lpips(lpipsInput(gt.image), preds.map(({ image }) => lpipsInput(image))));
  const results: Scored[] = [];
  for (const [i, pred] of preds.entries()) {
    const pair = pairOf({ gt, pred, profile, details, distanceMaps: async () => (await maps())[i] });
    const { comparisons, ...scored } = await compare(pair, metrics);
    results.push({ ...scored, notes: await notesOn(pair, [gtSide, sides[i]], comparisons, options) });
  }
  return results;
}

function pairOf(parts: Omit<Pair, "once">): Pair {
  const pair: Pair = { ...parts, once: sharing(() => pair) };
  return pair;
}

/** Finds the bugs that change a score, by computing again under the other profile each metric that a bug touches. */
async function notesOn(
  pair: Pair,
  sides: [gt: Side, pred: Side],
  comparisons: Details["comparisons"],
  options: ScoreOptions,
): Promise<NoteCode[]> {
  if (sides.some(({ image }) => image.onlyAsViewed)) return ["format"];
  const failing = notesOnFailure(otherProfile(pair.profile), pair.gt.page, pair.pred.page);
  const samePixels = pairOf({ ...pair, profile: otherProfile(pair.profile), details: false });
  const otherPixels = lazy(() => decodedAgain(samePixels, sides, options));
  const decodingBugs = (["transparent", "oriented"] as const).filter((code) => sides.some(({ image }) => image[code]));
  const notes = new Set<NoteCode>();
  const isNew = (code: NoteCode) => !notes.has(code);
  // The metrics that need a network go first, as they are settled without decoding again.
  for (const metric of ALL_METRICS.toSorted((a, b) => Number(!a.needs) - Number(!b.needs))) {
    const found = comparisons[metric.name];
    if (!found || metric.standsAlone) continue;
    const differsFrom = (other: Compared) => published(metric, other) !== published(metric, found);
    const causes = decodingBugs.filter((code) => !metric.readsPages && (code === "oriented" || !metric.readsOnlySizes));
    let bugs: NoteCode[] = [];
    if (metric.readsPages && failing.length > 0) {
      bugs = failing;
    } else if (causes.length === 0) {
      bugs = await metric.bugs?.(found, pair) ?? [];
      if (!bugs.some(isNew) || !metric.isCostlyToRepeat && !differsFrom(await metric.compare(samePixels))) continue;
    } else if (metric.needs) {
      bugs = causes;
    } else if (causes.some(isNew)) {
      const other = await metric.compare(await otherPixels());
      if (!differsFrom(other)) continue;
      // A bug that touches both decodings explains the difference. Otherwise the decoding does.
      const bugsOfOther = await metric.bugs?.(other, await otherPixels()) ?? [];
      const shared = (await metric.bugs?.(found, pair) ?? []).filter((code) => bugsOfOther.includes(code));
      bugs = shared.length > 0 ? shared : causes;
    }
    for (const code of bugs) notes.add(code);
  }
  return NOTE_CODES.filter((code) => notes.has(code));
}

/** The pair as its profile decodes these sides, which the other profile has decoded. */
async function decodedAgain(pair: Pair, [gt, pred]: [Side, Side], options: ScoreOptions): Promise<Pair> {
  const again = (side: Side) =>
    side.image.transparent || side.image.oriented ? decodeSide(side.file!, pair.profile) : side;
  const gtSide = await again(gt);
  const predSide = pred.file ? await again(pred) : fillOf(gtSide, pred.image.data[0]);
  const features = (side: Side) =>
    featuresOf(side, gtSide.image, { ...options, profile: pair.profile, cache: NO_CACHE });
  return pairOf({ ...pair, gt: gtSide === gt ? pair.gt : features(gtSide), pred: features(predSide) });
}

/** @param size the ground truth's */
function featuresOf(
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
    isStandIn: hasFailed ?? !file,
    coded: lazy(async () =>
      artwork &&
      { ...artwork, withoutText: await decodeImage({ name: "page", bytes: artwork.withoutText }, { asViewed: true }) }
    ),
    bytes: lazy(() => toBytes(image())),
    palette: lazy(() => paletteOf(image())),
    words: lazy(() => cache.remember("text", () => readText(features.bytes(), networks))),
    page,
    embed: (name, input) =>
      cache.remember(`clip ${name} ${page ? pageHash(page) : ""}`, async () => [...await networks.embed(input())]),
    once: sharing(() => features),
  };
  return features;
}

/** Calls each function that it is given only once. */
function sharing<Subject>(subject: () => Subject): <T>(compute: (subject: Subject) => T) => T {
  const computed = new Map<unknown, unknown>();
  return <T>(compute: (subject: Subject) => T) => {
    if (!computed.has(compute)) computed.set(compute, compute(subject()));
    return computed.get(compute) as T;
  };
}

async function compare(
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
      const found = comparisons[metric.name] = await metric.compare(pair);
      Object.assign(fields, metric.fields?.(found));
    }
  }
  const readsText = ALL_METRICS.some(({ name, needs }) => needs === "ocr" && name in comparisons);
  return {
    scores: scoresFrom((metric) => published(metric, comparisons[metric.name])),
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

/** Why a metric cannot score a ground truth of this size, if it cannot. */
export function sizeRefusal({ name, needs, minSide = 1 }: Metric, size: Size): string | undefined {
  const { width, height } = size;
  const refuse = (need: string) => `${name} needs ${need}, but the ground truth is ${sizeName(size)}`;
  if (needs && needs !== "clip" && width * height > MAX_NETWORK_PIXELS) {
    return refuse(`at most ${MAX_NETWORK_PIXELS} pixels (4096x4096)`);
  }
  if (needs === "ocr") minSide = Math.ceil(Math.max(width, height) / DETECTOR_SIDE);
  return Math.min(width, height) < minSide ? refuse(`at least ${minSide} pixels a side`) : undefined;
}

function published({ name, unrounded }: Metric, found?: Compared): number | undefined {
  if (!found) return undefined;
  if (!Number.isFinite(found.score)) {
    throw new UievalError(`${name} came out as ${found.score}, so the pair has no score`);
  }
  return unrounded ? found.score : roundScaled(found.score, 3);
}
