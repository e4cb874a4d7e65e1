import { truncate } from "../../base/text.ts";
import { type Canvas, grow, mix, moved, rectAt } from "../../image/paint/canvas.ts";
import { resampleImage } from "../../image/paint/resample.ts";
import type { Point, Raster, Rect } from "../../image/raster.ts";
import type { Figure } from "../picture/page.ts";
import { caption, chips, section } from "../picture/prose.ts";
import { type Block as Panel, COLOUR, COLUMN, SIDE } from "../picture/theme.ts";
import { type Entry, fixed, table, tiles } from "../picture/values.ts";
import { type Block, blockRect } from "./blocks.ts";
import type { Matching } from "./match.ts";

const MAX_HEIGHT = 1600;
const MAX_LISTED_PAIRS = 5;

type Key = "gt" | "pred";

export interface Explanation extends Pick<Figure, "question" | "formula" | "working"> {
  entries: Entry[];
  /** The value of each matched pair, if the score is their mean. */
  values?: number[];
}

/** Shows both pages, with a line between each pair of matched blocks, and the missed and extra blocks marked. */
export function blocksFigure(
  pages: Record<Key, { image: Raster }>,
  matching: Matching,
  { entries, values = [], ...explanation }: Explanation,
): Figure {
  const { pairs } = matching;
  const matched = new Set(pairs.flatMap(({ gt, pred }) => [gt, pred]));
  const scaledSize = (key: Key) => {
    const { width, height } = pages[key].image;
    const scale = Math.min(COLUMN / width, MAX_HEIGHT / height);
    return { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) };
  };
  const sizes = { gt: scaledSize("gt"), pred: scaledSize("pred") };
  /** The position of the ground truth's panel, which is drawn before the prediction's. */
  let gtCorner: Point = [0, 0];
  const pagePanel = (key: Key): Panel => ({
    height: sizes[key].height,
    draw(canvas, left, top) {
      const view = resampleImage(pages[key].image, sizes[key]).map((colour) => mix(colour, COLOUR.card, 0.25));
      for (const block of matching[key]) {
        mark(view, blockRect(block, view), matched.has(block) ? COLOUR.shared : SIDE[key].colour);
      }
      canvas.outline(grow(rectAt(left, top, view.width, view.height), 1), COLOUR.line);
      canvas.paste(view, view.bounds, [left, top]);
      if (key === "gt") return void (gtCorner = [left, top]);
      for (const { gt, pred } of pairs) {
        const from = moved(blockRect(gt, sizes.gt), gtCorner);
        const to = moved(blockRect(pred, view), [left, top]);
        const line: Point[] = [[from.right, (from.top + from.bottom) / 2], [to.left, (to.top + to.bottom) / 2]];
        canvas.stroke(line, COLOUR.shared, 0.6);
      }
    },
  });
  const lowest = [...values.keys()].sort((a, b) => values[a] - values[b]).slice(0, MAX_LISTED_PAIRS).filter((i) =>
    values[i] < 1
  );
  const shortText = ({ text }: Block) => truncate(text.replace(/\s+/g, " "), 30);
  const pairEntries: Entry[] = [["pairs", `${pairs.length}`], ...entries];
  return {
    ...explanation,
    shows: "with its text blocks",
    comparedAt: "each page at its own size",
    side({ key, colour }) {
      const unmatched = matching[key].filter((block) => !matched.has(block));
      const [name, shade] = key === "gt" ? ["Missed", "Blue"] : ["Extra", "Orange"];
      return [
        pagePanel(key),
        caption(`Green blocks are matched. ${shade} ones are ${name.toLowerCase()}.`),
        tiles([["Matched", `${pairs.length}`], [name, `${unmatched.length}`]]),
        ...unmatched.length > 0 ? [section(name, chips(unmatched.map(shortText), colour, 4))] : [],
      ];
    },
    values: table([["blocks, once merged", `${matching.gt.length}`, `${matching.pred.length}`]], pairEntries),
    chart: lowest.length > 0
      ? section("The lowest pairs", table([], lowest.map((i) => [shortText(pairs[i].gt), fixed(values[i])])))
      : undefined,
  };
}

function mark(view: Canvas, rect: Rect, colour: number): void {
  view.fill(grow(rect, 1), colour, 0.22);
  view.outline(grow(rect, 1), colour);
}
