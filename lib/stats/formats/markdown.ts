import { printable } from "../../base/text-table.ts";
import { cellText, isBest, isFigure, type Table, type TableCell } from "./table.ts";

/** A GitHub table, with the best figures in bold. */
export function markdownTable({ header, rows, textColumns = 1 }: Table): string {
  const line = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const rule = header.map((_, column) => column < textColumns ? ":--" : "--:");
  return [header.map(markdownCell), rule, ...rows.map((row) => row.map(markdownCell))].map(line).join("\n");
}

/** An underscore inside a word is no markup, and stays readable. */
export function escapeMarkdown(text: string): string {
  return printable(text)
    .replace(/[\\`*[\]|~$]|(?<![a-z\d])_|_(?![a-z\d])/gi, "\\$&")
    .replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function markdownCell(cell: TableCell): string {
  if (!isFigure(cell)) return escapeMarkdown(cellText(cell));
  return isBest(cell) ? `**${cell.text}**` : cell.text;
}
