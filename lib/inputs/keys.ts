// Decides which ground truth each prediction is for, where either side is a table. Every way to pair the two sides is
// tried, and all the plausible ones must give the same pairs.
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { counted, nameSome } from "../base/text.ts";
import { isCodeName, stemOf } from "../render/code-names.ts";
import { isIdName, isRowNumberName, plainName } from "./column-names.ts";
import { isImageName } from "./listing.ts";
import { type Column, contentsOf, findColumn, holds, namedColumn, type Table } from "./table.ts";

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
}

export interface KeyedSide {
  path: string;
  rowCount: number;
  keys: Key[];
  /** Absent for a folder. */
  table?: Table;
}

export interface Pairing {
  /** For each prediction, the row of its ground truth; undefined if it has none. */
  rows: (number | undefined)[];
  truthKey: Key;
  predictionKey: Key;
}

/** The two sides have no id in common, which another reading of a folder may still find. */
export class NoMatchError extends ValidationError {}

/** The columns of a table that could be keys. */
export function keysOf(columns: readonly Column[]): Key[] {
  return columns.filter((column) =>
    !holds(column, "other", "several images") && column.cells.some((cell) => cell && cell.kind !== "blank")
  )
    .map(keyOf);
}

function keyOf(column: Column): Key {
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
  const name = isImageName(value) || isCodeName(value) ? stemOf(value.replaceAll("\\", "/")) : value;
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

const isNumber = (value?: string) => value !== undefined && /^\d+$/.test(plainId(value));
const isNumeric = ({ values }: Key) => values.every((value) => value === undefined || isNumber(value));
const isConstant = ({ values }: Key) => values.length > 1 && values.every((value) => value === values[0]);
const haveOneName = (a: Key, b: Key) => plainName(a.name) === plainName(b.name);

/** Whether its values are all the numbers from 0, or from 1, up to some last one. */
function isCounter(key: Key): boolean {
  const numbers = [...new Set(key.values.filter(isNumber).map((value) => Number(plainId(value!))))].sort((a, b) =>
    a - b
  );
  return numbers.length > 1 && numbers[0] <= 1 && numbers.at(-1)! - numbers[0] === numbers.length - 1;
}

/** Whether a column says which sample a row is, or looks as if it might. Such a column rules out pairing by position. */
function mayBeId(key: Key): boolean {
  if (key.role === "id") return plainName(key.name) === "id" || !isConstant(key);
  return key.role === "other" && key.values.length > 1 && isUnique(key) && (!isNumeric(key) || isCounter(key));
}

/** A ground truth's id is its own. */
function hasIds(truths: KeyedSide): boolean {
  return truths.keys.some((key) => mayBeId(key) && isUnique(key));
}

/**
 * Pairs the two sides. Throws a ValidationError that names the cause unless there is exactly one plausible way.
 *
 * @param idColumn as `--id-column` gives it
 */
export function pairByKey(truths: KeyedSide, predictions: KeyedSide, idColumn?: string): Pairing {
  const named = idColumn === undefined ? {} : namedKeys(truths, predictions, idColumn);
  const ownIds = truths.table && truths.keys.find(({ name }) => name.toLowerCase() === "id");
  if (ownIds && !named.truth) requireUnique(ownIds, truths.path);
  const truthKeys = named.truth
    ? [named.truth]
    : [...truths.keys.filter(isUnique), ...truths.table ? [rowKey(truths.rowCount)] : []];
  const predictionKeys = named.prediction ? [named.prediction] : predictions.keys;
  const isChosen = named.truth !== undefined && named.prediction !== undefined;
  const tried = truthKeys.flatMap((truthKey) => {
    const find = finderOf(truthKey);
    return predictionKeys.filter((key) => isChosen || areComparable(truthKey, key, truths)).map((
      predictionKey,
    ): Pairing => ({
      truthKey,
      predictionKey,
      rows: predictionKey.values.map((value) => value === undefined ? undefined : find(value)),
    }));
  }).filter(({ rows }) => rows.some((row) => row !== undefined));

  const doubts = tried.map((pairing) => isChosen ? undefined : doubtOf(pairing, truths));
  const plausible = withoutCandidateNumbers(tried.filter((_, i) => doubts[i] === undefined));
  // A key that both sides call the same, or their contents, outweigh one that is in doubt. Any other key does not.
  const isSure = plausible.some(({ truthKey, predictionKey }) =>
    haveOneName(truthKey, predictionKey) || truthKey.role === "content" || !isNumeric(predictionKey)
  );
  const doubted = isSure
    ? []
    : tried.filter(({ predictionKey }, i) =>
      doubts[i] && plausible.every((other) => other.predictionKey !== predictionKey)
    );
  if (plausible.length > 0) return theOnly(plausible, doubted, truths, predictions);
  const doubt = doubts.findIndex((text) => text);
  if (doubt >= 0) {
    throw new ValidationError(
      `cannot pair ${predictions.path} with ${truths.path}: ${doubts[doubt]}. ` +
        `If that pairing is right, pass --id-column ${flagValue(tried[doubt], truths, predictions)}`,
    );
  }
  if (idColumn !== undefined) throw noMatch(truths, predictions, `--id-column ${idColumn} pairs nothing`);
  return pairByPosition(truths, predictions);
}

/** The keys that `--id-column NAME` or `GT_NAME:PRED_NAME` names. A folder has no columns, and goes by its names. */
function namedKeys(truths: KeyedSide, predictions: KeyedSide, flag: string): { truth?: Key; prediction?: Key } {
  const sides = [truths, predictions];
  const has = ({ table }: KeyedSide, name: string) => table && (name === ROW || findColumn(table, name));
  const isPair = !sides.some((side) => has(side, flag)) && flag.includes(":");
  const names = isPair ? [flag.slice(0, flag.indexOf(":")), flag.slice(flag.indexOf(":") + 1)] : [flag, flag];
  const [truth, prediction] = sides.map((side, i): Key | undefined => {
    if (!side.table) return side.keys.find(({ name }) => name === names[i]) ?? side.keys[0];
    if (names[i] === ROW) return rowKey(side.rowCount);
    // One name may be for one side alone.
    if (!isPair && !has(side, flag) && has(sides[1 - i], flag)) return;
    const key = keyOf(namedColumn(side.table, names[i], "--id-column"));
    return key.role === "other" ? { ...key, role: "id" } : key;
  });
  if (truth) requireUnique(truth, truths.path);
  return { truth, prediction };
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

/** Small numbers are equal by chance, so they are compared only where both columns are known to mean the same. */
function areComparable(truth: Key, prediction: Key, truths: KeyedSide): boolean {
  if (truth.role === "content" || prediction.role === "content") return truth.role === prediction.role;
  if (truth.name === ROW) {
    if (prediction.role === "id") return !hasIds(truths);
    return prediction.role === "row number" &&
      !truths.keys.some((key) => isUnique(key) && haveOneName(key, prediction));
  }
  if (haveOneName(truth, prediction) || !isNumeric(prediction)) return true;
  // Files named 0, 1, 2 and so on are numbered as rows are.
  if (prediction.role === "row number") return !truths.table && isCounter(truth) && finderOf(truth)("0") !== undefined;
  return prediction.role !== "other" && truth.role !== "other";
}

/** Why a pairing may be wrong: a sentence if the user may have meant it, and empty if it is a coincidence. */
function doubtOf({ truthKey, predictionKey, rows }: Pairing, truths: KeyedSide): string | undefined {
  const { name, values } = predictionKey;
  const strays = values.filter((value, i) => value !== undefined && rows[i] === undefined) as string[];
  const numbersLines = [0, 1].some((first) => values.every((value, line) => value === `${first + line}`));
  const mayOnlyCount = predictionKey.role === "id" &&
    !/^(((sample|example|task|image|page|custom)_)?u?id|(file|folder)_name)$/.test(plainName(name)) &&
    !haveOneName(truthKey, predictionKey);
  if (numbersLines && mayOnlyCount && values.length !== truths.rowCount) {
    return `"${name}" may only number the replies, of which there are ${values.length} for ${
      counted(truths.rowCount, "ground truth")
    }`;
  }
  if (truthKey.name === ROW) {
    if (truths.table!.whyPartial) {
      return `${truths.table!.whyPartial}, and it has no ids, so its rows' numbers are not known`;
    }
    const beyond = strays.filter(isNumber);
    if (beyond.length > 0) {
      return `"${name}" would be a row's number from 0, but there is no row ${nameSome([...new Set(beyond)], 3)}`;
    }
    return rows.includes(0) ? undefined : `"${name}" has no 0, so it may count the rows from 0 or from 1`;
  }
  const areIds = [truthKey, predictionKey].every(({ role }) => role !== "other" && role !== "content");
  if (!areIds) return strays.length > 0 || values.includes(undefined) || isConstant(predictionKey) ? "" : undefined;
  const leavesTruths = new Set(rows).size <= truths.rowCount;
  if (strays.some(isNumber) && leavesTruths && isCounter(predictionKey)) {
    return `"${name}" counts 0, 1, 2 or 1, 2, 3 like a row's number, and does not fit the ground truths' "${truthKey.name}" ` +
      `(${nameSome(truthKey.values as string[], 3)})`;
  }
}

/** Drops the columns that only number each sample's candidates, such as `run_id` beside an `id` that both sides have. */
function withoutCandidateNumbers(pairings: Pairing[]): Pairing[] {
  const varying = pairings.filter(({ predictionKey }) => !isConstant(predictionKey) || !isNumeric(predictionKey));
  const sure = pairings.find((one) => haveOneName(one.truthKey, one.predictionKey) && !one.rows.includes(undefined));
  const numbersCandidates = ({ truthKey, predictionKey: key }: Pairing) =>
    sure && !haveOneName(truthKey, key) && isNumeric(key) && !isUnique(key) &&
    isUnique({ ...key, values: key.values.map((value, i) => `${sure.rows[i]} ${value}`) }) &&
    !isUnique(sure.predictionKey);
  return (varying.length > 0 ? varying : pairings).filter((pairing) => !numbersCandidates(pairing));
}

const ROLE_ORDER: Key["role"][] = ["id", "file name", "other", "row number", "content"];

function theOnly(pairings: Pairing[], doubted: Pairing[], truths: KeyedSide, predictions: KeyedSide): Pairing {
  const paired = ({ rows }: Pairing) => rows.filter((row) => row !== undefined).length;
  const rank = ({ truthKey, predictionKey }: Pairing) =>
    ROLE_ORDER.indexOf(truthKey.role) + ROLE_ORDER.indexOf(predictionKey.role);
  const [best, ...others] = pairings.toSorted((a, b) => paired(b) - paired(a) || rank(a) - rank(b));
  const rivals = [...others, ...doubted].filter(({ rows }) =>
    rows.some((row, i) => row !== undefined && row !== best.rows[i])
  );
  if (rivals.length > 0) {
    const flags = [best, ...rivals].map((pairing) => `--id-column ${flagValue(pairing, truths, predictions)}`);
    throw new ValidationError(
      `${predictions.path} can be paired with ${truths.path} in several ways, which give different pairs. ` +
        `Choose one: ${nameSome([...new Set(flags)], 5)}`,
    );
  }
  const lacking = best.predictionKey.values.indexOf(undefined);
  if (lacking < 0) return best;
  throw new ValidationError(
    `${predictions.path}: ${best.predictionKey.name}: missing in row ${lacking}, counting from 0, though other rows have one`,
  );
}

function flagValue({ truthKey, predictionKey }: Pairing, truths: KeyedSide, predictions: KeyedSide): string {
  if (!predictions.table) return truthKey.name;
  return !truths.table && truthKey === truths.keys[0] ? predictionKey.name : `${truthKey.name}:${predictionKey.name}`;
}

function pairByPosition(truths: KeyedSide, predictions: KeyedSide): Pairing {
  const hasKey = hasIds(truths) ||
    predictions.keys.some((key) =>
      mayBeId(key) || key.role === "row number" || key.role === "file name" && isUnique(key)
    );
  if (!truths.table || !predictions.table || hasKey) throw noMatch(truths, predictions);
  const doubt = truths.table.whyPartial ?? predictions.table.whyPartial ??
    (truths.rowCount === predictions.rowCount
      ? undefined
      : `${predictions.path} has ${counted(predictions.rowCount, "row")} and ${truths.path} has ${truths.rowCount}`);
  if (doubt) {
    throw new ValidationError(
      `neither side has ids, and pairing by position needs every row, but ${doubt}. Give each reply its row's number ` +
        `as "index" or, if the rows that are there line up from the first, pass --id-column ${ROW}`,
    );
  }
  const key = rowKey(truths.rowCount);
  return { truthKey: key, predictionKey: key, rows: [...key.values.keys()] };
}

function noMatch(
  truths: KeyedSide,
  predictions: KeyedSide,
  problem = "no prediction has the id of a ground truth",
): NoMatchError {
  const describe = ({ path, keys }: KeyedSide) => {
    const ids = keys.filter((key) => mayBeId(key) || key.role === "row number" || key.role === "file name")
      .map(({ name, values }) => `"${name}" (${nameSome([...new Set(values)].map((value) => value ?? "none"), 3)})`);
    return `  ${path} has ${nameSome(ids, 5) || "no ids"}\n`;
  };
  const byRow = predictions.table
    ? `If the rows are in the same order, pass --id-column ${ROW}`
    : `If the predictions are named for the rows' numbers from 0, pass --id-column ${ROW}`;
  return new NoMatchError(
    `${problem}.\n${describe(truths)}${describe(predictions)}Name the key with --id-column NAME${
      truths.table && predictions.table ? ", or GT_NAME:PRED_NAME" : ""
    }. ${truths.table ? byRow : "A folder has no rows to pair by position, so each reply needs an id"}`,
  );
}
