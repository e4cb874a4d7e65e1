// Reads predictions that are the rows of a table.
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { counted, listNames } from "../base/text.ts";
import type { FullCell } from "./cells.ts";
import {
  ambiguousColumns,
  isCodeColumnName,
  isIdName,
  isModelName,
  isPromptName,
  isReferenceName,
  isReplyName,
  isStepsName,
  quoted,
} from "./column-names.ts";
import { findKeys, type KeyedSide } from "./keys.ts";
import type { InputOptions, Prediction } from "./sample.ts";
import {
  cellValues,
  type Column,
  describeColumns,
  distinctValues,
  findColumn,
  holds,
  namedColumn,
  readRows,
  readTable,
  rowFields,
  type Table,
  withoutContent,
} from "./table.ts";
import { isSameTable, type TableFiles } from "./table-files.ts";
import { cellFile, unpackTable } from "./unpack-table.ts";

export interface ReplyTable extends KeyedSide {
  table: Table;
  /** The column of the replies, or several if no row has more than one of them. */
  columns: Column[];
  notes: string[];
}

interface ChoiceOptions {
  predColumn?: string;
  /** The table of ground truths. Columns copied from it are not replies. */
  dataSet?: Table;
}

/** Reads a table and chooses its reply column. Throws a ValidationError if no column fits, or several do. */
export async function readReplyTable(source: TableFiles, options: ChoiceOptions): Promise<ReplyTable> {
  const table = await readTable(source, withoutContent);
  const { path, rowCount } = table;
  if (rowCount === 0) throw new ValidationError(`${path} holds no replies: expected lines of {id, code}`);
  const model = table.columns.find((column) => isModelName(column.name) && distinctValues(column).length > 1);
  if (model) {
    throw new ValidationError(
      `${path} holds the replies of several models ("${model.name}" is ${listNames(distinctValues(model), 5)}), ` +
        "which cannot be averaged together. Write one file for each model, and score them separately",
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
    // Exclude other reply columns, or a reply that equals a ground truth would be paired by its content.
    keys: findKeys(others.filter((column) => !isReplyName(column.name) || isIdName(column.name))),
    notes: unused.length > 0 ? [`Ignored prediction columns: ${quoted(unused)}`] : [],
  };
}

/** Chooses the column of replies. Returns several columns only if no row has more than one of them. */
export function chooseReplyColumns(table: Table, { predColumn, dataSet }: ChoiceOptions): Column[] {
  if (predColumn !== undefined) return [namedColumn(table, predColumn, "--pred-column")];
  if (isJudgeOutput(table)) return [findColumn(table, "raw")!];
  if (isGenerateOutput(table)) return [findColumn(table, "reply")!];

  // If one table holds both sides, only the name can identify a reply column.
  const isOneTable = dataSet !== undefined && isSameTable(table, dataSet);
  const mayBeModelOutput = (column: Column) => isOneTable ? isReplyName(column.name) : !isCarriedOver(column, dataSet);
  const usable = table.columns.filter((column) =>
    !isPromptName(column.name) && !isReferenceName(column.name) && !isStepsName(column.name) && mayBeModelOutput(column)
  );
  const isNamed = ({ name }: Column) => isReplyName(name);
  const hasCode = (column: Column) => holds(column, "page", "code");
  const hasFiles = (column: Column) => holds(column, "image", "image path", "code path");
  // A column of nothing but refusals or blanks may be the reply, in which case the code beside it is not.
  const mayBeRefusals = (column: Column) =>
    isNamed(column) || isCodeColumnName(column.name)
      ? !holds(column, "integer", "other") || holds(column, "prose")
      : holds(column, "prose") && !isIdName(column.name) && !isErrorName(column.name);

  const codeColumns = usable.filter((column) => hasCode(column) || isNamed(column) && hasFiles(column));
  const textColumns = usable.filter((column) =>
    !codeColumns.includes(column) && !hasFiles(column) && mayBeRefusals(column)
  );
  const namedText = textColumns.filter((column) => isNamed(column) || isCodeColumnName(column.name));
  let fitting: Column[];
  if (codeColumns.some(isNamed)) {
    fitting = [
      ...codeColumns,
      ...namedText.filter((text) => holds(text, "prose", "blank")),
    ];
  } else if (codeColumns.length > 0) fitting = [...codeColumns, ...textColumns];
  else fitting = namedText.length > 0 ? namedText : [...textColumns, ...usable.filter(hasFiles)];

  const columns = withoutCopies(fitting);
  if (columns.length === 0) {
    const problem = `${table.path} has no column of replies, apart from any copied from the data set`;
    throw new ValidationError(`${problem}. Name one with --pred-column. ${describeColumns(table)}`);
  }
  const isOnePerRow = columns[0].cells.every((_, row) => columns.filter(({ cells }) => cells[row]).length <= 1);
  if (isOnePerRow) return columns;
  throw ambiguousColumns(table.path, "the reply", columns, "--pred-column");
}

/** `uieval judge` writes the model's whole text as `raw`, beside the fields parsed from it. */
function isJudgeOutput(table: Table): boolean {
  return ["raw", "parse_mode"].every((name) => findColumn(table, name));
}

function isGenerateOutput(table: Table): boolean {
  return ["reply", "round", "prompt_sha256"].every((name) => findColumn(table, name));
}

function isApiOutput(table: Table): boolean {
  return isJudgeOutput(table) || isGenerateOutput(table) || findColumn(table, "custom_id") !== undefined;
}

function isErrorName(column: string): boolean {
  return /(^|\.)error\b/i.test(column);
}

/** Returns the error or failed status that a row records, if any. */
function failureIn({ columns }: Table, row: number): string | undefined {
  for (const { name, cells } of columns) {
    const { value, hash } = cells[row] ?? {};
    if (isErrorName(name) && (value || hash) || /^(errored|expired|canceled)$/.test(`${value}`)) {
      return `${value ?? name}`;
    }
  }
}

/** Tests whether a column was copied from the data set's column of the same name. */
function isCarriedOver(column: Column, dataSet?: Table): boolean {
  const original = dataSet && findColumn(dataSet, column.name);
  const known = new Set(original ? cellValues(original) : []);
  const values = distinctValues(column);
  return values.length > 0 && values.every((value) => known.has(value));
}

function withoutCopies(columns: Column[]): Column[] {
  const content = ({ cells }: Column) => JSON.stringify(cells.map((cell) => cell && [cell.hash, cell.value]));
  return [...groupBy(columns, content).values()].map(([first]) => first);
}

/** Returns the cell that holds a row's replies, or the reason that there is none. */
export function replyCell(cells: Map<string, FullCell>, columns: readonly Column[]): FullCell | { error: string } {
  const name = columns.find((column) => cells.has(column.name))?.name;
  if (name === undefined) {
    return { error: `${columns[0].name}: missing. The row has ${listNames([...cells.keys()]) || "nothing"}` };
  }
  const cell = cells.get(name)!;
  return cell.texts || cell.bytes ? cell : { error: `${name}: expected text, a list of texts or chat messages` };
}

/** Reads each row's predictions; a list of replies gives several. Throws a ValidationError for a row with none. */
export async function readReplies({ table, columns }: ReplyTable, { env }: InputOptions): Promise<Prediction[][]> {
  const unpacked = columns.some((column) => holds(column, "image")) ? await unpackTable(table, env) : undefined;
  // Treat cells as paths only if the column has no code or prose. Otherwise a reply of just a file name is a reply.
  const namesFiles = !columns.some((column) => holds(column, "page", "code", "prose"));
  const expectsFile = namesFiles && columns.some((column) => holds(column, "image", "image path", "code path"));
  const others = table.columns.filter((column) => !columns.includes(column));
  const rows: Prediction[][] = [];
  for await (const row of readRows(table.files)) {
    const cell = row.error === undefined ? replyCell(row.cells, columns) : row;
    const fields = rowFields(others, rows.length);
    // A blank reply is blamed on the request, not the model, only if the table is an API's output.
    const mayHaveFailed = "error" in cell || cell.kind === "blank" && isApiOutput(table);
    const failure = mayHaveFailed ? failureIn(table, rows.length) : undefined;
    if (failure) {
      rows.push([{ source: null, fields, error: `the request for this reply failed (${failure})` }]);
      continue;
    }
    if ("error" in cell) throw new ValidationError(`${row.where}: ${cell.error}`);
    const stored = unpacked && columns.map(({ name }) => findColumn(unpacked, name)?.cells[rows.length]).find(Boolean);
    const path = namesFiles ? cellFile(unpacked ?? table, stored ?? cell) : undefined;
    if (path) rows.push([{ source: path, fields }]);
    else if (cell.kind === "blank" && expectsFile) rows.push([{ source: null, fields }]);
    else rows.push((cell.texts ?? [""]).map((code) => ({ source: { code }, fields })));
  }
  return rows;
}

/** Warns of empty replies that may be failed requests, and of candidates that may be different experiments. */
export function replyCaveats({ table, columns }: ReplyTable, truthRows: (number | undefined)[]): string[] {
  const caveats: string[] = [];
  const errors = table.columns.filter(({ name }) => isErrorName(name));
  const failed = [...truthRows.keys()].filter((row) =>
    columns.some(({ cells }) => cells[row]?.kind === "blank") &&
    errors.some(({ cells }) => cells[row]?.hash ?? cells[row]?.value)
  );
  if (failed.length > 0 && !isApiOutput(table)) {
    const replies = `${counted(failed.length, "empty reply", "empty replies")} with an "${errors[0].name}"`;
    caveats.push(`Counted ${replies} as missing, though the request may have failed rather than the model`);
  }
  const groups = [...groupBy(truthRows.keys(), (row) => truthRows[row]).values()].filter(({ length }) => length > 1);
  const largest = groups.reduce((most, { length }) => Math.max(most, length), 0);
  const label = groups.length > 1 && table.columns.find((column) => {
    const values = cellValues(column);
    return !columns.includes(column) && holds(column, "word", "prose") && distinctValues(column).length === largest &&
      groups.every((rows) => new Set(rows.map((row) => values[row])).size === rows.length) &&
      column.cells.every((cell) => cell?.value !== undefined);
  });
  if (label) {
    caveats.push(
      `Replies that differ in "${label.name}" (${listNames(distinctValues(label), 5)}) are averaged together`,
    );
  }
  return caveats;
}
