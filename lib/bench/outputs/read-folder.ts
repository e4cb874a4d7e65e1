import { existsSync } from "node:fs";
import { join, normalize, resolve } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { nameSome } from "../../base/text.ts";
import { holdsOf, stemOf } from "../../render/code-names.ts";
import { type Gaps, itemName, UnfinishedRunError } from "../../run/gaps.ts";
import { compareIds, hashOfFile } from "../../run/identity.ts";
import { shardName } from "../../run/shard.ts";
import { isStale } from "../fingerprint.ts";
import type { Fills } from "../result.ts";
import { commonProvenance, mixedDefinitions, type Provenance, PYTHON_TOOL } from "../summary/provenance.ts";
import { type BenchItem, type LoadedBench, runOfSamples } from "../summary/summary.ts";
import { isFolder, listFolder, sampleId } from "../../inputs/listing.ts";
import { DEFAULT_PRED_NAME, withoutCandidate } from "../../inputs/prediction-files.ts";
import { findTable } from "../../inputs/table-files.ts";
import { defaultEvalDir, nameOf, REPLY_FILE } from "./places.ts";
import {
  isFillFolder,
  readSampleIndex,
  readStored,
  type SampleIndex,
  type SampleMeta,
  stampOf,
  type Stored,
  tableHash,
} from "./sample-files.ts";

const WAY_OUT = "Run `uieval bench` on the folder again";

export interface FolderOptions {
  /** Where the evaluation files are, if not in the prediction folder. */
  evalDir?: string;
  /** The prediction's path in each sample folder, where no `meta.json` gives it. */
  predName?: string;
  /** The column and the split that the scores must be of, where the predictions are a table. */
  predColumn?: string;
  split?: string;
  /** The path of each id's ground truth. Default: where it was when it was scored. */
  groundTruths?: ReadonlyMap<string, string>;
  reporter?: Reporter;
}

/**
 * Reads the evaluation files of a prediction folder, ours or the Python tool's. It needs no image, but
 * holds the scores against those that are there: a sample whose image has changed is left out, and is one of the gaps.
 */
export function readFolder(predDir: string, options: FolderOptions = {}): LoadedBench {
  const { evalDir = defaultEvalDir(predDir), predName = DEFAULT_PRED_NAME, groundTruths, reporter = SILENT } = options;
  const warn = (text: string, ids: string[]) => ids.length > 0 && reporter.log("warn", `${text}: ${nameSome(ids)}`);
  const places = { predDir: resolve(predDir), evalDir, predName };
  const byId = [...groupBy(listFolder(evalDir, "the folder").folders, (name) => sampleId(name) ?? name)].sort((
    [a],
    [b],
  ) => compareIds(a, b));
  const written = readSampleIndex(evalDir);
  if (written?.table) requireSameTable(predDir, written.table, options);
  if (options.split !== undefined && written?.split !== undefined && options.split !== written.split) {
    throw new ValidationError(`--split ${options.split}: ${evalDir} holds the scores of the split ${written.split}`);
  }
  let found = written?.places
    ? written.places.flatMap((place, i) => resolveSample(written.ids[i], [place.home], places, place) ?? [])
    : byId.flatMap(([id, folders]) => resolveSample(id, folders, places) ?? []);
  if (found.length === 0) {
    throw new ValidationError(
      `no evaluation files in the sample folders of ${evalDir}: score it with \`uieval bench\` first, or pass --eval_dir`,
    );
  }

  // Without any meta.json, the Python tool has scored the folder since the roster was written.
  const roster = found.some(({ meta }) => meta) ? written : null;
  const evaluated = new Set(idsOf(found));
  if (roster) {
    const listed = new Set(roster.ids);
    warn("left out, as the latest run had no such ground truth", [...evaluated].filter((id) => !listed.has(id)));
    found = found.filter(({ sample }) => listed.has(sample.id));
  } else {
    warn(
      "left out for lack of evaluation files",
      byId.map(([id]) => id).filter((id) => sampleId(id) && !evaluated.has(id)),
    );
  }

  const { appeared, vanished, changed, otherTruths } = staleSamples(found, groundTruths);
  refuseOthersScores(found, [...appeared, ...vanished, ...changed], places, options);
  // If all have changed where they lay, the scores still belong together.
  const isOfOneSet = !groundTruths && otherTruths.length === found.length;
  warn("left out, as the prediction has changed since it was scored; run `uieval bench` again", idsOf(changed));
  if (!isOfOneSet) {
    warn("left out, as the ground truth has changed since it was scored; run `uieval bench` again", idsOf(otherTruths));
    changed.push(...otherTruths);
  }
  // A shard that failed leaves an earlier run's files in place, which must not pass for its work.
  const undone = new Set([...changed, ...roster && roster.shard_count > 1 ? [...appeared, ...vanished] : []]);
  const caveat = (stale: FoundSample[], text: string) => {
    const ids = idsOf(stale.filter((one) => !undone.has(one)));
    return ids.length > 0 ? `${text}. Run \`uieval bench\` again for ${nameSome(ids)}` : [];
  };
  found = found.filter((one) => !undone.has(one));
  const gone = new Set(vanished);

  const samples = found.map((one) => gone.has(one) ? asMissing(one) : withRecordedImage(one));
  const provenance = commonProvenance(provenances(found), WAY_OUT);
  return runOfSamples(nameOf(predDir), samples, provenance, {
    gaps: roster
      ? rosterGaps(roster, new Set(found.map(({ sample }) => itemName(sample))))
      : { shards: [], items: idsOf([...undone]) },
    conflict: mixedDefinitions(samples),
    evalDir,
    caveats: [
      roster?.caveats ?? [],
      roster ? changesSince(roster, predDir, new Set(found.map(({ sample }) => sample.gt_image)), groundTruths) : [],
      isOfOneSet ? "The ground truths have been replaced since these scores were made" : [],
      caveat(appeared, "Predictions that have appeared since the run count as missing"),
      caveat(
        vanished.filter(({ fills }) => !fills),
        "Predictions that are gone since the run, or not at --pred_name, count as missing",
      ),
    ].flat(),
  });
}

/** The samples whose images are no longer what their evaluation files describe. One that can't be read proves nothing. */
function staleSamples(found: FoundSample[], groundTruths: FolderOptions["groundTruths"]) {
  const differs = (sample: BenchItem, hash: "gt_sha256" | "pred_sha256", path?: string | null) =>
    Boolean(sample[hash]) && isStale(sample, { [hash]: hashOfFile(path) ?? undefined });
  const scored = found.filter(({ sample }) => sample.status === "scored");
  const gone = scored.filter(({ sample }) => !sample.pred_image);
  return {
    appeared: found.filter(({ sample, meta }) => sample.status === "missing" && sample.pred_image && !meta?.pred_image),
    // If all are gone, the scores were copied without their images.
    vanished: gone.length < scored.length ? gone : [],
    changed: found.filter(({ sample }) => differs(sample, "pred_sha256", sample.pred_image)),
    otherTruths: found.filter(({ sample }) =>
      differs(sample, "gt_sha256", groundTruths?.get(sample.id) ?? sample.gt_image)
    ),
  };
}

/** The changes that no sample's own files show: to a data set that was unpacked, and flat files that have appeared. */
function changesSince(
  { data_set, places = [], ids, table }: SampleIndex,
  predDir: string,
  truthPaths: Set<unknown>,
  groundTruths: unknown,
): string[] {
  const isModified = !groundTruths && data_set?.files.every((file) => existsSync(file)) &&
    stampOf(data_set.files) !== data_set.stamp;
  const { images = [], others = [] } = places.length > 0 && !table && isFolder(predDir)
    ? listFolder(predDir, "--pred_dir")
    : {};
  const [known, scored] = [new Set(ids), new Set(places.map(({ pred }) => pred && stemOf(pred)))];
  const appeared = [...images, ...others.filter(holdsOf)].filter((name) => !truthPaths.has(resolve(predDir, name)))
    .filter((name) =>
      !scored.has(stemOf(name)) && [stemOf(name), withoutCandidate(stemOf(name))].some((id) => known.has(id))
    );
  return [
    ...isModified
      ? [`${data_set!.files[0]} has been modified since the run. With --gt_dir, the scores are checked against it`]
      : [],
    ...appeared.length > 0
      ? [`No figure counts ${nameSome(appeared)}, which the run did not read. Run \`uieval bench\` again`]
      : [],
  ];
}

export function changedTable(path: string): UnfinishedRunError {
  return new UnfinishedRunError(`${path} has changed since it was scored. Run \`uieval bench\` on it again`);
}

/** A table that is gone proves nothing, as an image that is gone does not. */
function requireSameTable(
  predDir: string,
  scored: NonNullable<SampleIndex["table"]>,
  { predColumn, split }: FolderOptions,
): void {
  const files = existsSync(predDir) ? findTable(predDir, split)?.files : undefined;
  if (files && tableHash(files) !== scored.sha256) throw changedTable(predDir);
  if (predColumn !== undefined && predColumn.toLowerCase() !== scored.columns.join().toLowerCase()) {
    throw new ValidationError(
      `--pred-column ${predColumn}: the scores of ${predDir} are of the column ${scored.columns}`,
    );
  }
}

/** Evaluation files are replaced by each run, so they may be of another `--pred_name`, or another folder's. */
function refuseOthersScores(
  found: FoundSample[],
  stale: FoundSample[],
  { predDir, evalDir }: Places,
  { predName }: FolderOptions,
): void {
  const scored = found.find((one) => one.scored)?.scored;
  if (!scored) return;
  const refusal = (theirs: string, ours: string) =>
    new ValidationError(
      `${evalDir} holds the scores of ${theirs}, not of ${ours}. Score that again, with an --eval_dir of its own`,
    );
  if (predName !== undefined && normalize(predName) !== scored.name) throw refusal(scored.name, predName);
  const isApart = resolve(evalDir) !== predDir && scored.predDir !== predDir;
  const hasNone = !found.some(({ sample }) => sample.pred_image) && existsSync(scored.predDir);
  if (isApart && (stale.length > 0 || hasNone)) throw refusal(scored.predDir, predDir);
}

function idsOf(found: FoundSample[]): string[] {
  return found.map(({ sample }) => sample.id);
}

/** The Python tool writes fills for a prediction that has gone, and leaves its old scores beside them. */
function asMissing({ sample, fills }: FoundSample): BenchItem {
  return {
    ...sample,
    status: "missing",
    reason: "the prediction was removed after it was scored",
    scores: null,
    fills,
  };
}

function withRecordedImage({ sample, meta }: FoundSample): BenchItem {
  return { ...sample, pred_image: sample.pred_image ?? meta?.pred_image ?? null };
}

function provenances(found: FoundSample[]): [string, Provenance][] {
  return found.filter(({ sample, meta }) => meta || sample.status !== "error")
    .map(({ sample, meta }) => [`sample ${sample.id}`, meta ?? PYTHON_TOOL]);
}

function rosterGaps({ shard_count: count, places, ...roster }: SampleIndex, evaluated: Set<string>): Gaps {
  const ids = roster.ids.map((id, i) => itemName({ id, repeat: places?.[i].repeat }));
  const positions = [...ids.keys()].filter((position) => !evaluated.has(ids[position]));
  const shards = count > 1 ? [...new Set(positions.map((position) => position % count))].sort((a, b) => a - b) : [];
  return { shards: shards.map((index) => shardName({ index, count })), items: positions.map((at) => ids[at]) };
}

interface Places {
  predDir: string;
  /** The folder that holds the sample folders' evaluation files. */
  evalDir: string;
  predName: string;
}

interface FoundSample {
  sample: BenchItem;
  meta: SampleMeta | null;
  /** Where the prediction lay when it was scored. */
  scored?: { predDir: string; name: string };
  /** The fill scores that its folders hold, even beside scores. */
  fills: Fills | null;
}

/**
 * Settles what became of one id from its folders: its own and `fill_<id>`. An id counts once: `meta.json` decides
 * between scores and fills, and without one the scores win. Null if the folders hold no evaluation.
 *
 * @param listed where the roster has it, if it says
 */
function resolveSample(
  id: string,
  folders: string[],
  places: Places,
  listed?: NonNullable<SampleIndex["places"]>[number],
): FoundSample | null {
  const repeat = listed?.repeat;
  let held: (Stored & { folder: string })[];
  try {
    held = folders.map((folder) => ({ folder, ...readStored(join(places.evalDir, folder)) }))
      .filter(({ scores, fills, meta }) => scores || fills || meta?.status);
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    return {
      sample: {
        id,
        repeat,
        status: "error",
        reason: error.message,
        scores: null,
        fills: null,
        profile: PYTHON_TOOL.profile,
      },
      meta: null,
      fills: null,
    };
  }
  const own = held.filter(({ folder }) => !isFillFolder(folder));
  if (own.length > 1) {
    const [a, b] = own.map(({ folder }) => join(places.evalDir, folder));
    throw new ValidationError(`${a} and ${b} both hold scores for id ${id}: move one of them away`);
  }
  const ranked = [...own, ...held];
  if (ranked.length === 0) return null;
  const { folder, scores, fills, meta } = ranked.find(({ meta }) => meta?.status) ?? ranked[0];
  const parts = listed ? [] : meta?.pred_image?.split(`/${folder}/`) ?? [];
  const scored = parts.length > 1 ? { name: parts.pop()!, predDir: parts.join(`/${folder}/`) } : undefined;
  const predictions = listed
    ? [listed.pred ? resolve(places.predDir, listed.pred) : resolve(places.evalDir, folder, REPLY_FILE)]
    : folders.filter((one) => !isFillFolder(one)).map((one) =>
      join(places.predDir, one, scored?.name ?? places.predName)
    );
  const { render, renders, pages, error_code, window, gt_window, gt_files } = meta ?? {};
  const status = meta?.status ?? (scores ? "scored" : "missing");
  const sample: BenchItem = {
    id,
    ...repeat && { repeat },
    ...render && { render, renders, pages, error_code, window, gt_window, gt_files },
    ...meta?.meta && { meta: meta.meta },
    profiles_differ: meta?.profiles_differ ?? null,
    status,
    reason: meta?.reason ?? (status === "missing" ? "no prediction" : null),
    scores,
    fills: status === "missing" ? fills : null,
    profile: meta?.profile ?? PYTHON_TOOL.profile,
    version: meta?.version,
    notes: meta?.notes,
    gt_image: meta?.gt_image,
    gt_sha256: meta?.gt_sha256,
    pred_sha256: meta?.pred_sha256,
    // The prediction folder may have been moved or copied since `meta.json` was written.
    pred_image: predictions.find((path) => existsSync(path)) ?? null,
  };
  return { sample, meta, scored, fills: ranked.find((one) => one.fills)?.fills ?? null };
}
