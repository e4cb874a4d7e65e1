// Pairs a folder of predictions with their ground truths.
import { existsSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { counted, listNames } from "../base/text.ts";
import { stemOf, withoutCandidate } from "../render/code-names.ts";
import { type GroundTruths, tableTruths, type TruthSide, withMetadata } from "./ground-truths.ts";
import { describeKeys, NO_SHARED_ID, NoMatchError, pairByKey, unmatchedCaveats } from "./choose-key.ts";
import { isCounter, isUnique, type Key, rowFinder, rowKey } from "./keys.ts";
import { listNote, sampleId } from "./listing.ts";
import { matchNames } from "./match-names.ts";
import {
  DEFAULT_PRED_NAME,
  isPlainText,
  type Layout,
  listPredictionFiles,
  type PredictionFile,
  type PredictionFolder,
  reviewAbsent,
  reviewAlternatives,
  sameFileTest,
} from "./prediction-files.ts";
import type { InputOptions, Paired } from "./sample.ts";
import { DuplicateIdError, type TruthFiles, type TruthFolder } from "./truth-files.ts";
import type { TruthTable } from "./truth-table.ts";
import { cellFile } from "./unpack-table.ts";

/** One interpretation of the two sides: a layout of the predictions, and how it pairs with the ground truths. */
interface Reading {
  layout: Layout;
  side: TruthSide;
  /** For each prediction, the index of its ground truth. */
  rows: (number | undefined)[];
  /** What the sides were paired by, for messages. */
  key: string;
  isByDigits?: boolean;
}

/** Throws a NoMatchError if nothing pairs up, and a ValidationError if files can be paired in several ways. */
export async function pairFiles(source: GroundTruths, options: InputOptions): Promise<Paired> {
  const { predDir, predName, idColumn } = options;
  if (idColumn !== undefined && !("table" in source)) {
    throw new NoMatchError(`--id-column ${idColumn}: neither side is a table, so files are paired by name`);
  }
  const truthFiles = truthPaths(source);
  const isTruth = sameFileTest(truthFiles);
  const truthIds = "table" in source ? source.keys.flatMap(({ values }) => values.flatMap((value) => value ?? [])) : [];
  const folder = listPredictionFiles(predDir, predName, isTruth, new Set([...truthFiles.map(stemOf), ...truthIds]));
  const readings = "table" in source ? readingsByKey(source, folder, options) : readingsByName(source, folder, options);
  const { layout, side: withoutFields, rows, key, isByDigits } = chooseReading(readings, predDir);
  const side = "table" in source ? withoutFields : await withMetadata(withoutFields, source.path);

  const inFolders = layout.kind === "folders";
  const idByFile = new Map(layout.list.map((file, i) => [file, side.truths[rows[i] ?? -1]?.id as string | undefined]));
  const companions = inFolders ? [] : findCompanions(idByFile);
  for (const file of companions) idByFile.delete(file);
  const byId = groupBy(idByFile.keys(), (file) => idByFile.get(file));
  const unmatched = byId.get(undefined) ?? [];
  byId.delete(undefined);
  for (const [id, files] of inFolders ? byId : []) requireOneFolder(id!, files, predDir, isByDigits);

  const used = [...byId.values()].flat();
  const looksLikePrediction = ({ name, path }: PredictionFile) => {
    if (!inFolders) return !isPlainText(path!) || /\d/.test(name);
    return isByDigits ? sampleId(name) : path && existsSync(path);
  };
  if (!("table" in source)) refuseShiftedNumbers(side, layout, options);
  const skipped = unmatched.filter(looksLikePrediction).map(({ name }) => name);
  const extensions = [...new Set(used.map(({ path }) => extname(path ?? "")))].sort();
  const toPrediction = ({ name, path }: PredictionFile) => ({ source: path, folder: inFolders ? name : undefined });
  return {
    truths: side.truths,
    predictions: new Map([...byId].map(([id, files]) => [id!, files.map(toPrediction)])),
    layout: layout.kind,
    isByDigits,
    origins: {
      truths: side.origin,
      predictions: inFolders ? `${predName ?? DEFAULT_PRED_NAME} in each folder` : `${extensions.join(", ")} files`,
      key,
    },
    notes: [
      ...side.notes,
      ...reviewAlternatives(used),
      ...listNote("Ignored text files beside the predictions", companions.map(({ path }) => basename(path!)), 5),
      ...listNote("Ignored ground truths among the predictions", folder.truthFiles.map((path) => basename(path)), 5),
    ],
    caveats: [
      ...side.caveats,
      ...unmatchedCaveats(skipped, inFolders ? "prediction folder" : "prediction"),
      ...inFolders ? reviewAbsent(used, options, isTruth) : [],
    ],
  };
}

function truthPaths(source: GroundTruths): string[] {
  if ("table" in source) return source.column.cells.flatMap((cell) => cellFile(source.table, cell) ?? []);
  // Prefer the list by digits: in the list by names, a page beside `gt_0001.png` would be a ground truth too.
  const { digits, names } = source;
  const useNames = digits instanceof Error || !(names instanceof Error) && digits.caveats.length > 0;
  return ((useNames ? names : digits) as TruthFiles).truths.map(({ path }) => path);
}

function readingsByName(truthFolder: TruthFolder, folder: PredictionFolder, { predDir }: InputOptions): Reading[] {
  const readings = folder.layouts.flatMap((layout): Reading[] => {
    const names = layout.list.map(({ name }) => name);
    const match = matchNames(truthFolder, names, layout.kind);
    if (!match?.matched) return [];
    const { files, isByDigits, find } = match;
    const side = { ...files, origin: truthFolder.isFlat ? "files" : "folders" };
    const key = isByDigits ? "the digits in their names" : "name";
    return [{ layout, side, rows: names.map(find), isByDigits, key }];
  });
  if (readings.length > 0) return readings;
  if (truthFolder.hasDuplicates) throw truthFolder.digits;
  const { truths } = (truthFolder.digits instanceof Error ? truthFolder.names : truthFolder.digits) as TruthFiles;
  const ids = truths.map(({ id }) => id);
  const hint = folder.truthFiles.length > 0
    ? "Those files are the ground truths themselves, and cannot be used as predictions"
    : `Name each prediction after its id, as in ${ids[0]}.html or ${ids[0]}/output.png, ` +
      "or pass a table of replies as --pred_dir";
  const truthLine = `${truthFolder.path} holds ${counted(ids.length, "ground truth")} (ids ${listNames(ids)})`;
  throw new NoMatchError(`${NO_SHARED_ID}.\n  ${truthLine}\n  ${predDir} holds ${folder.holds}\n${hint}`);
}

function readingsByKey(truths: TruthTable, folder: PredictionFolder, options: InputOptions): Reading[] {
  const { predDir, idColumn } = options;
  const finders = [...truths.keys.filter(isUnique), rowKey(truths.rowCount)].map(rowFinder);
  const isKnown = (name: string) => finders.some((find) => find(name) !== undefined);
  const errors: ValidationError[] = [];
  const readings = folder.layouts.toReversed().flatMap((layout): Reading[] => {
    const values = layout.list.map(({ name }) =>
      !isKnown(name) && isKnown(withoutCandidate(name)) ? withoutCandidate(name) : name
    );
    const label = layout.kind === "files" ? "file name" : "folder name";
    const names: Key = { name: label, label, role: "id", values };
    try {
      const pairing = pairByKey(truths, { path: predDir, rowCount: values.length, keys: [names] }, idColumn);
      const side = tableTruths(truths, pairing, options);
      return [{ layout, side, rows: pairing.rows, key: describeKeys(pairing, false) }];
    } catch (error) {
      if (!(error instanceof ValidationError)) throw error;
      // Ignore errors from folders without predictions. An earlier run left those, named by id, beside flat files.
      if (layout.list.some(({ path }) => path && existsSync(path))) errors.push(error);
      return [];
    }
  }).reverse();
  const problem = errors.find((error) => !(error instanceof NoMatchError));
  if (readings.some(hasFiles) || readings.length > 0 && errors.length === 0) return readings;
  throw problem ?? errors[0] ?? new NoMatchError(`${NO_SHARED_ID}: ${predDir} holds ${folder.holds}`);
}

function firstFile({ layout, rows }: Reading): string | undefined {
  return layout.list.find(({ path }, i) => rows[i] !== undefined && path && existsSync(path))?.path ?? undefined;
}

function hasFiles(reading: Reading): boolean {
  return firstFile(reading) !== undefined;
}

/** Picks the reading that pairs the most files. Folders that hold only earlier scores are the last resort. */
function chooseReading(readings: Reading[], predDir: string): Reading {
  const matched = ({ rows }: Reading) => new Set(rows.filter((row) => row !== undefined)).size;
  const real = readings.filter(hasFiles).sort((a, b) =>
    matched(b) - matched(a) || b.side.truths.length - a.side.truths.length
  );
  const nested = real.find(({ layout }) => layout.kind === "folders");
  const flat = real.find(({ layout }) => layout.kind === "files");
  // A text file beside the sample folders, such as a log or a prompt, does not make the layout ambiguous.
  const rival = flat?.layout.list.find(({ path }, i) => flat.rows[i] !== undefined && !isPlainText(path!));
  if (nested && rival) {
    throw new ValidationError(
      `${predDir} holds predictions both in folders (${firstFile(nested)}) and as flat files (${rival.path}). ` +
        `Pass --pred_name ${basename(firstFile(nested)!)} to use the folders, or move one set elsewhere`,
    );
  }
  return nested ?? flat ?? readings[0];
}

/** Refuses sides numbered from 0 and from 1, where each prediction would be scored against its neighbour's image. */
function refuseShiftedNumbers(side: TruthSide, layout: Layout, { gtDir, predDir }: InputOptions): void {
  const numbersIn = (names: string[]) => [...new Set(names.filter((name) => /^\d+$/.test(name)))];
  const truths = numbersIn(side.truths.map(({ id }) => id));
  const predictions = numbersIn(layout.list.map(({ name }) => withoutCandidate(name)));
  if (truths.length !== predictions.length || ![truths, predictions].every((values) => isCounter({ values }))) return;
  const start = (numbers: string[]) => numbers.some((number) => Number(number) === 0) ? 0 : 1;
  if (start(truths) === start(predictions)) return;
  throw new ValidationError(
    `${predDir} is numbered from ${start(predictions)} and ${gtDir} from ${start(truths)}, so every pair may be ` +
      "off by one. Renumber one side or, if the numbers are right, remove the prediction that has no ground truth",
  );
}

/** Refuses two folders with the same id, unless they are named as candidates. */
function requireOneFolder(id: string, files: PredictionFile[], predDir: string, isByDigits?: boolean): void {
  const other = files.find(({ name }) => name !== files[0].name);
  if (!other) return;
  const areCandidates = files.every(({ name }) =>
    name === id || withoutCandidate(name) === withoutCandidate(other.name)
  );
  if (!isByDigits && areCandidates) return;
  throw new DuplicateIdError(id, join(predDir, files[0].name), join(predDir, other.name));
}

/**
 * Finds the flat text files that share an id with a prediction, such as its prompt. Throws a ValidationError if any
 * other file shares an id without being named as a candidate.
 */
function findCompanions(idByFile: Map<PredictionFile, string | undefined>): PredictionFile[] {
  const paired = new Set(idByFile.values());
  // If ids are whole names, `2_diff` matches no ground truth, but it still shares the id `2`.
  const sharedId = (file: PredictionFile) => idByFile.get(file) ?? /^\d+(?=[._ -])/.exec(file.name)?.[0];
  const namePattern = ({ path }: PredictionFile) => basename(path!).replace(/\d+/g, "0");
  const companions = new Set<string>();
  for (const [id, sameId] of groupBy(idByFile.keys(), sharedId)) {
    if (id === undefined || sameId.length === 1 || !paired.has(id)) continue;
    // The names of candidates differ only in their trailing number, so they fall into one group.
    const bases = sameId.map(({ name }) => withoutCandidate(name));
    const baseName = ({ name }: PredictionFile) => {
      const base = withoutCandidate(name);
      const isShared = sameId.some((other, i) => other.name !== name && (other.name === base || bases[i] === base));
      return isShared ? base : name;
    };
    const groups = [...groupBy(sameId, baseName)];
    if (groups.length === 1) continue;
    // Prefer groups with an image or code, then the group that is named exactly as the id.
    const nonText = groups.filter(([, files]) => files.some(({ path }) => !isPlainText(path!)));
    const exact = groups.filter(([base]) => base === id);
    const [kept, rival] = [nonText, exact, groups].find(({ length }) => length > 0)!.map(([, files]) => files);
    if (rival) {
      const pattern = basename(kept[0].path!).replace(id, "*");
      const fix = pattern.startsWith("*.") ? "move one elsewhere" : `choose with --pred_name '${pattern}'`;
      throw new DuplicateIdError(id, kept[0].path!, rival[0].path!, `${fix}, or name candidates ${id}_0 and ${id}_1`);
    }
    for (const file of sameId) if (!kept.includes(file)) companions.add(namePattern(file));
  }
  // Match by name pattern, so that a prompt is also ignored when its prediction is missing.
  return companions.size > 0 ? [...idByFile.keys()].filter((file) => companions.has(namePattern(file))) : [];
}
