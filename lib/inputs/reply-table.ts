// Predictions that are the rows of a table.
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { counted, nameSome } from "../base/text.ts";
import type { FullCell } from "./cells.ts";
import {
  isCodeColumnName,
  isIdName,
  isModelName,
  isPromptName,
  isReferenceName,
  isReplyName,
  quoted,
} from "./column-names.ts";
import { type KeyedSide, keysOf } from "./keys.ts";
import type { InputOptions, Prediction } from "./sample.ts";
import {
  type Column,
  contentsOf,
  fieldsOf,
  findColumn,
  holds,
  namedColumn,
  readTable,
  rowsOf,
  type Table,
  valuesOf,
  withoutContent,
} from "./table.ts";
import { isSameTable, type TableFiles } from "./table-files.ts";
import { fileOf, unpackTable } from "./unpack-table.ts";

export interface ReplyTable extends KeyedSide {
  table: Table;
  /** The column of the replies, or several if no row has more than one of them. */
  columns: Column[];
  notes: string[];
}

interface ChoiceOptions {
  predColumn?: string;
  /** The ground truths' table, whose own columns are no replies. */
  dataSet?: Table;
}

/** Reads a table's columns and chooses the replies'. Throws a ValidationError if none fits, or if several do. */
export async function readReplyTable(source: TableFiles, options: ChoiceOptions): Promise<ReplyTable> {
  const table = await readTable(source, withoutContent);
  const { path, rowCount } = table;
  if (rowCount === 0) throw new ValidationError(`${path} holds no replies: expected lines of {id, code}`);
  const model = table.columns.find((column) => isModelName(column.name) && valuesOf(column).length > 1);
  if (model) {
    throw new ValidationError(
      `${path} holds the replies of several models ("${model.name}" is ${nameSome(valuesOf(model), 5)}), ` +
        "which must not share a mean. Write a file for each model, and score each as a run",
    );
  }
  const columns = chooseReplyColumns(table, options);
  const others = table.columns.filter((column) => !columns.includes(column));
  const unused = others.filter((column) => holds(column, "page", "code", "prose") && !isIdName(column.name));
  return {
    path,
    rowCount,
    table,
    columns,
    // A second column of the same replies would pair a perfect copy by its content.
    keys: keysOf(others.filter((column) => !isReplyName(column.name) || isIdName(column.name))),
    notes: unused.length > 0 ? [`Passed over among the predictions: ${quoted(unused)}`] : [],
  };
}

/** The column that holds the replies. There are several only where each row has one of them. */
export function chooseReplyColumns(table: Table, { predColumn, dataSet }: ChoiceOptions): Column[] {
  if (predColumn !== undefined) return [namedColumn(table, predColumn, "--pred-column")];
  if (isJudgeOutput(table)) return [findColumn(table, "raw")!];

  // One table may hold both sides, and then only its name tells a column of replies.
  const isOneTable = dataSet !== undefined && isSameTable(table, dataSet);
  const isOwn = (column: Column) => isOneTable ? isReplyName(column.name) : !isCarriedOver(column, dataSet);
  const usable = table.columns.filter((column) =>
    !isPromptName(column.name) && !isReferenceName(column.name) && isOwn(column)
  );
  const isNamed = ({ name }: Column) => isReplyName(name);
  const hasCode = (column: Column) => holds(column, "page", "code");
  const hasFiles = (column: Column) => holds(column, "image", "image path", "code path");
  // A column of nothing but refusals or blanks is a reply too, and then the code beside it is not.
  const mayBeRefusals = (column: Column) =>
    isNamed(column) || isCodeColumnName(column.name)
      ? !holds(column, "integer", "other") || holds(column, "prose")
      : holds(column, "prose") && !isIdName(column.name) && !isErrorName(column.name);

  const coded = usable.filter((column) => hasCode(column) || isNamed(column) && hasFiles(column));
  const rivals = usable.filter((column) => !coded.includes(column) && !hasFiles(column) && mayBeRefusals(column));
  const named = rivals.filter((column) => isNamed(column) || isCodeColumnName(column.name));
  const files = usable.filter(hasFiles);
  const found = withoutCopies(
    coded.some(isNamed)
      ? [...coded, ...named.filter((column) => holds(column, "prose", "blank"))]
      : coded.length > 0
      ? [...coded, ...rivals]
      : named.length > 0
      ? named
      : [...rivals, ...files],
  );
  const isOnePerRow = Array.from({ length: table.rowCount }, (_, row) => found.filter(({ cells }) => cells[row]))
    .every(({ length }) => length <= 1);
  if (found.length > 0 && isOnePerRow) return found;
  throw new ValidationError(
    found.length > 0
      ? `${table.path} has several columns that could be the reply (${quoted(found)}): choose one with --pred-column`
      : `${table.path} has no column of replies, other than what is the data set's own. Its columns are ${
        nameSome(table.columns.map(({ name }) => name), 30) || "none"
      }; --pred-column names one`,
  );
}

/** `uieval judge` writes the model's whole text as `raw`, beside the parts that it read from it. */
function isJudgeOutput(table: Table): boolean {
  return ["raw", "parse_mode"].every((name) => findColumn(table, name));
}

function isApiOutput(table: Table): boolean {
  return isJudgeOutput(table) || findColumn(table, "custom_id") !== undefined;
}

function isErrorName(column: string): boolean {
  return /(^|\.)error\b/i.test(column);
}

/** What a row says of why it has no reply; undefined if nothing. */
function failureIn({ columns }: Table, row: number): string | undefined {
  for (const { name, cells } of columns) {
    const { value, hash } = cells[row] ?? {};
    if (isErrorName(name) && (value || hash) || /^(errored|expired|canceled)$/.test(`${value}`)) {
      return `${value ?? name}`;
    }
  }
}

/** Whether a column is the data set's, under the same name. */
function isCarriedOver(column: Column, dataSet?: Table): boolean {
  const original = dataSet && findColumn(dataSet, column.name);
  const known = new Set(original ? contentsOf(original) : []);
  const values = valuesOf(column);
  return values.length > 0 && values.every((value) => known.has(value));
}

function withoutCopies(columns: Column[]): Column[] {
  return [
    ...groupBy(columns, (column) => JSON.stringify(column.cells.map((cell) => cell && [cell.hash, cell.value])))
      .values(),
  ]
    .map(([first]) => first);
}

/** The cell that holds a row's replies, or why it has none. */
export function replyCell(cells: Map<string, FullCell>, columns: readonly Column[]): FullCell | { error: string } {
  const name = columns.find((column) => cells.has(column.name))?.name;
  if (name === undefined) {
    return { error: `${columns[0].name}: missing. The row has ${nameSome([...cells.keys()]) || "nothing"}` };
  }
  const cell = cells.get(name)!;
  return cell.texts || cell.bytes ? cell : { error: `${name}: expected text, a list of texts or chat messages` };
}

/** Each row's predictions, of which a list of replies gives several. Throws a ValidationError for a row without any. */
export async function readReplies(
  { table, columns }: ReplyTable,
  { env }: Pick<InputOptions, "env">,
): Promise<Prediction[][]> {
  const unpacked = columns.some((column) => holds(column, "image")) ? await unpackTable(table, env) : undefined;
  // A reply that is all one file's name is still a reply, among others that are not.
  const namesFiles = !columns.some((column) => holds(column, "page", "code", "prose"));
  const others = table.columns.filter((column) => !columns.includes(column));
  const rows: Prediction[][] = [];
  for await (const row of rowsOf(table.files)) {
    const cell = row.error === undefined ? replyCell(row.cells, columns) : row;
    const fields = fieldsOf(others, rows.length);
    // Only an API's own record says for certain that the request failed, and not the model.
    const failure = "error" in cell || cell.kind === "blank" && isApiOutput(table)
      ? failureIn(table, rows.length)
      : undefined;
    if (failure) {
      rows.push([{ source: null, fields, error: `the request for this reply failed (${failure})` }]);
      continue;
    }
    if ("error" in cell) throw new ValidationError(`${row.where}: ${cell.error}`);
    const stored = unpacked && columns.map(({ name }) => findColumn(unpacked, name)?.cells[rows.length]).find(Boolean);
    const path = namesFiles ? fileOf(unpacked ?? table, stored ?? cell) : undefined;
    if (path) rows.push([{ source: path, fields }]);
    else if (
      cell.kind === "blank" && columns.some((column) => namesFiles && holds(column, "image", "image path", "code path"))
    ) {
      rows.push([{ source: null, fields }]);
    } else rows.push((cell.texts ?? [""]).map((code) => ({ source: { code }, fields })));
  }
  return rows;
}

/** What a reader of the means should know about a table's replies, once each row has its ground truth. */
export function replyCaveats({ table, columns }: ReplyTable, truthRows: (number | undefined)[]): string[] {
  const caveats: string[] = [];
  const errors = table.columns.filter(({ name }) => isErrorName(name));
  const failed = [...truthRows.keys()].filter((row) =>
    columns.some(({ cells }) => cells[row]?.kind === "blank") &&
    errors.some(({ cells }) => cells[row]?.hash ?? cells[row]?.value)
  );
  if (failed.length > 0 && !isApiOutput(table)) {
    caveats.push(
      `${counted(failed.length, "empty reply", "empty replies")} with an "${errors[0].name}" count as missing, ` +
        "though the request may have failed and not the model",
    );
  }
  const groups = [...groupBy(truthRows.keys(), (row) => truthRows[row]).values()].filter(({ length }) => length > 1);
  const largest = groups.reduce((most, { length }) => Math.max(most, length), 0);
  const label = groups.length > 1 && table.columns.find((column) => {
    const values = contentsOf(column);
    return !columns.includes(column) && holds(column, "word", "prose") && valuesOf(column).length === largest &&
      groups.every((rows) => new Set(rows.map((row) => values[row])).size === rows.length) &&
      column.cells.every((cell) => cell?.value !== undefined);
  });
  if (label) {
    caveats.push(`Replies that differ in "${label.name}" (${nameSome(valuesOf(label), 5)}) are candidates in one mean`);
  }
  return caveats;
}
