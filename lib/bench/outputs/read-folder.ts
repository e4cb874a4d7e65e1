import { existsSync } from "node:fs";
import { join, normalize, resolve } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { listNames } from "../../base/text.ts";
import { languageFromName, stemOf, withoutCandidate } from "../../render/code-names.ts";
import { type Gaps, UnfinishedRunError } from "../../run/gaps.ts";
import { hashOfFile } from "../../base/sha256.ts";
import { compareIds } from "../../run/identity.ts";
import { shardName } from "../../run/shard.ts";
import { candidateId } from "../../stats/kind.ts";
import { isStale } from "../fingerprint.ts";
import { requestedFilesTest } from "../requested-files.ts";
import type { Fills, Side } from "../result.ts";
import { withoutPartialMetrics } from "../summary/carried-metrics.ts";
import { commonProvenance, mixedDefinitions, type Provenance, PYTHON_TOOL } from "../summary/provenance.ts";
import { type BenchItem, type LoadedBench, runOfSamples } from "../summary/summary.ts";
import { isFolder, listFolder, listNote, sampleId } from "../../inputs/listing.ts";
import { DEFAULT_PRED_NAME } from "../../inputs/prediction-files.ts";
import { findTable } from "../../inputs/table-files.ts";
import { isLeftOver } from "./latest-run.ts";
import { defaultEvalDir, defaultRunName, REPLY_FILE } from "./sample-folders.ts";
import {
  fileStamp,
  isFillFolder,
  isMerged,
  readSampleIndex,
  readStored,
  RUN_FOLDER,
  type SampleIndex,
  type SampleMeta,
  type Stored,
  tableHash,
} from "./sample-files.ts";

const RESCORE_HINT = "Run `uieval bench` on the folder again";

export interface FolderOptions {
  /** The folder of the per-sample files, if it is not the prediction folder. */
  evalDir?: string;
  /** The prediction's path in each sample folder, for samples without a `meta.json`. @default {"output.png"} */
  predName?: string;
  /** For a table of predictions, the column that must have been scored. */
  predColumn?: string;
  /** The split that must have been scored. */
  split?: string;
  /** The path of each id's ground truth. @default the paths recorded during scoring */
  groundTruths?: ReadonlyMap<string, string>;
  reporter?: Reporter;
}

/**
 * Reads a run from the evaluation files of uieval or widget2code-bench. Images are optional, but those that exist are
 * checked against the scores: a sample whose image has changed is excluded, and listed in the run's gaps.
 */
export function readFolder(predDir: string, options: FolderOptions = {}): LoadedBench {
  const { evalDir = defaultEvalDir(predDir), predName = DEFAULT_PRED_NAME, groundTruths, reporter = SILENT } = options;
  const warn = (text: string, ids: string[]) => ids.length > 0 && reporter.log("warn", `${text}: ${listNames(ids)}`);
  const { folders } = listFolder(evalDir, "the folder");
  const byId = [...groupBy(folders, (name) => sampleId(name) ?? name)].sort(([a], [b]) => compareIds(a, b));
  const savedIndex = readSampleIndex(evalDir);
  const places = { predDir: resolve(predDir), evalDir, predName, requestedName: savedIndex?.requested?.pred_name };
  if (savedIndex?.table) requireSameTable(predDir, savedIndex.table, options);
  if (options.split !== undefined && savedIndex?.split !== undefined && options.split !== savedIndex.split) {
    throw new ValidationError(`--split ${options.split}: ${evalDir} holds the scores of the split ${savedIndex.split}`);
  }
  let stored = savedIndex?.places
    ? savedIndex.places.flatMap((place, i) => resolveSample(savedIndex.ids[i], [place.home], places, place) ?? [])
    : byId.flatMap(([id, folders]) => resolveSample(id, folders, places) ?? []);
  if (stored.length === 0) {
    const isRunDirectory = folders.includes(RUN_FOLDER.samples) && existsSync(join(evalDir, RUN_FOLDER.facts));
    const hint = isRunDirectory
      ? `they are in ${join(evalDir, RUN_FOLDER.samples)}`
      : "score it with `uieval bench` first, or pass --eval_dir";
    throw new ValidationError(`no evaluation files in the sample folders of ${evalDir}: ${hint}`);
  }

  // If no sample has a meta.json, widget2code-bench has rescored the folder, and the index is outdated.
  const index = stored.some(({ meta }) => meta) ? savedIndex : null;
  const evaluated = new Set(sampleIds(stored));
  if (index) {
    const listed = new Set(index.ids);
    warn("skipped samples that were not in the latest run", [...evaluated].filter((id) => !listed.has(id)));
    stored = stored.filter(({ sample }) => listed.has(sample.id));
    const leftOver = leftOverSamples(stored, index, !groundTruths);
    warn(
      "skipped samples that the latest run has yet to score with its own inputs or metrics",
      sampleIds([...leftOver]),
    );
    stored = stored.filter((entry) => !leftOver.has(entry));
  } else {
    const unevaluated = byId.map(([id]) => id).filter((id) => sampleId(id) && !evaluated.has(id));
    warn("skipped samples that have no evaluation files", unevaluated);
  }

  const { appeared, vanished, changed, changedTruths } = staleSamples(stored, groundTruths, evalDir);
  refuseOtherPredictions(stored, [...appeared, ...vanished, ...changed], places, options);
  // If every ground truth was replaced in place, the scores are still consistent with each other.
  const allTruthsReplaced = !groundTruths && stored.length > 0 && changedTruths.length === stored.length;
  warn("skipped samples whose prediction has changed since scoring; run `uieval bench` again", sampleIds(changed));
  if (!allTruthsReplaced) {
    warn(
      "skipped samples whose ground truth has changed since scoring; run `uieval bench` again",
      sampleIds(changedTruths),
    );
    changed.push(...changedTruths);
  }
  // A shard that failed leaves an earlier run's files in place, and those must not be taken for its results.
  const excluded = new Set([...changed, ...index && index.shard_count > 1 ? [...appeared, ...vanished] : []]);
  const caveat = (stale: StoredSample[], text: string) => {
    const ids = sampleIds(stale.filter((entry) => !excluded.has(entry)));
    return ids.length > 0 ? `${text}. Run \`uieval bench\` again for ${listNames(ids)}` : [];
  };
  stored = stored.filter((entry) => !excluded.has(entry));
  const gone = new Set(vanished);

  const samples = stored.map((entry) => gone.has(entry) ? asMissing(entry) : withRecordedImage(entry));
  const provenance = commonProvenance(provenances(stored), RESCORE_HINT);
  const finished = new Set(stored.map(({ sample }) => candidateId(sample)));
  const gaps = index ? findGaps(index, finished) : { shards: [], items: sampleIds([...excluded]) };
  const truthPaths = new Set(stored.map(({ sample }) => sample.gt_image));
  const goneWithoutFills = vanished.filter(({ fills }) => !fills);
  const caveats = [
    index?.caveats ?? [],
    index ? changesSince(index, predDir, truthPaths, groundTruths) : [],
    allTruthsReplaced ? "The ground truths have been replaced since these scores were made" : [],
    caveat(appeared, "Predictions added since the run count as missing"),
    caveat(goneWithoutFills, "Predictions removed since the run, or not at --pred_name, count as missing"),
  ].flat();
  const conflict = mixedDefinitions(samples);
  const run = runOfSamples(defaultRunName(predDir), samples, provenance, { gaps, conflict, evalDir, caveats });
  return withoutPartialMetrics(run, index?.requested?.metrics);
}

function leftOverSamples(stored: StoredSample[], index: SampleIndex, checksTruth: boolean): Set<StoredSample> {
  const { requested } = index;
  const positions = new Map(candidateIds(index).map((id, position) => [id, position]));
  return new Set(stored.filter(({ sample, meta }) => {
    const position = positions.get(candidateId(sample));
    return requested && meta && position !== undefined &&
      isLeftOver(sample, meta, requested, { position, checksTruth });
  }));
}

function candidateIds({ ids, places }: SampleIndex): string[] {
  return ids.map((id, i) => candidateId({ id, repeat: places?.[i].repeat }));
}

/** Finds the samples whose images no longer match their evaluation files. An unreadable image counts as unchanged. */
function staleSamples(stored: StoredSample[], groundTruths: FolderOptions["groundTruths"], evalDir: string) {
  const hasChangedFiles = requestedFilesTest();
  const differs = ({ sample, meta }: StoredSample, side: Side, path?: string | null) =>
    Boolean(sample[`${side}_sha256`]) && isStale(sample, { [`${side}_sha256`]: hashOfFile(path) ?? undefined }) ||
    hasChangedFiles(path, meta?.requested_files?.[side]);
  const scored = stored.filter(({ sample }) => sample.status === "scored");
  const gone = scored.filter(({ sample }) => !sample.pred_image);
  // An --eval_dir that is read without its predictions may hold an older model's scores, but not those of two models.
  const changedElsewhere = () => {
    if (gone.length < scored.length || isMerged(evalDir)) return [];
    const changed = gone.filter((entry) => differs(entry, "pred", entry.meta?.pred_image));
    return changed.length < gone.length ? changed : [];
  };
  return {
    appeared: stored.filter(({ sample, meta }) =>
      sample.status === "missing" && sample.pred_image && !meta?.pred_image
    ),
    // If all predictions are gone, assume that the scores were copied without their images.
    vanished: gone.length < scored.length ? gone : [],
    changed: [...stored.filter((entry) => differs(entry, "pred", entry.sample.pred_image)), ...changedElsewhere()],
    changedTruths: stored.filter((entry) =>
      differs(entry, "gt", groundTruths?.get(entry.sample.id) ?? entry.sample.gt_image)
    ),
  };
}

/** Warns of changes that per-sample files cannot reveal: a modified data set table, and new flat prediction files. */
function changesSince(
  { data_set, places = [], ids, table }: SampleIndex,
  predDir: string,
  truthPaths: Set<unknown>,
  groundTruths: unknown,
): string[] {
  const isModified = !groundTruths && data_set?.files.every((file) => existsSync(file)) &&
    fileStamp(data_set.files) !== data_set.stamp;
  const isFlat = places.length > 0 && !table && isFolder(predDir);
  const { images = [], others = [] } = isFlat ? listFolder(predDir, "--pred_dir") : {};
  const knownIds = new Set(ids);
  const scoredStems = new Set(places.map(({ pred }) => pred && stemOf(pred)));
  const isNew = (stem: string) =>
    !scoredStems.has(stem) && (knownIds.has(stem) || knownIds.has(withoutCandidate(stem)));
  const added = [...images, ...others.filter(languageFromName)].filter((name) =>
    isNew(stemOf(name)) && !truthPaths.has(resolve(predDir, name))
  );
  return [
    ...isModified ? [`${data_set!.files[0]} has been modified since the run. Pass --gt_dir to check the scores`] : [],
    ...listNote("Skipped predictions added since the run; run `uieval bench` again to score them", added),
  ];
}

export function changedTable(path: string): UnfinishedRunError {
  return new UnfinishedRunError(`${path} has changed since it was scored. Run \`uieval bench\` on it again`);
}

/** Throws if the table of predictions differs from the one that was scored. A deleted table counts as unchanged. */
function requireSameTable(predDir: string, scored: NonNullable<SampleIndex["table"]>, options: FolderOptions): void {
  const { predColumn, split } = options;
  const files = existsSync(predDir) ? findTable(predDir, split)?.files : undefined;
  if (files && tableHash(files) !== scored.sha256) throw changedTable(predDir);
  if (predColumn !== undefined && predColumn.toLowerCase() !== scored.columns.join().toLowerCase()) {
    throw new ValidationError(`--pred-column ${predColumn}: ${predDir} was scored with the column ${scored.columns}`);
  }
}

/** Throws if the evaluation files belong to another `--pred_name` or folder, whose run has overwritten them. */
function refuseOtherPredictions(
  stored: StoredSample[],
  stale: StoredSample[],
  places: Places,
  { predName }: FolderOptions,
) {
  const { predDir, evalDir } = places;
  const scored = stored.find((entry) => entry.scored)?.scored;
  if (!scored) return;
  const refusal = (actual: string, expected: string) =>
    new ValidationError(
      `${evalDir} holds the scores of ${actual}, not of ${expected}. Rescore with a separate --eval_dir`,
    );
  if (predName !== undefined && normalize(predName) !== scored.name) throw refusal(scored.name, predName);
  const isOtherFolder = resolve(evalDir) !== predDir && scored.predDir !== predDir;
  const hasNoPredictions = !stored.some(({ sample }) => sample.pred_image) && existsSync(scored.predDir);
  if (isOtherFolder && (stale.length > 0 || hasNoPredictions)) throw refusal(scored.predDir, predDir);
}

function sampleIds(stored: StoredSample[]): string[] {
  return stored.map(({ sample }) => sample.id);
}

/** Marks a sample whose prediction was removed. widget2code-bench writes fills for it, but leaves its old scores. */
function asMissing({ sample, fills }: StoredSample): BenchItem {
  const reason = "the prediction was removed after it was scored";
  return { ...sample, status: "missing", reason, scores: null, fills };
}

function withRecordedImage({ sample, meta }: StoredSample): BenchItem {
  return { ...sample, pred_image: sample.pred_image ?? meta?.pred_image ?? null };
}

function provenances(stored: StoredSample[]): [string, Provenance][] {
  return stored.filter(({ sample, meta }) => meta || sample.status !== "error")
    .map(({ sample, meta }) => [`sample ${sample.id}`, meta ?? PYTHON_TOOL]);
}

function findGaps(index: SampleIndex, evaluated: Set<string>): Gaps {
  const ids = candidateIds(index);
  const count = index.shard_count;
  const positions = [...ids.keys()].filter((position) => !evaluated.has(ids[position]));
  const shards = count > 1 ? [...new Set(positions.map((position) => position % count))].sort((a, b) => a - b) : [];
  return { shards: shards.map((index) => shardName({ index, count })), items: positions.map((at) => ids[at]) };
}

interface Places {
  predDir: string;
  /** The folder that holds the sample folders' evaluation files. */
  evalDir: string;
  predName: string;
  /** The `--pred_name` of the latest run, if it was given one. */
  requestedName?: string;
}

interface StoredSample {
  sample: BenchItem;
  meta: SampleMeta | null;
  /** Where the prediction was when it was scored. */
  scored?: { predDir: string; name: string };
  /** The fill scores in the sample's folders, even if it also has real scores. */
  fills: Fills | null;
}

/**
 * Reads one id's result from its folders, which may include `fill_<id>`. If there are both scores and fills,
 * `meta.json` decides, and without one the scores win. Returns null if the folders hold no evaluation.
 *
 * @param listed the sample's entry in the index, if the index lists folders
 */
function resolveSample(
  id: string,
  folders: string[],
  places: Places,
  listed?: NonNullable<SampleIndex["places"]>[number],
): StoredSample | null {
  const repeat = listed?.repeat;
  let contents: (Stored & { folder: string })[];
  try {
    contents = folders.map((folder) => ({ folder, ...readStored(join(places.evalDir, folder)) }))
      .filter(({ scores, fills, meta }) => scores || fills || meta?.status);
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    const failure = { status: "error", reason: error.message, scores: null, fills: null } as const;
    return { sample: { id, repeat, ...failure, profile: PYTHON_TOOL.profile }, meta: null, fills: null };
  }
  const ownFolders = contents.filter(({ folder }) => !isFillFolder(folder));
  if (ownFolders.length > 1) {
    const [a, b] = ownFolders.map(({ folder }) => join(places.evalDir, folder));
    throw new ValidationError(`${a} and ${b} both hold scores for id ${id}: move one elsewhere`);
  }
  const ranked = [...ownFolders, ...contents];
  if (ranked.length === 0) return null;
  const { folder, scores, fills, meta } = ranked.find(({ meta }) => meta?.status) ?? ranked[0];
  const parts = listed ? [] : meta?.pred_image?.split(`/${folder}/`) ?? [];
  const scored = parts.length > 1 ? { name: parts.pop()!, predDir: parts.join(`/${folder}/`) } : undefined;
  const predName = scored?.name ?? (meta ? places.requestedName : undefined) ?? places.predName;
  const predictions = listed
    ? [listed.pred ? resolve(places.predDir, listed.pred) : resolve(places.evalDir, folder, REPLY_FILE)]
    : folders.filter((name) => !isFillFolder(name)).map((name) => join(places.predDir, name, predName));
  const { render, renders, pages, error_code, window, gt_window, gt_files } = meta ?? {};
  const status = meta?.status ?? (scores ? "scored" : "missing");
  const sample: BenchItem = {
    id,
    ...repeat && { repeat },
    ...render && { render, renders, pages, error_code, window, gt_window, gt_files },
    ...meta?.meta && { meta: meta.meta },
    ...meta?.rounds && { rounds: meta.rounds },
    profiles_differ: meta?.profiles_differ ?? null,
    status,
    reason: meta?.reason ?? (status === "missing" ? "no prediction" : null),
    scores,
    fills: status === "missing" ? fills : null,
    profile: meta?.profile ?? PYTHON_TOOL.profile,
    version: meta?.version,
    notes: meta?.notes,
    refused: meta?.refused,
    gt_image: meta?.gt_image,
    gt_sha256: meta?.gt_sha256,
    pred_sha256: meta?.pred_sha256,
    // The prediction folder may have been moved or copied since `meta.json` was written.
    pred_image: predictions.find((path) => existsSync(path)) ?? null,
  };
  return { sample, meta, scored, fills: ranked.find((entry) => entry.fills)?.fills ?? null };
}
