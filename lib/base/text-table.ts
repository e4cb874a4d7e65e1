/** Escapes control characters, so that users' and models' text cannot steer a terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

export interface TableOptions {
  /** How many leading columns hold text and align left; the rest align right. Default 1. */
  textColumns?: number;
}

/** Lays out rows, the first being the header, in aligned columns. */
export function textTable(rows: readonly (readonly string[])[], { textColumns = 1 }: TableOptions = {}): string {
  const [header, ...body] = rows.map((row) => row.map(printable));
  const widths = header.map((title, i) => body.reduce((most, row) => Math.max(most, row[i].length), title.length));
  const line = (row: string[]) =>
    row.map((cell, i) => i < textColumns ? cell.padEnd(widths[i]) : cell.padStart(widths[i])).join("  ").trimEnd();
  return [header, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n");
}
