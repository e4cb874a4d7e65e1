// Lists the input of `render`, which is code without ground truths: files, folders and tables of replies.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { reasonOf, ValidationError } from "../base/errors.ts";
import type { Reporter } from "../base/reporter.ts";
import { counted, listNames } from "../base/text.ts";
import { CODE_EXTENSIONS, codeText, isCodeName, languageFromName, stemOf } from "../render/code-names.ts";
import type { SourceLanguage } from "../render/extract-code.ts";
import { LIMITS, type RenderWindow } from "../render/settings.ts";
import { ambiguousColumns, quoted } from "./column-names.ts";
import { findKeys, type Key, ROW } from "./keys.ts";
import { chooseReplyColumns, replyCell } from "./reply-table.ts";
import type { Fields, InputOptions } from "./sample.ts";
import { type Column, namedColumn, readRows, readTable, rowFields, type Table, withoutContent } from "./table.ts";
import { findTable, isTableName, type TableFiles } from "./table-files.ts";
import { cellFile } from "./unpack-table.ts";
import { parseWindow } from "./window.ts";

/** Where an item's code came from. */
interface CodeOrigin {
  /** The file that holds the code, unless a table's cell does. */
  path?: string;
  /** For a table's row: its short fields, and all its values apart from the reply. */
  fields?: Fields;
  values?: Record<string, unknown>;
}

export type CodeInput =
  | CodeOrigin & {
    id: string;
    code: string;
    holds?: SourceLanguage;
    folder?: string;
    window?: RenderWindow;
    error?: undefined;
  }
  /** A problem with the input rather than the model's code, such as a line that is not JSON. */
  | { id: string | null; error: string };

export interface CodeInputs {
  /** The items' ids, in order. Items from a pipe are not known in advance, and are left out. */
  ids: string[];
  hasPipe: boolean;
  /** Reads the items one at a time. */
  read(): AsyncGenerator<CodeInput>;
}

export type CodeInputOptions = Pick<InputOptions, "predColumn" | "idColumn" | "split"> & { reporter: Reporter };

/** Which columns of a table to read. */
interface ColumnChoice {
  columns: Column[];
  idColumn?: string;
}

/** Lists the code at some paths (`-` is stdin). Throws a ValidationError for a missing, unusable or ambiguous path. */
export async function listCodeInputs(paths: readonly string[], options: CodeInputOptions): Promise<CodeInputs> {
  if (paths.filter((path) => path === "-").length > 1) throw new ValidationError("stdin can be read only once");
  const sources = paths.flatMap((path) => listSources(path, options));
  const tables = sources.filter((source) => typeof source !== "string");
  if (tables.length === 0 && (options.predColumn ?? options.idColumn) !== undefined) {
    const flag = options.predColumn === undefined ? "--id-column" : "--pred-column";
    throw new ValidationError(`${flag} applies only to tables, and every input is a code file`);
  }
  if (options.split !== undefined && !tables.some(({ split }) => split)) {
    throw new ValidationError(`--split ${options.split}: none of the inputs is a data set folder with that split`);
  }
  const isPipe = ({ path, files }: TableFiles) => path === "-" || !statSync(files[0]).isFile();
  const ids: string[] = [];
  const choices = new Map<TableFiles, ColumnChoice>();
  for (const source of sources) {
    if (typeof source === "string") ids.push(stemOf(source));
    else if (!isPipe(source)) {
      const table = await readTable(source, withoutContent, validRows(source));
      const choice = table.rowCount > 0 ? chooseColumns(table, options) : undefined;
      if (choice) {
        choices.set(source, choice);
        const key = choice.idColumn === undefined ? "row numbers" : `column "${choice.idColumn}"`;
        options.reporter.log("info", `${source.path}: replies from column ${quoted(choice.columns)}, ids from ${key}`);
      }
      for await (const { id, error } of readItems(source, options, choice)) if (error === undefined) ids.push(id);
    }
  }
  return {
    ids,
    hasPipe: tables.some(isPipe),
    async *read() {
      for (const source of sources) {
        if (typeof source === "string") yield readCodeFile(source);
        else yield* readItems(source, options, choices.get(source));
      }
    },
  };
}

/** Returns the code files or the table at a path. */
function listSources(path: string, { split, reporter }: CodeInputOptions): (string | TableFiles)[] {
  if (path === "-") return [{ path, files: [path] }];
  try {
    const stats = statSync(path);
    if (!stats.isDirectory()) {
      if (isCodeName(path)) return [path];
      if (isTableName(path) || !stats.isFile()) return [{ path, files: [path] }];
      throw new Error(`expected ${CODE_EXTENSIONS.join(", ")}, a folder of those, .jsonl, .csv or .parquet`);
    }
    const entries = readdirSync(path, { withFileTypes: true }).filter(({ name }) => !name.startsWith("."));
    const files = entries.filter((entry) => !entry.isDirectory() && isCodeName(entry.name)).map(({ name }) => name);
    const table = files.every((name) => /^readme\./i.test(name)) ? findTable(path, split) : undefined;
    if (table) return [table];
    const ignored = entries.filter((entry) =>
      entry.isDirectory() || /\.(jsonl|parquet|js|ts|vue|svelte)$/i.test(entry.name)
    );
    const names = listNames(ignored.map(({ name }) => name), 5);
    if (files.length === 0) {
      throw new Error(`it holds no ${CODE_EXTENSIONS.join(", ")} file${names && `, only ${names}`}`);
    }
    if (names) reporter.log("warn", `skipped ${counted(ignored.length, "entry", "entries")} of ${path}: ${names}`);
    return files.sort((a, b) => a.localeCompare(b, "en", { numeric: true })).map((name) => join(path, name));
  } catch (cause) {
    throw new ValidationError(`cannot render ${path}: ${reasonOf(cause)}`, { cause });
  }
}

/** Skips bad lines, so that they do not stop the choice of columns. `readItems` reports them later. */
async function* validRows({ files }: TableFiles) {
  for await (const row of readRows(files)) if (row.error === undefined) yield row;
}

function chooseColumns(table: Table, { predColumn, idColumn }: CodeInputOptions): ColumnChoice {
  const columns = chooseReplyColumns(table, { predColumn });
  if (idColumn === ROW) return { columns };
  if (idColumn !== undefined) return { columns, idColumn: namedColumn(table, idColumn, "--id-column").name };
  const keys = findKeys(table.columns.filter((column) => !columns.includes(column)));
  const withRole = (role: Key["role"]) => keys.filter((key) => key.role === role && !/^model/i.test(key.name));
  const withName = (name: string) => keys.filter((key) => key.name.toLowerCase() === name);
  const byPriority = [withName("custom_id"), withName("id"), withRole("id"), withRole("row number")];
  const idKeys = byPriority.find(({ length }) => length > 0) ?? [];
  if (new Set(idKeys.map(({ values }) => values.join())).size <= 1) return { columns, idColumn: idKeys[0]?.name };
  throw ambiguousColumns(table.path, "the id", idKeys, "--id-column");
}

/** Yields a table's items. Without `shared` columns, as on a pipe, the columns are chosen again for each row. */
async function* readItems(
  source: TableFiles,
  options: CodeInputOptions,
  shared?: ColumnChoice,
): AsyncGenerator<CodeInput> {
  let number = 0;
  for await (const row of readRows(source.files)) {
    const rowNumber = `${number++}`;
    if (row.error !== undefined) {
      yield { id: null, error: `${row.where}: ${row.error}` };
      continue;
    }
    const idIn = (column?: string) => row.cells.get(column ?? "")?.texts?.[0] || row.cells.get(column ?? "")?.value;
    try {
      const rowTable = await readTable({ ...source, path: "the row" }, withoutContent, [row]);
      const { columns, idColumn } = shared ?? chooseColumns(rowTable, options);
      const id = `${idIn(idColumn) ?? rowNumber}`;
      const cell = replyCell(row.cells, columns);
      if ("error" in cell) throw new ValidationError(cell.error);
      if (!cell.texts) throw new ValidationError(`${columns[0].name}: expected code, but found an image`);
      const window = parseWindow(rowFields(rowTable.columns, 0) ?? {}, id);
      const isBesideReply = (name: string) => !columns.some((column) => column.name === name);
      const fields = rowFields(rowTable.columns.filter(({ name }) => isBesideReply(name)), 0);
      const values = Object.fromEntries(Object.entries(row.values ?? {}).filter(([name]) => isBesideReply(name)));
      if (cell.kind === "code path") {
        yield Object.assign(readCodeFile(cellFile({ ...rowTable, ...source }, cell)!, id, window), { fields, values });
      } else for (const code of cell.texts) yield { id, code, window, fields, values };
    } catch (error) {
      if (!(error instanceof ValidationError)) throw error;
      const id = idIn(shared?.idColumn ?? "id");
      yield { id: id === undefined ? null : `${id}`, error: `${row.where}: ${error.message}` };
    }
  }
  if (number === 0 && source.path !== "-") {
    throw new ValidationError(`${source.path} holds no replies: expected lines of {id, code}`);
  }
}

/** Reads one file as an item. A file that can't be read gives an item with an `error`. */
export function readCodeFile(path: string, id = stemOf(path), window?: RenderWindow): CodeInput {
  try {
    // The renderer refuses all code over the limit in the same way, so a huge file need not be read.
    const code = statSync(path).size > 2 * LIMITS.codeBytes
      ? " ".repeat(LIMITS.codeBytes + 1)
      : codeText(readFileSync(path));
    return { id, code, holds: languageFromName(path), folder: dirname(path), path, window };
  } catch (error) {
    return { id, error: `cannot read ${path}: ${reasonOf(error)}` };
  }
}
