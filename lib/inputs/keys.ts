// The columns by which rows might be paired.
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { isCodeName, stemOf } from "../render/code-names.ts";
import { isIdName, isPandasIndex, isRowNumberName, plainName } from "./column-names.ts";
import { isImageName } from "./listing.ts";
import { type Column, contentsOf, holds, type Table } from "./table.ts";

/** What `--id-column` calls a row's number. */
export const ROW = "@row";

/** A column, or a folder's names, by which rows might be paired. */
export interface Key {
  name: string;
  /** One for each row; undefined where the row has none. */
  values: (string | undefined)[];
  /**
   * `id`: it is named as one. `row number`: it counts rows. `file name`: it names each row's image. `content`: it is an
   * image or a long text, which can only equal another. `other`: it holds words or whole numbers.
   */
  role: "id" | "row number" | "file name" | "content" | "other";
  /** The row that a value stands for, where that takes more than comparing the two. */
  find?(value: string): number | undefined;
  /** Whether a value names a file that is known to be none of the ground truths. */
  isForeign?(value: string): boolean;
}

export interface KeyedSide {
  path: string;
  rowCount: number;
  keys: Key[];
  /** Absent for a folder. */
  table?: Table;
}

/** The columns of a table that could be keys. */
export function keysOf(columns: readonly Column[]): Key[] {
  return columns.filter((column) =>
    !holds(column, "other", "several images") && column.cells.some((cell) => cell && cell.kind !== "blank")
  )
    .map(keyOf).filter((key) => !isPandasIndex(key.name) || !numbersLines(key, 0));
}

export function keyOf(column: Column): Key {
  const { name } = column;
  const values = contentsOf(column);
  if (holds(column, "image", "page", "code")) return { name, values, role: "content" };
  if (holds(column, "image path", "code path")) return { name, values, role: "file name" };
  if (isRowNumberName(name) && !holds(column, "word", "prose")) return { name, values, role: "row number" };
  return {
    name,
    values,
    role: isIdName(name) || isRowNumberName(name) ? "id" : holds(column, "prose") ? "content" : "other",
  };
}

export function rowKey(count: number): Key {
  return { name: ROW, role: "row number", values: Array.from({ length: count }, (_, row) => `${row}`) };
}

/** Whether each row has a value of its own. */
export function isUnique({ values }: Key): boolean {
  return !values.includes(undefined) && new Set(values).size === values.length;
}

/** A value without what tools add to an id or drop from it: a file's folder and extension, leading zeros, and `.0`. */
export function plainId(value: string): string {
  const isFile = isImageName(value) || isCodeName(value) || /\.(pdf|svg|py|json|vue)$/i.test(value);
  const name = isFile ? stemOf(value.replaceAll("\\", "/")) : value;
  return /^0*(\d+)(\.0)?$/.exec(name)?.[1] ?? name.normalize();
}

/** Gives the row that has a value, or else the only one that has it in another spelling. */
export function finderOf({ values, find }: Key): (value: string) => number | undefined {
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
export const haveOneName = (a: Key, b: Key) => plainName(a.name) === plainName(b.name);

/** Whether it only numbers its table's lines, in order. */
export function numbersLines({ values }: Key, first: number): boolean {
  return values.every((value, line) => value === `${first + line}`);
}

/** Whether its values are all the numbers from 0, or from 1, up to some last one. */
export function isCounter(key: Key): boolean {
  const numbers = [...new Set(key.values.filter(isNumber).map((value) => Number(plainId(value!))))].sort((a, b) =>
    a - b
  );
  return numbers.length > 1 && numbers[0] <= 1 && numbers.at(-1)! - numbers[0] === numbers.length - 1;
}

/** Whether a column says which sample a row is, or looks as if it might. Such a column rules out pairing by position. */
export function mayBeId(key: Key): boolean {
  if (key.role === "id") return plainName(key.name) === "id" || !isConstant(key);
  return key.role === "other" && key.values.length > 1 && isUnique(key) && (!isNumeric(key) || isCounter(key));
}

export function requireUnique({ name, values }: Key, path: string): void {
  const lacking = values.indexOf(undefined);
  if (lacking >= 0) throw new ValidationError(`${path} has no "${name}" in row ${lacking}, counting from 0`);
  for (const [value, rows] of groupBy(values, (value) => value)) {
    if (rows.length > 1) {
      throw new ValidationError(
        `${path} has ${rows.length} rows with the ${name} ${value}. Name another key with --id-column`,
      );
    }
  }
}
