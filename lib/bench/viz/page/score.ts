import type { Metric } from "../../../metrics/table.ts";
import { rectAt } from "../paint/rect.ts";
import { along } from "../paint/colour.ts";
import type { Block } from "./block.ts";
import { COLOUR, COLUMN, FONT } from "./theme.ts";

const WORST_TO_BEST = [0xf87171, 0xfbbf24, 0x34d399];
const TRACK = 0x334155;
const HEIGHT = 116;
const PADDING = 18;

/**
 * A score with the digits that `evaluation.json` has, split into those to read and the rest: `geo_score` is not
 * rounded, and may even have an exponent.
 */
export function digitsOf(score: number): [leading: string, rest: string] {
  const [, leading, rest] = JSON.stringify(score).match(/^(\d+\.?\d{0,3})(.*)$/)!;
  // Large leading digits would make 4.2e-7 look like 4.2.
  return rest.includes("e") ? ["", leading + rest] : [leading, rest];
}

/** The score in large type, over a meter that fills from the metric's worst value to its best. */
export function scorePanel({ better, worst, best }: Metric, score: number): Block {
  const [leading, rest] = digitsOf(score);
  const merit = (score - worst) / (best - worst);
  return {
    height: HEIGHT,
    draw(canvas, left, top) {
      const [x, width] = [left + PADDING, COLUMN - 2 * PADDING];
      canvas.fillRounded(rectAt(left, top, COLUMN, HEIGHT), 10, COLOUR.ink);
      FONT.label.draw(canvas, "SCORE", [x, top + 22], COLOUR.faint);
      const range = `${Math.min(worst, best)} to ${Math.max(worst, best)}, ${better} is better`;
      FONT.small.draw(canvas, range, [x + width, top + 22], COLOUR.faint, "right");
      FONT.score.draw(canvas, leading, [x, top + 58], COLOUR.inverse);
      const onBaseline = top + 58 + (FONT.score.capHeight - FONT.figure.capHeight) / 2;
      FONT.figure.draw(canvas, rest, [x + FONT.score.width(leading), onBaseline], COLOUR.line);
      canvas.fillRounded(rectAt(x, top + 90, width, 8), 4, TRACK);
      canvas.fillRounded(rectAt(x, top + 90, Math.max(8, width * merit), 8), 4, along(WORST_TO_BEST, merit));
    },
  };
}
