import type { Cell } from "./xlsx.ts";

/** What a spreadsheet would run as a formula (OWASP, "CSV Injection"). */
const FORMULA = /^(\s*[=+\-@]|[\t\r])/;
/** Besides what RFC 4180 quotes: other locales' separator, outer spaces, and text that could pass for a number. */
const NEEDS_QUOTES = /[",;\t\r\n]|^[\s\d.]|\s$/;

/** One line of CSV, with its line feed. Text that would be taken for a formula gets an apostrophe in front. */
export function csvLine(cells: readonly Cell[]): string {
  return cells.map((cell) => typeof cell === "string" ? csvText(cell) : cell ?? "").join(",") + "\n";
}

function csvText(text: string): string {
  const inert = FORMULA.test(text) ? `'${text}` : text;
  return NEEDS_QUOTES.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
