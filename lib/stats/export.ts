import type { ExportFormat } from "./formats/names.ts";
import { type Cell, xlsx } from "./formats/xlsx.ts";

/** Returns the same records on every call. A table reads them twice: once for its columns and once for its rows. */
export type RecordSource = () => Iterable<object>;

const CHUNK_CHARS = 2 ** 16;
const MAX_LEVELS = 3;

/**
 * Exports records as JSONL, or as a table with a column for each field, such as `meta.label`, `fills.black.ssim` and
 * `ssim`. JSONL and CSV are streamed.
 */
export async function* exportRecords(records: RecordSource, format: ExportFormat): AsyncGenerator<string | Uint8Array> {
  if (format === "xlsx") yield xlsx([{ name: "records", rows: [...tableRows(records)] }]);
  else if (format === "csv") yield* inChunks(tableRows(records), csvLine);
  else yield* inChunks(records(), (record) => JSON.stringify(record) + "\n");
}

function* inChunks<T>(items: Iterable<T>, toLine: (item: T) => string): Generator<string> {
  let chunk = "";
  for (const item of items) {
    if ((chunk += toLine(item)).length < CHUNK_CHARS) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}

function* tableRows(records: RecordSource): Generator<Cell[]> {
  const hasValue = new Map<string, boolean>(["kind", "run", "id"].map((name) => [name, true]));
  for (const record of records()) {
    for (const [name, cell] of flatten(record)) {
      hasValue.set(name, hasValue.get(name) || cell !== null || isScore(record, name));
    }
  }
  // Drop a field that is always null: it is a placeholder for an object such as `fills`. A score keeps its column.
  const columns = [...hasValue.keys()].filter((name) => hasValue.get(name));
  yield columns;
  for (const record of records()) {
    const cells = flatten(record);
    yield columns.map((name) => cells.get(name) ?? null);
  }
}

function isScore({ scores }: { scores?: object | null }, name: string): boolean {
  return Object.hasOwn(scores ?? {}, name);
}

function flatten(record: object, prefix = "", levels = MAX_LEVELS, cells = new Map<string, Cell>()): Map<string, Cell> {
  for (const [key, value] of Object.entries(record)) {
    const name = prefix + key;
    if (typeof value !== "object" || value === null) cells.set(name, value ?? null);
    else if (Array.isArray(value) || levels === 1) cells.set(name, JSON.stringify(value));
    else flatten(value, name === "scores" ? "" : `${name}.`, levels - 1, cells);
  }
  return cells;
}

/** Matches text that a spreadsheet would run as a formula (OWASP, "CSV Injection"). */
const FORMULA = /^(\s*[=+\-@]|[\t\r])/;
/** Matches what RFC 4180 quotes, plus other locales' separator, outer spaces, and text that looks like a number. */
const NEEDS_QUOTES = /[",;\t\r\n]|^[\s\d.]|\s$/;

/** Formats one line of CSV, with its line feed. Text that looks like a formula gets an apostrophe in front. */
export function csvLine(cells: readonly Cell[]): string {
  return cells.map((cell) => typeof cell === "string" ? csvText(cell) : cell ?? "").join(",") + "\n";
}

function csvText(text: string): string {
  const inert = FORMULA.test(text) ? `'${text}` : text;
  return NEEDS_QUOTES.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
