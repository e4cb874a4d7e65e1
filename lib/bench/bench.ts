import { accessSync, constants, existsSync, mkdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, normalize, relative, resolve } from "node:path";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { removeFile, writeAtomic } from "../base/files.ts";
import { groupBy } from "../base/group-by.ts";
import { type Reporter, SILENT, warnOnce } from "../base/reporter.ts";
import { sha256 } from "../base/sha256.ts";
import { counted, listNames } from "../base/text.ts";
import { DEFAULT_PRED_NAME } from "../inputs/prediction-files.ts";
import type { Inputs } from "../inputs/samples.ts";
import type { MetricName } from "../metrics/metrics.ts";
import type { RenderWindow } from "../render/settings.ts";
import type { Gaps } from "../run/gaps.ts";
import { compareItems, keyOf } from "../run/identity.ts";
import { type Shard, shardName, takeShard, WHOLE_RUN } from "../run/shard.ts";
import { forEachConcurrently } from "../run/stop.ts";
import { candidateId } from "../stats/kind.ts";
import { type AnalysisOptions, writeAnalysis } from "./outputs/analysis.ts";
import { renderWarnings } from "./outputs/answer.ts";
import { EvaluationFolder } from "./outputs/evaluation-folder.ts";
import { type BenchJournal, openJournal } from "./outputs/journal.ts";
import {
  assignFolders,
  defaultEvalDir,
  defaultRunName,
  outdatedDirs,
  type PlacedSample,
  REPLY_FILE,
} from "./outputs/sample-folders.ts";
import { resolveRunFolder, type RunFolderOptions } from "./outputs/run-folder.ts";
import { claimRunName } from "./outputs/run-name.ts";
import { fileStamp, ROOT_WORKBOOK, tableHash, writeSampleIndex } from "./outputs/sample-files.ts";
import { ANALYSIS_FOLDER } from "./outputs/workbooks.ts";
import { openScorer, type Scorer } from "./pool/scorer.ts";
import { isIncomplete, metricErrors, type SampleResult, type Side } from "./result.ts";
import { type ScoredSample, scoreSample } from "./score-sample.ts";
import { type FolderSource, listSamples } from "./sources/folders.ts";
import { roundScorer } from "./sources/generated.ts";
import { withoutPartialMetrics } from "./summary/carried-metrics.ts";
import { commonProvenance } from "./summary/provenance.ts";
import { type BenchSummary, runOfSamples, summariseBench } from "./summary/summary.ts";

/** Options for {@linkcode bench}. */
export interface BenchOptions extends FolderSource, AnalysisOptions, RunFolderOptions {
  /** The folder for the per-sample files. @default `predDir`, or `NAME.scores` beside a table */
  evalDir?: string;
  /** Rescores samples even if their stored scores are up to date. @default {false} */
  force?: boolean;
  /** Scores only this shard, and writes no tables. Call `rebuildTables` once every shard is done. */
  shard?: Shard;
  /** The store folder to record the run in. Without it, the run is not recorded. */
  store?: string;
  /** The run's name in the store. @default the prediction folder's name */
  run?: string;
}

/** The result of {@linkcode bench}. */
export interface BenchResult {
  /** The means and counts, over this shard's samples if `shard` is set. */
  summary: BenchSummary;
  /** Each sample's result, sorted by id. */
  samples: SampleResult[];
  /** Whether every sample got every requested metric, and none failed for lack of a library in the renderer. */
  complete: boolean; /** The samples that were not scored because their replies have not been generated. */
  gaps: Gaps;
}

/**
 * Scores predictions against their ground truths, and writes each sample's files and the run's tables.
 * Up-to-date scores are reused. A sample that cannot be scored is reported in the result, and does not throw.
 *
 * @example Score a folder with the metrics that need no neural network
 * ```ts
 * import { bench } from "uieval";
 *
 * const { summary } = await bench({ gtDir: "gt", predDir: "predictions", metrics: "fast", minimal: true });
 * const meanSsim = summary.modes.raw.ssim;
 * ```
 *
 * @throws {ValidationError} If the options or the inputs are invalid. Nothing has been written at that point.
 */
export async function bench(options: BenchOptions): Promise<BenchResult> {
  const started = performance.now();
  const { gtDir, predDir, predName = DEFAULT_PRED_NAME, shard = WHOLE_RUN, reporter = SILENT } = options;
  const runFolder = resolveRunFolder(predDir, options, shard.count > 1);
  const { evalDir = defaultEvalDir(predDir), outputDir = join(evalDir, ANALYSIS_FOLDER) } = runFolder ?? options;
  const inputs = await listSamples(options);
  const allSamples = assignFolders(inputs, evalDir);
  const shardSamples = takeShard(allSamples, shard);
  const scorer = await openScorer(options, shardSamples.length);
  let samples: SampleResult[];
  let journal: BenchJournal | undefined;
  try {
    const renderer = inputs.hasCode ? await scorer.renders() : undefined;
    const windows = allSamples.map(({ window }) => renderer?.appliedWindow(window) ?? null);
    const settings = { ...scorer.settings, render: renderer?.settings, eval_dir: resolve(evalDir) };
    requireWritable(evalDir, runFolder ? "--out" : "--eval_dir");
    if (shard.count === 1) requireWritable(outputDir, runFolder ? "--out" : "--output_dir");
    for (const sample of inputs.table ? allSamples : []) await saveReply(sample);
    journal = await recordRun(allSamples, inputs, { settings, windows }, options);
    await saveSampleIndex(allSamples, inputs, { evalDir, metrics: settings.metrics, windows }, options);
    // `--skip_eval` with `--output_dir` does not rewrite this copy, which would otherwise keep the last run's scores.
    await removeFile(join(evalDir, ROOT_WORKBOOK));
    samples = await benchSamples(shardSamples, scorer, (result) => journal?.append({ ...result }), {
      ...options,
      evalDir,
    });
  } finally {
    journal?.close();
    await scorer.close();
  }

  const done = new Set(samples.map(keyOf));
  const unfinished = shardSamples.filter((sample) => !done.has(keyOf(sample)));
  for (const { sampleDir } of unfinished) await new EvaluationFolder(sampleDir).clear();
  const gaps = { shards: [], items: unfinished.map(candidateId) };
  reportRun(samples, reporter);
  const provenance = commonProvenance(samples.map((sample) => [`sample ${sample.id}`, sample]), "Use --force");
  const name = options.runName ?? (options.generated && options.run) ?? defaultRunName(predDir);
  const { profile, metrics } = scorer.settings;
  const run = withoutPartialMetrics(
    runOfSamples(name, samples, { ...provenance, profile }, { caveats: inputs.caveats, evalDir, gaps }),
    metrics,
  );
  const summary = summariseBench(run, options);
  if (samples.length === 0 && unfinished.length > 0) return { summary, samples, complete: false, gaps };
  if (shard.count === 1) {
    const { workers = null, device } = options;
    const facts = runFolder && {
      ...{ gt_dir: gtDir, pred_dir: predDir, pred_name: predName, workers },
      device: device?.kind === "cuda" ? device.index : null,
      seconds: Math.round((performance.now() - started) / 100) / 10,
    };
    await writeAnalysis(run, summary, { evalDir, outputDir, facts }, options);
    reporter.log("info", `Tables are in ${outputDir}`);
  } else {
    reporter.log("info", `Shard ${shardName(shard)} is done. When all are done, run --skip_eval to write the tables`);
  }
  const complete = unfinished.length === 0 && !samples.some((sample) => isIncomplete(sample, metrics));
  return { summary, samples, complete, gaps };
}

/** Returns the file that holds a sample's prediction, or null if there is none. */
function predictionPath({ pred, sampleDir }: PlacedSample): string | null {
  return pred === null || typeof pred === "string" ? pred : join(sampleDir, REPLY_FILE);
}

async function saveReply(sample: PlacedSample): Promise<void> {
  const path = join(sample.sampleDir, REPLY_FILE);
  if (sample.pred === null || typeof sample.pred === "string") return await removeFile(path);
  const { code } = sample.pred;
  if (!existsSync(path) || readFileSync(path, "utf8") !== code) await writeAtomic(path, code);
}

/** Each sample's own window, as its result will record it. */
type Windows = (RenderWindow | null)[];

/** Starts the run's record, if there is a store. */
async function recordRun(
  samples: PlacedSample[],
  inputs: Inputs,
  { settings, windows }: { settings: object; windows: Windows },
  options: BenchOptions,
) {
  const { store, gtDir, predDir, predName = DEFAULT_PRED_NAME, predColumn, split } = options;
  if (store === undefined) return;
  const variant = [split, predColumn, options.predName].filter(Boolean).join("-") || DEFAULT_PRED_NAME;
  const run = await claimRunName(store, resolve(predDir), normalize(variant), options.run ?? options.runName);
  const listed = samples.map((sample, i) => {
    const pred = predictionPath(sample);
    return {
      id: sample.id,
      repeat: sample.repeat,
      gt: resolve(sample.gt),
      pred: pred && resolve(pred),
      window: windows[i],
    };
  });
  const realDir = realpathSync(predDir);
  const places = {
    gt_dir: resolve(gtDir),
    pred_dir: resolve(predDir),
    real_pred_dir: realDir === resolve(predDir) ? undefined : realDir,
    pred_name: predName,
  };
  const columns = { split, gt_column: options.gtColumn, id_column: options.idColumn };
  return await openJournal(store, listed, {
    settings: { ...settings, ...places, ...columns, inputs: inputs.description, pred_run: options.generated?.run },
    // A folder moved into another's place has old modification times, so the inode is what reveals the swap.
    inputs_sha256: sha256([gtDir, predDir].map((dir) => statSync(dir).ino).join()),
    caveats: inputs.caveats,
  }, { ...options, run });
}

function saveSampleIndex(
  samples: PlacedSample[],
  inputs: Inputs,
  { evalDir, metrics, windows }: { evalDir: string; metrics: readonly MetricName[]; windows: Windows },
  options: BenchOptions,
) {
  const { predDir, predName, shard = WHOLE_RUN } = options;
  const { layout, isByDigits, table, caveats } = inputs;
  const isFoundByDigits = isByDigits && layout === "folders" && !predName?.includes("*");
  const predictions = samples.map(({ pred }) => typeof pred === "string" ? relative(predDir, pred) : null);
  return writeSampleIndex(evalDir, {
    ids: samples.map(({ id }) => id),
    places: isFoundByDigits ? undefined : samples.map(({ repeat, sampleDir }, i) => ({
      repeat,
      home: relative(evalDir, sampleDir),
      pred: predictions[i],
    })),
    requested: {
      metrics: [...metrics],
      truths: samples.map(({ gt }) => resolve(gt)),
      pred_dir: resolve(predDir),
      pred_name: predName,
      predictions: table || options.generated
        ? undefined
        : predictions.map((name) => name !== null && existsSync(resolve(predDir, name)) ? name : null),
      windows: windows.some(Boolean) ? windows : undefined,
    },
    shard_count: shard.count,
    table: table && { sha256: tableHash(table.files), columns: table.columns },
    data_set: inputs.dataSet &&
      { files: inputs.dataSet.map((file) => resolve(file)), stamp: fileStamp(inputs.dataSet) },
    split: options.split,
    caveats,
  });
}

function requireWritable(folder: string, flag: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
  } catch (cause) {
    const problem = `cannot write in ${folder}: ${reasonOf(cause)}`;
    throw new ValidationError(`${problem}. Choose another folder with ${flag}`, { cause });
  }
}

/** Scores or reuses every sample, and returns the results sorted by id. Calls `record` after saving each. */
async function benchSamples(
  samples: readonly PlacedSample[],
  scorer: Scorer,
  record: (result: SampleResult) => void,
  { minimal = false, force = false, reporter = SILENT, signal, generated, evalDir }: BenchOptions & { evalDir: string },
): Promise<SampleResult[]> {
  const { metrics } = scorer.settings;
  const results: SampleResult[] = [];
  let resumed = 0;
  const warn = warnOnce(reporter);
  const progress = reporter.progress("Scoring", samples.length);
  const scoreInFolder = async (sample: PlacedSample, pictures = !minimal) => {
    const folder = new EvaluationFolder(sample.sampleDir);
    await folder.sweep();
    for (const former of outdatedDirs(sample)) await new EvaluationFolder(former).clear();
    const stored = folder.read();
    const isReply = typeof sample.pred === "object" && sample.pred !== null;
    const pred = isReply ? { ...sample.pred as { code: string }, savedAt: predictionPath(sample)! } : sample.pred;
    const place = (side: Side | "page") => folder.renderPlace(side);
    const scored = await scoreSample({ ...sample, pred }, scorer, { stored, force, pictures, fills: true, place });
    await folder.save(scored, stored, metrics, warn);
    return scored;
  };
  const finish = ({ result, reused }: ScoredSample) => {
    record(result);
    reportSample(result, metrics, reporter);
    results.push(result);
    if (reused === "all") resumed++;
    progress.advance();
  };
  const limits = { limit: scorer.concurrency, signal };
  try {
    if (generated) {
      const scoreRound = roundScorer(generated, samples, evalDir, async (sample, isLast) => {
        await saveReply(sample);
        return await scoreInFolder(sample, isLast && !minimal);
      });
      await forEachConcurrently(
        generated.replies,
        (reply) => scoreRound(reply).then((last) => last && finish(last)),
        limits,
      );
    } else {
      const ordered = slowestTailFirst(samples, 4 * scorer.concurrency);
      await forEachConcurrently(ordered, async (sample) => finish(await scoreInFolder(sample)), limits);
    }
  } catch (error) {
    const saved = `${results.length} of ${counted(samples.length, "sample")} saved`;
    if (results.length > 0 || signal?.aborted) {
      reporter.log("info", `Stopped with ${saved}. Run the same command to resume`);
    }
    throw error;
  } finally {
    progress.finish();
  }
  if (resumed > 0) reporter.log("info", `Reused the scores of ${counted(resumed, "sample")}; pass --force to rescore`);
  return results.sort(compareItems);
}

/**
 * Sorts the last `count` samples by the size of their ground truth, largest first. Large files are slow to score, and a
 * run that ended on one would leave the other workers idle.
 */
export function slowestTailFirst<Sample extends { gt: string }>(samples: readonly Sample[], count: number): Sample[] {
  const start = Math.max(0, samples.length - count);
  const tail = samples.slice(start).map((sample) => ({ sample, bytes: fileSize(sample.gt) }));
  return samples.slice(0, start).concat(tail.sort((a, b) => b.bytes - a.bytes).map(({ sample }) => sample));
}

function fileSize(path: string): number {
  try {
    return statSync(path).size;
  } catch {
    return 0; // Scoring reports the error.
  }
}

/** Logs a sample's problems as soon as it is done. Absent predictions are left to {@link reportRun}. */
function reportSample(result: SampleResult, metrics: readonly MetricName[], reporter: Reporter): void {
  const { status, reason, pred_image, error_code } = result;
  const id = candidateId(result);
  if (status === "missing" && pred_image) {
    reporter.log("warn", `${id} counts as missing${error_code ? ` (${error_code})` : ""}: ${reason}`);
  }
  for (const message of metricErrors(result, metrics)) reporter.log("error", `${id}: ${message}`);
  reporter.log("verbose", `${id} ${status}`);
}

/** Logs the absent predictions, the render warnings, and the samples affected by bugs in the published tools. */
function reportRun(results: readonly SampleResult[], reporter: Reporter): void {
  const absent = results.filter(({ status, pred_image }) => status === "missing" && !pred_image).map(candidateId);
  if (absent.length > 0) {
    reporter.log("info", `No prediction for ${counted(absent.length, "sample")}: ${listNames(absent)}`);
  }

  const warned = results.filter((result) => result.scores && renderWarnings(result).length > 0);
  if (warned.length > 0) {
    const example = `${warned[0].id}: ${renderWarnings(warned[0])[0]}`;
    reporter.log("warn", `${counted(warned.length, "sample")} rendered with warnings (see the report); ${example}`);
  }

  const affected = results.filter(({ notes }) => notes.length > 0);
  if (affected.length === 0) return;
  const count = counted(affected.length, "sample");
  const heading = affected[0].profile === "reference"
    ? `Bugs of the published tools affected ${count}; --profile corrected fixes them:`
    : `Bugs of the published tools were corrected for ${count}; --profile reference keeps them:`;
  const hits = affected.flatMap((result) => result.notes.map((note) => ({ id: candidateId(result), note })));
  const byNote = groupBy(hits, ({ note }) => note);
  const lines = [...byNote].map(([note, ofNote]) => `  ${note}: ${listNames(ofNote.map(({ id }) => id), 5)}`);
  reporter.log("info", [heading, ...lines].join("\n"));
}
