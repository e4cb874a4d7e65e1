import { accessSync, constants, existsSync, mkdirSync, statSync } from "node:fs";
import { join, normalize, relative, resolve } from "node:path";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { removeFile } from "../base/files.ts";
import { groupBy } from "../base/group-by.ts";
import { type Reporter, SILENT, warnOnce } from "../base/reporter.ts";
import { sha256 } from "../base/sha256.ts";
import { counted, nameSome } from "../base/text.ts";
import { type MetricName, readsPages } from "../metrics/metrics.ts";
import { compareItems } from "../run/identity.ts";
import { type Shard, shardName, takeShard, WHOLE_RUN } from "../run/shard.ts";
import { forEachConcurrently } from "../run/stop.ts";
import { benchSample } from "./fingerprint.ts";
import { pairSamples, type SamplePaths } from "../inputs/pair-files.ts";
import { claimRunName } from "./outputs/run-name.ts";
import { DEFAULT_PRED_NAME, writeRoster } from "./outputs/sample-files.ts";
import { type BenchJournal, openJournal } from "./outputs/journal.ts";
import { metricErrors, type SampleResult } from "./result.ts";
import { openScorer, type Scorer, type ScoringOptions } from "./pool/scorer.ts";
import { type AnalysisOptions, LOOSE_TABLE, writeAnalysis } from "./outputs/analysis.ts";
import { commonProvenance } from "./summary/provenance.ts";
import { type BenchSummary, runOfSamples, summariseBench } from "./summary/summary.ts";
import { ANALYSIS_FOLDER } from "./outputs/workbooks.ts";
import { isCodeName } from "../render/code-names.ts";
import { refuseRenderOptions } from "../render/settings.ts";
import { itemName } from "../run/gaps.ts";
import { defaultEvalDir, nameOf, writeReply } from "../inputs/prediction-files.ts";
import { runFolderOf, type RunFolderOptions } from "./outputs/run-folder.ts";
import { withProtocol } from "./protocols.ts";
import { pageBeside } from "./sources/read-side.ts";

export interface BenchOptions extends ScoringOptions, AnalysisOptions, RunFolderOptions {
  /** Flat images or pages, folders such as `image_0001/image.png`, or parquet. */
  gtDir: string;
  /** Flat images or code, a folder for each id such as `image_0001`, or a table of replies in JSONL or parquet. */
  predDir: string;
  /** The prediction's path inside its folder. Default: `output.png`. With `*` it may match several, or flat files. */
  predName?: string;
  /** Where the per-sample files go, if not among the predictions. */
  evalDir?: string;
  /** Refuse to start unless there are this many ground truths. */
  expect?: number;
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
  /** Whether every sample got every metric that was asked for. */
  complete: boolean;
}

/**
 * Scores a folder of predictions against a folder of ground truths, and writes each sample's files and the run's tables.
 * Samples whose files are up to date are not scored again. Bad usage is a ValidationError, before anything is written;
 * a bad sample is in the result.
 */
export async function bench(options: BenchOptions): Promise<BenchResult> {
  const started = performance.now();
  const { gtDir, predDir, predName = DEFAULT_PRED_NAME, expect, store, shard = WHOLE_RUN, reporter = SILENT } = options;
  const runFolder = runFolderOf(predDir, options, shard.count > 1);
  const { evalDir = defaultEvalDir(predDir), outputDir = join(evalDir, ANALYSIS_FOLDER) } = runFolder ?? options;
  const { samples: all, caveats, notices, isByDigits } = await pairSamples({ ...options, evalDir });
  for (const notice of notices) reporter.log("info", notice);
  for (const caveat of caveats) reporter.log("warn", caveat);
  const truths = all.filter(({ repeat }) => !repeat).length;
  if (expect !== undefined && truths !== expect) {
    throw new ValidationError(`--expect ${expect}: ${gtDir} holds ${counted(truths, "ground truth")}`);
  }
  const needsPages = readsPages(withProtocol(options).selection.metrics);
  if (needsPages) requirePages(all);
  const hasCode = needsPages || all.some(({ gt, pred }) => isCodeName(gt) || isCodeName(pred ?? ""));
  if (!hasCode) refuseRenderOptions(options);
  const mine = takeShard(all, shard);
  const scorer = await openScorer(options, mine.length);
  let samples: SampleResult[];
  let journal: BenchJournal | undefined;
  try {
    const render = hasCode ? (await scorer.renders()).settings : undefined;
    requireWritable(evalDir, runFolder ? "--out" : "--eval_dir");
    if (shard.count === 1) requireWritable(outputDir, runFolder ? "--out" : "--output_dir");
    for (const { pred, reply } of all) if (reply !== undefined) await writeReply(pred!, reply);
    if (store !== undefined) {
      const run = await claimRunName(store, resolve(predDir), normalize(predName), options.run ?? options.runName);
      const places = {
        gt_dir: resolve(gtDir),
        pred_dir: resolve(predDir),
        eval_dir: resolve(evalDir),
        pred_name: predName,
      };
      // A folder that is moved into another's place holds old files, and so is told by its inode.
      const inputs_sha256 = sha256([gtDir, predDir].map((dir) => statSync(dir).ino).join());
      const listed = all.map(({ id, repeat, gt, pred }) => ({
        id,
        repeat,
        gt: resolve(gt),
        pred: pred && resolve(pred),
      }));
      journal = await openJournal(store, listed, {
        settings: { ...scorer.settings, ...places, render },
        inputs_sha256,
        caveats,
      }, { ...options, run });
    }
    const places = isByDigits ? undefined : all.map(({ repeat, home, pred, reply }) => ({
      repeat,
      home: relative(evalDir, home),
      pred: pred && reply === undefined ? relative(predDir, pred) : null,
    }));
    await writeRoster(evalDir, { ids: all.map(({ id }) => id), places, shard_count: shard.count, caveats });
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
  }, { caveats, evalDir });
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
    complete: samples.every((one) => metricErrors(one, scorer.settings.metrics).length === 0),
  };
}

function requirePages(samples: readonly SamplePaths[]): void {
  const refuse = (paths: string[], wayOut: string) => {
    if (paths.length > 0) {
      throw new ValidationError(
        `Design2Code's metrics need HTML on both sides, and there is none for ${nameSome(paths, 3)}. ${wayOut}`,
      );
    }
  };
  refuse(
    samples.map(({ gt }) => gt).filter((gt) => !isCodeName(gt) && !pageBeside(gt)),
    "Put each page beside its image, as 2.html beside 2.png",
  );
  refuse(
    samples.flatMap(({ pred }) => pred && !isCodeName(pred) && existsSync(pred) ? pred : []),
    "Name the code with --pred_name",
  );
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
  samples: readonly SamplePaths[],
  scorer: Scorer,
  record: (result: SampleResult) => void,
  { minimal = false, force = false, reporter = SILENT, signal }: BenchOptions,
): Promise<SampleResult[]> {
  const wanted = { ...scorer.settings, pictures: !minimal, force };
  const results: SampleResult[] = [];
  let resumed = 0;
  const warn = warnOnce(reporter);
  const progress = reporter.progress("Scoring", samples.length);
  try {
    await forEachConcurrently(slowestTailFirst(samples, 4 * scorer.concurrency), async (paths) => {
      const outcome = await benchSample(paths, scorer, wanted, warn);
      const result = paths.repeat ? { ...outcome.result, repeat: paths.repeat } : outcome.result;
      record(result);
      reportSample(result, wanted.metrics, reporter);
      results.push(result);
      if (outcome.resumed) resumed++;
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

  const warned = results.filter(({ scores, renders }) =>
    scores && (renders?.pred?.warnings.length || renders?.gt?.warnings.length)
  );
  if (warned.length > 0) {
    const [example] = [...warned[0].renders?.pred?.warnings ?? [], ...warned[0].renders?.gt?.warnings ?? []];
    reporter.log(
      "warn",
      `${counted(warned.length, "sample")} rendered with warnings, which the report shows; ${warned[0].id}: ${example}`,
    );
  }

  const touched = results.filter(({ notes }) => notes.length > 0);
  if (touched.length === 0) return;
  const byNote = groupBy(touched.flatMap(({ id, notes }) => notes.map((note) => ({ id, note }))), ({ note }) => note);
  reporter.log(
    "info",
    [
      `Bugs of the reference affected ${counted(touched.length, "sample")}; --profile corrected fixes them:`,
      ...[...byNote].map(([note, hits]) => `  ${note}: ${nameSome(hits.map(({ id }) => id), 5)}`),
    ].join("\n"),
  );
}
