import { Buffer } from "node:buffer";
import Papa from "papaparse";
import { z } from "zod";
import { ValidationError } from "./errors.ts";
import { inputBytes, inputName, readText } from "./input.ts";
import { checkItem, parseJsonItem, readJsonLines } from "./json-lines.ts";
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
  const table = isBook
    ? chooseSheet(name, await readSheets(name, all), options)
    : csvTable(name, await readText(path, { bytes: all }), options);
  forEachRow(table, options, (where, fields) => {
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

function csvTable(name: string, text: string, options: RowOptions): Table {
  const lines = text.replace(/\r\n?/g, "\n");
  // Papa's fast mode splits the whole text first.
  const topUnder = (delimiter: string) =>
    Papa.parse<string[]>(lines, { delimiter, preview: HEADER_ROWS, fastMode: false }).data;
  // Guessing from the data would take a prompt's commas for separators, so the header decides.
  const delimiter = SEPARATORS.find((separator) => headerIn(topUnder(separator), options) >= 0);
  if (!delimiter) {
    throw new ValidationError(`${name} is neither JSON lines nor CSV with a column named ${options.known[0]}`);
  }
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
  return { name, top: topUnder(delimiter), each, delimiter };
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
  return { name: sheets.size > 1 ? `${name}, sheet ${title}` : name, top: rows, each: (take) => rows.forEach(take) };
}

function forEachRow(table: Table, options: RowOptions, take: (where: string, fields: object) => void): void {
  const { name, top, delimiter } = table;
  const { lists = [], verbatim = [] } = options;
  const first = headerIn(top, options);
  const header = top[first].map((title) => knownName(title, options) ?? title.trim());
  const repeated = header.find((title, i) => title !== "" && header.indexOf(title) < i);
  if (repeated) throw new ValidationError(`${name} has two columns named ${repeated}`);
  const isFilled = (cell: string) => cell.trim() !== "";
  const valueOf = (title: string, cell: string) => {
    if (!lists.includes(title)) return verbatim.includes(title) ? cell : cell.trim();
    const list = parseJsonItem(name, cell, z.array(z.unknown()));
    return list.error === undefined ? list.value : [cell.trim()];
  };
  const prefix = `${name}, row `;
  table.each((cells, i) => {
    if (i <= first || !cells.some(isFilled)) return;
    const where = prefix + (i + 1);
    if (delimiter && cells.findLastIndex(isFilled) >= header.length) {
      throw new ValidationError(
        `${where} has more cells than the header: put text with a ${JSON.stringify(delimiter)} in quotes`,
      );
    }
    const fields: Record<string, unknown> = {};
    header.forEach((title, column) => {
      if (title && title !== "__proto__" && cells[column]?.trim()) fields[title] = valueOf(title, cells[column]);
    });
    take(where, fields);
  });
}
