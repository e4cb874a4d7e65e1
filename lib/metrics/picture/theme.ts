import type { Canvas, Colour } from "../../image/paint/canvas.ts";
import { Font } from "../../image/paint/font.ts";

/** The width of a card's content, in pixels. */
export const COLUMN = 440;

export const COLOUR = {
  page: 0xf1f5f9,
  card: 0xffffff,
  /** The background of formulas, number tiles and narrow images. */
  well: 0xf1f5f9,
  line: 0xdde3eb,
  faint: 0x94a3b8,
  muted: 0x566579,
  ink: 0x0f172a,
  inverse: 0xffffff,
  /** The colour of what the two images have in common. */
  shared: 0x05875f,
  difference: 0x7c3aed,
  note: 0x854d0e,
  noteWell: 0xfef6d8,
};

export const FONT = {
  score: new Font("bold", 44),
  title: new Font("bold", 26),
  figure: new Font("bold", 18),
  heading: new Font("bold", 15),
  lead: new Font("regular", 15),
  body: new Font("regular", 14),
  strong: new Font("bold", 14),
  formula: new Font("mono", 14),
  small: new Font("regular", 12.5),
  label: new Font("bold", 11),
};

/** The ground truth or the prediction. Each has one colour in all pictures; blue and orange are colour-blind safe. */
export interface Side {
  key: "gt" | "pred";
  other: Side["key"];
  name: string;
  /** The colour to use on white. */
  colour: Colour;
  /** The colour to use on a dimmed image. */
  glow: Colour;
}

export const SIDE: Record<Side["key"], Side> = {
  gt: { key: "gt", other: "pred", name: "Ground truth", colour: 0x2563eb, glow: 0x60a5fa },
  pred: { key: "pred", other: "gt", name: "Prediction", colour: 0xdd5408, glow: 0xfb923c },
};

export const SIDES = [SIDE.gt, SIDE.pred];

/** A part of a card, one column wide. Its height is known before drawing, so that the page can fit its content. */
export interface Block {
  height: number;
  draw(canvas: Canvas, left: number, top: number): void;
}

/** Stacks blocks vertically. */
export function stack(blocks: Block[], gap: number): Block {
  return {
    height: blocks.reduce((sum, { height }) => sum + height, gap * Math.max(0, blocks.length - 1)),
    draw(canvas, left, top) {
      for (const block of blocks) {
        block.draw(canvas, left, top);
        top += block.height + gap;
      }
    },
  };
}
