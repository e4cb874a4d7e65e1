import type { NetImage } from "../nets/networks.ts";
import { compareHue, compareSaturation } from "./colour.ts";
import { compareContrast } from "./contrast.ts";
import type { Features } from "./features.ts";
import { compareGeometry } from "./geometry.ts";
import { compareAreaRatio, compareContentAspect, compareMargins } from "./layout.ts";
import { sumLayers } from "./lpips.ts";
import { comparePolarity } from "./polarity.ts";
import { ssim } from "./ssim.ts";
import type { MetricName, Profile } from "./table.ts";
import { compareText } from "./text.ts";

export interface Pair {
  gt: Features;
  pred: Features;
  profile: Profile;
  /** Keep what only a picture needs. */
  details: boolean;
  distanceMaps(): Promise<NetImage[]>;
}

/** How each metric compares a pair: its unrounded score, with the values that led to it. */
export const COMPARE = {
  MarginAsymmetry: ({ gt, pred }) => compareMargins(gt.layout(), pred.layout()),
  ContentAspectDiff: ({ gt, pred }) => compareContentAspect(gt.layout(), pred.layout()),
  AreaRatioDiff: ({ gt, pred }) => compareAreaRatio(gt.layout(), pred.layout()),
  TextJaccard: async ({ gt, pred, profile }) => compareText(await gt.words(), await pred.words(), profile),
  ContrastDiff: ({ gt, pred }) => compareContrast(gt.contrast(), pred.contrast()),
  ContrastLocalDiff: async ({ gt, pred }) => compareContrast(await gt.localContrast(), await pred.localContrast()),
  PaletteDistance: ({ gt, pred }) => compareHue(gt.colours(), pred.colours()),
  Vibrancy: ({ gt, pred }) => compareSaturation(gt.colours(), pred.colours()),
  PolarityConsistency: ({ gt, pred, profile }) => comparePolarity(gt.polarity(), pred.polarity(), profile),
  ssim: ({ gt, pred, details }) => ssim(gt.image, pred.image, { keepMap: details }),
  lp: async ({ distanceMaps }) => sumLayers(await distanceMaps()),
  geo_score: ({ gt, pred }) => compareGeometry(gt.size, pred.size),
} satisfies Record<MetricName, (pair: Pair) => { score: number } | Promise<{ score: number }>>;

export type Comparisons = { [Name in MetricName]: Awaited<ReturnType<typeof COMPARE[Name]>> };
