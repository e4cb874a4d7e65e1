import { type Canvas, type Colour, mix, rectAt } from "../../image/paint/canvas.ts";
import type { Font } from "../../image/paint/font.ts";
import type { Point, Size } from "../../image/raster.ts";
import { type Block, COLOUR, COLUMN, FONT, SIDES, stack } from "./theme.ts";

/** A label and its formatted value. */
export type Entry = [name: string, value: string];

const ROW = 27;
const MIDDLE = 14;
const CELL = 120;

/** Formats a number with fixed decimals and a typographic minus sign. Null becomes a dash. */
export function fixed(value: number | null, decimals = 4): string {
  if (value === null) return "–";
  const digits = Math.abs(value).toFixed(decimals);
  return value < 0 && Number(digits) > 0 ? `−${digits}` : digits;
}

export function dimensions({ width, height }: Size): string {
  return `${width} × ${height}`;
}

/** Shows a few values side by side, in large type. */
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

/** Builds a table: first the values of each image, in that image's colour, and then the values of the pair. */
export function table(perImage: [name: string, gt: string, pred: string][], perPair: Entry[]): Block {
  const pairRows = perPair.map((cells) => row(cells, [COLOUR.ink]));
  if (perImage.length === 0) return stack(pairRows, 0);
  const colours = SIDES.map(({ colour }) => mix(colour, COLOUR.ink, 0.15));
  return stack([
    heading(SIDES.map(({ name }) => name), colours, 18),
    ...perImage.map((cells) => row(cells, colours)),
    heading(["The pair"], [COLOUR.ink], 28),
    ...pairRows,
  ], 0);
}

/** Builds a table's last row: the formula with its values substituted, and the result. */
export function result(working: string, value: string): Block {
  return {
    height: ROW,
    draw(canvas, left, top) {
      const shown = FONT.body.fit(working, COLUMN - FONT.strong.width(value) - 8);
      canvas.fill(rectAt(left, top, COLUMN, 1), COLOUR.ink);
      FONT.body.draw(canvas, shown, [left, top + MIDDLE + 2], COLOUR.ink);
      drawCells(canvas, FONT.strong, [value], [COLOUR.ink], [left, top + MIDDLE + 2]);
    },
  };
}

function heading(names: string[], colours: Colour[], height: number): Block {
  return {
    height,
    draw: (canvas, left, top) => drawCells(canvas, FONT.label, names, colours, [left, top + height - 11]),
  };
}

function row([name, ...values]: string[], colours: Colour[]): Block {
  return {
    height: ROW,
    draw(canvas, left, top) {
      canvas.fill(rectAt(left, top, COLUMN, 1), COLOUR.line);
      FONT.body.draw(canvas, name, [left, top + MIDDLE], COLOUR.muted);
      drawCells(canvas, FONT.body, values, colours, [left, top + MIDDLE]);
    },
  };
}

/** Draws the cells at the right end of the row that starts at `[left, y]`. */
function drawCells(canvas: Canvas, font: Font, cells: string[], colours: Colour[], [left, y]: Point): void {
  cells.forEach((text, i) => {
    font.draw(canvas, text, [left + COLUMN - (cells.length - 1 - i) * CELL, y], colours[i], "right");
  });
}
