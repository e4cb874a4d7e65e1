// Decides which ground truth each prediction is for, where either side is a table. Every way to pair the two sides is
// tried, and all the plausible ones must give the same pairs.
import { ValidationError } from "../base/errors.ts";
import { counted, nameSome } from "../base/text.ts";
import { plainName } from "./column-names.ts";
import {
  finderOf,
  haveOneName,
  isConstant,
  isCounter,
  isNumber,
  isNumeric,
  isUnique,
  type Key,
  type KeyedSide,
  keyOf,
  mayBeId,
  numbersLines,
  requireUnique,
  ROW,
  rowKey,
} from "./keys.ts";
import { findColumn, namedColumn } from "./table.ts";

export interface Pairing {
  /** For each prediction, the row of its ground truth; undefined if it has none. */
  rows: (number | undefined)[];
  truthKey: Key;
  predictionKey: Key;
}

/** The two sides have no id in common, which another reading of a folder may still find. */
export class NoMatchError extends ValidationError {}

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
      rows: rowsOf(predictionKey, isChosen ? (value) => find(value) ?? find(onlyNumberIn(value)) : find, isChosen),
    }));
  }).filter(({ rows }) => rows.some((row) => row !== undefined));

  const doubts = tried.map((pairing) => isChosen ? undefined : doubtOf(pairing, truths, predictions));
  const plausible = withoutRowNumbers(withoutCandidateNumbers(tried.filter((_, i) => doubts[i] === undefined)));
  // A key that both sides call the same, or their contents, outweigh one that is in doubt. Any other key does not.
  const isSure = plausible.some(({ truthKey, predictionKey }) =>
    haveOneName(truthKey, predictionKey) || truthKey.role === "content" || !isNumeric(predictionKey)
  );
  const doubted = isSure
    ? []
    : tried.filter(({ predictionKey }, i) =>
      doubts[i] && plausible.every((other) => other.predictionKey !== predictionKey)
    );
  // A column that copies only some of the ground truths pairs nothing, but may still show that a pairing is wrong.
  const copies = tried.filter(({ predictionKey: key }, i) =>
    key.role === "content" && doubts[i] === "" && !isConstant(key)
  );
  if (plausible.length > 0) return theOnly(plausible, [...doubted, ...copies], truths, predictions);
  const doubt = doubts.findIndex((text) => text);
  if (doubt >= 0) {
    throw new ValidationError(
      `cannot pair ${predictions.path} with ${truths.path}: ${doubts[doubt]}. ` +
        `If that pairing is right, pass --id-column ${flagValue(tried[doubt], truths, predictions)}`,
    );
  }
  if (idColumn !== undefined) throw noMatch(truths, predictions, `--id-column ${idColumn} pairs nothing`);
  return theOnly([pairByPosition(truths, predictions)], copies, truths, predictions);
}

/** The row of each prediction's ground truth. A key that the user chose is obeyed, even if it names only other files. */
function rowsOf(
  { values, isForeign }: Key,
  find: (value: string) => number | undefined,
  isChosen: boolean,
): Pairing["rows"] {
  const foreign = values.map((value) => value === undefined || Boolean(isForeign?.(value)));
  const obeysAll = isChosen && foreign.every(Boolean);
  return values.map((value, i) => value === undefined || foreign[i] && !obeysAll ? undefined : find(value));
}

/** The 7 of `request-7`, or else the value itself. */
function onlyNumberIn(value: string): string {
  return /^\D*(\d+)\D*$/.exec(value)?.[1] ?? value;
}

function isLineCounter(key: Key): boolean {
  return numbersLines(key, 0) || numbersLines(key, 1);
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
    const column = namedColumn(side.table, names[i], "--id-column");
    const key = side.keys.find(({ name }) => name === column.name) ?? keyOf(column);
    return key.role === "other" ? { ...key, role: "id" } : key;
  });
  if (truth) requireUnique(truth, truths.path);
  return { truth, prediction };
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
  if (prediction.role === "row number") {
    return truths.table ? truth.role === "row number" : isCounter(truth) && finderOf(truth)("0") !== undefined;
  }
  return prediction.role !== "other" && truth.role !== "other";
}

/** Why a pairing may be wrong: a sentence if the user may have meant it, and empty if it is a coincidence. */
function doubtOf(
  { truthKey, predictionKey, rows }: Pairing,
  truths: KeyedSide,
  predictions: KeyedSide,
): string | undefined {
  const { name, values } = predictionKey;
  const strays = values.filter((value, i) => value !== undefined && rows[i] === undefined) as string[];
  const mayOnlyCount = predictionKey.role === "id" &&
    !/^(((sample|example|task|image|page|custom)_)?u?id|(file|folder)_name)$/.test(plainName(name)) &&
    !haveOneName(truthKey, predictionKey);
  const isInPlace = values.length === truths.rowCount && rows.every((row, line) => row === line);
  if (isLineCounter(predictionKey) && mayOnlyCount && !isInPlace) {
    return `"${name}" may only number the ${counted(values.length, "line")} of the replies`;
  }
  const covered = new Set(rows.filter((row) => row !== undefined)).size;
  const shards = predictions.table?.files.length ?? 1;
  const restarts = values.filter((value, i) => value === "0" && values[i - 1] !== "0").length;
  if (shards > 1 && restarts === shards && isCounter(predictionKey) && covered < truths.rowCount) {
    return `"${name}" starts again from 0 in each of the ${shards} shards`;
  }
  if (predictionKey.role === "file name" && new Set(values.filter((_, i) => rows[i] !== undefined)).size > covered) {
    return `"${name}" names different files that have one name, such as those of two folders`;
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
  if (strays.some(isNumber) && covered < truths.rowCount && isCounter(predictionKey)) {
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

/** Drops the rows' numbers, which may be another table's, where an id or a copied column accounts for every prediction. */
function withoutRowNumbers(pairings: Pairing[]): Pairing[] {
  const others = pairings.filter(({ predictionKey }) => predictionKey.role !== "row number");
  const isCertain = ({ truthKey, predictionKey: key, rows }: Pairing) =>
    !rows.includes(undefined) && (!isNumeric(key) || haveOneName(truthKey, key) && !isLineCounter(key));
  return others.some(isCertain) ? others : pairings;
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
