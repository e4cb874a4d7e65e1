import { Distribution } from "../image/distribution.ts";
import { mixChannels, type Palette } from "../image/palette.ts";
import type { Profile } from "./table.ts";

export interface Polarity {
  luma: Distribution;
  /** The median luma. */
  background: number;
  /** The mean of the darkest or the brightest tenth, whichever is further from the background. */
  foreground: number;
  /** Positive for dark on light. */
  contrast: number;
}

export function polarityOf(palette: Palette): Polarity {
  const luma = new Distribution(mixChannels(palette, 0.2125, 0.7154, 0.0721), palette.counts);
  const background = (luma.at((luma.total - 1) >> 1) + luma.at(luma.total >> 1)) / 2;
  const tenth = Math.max(1, Math.floor(0.1 * luma.total));
  const [dark, bright] = [luma.tailMean(tenth, "least"), luma.tailMean(tenth, "greatest")];
  const foreground = Math.abs(background - dark) >= Math.abs(background - bright) ? dark : bright;
  return { luma, background, foreground, contrast: background - foreground };
}

/** `PolarityConsistency`: 0 unless both are dark on light or both light on dark, then how alike their contrasts are. */
export function comparePolarity(gt: Polarity, pred: Polarity, profile: Profile) {
  const flat = [gt, pred].map(({ contrast }) => Math.abs(contrast) < 1e-6);
  const bothFlat = flat[0] && flat[1];
  const agree = !flat[0] && !flat[1] && Math.sign(gt.contrast) === Math.sign(pred.contrast);
  const gap = Math.abs(Math.abs(gt.contrast) - Math.abs(pred.contrast));
  const score = agree ? 100 * Math.exp(-5 * gap) : bothFlat && profile === "corrected" ? 100 : 0;
  return { gt, pred, flat, bothFlat, agree, gap, score };
}
