import stringWidth from "string-width";
import { printable } from "../../base/text.ts";
import type { Cell } from "./xlsx.ts";

/** A number and its text for people. Spreadsheets get the number itself. */
export interface NumberCell {
  value: number;
  text: string;
  /** Whether it is the best in its column. */
  best?: boolean;
  /** Whether it differs significantly from the baseline's number. */
  isSignificant?: boolean;
}

export type TableCell = Cell | NumberCell;

/** A table that any format can show. */
export interface Table {
  header: string[];
  /** The headings of CSV and xlsx, where they differ from those for people. */
  fields?: string[];
  rows: TableCell[][];
  /** How many leading columns hold text and align left. Default 1. */
  textColumns?: number;
}

function isNumberCell(cell: TableCell): cell is NumberCell {
  return typeof cell === "object" && cell !== null;
}

export function cellText(cell: TableCell): string {
  return isNumberCell(cell) ? cell.text : String(cell ?? "");
}

export function isBest(cell: TableCell): boolean {
  return isNumberCell(cell) && cell.best === true;
}

export function isSignificant(cell: TableCell): boolean {
  return isNumberCell(cell) && cell.isSignificant === true;
}

/** Returns the header and rows as plain values, for CSV and xlsx. */
export function plainRows({ header, fields = header, rows }: Table): Cell[][] {
  return [fields, ...rows.map((row) => row.map((cell) => isNumberCell(cell) ? cell.value : cell))];
}

/** Goes before the best number in a terminal, which has no bold. `*` always means a significant difference. */
export const BEST_MARK = "^";

export function terminalTable({ header, rows, textColumns }: Table): string {
  // In a column that has a star, the other cells are padded so that the digits stay aligned.
  const padding = header.map((_, c) => rows.some((row) => isSignificant(row[c])) ? " " : "");
  const text = (cell: TableCell, c: number) =>
    (isBest(cell) ? BEST_MARK : "") + cellText(cell) + (isSignificant(cell) ? "*" : padding[c]);
  return textTable([header, ...rows.map((row) => row.map(text))], { textColumns });
}

/** Formats a table as GitHub's Markdown, with the best numbers in bold. */
export function githubTable({ header, rows, textColumns }: Table): string {
  const markdownCell = (cell: TableCell) => {
    const suffix = isSignificant(cell) ? "*" : "";
    return isBest(cell) ? { bold: cellText(cell), suffix } : cellText(cell) + suffix;
  };
  return markdownTable([header, ...rows.map((row) => row.map(markdownCell))], { textColumns });
}

/** Turns rows into columns, for a table that is too wide for a terminal. */
export function transposed({ header, rows }: Table, corner = header[0]): Table {
  const [first, ...rest] = header.map((title, column) => [title, ...rows.map((row) => row[column])]);
  return { header: [corner, ...first.slice(1).map(cellText)], rows: rest };
}

type TableOptions = Pick<Table, "textColumns">;

/** Lays out rows, the first being the header, in aligned columns. */
export function textTable(rows: readonly (readonly string[])[], { textColumns = 1 }: TableOptions = {}): string {
  const [header, ...body] = rows.map((row) => row.map(printable));
  const widths = header.map((title, i) =>
    body.reduce((widest, row) => Math.max(widest, stringWidth(row[i])), stringWidth(title))
  );
  const padding = (cell: string, i: number) => " ".repeat(widths[i] - stringWidth(cell));
  const line = (row: string[]) =>
    row.map((cell, i) => i < textColumns ? cell + padding(cell, i) : padding(cell, i) + cell).join("  ").trimEnd();
  return [header, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n");
}

export type MarkdownCell = string | { bold: string; suffix?: string };

/** Escapes users' and models' text, so that Markdown shows it literally and on one line. */
export function markdownText(text: string): string {
  // An underscore inside a word is not markup, so it is left readable.
  return printable(text).replace(/[\\`*[\]|~#$]|(?<![a-z\d])_|_(?![a-z\d])/gi, "\\$&")
    .replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Lays out rows of plain text, the first being the header, as a Markdown table. */
export function markdownTable(
  rows: readonly (readonly MarkdownCell[])[],
  { textColumns = 1 }: TableOptions = {},
): string {
  const text = (cell: MarkdownCell) =>
    typeof cell === "string" ? markdownText(cell) : `**${markdownText(cell.bold)}**${markdownText(cell.suffix ?? "")}`;
  const [header, ...body] = rows.map((row) => row.map(text));
  const rule = header.map((_, i) => i < textColumns ? "---" : "---:");
  return [header, rule, ...body].map((row) => `| ${row.join(" | ")} |`).join("\n");
}
