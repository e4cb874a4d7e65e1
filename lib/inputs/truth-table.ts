// Reads ground truths that are the rows of a table.
import { ValidationError } from "../base/errors.ts";
import { listNames } from "../base/text.ts";
import { isCodeName, languageFromName, stemOf } from "../render/code-names.ts";
import { ambiguousColumns, isPromptName, isReplyName, quoted } from "./column-names.ts";
import { findKeys, isUnique, type Key, type KeyedSide, plainId, requireUnique, ROW, rowKey } from "./keys.ts";
import { isImageName } from "./listing.ts";
import type { InputOptions, Truth } from "./sample.ts";
import {
  cellValues,
  type Column,
  describeColumns,
  distinctValues,
  findColumn,
  holds,
  namedColumn,
  rowFields,
} from "./table.ts";
import type { TableFiles } from "./table-files.ts";
import { cellFile, type UnpackedCell, type UnpackedTable, unpackTable } from "./unpack-table.ts";

export interface TruthTable extends KeyedSide {
  table: UnpackedTable;
  column: Column<UnpackedCell>;
  /** The column of HTML, if `column` holds images. */
  pageColumn?: Column<UnpackedCell>;
  /** Notes on the columns that were chosen or ignored. */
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
  const column = named ?? requireOneColumn(images.length > 0 ? images : pages, table);
  if (holds(column, "several images")) {
    throw new ValidationError(
      `${path} has rows with several files in "${column.name}", but a ground truth must be one file`,
    );
  }
  const isImage = holds(column, "image", "image path");
  if (!isImage && !holds(column, "page", "code", "code path")) {
    throw new ValidationError(`--gt-column ${column.name}: that column of ${path} holds no images or code`);
  }
  if (isImage && options.needsPages && !namedPage && pages.length > 1) {
    throw ambiguousColumns(path, "the ground truth's HTML", pages, `--gt-column ${column.name},${pages[0].name}`);
  }
  const pageColumn = namedPage ?? (isImage && pages.length === 1 ? pages[0] : undefined);
  const usedPages = options.needsPages ? pageColumn : undefined;
  const unused = [...images, ...pages].filter((other) => other !== column && other !== usedPages);
  const notes = usedPages ? [`Using column "${usedPages.name}" as the ground truths' HTML`] : [];
  if (unused.length > 0) notes.push(`Ignored ground-truth columns: ${quoted(unused)}`);
  return { path, rowCount, table, column, pageColumn, keys: findKeys(table.columns), notes };
}

function holdsPages(column: Column): boolean {
  return holds(column, "page") ||
    column.cells.some((cell) => cell?.kind === "code path" && languageFromName(`${cell.value}`));
}

/** Resolves `--gt-column NAME` or `--gt-column IMAGE,HTML`. */
function namedColumns(table: UnpackedTable, flag?: string): Column<UnpackedCell>[] {
  if (flag === undefined) return [];
  return (findColumn(table, flag) ? [flag] : flag.split(",")).map((name) => namedColumn(table, name, "--gt-column"));
}

function requireOneColumn(columns: Column<UnpackedCell>[], table: UnpackedTable): Column<UnpackedCell> {
  if (columns.length === 1) return columns[0];
  if (columns.length > 1) throw ambiguousColumns(table.path, "the ground truth", columns, "--gt-column");
  const problem = `${table.path} has no column of images or HTML`;
  throw new ValidationError(`${problem}. Name one with --gt-column. ${describeColumns(table)}`);
}

/** Keeps the rows of one split, for a file that holds all splits and has a `split` column. */
function onlySplit(table: UnpackedTable, split?: string): UnpackedTable {
  if (split === undefined || table.split !== undefined) return table;
  const column = findColumn(table, "split");
  const isKept = column ? cellValues(column).map((value) => value?.toLowerCase() === split.toLowerCase()) : [];
  if (!isKept.includes(true)) {
    const has = column ? `only ${listNames(distinctValues(column))}` : "no split of that name";
    throw new ValidationError(`--split ${split}: ${table.path} has ${has}`);
  }
  if (!isKept.includes(false)) return { ...table, split };
  // A reply's row number may count within the split or within the whole file, so offer both as keys.
  const rowInFile = {
    name: "row_in_file",
    cells: isKept.map((_, value): UnpackedCell => ({ kind: "integer", value })),
  };
  const columns = [...table.columns, rowInFile].map(({ name, cells }) => ({
    name,
    cells: cells.filter((_, row) => isKept[row]),
  }));
  return { ...table, split, rowCount: isKept.filter(Boolean).length, columns };
}

/**
 * Chooses the key that supplies the sample ids. In order of preference: the key that the user named, the column `id`,
 * the key that paired the sides, any column named like an id, and the row number.
 */
export function chooseIdKey({ keys, path, rowCount }: KeyedSide, pairedBy?: Key, isNamed = false): Key {
  const isNumberAllowed = isNamed && pairedBy?.name !== ROW;
  const canBeId = pairedBy?.role !== "content" && (pairedBy?.role !== "row number" || isNumberAllowed);
  const usable = canBeId ? pairedBy : undefined;
  const idKey = keys.find(({ name }) => name.toLowerCase() === "id");
  if (isNamed && (usable || idKey && !isUnique(idKey))) return usable ?? rowKey(rowCount);
  if (idKey) requireUnique(idKey, path);
  return idKey ?? usable ?? keys.find((key) => key.role === "id" && isUnique(key)) ?? rowKey(rowCount);
}

/** Converts a key's values to ids. File names lose their folder and extension, unless two ids would then collide. */
export function keyToIds(key: Key): string[] {
  const values = key.values as string[];
  const stems = values.map((value) => isImageName(value) || isCodeName(value) ? stemOf(value) : value);
  const isFileName = key.role === "file name" && key.name.toLowerCase() !== "id";
  return isFileName && new Set(stems.map(plainId)).size === stems.length ? stems : values;
}

/** Returns the ground truths in row order. */
export function tableRowsToTruths({ table, column, pageColumn }: TruthTable, ids: string[]): Truth[] {
  return ids.map((id, row) => {
    const path = cellFile(table, column.cells[row]);
    return {
      id,
      path: path ?? "",
      page: cellFile(table, pageColumn?.cells[row]),
      fields: rowFields(table.columns.filter((other) => other !== column), row),
      error: path ? undefined : `ground truth: ${table.path} has no image or code in "${column.name}" for this row`,
    };
  });
}
