import { rectAt } from "../paint/rect.ts";
import type { Colour } from "../paint/colour.ts";
import type { Font } from "../paint/font.ts";
import { type Block, stack } from "./block.ts";
import { COLOUR, COLUMN, FONT } from "./theme.ts";

const PADDING = 12;

/** A block under a small heading, with an aside at the right. */
export function section(title: string, block: Block, aside = ""): Block {
  const heading: Block = {
    height: 12,
    draw(canvas, left, top) {
      FONT.label.draw(canvas, title.toUpperCase(), [left, top + 6], COLOUR.muted);
      FONT.small.draw(canvas, aside, [left + COLUMN, top + 6], COLOUR.muted, "right");
    },
  };
  return stack([heading, block], 8);
}

export function caption(text: string): Block {
  return lines(FONT.small.wrap(text, COLUMN), FONT.small, COLOUR.muted);
}

export function formulaBox(formula: string[]): Block {
  return well(lines(formula, FONT.formula, COLOUR.ink), COLOUR.well);
}

export function noteBox(text: string): Block {
  return well(lines(FONT.small.wrap(text, COLUMN - 2 * PADDING), FONT.small, COLOUR.note), COLOUR.noteWell);
}

function lines(texts: string[], font: Font, colour: Colour): Block {
  const pitch = Math.round(font.size * 1.5);
  return {
    height: texts.length * pitch,
    draw(canvas, left, top) {
      texts.forEach((text, i) => font.draw(canvas, text, [left, top + (i + 0.5) * pitch], colour));
    },
  };
}

function well(content: Block, colour: Colour): Block {
  const height = content.height + 18;
  return {
    height,
    draw(canvas, left, top) {
      canvas.fillRounded(rectAt(left, top, COLUMN, height), 8, colour);
      content.draw(canvas, left + PADDING, top + 9);
    },
  };
}
