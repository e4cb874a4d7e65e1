import { Distribution } from "../image/distribution.ts";
import { grey, grow, rectAt } from "../image/paint/canvas.ts";
import { mixChannels, type Palette } from "../image/palette.ts";
import { defineMetric, type Profile } from "./metric.ts";
import { GREY_AXIS, GREY_BINS, histogram } from "./picture/charts.ts";
import type { Figure } from "./picture/page.ts";
import { section } from "./picture/prose.ts";
import type { Scene } from "./picture/scene.ts";
import { type Block, COLOUR, COLUMN, FONT } from "./picture/theme.ts";
import { fixed, table } from "./picture/values.ts";

export const POLARITY = defineMetric({
  name: "PolarityConsistency",
  paperTitle: "Polarity",
  shortNames: ["polarity"],
  group: "StyleScore",
  compare: ({ gt, pred, profile }) =>
    comparePolarity(measurePolarity(gt.palette()), measurePolarity(pred.palette()), profile),
  bugs: ({ bothFlat }) => bothFlat ? ["flat"] : [],
  figure: polarityFigure,
});

interface Polarity {
  luma: Distribution;
  /** The median luma. */
  background: number;
  /** The mean of the darkest or the brightest tenth, whichever is further from the background. */
  foreground: number;
  /** The background minus the foreground. It is positive for dark on light. */
  contrast: number;
}

function measurePolarity(palette: Palette): Polarity {
  const luma = new Distribution(mixChannels(palette, 0.2125, 0.7154, 0.0721), palette.counts);
  const background = (luma.at((luma.total - 1) >> 1) + luma.at(luma.total >> 1)) / 2;
  const tenth = Math.max(1, Math.floor(0.1 * luma.total));
  const dark = luma.tailMean(tenth, "least");
  const bright = luma.tailMean(tenth, "greatest");
  const foreground = Math.abs(background - dark) >= Math.abs(background - bright) ? dark : bright;
  return { luma, background, foreground, contrast: background - foreground };
}

/** `PolarityConsistency`: how close the two contrasts are, or 0 if only one image is dark on light. */
function comparePolarity(gt: Polarity, pred: Polarity, profile: Profile) {
  const flat = [gt, pred].map(({ contrast }) => Math.abs(contrast) < 1e-6);
  const bothFlat = flat[0] && flat[1];
  const agree = !flat[0] && !flat[1] && Math.sign(gt.contrast) === Math.sign(pred.contrast);
  const gap = Math.abs(Math.abs(gt.contrast) - Math.abs(pred.contrast));
  let score = agree ? 100 * Math.exp(-5 * gap) : 0;
  if (bothFlat && profile === "corrected") score = 100;
  return { gt, pred, flat, bothFlat, agree, gap, score };
}

type PolarityResult = ReturnType<typeof comparePolarity>;

function polarityFigure(result: PolarityResult, scene: Scene): Figure {
  const { gt, pred, agree, gap } = result;
  const [gtKind, predKind] = [gt, pred].map(({ contrast }, i) => {
    if (result.flat[i]) return "flat";
    return contrast > 0 ? "dark on light" : "light on dark";
  });
  const kind = { gt: gtKind, pred: predKind };
  return {
    question: "Are both dark on light, or both light on dark, and as strongly?",
    shows: "background and foreground",
    side({ key, colour }) {
      const { luma, background, foreground } = result[key];
      const markers = [{ name: "background", at: background }, { name: "foreground", at: foreground }];
      return [
        scene.viewport.show(scene[key].grey()),
        section("Share of pixels by luma", histogram(luma.histogram(GREY_BINS), GREY_AXIS, () => colour, markers)),
        swatch(result[key], kind[key]),
      ];
    },
    formula: [
      "c     = background − foreground",
      "gap   = | |gt c| − |pred c| |",
      "score = 100 × exp(−5 × gap), if signs agree",
    ],
    values: table([
      ["background: median", fixed(gt.background), fixed(pred.background)],
      ["foreground: furthest tenth", fixed(gt.foreground), fixed(pred.foreground)],
      ["c", fixed(gt.contrast), fixed(pred.contrast)],
    ], [["gap", fixed(gap)]]),
    working: agree ? `100 × exp(−5 × ${fixed(gap)})` : `${kind.gt} against ${kind.pred}`,
    note: explainSpecialCase(result, scene),
  };
}

function explainSpecialCase({ agree, flat, bothFlat }: PolarityResult, { details }: Scene): string | undefined {
  if (agree) return undefined;
  if (!bothFlat) {
    return flat.includes(true) ? "A flat image has no polarity, which scores 0." : "Opposite polarities score 0.";
  }
  return details.profile === "corrected"
    ? "Both images are flat. The corrected profile scores that 100."
    : "Both images are flat. The reference scores that 0; the corrected profile, 100.";
}

/** Shows sample text in the foreground grey on the background grey. */
function swatch({ background, foreground }: Polarity, kind: string): Block {
  return {
    height: 44,
    draw(canvas, left, top) {
      const sample = rectAt(left + 1, top + 1, 86, 42);
      canvas.fillRounded(rectAt(left, top, COLUMN, 44), 8, COLOUR.well);
      canvas.fillRounded(grow(sample, 1), 8, COLOUR.faint);
      canvas.fillRounded(sample, 7, grey(background));
      FONT.title.draw(canvas, "Aa", [left + 44, top + 22], grey(foreground), "centre");
      FONT.heading.draw(canvas, kind, [left + 104, top + 22], COLOUR.ink);
    },
  };
}
