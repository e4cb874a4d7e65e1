import { existsSync } from "node:fs";
import { join } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { safeName } from "../base/safe-name.ts";
import { counted, nameSome } from "../base/text.ts";
import { sampleId } from "../bench/result.ts";
import { duplicateId, findGroundTruths, type Namings, type Truths } from "./truth-files.ts";
import { listFolder } from "./listing.ts";
import { findPredictions, type Prediction, type Predictions, REPLY_FILE } from "./prediction-files.ts";
import { EVALUATION_FOLDER, fillFolder } from "../bench/outputs/sample-files.ts";

export interface Folders {
  gtDir: string;
  /** A folder, or a table of replies. */
  predDir: string;
  /** The prediction's path inside each sample's folder. With `*`, it may match several, or flat files. */
  predName?: string;
  /** Holds the sample folders that are written to. */
  evalDir: string;
  env?: NodeJS.ProcessEnv;
}

/** Where one sample's files are, and where its scores go. */
export interface SamplePaths {
  id: string;
  /** Which of a ground truth's candidates it is; absent for the first. */
  repeat?: number;
  gt: string;
  /** Null if there is none with this id. The file need not exist. */
  pred: string | null;
  /** What is to be written to `pred`, if it came from a table. */
  reply?: string;
  /** The folder that gets `evaluation/`. */
  home: string;
  /** Other folders with this id, whose scores are from a time before a prediction came or went. */
  formerHomes: string[];
}

export interface Pairing extends Pick<Truths, "caveats" | "notices"> {
  samples: SamplePaths[];
  /** Whether each sample is a folder named with its id's digits, by which it can be found again. */
  isByDigits: boolean;
}

/** One way to read both sides. */
interface Reading {
  truths: Truths;
  predictions: Predictions;
  byDigits: boolean;
  /** The predictions of each id that has any. */
  matched: Map<string, Prediction[]>;
}

/** A candidate's name is its ground truth's with a number, as in `2_0`, `2.1` or `2-sample3`. */
const CANDIDATE = /^(.+?)(?:[._-](?:sample|seed|run|candidate|rollout|try)[_-]?|[._-][a-z]?)\d{1,3}$/is;

/**
 * Pairs each ground truth with the predictions of its id. Of the ways to read the names, it takes the one that pairs the
 * most. `caveats` name what looks like an input and is left out. Throws a ValidationError if nothing pairs up.
 */
export async function pairSamples({ gtDir, predDir, predName, evalDir, env }: Folders): Promise<Pairing> {
  const namings = await findGroundTruths(gtDir, env);
  if (namings.digits instanceof Error && namings.names instanceof Error) throw namings.names;
  const layouts = await findPredictions(predDir, predName);
  // Folders that hold nothing are what scoring flat files leaves.
  const isReal = ({ predictions, matched }: Reading) =>
    predictions.layout !== "folders" || [...matched.values()].flat().some(({ path }) => existsSync(path!));
  const readings = layouts.flatMap((predictions) => readingsOf(namings, predictions)).filter(({ matched }) =>
    matched.size > 0
  );
  const [best] = readings.map((reading) => ({ ...reading, isReal: isReal(reading) }))
    .sort((a, b) => Number(b.isReal) - Number(a.isReal) || b.matched.size - a.matched.size);
  if (!best) throw noMatch(namings, gtDir, layouts[0], predDir);

  const { truths: { truths, caveats, notices }, predictions, byDigits, matched } = best;
  const inFolders = predictions.layout === "folders";
  const used = new Set([...matched.values()].flat());
  notices.push(...predictions.review([...used]));
  const present = existsSync(evalDir) ? listFolder(evalDir, "--eval_dir").folders : [];
  const homes = groupBy(present, (name) => byDigits && inFolders ? sampleId(name) : name.replace(/^fill_/, ""));
  const samples = truths.flatMap(({ id, path }): SamplePaths[] => {
    const own = matched.get(id) ?? [];
    const twin = own.find(({ name }) => name !== own[0].name);
    if (twin && inFolders && (byDigits || !CANDIDATE.test(twin.name))) {
      throw duplicateId(id, join(predDir, own[0].name), join(predDir, twin.name));
    }
    const home = !inFolders ? safeName(id) : own[0]?.name ?? fillFolder(safeName(id));
    const formerHomes = (homes.get(safeName(id)) ?? []).filter((name) => name !== home).map((name) =>
      join(evalDir, name)
    );
    if (own.length === 0) return [{ id, gt: path, pred: null, home: join(evalDir, home), formerHomes }];
    return own.map(({ path: pred, reply }, repeat) => {
      const folder = join(evalDir, home, ...repeat > 0 ? [EVALUATION_FOLDER, "candidates", `${repeat}`] : []);
      return {
        id,
        ...repeat > 0 && { repeat },
        gt: path,
        pred: pred ?? join(folder, REPLY_FILE),
        reply,
        home: folder,
        formerHomes: repeat > 0 ? [] : formerHomes,
      };
    });
  });

  const looksLikeOne = ({ name, path }: Prediction) =>
    inFolders ? (byDigits ? sampleId(name) : existsSync(path!)) : !/\.(md|txt)$/i.test(path ?? "") || /\d/.test(name);
  const strays = [
    ...new Set(predictions.list.filter((one) => !used.has(one) && looksLikeOne(one)).map(({ name }) => name)),
  ];
  if (strays.length > 0) {
    caveats.push(
      `No figure counts ${
        counted(strays.length, inFolders ? "prediction folder" : "prediction")
      } without a ground truth: ${nameSome(strays)}`,
    );
  }
  return { samples, caveats, notices, isByDigits: byDigits && inFolders && !predName?.includes("*") };
}

/** The first of equals is taken. */
function readingsOf({ digits, names, isFlat }: Namings, predictions: Predictions): Reading[] {
  const read = (
    truths: Truths | Error,
    byDigits: boolean,
    idOf: (name: string, ids: Set<string>) => string | null | undefined,
  ): Reading[] => {
    if (truths instanceof Error) return [];
    const ids = new Set(truths.truths.map(({ id }) => id));
    const pairs = predictions.list.map((one) => ({ one, id: idOf(one.name, ids) ?? "" })).filter(({ id }) =>
      ids.has(id)
    );
    const matched = new Map([...groupBy(pairs, ({ id }) => id)].map(([id, own]) => [id, own.map(({ one }) => one)]));
    return [{ truths, predictions, byDigits, matched }];
  };
  const rows = names instanceof Error ? undefined : names.rows;
  const byRow = rows && predictions.list.every(({ name }) => /^\d+$/.test(name))
    ? read(names, false, (name) => rows[Number(name)])
    : [];
  if (predictions.isNumbered) {
    if (rows) return byRow;
    throw new ValidationError(
      "the replies have no ids, and only the rows of parquet have numbers to pair them by: give each an id",
    );
  }
  const isTable = predictions.layout === "table";
  const byName = read(names, false, (name, ids) => ids.has(name) ? name : isTable ? null : CANDIDATE.exec(name)?.[1]);
  // A spreadsheet or JSON's numbers drop the zeros that an id starts with.
  const unpadded = new Map(
    digits instanceof Error ? [] : digits.truths.map(({ id }) => [id.replace(/^0+(?=\d)/, ""), id]),
  );
  const byDigits = read(digits, true, (name) => isTable && unpadded.get(name) || sampleId(name));
  if (rows) return byName[0].matched.size > 0 ? byName : byRow;
  // Digits would leave out `2.png` beside `10582.png`, and give the others the ids that their names do.
  const areNumbers = !(names instanceof Error) && names.truths.every(({ id }) => /^\d+$/.test(id)) &&
    names.truths.length > (byDigits[0]?.truths.truths.length ?? 0);
  // Two names that share four digits by chance are not one id.
  const isChance = !(names instanceof Error) && byName[0].matched.size > 0 &&
    names.truths.some(({ id }) => /^[\da-f-]{12,}$/i.test(id) && /[a-f]/i.test(id));
  if (isChance && (predictions.layout !== "folders" || byDigits[0]?.truths.caveats.length)) return byName;
  return areNumbers || isFlat && predictions.layout !== "folders" ? [...byName, ...byDigits] : [...byDigits, ...byName];
}

function noMatch({ digits, names }: Namings, gtDir: string, { holds }: Predictions, predDir: string): ValidationError {
  const { truths } = (digits instanceof Error ? names : digits) as Truths;
  if (digits instanceof Error && digits.message.startsWith("both")) return digits;
  return new ValidationError(
    `no prediction has the id of a ground truth.\n` +
      `  ${gtDir} holds ${counted(truths.length, "ground truth")} (ids ${nameSome(truths.map(({ id }) => id))})\n` +
      `  ${predDir} holds ${holds}\n` +
      `Each prediction is a file or a folder named for its id, such as ${truths[0].id}.html or ${
        truths[0].id
      }/output.png`,
  );
}
