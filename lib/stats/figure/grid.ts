// Lays a figure out as one HTML page. Lengths are in CSS pixels, 96 to the inch.
import { escapeUTF8 } from "entities";
import { ValidationError } from "../../base/errors.ts";
import { printable, truncate } from "../../base/text.ts";
import type { Size } from "../../image/raster.ts";
import { dataUrl, type FigureImage } from "./images.ts";
import stringWidth from "string-width";

export interface Heading {
  title: string;
  detail?: string;
}

export interface GridCell {
  /** The image, or a few words on why there is none. */
  image: FigureImage | string;
  captions: { text: string; isBest?: boolean; isWarning?: boolean }[];
  /** Whether the run has no image to show, as opposed to an image file that could not be read. */
  hasFailed?: boolean;
}

export interface Grid {
  columns: Heading[];
  rows: (Heading & { cells: GridCell[] })[];
}

export interface GridOptions {
  /** The maximum width in inches. The default suits a one-column paper. @default 5.5 */
  width?: number;
  /** Pixels per inch, for a PNG and for the images in a PDF. @default 300 */
  dpi?: number;
}

export const INCH = 96;
export const DEFAULT_DPI = 300;
const DEFAULT_WIDTH = 5.5;
const GAP = 5;
const LINE = 11;
/** The width of the row headings. They are rotated, unless one is longer than `MAX_ROTATED_LENGTH`. */
const HEADING_WIDTH = { rotated: 24, upright: 76 };
const MAX_ROTATED_LENGTH = 90;
const MIN_CELL_WIDTH = 40;
const MIN_TEXT_WIDTH = 84;
const MIN_HEIGHT = 32;
const PAGE_HEIGHT = 8 * INCH;
/** A cell is at most this many times as tall as it is wide. */
const MAX_ASPECT = 2;
const MAX_TEXT_CHARS = 80;
const BOLD_LETTER_WIDTH = 5.8;

/** Returns the room for an image above `lines` of captions. A few tall rows shrink to fit a page; many overflow it. */
export function cellSize(columns: number, rows: Heading[], lines: number, options: GridOptions): Size {
  const { width: inches = DEFAULT_WIDTH } = options;
  const width = Math.floor((inches * INCH - headingWidth(rows)) / columns - GAP);
  if (width < MIN_CELL_WIDTH) {
    const needed = Math.ceil(10 * (headingWidth(rows) + columns * (MIN_CELL_WIDTH + GAP)) / INCH) / 10;
    throw new ValidationError(
      `${columns} columns don't fit in ${inches} inches: show fewer, or pass --width ${needed}`,
    );
  }
  const rowHeight = PAGE_HEIGHT * Math.max(1, inches / 7) / rows.length - lines * LINE - 2 * GAP;
  return { width, height: Math.floor(Math.min(MAX_ASPECT * width, Math.max(rowHeight, Math.min(width, INCH)))) };
}

/** Each image fills as much of its cell as its shape allows, and the rows and columns shrink to fit the images. */
export async function gridHtml(
  { columns, rows }: Grid,
  cell: Size,
  { dpi = DEFAULT_DPI }: GridOptions,
): Promise<string> {
  const fitted = ({ width, height }: Size) => {
    const scale = Math.min(cell.width / width, cell.height / height);
    return { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) };
  };
  const sizesIn = (cells: GridCell[]) => cells.flatMap(({ image }) => typeof image === "string" ? [] : fitted(image));
  const widths = columns.map((_, c) => {
    const sizes = sizesIn(rows.map(({ cells }) => cells[c]));
    return Math.max(Math.min(cell.width, MIN_TEXT_WIDTH), ...sizes.map(({ width }) => width));
  });
  const side = headingWidth(rows);
  const isRotated = side === HEADING_WIDTH.rotated;
  const body: string[] = [];
  for (const { cells, ...heading } of rows) {
    const imageHeights = sizesIn(cells).map(({ height }) => height);
    const height = Math.max(MIN_HEIGHT, isRotated ? headingLength(heading) : 0, ...imageHeights);
    const classes = isRotated ? "side turned" : "side";
    body.push(`<div class="${classes}" style="min-height:${height}px">${headingHtml(heading)}</div>`);
    for (const { image, captions, hasFailed } of cells) {
      const content = typeof image === "string"
        ? `<div class="absent${hasFailed ? " failed" : ""}">${text(image)}</div>`
        : await imageHtml(image, fitted(image), dpi);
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

async function imageHtml(image: FigureImage, { width, height }: Size, dpi: number): Promise<string> {
  const pixels = { width: Math.ceil(width * dpi / INCH), height: Math.ceil(height * dpi / INCH) };
  const cut = image.kept < 1 ? `<span>top ${Math.max(1, Math.round(100 * image.kept))}%</span>` : "";
  const source = await dataUrl(image, pixels);
  return `<div class="image"><img width="${width}" height="${height}" src="${source}">${cut}</div>`;
}

function headingWidth(rows: Heading[]): number {
  return rows.every((heading) => headingLength(heading) <= MAX_ROTATED_LENGTH)
    ? HEADING_WIDTH.rotated
    : HEADING_WIDTH.upright;
}

/** Estimates a heading's length on one line. */
function headingLength({ title, detail = "" }: Heading): number {
  return Math.ceil(BOLD_LETTER_WIDTH * Math.max(stringWidth(printable(title)), detail.length));
}

function headingHtml({ title, detail }: Heading): string {
  return `<p class="title">${text(title)}</p>${detail ? `<p class="detail">${text(detail)}</p>` : ""}`;
}

function text(words: string): string {
  return `<bdi>${escapeUTF8(truncate(printable(words), MAX_TEXT_CHARS))}</bdi>`;
}

/** Arimo has Helvetica's metrics, and 9.33 px is 7 pt. Synthetic bold is a Type 3 font, which publishers refuse. */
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
