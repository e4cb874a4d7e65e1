// Describes a table for a paper, and cuts one that is too large for a page into parts.
import { groupBy } from "../../base/group-by.ts";
import { measureTitle } from "../formats/numbers.ts";

/** A footnote mark: the number differs significantly, some predictions are missing, or some results are left out. */
export type Mark = "significant" | "missing" | "incomplete";

export type Note = string | { mark: Mark; text: string };

export interface PaperCell {
  text: string;
  best?: boolean;
  interval?: string;
  marks?: Mark[];
}

export interface PaperColumn {
  title: string;
  /** A heading that spans the adjacent columns of this group. */
  group?: string;
  better?: "higher" | "lower" | null;
}

export interface PaperRow {
  name: string;
  n: number;
  cells: (PaperCell | null)[];
}

export interface PaperTable {
  /** The heading of the column of row names. */
  corner: string;
  columns: PaperColumn[];
  /** Whether the columns must stay side by side, however wide the table is. */
  isWhole?: boolean;
  /** Groups of rows, separated by horizontal rules. */
  blocks: { title?: string; rows: PaperRow[] }[];
}

export function columnTitle({ title, better = null }: PaperColumn): string {
  return measureTitle({ name: title, better });
}

/** Groups the indices of adjacent columns that share a heading. */
export function columnSpans(columns: PaperColumn[]): number[][] {
  const spans: number[][] = [];
  columns.forEach(({ group }, c) => {
    if (c > 0 && group === columns[c - 1].group) spans.at(-1)!.push(c);
    else spans.push([c]);
  });
  return spans;
}

/** Roughly how many digits of the table's font fit in the metric columns of a page seven inches wide. */
const MAX_DIGITS = 130;

/** Splits a wide table into parts of about equal width, between column groups where possible. */
export function splitColumns(table: PaperTable, maxColumns?: number): PaperTable[] {
  const { columns, blocks, isWhole } = table;
  if (isWhole) return [table];
  const rows = blocks.flatMap((block) => block.rows);
  const digits = (cell: PaperCell | null) => Math.max(cell?.text.length ?? 0, 0.7 * (cell?.interval?.length ?? 0));
  const widths = columns.map((column, c) =>
    maxColumns ? 1 : 1.5 + Math.max(0.85 * columnTitle(column).length, ...rows.map(({ cells }) => digits(cells[c])))
  );
  const widthOf = (indices: number[]) => indices.reduce((sum, c) => sum + widths[c], 0);
  const totalWidth = widthOf([...columns.keys()]);
  const maxWidth = maxColumns ?? MAX_DIGITS;
  const evenWidth = totalWidth / Math.ceil(totalWidth / maxWidth);
  const parts: number[][] = [[]];
  for (
    const piece of columnSpans(columns).flatMap((span) => widthOf(span) > maxWidth ? span.map((c) => [c]) : [span])
  ) {
    const used = widthOf(parts.at(-1)!);
    if (used > 0 && (used + widthOf(piece) > maxWidth || used >= evenWidth)) parts.push([]);
    parts.at(-1)!.push(...piece);
  }
  return parts.map((part) => ({
    ...table,
    columns: part.map((c) => columns[c]),
    blocks: blocks.map(({ title, rows }) => ({
      title,
      rows: rows.map((row) => ({ ...row, cells: part.map((c) => row.cells[c]) })),
    })),
  }));
}

/** How many table lines fit on a page, leaving room for a caption and the notes. */
const MAX_LINES = 48;

/** Splits a long table into parts that each fit a page, between blocks where possible. */
export function splitRows(table: PaperTable): PaperTable[] {
  const hasIntervals = table.blocks.some(({ rows }) => rows.some(({ cells }) => cells.some((cell) => cell?.interval)));
  const perRow = hasIntervals ? 2 : 1;
  const pieces = table.blocks.flatMap(({ title, rows }) =>
    [...groupBy(rows.keys(), (i) => Math.floor(i * perRow / (MAX_LINES - 2))).values()]
      .map((indices) => ({ title, rows: indices.map((i) => rows[i]) }))
  );
  const parts: PaperTable[] = [];
  let used = Infinity;
  for (const block of pieces) {
    const lines = 2 + perRow * block.rows.length;
    if (used + lines > MAX_LINES) {
      parts.push({ ...table, blocks: [] });
      used = 0;
    }
    used += lines;
    parts.at(-1)!.blocks.push(block);
  }
  return parts;
}
