// Reads JSON lines, CSV or parquet as columns of cells.
import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { readText } from "../base/input.ts";
import { parseJsonItem, streamJsonLines } from "../base/json-lines.ts";
import { readCsv } from "../base/rows.ts";
import { didYouMean } from "../base/suggest.ts";
import { nameSome } from "../base/text.ts";
import { type Cell, type CellKind, cellsOf, type FullCell, isFields, type Scalar } from "./cells.ts";
import { isCodeColumnName, isIdName, isPandasIndex, isReplyName, isRowNumberName, plainName } from "./column-names.ts";
import { parquetRows } from "./parquet.ts";
import { isParquet, type TableFiles } from "./table-files.ts";

export type Row = { where: string } & ({ cells: Map<string, FullCell>; error?: undefined } | { error: string });

export interface Column<C extends Cell = Cell> {
  name: string;
  /** One for each row. A line of JSON that lacks the column has none, which is not the same as a blank. */
  cells: (C | null | undefined)[];
}

export interface Table<C extends Cell = Cell> extends TableFiles {
  rowCount: number;
  columns: Column<C>[];
}

const MAX_COLUMNS = 1000;
const anyObject = z.record(z.string(), z.unknown(), { error: "expected an object" });

/** The rows of some files, or of stdin for `-`, as they come. A bad line is yielded as an error. */
export async function* rowsOf(files: readonly string[]): AsyncGenerator<Row> {
  for (const path of files) {
    if (isParquet(path)) {
      let number = 0;
      for await (const row of parquetRows(path)) yield { where: `${path}, row ${number++}`, cells: cellsOf(row) };
    } else if (/\.[ct]sv$/i.test(path)) {
      for (const { where, values } of await readCsv(path, findHeader)) {
        const entries = Object.entries(values).map(([name, text]) => [name, csvValue(text, `${where}: ${name}`)]);
        yield { where, cells: cellsOf(Object.fromEntries(entries)) };
      }
    } else {
      const rows = /\.json$/i.test(path)
        ? rowsInObject(parseJsonItem(path, await readText(path).catch(() => ""), anyObject).raw)
        : undefined;
      if (rows) yield* rows.map((row, i) => ({ where: `${path}, item ${i + 1}`, cells: cellsOf(row) }));
      else {for await (const line of streamJsonLines(path, anyObject)) {
          yield line.error === undefined ? { where: line.where, cells: cellsOf(line.value) } : line;
        }}
    }
  }
}

/**
 * The rows of a file that is one JSON object: its only list of rows, pandas' columns, a reply or a row for each id, or
 * the object itself. Undefined for anything else.
 */
function rowsInObject(value: unknown): Record<string, unknown>[] | undefined {
  if (!isFields(value)) return;
  const entries = Object.entries(value);
  const lists = entries.filter(([name]) => !isReplyName(name) || entries.every(([other]) => !isIdName(other)))
    .map(([, list]) => list).filter((list): list is Record<string, unknown>[] =>
      Array.isArray(list) && list.length > 0 && list.every(isFields)
    );
  if (lists.length === 1 && !("role" in lists[0][0])) return lists[0];
  if (
    entries.every(([name, column]) =>
      /\D/.test(name) && isFields(column) && Object.keys(column).every((row) => /^\d+$/.test(row))
    )
  ) {
    const columns = entries as [string, Record<string, unknown>][];
    return Object.keys(columns[0]?.[1] ?? {}).map((row) => ({
      "Unnamed: 0": row,
      ...Object.fromEntries(columns.map(([name, column]) => [name, column[row]])),
    }));
  }
  if (entries.some(([name]) => name === "id" || isReplyName(name) || isCodeColumnName(name))) return [value];
  return entries.map(([id, own]) => isFields(own) ? { ...own, id } : { id, response: own });
}

/** The first row of short titles that has a familiar one or, failing that, is as wide as the table. */
function findHeader(rows: string[][]): number {
  const filled = rows.map((row) =>
    row.filter((cell, column) => cell.trim() !== "" || column === 0 && row.length === 2 && row[1].trim() !== "").map((
      cell,
    ) => cell || "index")
  );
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

/** A cell of CSV is text, or a list or a message written as JSON. */
function csvValue(text: string, where: string): unknown {
  if (!/^\s*(\[\s*(["'[{]|\])|\{\s*["'](role|bytes|path)["'])/.test(text)) return text;
  const json = parseJsonItem(where, text, z.unknown());
  if (json.error === undefined) return json.value;
  // Read as one text, a list of replies would be scored as a single reply, with its escapes in the code.
  if (
    /^\s*[[{]+\s*["'][^]*(<[!/a-z]|'bytes': b)[^]*[\]}]\s*$/i.test(text) &&
    !/'role': 'user'(?![^]*'assistant')/.test(text)
  ) {
    throw new ValidationError(
      `${where} holds a Python list or dict, which CSV cannot keep: save the table as JSONL or parquet`,
    );
  }
  return text;
}

/**
 * Reads a table into columns. Throws a ValidationError at the first bad row.
 *
 * @param keep gives what to hold of each cell
 * @param rows the rows to read, if not all of the files'
 */
export async function readTable<C extends Cell>(
  source: TableFiles,
  keep: (cell: FullCell) => C | Promise<C>,
  rows: AsyncIterable<Row> | Iterable<Row> = rowsOf(source.files),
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
  const filledOut = ({ name, cells }: Column<C>) => ({
    name,
    cells: Array.from({ length: rowCount }, (_, i) => cells[i]),
  });
  return { ...source, rowCount, columns: [...columns.values()].map(filledOut) };
}

export function withoutContent({ kind, value, hash }: FullCell): Cell {
  return { kind, value, hash };
}

/** The column that a flag names, in any letter case. Throws a ValidationError if there is none. */
export function namedColumn<C extends Cell>(table: Table<C>, name: string, flag: string): Column<C> {
  const found = findColumn(table, name);
  if (found) return found;
  const names = table.columns.map((column) => column.name);
  throw new ValidationError(
    `${flag} ${name}: ${table.path} has no such column.${didYouMean(name, names)} Its columns are ${
      nameSome(names, 30)
    }`,
  );
}

export function findColumn<C extends Cell>(
  { columns }: Pick<Table<C>, "columns">,
  name: string,
): Column<C> | undefined {
  return columns.find((column) => column.name === name) ??
    columns.find((column) => column.name.toLowerCase() === name.toLowerCase());
}

/** Whether any cell of a column is of one of these kinds. */
export function holds({ cells }: Column, ...kinds: CellKind[]): boolean {
  return cells.some((cell) => cell && kinds.includes(cell.kind));
}

/** Each cell as a text that is equal for equal contents; undefined where it has none. */
export function contentsOf({ cells }: Column): (string | undefined)[] {
  return cells.map((cell) => cell?.hash ?? (cell?.value === undefined ? undefined : `${cell.value}`));
}

/** The different values that a column has. */
export function valuesOf(column: Column): string[] {
  return [...new Set(contentsOf(column))].filter((value) => value !== undefined);
}

/** A row's short values, by column; undefined if it has none. */
export function fieldsOf(columns: readonly Column[], row: number): Record<string, Scalar> | undefined {
  const entries = columns.flatMap(({ name, cells }) => {
    const value = cells[row]?.value;
    return value === undefined || name.toLowerCase() === "id" || isPandasIndex(name) ? [] : [[name, value] as const];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
