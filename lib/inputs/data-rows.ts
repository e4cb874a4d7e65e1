// Reads a data set, or a table of tasks, as rows whose fields can go into a prompt.
import { ValidationError } from "../base/errors.ts";
import { compareIds } from "../run/identity.ts";
import { plainName } from "./column-names.ts";
import { readTruths, withMetadata } from "./ground-truths.ts";
import { findKeys, isUnique, type Key, type KeyedSide, requireUnique, ROW, rowFinder, rowKey } from "./keys.ts";
import type { Fields, InputOptions, Truth } from "./sample.ts";
import { findColumn, readRows, readTable, type Row, rowFields, withoutContent } from "./table.ts";
import { findTable } from "./table-files.ts";
import type { TruthFiles } from "./truth-files.ts";
import { chooseIdKey, keyToIds, tableRowsToTruths } from "./truth-table.ts";

export interface DataOptions extends Partial<Pick<InputOptions, "gtDir" | "gtColumn" | "idColumn" | "split" | "env">> {
  /** In place of `gtDir`: a table of tasks in text, as JSON lines, CSV or parquet. */
  tasks?: string;
}

export interface DataRow {
  id: string;
  /** Absent for a task in text. */
  truth?: Truth;
  /** The short fields, by which results can be grouped. */
  fields?: Fields;
  /** The row as it is in its file. To save memory, a column that was not asked for is null. */
  values: Record<string, unknown>;
}

interface Wanted {
  /** The fields whose whole values are needed. */
  names?: readonly string[];
  /** Ids that another run gave these rows. Where there is a choice of ids, the one that has the most of them is taken. */
  ids?: readonly string[];
}

/** Returns the rows, sorted by id. Throws a ValidationError if there are none, or if they can't be read. */
export async function readDataRows(
  options: DataOptions,
  wanted: Wanted = {},
): Promise<{ rows: DataRow[]; caveats: string[] }> {
  const { gtDir, tasks } = options;
  if ((gtDir === undefined) === (tasks === undefined)) throw new ValidationError("give either --gt_dir or --tasks");
  const { rows, caveats } =
    await (gtDir === undefined ? readTasks(tasks!, options, wanted) : readDataSet({ ...options, gtDir }, wanted));
  return { rows: rows.sort((a, b) => compareIds(a.id, b.id)), caveats };
}

async function readTasks(path: string, options: DataOptions, wanted: Wanted) {
  if (options.gtColumn !== undefined) {
    throw new ValidationError("--gt-column is for --gt_dir, and --tasks has no ground truths");
  }
  const source = path === "-" ? { path, files: [path] } : findTable(path, options.split);
  if (!source) throw new ValidationError(`--tasks ${path}: expected a file of JSON lines, CSV or parquet`);
  const values: DataRow["values"][] = [];
  const table = await readTable(source, withoutContent, noteValues(readRows(source.files), wanted, values));
  const keys = findKeys(table.columns);
  // Tasks are joined with other tables by their ids, so a column such as `index` is better than our own numbering.
  const numbering = keys.find((key) => key.role === "row number" && isUnique(key));
  const fallback = keys.some((key) => key.role === "id") ? undefined : numbering?.name;
  const ids = chooseIds({ ...table, keys }, { idColumn: options.idColumn ?? fallback }, wanted);
  const split = table.split === undefined ? options.split?.toLowerCase() : undefined;
  const splits = findColumn(table, "split")?.cells;
  const rows = ids.map((id, row): DataRow => ({ id, fields: rowFields(table.columns, row), values: values[row] }))
    .filter((_, row) => split === undefined || `${splits?.[row]?.value}`.toLowerCase() === split);
  if (rows.length === 0) throw new ValidationError(`${path} has no rows${split ? ` of the split ${split}` : ""}`);
  return {
    rows,
    caveats: table.partialReason ? [`The tasks may be only part of their data set: ${table.partialReason}`] : [],
  };
}

async function readDataSet(options: DataOptions & { gtDir: string }, wanted: Wanted) {
  const source = await readTruths(options);
  const toRows = (truths: Truth[], valuesOf: (row: number) => DataRow["values"] | undefined) =>
    truths.map((truth, row): DataRow => ({
      id: truth.id,
      truth,
      fields: truth.fields,
      values: { id: truth.id, ...valuesOf(row) },
    }));
  if (!("table" in source)) {
    if (options.idColumn !== undefined) {
      throw new ValidationError("--id-column is for a table, and --gt_dir is a folder");
    }
    const namings = [source.digits, source.names].filter((files): files is TruthFiles => !(files instanceof Error));
    const files = bestMatch(namings, ({ truths }) => truths.map(({ id }) => id), wanted);
    const { truths, values = [], caveats } = await withMetadata({ ...files, origin: "" }, source.path);
    return { rows: toRows(truths, (row) => values[row]), caveats };
  }
  const { table } = source;
  const values: DataRow["values"][] = [];
  if (wanted.names?.length) { for await (const _ of noteValues(readRows(table.files), wanted, values)); }
  // If one file holds several splits, the table has only some of its rows.
  const rowInFile = (row: number) =>
    values.length > table.rowCount ? Number(findColumn(table, "row_in_file")!.cells[row]!.value) : row;
  return {
    rows: toRows(tableRowsToTruths(source, chooseIds(source, options, wanted)), (row) => values[rowInFile(row)]),
    caveats: table.partialReason
      ? [`The ground truths may be only part of their data set: ${table.partialReason}`]
      : [],
  };
}

/** Passes rows on, and adds each one's wanted values to `values`. */
async function* noteValues(rows: AsyncIterable<Row>, { names = [] }: Wanted, values: DataRow["values"][]) {
  const isWanted = (column: string) =>
    names.some((name) => [name, name.split(".")[0]].map(plainName).includes(plainName(column)));
  for await (const row of rows) {
    if (row.error !== undefined) throw new ValidationError(`${row.where}: ${row.error}`);
    values.push(
      Object.fromEntries(
        Object.entries(row.values ?? {}).map(([column, value]) => [column, isWanted(column) ? value : null]),
      ),
    );
    yield row;
  }
}

function chooseIds(side: KeyedSide, { idColumn }: DataOptions, wanted: Wanted): string[] {
  const name = idColumn?.split(":")[0];
  if (name === undefined) {
    const keys = [chooseIdKey(side), ...wanted.ids ? [...side.keys.filter(isUnique), rowKey(side.rowCount)] : []];
    return keyToIds(bestMatch(keys, keyToIds, wanted));
  }
  const isNamed = (key: Key) => key.role !== "content" && key.name.toLowerCase() === name.toLowerCase();
  const key = name === ROW ? rowKey(side.rowCount) : side.keys.find(isNamed);
  if (!key) throw new ValidationError(`--id-column ${name}: ${side.path} has no such column of ids`);
  requireUnique(key, side.path);
  return keyToIds(key);
}

/** Returns the first of the choices that has the most wanted ids or, if none is wanted, the most rows. */
function bestMatch<T>(choices: T[], idsIn: (choice: T) => string[], { ids }: Wanted): T {
  const score = (choice: T) => {
    const find = rowFinder({ values: idsIn(choice) });
    return ids?.filter((id) => find(id) !== undefined).length ?? idsIn(choice).length;
  };
  return choices.map((choice) => ({ choice, score: score(choice) })).sort((a, b) => b.score - a.score)[0].choice;
}
