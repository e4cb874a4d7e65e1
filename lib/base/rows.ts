import { Buffer } from "node:buffer";
import Papa from "papaparse";
import { z } from "zod";
import { ValidationError } from "./errors.ts";
import { inputBytes, inputName, readText } from "./input.ts";
import { checkItem, parseJsonItem, readJsonLines } from "./json-lines.ts";
import { clipped, nameSome } from "./text.ts";
import { isWorkbook, readSheets } from "./workbook.ts";

export interface RowOptions {
  /** Columns that are recognised in any letter case, and with spaces for underscores. The first marks the header. */
  known: string[];
  /** Those whose cells hold a JSON list, or else one item. */
  lists?: string[];
  /** Those whose cells keep the spaces around them. */
  verbatim?: string[];
  /** A workbook's sheet. Default: the only one with such a header. */
  sheet?: string;
}

/** Gives the index of the header among a table's first rows; -1 if there is none. */
type HeaderFinder = (rows: string[][]) => number;

const SEPARATORS = [",", ";", "\t", "|"];
/** How far down the header may be. */
const HEADER_ROWS = 50;

/**
 * Reads a user's table whole, as JSON lines, xlsx or CSV that a spreadsheet saved: with any usual separator, empty rows and
 * a title above the header. Cells are text, and empty ones are left out. Throws a ValidationError at the first bad row.
 */
export async function readRows<T>(
  path: string,
  schema: z.ZodType<T>,
  options: RowOptions,
): Promise<{ where: string; value: T }[]> {
  const bytes = inputBytes(path);
  const start: Uint8Array[] = [];
  const opening = () => Buffer.concat(start).toString().trimStart();
  for (let next; opening() === "" && !(next = await bytes.next()).done;) start.push(next.value);
  const all = (async function* () {
    yield* start;
    yield* bytes;
  })();
  const name = inputName(path);
  const isBook = isWorkbook(Buffer.concat(start));
  if (!isBook && options.sheet !== undefined) throw new ValidationError(`${name} is not a workbook, and has no sheets`);
  const isJson = /\.(jsonl?|ndjson)$/i.test(path) || !/\.[ct]sv$/i.test(path) && /^([[{]|$)/.test(opening());
  if (isJson && !isBook) return await readJsonLines(path, schema, all);
  const rows: { where: string; value: T }[] = [];
  const table = isBook ? chooseSheet(name, await readSheets(name, all), options) : csvTable(
    name,
    await readText(path, { bytes: all }),
    (top) => headerIn(top, options),
    (titles) =>
      `is neither JSON lines nor CSV with a column named ${options.known[0]}: ${options.known[0]} is missing from ` +
      `its first row, which has ${nameSome(titles.map((title) => clipped(title, 40)), 20)}`,
  );
  const { lists = [], verbatim = [] } = options;
  const header = table.top[table.headerRow].map((title) => knownName(title, options) ?? title.trim());
  const valueOf = (title: string, cell: string) => {
    if (!lists.includes(title)) return verbatim.includes(title) ? cell : cell.trim();
    const list = parseJsonItem(name, cell, z.array(z.unknown()));
    return list.error === undefined ? list.value : [cell.trim()];
  };
  forEachRow(table, header, (where, cells) => {
    const fields: Record<string, unknown> = {};
    for (const [title, cell] of cells) if (isFilled(cell)) fields[title] = valueOf(title, cell);
    const row = checkItem(where, fields, schema);
    if (row.error !== undefined) throw new ValidationError(`${where}: ${row.error}`);
    rows.push({ where, value: row.value });
  });
  return rows;
}

/** Cells as text. A sheet has no `delimiter`. */
interface Table {
  name: string;
  /** The rows in which the header is. */
  top: string[][];
  headerRow: number;
  each(take: (cells: string[], index: number) => void): void;
  delimiter?: string;
}

function knownName(title: string, { known }: RowOptions): string | undefined {
  return known.find((one) => one === title.trim().toLowerCase().replace(/[ -]/g, "_"));
}

function headerIn(rows: string[][], options: RowOptions): number {
  const isHeader = (row: string[]) => row.some((title) => knownName(title, options) === options.known[0]);
  return rows.slice(0, HEADER_ROWS).findIndex(isHeader);
}

/**
 * Reads CSV as {@link readRows} does, for a table whose columns are not known ahead. Cells are kept as they are, the
 * empty ones too.
 */
export async function readCsv(
  path: string,
  findHeader: HeaderFinder,
): Promise<{ where: string; values: Record<string, string> }[]> {
  const table = csvTable(
    path,
    await readText(path),
    findHeader,
    () => "has no row that names its columns: add a header",
  );
  // pandas writes its index as a first column without a title, and reads it back under this one.
  const header = table.top[table.headerRow].map((title, column) => title.trim() || (column === 0 ? "Unnamed: 0" : ""));
  const rows: { where: string; values: Record<string, string> }[] = [];
  forEachRow(table, header, (where, cells) => rows.push({ where, values: Object.fromEntries(cells) }));
  return rows;
}

/** @param lack what to say of a file in which no separator gives a header */
function csvTable(name: string, text: string, findHeader: HeaderFinder, lack: (firstRow: string[]) => string): Table {
  const lines = text.replace(/\r\n?/g, "\n");
  // Guessing from the data would take a prompt's commas for separators, so the widest header decides.
  const [best] = SEPARATORS.flatMap((delimiter) => {
    // Papa's fast mode splits the whole text first.
    const top = Papa.parse<string[]>(lines, { delimiter, preview: HEADER_ROWS, fastMode: false }).data;
    const headerRow = findHeader(top);
    return headerRow < 0 ? [] : { delimiter, top, headerRow };
  }).sort((a, b) => b.top[b.headerRow].length - a.top[a.headerRow].length);
  if (!best) throw new ValidationError(`${name} ${lack(lines.trimStart().split("\n", 1)[0].split(/[,;\t|]/))}`);
  const { delimiter } = best;
  const each: Table["each"] = (take) => {
    let index = 0;
    Papa.parse<string[]>(lines, {
      delimiter,
      step({ data, errors: [error] }) {
        if (error) throw new ValidationError(`${name}, row ${index + 1}: ${error.message}`);
        take(data, index++);
      },
    });
  };
  return { name, ...best, each };
}

function chooseSheet(name: string, sheets: Map<string, string[][]>, options: RowOptions): Table {
  const { sheet, known } = options;
  const fitting = [...sheets].filter(([title, rows]) =>
    title.toLowerCase() === (sheet ?? title).toLowerCase() && headerIn(rows, options) >= 0
  );
  if (fitting.length > 1) {
    throw new ValidationError(
      `${name} has several sheets with a column named ${known[0]} (${fitting.map(([title]) => title).join(", ")}). ` +
        "Keep one or, for ratings, name it as in FILE:SHEET!COLUMN",
    );
  }
  if (fitting.length === 0) {
    const lacked = `sheet ${sheet ? `${sheet} ` : ""}with a column named ${known[0]}`;
    throw new ValidationError(`${name} has no ${lacked}. It has ${[...sheets.keys()].join(", ")}`);
  }
  const [[title, rows]] = fitting;
  return {
    name: sheets.size > 1 ? `${name}, sheet ${title}` : name,
    top: rows,
    headerRow: headerIn(rows, options),
    each: (take) => rows.forEach(take),
  };
}

function isFilled(cell: string): boolean {
  return cell.trim() !== "";
}

/** Gives each row below the header that is not empty, as its cells under their columns' titles. */
function forEachRow(
  table: Table,
  header: string[],
  take: (where: string, cells: [title: string, cell: string][]) => void,
): void {
  const { name, headerRow, delimiter } = table;
  const repeated = header.find((title, i) => title !== "" && header.indexOf(title) < i);
  if (repeated) throw new ValidationError(`${name} has two columns named ${repeated}`);
  const columns = [...header.entries()].filter(([, title]) => title && title !== "__proto__");
  const prefix = `${name}, row `;
  table.each((cells, i) => {
    if (i <= headerRow || !cells.some(isFilled)) return;
    const where = prefix + (i + 1);
    if (delimiter && cells.findLastIndex(isFilled) >= header.length) {
      throw new ValidationError(
        `${where} has more cells than the header: put text with a ${JSON.stringify(delimiter)} in quotes`,
      );
    }
    take(where, columns.map(([column, title]) => [title, cells[column] ?? ""]));
  });
}
