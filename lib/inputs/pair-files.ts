// Pairs a folder of predictions with their ground truths.
import { existsSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { counted, nameSome } from "../base/text.ts";
import type { GroundTruths } from "./ground-truths.ts";
import { NoMatchError, pairByKey } from "./choose-key.ts";
import { finderOf, isCounter, isUnique, type Key, rowKey } from "./keys.ts";
import { sampleId } from "./listing.ts";
import { matchNames } from "./match-names.ts";
import { describeKeys, strayCaveats, tableTruths, type TruthSide, withMetadata } from "./truth-side.ts";
import {
  DEFAULT_PRED_NAME,
  isAmong,
  isText,
  type Layout,
  listPredictionFiles,
  type PredictionFile,
  type PredictionFolder,
  reviewAbsent,
  reviewAlternatives,
  withoutCandidate,
} from "./prediction-files.ts";
import type { InputOptions, Paired } from "./sample.ts";
import { DuplicateIdError, type Namings, type TruthFiles } from "./truth-files.ts";
import type { TruthTable } from "./truth-table.ts";
import { fileOf } from "./unpack-table.ts";

/** One way to read both sides. */
interface Reading {
  layout: Layout;
  side: TruthSide;
  /** For each prediction, the place of its ground truth. */
  rows: (number | undefined)[];
  key: string;
  isByDigits?: boolean;
}

/** Throws a NoMatchError if nothing pairs up, and a ValidationError if files can be paired in several ways. */
export async function pairFiles(found: GroundTruths, options: InputOptions): Promise<Paired> {
  const { predDir, predName, idColumn } = options;
  if (idColumn !== undefined && !("table" in found)) {
    throw new NoMatchError(`--id-column ${idColumn}: neither side is a table, and files are paired by their names`);
  }
  const isTruth = isAmong(truthPaths(found));
  const folder = listPredictionFiles(predDir, predName, isTruth);
  const readings = "table" in found ? readingsByKey(found, folder, options) : readingsByName(found, folder, options);
  const { layout, side: bare, rows, key, isByDigits } = chooseReading(readings, predDir);
  const side = "table" in found ? bare : await withMetadata(bare, found.path);

  const inFolders = layout.kind === "folders";
  const idOf = new Map(
    layout.list.map((file, i) => [file, rows[i] === undefined ? undefined : side.truths[rows[i]].id]),
  );
  const passedOver = inFolders ? [] : companionsOf(idOf);
  for (const file of passedOver) idOf.delete(file);
  const byId = groupBy(idOf.keys(), (file) => idOf.get(file));
  const unmatched = byId.get(undefined) ?? [];
  byId.delete(undefined);
  if (inFolders) { for (const [id, own] of byId) requireOneFolder(id!, own, predDir, isByDigits); }

  const used = [...byId.values()].flat();
  const looksLikeOne = ({ name, path }: PredictionFile) =>
    inFolders ? (isByDigits ? sampleId(name) : path && existsSync(path)) : !isText(path!) || /\d/.test(name);
  const strays = unmatched.filter(looksLikeOne).map(({ name }) => name);
  if (!("table" in found)) {
    refuseShiftedNumbers(
      side.truths.map(({ id }) => id),
      layout.list.map(({ name }) => name),
      options,
    );
  }
  const extensions = [...new Set(used.map(({ path }) => extname(path ?? "")))].sort();
  const names = (paths: string[]) => nameSome(paths.map((path) => basename(path)), 5);
  return {
    truths: side.truths,
    predictions: new Map(
      [...byId].map((
        [id, own],
      ) => [id!, own.map(({ name, path }) => ({ source: path, folder: inFolders ? name : undefined }))]),
    ),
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
      ...passedOver.length > 0
        ? [`Passed over, as text beside a prediction: ${names(passedOver.map(({ path }) => path!))}`]
        : [],
      ...folder.truthFiles.length > 0 ? [`Passed over, as ground truths: ${names(folder.truthFiles)}`] : [],
    ],
    caveats: [
      ...side.caveats,
      ...strayCaveats(strays, inFolders ? "prediction folder" : "prediction"),
      ...inFolders ? reviewAbsent(used, options, isTruth) : [],
    ],
  };
}

function truthPaths(found: GroundTruths): string[] {
  if ("table" in found) return found.column.cells.flatMap((cell) => fileOf(found.table, cell) ?? []);
  // Under its name alone, a page beside `gt_0001.png` would count as a ground truth too.
  const { truths } =
    (found.digits instanceof Error || !(found.names instanceof Error) && found.digits.caveats.length > 0
      ? found.names
      : found.digits) as TruthFiles;
  return truths.map(({ path }) => path);
}

function readingsByName(namings: Namings, folder: PredictionFolder, { predDir }: InputOptions): Reading[] {
  const readings = folder.layouts.flatMap((layout): Reading[] => {
    const names = layout.list.map(({ name }) => name);
    const match = matchNames(namings, names, layout.kind);
    if (!match?.matched) return [];
    const { files, isByDigits, find } = match;
    const side = { ...files, origin: namings.isFlat ? "files" : "folders" };
    return [{
      layout,
      side,
      rows: names.map(find),
      isByDigits,
      key: isByDigits ? "the digits in their names" : "name",
    }];
  });
  if (readings.length > 0) return readings;
  if (namings.hasDuplicates) throw namings.digits;
  const { truths } = (namings.digits instanceof Error ? namings.names : namings.digits) as TruthFiles;
  const [{ id }] = truths;
  throw new NoMatchError(
    `no prediction has the id of a ground truth.\n` +
      `  ${namings.path} holds ${counted(truths.length, "ground truth")} (ids ${
        nameSome(truths.map(({ id }) => id))
      })\n` +
      `  ${predDir} holds ${folder.holds}\n` +
      (folder.truthFiles.length > 0
        ? "Those files are the ground truths themselves, and a file is never its own prediction"
        : `Each prediction is a file or a folder named for its id, such as ${id}.html or ${id}/output.png. ` +
          "To score a table of replies, name its file"),
  );
}

function readingsByKey(truths: TruthTable, folder: PredictionFolder, options: InputOptions): Reading[] {
  const { predDir, idColumn } = options;
  const finders = [...truths.keys.filter(isUnique), rowKey(truths.rowCount)].map(finderOf);
  const isKnown = (name: string) => finders.some((find) => find(name) !== undefined);
  const errors: ValidationError[] = [];
  const readings = folder.layouts.toReversed().flatMap((layout): Reading[] => {
    const values = layout.list.map(({ name }) =>
      !isKnown(name) && isKnown(withoutCandidate(name)) ? withoutCandidate(name) : name
    );
    const names: Key = { name: layout.kind === "files" ? "file name" : "folder name", role: "id", values };
    try {
      const pairing = pairByKey(truths, { path: predDir, rowCount: values.length, keys: [names] }, idColumn);
      return [{
        layout,
        side: tableTruths(truths, pairing, options),
        rows: pairing.rows,
        key: describeKeys(pairing, false),
      }];
    } catch (error) {
      if (!(error instanceof ValidationError)) throw error;
      // The folders that scoring leaves are named for ids, and must not decide how flat files are paired.
      if (layout.list.some(({ path }) => path && existsSync(path))) errors.push(error);
      return [];
    }
  }).reverse();
  const problem = errors.find((error) => !(error instanceof NoMatchError));
  if (readings.some(hasFiles) || readings.length > 0 && errors.length === 0) return readings;
  throw problem ?? errors[0] ??
    new NoMatchError(`no prediction has the id of a ground truth: ${predDir} holds ${folder.holds}`);
}

function firstFile({ layout, rows }: Reading): string | undefined {
  return layout.list.find(({ path }, i) => rows[i] !== undefined && path && existsSync(path))?.path ?? undefined;
}

function hasFiles(reading: Reading): boolean {
  return firstFile(reading) !== undefined;
}

/** Folders that hold no prediction are what scoring flat files leaves, and count only if there is nothing else. */
function chooseReading(readings: Reading[], predDir: string): Reading {
  const matched = ({ rows }: Reading) => new Set(rows.filter((row) => row !== undefined)).size;
  const real = readings.filter(hasFiles).sort((a, b) =>
    matched(b) - matched(a) || b.side.truths.length - a.side.truths.length
  );
  const [nested, flat] = (["folders", "files"] as const).map((kind) => real.find(({ layout }) => layout.kind === kind));
  // A log or a prompt beside the sample folders is no rival to them.
  const rival = flat?.layout.list.find(({ path }, i) => flat.rows[i] !== undefined && !isText(path!));
  if (nested && rival) {
    throw new ValidationError(
      `${predDir} holds predictions both in folders (${firstFile(nested)}) and as flat files (${rival.path}). ` +
        `Name those in folders with --pred_name ${basename(firstFile(nested)!)}, or move one kind away`,
    );
  }
  return nested ?? flat ?? readings[0];
}

/** Predictions numbered from 0 for ground truths numbered from 1, or the reverse, would each meet its neighbour's. */
function refuseShiftedNumbers(ids: string[], names: string[], { gtDir, predDir }: InputOptions): void {
  const [truths, predictions] = [ids, names.map(withoutCandidate)].map((
    values,
  ) => [...new Set(values.filter((value) => /^\d+$/.test(value)))]);
  const areCounters = [truths, predictions].every((values) => isCounter({ name: "", role: "id", values }));
  const [firstTruth, firstPrediction] = [truths, predictions].map((values) =>
    values.some((value) => Number(value) === 0) ? 0 : 1
  );
  if (!areCounters || firstTruth === firstPrediction || truths.length !== predictions.length) return;
  throw new ValidationError(
    `${predDir} is numbered from ${firstPrediction} and ${gtDir} from ${firstTruth}, with as many in each, so every pair may be ` +
      "off by one. Renumber one side or, if the numbers are right, remove the prediction that has no ground truth",
  );
}

function requireOneFolder(id: string, own: PredictionFile[], predDir: string, isByDigits?: boolean): void {
  const twin = own.find(({ name }) => name !== own[0].name);
  if (
    twin &&
    (isByDigits || own.some(({ name }) => name !== id && withoutCandidate(name) !== withoutCandidate(twin.name)))
  ) {
    throw new DuplicateIdError(id, join(predDir, own[0].name), join(predDir, twin.name));
  }
}

/**
 * The flat files that share an id with a prediction and are only text, such as its prompt. Any other file that shares
 * one must be named as a candidate, or this throws a ValidationError.
 *
 * @param idOf each file's ground truth, if it was paired with one
 */
function companionsOf(idOf: Map<PredictionFile, string | undefined>): PredictionFile[] {
  const paired = new Set(idOf.values());
  // Where ids are whole names, `2_diff` is paired with nothing, and still shares the id of `2`.
  const sharedId = (file: PredictionFile) => idOf.get(file) ?? /^\d+(?=[._ -])/.exec(file.name)?.[0];
  const patternOf = ({ path }: PredictionFile) => basename(path!).replace(/\d+/g, "0");
  const companions = new Set<string>();
  for (const [id, own] of groupBy(idOf.keys(), sharedId)) {
    if (id === undefined || own.length === 1 || !paired.has(id)) continue;
    // Candidates are alike but for their numbers.
    const bases = own.map(({ name }) => withoutCandidate(name));
    const baseOf = ({ name }: PredictionFile) => {
      const base = withoutCandidate(name);
      const isShared = own.some((other, i) => other.name !== name && (other.name === base || bases[i] === base));
      return isShared ? base : name;
    };
    const kinds = [...groupBy(own, baseOf)];
    if (kinds.length === 1) continue;
    const coded = kinds.filter(([, files]) => files.some(({ path }) => !isText(path!)));
    const [[, kept], rival] = coded.length > 0
      ? coded
      : kinds.some(([base]) => base === id)
      ? kinds.filter(([base]) => base === id)
      : kinds;
    if (rival) {
      const example = basename(kept[0].path!).replace(id, "*");
      throw new DuplicateIdError(
        id,
        kept[0].path!,
        rival[1][0].path!,
        `${
          example.startsWith("*.") ? "move the other away" : `choose as in --pred_name '${example}'`
        }, or name candidates as ${id}_0 and ${id}_1`,
      );
    }
    for (const file of own) if (!kept.includes(file)) companions.add(patternOf(file));
  }
  // A prompt whose prediction is absent is no more a prediction than the other prompts.
  return companions.size > 0 ? [...idOf.keys()].filter((file) => companions.has(patternOf(file))) : [];
}
