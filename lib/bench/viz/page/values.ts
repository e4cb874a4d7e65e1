import type { Size } from "../../../image/raster.ts";
import { rectAt } from "../paint/canvas.ts";
import { type Block, stack } from "./block.ts";
import { COLOUR, COLUMN, FONT, SIDES } from "./theme.ts";

/** What a value is called, and the value as it is shown. */
export type Entry = [name: string, value: string];

const ROW = 27;
const CELL = 120;

/** A number to fixed decimals with a true minus sign, or a dash for none. */
export function fixed(value: number | null, decimals = 4): string {
  if (value === null) return "–";
  const digits = Math.abs(value).toFixed(decimals);
  return value < 0 && Number(digits) > 0 ? `−${digits}` : digits;
}

export function dimensions({ width, height }: Size): string {
  return `${width} × ${height}`;
}

/** A few figures side by side, in large type. */
export function tiles(entries: Entry[]): Block {
  const [gap, height] = [8, 58];
  const width = (COLUMN + gap) / entries.length - gap;
  return {
    height,
    draw(canvas, left, top) {
      entries.forEach(([name, value], i) => {
        const x = left + i * (width + gap);
        canvas.fillRounded(rectAt(x, top, width, height), 8, COLOUR.well);
        FONT.small.draw(canvas, name, [x + 12, top + 17], COLOUR.muted);
        FONT.figure.draw(canvas, FONT.figure.fit(value, width - 16), [x + 12, top + 39], COLOUR.ink);
      });
    },
  };
}

/** A table: first the values that each image has, under the two images' names, and then those of the pair. */
export function table(ofEach: [name: string, gt: string, pred: string][], ofPair: Entry[]): Block {
  const names: Block = {
    height: 20,
    draw(canvas, left, top) {
      SIDES.forEach(({ name, colour }, i) => {
        FONT.label.draw(canvas, name, [left + COLUMN - (1 - i) * CELL, top + 8], colour, "right");
      });
    },
  };
  return stack([...ofEach.length > 0 ? [names] : [], ...[...ofEach, ...ofPair].map((cells) => row(cells))], 0);
}

/** The last row of a table: the formula with its values put in, and what that comes to. */
export function result(entry: Entry): Block {
  return row(entry, { emphasis: true });
}

function row([name, ...values]: string[], { emphasis = false } = {}): Block {
  return {
    height: ROW,
    draw(canvas, left, top) {
      const middle = top + (ROW + 1) / 2;
      canvas.fill(rectAt(left, top, COLUMN, 1), emphasis ? COLOUR.ink : COLOUR.line);
      FONT.body.draw(canvas, name, [left, middle], emphasis ? COLOUR.ink : COLOUR.muted);
      values.forEach((value, i) => {
        const right = left + COLUMN - (values.length - 1 - i) * CELL;
        (emphasis ? FONT.strong : FONT.body).draw(canvas, value, [right, middle], COLOUR.ink, "right");
      });
    },
  };
}
