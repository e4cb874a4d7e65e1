import type { Rect } from "../../../image/raster.ts";
import { rectAt } from "../paint/rect.ts";
import { type Colour, mix } from "../paint/colour.ts";
import type { Block } from "./block.ts";
import { COLOUR, COLUMN, FONT } from "./theme.ts";

const HEIGHT = 22;
const PADDING = 7;
const GAP = 5;
/** Kept free at the end of the last row, for the count of what is left out. */
const MORE = 96;

/** Words on tinted patches, flowing over at most `rows` rows, and then a count of the rest. */
export function chips(words: string[], colour: Colour, rows: number): Block {
  const placed: [text: string, rect: Rect][] = [];
  let [x, row] = [0, 0];
  for (const [i, word] of words.entries()) {
    const text = FONT.small.fit(word, COLUMN - MORE - 2 * PADDING);
    const width = FONT.small.width(text) + 2 * PADDING;
    if (x + width > COLUMN && row < rows - 1) [x, row] = [0, row + 1];
    if (row === rows - 1 && x + width > COLUMN - (i < words.length - 1 ? MORE : 0)) break;
    placed.push([text, rectAt(x, row * (HEIGHT + GAP), width, HEIGHT)]);
    x += width + GAP;
  }
  const rest = words.length === 0
    ? "none"
    : placed.length < words.length
    ? `+${words.length - placed.length} more`
    : "";
  return {
    height: row * (HEIGHT + GAP) + HEIGHT,
    draw(canvas, left, top) {
      for (const [text, rect] of placed) {
        const patch = rectAt(left + rect.left, top + rect.top, rect.right - rect.left, HEIGHT);
        canvas.fillRounded(patch, 6, mix(COLOUR.card, colour, 0.12));
        FONT.small.draw(canvas, text, [patch.left + PADDING, patch.top + HEIGHT / 2], mix(colour, COLOUR.ink, 0.25));
      }
      FONT.small.draw(canvas, rest, [left + x, top + row * (HEIGHT + GAP) + HEIGHT / 2], COLOUR.muted);
    },
  };
}
