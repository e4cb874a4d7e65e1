// How the corrected profile finds text blocks: a word counts if hiding it changes the pixels where it was.
import { clip } from "../../image/paint/canvas.ts";
import type { Raster, Rect } from "../../image/raster.ts";
import type { TextLayer } from "../../render/page/protocol.ts";
import { type Block, Ink } from "./blocks.ts";

/** The change in any channel, out of 255, that makes text readable. #ddd on white is readable, and #eee is not. */
const MIN_CONTRAST = 24;
/** Text up to this contrast is hidden. Text between the two limits is only pale, and is not reported as a bug. */
const HIDDEN_CONTRAST = 12;
/** Only pixels with this share of the greatest change have the text's true colour. The rest are anti-aliased. */
const SOLID = 0.9;

export interface VisibleText {
  /** One block per text node, holding its readable words, in document order. */
  blocks: Block[];
  /** Every word that is not hidden, including pale words, in lower case. */
  words: string[];
}

export function visibleText(page: Raster, layers: readonly { texts: TextLayer; without: Raster }[]): VisibleText {
  const unhidden: string[] = [];
  const orderedBlocks = layers.flatMap(({ texts, without }) =>
    texts.flatMap(({ order, words }) => {
      const contrasts = words.map(({ rects }) => {
        let max = 0;
        forEachChangedPixel(page, without, rects, (change) => max = Math.max(max, change));
        return max;
      });
      words.forEach(({ text }, i) => contrasts[i] > HIDDEN_CONTRAST && unhidden.push(text.trim().toLowerCase()));
      const readable = words.filter((_, i) => contrasts[i] >= MIN_CONTRAST);
      if (readable.length === 0) return [];
      const ink = new Ink();
      const solid = SOLID * contrasts.reduce((a, b) => Math.max(a, b));
      forEachChangedPixel(page, without, readable.flatMap(({ rects }) => rects), (change, x, y) => {
        if (change >= MIN_CONTRAST) ink.addPosition(x, y);
        if (change >= solid) ink.addColour(page.data, 3 * (y * page.width + x));
      });
      return { order, block: ink.toBlock(readable.map(({ text }) => text).join("").trim(), page) };
    })
  );
  return { blocks: orderedBlocks.sort((a, b) => a.order - b.order).map(({ block }) => block), words: unhidden };
}

function forEachChangedPixel(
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
