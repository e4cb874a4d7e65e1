import type { Comparisons } from "../../../metrics/comparisons.ts";
import type { Polarity } from "../../../metrics/polarity.ts";
import type { Block } from "../page/block.ts";
import { histogram } from "../page/charts.ts";
import type { Figure } from "../page/page.ts";
import { section } from "../page/prose.ts";
import { COLOUR, COLUMN, FONT } from "../page/theme.ts";
import { fixed, table } from "../page/values.ts";
import { grow, rectAt } from "../paint/rect.ts";
import { grey } from "../paint/colour.ts";
import type { Scene } from "../scene.ts";
import { GREY_AXIS, GREY_BINS } from "./contrast.ts";

type Found = Comparisons["PolarityConsistency"];

export function polarityFigure(found: Found, scene: Scene): Figure {
  const { gt, pred, agree, gap } = found;
  const [gtKind, predKind] = [gt, pred].map(({ contrast }, i) => {
    return found.flat[i] ? "flat" : contrast > 0 ? "dark on light" : "light on dark";
  });
  const kind = { gt: gtKind, pred: predKind };
  return {
    question: "Are both dark on light, or both light on dark, and as strongly?",
    shows: "background and foreground",
    side({ key, colour }) {
      const { luma, background, foreground } = found[key];
      const markers = [{ name: "background", at: background }, { name: "foreground", at: foreground }];
      return [
        scene.viewport.show(scene[key].grey()),
        section("Share of pixels by luma", histogram(luma.histogram(GREY_BINS), GREY_AXIS, () => colour, markers)),
        swatch(found[key], kind[key]),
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
    note: noteOn(found, scene),
  };
}

function noteOn({ agree, flat, bothFlat }: Found, { details }: Scene): string | undefined {
  if (agree) return undefined;
  if (!bothFlat) {
    return flat.includes(true) ? "A flat image has no polarity, which scores 0." : "Opposite polarities score 0.";
  }
  return details.profile === "corrected"
    ? "Both images are flat. The corrected profile scores that 100."
    : "Both images are flat. The reference scores that 0; the corrected profile, 100.";
}

/** A sample of the foreground on the background. */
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
