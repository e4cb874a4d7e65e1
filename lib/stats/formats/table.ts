import stringWidth from "string-width";
import { printable } from "../../base/text.ts";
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
  /** The headings of CSV and xlsx, where they differ from those for people. */
  fields?: string[];
  rows: TableCell[][];
  /** How many leading columns hold text and align left. Default 1. */
  textColumns?: number;
}

function isFigure(cell: TableCell): cell is Figure {
  return typeof cell === "object" && cell !== null;
}

export function cellText(cell: TableCell): string {
  return isFigure(cell) ? cell.text : String(cell ?? "");
}

export function isBest(cell: TableCell): boolean {
  return isFigure(cell) && cell.best === true;
}

/** The header and rows as plain values, for CSV and xlsx. */
export function plainRows({ header, fields = header, rows }: Table): Cell[][] {
  return [fields, ...rows.map((row) => row.map((cell) => isFigure(cell) ? cell.value : cell))];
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
export function transposed({ header, rows }: Table, corner = header[0]): Table {
  const [first, ...rest] = header.map((title, column) => [title, ...rows.map((row) => row[column])]);
  return { header: [corner, ...first.slice(1).map(cellText)], rows: rest };
}

export interface TableOptions {
  /** How many leading columns hold text and align left; the rest align right. Default 1. */
  textColumns?: number;
}

/** Lays out rows, the first being the header, in aligned columns. */
export function textTable(rows: readonly (readonly string[])[], { textColumns = 1 }: TableOptions = {}): string {
  const [header, ...body] = rows.map((row) => row.map(printable));
  const widths = header.map((title, i) =>
    body.reduce((most, row) => Math.max(most, stringWidth(row[i])), stringWidth(title))
  );
  const padding = (cell: string, i: number) => " ".repeat(widths[i] - stringWidth(cell));
  const line = (row: string[]) =>
    row.map((cell, i) => i < textColumns ? cell + padding(cell, i) : padding(cell, i) + cell).join("  ").trimEnd();
  return [header, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n");
}

export type MarkdownCell = string | { bold: string };

/** Escapes users' and models' text, so that Markdown shows it as it is, on one line. */
export function markdownText(text: string): string {
  // An underscore inside a word is no markup, and stays readable.
  return printable(text).replace(/[\\`*[\]|~#$]|(?<![a-z\d])_|_(?![a-z\d])/gi, "\\$&")
    .replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Lays out rows of plain text, the first being the header, as a Markdown table. */
export function markdownTable(
  rows: readonly (readonly MarkdownCell[])[],
  { textColumns = 1 }: TableOptions = {},
): string {
  const text = (cell: MarkdownCell) => typeof cell === "string" ? markdownText(cell) : `**${markdownText(cell.bold)}**`;
  const [header, ...body] = rows.map((row) => row.map(text));
  const rule = header.map((_, i) => i < textColumns ? "---" : "---:");
  return [header, rule, ...body].map((row) => `| ${row.join(" | ")} |`).join("\n");
}
