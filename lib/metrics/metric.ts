import type { Palette } from "../image/palette.ts";
import type { Raster, RgbImage, Size } from "../image/raster.ts";
import type { NetImage } from "../nets/networks.ts";
import type { Word } from "../ocr/read-text.ts";
import type { Figure } from "./picture/page.ts";
import type { Scene } from "./picture/scene.ts";
import type { Page } from "./design2code/page.ts";
import type { RewardParts } from "./reward/reward.ts";
import type { Coded } from "./reward/pictured.ts";

/** `reference` reproduces widget2code-bench, bugs included; `corrected` fixes them. */
export const PROFILES = ["reference", "corrected"] as const;
export type Profile = typeof PROFILES[number];

/** What a metric needs beyond pixels: the OCR networks, LPIPS's or CLIP. */
export type Need = "ocr" | "lpips" | "clip";

/** One image of a pair. Each feature is computed once, and only if a metric asks for it. */
export interface Features {
  /** At the ground truth's size. */
  image: RgbImage;
  /** The size that it had before. */
  size: Size;
  /** As it was then. */
  original: Raster;
  /** That, as a viewer shows it, whatever the profile. */
  viewed(): Promise<Raster>;
  /** It is a blank in place of a prediction that is missing, or whose code gave no picture. */
  isStandIn: boolean;
  /** For a side that was code, if the reward is asked for. */
  coded(): Promise<Coded | undefined>;
  /** For a side that was code, if a metric that reads pages is asked for. */
  page?: Page;
  /** CLIP's embedding of `input()`, which is 224x224. A ground truth's is kept, under `name`, for later runs. */
  embed(name: string, input: () => NetImage): Promise<number[]>;
  bytes(): Raster;
  palette(): Palette;
  words(): Promise<Word[]>;
  /** Any other feature, shared by the metrics that pass the same function. */
  once<T>(feature: (features: Features) => T): T;
}

export interface Pair {
  gt: Features;
  pred: Features;
  profile: Profile;
  /** Keep what only a picture needs. */
  details: boolean;
  distanceMaps(): Promise<NetImage[]>;
  /** What several metrics share, as `Features.once`. */
  once<T>(compute: (pair: Pair) => T): T;
}

/** An unrounded score, with the values that led to it. */
export interface Compared {
  score: number;
}

/** What metrics add to a result, beside their scores. */
export interface ExtraFields {
  /** Why the reward is what it is. */
  reward_parts?: RewardParts;
}

/** All that there is to a metric. `metrics.ts` lists them. */
export interface MetricDefinition<Name extends string = string, Found extends Compared = Compared> {
  name: Name;
  /** Its group in `evaluation.json`. */
  group: string;
  better: "higher" | "lower";
  needs: Need | null;
  /** What a missing prediction contributes in the `zero` mode. */
  worst: number;
  best: number;
  /** Another name for it in `--metrics` and `--fail-if`. */
  alias?: string;
  /** What widget2code-bench 1.1.0 also calls it in `--metrics`. */
  shortNames?: string[];
  /** It needs both sides as code. */
  readsPages?: boolean;
  /** It needs to know where a side that is code shows ready-made pixels. */
  readsArtwork?: boolean;
  /** Its definition's own version, which the signature gives under its name. */
  version?: number;
  /** With these fields, code that gives no picture is answered with this metric's worst score, and not only an error. */
  fieldsOfFailure?: ExtraFields;
  /** It stands at the top of `evaluation.json`, in no group, and neither profile changes it. */
  standsAlone?: boolean;
  /** It reads only the images' sizes, so transparency never changes it. */
  readsOnlySizes?: boolean;
  /** Its score keeps all its digits, and not three decimals. */
  unrounded?: boolean;
  /** Its heading in a paper's table, under its group's, if that is not its name. */
  paperTitle?: string;
  /** What a paper's table multiplies it by. */
  paperScale?: number;
  /** Its picture's file, less the extension, where its name differs from another's only by case. */
  pictureName?: string;
  /** The shortest side that a ground truth may have. */
  minSide?: number;
  /** By profile, the version of uieval that last changed its values. Older scores are never mixed with newer ones. */
  changedIn?: Partial<Record<Profile, string>>;
  compare(pair: Pair): Found | Promise<Found>;
  /** What it adds to the result. */
  fields?(found: Found): ExtraFields;
  /** The reference's bugs that touch this comparison. Both profiles must name the same ones. */
  bugs?(found: Found, pair: Pair): NoteCode[] | Promise<NoteCode[]>;
  /** The other profile's score would cost a pass through a network, so a bug that touches it is taken to change it. */
  isCostlyToRepeat?: boolean;
  figure(found: Found, scene: Scene): Figure;
}

type Defaulted = "better" | "needs" | "worst" | "best";

/** By default a metric runs from 0 to 100, higher is better, and it needs no network. */
export function defineMetric<Name extends string, Found extends Compared>(
  metric: Omit<MetricDefinition<Name, Found>, Defaulted> & Partial<Pick<MetricDefinition, Defaulted>>,
): MetricDefinition<Name> {
  return { better: "higher", needs: null, worst: 0, best: 100, ...metric };
}

export function otherProfile(profile: Profile): Profile {
  return profile === "reference" ? "corrected" : "reference";
}

/** The reference's bugs, which `corrected` fixes. A sample has the same notes under both profiles. */
export const NOTES = {
  darkened: "resizing lifts white over 1, so the reference's contrast metrics see an almost black prediction",
  no_text: "neither image has text, which the reference scores TextJaccard 0",
  unreadable_text: "OCR reads the ground truth's text only without confidence, which the reference takes for no text",
  flat: "both images are flat, which the reference scores PolarityConsistency 0",
  transparent: "the reference counts transparent pixels with their hidden colour",
  oriented: "the reference ignores EXIF rotation",
  format: "an image is in a format that only the corrected profile decodes",
  scripted: "the reference finds no blocks for text that a script writes",
  unseen: "the reference finds blocks for text that nobody can see",
  blockless: "the reference finds no blocks on a page that shows text",
  cut: "the reference cuts the prediction where it seems to repeat itself",
  rewritten: "the reference rewrites the prediction's HTML, which changes its look or its blocks",
  mismatched: "the reference pairs the wrong blocks of two pages that are the same",
  unloaded: "the reference scores a page that fails to render as a white picture",
  crowded: "a page has more text elements or source than the reference profile takes",
};
export type NoteCode = keyof typeof NOTES;
export const NOTE_CODES = Object.keys(NOTES) as NoteCode[];
