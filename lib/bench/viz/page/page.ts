import type { Metric } from "../../../metrics/table.ts";
import { Canvas } from "../paint/canvas.ts";
import { encodePng } from "../paint/png.ts";
import { grow, rectAt } from "../paint/rect.ts";
import { scratch } from "../paint/scratch.ts";
import { type Block, stack } from "./block.ts";
import { formulaBox, noteBox, section } from "./prose.ts";
import { digitsOf, scorePanel } from "./score.ts";
import { COLOUR, COLUMN, FONT, type Side, SIDES } from "./theme.ts";
import { result } from "./values.ts";

/** What one metric has to show. */
export interface Figure {
  /** What the metric asks of a pair. */
  question: string;
  /** What is drawn for each image, in a few words. */
  shows: string;
  /** The intermediate of one image. */
  side(side: Side): Block[];
  formula: string[];
  /** The table of what goes into the formula. */
  values: Block;
  /** The formula with those values put in. */
  working: string;
  /** A chart of the pair, to go below the values. */
  chart?: Block;
  /** Why the score is not what the images might lead one to expect. */
  note?: string;
}

/** What a page says besides its figure. */
export interface Facts {
  metric: Metric;
  score: number;
  /** At the top right. */
  context: string;
  notes: string[];
}

const MARGIN = 24;
const HEADER = 92;
const PADDING = 20;
const GAP = 16;
const CARD = COLUMN + 2 * PADDING;

const pixels = scratch<Int32Array>(Int32Array);

/** A PNG of three cards under a title: the ground truth, the prediction, and how they give the score. */
export function drawPage(figure: Figure, facts: Facts): Uint8Array {
  const sides = SIDES.map((side) => stack([sideName(side, figure.shows), ...figure.side(side)], GAP));
  const cards = [...sides, explanation(figure, facts)];
  const cardHeight = Math.max(...cards.map(({ height }) => height)) + 2 * PADDING;
  const size = { width: 3 * CARD + 2 * GAP + 2 * MARGIN, height: HEADER + cardHeight + MARGIN };
  const canvas = new Canvas(size, pixels(size.width * size.height));
  canvas.fill(canvas.bounds, COLOUR.page);
  FONT.title.draw(canvas, facts.metric.name, [MARGIN, 36], COLOUR.ink);
  FONT.lead.draw(canvas, figure.question, [MARGIN, 67], COLOUR.muted);
  FONT.body.draw(canvas, facts.context, [canvas.width - MARGIN, 67], COLOUR.muted, "right");
  cards.forEach((content, i) => {
    const card = rectAt(MARGIN + i * (CARD + GAP), HEADER, CARD, cardHeight);
    canvas.fillRounded(grow(card, 1), 13, COLOUR.line);
    canvas.fillRounded(card, 12, COLOUR.card);
    content.draw(canvas, card.left + PADDING, card.top + PADDING);
  });
  return encodePng(canvas);
}

function sideName({ name, colour }: Side, about: string): Block {
  return {
    height: 16,
    draw(canvas, left, top) {
      canvas.fillRounded(rectAt(left, top + 2, 12, 12), 6, colour);
      FONT.heading.draw(canvas, name, [left + 20, top + 8], COLOUR.ink);
      FONT.small.draw(canvas, about, [left + COLUMN, top + 8], COLOUR.muted, "right");
    },
  };
}

function explanation({ formula, values, working, chart, note }: Figure, { metric, score, notes }: Facts): Block {
  const [leading, rest] = digitsOf(score);
  const briefly = rest ? `${leading || "0.000"}…` : leading;
  return stack([
    scorePanel(metric, score),
    ...[...note ? [note] : [], ...notes].map(noteBox),
    section("Formula", formulaBox(formula)),
    section("Values", stack([values, result(working, `= ${briefly}`)], 0)),
    ...chart ? [chart] : [],
  ], GAP);
}
