import { Buffer } from "node:buffer";
import Papa from "papaparse";
import { z } from "zod";
import { ValidationError } from "./errors.ts";
import { inputBytes, inputName, readText } from "./input.ts";
import { checkItem, parseJsonItem, readJsonLines } from "./json-lines.ts";
import { listNames, truncate } from "./text.ts";
import { isWorkbook, readSheets } from "./workbook.ts";

export interface RowOptions {
  /** Column names, matched in any case and with spaces for underscores. The first identifies the header row. */
  known: string[];
  /** Columns whose cells hold a JSON list. Any other text in them becomes a list of one item. */
  lists?: string[];
  /** Columns whose cells are not trimmed. */
  verbatim?: string[];
  /** The workbook sheet to read. By default, the only sheet that has a matching header. */
  sheet?: string;
}

/** Returns the index of the header among a table's first rows, or -1 if there is none. */
type HeaderFinder = (rows: string[][]) => number;

const SEPARATORS = [",", ";", "\t", "|"];
/** The header must be within this many rows of the top. */
const MAX_HEADER_ROW = 50;

/**
 * Reads a user's whole table from JSONL, xlsx or CSV. A CSV may have any common separator, empty rows, and a title
 * above the header. Cells are read as text, and empty cells are omitted. Throws a ValidationError at the first invalid
 * row.
 */
export async function readRows<T>(
  path: string,
  schema: z.ZodType<T>,
  options: RowOptions,
): Promise<{ where: string; value: T }[]> {
  // Peek at the first bytes to detect the format. Stdin can be read only once, so `all` replays them.
  const bytes = inputBytes(path);
  const start: Uint8Array[] = [];
  const opening = () => Buffer.concat(start).toString().trimStart();
  for (let next; opening() === "" && !(next = await bytes.next()).done;) start.push(next.value);
  const all = (async function* () {
    yield* start;
    yield* bytes;
  })();
  const name = inputName(path);
  const isSpreadsheet = isWorkbook(Buffer.concat(start));
  if (!isSpreadsheet && options.sheet !== undefined) {
    throw new ValidationError(`${name} is not a workbook, and has no sheets`);
  }
  const looksLikeJson = !/\.[ct]sv$/i.test(path) && /^([[{]|$)/.test(opening());
  if (!isSpreadsheet && (looksLikeJson || /\.(jsonl?|ndjson)$/i.test(path))) {
    return await readJsonLines(path, schema, all);
  }
  const rows: { where: string; value: T }[] = [];
  const describeNoHeader = (titles: string[]) =>
    `is neither JSON lines nor CSV with a column named ${options.known[0]}: ${options.known[0]} is missing from ` +
    `its first row, which has ${listNames(titles.map((title) => truncate(title, 40)), 20)}`;
  const table = isSpreadsheet
    ? chooseSheet(name, await readSheets(name, all), options)
    : csvTable(name, await readText(path, { bytes: all }), (top) => findHeaderRow(top, options), describeNoHeader);
  const { lists = [], verbatim = [] } = options;
  const header = table.top[table.headerRow].map((title) => knownName(title, options) ?? title.trim());
  const parseCell = (title: string, cell: string) => {
    if (!lists.includes(title)) return verbatim.includes(title) ? cell : cell.trim();
    const list = parseJsonItem(name, cell, z.array(z.unknown()));
    return list.error === undefined ? list.value : [cell.trim()];
  };
  forEachRow(table, header, (where, cells) => {
    const fields: Record<string, unknown> = {};
    for (const [title, cell] of cells) if (isFilled(cell)) fields[title] = parseCell(title, cell);
    const row = checkItem(where, fields, schema);
    if (row.error !== undefined) throw new ValidationError(`${where}: ${row.error}`);
    rows.push({ where, value: row.value });
  });
  return rows;
}

/** A CSV file or a workbook sheet, with its cells as text. Only a CSV file has a `delimiter`. */
interface Table {
  name: string;
  /** The first rows, which include the header. */
  top: string[][];
  headerRow: number;
  each(visit: (cells: string[], index: number) => void): void;
  delimiter?: string;
}

function knownName(title: string, { known }: RowOptions): string | undefined {
  return known.find((column) => column === title.trim().toLowerCase().replace(/[ -]/g, "_"));
}

function findHeaderRow(rows: string[][], options: RowOptions): number {
  const isHeader = (row: string[]) => row.some((title) => knownName(title, options) === options.known[0]);
  return rows.slice(0, MAX_HEADER_ROW).findIndex(isHeader);
}

/** Reads a CSV file whose columns are not known in advance. Cells are not trimmed, and empty cells are kept. */
export async function readCsv(
  path: string,
  findHeader: HeaderFinder,
): Promise<{ where: string; values: Record<string, string> }[]> {
  const describeNoHeader = () => "has no header row: add one that names the columns";
  const table = csvTable(path, await readText(path), findHeader, describeNoHeader);
  // pandas writes its index as an untitled first column, and names it "Unnamed: 0" when reading it back.
  const header = table.top[table.headerRow].map((title, column) => title.trim() || (column === 0 ? "Unnamed: 0" : ""));
  const rows: { where: string; values: Record<string, string> }[] = [];
  forEachRow(table, header, (where, cells) => rows.push({ where, values: Object.fromEntries(cells) }));
  return rows;
}

/** Parses CSV text. `describeNoHeader` words the error for a file in which no separator yields a header. */
function csvTable(
  name: string,
  text: string,
  findHeader: HeaderFinder,
  describeNoHeader: (firstRow: string[]) => string,
): Table {
  const lines = text.replace(/\r\n?/g, "\n");
  // Choose the separator that gives the widest header. Guessing from the data would trip on commas in prompts.
  const [best] = SEPARATORS.flatMap((delimiter) => {
    // Papa's fast mode would split the whole text, not just the preview.
    const top = Papa.parse<string[]>(lines, { delimiter, preview: MAX_HEADER_ROW, fastMode: false }).data;
    const headerRow = findHeader(top);
    return headerRow < 0 ? [] : { delimiter, top, headerRow };
  }).sort((a, b) => b.top[b.headerRow].length - a.top[a.headerRow].length);
  if (!best) {
    throw new ValidationError(`${name} ${describeNoHeader(lines.trimStart().split("\n", 1)[0].split(/[,;\t|]/))}`);
  }
  const { delimiter } = best;
  const each: Table["each"] = (visit) => {
    let index = 0;
    Papa.parse<string[]>(lines, {
      delimiter,
      step({ data, errors: [error] }) {
        if (error) throw new ValidationError(`${name}, row ${index + 1}: ${error.message}`);
        visit(data, index++);
      },
    });
  };
  return { name, ...best, each };
}

function chooseSheet(name: string, sheets: Map<string, string[][]>, options: RowOptions): Table {
  const { sheet, known } = options;
  const matching = [...sheets].filter(([title, rows]) =>
    title.toLowerCase() === (sheet ?? title).toLowerCase() && findHeaderRow(rows, options) >= 0
  );
  if (matching.length > 1) {
    throw new ValidationError(
      `${name} has several sheets with a column named ${known[0]} (${matching.map(([title]) => title).join(", ")}). ` +
        "Keep one or, for ratings, name it as in FILE:SHEET!COLUMN",
    );
  }
  if (matching.length === 0) {
    const expected = `sheet ${sheet ? `${sheet} ` : ""}with a column named ${known[0]}`;
    throw new ValidationError(`${name} has no ${expected}. It has ${[...sheets.keys()].join(", ")}`);
  }
  const [[title, rows]] = matching;
  return {
    name: sheets.size > 1 ? `${name}, sheet ${title}` : name,
    top: rows,
    headerRow: findHeaderRow(rows, options),
    each: (visit) => rows.forEach(visit),
  };
}

function isFilled(cell: string): boolean {
  return cell.trim() !== "";
}

/** Calls `visit` for each non-empty row below the header, with each cell paired with its column's title. */
function forEachRow(
  table: Table,
  header: string[],
  visit: (where: string, cells: [title: string, cell: string][]) => void,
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
    visit(where, columns.map(([column, title]) => [title, cells[column] ?? ""]));
  });
}
