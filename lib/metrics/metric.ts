import type { Palette } from "../image/palette.ts";
import type { Raster, RgbImage, Size } from "../image/raster.ts";
import type { NetImage } from "../nets/networks.ts";
import type { Word } from "../ocr/read-text.ts";
import type { Figure } from "./picture/page.ts";
import type { Scene } from "./picture/scene.ts";
import type { Page } from "./design2code/page.ts";
import type { RewardParts } from "./reward/reward.ts";
import type { Coded } from "./reward/pictured.ts";

export const PROFILES = ["reference", "corrected"] as const;
/** How to score: `reference` reproduces the published tools, bugs included, and `corrected` fixes those bugs. */
export type Profile = typeof PROFILES[number];

/** The network that a metric needs. */
export type Need = "ocr" | "lpips" | "clip";

/** One image of a pair, and its features. Each feature is computed at most once, when a metric first uses it. */
export interface Features {
  /** The image, resized to the ground truth's size. */
  image: RgbImage;
  /** The size before resizing. */
  size: Size;
  /** The image before resizing. */
  original: Raster;
  /** Returns the original as a viewer shows it (on white, with its EXIF rotation), under either profile. */
  viewed(): Promise<Raster>;
  /** True for a blank image that replaces a prediction that is missing or failed to render. */
  isPlaceholder: boolean;
  /** Returns the artwork found while rendering. Available if this side was code and the reward was requested. */
  coded(): Promise<Coded | undefined>;
  /** The rendered page. Set if this side was code and a metric that reads pages was requested. */
  page?: Page;
  /** Returns CLIP's embedding of the 224x224 `input()`. A ground truth's is cached under `name` for later runs. */
  embed(name: string, input: () => NetImage): Promise<number[]>;
  bytes(): Raster;
  palette(): Palette;
  words(): Promise<Word[]>;
  /** Computes any other feature once, and shares it among the metrics that pass the same function. */
  once<T>(feature: (features: Features) => T): T;
}

export interface Pair {
  gt: Features;
  pred: Features;
  profile: Profile;
  /** True if the metric should keep the intermediate values that only its picture needs. */
  details: boolean;
  distanceMaps(): Promise<NetImage[]>;
  /** Like `Features.once`, for a value that depends on both images. */
  once<T>(compute: (pair: Pair) => T): T;
}

/** The result of a comparison: an unrounded score. Each metric adds the intermediate values for its picture. */
export interface Compared {
  score: number;
}

/** The fields that metrics add to a result, besides their scores. */
export interface ExtraFields {
  /** The breakdown of the reward. */
  reward_parts?: RewardParts;
  /** The text blocks that BlockMatch found on only one page. They are stored for the report, and are not in answers. */
  unmatched_texts?: { missed: string[]; added: string[] };
}

/** The complete definition of a metric. `metrics.ts` lists all of them. */
export interface MetricDefinition<Name extends string = string, Result extends Compared = Compared> {
  name: Name;
  /** The metric's group in `evaluation.json`. */
  group: string;
  better: "higher" | "lower";
  needs: Need | null;
  /** The score that a missing prediction gets in the `zero` mode. */
  worst: number;
  best: number;
  /** An alternative name in `--metrics` and `--fail-if`. */
  alias?: string;
  /** The other names that widget2code-bench 1.1.0 accepts in `--metrics`. */
  shortNames?: string[];
  /** True if both sides must be code. */
  readsPages?: boolean;
  /** True if the metric needs to know where a rendered page shows images in place of real text and boxes. */
  readsArtwork?: boolean;
  /** The version of the definition. The signature shows it under the metric's name. */
  version?: number;
  /** If set, code that fails to render gets the metric's worst score and these fields, as well as an error. */
  fieldsOfFailure?: ExtraFields;
  /** True if the score is a top-level key of `evaluation.json`, in no group, and the same under both profiles. */
  standsAlone?: boolean;
  /** True if the metric reads only the images' sizes, so that transparency never affects it. */
  readsOnlySizes?: boolean;
  /** True if the score keeps all its digits, instead of being rounded to three decimals. */
  unrounded?: boolean;
  /** The column heading in a paper's table, if it differs from the name. */
  paperTitle?: string;
  /** The factor by which a paper's table multiplies the score. */
  paperScale?: number;
  /** The picture's file name without its extension. Needed if two metrics' names differ only in case. */
  pictureName?: string;
  /** The minimum width and height of a ground truth. */
  minSide?: number;
  /** By profile, the uieval version that last changed the scores. Older scores are never mixed with newer ones. */
  changedIn?: Partial<Record<Profile, string>>;
  compare(pair: Pair): Result | Promise<Result>;
  /** Returns the extra fields to add to the result. */
  fields?(result: Result): ExtraFields;
  /** Returns the reference's bugs that affect this comparison. The answer must be the same under both profiles. */
  bugs?(result: Result, pair: Pair): NoteCode[] | Promise<NoteCode[]>;
  /** True if rescoring under the other profile would run a network, so any bug is assumed to change the score. */
  isCostlyToRepeat?: boolean;
  figure(result: Result, scene: Scene): Figure;
}

type Defaulted = "better" | "needs" | "worst" | "best";

/** Defines a metric. By default it runs from 0 to 100, higher is better, and it needs no network. */
export function defineMetric<Name extends string, Result extends Compared>(
  metric: Omit<MetricDefinition<Name, Result>, Defaulted> & Partial<Pick<MetricDefinition, Defaulted>>,
): MetricDefinition<Name> {
  return { better: "higher", needs: null, worst: 0, best: 100, ...metric };
}

export function otherProfile(profile: Profile): Profile {
  return profile === "reference" ? "corrected" : "reference";
}

/** The reference's bugs, which `corrected` fixes. Results store both code and text; test only the code. */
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
