// Ground truths that are the rows of a table.
import { ValidationError } from "../base/errors.ts";
import { nameSome } from "../base/text.ts";
import { holdsOf, isCodeName, stemOf } from "../render/code-names.ts";
import { isPromptName, isReplyName, quoted } from "./column-names.ts";
import { isUnique, type Key, type KeyedSide, keysOf, plainId, requireUnique, ROW, rowKey } from "./keys.ts";
import { isImageName } from "./listing.ts";
import type { InputOptions, Truth } from "./sample.ts";
import { type Column, contentsOf, fieldsOf, findColumn, holds, namedColumn, valuesOf } from "./table.ts";
import type { TableFiles } from "./table-files.ts";
import { fileOf, type UnpackedCell, type UnpackedTable, unpackTable } from "./unpack-table.ts";

export interface TruthTable extends KeyedSide {
  table: UnpackedTable;
  /** The column of the ground truths, and that of their HTML where they are images. */
  column: Column<UnpackedCell>;
  pageColumn?: Column<UnpackedCell>;
  /** What else was chosen, and what was passed over. */
  notes: string[];
}

type Options = Pick<InputOptions, "gtColumn" | "predColumn" | "split" | "needsPages" | "env">;

/** Reads a data set and chooses its columns. Throws a ValidationError if none fits, or if several do. */
export async function readTruthTable(source: TableFiles, options: Options): Promise<TruthTable> {
  const table = onlySplit(await unpackTable(source, options.env), options.split);
  const { path, rowCount } = table;
  if (rowCount === 0) throw new ValidationError(`${path} has no rows`);
  const [named, namedPage] = namedColumns(table, options.gtColumn);

  const usable = table.columns.filter((column) =>
    !isReplyName(column.name) && column !== findColumn(table, options.predColumn ?? "")
  );
  const pages = usable.filter((column) => !isPromptName(column.name) && holdsPages(column));
  const embedded = usable.filter((column) => holds(column, "image", "several images"));
  const images = embedded.length > 0 ? embedded : usable.filter((column) => holds(column, "image path"));
  const column = named ?? theOnly(images.length > 0 ? images : pages, table);
  if (holds(column, "several images")) {
    throw new ValidationError(`${path} has rows with several files in "${column.name}", and a ground truth is one`);
  }
  const isImage = holds(column, "image", "image path");
  if (!isImage && !holds(column, "page", "code", "code path")) {
    throw new ValidationError(`--gt-column ${column.name}: that column of ${path} holds no images or code`);
  }
  if (isImage && options.needsPages && !namedPage && pages.length > 1) {
    throw new ValidationError(
      `${path} has several columns that could be the ground truth's HTML (${quoted(pages)}): ` +
        `choose one as in --gt-column ${column.name},${pages[0].name}`,
    );
  }
  const pageColumn = namedPage ?? (isImage && pages.length === 1 ? pages[0] : undefined);
  const unused = [...images, ...pages].filter((other) =>
    other !== column && !(options.needsPages && other === pageColumn)
  );
  return {
    path,
    rowCount,
    table,
    column,
    pageColumn,
    keys: keysOf(table.columns),
    notes: [
      ...options.needsPages && pageColumn ? [`The ground truths' HTML is the column "${pageColumn.name}"`] : [],
      ...unused.length > 0 ? [`Passed over among the ground truths: ${quoted(unused)}`] : [],
    ],
  };
}

function holdsPages(column: Column): boolean {
  return holds(column, "page") || column.cells.some((cell) => cell?.kind === "code path" && holdsOf(`${cell.value}`));
}

/** The columns of `--gt-column NAME`, or `IMAGE,HTML`. */
function namedColumns(table: UnpackedTable, flag?: string): Column<UnpackedCell>[] {
  if (flag === undefined) return [];
  return (findColumn(table, flag) ? [flag] : flag.split(",")).map((name) => namedColumn(table, name, "--gt-column"));
}

function theOnly(found: Column<UnpackedCell>[], { path, columns }: UnpackedTable): Column<UnpackedCell> {
  if (found.length === 1) return found[0];
  throw new ValidationError(
    found.length > 1
      ? `${path} has several columns that could be the ground truth (${quoted(found)}): choose one with --gt-column`
      : `${path} has no column of images or HTML. Its columns are ${
        nameSome(columns.map(({ name }) => name), 30)
      }; --gt-column names one`,
  );
}

/** Where one file holds all the splits, a column says which each row is in. */
function onlySplit(table: UnpackedTable, split?: string): UnpackedTable {
  if (split === undefined || table.split !== undefined) return table;
  const column = findColumn(table, "split");
  const isKept = column ? contentsOf(column).map((value) => value?.toLowerCase() === split.toLowerCase()) : [];
  if (!isKept.includes(true)) {
    const has = column ? `only ${nameSome(valuesOf(column))}` : "no split of that name";
    throw new ValidationError(`--split ${split}: ${table.path} has ${has}`);
  }
  if (!isKept.includes(false)) return { ...table, split };
  return {
    ...table,
    split,
    rowCount: isKept.filter(Boolean).length,
    // A row's number may be its place in the split or in the whole file, so both are tried.
    columns: [...table.columns, {
      name: "row_in_file",
      cells: isKept.map((_, value): UnpackedCell => ({ kind: "integer", value })),
    }]
      .map(({ name, cells }) => ({ name, cells: cells.filter((_, row) => isKept[row]) })),
  };
}

/**
 * The column that gives a data set's samples their ids: the one that the user named, else `id`, else the one that they
 * were paired by, else any that is named as an id, else the rows' numbers.
 */
export function idKeyOf({ keys, path, rowCount }: KeyedSide, pairedBy?: Key, isNamed = false): Key {
  const usable =
    pairedBy && pairedBy.role !== "content" && (pairedBy.role !== "row number" || isNamed && pairedBy.name !== ROW)
      ? pairedBy
      : undefined;
  const own = keys.find(({ name }) => name.toLowerCase() === "id");
  if (isNamed && (usable || own && !isUnique(own))) return usable ?? rowKey(rowCount);
  if (own) requireUnique(own, path);
  return own ?? usable ?? keys.find((key) => key.role === "id" && isUnique(key)) ?? rowKey(rowCount);
}

/** A key's values as ids. Files' names lose their folder and extension, unless that would make two alike. */
export function idsOf(key: Key): string[] {
  const values = key.values as string[];
  const stems = values.map((value) => isImageName(value) || isCodeName(value) ? stemOf(value) : value);
  return key.role === "file name" && key.name.toLowerCase() !== "id" &&
      new Set(stems.map(plainId)).size === stems.length
    ? stems
    : values;
}

/** The ground truths, in the order of the rows. */
export function truthsOf({ table, column, pageColumn }: TruthTable, ids: string[]): Truth[] {
  return ids.map((id, row) => {
    const path = fileOf(table, column.cells[row]);
    return {
      id,
      path: path ?? "",
      page: fileOf(table, pageColumn?.cells[row]),
      fields: fieldsOf(table.columns.filter((other) => other !== column), row),
      error: path ? undefined : `ground truth: ${table.path} has no image or code in "${column.name}" for this row`,
    };
  });
}
