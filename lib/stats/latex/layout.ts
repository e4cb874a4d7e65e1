// A table for a paper, and how one that is too large for a page is cut.
import { groupBy } from "../../base/group-by.ts";
import { measureTitle } from "../formats/numbers.ts";

/** Beside a number: it differs beyond chance, some predictions are missing, or it leaves results out. */
export type Mark = "significant" | "missing" | "incomplete";

export interface PaperCell {
  text: string;
  best?: boolean;
  /** It goes below the number. */
  interval?: string;
  marks?: Mark[];
}

export interface PaperColumn {
  title: string;
  /** Neighbours that share one have it over their titles. */
  group?: string;
  better?: "higher" | "lower" | null;
}

export interface PaperRow {
  name: string;
  n: number;
  cells: (PaperCell | null)[];
}

export interface PaperTable {
  /** Over the rows' names. */
  corner: string;
  columns: PaperColumn[];
  /** Its columns are read together, and are never parted. */
  isWhole?: boolean;
  /** Rules part them. */
  blocks: { title?: string; rows: PaperRow[] }[];
}

export function titleOf({ title, better = null }: PaperColumn): string {
  return measureTitle({ name: title, better });
}

export interface Span {
  group?: string;
  start: number;
  length: number;
}

export function spansOf(columns: PaperColumn[]): Span[] {
  const spans: Span[] = [];
  columns.forEach(({ group }, start) => {
    if (start > 0 && group === columns[start - 1].group) spans.at(-1)!.length++;
    else spans.push({ group, start, length: 1 });
  });
  return spans;
}

/** About what the metrics may take of seven inches, in digits of the table's size. */
const MAX_DIGITS = 130;

/** Into parts of about equal width, between groups where it can. */
export function splitColumns(table: PaperTable, maxColumns?: number): PaperTable[] {
  const { columns, blocks, isWhole } = table;
  if (isWhole) return [table];
  const rows = blocks.flatMap((block) => block.rows);
  const digits = (cell: PaperCell | null) => Math.max(cell?.text.length ?? 0, 0.7 * (cell?.interval?.length ?? 0));
  const widths = columns.map((column, c) =>
    maxColumns ? 1 : 1.5 + Math.max(0.85 * titleOf(column).length, ...rows.map(({ cells }) => digits(cells[c])))
  );
  const widthOf = (some: number[]) => some.reduce((sum, c) => sum + widths[c], 0);
  const [all, most] = [widthOf([...columns.keys()]), maxColumns ?? MAX_DIGITS];
  const pieces = spansOf(columns).map(({ start, length }) => [...columns.keys()].slice(start, start + length))
    .flatMap((span) => widthOf(span) > most ? span.map((c) => [c]) : [span]);
  const parts: number[][] = [[]];
  for (const piece of pieces) {
    const used = widthOf(parts.at(-1)!);
    if (used > 0 && (used + widthOf(piece) > most || used >= all / Math.ceil(all / most))) parts.push([]);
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

/** What a page holds, with room for a caption and the notes. */
const MAX_LINES = 48;

/** Between blocks where it can. */
export function splitRows(table: PaperTable): PaperTable[] {
  const perRow = table.blocks.some(({ rows }) => rows.some(({ cells }) => cells.some((cell) => cell?.interval)))
    ? 2
    : 1;
  const pieces = table.blocks.flatMap(({ title, rows }) =>
    [...groupBy(rows.keys(), (i) => Math.floor(i * perRow / (MAX_LINES - 2))).values()]
      .map((some) => ({ title, rows: some.map((i) => rows[i]) }))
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
