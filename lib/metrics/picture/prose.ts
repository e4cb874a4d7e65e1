import { type Colour, mix, rectAt } from "../../image/paint/canvas.ts";
import type { Font } from "../../image/paint/font.ts";
import type { Point, Rect } from "../../image/raster.ts";
import { type Block, COLOUR, COLUMN, FONT, stack } from "./theme.ts";

const PADDING = 12;

/** Puts a small heading above a block, with an optional remark at the right. */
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
  return tintedBox(lines(formula, FONT.formula, COLOUR.ink), COLOUR.well);
}

export function noteBox(text: string): Block {
  return tintedBox(lines(FONT.small.wrap(text, COLUMN - 2 * PADDING), FONT.small, COLOUR.note), COLOUR.noteWell);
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

function tintedBox(content: Block, colour: Colour): Block {
  const height = content.height + 18;
  return {
    height,
    draw(canvas, left, top) {
      canvas.fillRounded(rectAt(left, top, COLUMN, height), 8, colour);
      content.draw(canvas, left + PADDING, top + 9);
    },
  };
}

const CHIP_HEIGHT = 22;
const CHIP_PADDING = 7;
const GAP = 5;
/** The space reserved at the end of the last row for the count of omitted words. */
const REST_WIDTH = 96;

/** Lays out words on tinted chips over at most `rows` rows, followed by a count of the words that do not fit. */
export function chips(words: string[], colour: Colour, rows: number): Block {
  const placed: [text: string, rect: Rect][] = [];
  let [x, row] = [0, 0];
  for (const [i, word] of words.entries()) {
    const text = FONT.small.fit(word, COLUMN - REST_WIDTH - 2 * CHIP_PADDING);
    const width = FONT.small.width(text) + 2 * CHIP_PADDING;
    if (x + width > COLUMN && row < rows - 1) [x, row] = [0, row + 1];
    if (row === rows - 1 && x + width > COLUMN - (i < words.length - 1 ? REST_WIDTH : 0)) break;
    placed.push([text, rectAt(x, row * (CHIP_HEIGHT + GAP), width, CHIP_HEIGHT)]);
    x += width + GAP;
  }
  let rest = placed.length < words.length ? `+${words.length - placed.length} more` : "";
  if (words.length === 0) rest = "none";
  return {
    height: row * (CHIP_HEIGHT + GAP) + CHIP_HEIGHT,
    draw(canvas, left, top) {
      for (const [text, rect] of placed) {
        const patch = rectAt(left + rect.left, top + rect.top, rect.right - rect.left, CHIP_HEIGHT);
        canvas.fillRounded(patch, 6, mix(COLOUR.card, colour, 0.12));
        const start: Point = [patch.left + CHIP_PADDING, patch.top + CHIP_HEIGHT / 2];
        FONT.small.draw(canvas, text, start, mix(colour, COLOUR.ink, 0.25));
      }
      FONT.small.draw(canvas, rest, [left + x, top + row * (CHIP_HEIGHT + GAP) + CHIP_HEIGHT / 2], COLOUR.muted);
    },
  };
}
