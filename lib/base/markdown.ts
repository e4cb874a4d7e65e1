import { printable, type TableOptions } from "./text-table.ts";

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
