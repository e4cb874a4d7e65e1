// Code without ground truths, as `render` takes it: files, folders, and tables of replies.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { reasonOf, ValidationError } from "../base/errors.ts";
import type { Reporter } from "../base/reporter.ts";
import { counted, nameSome } from "../base/text.ts";
import { CODE_EXTENSIONS, codeText, holdsOf, isCodeName, stemOf } from "../render/code-names.ts";
import type { Holds } from "../render/extract-code.ts";
import { LIMITS, type RenderWindow } from "../render/settings.ts";
import { quoted } from "./column-names.ts";
import { type Key, keysOf, ROW } from "./keys.ts";
import { chooseReplyColumns, replyCell } from "./reply-table.ts";
import type { InputOptions } from "./sample.ts";
import {
  type Column,
  fieldsOf,
  namedColumn,
  readTable,
  type Row,
  rowsOf,
  type Table,
  withoutContent,
} from "./table.ts";
import { findTable, isTableName, type TableFiles } from "./table-files.ts";
import { fileOf } from "./unpack-table.ts";
import { windowOf } from "./window.ts";

export type CodeInput =
  | { id: string; code: string; holds?: Holds; folder?: string; window?: RenderWindow; error?: undefined }
  /** Something that is not the model's doing, such as a line that is not JSON. */
  | { id: string | null; error: string };

export interface CodeInputs {
  /** Every item's id, in order, but for those of a pipe, which are not known ahead. */
  ids: string[];
  hasPipe: boolean;
  /** The items, each read when its turn comes. */
  read(): AsyncGenerator<CodeInput>;
}

export type CodeInputOptions = Pick<InputOptions, "predColumn" | "idColumn" | "split"> & { reporter: Reporter };

/** Which columns of a table to read. */
interface Choice {
  columns: Column[];
  idColumn?: string;
}

/** Lists what some paths hold; `-` is stdin. Throws a ValidationError for one that is absent, of no use, or ambiguous. */
export async function listCodeInputs(paths: readonly string[], options: CodeInputOptions): Promise<CodeInputs> {
  if (paths.filter((path) => path === "-").length > 1) throw new ValidationError("stdin can be read only once");
  const sources = paths.flatMap((path) => sourcesIn(path, options));
  const tables = sources.filter((source) => typeof source !== "string");
  const flag = (["predColumn", "idColumn"] as const).find((name) => options[name] !== undefined);
  if (flag && tables.length === 0) {
    throw new ValidationError(`--${flag.replace("C", "-c")} is for a table, and these are all files of code`);
  }
  if (options.split !== undefined && !tables.some(({ split }) => split)) {
    throw new ValidationError(`--split ${options.split}: no input is a data set's folder with that split`);
  }
  const isPipe = ({ path, files }: TableFiles) => path === "-" || !statSync(files[0]).isFile();
  const ids: string[] = [];
  const choices = new Map<TableFiles, Choice>();
  for (const source of sources) {
    if (typeof source === "string") ids.push(stemOf(source));
    else if (!isPipe(source)) {
      const table = await readTable(source, withoutContent, soundRows(source));
      const choice = table.rowCount > 0 ? choose(table, options) : undefined;
      if (choice) {
        choices.set(source, choice);
        const key = choice.idColumn === undefined ? "their rows' numbers" : `"${choice.idColumn}"`;
        options.reporter.log(
          "info",
          `${source.path}: the replies are the column ${quoted(choice.columns)}, named by ${key}`,
        );
      }
      for await (const { id, error } of itemsOf(source, options, choice)) if (error === undefined) ids.push(id);
    }
  }
  return {
    ids,
    hasPipe: tables.some(isPipe),
    async *read() {
      for (const source of sources) {
        if (typeof source === "string") yield readCodeFile(source);
        else yield* itemsOf(source, options, choices.get(source));
      }
    },
  };
}

/** The files of code, or the table, that a path stands for. */
function sourcesIn(path: string, { split, reporter }: CodeInputOptions): (string | TableFiles)[] {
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
    const others = entries.filter((entry) =>
      entry.isDirectory() || /\.(jsonl|parquet|js|ts|vue|svelte)$/i.test(entry.name)
    )
      .map(({ name }) => name);
    if (files.length === 0) {
      throw new Error(
        `it holds no ${CODE_EXTENSIONS.join(", ")} file${others.length > 0 ? `, only ${nameSome(others, 5)}` : ""}`,
      );
    }
    if (others.length > 0) {
      reporter.log(
        "warn",
        `leaving out ${counted(others.length, "entry", "entries")} of ${path}: ${nameSome(others, 5)}`,
      );
    }
    return files.sort((a, b) => a.localeCompare(b, "en", { numeric: true })).map((name) => join(path, name));
  } catch (cause) {
    throw new ValidationError(`cannot render ${path}: ${reasonOf(cause)}`, { cause });
  }
}

/** A bad line costs only itself, and is reported in its turn. */
async function* soundRows({ files }: TableFiles): AsyncGenerator<Row> {
  for await (const row of rowsOf(files)) if (row.error === undefined) yield row;
}

function choose(table: Table, { predColumn, idColumn }: CodeInputOptions): Choice {
  const columns = chooseReplyColumns(table, { predColumn });
  if (idColumn === ROW) return { columns };
  if (idColumn !== undefined) return { columns, idColumn: namedColumn(table, idColumn, "--id-column").name };
  const keys = keysOf(table.columns.filter((column) => !columns.includes(column)));
  const withRole = (role: Key["role"]) => keys.filter((key) => key.role === role && !/^model/i.test(key.name));
  const found = [
    ...["custom_id", "id"].map((usual) => keys.filter(({ name }) => name.toLowerCase() === usual)),
    withRole("id"),
    withRole("row number"),
  ]
    .find(({ length }) => length > 0) ?? [];
  if (new Set(found.map(({ values }) => values.join())).size <= 1) return { columns, idColumn: found[0]?.name };
  throw new ValidationError(
    `${table.path} has several columns that could be the id (${quoted(found)}): choose one with --id-column`,
  );
}

/** @param shared the whole table's columns. Without it, as on a pipe, they are chosen for each row. */
async function* itemsOf(source: TableFiles, options: CodeInputOptions, shared?: Choice): AsyncGenerator<CodeInput> {
  let number = 0;
  for await (const row of rowsOf(source.files)) {
    const place = `${number++}`;
    if (row.error !== undefined) {
      yield { id: null, error: `${row.where}: ${row.error}` };
      continue;
    }
    const idIn = (column?: string) => row.cells.get(column ?? "")?.texts?.[0] || row.cells.get(column ?? "")?.value;
    try {
      const alone = await readTable({ ...source, path: "the row" }, withoutContent, [row]);
      const { columns, idColumn } = shared ?? choose(alone, options);
      const id = `${idIn(idColumn) ?? place}`;
      const cell = replyCell(row.cells, columns);
      if ("error" in cell) throw new ValidationError(cell.error);
      if (!cell.texts) throw new ValidationError(`${columns[0].name}: expected code, and this is an image`);
      const window = windowOf(fieldsOf(alone.columns, 0) ?? {}, id);
      if (cell.kind === "code path") yield readCodeFile(fileOf({ ...alone, ...source }, cell)!, id, window);
      else for (const code of cell.texts) yield { id, code, window };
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

function readCodeFile(path: string, id = stemOf(path), window?: RenderWindow): CodeInput {
  try {
    // Any text over the limit is refused alike, so a huge file need not be read.
    const code = statSync(path).size > 2 * LIMITS.codeBytes
      ? " ".repeat(LIMITS.codeBytes + 1)
      : codeText(readFileSync(path));
    return { id, code, holds: holdsOf(path), folder: dirname(path), window };
  } catch (error) {
    return { id, error: `cannot read ${path}: ${reasonOf(error)}` };
  }
}
