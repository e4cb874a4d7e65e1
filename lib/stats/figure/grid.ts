// Lays a figure out as one HTML page. Lengths are in CSS pixels, 96 to the inch.
import { escapeUTF8 } from "entities";
import stringWidth from "string-width";
import { ValidationError } from "../../base/errors.ts";
import { clipped, printable } from "../../base/text.ts";
import type { Size } from "../../image/raster.ts";
import { dataUrl, type Picture } from "./images.ts";

export interface Heading {
  title: string;
  detail?: string;
}

export interface Cell {
  /** Or a few words on why there is none. */
  picture: Picture | string;
  /** The lines under it. */
  captions: { text: string; isBest?: boolean; isWarning?: boolean }[];
  /** It is the run's own failure, and not an image that we could not find. */
  hasFailed?: boolean;
}

export interface Grid {
  columns: Heading[];
  rows: (Heading & { cells: Cell[] })[];
}

export interface GridOptions {
  /** The most that the figure may be wide, in inches. Default 5.5, the text of a paper in one column. */
  width?: number;
  /** Pixels to the inch, of a PNG and of the images in a PDF. Default 300. */
  dpi?: number;
}

export const INCH = 96;
export const DEFAULT_DPI = 300;
const DEFAULT_WIDTH = 5.5;
const [GAP, LINE] = [5, 11];
/** The rows' headings are turned on their side, unless one is too long for that. */
const [TURNED_SIDE, UPRIGHT_SIDE, LONGEST_TURNED] = [24, 76, 90];
const [MIN_CELL, MIN_TEXT_WIDTH, MIN_HEIGHT] = [40, 84, 32];
/** What the pictures may take of a page, and of their own cell's width. */
const [PAGE_HEIGHT, TALLEST_CELL] = [8 * INCH, 2];
const MAX_TEXT_CHARS = 80;
const BOLD_LETTER = 5.8;

/**
 * The most room that one picture has. A few rows of tall pictures shrink to fit a page; many rows run past it.
 *
 * @param lines how many go under a picture
 */
export function cellSize(columns: number, rows: Heading[], lines: number, options: GridOptions): Size {
  const { width: inches = DEFAULT_WIDTH } = options;
  const width = Math.floor((inches * INCH - sideOf(rows)) / columns - GAP);
  if (width < MIN_CELL) {
    const needed = Math.ceil(10 * (sideOf(rows) + columns * (MIN_CELL + GAP)) / INCH) / 10;
    throw new ValidationError(
      `${columns} columns don't fit in ${inches} inches: show fewer, or pass --width ${needed}`,
    );
  }
  const share = PAGE_HEIGHT * Math.max(1, inches / 7) / rows.length - lines * LINE - 2 * GAP;
  return { width, height: Math.floor(Math.min(TALLEST_CELL * width, Math.max(share, Math.min(width, INCH)))) };
}

/** Each picture fills as much of its cell as its shape allows, and the grid closes up around them. */
export async function gridHtml(
  { columns, rows }: Grid,
  cell: Size,
  { dpi = DEFAULT_DPI }: GridOptions,
): Promise<string> {
  const fitted = ({ width, height }: Size) => {
    const scale = Math.min(cell.width / width, cell.height / height);
    return { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) };
  };
  const sizesIn = (cells: Cell[]) => cells.flatMap(({ picture }) => typeof picture === "string" ? [] : fitted(picture));
  const widths = columns.map((_, c) =>
    Math.max(
      Math.min(cell.width, MIN_TEXT_WIDTH),
      ...sizesIn(rows.map(({ cells }) => cells[c])).map(({ width }) => width),
    )
  );
  const [body, side] = [[] as string[], sideOf(rows)];
  for (const { cells, ...heading } of rows) {
    const height = Math.max(
      MIN_HEIGHT,
      side === TURNED_SIDE ? lengthOf(heading) : 0,
      ...sizesIn(cells).map(({ height }) => height),
    );
    body.push(
      `<div class="side${side === TURNED_SIDE ? " turned" : ""}" style="min-height:${height}px">${
        headingHtml(heading)
      }</div>`,
    );
    for (const { picture, captions, hasFailed } of cells) {
      const content = typeof picture === "string"
        ? `<div class="absent${hasFailed ? " failed" : ""}">${text(picture)}</div>`
        : await imageHtml(picture, fitted(picture), dpi);
      const lines = captions.map((line) =>
        `<p class="${line.isBest ? "best" : line.isWarning ? "warning" : ""}">${text(line.text)}</p>`
      );
      body.push(`<div><div class="frame" style="height:${height}px">${content}</div>${lines.join("")}</div>`);
    }
  }
  const template = [side - 2, ...widths].map((width) => `${width}px`).join(" ");
  return `<!doctype html><meta charset="utf-8"><title>uieval figure</title><style>${STYLES}</style>` +
    `<main style="grid-template-columns:${template}"><div></div>` +
    `${columns.map((heading) => `<div class="top">${headingHtml(heading)}</div>`).join("")}${body.join("")}</main>`;
}

async function imageHtml(picture: Picture, { width, height }: Size, dpi: number): Promise<string> {
  const pixels = { width: Math.ceil(width * dpi / INCH), height: Math.ceil(height * dpi / INCH) };
  const cut = picture.kept < 1 ? `<span>top ${Math.max(1, Math.round(100 * picture.kept))}%</span>` : "";
  return `<div class="image"><img width="${width}" height="${height}" src="${await dataUrl(
    picture,
    pixels,
  )}">${cut}</div>`;
}

function sideOf(rows: Heading[]): number {
  return rows.every((heading) => lengthOf(heading) <= LONGEST_TURNED) ? TURNED_SIDE : UPRIGHT_SIDE;
}

/** About how long a heading is on one line. */
function lengthOf({ title, detail = "" }: Heading): number {
  return Math.ceil(BOLD_LETTER * Math.max(stringWidth(printable(title)), detail.length));
}

function headingHtml({ title, detail }: Heading): string {
  return `<p class="title">${text(title)}</p>${detail ? `<p class="detail">${text(detail)}</p>` : ""}`;
}

function text(words: string): string {
  return `<bdi>${escapeUTF8(clipped(printable(words), MAX_TEXT_CHARS))}</bdi>`;
}

/** Arimo has Helvetica's measures. 9.33 px is 7 pt. A made-up bold would be a Type 3 font, which publishers refuse. */
const STYLES = `
* { margin: 0; box-sizing: border-box; print-color-adjust: exact; font-synthesis: none }
html { background: white; color: #111; font: 9.33px/${LINE}px Arimo; text-align: center; overflow-wrap: anywhere }
main { display: grid; gap: ${2 * GAP - 2}px ${GAP}px; width: max-content; padding: 1px }
.top { align-self: end; margin-bottom: -4px }
.top .title { font-size: 10.67px; line-height: 13px }
.title, .best { font-weight: bold }
.detail { color: #555 }
.side { display: grid; place-content: center; align-self: start }
.turned { writing-mode: vertical-rl; rotate: 180deg; text-orientation: sideways; white-space: nowrap }
.frame { display: flex; align-items: center; justify-content: center; margin-bottom: 2px }
.image { position: relative; display: flex; outline: 1px solid #ccc }
.image span { position: absolute; inset: auto 0 0; background: white; color: #555; border-top: 1px dashed #555; white-space: nowrap }
.absent { width: 100%; height: 100%; display: grid; place-items: center; padding: 2px; border: 1px dashed #999; color: #555 }
.failed { background: #fbeeee; border-color: #b42318 }
.failed, .warning { color: #b42318 }
`;
