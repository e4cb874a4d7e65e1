import { Canvas, gradientAt, grow, rectAt } from "../../image/paint/canvas.ts";
import { scratch } from "../../image/paint/coverage.ts";
import { encodePng } from "../../image/paint/png.ts";
import type { MetricDefinition } from "../metric.ts";
import { formulaBox, noteBox, section } from "./prose.ts";
import { type Block, COLOUR, COLUMN, FONT, type Side, SIDES, stack } from "./theme.ts";
import { result } from "./values.ts";

/** The content of one metric's picture. */
export interface Figure {
  /** The question that the metric answers, shown under the title. */
  question: string;
  /** What is drawn for each image, in a few words. */
  shows: string;
  /** The header's text about size. By default it says that the images were compared at the ground truth's size. */
  comparedAt?: string;
  /** Returns the blocks that show what the metric computed from one image. */
  side(side: Side): Block[];
  formula: string[];
  /** The table of the formula's inputs. */
  values: Block;
  /** The formula with those values substituted. */
  working: string;
  /** A chart about the pair, shown below the values. */
  chart?: Block;
  /** An explanation of a score that may be surprising. */
  note?: string;
}

/** The content of a picture that does not come from the metric's {@link Figure}. */
interface PageInfo {
  metric: MetricDefinition;
  score: number;
  /** The text at the top right. */
  context: string;
  notes: string[];
}

const MARGIN = 24;
const HEADER = 92;
const PADDING = 20;
const GAP = 16;
const CARD = COLUMN + 2 * PADDING;

const pixels = scratch<Int32Array>(Int32Array);

/** Draws a PNG with a title and three cards: the ground truth, the prediction, and how the score is computed. */
export function drawPage(figure: Figure, info: PageInfo): Promise<Uint8Array> {
  const sides = SIDES.map((side) => stack([sideName(side, figure.shows), ...figure.side(side)], GAP));
  const cards = [...sides, explanation(figure, info)];
  const cardHeight = Math.max(...cards.map(({ height }) => height)) + 2 * PADDING;
  const size = { width: 3 * CARD + 2 * GAP + 2 * MARGIN, height: HEADER + cardHeight + MARGIN };
  const canvas = new Canvas(size, pixels(size.width * size.height));
  canvas.fill(canvas.bounds, COLOUR.page);
  FONT.title.draw(canvas, info.metric.name, [MARGIN, 36], COLOUR.ink);
  FONT.lead.draw(canvas, figure.question, [MARGIN, 67], COLOUR.muted);
  FONT.body.draw(canvas, info.context, [canvas.width - MARGIN, 67], COLOUR.muted, "right");
  cards.forEach((content, i) => {
    const card = rectAt(MARGIN + i * (CARD + GAP), HEADER, CARD, cardHeight);
    canvas.fillRounded(grow(card, 1), 13, COLOUR.line);
    canvas.fillRounded(card, 12, COLOUR.card);
    content.draw(canvas, card.left + PADDING, card.top + PADDING);
  });
  return encodePng(canvas);
}

function sideName({ name, colour }: Side, subtitle: string): Block {
  return {
    height: 16,
    draw(canvas, left, top) {
      canvas.fillRounded(rectAt(left, top + 2, 12, 12), 6, colour);
      FONT.heading.draw(canvas, name, [left + 20, top + 8], COLOUR.ink);
      FONT.small.draw(canvas, subtitle, [left + COLUMN, top + 8], COLOUR.muted, "right");
    },
  };
}

function explanation({ formula, values, working, chart, note }: Figure, { metric, score, notes }: PageInfo): Block {
  const [leading, rest] = digitsOf(score);
  const shortScore = rest ? `${leading || "0.000"}…` : leading;
  return stack([
    scorePanel(metric, score),
    ...[...note ? [note] : [], ...notes].map(noteBox),
    section("Formula", formulaBox(formula)),
    section("Values", stack([values, result(working, `= ${shortScore}`)], 0)),
    ...chart ? [chart] : [],
  ], GAP);
}

const WORST_TO_BEST = [0xf87171, 0xfbbf24, 0x34d399];
const TRACK = 0x334155;
const PANEL_HEIGHT = 116;
const PANEL_PADDING = 18;

/**
 * Splits a score, as `evaluation.json` writes it, into the digits up to the third decimal and the rest. Only unrounded
 * scores such as `geo_score` have a rest, which may include an exponent.
 */
export function digitsOf(score: number): [leading: string, rest: string] {
  const [, leading, rest] = JSON.stringify(score).match(/^(\d+\.?\d{0,3})(.*)$/)!;
  // Large leading digits would make 4.2e-7 look like 4.2.
  return rest.includes("e") ? ["", leading + rest] : [leading, rest];
}

/** Shows the score in large type, above a meter that fills from the metric's worst value to its best. */
function scorePanel({ better, worst, best }: MetricDefinition, score: number): Block {
  const [leading, rest] = digitsOf(score);
  const fullness = (score - worst) / (best - worst);
  return {
    height: PANEL_HEIGHT,
    draw(canvas, left, top) {
      const [x, width] = [left + PANEL_PADDING, COLUMN - 2 * PANEL_PADDING];
      canvas.fillRounded(rectAt(left, top, COLUMN, PANEL_HEIGHT), 10, COLOUR.ink);
      FONT.label.draw(canvas, "SCORE", [x, top + 22], COLOUR.faint);
      const range = `${Math.min(worst, best)} to ${Math.max(worst, best)}, ${better} is better`;
      FONT.small.draw(canvas, range, [x + width, top + 22], COLOUR.faint, "right");
      FONT.score.draw(canvas, leading, [x, top + 58], COLOUR.inverse);
      const onBaseline = top + 58 + (FONT.score.capHeight - FONT.figure.capHeight) / 2;
      FONT.figure.draw(canvas, rest, [x + FONT.score.width(leading), onBaseline], COLOUR.line);
      canvas.fillRounded(rectAt(x, top + 90, width, 8), 4, TRACK);
      canvas.fillRounded(rectAt(x, top + 90, Math.max(8, width * fullness), 8), 4, gradientAt(WORST_TO_BEST, fullness));
    },
  };
}
