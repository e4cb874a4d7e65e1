// Reads JSON lines, CSV or parquet as columns of cells.
import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { readText } from "../base/input.ts";
import { parseJsonItem, streamJsonLines } from "../base/json-lines.ts";
import { readCsv } from "../base/rows.ts";
import { didYouMean } from "../base/suggest.ts";
import { listNames } from "../base/text.ts";
import { type Cell, type CellKind, flattenRow, type FullCell, isPlainObject, type Scalar } from "./cells.ts";
import { isCodeColumnName, isIdName, isPandasIndex, isReplyName, isRowNumberName, plainName } from "./column-names.ts";
import { parquetRows } from "./parquet.ts";
import { isParquet, type TableFiles } from "./table-files.ts";

export type Row =
  & { where: string }
  & ({ cells: Map<string, FullCell>; values?: Record<string, unknown>; error?: undefined } | { error: string });

export interface Column<C extends Cell = Cell> {
  name: string;
  /** A cell for each row. A JSON line that lacks the column has no cell, which differs from a blank cell. */
  cells: (C | null | undefined)[];
}

export interface Table<C extends Cell = Cell> extends TableFiles {
  rowCount: number;
  columns: Column<C>[];
}

const MAX_COLUMNS = 1000;
const anyObject = z.record(z.string(), z.unknown(), { error: "expected an object" });

/** Streams the rows of some files, or of stdin for `-`. A bad line is yielded as an error. */
export async function* readRows(files: readonly string[]): AsyncGenerator<Row> {
  for (const path of files) {
    if (isParquet(path)) {
      let number = 0;
      for await (const row of parquetRows(path)) yield toRow(`${path}, row ${number++}`, row);
    } else if (/\.[ct]sv$/i.test(path)) {
      for (const { where, values } of await readCsv(path, findHeader)) {
        const entries = Object.entries(values).map(([name, text]) => [name, csvValue(text, `${where}: ${name}`)]);
        yield toRow(where, Object.fromEntries(entries));
      }
    } else {
      const json = /\.json$/i.test(path) ? await readText(path).catch(() => "") : undefined;
      const rows = json && rowsInObject(parseJsonItem(path, json, anyObject).raw);
      if (rows) {
        yield* rows.map((row, i) => toRow(`${path}, item ${i + 1}`, row));
        continue;
      }
      for await (const line of streamJsonLines(path, anyObject)) {
        yield line.error === undefined ? toRow(line.where, line.value) : line;
      }
    }
  }
}

function toRow(where: string, values: Record<string, unknown>): Row {
  return { where, values, cells: flattenRow(values) };
}

/**
 * Finds the rows in a file that is a single JSON object. The object may wrap one list of rows, hold pandas' columns,
 * be one row, or map each id to a row or a reply. Returns undefined if the value is not an object.
 */
function rowsInObject(value: unknown): Record<string, unknown>[] | undefined {
  if (!isPlainObject(value)) return;
  const entries = Object.entries(value);
  const isRowList = (list: unknown) => Array.isArray(list) && list.length > 0 && list.every(isPlainObject);
  const hasId = entries.some(([name]) => isIdName(name));
  const lists = entries.filter(([name, list]) => isRowList(list) && !(hasId && isReplyName(name)))
    .map(([, list]) => list as Record<string, unknown>[]);
  if (lists.length === 1 && !("role" in lists[0][0])) return lists[0];
  const isKeyedByRow = (column: unknown) =>
    isPlainObject(column) && Object.keys(column).every((row) => /^\d+$/.test(row));
  if (entries.every(([name, column]) => /\D/.test(name) && isKeyedByRow(column))) {
    const columns = entries as [string, Record<string, unknown>][];
    return Object.keys(columns[0]?.[1] ?? {}).map((row) => ({
      "Unnamed: 0": row,
      ...Object.fromEntries(columns.map(([name, column]) => [name, column[row]])),
    }));
  }
  if (entries.some(([name]) => name === "id" || isReplyName(name) || isCodeColumnName(name))) return [value];
  return entries.map(([id, entry]) => isPlainObject(entry) ? { ...entry, id } : { id, response: entry });
}

/** Finds a CSV's header: the first row of short titles that has a familiar one or, failing that, is wide enough. */
function findHeader(rows: string[][]): number {
  const filled = rows.map((row) => {
    // pandas leaves the title of its index column empty.
    const hasIndex = row.length === 2 && row[1].trim() !== "";
    return row.filter((cell, column) => cell.trim() !== "" || column === 0 && hasIndex).map((cell) => cell || "index");
  });
  const isTitle = (cell: string) =>
    cell.length < 80 && /^[^<>{}\n/]+$/.test(cell) && !/^[\d.\s]+$|\.\w{3,4}$/.test(cell);
  const isFamiliar = (title: string) =>
    [isIdName, isRowNumberName, isReplyName, isCodeColumnName].some((test) => test(title)) ||
    plainName(title) === "image";
  const width = Math.max(...filled.map(({ length }) => length));
  const first = filled.findIndex(({ length }) => length >= Math.min(width, 2));
  const familiar = filled.findIndex((titles, i) =>
    i >= first && titles.every(isTitle) && titles.some(isFamiliar) && rows[i].length >= width
  );
  if (familiar >= 0) return familiar;
  const named = filled.findIndex((titles) =>
    titles.every(isTitle) && titles.some((title) => !/\s/.test(title.trim()) && isFamiliar(title))
  );
  if (named >= 0) return named;
  return first >= 0 && width > 0 && filled[first].every(isTitle) ? first : -1;
}

/** Parses a CSV cell that holds a list or a message as JSON. Any other cell stays text. */
function csvValue(text: string, where: string): unknown {
  if (!/^\s*(\[\s*(["'[{]|\])|\{\s*["'](role|bytes|path)["'])/.test(text)) return text;
  const json = parseJsonItem(where, text, z.unknown());
  if (json.error === undefined) return json.value;
  // Refuse Python's repr of a list: as text it would be scored as a single reply, with its escapes in the code.
  const isPythonRepr = /^\s*[[{]+\s*["'][^]*(<[!/a-z]|'bytes': b)[^]*[\]}]\s*$/i.test(text);
  const isPromptOnly = /'role': 'user'(?![^]*'assistant')/.test(text);
  if (!isPythonRepr || isPromptOnly) return text;
  throw new ValidationError(`${where} holds a Python list or dict, not JSON: save the table as JSONL or parquet`);
}

/**
 * Reads a table into columns. Throws a ValidationError at the first bad row.
 *
 * @param keep returns the part of each cell to keep in memory
 * @param rows the rows to read, instead of all rows of the files
 */
export async function readTable<C extends Cell>(
  source: TableFiles,
  keep: (cell: FullCell) => C | Promise<C>,
  rows: AsyncIterable<Row> | Iterable<Row> = readRows(source.files),
): Promise<Table<C>> {
  const columns = new Map<string, Column<C>>();
  let rowCount = 0;
  for await (const row of rows) {
    if (row.error !== undefined) throw new ValidationError(`${row.where}: ${row.error}`);
    for (const [name, cell] of row.cells) {
      if (!columns.has(name)) columns.set(name, { name, cells: [] });
      columns.get(name)!.cells[rowCount] = await keep(cell);
    }
    if (columns.size > MAX_COLUMNS) throw new ValidationError(`${source.path} has over ${MAX_COLUMNS} columns`);
    rowCount++;
  }
  const padded = (cells: Column<C>["cells"]) => Array.from({ length: rowCount }, (_, i) => cells[i]);
  return { ...source, rowCount, columns: [...columns].map(([name, { cells }]) => ({ name, cells: padded(cells) })) };
}

export function withoutContent({ kind, value, hash }: FullCell): Cell {
  return { kind, value, hash };
}

/** Returns the column that a flag names, ignoring case. Throws a ValidationError if there is none. */
export function namedColumn<C extends Cell>(table: Table<C>, name: string, flag: string): Column<C> {
  const column = findColumn(table, name);
  if (column) return column;
  const suggestion = didYouMean(name, table.columns.map((other) => other.name));
  throw new ValidationError(
    `${flag} ${name}: ${table.path} has no such column.${suggestion} ${describeColumns(table)}`,
  );
}

export function describeColumns({ columns }: Table): string {
  return `Its columns are ${listNames(columns.map(({ name }) => name), 30) || "none"}`;
}

export function findColumn<C extends Cell>({ columns }: Table<C>, name: string): Column<C> | undefined {
  return columns.find((column) => column.name === name) ??
    columns.find((column) => column.name.toLowerCase() === name.toLowerCase());
}

/** Tests whether any cell of a column is of one of these kinds. */
export function holds({ cells }: Column, ...kinds: CellKind[]): boolean {
  return cells.some((cell) => cell && kinds.includes(cell.kind));
}

/** Returns a comparable string for each cell: its value or its hash. Empty cells give undefined. */
export function cellValues({ cells }: Column): (string | undefined)[] {
  return cells.map((cell) => cell?.hash ?? (cell?.value === undefined ? undefined : `${cell.value}`));
}

export function distinctValues(column: Column): string[] {
  return [...new Set(cellValues(column))].filter((value) => value !== undefined);
}

/** Returns a row's short values by column, or undefined if it has none. */
export function rowFields(columns: readonly Column[], row: number): Record<string, Scalar> | undefined {
  const entries = columns.flatMap(({ name, cells }) => {
    const value = cells[row]?.value;
    return value === undefined || name.toLowerCase() === "id" || isPandasIndex(name) ? [] : [[name, value] as const];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
