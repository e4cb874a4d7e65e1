import { markdownTable } from "../../base/markdown.ts";
import { textTable } from "../../base/text-table.ts";
import type { Cell } from "./xlsx.ts";

/** A number with how it is shown to people. Spreadsheets get the number itself. */
export interface Figure {
  value: number;
  text: string;
  /** It is the best of its column. */
  best?: boolean;
}

export type TableCell = Cell | Figure;

/** A table that any format can show. */
export interface Table {
  header: string[];
  rows: TableCell[][];
  /** How many leading columns hold text and align left. Default 1. */
  textColumns?: number;
}

export function isFigure(cell: TableCell): cell is Figure {
  return typeof cell === "object" && cell !== null;
}

export function cellText(cell: TableCell): string {
  return isFigure(cell) ? cell.text : String(cell ?? "");
}

export function isBest(cell: TableCell): boolean {
  return isFigure(cell) && cell.best === true;
}

/** The header and rows as plain values, for CSV and xlsx. */
export function plainRows({ header, rows }: Table): Cell[][] {
  return [header, ...rows.map((row) => row.map((cell) => isFigure(cell) ? cell.value : cell))];
}

/** For a terminal, with a star before the best figures. */
export function terminalTable({ header, rows, textColumns }: Table): string {
  const body = rows.map((row) => row.map((cell) => (isBest(cell) ? "*" : "") + cellText(cell)));
  return textTable([header, ...body], { textColumns });
}

/** For GitHub, with the best figures in bold. */
export function githubTable({ header, rows, textColumns }: Table): string {
  const body = rows.map((row) => row.map((cell) => isBest(cell) ? { bold: cellText(cell) } : cellText(cell)));
  return markdownTable([header, ...body], { textColumns });
}

/** Rows become columns, for a table too wide for a terminal. */
export function transposed({ header, rows }: Table): Table {
  const [first, ...rest] = header.map((title, column) => [title, ...rows.map((row) => row[column])]);
  return { header: first.map(cellText), rows: rest };
}
