// The corrected way to find blocks: a word counts if the picture changes where it is, when it is taken away.
import { clip } from "../../image/paint/canvas.ts";
import type { Raster, Rect } from "../../image/raster.ts";
import type { TextLayer } from "../../render/page/protocol.ts";
import { type Block, Ink } from "./blocks.ts";

/** Of 255, in some channel: #ddd on white can be read, and #eee can't. */
const MIN_CONTRAST = 24;
/** Text under this contrast is hidden. Between the two it is pale, which is no reason to leave the reference's blocks. */
const HIDDEN_CONTRAST = 12;
/** Only the pixels that a text covers nearly whole have its colour. */
const SOLID = 0.9;

export interface VisibleText {
  /** A block for each text node, of its words that can be read, in the document's order. */
  blocks: Block[];
  /** Every word that is not hidden, the pale ones too, in lower case. */
  words: string[];
}

export function visibleText(page: Raster, layers: readonly { texts: TextLayer; without: Raster }[]): VisibleText {
  const unhidden: string[] = [];
  const found = layers.flatMap(({ texts, without }) =>
    texts.flatMap(({ order, words }) => {
      const contrasts = words.map(({ rects }) => {
        let most = 0;
        eachChange(page, without, rects, (change) => most = Math.max(most, change));
        return most;
      });
      words.forEach(({ text }, i) => contrasts[i] > HIDDEN_CONTRAST && unhidden.push(text.trim().toLowerCase()));
      const shown = words.filter((_, i) => contrasts[i] >= MIN_CONTRAST);
      if (shown.length === 0) return [];
      const [ink, solid] = [new Ink(), SOLID * contrasts.reduce((a, b) => Math.max(a, b))];
      eachChange(page, without, shown.flatMap(({ rects }) => rects), (change, x, y) => {
        if (change >= MIN_CONTRAST) ink.reach(x, y);
        if (change >= solid) ink.tint(page.data, 3 * (y * page.width + x));
      });
      return { order, block: ink.toBlock(shown.map(({ text }) => text).join("").trim(), page) };
    })
  );
  return { blocks: found.sort((a, b) => a.order - b.order).map(({ block }) => block), words: unhidden };
}

function eachChange(
  page: Raster,
  { data }: Raster,
  rects: Rect[],
  visit: (change: number, x: number, y: number) => void,
): void {
  for (const { left, top, right, bottom } of rects.map((rect) => clip(rect, page))) {
    for (let y = top; y < bottom; y++) {
      for (let x = left, i = 3 * (y * page.width + left); x < right; x++, i += 3) {
        let change = 0;
        for (let c = i; c < i + 3; c++) change = Math.max(change, Math.abs(page.data[c] - data[c]));
        if (change > 0) visit(change, x, y);
      }
    }
  }
}
