// Keys: the columns, or a folder's file names, by which predictions can be paired with ground truths.
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { isCodeName, stemOf } from "../render/code-names.ts";
import { isIdName, isPandasIndex, isRowNumberName, plainName } from "./column-names.ts";
import { isImageName } from "./listing.ts";
import { cellValues, type Column, holds, type Table } from "./table.ts";

/** The name of the row number in `--id-column`. */
export const ROW = "@row";

export interface Key {
  name: string;
  /** What messages call the key, if it is not a column. */
  label?: string;
  /** A value for each row, or undefined if the row has none. */
  values: (string | undefined)[];
  /**
   * `id`: named like an id. `row number`: counts rows. `file name`: names each row's file. `content`: an image or a long
   * text, which is compared only with other content. `other`: words or whole numbers.
   */
  role: "id" | "row number" | "file name" | "content" | "other";
  /** Replaces the default lookup, for keys that need more than a comparison of values. */
  find?: RowFinder;
  /** Tests whether a value is the path of a file that is not a ground truth. */
  isForeign?(value: string): boolean;
}

/** Returns the row that a key's value refers to, if any. */
export type RowFinder = (value: string) => number | undefined;

export interface KeyedSide {
  path: string;
  rowCount: number;
  keys: Key[];
  /** Absent for a folder. */
  table?: Table;
}

/** Returns the columns that could be keys. */
export function findKeys(columns: readonly Column[]): Key[] {
  const hasValues = ({ cells }: Column) => cells.some((cell) => cell && cell.kind !== "blank");
  const keys = columns.filter((column) => hasValues(column) && !holds(column, "other", "several images")).map(toKey);
  return keys.filter((key) => !isPandasIndex(key.name) || !isLineNumbering(key, 0));
}

export function toKey(column: Column): Key {
  const { name } = column;
  const values = cellValues(column);
  if (holds(column, "image", "page", "code")) return { name, values, role: "content" };
  if (holds(column, "image path", "code path")) return { name, values, role: "file name" };
  if (isRowNumberName(name) && !holds(column, "word", "prose")) return { name, values, role: "row number" };
  // A column named `task` may hold ids, or the tasks' own text.
  const isTaskText = plainName(name) === "task" && holds(column, "prose");
  if (isIdName(name) && !isTaskText || isRowNumberName(name)) return { name, values, role: "id" };
  return { name, values, role: holds(column, "prose") ? "content" : "other" };
}

export function rowKey(count: number): Key {
  return { name: ROW, role: "row number", values: Array.from({ length: count }, (_, row) => `${row}`) };
}

/** Tests whether every row has a value, and no two rows share one. */
export function isUnique({ values }: Key): boolean {
  return !values.includes(undefined) && new Set(values).size === values.length;
}

/** Strips what tools add to an id or drop from it: a file's folder and extension, leading zeros, and `.0`. */
export function plainId(value: string): string {
  const isFile = isImageName(value) || isCodeName(value) || /\.(pdf|svg|py|json|vue)$/i.test(value);
  const name = isFile ? stemOf(value.replaceAll("\\", "/")) : value;
  return /^0*(\d+)(\.0)?$/.exec(name)?.[1] ?? name.normalize();
}

/** Returns a lookup that prefers an exact match, and otherwise accepts a unique match by {@link plainId}. */
export function rowFinder({ values, find }: Pick<Key, "values" | "find">): RowFinder {
  if (find) return find;
  const exact = new Map(values.map((value, row) => [value, row]));
  const spellings = groupBy(values.keys(), (row) => plainId(values[row] ?? ""));
  return (value) => {
    const [row, other] = spellings.get(plainId(value)) ?? [];
    return exact.get(value) ?? (other === undefined ? row : undefined);
  };
}

export const isNumber = (value?: string) => value !== undefined && /^\d+$/.test(plainId(value));
export const isNumeric = ({ values }: Key) => values.every((value) => value === undefined || isNumber(value));
export const isConstant = ({ values }: Key) => values.length > 1 && values.every((value) => value === values[0]);
export const haveSameName = (a: Key, b: Key) => plainName(a.name) === plainName(b.name);

/** Tests whether the values count up from `first`, in order. */
export function isLineNumbering({ values }: Key, first: number): boolean {
  return values.every((value, line) => value === `${first + line}`);
}

/** Tests whether the values are consecutive numbers from 0 or 1, in any order and with any repeats. */
export function isCounter({ values }: Pick<Key, "values">): boolean {
  const numbers = [...new Set(values.filter(isNumber).map((value) => Number(plainId(value!))))];
  numbers.sort((a, b) => a - b);
  return numbers.length > 1 && numbers[0] <= 1 && numbers.at(-1)! - numbers[0] === numbers.length - 1;
}

/** Tests whether a column might identify its rows. Such a column rules out pairing by position. */
export function mayBeId(key: Key): boolean {
  if (key.role === "id") return plainName(key.name) === "id" || !isConstant(key);
  return key.role === "other" && key.values.length > 1 && isUnique(key) && (!isNumeric(key) || isCounter(key));
}

export function requireUnique({ name, values }: Key, path: string): void {
  const row = values.indexOf(undefined);
  if (row >= 0) throw new ValidationError(`${path} has no "${name}" in row ${row}, counting from 0`);
  for (const [value, { length }] of groupBy(values, (value) => value)) {
    if (length === 1) continue;
    throw new ValidationError(
      `${path} has ${length} rows with the ${name} ${value}. Name another key with --id-column`,
    );
  }
}
