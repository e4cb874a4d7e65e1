// Keeps a random sample of the candidates that a server scores, as a `bench` run.
//
// Each candidate gets a random id, and the sample is the ids with the smallest hashes. That is a uniform sample of all
// candidates so far. Its only state is the folders on disk, so a restarted server continues the same sample, and several
// servers can share one without locks.
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, renameSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { draftPath, isAbandonedDraft, writeAtomic } from "../base/files.ts";
import { type Reporter, warnOnce } from "../base/reporter.ts";
import { sha256 } from "../base/sha256.ts";
import { VERSION } from "../base/version.ts";
import { EvaluationFolder } from "../bench/outputs/evaluation-folder.ts";
import type { Scorer, ScorerSettings } from "../bench/pool/scorer.ts";
import { BENCH_RUN } from "../bench/record.ts";
import type { SampleResult } from "../bench/result.ts";
import { type SampleInput, type SampleOptions, type ScoredSample, scoreSample } from "../bench/score-sample.ts";
import type { Images } from "../bench/sources/read-side.ts";
import { detectImageFormat } from "../image/formats.ts";
import type { MetricName } from "../metrics/metrics.ts";
import { readRunLogs } from "../run/run-log.ts";
import { shardName, WHOLE_RUN } from "../run/shard.ts";
import { StoreWriter, unwritableStore } from "../store/writer.ts";

/** The `list` of this file's run records, which distinguishes a run of rollouts from other `bench` runs. */
const LIST_NAME = "rollouts";
/** A rollout is skipped if its code and images are larger than this, or its `meta` is. */
const MAX_ROLLOUT_BYTES = 32 * 2 ** 20;
const MAX_META_LENGTH = 4096;
/** After a failed write, such as on a full disk, sampling pauses for this long. */
const PAUSE_MS = 60_000;
const ROLLOUT_ID = /^\d\d-\d\d-\d\d_\d\d-\d\d-\d\d_[a-p]{8}$/;

export interface RolloutOptions {
  store: string;
  run: string;
  /** The size of the sample. */
  keep: number;
  settings: ScorerSettings;
  reporter: Reporter;
}

export class RolloutSample {
  readonly #options: RolloutOptions;
  /** Holds a folder for each rollout, named by its id. */
  readonly #folder: string;
  readonly #writer: StoreWriter;
  readonly #warn: (message: string) => void;
  readonly #saving = new Set<Promise<void>>();
  /** The largest hash in the sample, once the sample is full. */
  #maxHash: string | undefined;
  #pausedUntil = 0;
  #isClosed = false;

  /** Starts or continues a sample. Throws a ValidationError if the store is unwritable or has another run of that name. */
  static async open(options: RolloutOptions): Promise<RolloutSample> {
    const { store, run, reporter } = options;
    const [log] = await readRunLogs(store, [BENCH_RUN], ({ id }) => ({ id }), { run });
    if (log?.runRecords.some(({ list }) => list !== LIST_NAME)) {
      throw new ValidationError(`--run ${run}: ${store} already has a bench run of that name. Choose another name`);
    }
    const sample = new RolloutSample(options);
    try {
      mkdirSync(sample.#folder, { recursive: true });
      const drafts = readdirSync(sample.#folder).map((name) => join(sample.#folder, name)).filter(isAbandonedDraft);
      await Promise.all(drafts.map(removeFolder));
      sample.#writeRunRecord();
      await sample.#dropSurplus();
    } catch (cause) {
      await sample.close();
      throw unwritableStore(store, cause);
    }
    reporter.log("info", `Run ${run}: keeping up to ${options.keep} rollouts in ${sample.#folder}`);
    return sample;
  }

  private constructor(options: RolloutOptions) {
    const { store, run, reporter } = options;
    const safeName = `${run.replace(/[^\w-]/g, "_").slice(0, 64)}-${sha256(run).slice(0, 8)}`;
    this.#options = options;
    this.#folder = resolve(store, "rollouts", safeName);
    this.#writer = new StoreWriter(store, run);
    this.#warn = warnOnce(reporter);
  }

  /** Scores a candidate as `scoreSample` does, and saves it if it is chosen. A failure to save only gives a warning. */
  async score(
    sample: SampleInput,
    scorer: Scorer,
    options: SampleOptions & { metrics: readonly MetricName[]; sides: Images },
  ): Promise<ScoredSample> {
    const id = newRolloutId();
    if (!this.#isChosen(id, options.metrics)) return await scoreSample(sample, scorer, options);

    // Keep the very renders that are scored, because rendering again could give a different result.
    let rendered = options.sides;
    const draw: Scorer["draw"] = async (...args) => rendered = await scorer.draw(...args);
    const scored = await scoreSample(sample, { ...scorer, draw }, { ...options, pictures: true, fills: true });
    if (options.signal?.aborted || this.#isClosed) return scored;
    const saving = this.#save(id, scored, options.sides, rendered).catch((error) => {
      this.#pausedUntil = Date.now() + PAUSE_MS;
      const reason = reasonOf(error.cause ?? error);
      this.#warn(`cannot save rollouts in ${this.#folder}: ${reason}. Scoring continues`);
    });
    this.#saving.add(saving);
    await saving;
    this.#saving.delete(saving);
    return scored;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#saving);
    this.#writer.close();
  }

  #isChosen(id: string, metrics: readonly MetricName[]): boolean {
    const runMetrics = this.#options.settings.metrics;
    if (metrics.join() === runMetrics.join()) return Date.now() >= this.#pausedUntil && this.#fits(id);
    this.#warn(`--run keeps only the requests for the server's --metrics (${runMetrics.join(", ")})`);
    return false;
  }

  #fits(id: string): boolean {
    return this.#maxHash === undefined || sha256(id) < this.#maxHash;
  }

  async #save(id: string, scored: ScoredSample, sent: Images, rendered: Images): Promise<void> {
    // The sample may have filled up while this candidate was being scored.
    if (!this.#fits(id)) return;
    const folder = join(this.#folder, id);
    const { result, files } = withSavedFiles({ ...scored.result, id }, folder, sent, rendered);
    const bytes = [...files.values()].reduce((sum, { length }) => sum + length, 0);
    if (bytes > MAX_ROLLOUT_BYTES || JSON.stringify(result.meta ?? {}).length > MAX_META_LENGTH) {
      return this.#warn("--run skips rollouts with over 32 MB of code and images, or over 4 KB of meta");
    }
    // Other servers must not see the folder, and perhaps drop it, before its record exists.
    const draft = draftPath(folder);
    try {
      for (const [name, content] of files) await writeAtomic(join(draft, name), content);
      await new EvaluationFolder(draft).write({ ...scored, result });
      this.#writer.append({ kind: BENCH_RUN.name, ...result });
      renameSync(draft, folder);
    } finally {
      await removeFolder(draft);
    }
    await this.#dropSurplus();
  }

  /** Removes the rollouts that no longer belong in the sample, whichever server saved them. */
  async #dropSurplus(): Promise<void> {
    const { keep } = this.#options;
    const ranked = readdirSync(this.#folder).filter((name) => ROLLOUT_ID.test(name))
      .map((id) => ({ id, hash: sha256(id) }))
      .sort((a, b) => a.hash < b.hash ? -1 : 1);
    this.#maxHash = ranked[keep - 1]?.hash;
    const surplus = ranked.slice(keep).map(({ id }) => id);
    if (surplus.length === 0) return;
    // A run record withdraws only results with an earlier time, and times are in whole milliseconds.
    await sleep(2);
    // The records are withdrawn rather than deleted, because `stats` may be reading them.
    this.#writeRunRecord(surplus);
    await Promise.all(surplus.map((id) => removeFolder(join(this.#folder, id))));
  }

  #writeRunRecord(withdraws?: string[]): void {
    this.#writer.append({
      kind: "run",
      id: shardName(WHOLE_RUN),
      of: BENCH_RUN.name,
      version: VERSION,
      settings: { ...this.#options.settings, eval_dir: this.#folder },
      list: LIST_NAME,
      shard: WHOLE_RUN,
      items: [],
      withdraws,
    });
  }
}

/**
 * Returns an id such as `26-12-31_06-15-02_kbfpamcd`, which sorts by time (UTC). It never has four digits in a row,
 * because the report would take those for the id of the rollout's folder.
 */
function newRolloutId(): string {
  const time = new Date().toISOString().slice(2, 19).replace("T", "_").replaceAll(":", "-");
  const letters = randomBytes(8).map((byte) => "a".charCodeAt(0) + byte % 16);
  return `${time}_${String.fromCharCode(...letters)}`;
}

/** Lists a rollout's code and images by file name, and returns a copy of its result that refers to them in `folder`. */
function withSavedFiles(original: SampleResult, folder: string, sent: Images, rendered: Images) {
  const result = structuredClone(original);
  const files = new Map<string, Uint8Array>();
  const addFile = (name: string, bytes: Uint8Array) => {
    files.set(name, bytes);
    return join(folder, name);
  };
  for (const side of ["gt", "pred"] as const) {
    const source = sent[side];
    if (!source?.file) continue;
    const extension = source.code ? "txt" : detectImageFormat(source.file.bytes) ?? "bin";
    const path = addFile(`${side}.${extension}`, source.file.bytes);
    result[`${side}_image`] = path;
    const render = result.renders?.[side];
    if (!render) continue;
    const image = rendered[side]?.file;
    render.code = path;
    render.image = image ? addFile(`${side}_render.png`, image.bytes) : null;
  }
  return { result, files };
}

function removeFolder(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}
