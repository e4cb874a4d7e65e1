import { accessSync, constants, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join, normalize, relative, resolve } from "node:path";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { removeFile, writeAtomic } from "../base/files.ts";
import { groupBy } from "../base/group-by.ts";
import { type Reporter, SILENT, warnOnce } from "../base/reporter.ts";
import { sha256 } from "../base/sha256.ts";
import { counted, nameSome } from "../base/text.ts";
import { DEFAULT_PRED_NAME } from "../inputs/prediction-files.ts";
import type { Inputs } from "../inputs/samples.ts";
import type { MetricName } from "../metrics/metrics.ts";
import { itemName } from "../run/gaps.ts";
import { compareItems } from "../run/identity.ts";
import { type Shard, shardName, takeShard, WHOLE_RUN } from "../run/shard.ts";
import { forEachConcurrently } from "../run/stop.ts";
import { type AnalysisOptions, LOOSE_TABLE, writeAnalysis } from "./outputs/analysis.ts";
import { warningsOf } from "./outputs/answer.ts";
import { EvaluationFolder } from "./outputs/evaluation-folder.ts";
import { type BenchJournal, openJournal } from "./outputs/journal.ts";
import { defaultEvalDir, nameOf, type PlacedSample, placeSamples, REPLY_FILE } from "./outputs/places.ts";
import { runFolderOf, type RunFolderOptions } from "./outputs/run-folder.ts";
import { claimRunName } from "./outputs/run-name.ts";
import { stampOf, tableHash, writeSampleIndex } from "./outputs/sample-files.ts";
import { ANALYSIS_FOLDER } from "./outputs/workbooks.ts";
import { openScorer, type Scorer } from "./pool/scorer.ts";
import { isIncomplete, metricErrors, type SampleResult } from "./result.ts";
import { scoreSample } from "./score-sample.ts";
import { type FolderSource, listSamples } from "./sources/folders.ts";
import { commonProvenance } from "./summary/provenance.ts";
import { type BenchSummary, runOfSamples, summariseBench } from "./summary/summary.ts";

export interface BenchOptions extends FolderSource, AnalysisOptions, RunFolderOptions {
  /** Where the per-sample files go, if not among the predictions. */
  evalDir?: string;
  /** Score samples again even if their files are up to date. */
  force?: boolean;
  /** Do only this part. It writes no tables: `rebuildTables` does, once every part is done. */
  shard?: Shard;
  /** The store to record the run in. Default: none. */
  store?: string;
  /** The run's name there. Default: the prediction folder's. */
  run?: string;
}

export interface BenchResult {
  /** Of this shard's samples, if it is one. */
  summary: BenchSummary;
  /** In the order of their ids. */
  samples: SampleResult[];
  /** Whether every sample got every metric that was asked for, and none needed a library that we lack. */
  complete: boolean;
}

/**
 * Scores a folder of predictions against a folder of ground truths, and writes each sample's files and the run's tables.
 * Samples whose files are up to date are not scored again. Bad usage is a ValidationError, before anything is written;
 * a bad sample is in the result.
 */
export async function bench(options: BenchOptions): Promise<BenchResult> {
  const started = performance.now();
  const { gtDir, predDir, predName = DEFAULT_PRED_NAME, shard = WHOLE_RUN, reporter = SILENT } = options;
  const runFolder = runFolderOf(predDir, options, shard.count > 1);
  const { evalDir = defaultEvalDir(predDir), outputDir = join(evalDir, ANALYSIS_FOLDER) } = runFolder ?? options;
  const inputs = await listSamples(options);
  const all = placeSamples(inputs, evalDir);
  const mine = takeShard(all, shard);
  const scorer = await openScorer(options, mine.length);
  let samples: SampleResult[];
  let journal: BenchJournal | undefined;
  try {
    const render = inputs.hasCode ? (await scorer.renders()).settings : undefined;
    requireWritable(evalDir, runFolder ? "--out" : "--eval_dir");
    if (shard.count === 1) requireWritable(outputDir, runFolder ? "--out" : "--output_dir");
    if (inputs.table) { for (const sample of all) await saveReply(sample); }
    journal = await recordRun(all, inputs, { ...scorer.settings, render, eval_dir: resolve(evalDir) }, options);
    await saveSampleIndex(all, inputs, evalDir, options);
    // A merge into --output_dir does not rewrite this copy, which would keep the last run's scores.
    await removeFile(join(evalDir, LOOSE_TABLE));
    samples = await benchSamples(mine, scorer, (result) => journal?.append({ ...result }), options);
  } finally {
    journal?.close();
    await scorer.close();
  }

  reportRun(samples, reporter);
  const provenance = commonProvenance(samples.map((sample) => [`sample ${sample.id}`, sample]), "Use --force");
  const run = runOfSamples(options.runName ?? nameOf(predDir), samples, {
    ...provenance,
    profile: scorer.settings.profile,
  }, { caveats: inputs.caveats, evalDir });
  const summary = summariseBench(run, options);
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
    reporter.log(
      "info",
      `Shard ${shardName(shard)} is done. After the last, --skip_eval writes the tables`,
    );
  }
  return {
    summary,
    samples,
    complete: !samples.some((one) => isIncomplete(one, scorer.settings.metrics)),
  };
}

/** The file that holds a sample's prediction; null if it has none. */
function predictionPath({ pred, sampleDir }: PlacedSample): string | null {
  return pred === null || typeof pred === "string" ? pred : join(sampleDir, REPLY_FILE);
}

async function saveReply(sample: PlacedSample): Promise<void> {
  const path = join(sample.sampleDir, REPLY_FILE);
  if (sample.pred === null || typeof sample.pred === "string") return await removeFile(path);
  const { code } = sample.pred;
  if (!existsSync(path) || readFileSync(path, "utf8") !== code) await writeAtomic(path, code);
}

/** Starts the run's record, if there is a store. */
async function recordRun(samples: PlacedSample[], inputs: Inputs, settings: object, options: BenchOptions) {
  const { store, gtDir, predDir, predName = DEFAULT_PRED_NAME, predColumn, split } = options;
  if (store === undefined) return;
  const variant = [split, predColumn, options.predName].filter(Boolean).join("-") || DEFAULT_PRED_NAME;
  const run = await claimRunName(store, resolve(predDir), normalize(variant), options.run ?? options.runName);
  const listed = samples.map((sample) => {
    const pred = predictionPath(sample);
    return { id: sample.id, repeat: sample.repeat, gt: resolve(sample.gt), pred: pred && resolve(pred) };
  });
  const places = { gt_dir: resolve(gtDir), pred_dir: resolve(predDir), pred_name: predName };
  return await openJournal(store, listed, {
    settings: { ...settings, ...places, inputs: inputs.description },
    // A folder that is moved into another's place holds old files, and so is told by its inode.
    inputs_sha256: sha256([gtDir, predDir].map((dir) => statSync(dir).ino).join()),
    caveats: inputs.caveats,
  }, { ...options, run });
}

function saveSampleIndex(
  samples: PlacedSample[],
  inputs: Inputs,
  evalDir: string,
  options: BenchOptions,
): Promise<void> {
  const { predDir, predName, shard = WHOLE_RUN } = options;
  const { layout, isByDigits, table, caveats } = inputs;
  const isFoundByDigits = isByDigits && layout === "folders" && !predName?.includes("*");
  return writeSampleIndex(evalDir, {
    ids: samples.map(({ id }) => id),
    places: isFoundByDigits ? undefined : samples.map(({ repeat, sampleDir, pred }) => ({
      repeat,
      home: relative(evalDir, sampleDir),
      pred: typeof pred === "string" ? relative(predDir, pred) : null,
    })),
    shard_count: shard.count,
    table: table && { sha256: tableHash(table.files), columns: table.columns },
    data_set: inputs.dataSet && { files: inputs.dataSet.map((file) => resolve(file)), stamp: stampOf(inputs.dataSet) },
    split: options.split,
    caveats,
  });
}

function requireWritable(folder: string, flag: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
  } catch (cause) {
    throw new ValidationError(`cannot write in ${folder}: ${reasonOf(cause)}. Choose another folder with ${flag}`, {
      cause,
    });
  }
}

/** Brings every sample up to date, and gives the results in the order of their ids. `record` gets each once it is saved. */
async function benchSamples(
  samples: readonly PlacedSample[],
  scorer: Scorer,
  record: (result: SampleResult) => void,
  { minimal = false, force = false, reporter = SILENT, signal }: BenchOptions,
): Promise<SampleResult[]> {
  const { metrics } = scorer.settings;
  const results: SampleResult[] = [];
  let resumed = 0;
  const warn = warnOnce(reporter);
  const progress = reporter.progress("Scoring", samples.length);
  try {
    await forEachConcurrently(slowestTailFirst(samples, 4 * scorer.concurrency), async (sample) => {
      const folder = new EvaluationFolder(sample.sampleDir);
      await folder.sweep();
      for (const former of sample.formerDirs) await new EvaluationFolder(former).clear();
      const stored = folder.read();
      const isReply = typeof sample.pred === "object" && sample.pred !== null;
      const pred = isReply ? { ...sample.pred as { code: string }, savedAt: predictionPath(sample)! } : sample.pred;
      const scored = await scoreSample({ ...sample, pred }, scorer, {
        stored,
        force,
        pictures: !minimal,
        fills: true,
        place: (side) => folder.renderPlace(side),
      });
      await folder.save(scored, stored, metrics, warn);
      record(scored.result);
      reportSample(scored.result, metrics, reporter);
      results.push(scored.result);
      if (scored.reused === "all") resumed++;
      progress.advance();
    }, { limit: scorer.concurrency, signal });
  } catch (error) {
    const saved = `${results.length} of ${counted(samples.length, "sample")} saved`;
    if (results.length > 0 || signal?.aborted) reporter.log("info", `Stopped with ${saved}. The same command resumes`);
    throw error;
  } finally {
    progress.finish();
  }
  if (resumed > 0) reporter.log("info", `Kept the stored scores of ${counted(resumed, "sample")}; --force scores anew`);
  return results.sort(compareItems);
}

/**
 * The samples in order, but for the last `count`, which go largest ground truth first. A large file is a large or busy
 * image, and a run that ended on one would leave every other worker idle.
 */
export function slowestTailFirst<Sample extends { gt: string }>(samples: readonly Sample[], count: number): Sample[] {
  const start = Math.max(0, samples.length - count);
  const tail = samples.slice(start).map((sample) => ({ sample, bytes: sizeOf(sample.gt) }));
  return samples.slice(0, start).concat(tail.sort((a, b) => b.bytes - a.bytes).map(({ sample }) => sample));
}

/** A file that can't be reached is reported when its turn comes. */
function sizeOf(path: string): number {
  try {
    return statSync(path).size;
  } catch {
    return 0;
  }
}

/** Says at once what is wrong with a sample. A prediction that simply is not there waits for {@link reportRun}. */
function reportSample(result: SampleResult, metrics: readonly MetricName[], reporter: Reporter): void {
  const { status, reason, pred_image, error_code } = result;
  const id = itemName(result);
  if (status === "missing" && pred_image) {
    reporter.log("warn", `${id} counts as missing${error_code ? ` (${error_code})` : ""}: ${reason}`);
  }
  for (const message of metricErrors(result, metrics)) reporter.log("error", `${id}: ${message}`);
  reporter.log("verbose", `${id} ${status}`);
}

/** Says which predictions are absent, and how many samples the reference's bugs affected. */
function reportRun(results: readonly SampleResult[], reporter: Reporter): void {
  const absent = results.filter(({ status, pred_image }) => status === "missing" && !pred_image).map(({ id }) => id);
  if (absent.length > 0) {
    reporter.log("info", `No prediction for ${counted(absent.length, "sample")}: ${nameSome(absent)}`);
  }

  const warned = results.filter((result) => result.scores && warningsOf(result).length > 0);
  if (warned.length > 0) {
    const example = `${warned[0].id}: ${warningsOf(warned[0])[0]}`;
    reporter.log(
      "warn",
      `${counted(warned.length, "sample")} rendered with warnings, which the report shows; ${example}`,
    );
  }

  const touched = results.filter(({ notes }) => notes.length > 0);
  if (touched.length === 0) return;
  const byNote = groupBy(touched.flatMap(({ id, notes }) => notes.map((note) => ({ id, note }))), ({ note }) => note);
  reporter.log(
    "info",
    [
      touched[0].profile === "reference"
        ? `Bugs of the reference affected ${counted(touched.length, "sample")}; --profile corrected fixes them:`
        : `Bugs of the reference were corrected for ${
          counted(touched.length, "sample")
        }; --profile reference keeps them:`,
      ...[...byNote].map(([note, hits]) => `  ${note}: ${nameSome(hits.map(({ id }) => id), 5)}`),
    ].join("\n"),
  );
}
