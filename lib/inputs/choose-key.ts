// Decides which ground truth each prediction belongs to, when either side is a table. Every pair of key columns is
// tried, and all the plausible ones must agree.
import { ValidationError } from "../base/errors.ts";
import { counted, listNames } from "../base/text.ts";
import { plainName } from "./column-names.ts";
import {
  haveSameName,
  isConstant,
  isCounter,
  isLineNumbering,
  isNumber,
  isNumeric,
  isUnique,
  type Key,
  type KeyedSide,
  mayBeId,
  requireUnique,
  ROW,
  type RowFinder,
  rowFinder,
  rowKey,
  toKey,
} from "./keys.ts";
import { listNote } from "./listing.ts";
import { findColumn, namedColumn } from "./table.ts";

export interface Pairing {
  /** For each prediction, the row of its ground truth; undefined if it has none. */
  rows: (number | undefined)[];
  truthKey: Key;
  predictionKey: Key;
}

/** The two sides share no id. The caller may still succeed by reading a folder in another way. */
export class NoMatchError extends ValidationError {}

export const NO_SHARED_ID = "no prediction has the id of a ground truth";

/** A pairing that may be wrong. `reason` is absent if the match is a mere coincidence, not worth suggesting. */
type Doubt = { reason?: string };
type TriedPairing = Pairing & { doubt?: Doubt };

function hasIds(truths: KeyedSide): boolean {
  return truths.keys.some((key) => mayBeId(key) && isUnique(key));
}

/**
 * Pairs the two sides. Throws a ValidationError unless all plausible keys give the same pairs.
 *
 * @param idColumn the value of `--id-column`
 */
export function pairByKey(truths: KeyedSide, predictions: KeyedSide, idColumn?: string): Pairing {
  const named = idColumn === undefined ? {} : namedKeys(truths, predictions, idColumn);
  const idKey = truths.table && truths.keys.find(({ name }) => name.toLowerCase() === "id");
  if (idKey && !named.truth) requireUnique(idKey, truths.path);
  const defaultTruthKeys = [...truths.keys.filter(isUnique), ...truths.table ? [rowKey(truths.rowCount)] : []];
  const truthKeys = named.truth ? [named.truth] : defaultTruthKeys;
  const predictionKeys = named.prediction ? [named.prediction] : predictions.keys;
  const isExplicit = named.truth !== undefined && named.prediction !== undefined;
  const tried: TriedPairing[] = [];
  for (const truthKey of truthKeys) {
    const find = rowFinder(truthKey);
    for (const predictionKey of predictionKeys) {
      if (!isExplicit && !areComparable(truthKey, predictionKey, truths)) continue;
      const pairing = { truthKey, predictionKey, rows: matchRows(predictionKey, find, isExplicit) };
      if (pairing.rows.every((row) => row === undefined)) continue;
      tried.push({ ...pairing, doubt: isExplicit ? undefined : findDoubt(pairing, truths, predictions) });
    }
  }

  const plausible = withoutRowNumbers(withoutCandidateNumbers(tried.filter(({ doubt }) => !doubt)));
  const doubtful = tried.filter(({ doubt }) => doubt?.reason);
  // A doubtful key still counts as a rival, unless a plausible key has one name on both sides or is not numeric.
  const hasStrongKey = plausible.some(({ truthKey, predictionKey }) =>
    haveSameName(truthKey, predictionKey) || truthKey.role === "content" || !isNumeric(predictionKey)
  );
  const isUsed = (key: Key) => plausible.some(({ predictionKey }) => predictionKey === key);
  const rivals = hasStrongKey ? [] : doubtful.filter(({ predictionKey }) => !isUsed(predictionKey));
  // A column that copies only some ground truths cannot be the key, but it can show that another key is wrong.
  const copies = tried.filter(({ predictionKey: key, doubt }) =>
    key.role === "content" && doubt && !doubt.reason && !isConstant(key)
  );
  if (plausible.length > 0) return requireAgreement(plausible, [...rivals, ...copies], truths, predictions);
  if (doubtful.length > 0) {
    throw new ValidationError(
      `cannot pair ${predictions.path} with ${truths.path}: ${doubtful[0].doubt!.reason}. ` +
        `If that pairing is right, pass --id-column ${flagValue(doubtful[0], truths, predictions)}`,
    );
  }
  if (idColumn !== undefined) throw noMatch(truths, predictions, `--id-column ${idColumn} matches no ground truth`);
  return requireAgreement([pairByPosition(truths, predictions)], copies, truths, predictions);
}

/** Finds the ground truth's row for each prediction. `isExplicit` means that the user chose the key. */
function matchRows({ values, isForeign }: Key, find: RowFinder, isExplicit: boolean): Pairing["rows"] {
  const isUnusable = values.map((value) => value === undefined || Boolean(isForeign?.(value)));
  // The user's key is obeyed even if it names only files that are not ground truths.
  const acceptsForeign = isExplicit && isUnusable.every(Boolean);
  return values.map((value, i) => {
    if (value === undefined || isUnusable[i] && !acceptsForeign) return undefined;
    // The user's key may also hold the id inside a longer name, such as the 7 of `request-7`.
    return find(value) ?? (isExplicit ? find(/^\D*(\d+)\D*$/.exec(value)?.[1] ?? value) : undefined);
  });
}

function isLineCounter(key: Key): boolean {
  return isLineNumbering(key, 0) || isLineNumbering(key, 1);
}

/** Resolves `--id-column NAME` or `GT_NAME:PRED_NAME`. A folder's default key is its file or folder names. */
function namedKeys(truths: KeyedSide, predictions: KeyedSide, flag: string): { truth?: Key; prediction?: Key } {
  const sides = [truths, predictions];
  const has = ({ table }: KeyedSide, name: string) => table && (name === ROW || findColumn(table, name));
  const isPair = !sides.some((side) => has(side, flag)) && flag.includes(":");
  const names = isPair ? [flag.slice(0, flag.indexOf(":")), flag.slice(flag.indexOf(":") + 1)] : [flag, flag];
  const [truth, prediction] = sides.map((side, i): Key | undefined => {
    if (!side.table) return side.keys.find(({ name }) => name === names[i]) ?? side.keys[0];
    if (names[i] === ROW) return rowKey(side.rowCount);
    // A single name may exist on one side only. The other side's key is then detected.
    if (!isPair && !has(side, flag) && has(sides[1 - i], flag)) return;
    const column = namedColumn(side.table, names[i], "--id-column");
    const key = side.keys.find(({ name }) => name === column.name) ?? toKey(column);
    return key.role === "other" ? { ...key, role: "id" } : key;
  });
  if (truth) requireUnique(truth, truths.path);
  return { truth, prediction };
}

/** Small numbers can be equal by chance, so numeric columns are compared only if they are known to mean the same. */
function areComparable(truth: Key, prediction: Key, truths: KeyedSide): boolean {
  if (truth.role === "content" || prediction.role === "content") return truth.role === prediction.role;
  if (truth.name === ROW) {
    if (prediction.role === "id") return !hasIds(truths);
    return prediction.role === "row number" &&
      !truths.keys.some((key) => isUnique(key) && haveSameName(key, prediction));
  }
  if (haveSameName(truth, prediction) || !isNumeric(prediction)) return true;
  // Files named 0, 1, 2 and so on can be matched with row numbers.
  if (prediction.role === "row number") {
    return truths.table ? truth.role === "row number" : isCounter(truth) && rowFinder(truth)("0") !== undefined;
  }
  return prediction.role !== "other" && truth.role !== "other";
}

/** Returns why a pairing may be wrong, or undefined if it is plausible. */
function findDoubt(pairing: Pairing, truths: KeyedSide, predictions: KeyedSide): Doubt | undefined {
  const { truthKey, predictionKey, rows } = pairing;
  const { name, values } = predictionKey;
  const unmatched = values.filter((value, i) => value !== undefined && rows[i] === undefined) as string[];
  const isSampleIdName = /^(((sample|example|task|image|page|custom)_)?u?id|(file|folder)_name)$/.test(plainName(name));
  const isUnfamiliarId = predictionKey.role === "id" && !isSampleIdName && !haveSameName(truthKey, predictionKey);
  const isInOrder = values.length === truths.rowCount && rows.every((row, line) => row === line);
  if (isLineCounter(predictionKey) && isUnfamiliarId && !isInOrder) {
    return { reason: `"${name}" may just be a line number for the ${counted(values.length, "reply", "replies")}` };
  }
  const covered = new Set(rows.filter((row) => row !== undefined)).size;
  const shards = predictions.table?.files.length ?? 1;
  const restarts = values.filter((value, i) => value === "0" && values[i - 1] !== "0").length;
  if (shards > 1 && restarts === shards && isCounter(predictionKey) && covered < truths.rowCount) {
    return { reason: `"${name}" starts again from 0 in each of the ${shards} shards` };
  }
  if (predictionKey.role === "file name" && new Set(values.filter((_, i) => rows[i] !== undefined)).size > covered) {
    return { reason: `"${name}" lists different files with the same name, perhaps from two folders` };
  }
  if (truthKey.name === ROW) {
    const { partialReason: whyPartial } = truths.table!;
    if (whyPartial) return { reason: `${whyPartial}, and it has no ids, so its row numbers are unknown` };
    const outOfRange = listNames([...new Set(unmatched.filter(isNumber))], 3);
    if (outOfRange) return { reason: `"${name}" looks like a row number from 0, but there is no row ${outOfRange}` };
    return rows.includes(0) ? undefined : { reason: `"${name}" has no 0, so it may count the rows from 0 or from 1` };
  }
  const areIds = [truthKey, predictionKey].every(({ role }) => role !== "other" && role !== "content");
  if (!areIds) return unmatched.length > 0 || values.includes(undefined) || isConstant(predictionKey) ? {} : undefined;
  if (unmatched.some(isNumber) && covered < truths.rowCount && isCounter(predictionKey)) {
    const ids = `"${truthKey.name}" (${listNames(truthKey.values as string[], 3)})`;
    return { reason: `"${name}" looks like a row number, and does not match the ground truths' ${ids}` };
  }
}

/** Drops the columns that only number each sample's candidates, such as `run_id` beside an `id` that both sides have. */
function withoutCandidateNumbers(pairings: Pairing[]): Pairing[] {
  const varying = pairings.filter(({ predictionKey }) => !isConstant(predictionKey) || !isNumeric(predictionKey));
  const byId = pairings.find(({ truthKey, predictionKey, rows }) =>
    haveSameName(truthKey, predictionKey) && !rows.includes(undefined)
  );
  const numbersCandidates = ({ truthKey, predictionKey: key }: Pairing) => {
    if (!byId || isUnique(byId.predictionKey) || haveSameName(truthKey, key)) return false;
    const isUniqueWithinId = isUnique({ ...key, values: key.values.map((value, i) => `${byId.rows[i]} ${value}`) });
    return isNumeric(key) && !isUnique(key) && isUniqueWithinId;
  };
  return (varying.length > 0 ? varying : pairings).filter((pairing) => !numbersCandidates(pairing));
}

/** Drops row-number keys, which may refer to another table, if an id or a copied column pairs every prediction. */
function withoutRowNumbers(pairings: Pairing[]): Pairing[] {
  const others = pairings.filter(({ predictionKey }) => predictionKey.role !== "row number");
  const isCertain = ({ truthKey, predictionKey: key, rows }: Pairing) =>
    !rows.includes(undefined) && (!isNumeric(key) || haveSameName(truthKey, key) && !isLineCounter(key));
  return others.some(isCertain) ? others : pairings;
}

const ROLE_ORDER: Key["role"][] = ["id", "file name", "other", "row number", "content"];

/** Returns the best of `pairings`. Throws a ValidationError if any other pairing, doubtful or not, contradicts it. */
function requireAgreement(pairings: Pairing[], doubted: Pairing[], truths: KeyedSide, predictions: KeyedSide): Pairing {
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
        `Choose one: ${listNames([...new Set(flags)], 5)}`,
    );
  }
  const row = best.predictionKey.values.indexOf(undefined);
  if (row < 0) return best;
  throw new ValidationError(`${predictions.path} has no "${best.predictionKey.name}" in row ${row}, counting from 0`);
}

function flagValue({ truthKey, predictionKey }: Pairing, truths: KeyedSide, predictions: KeyedSide): string {
  if (!predictions.table) return truthKey.name;
  return !truths.table && truthKey === truths.keys[0] ? predictionKey.name : `${truthKey.name}:${predictionKey.name}`;
}

function pairByPosition(truths: KeyedSide, predictions: KeyedSide): Pairing {
  const identifiesRows = (key: Key) =>
    mayBeId(key) || key.role === "row number" || key.role === "file name" && isUnique(key);
  const hasKey = hasIds(truths) || predictions.keys.some(identifiesRows);
  if (!truths.table || !predictions.table || hasKey) throw noMatch(truths, predictions);
  let problem = truths.table.partialReason ?? predictions.table.partialReason;
  if (truths.rowCount !== predictions.rowCount) {
    const rows = counted(predictions.rowCount, "row");
    problem ??= `${predictions.path} has ${rows} and ${truths.path} has ${truths.rowCount}`;
  }
  if (problem) {
    throw new ValidationError(
      `neither side has ids, and they cannot be paired by position because ${problem}. Add an "index" column with ` +
        `each reply's row number, or pass --id-column ${ROW} if the rows line up from the first`,
    );
  }
  const key = rowKey(truths.rowCount);
  return { truthKey: key, predictionKey: key, rows: [...key.values.keys()] };
}

function noMatch(truths: KeyedSide, predictions: KeyedSide, problem = NO_SHARED_ID): NoMatchError {
  const describe = ({ path, keys }: KeyedSide) => {
    const ids = keys.filter((key) => mayBeId(key) || key.role === "row number" || key.role === "file name")
      .map(({ name, values }) => `"${name}" (${listNames([...new Set(values)].map((value) => value ?? "none"), 3)})`);
    return `  ${path} has ${listNames(ids, 5) || "no ids"}\n`;
  };
  const rowsMatch = predictions.table
    ? "the rows are in the same order"
    : "the predictions are named by row number, from 0";
  const rowHint = truths.table
    ? `If ${rowsMatch}, pass --id-column ${ROW}`
    : "A folder cannot be paired by position, so each reply needs an id";
  const flag = truths.table && predictions.table ? "--id-column NAME, or GT_NAME:PRED_NAME" : "--id-column NAME";
  return new NoMatchError(
    `${problem}.\n${describe(truths)}${describe(predictions)}Name the key with ${flag}. ${rowHint}`,
  );
}

/** Describes the keys that paired the two sides, for messages. */
export function describeKeys({ truthKey, predictionKey }: Pairing, areBothTables: boolean): string {
  const label = (key: Key) => key.name === ROW ? "row number" : key.label ?? `"${key.name}"`;
  if (label(truthKey) !== label(predictionKey)) return `${label(truthKey)} and ${label(predictionKey)}`;
  return truthKey.name === ROW && areBothTables ? "position" : label(truthKey);
}

export function unmatchedCaveats(names: readonly string[], noun = "prediction"): string[] {
  const distinct = [...new Set(names)];
  const verb = distinct.length > 1 ? "have" : "has";
  return listNote(`Skipped ${counted(distinct.length, noun)} that ${verb} no ground truth`, distinct);
}
