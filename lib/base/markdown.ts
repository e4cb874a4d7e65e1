import { printable, type TableOptions } from "./text-table.ts";

/** Escapes users' and models' text, so that Markdown shows it as it is, on one line. */
export function markdownText(text: string): string {
  return printable(text).replace(/[\\`*_[\]<>|~&#$]/g, "\\$&");
}

/** Lays out rows of plain text, the first being the header, as a Markdown table. */
export function markdownTable(rows: readonly (readonly string[])[], { textColumns = 1 }: TableOptions = {}): string {
  const [header, ...body] = rows.map((row) => row.map(markdownText));
  const rule = header.map((_, i) => i < textColumns ? "---" : "---:");
  return [header, rule, ...body].map((row) => `| ${row.join(" | ")} |`).join("\n");
}
