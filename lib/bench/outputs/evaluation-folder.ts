import { readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { isAbandonedDraft, removeFile, removeIfEmpty, renameToOld, writeAtomic, writeJson } from "../../base/files.ts";
import { isDeepStrictEqual } from "node:util";
import { EVALUATION_FOLDER } from "../../inputs/listing.ts";
import { ALL_METRICS, type MetricName, type Scores, toEvaluation } from "../../metrics/metrics.ts";
import { isStale, type StoredFiles } from "../fingerprint.ts";
import type { SampleResult, Side } from "../result.ts";
import type { ScoredSample } from "../score-sample.ts";
import {
  evaluationFile,
  isFillFolder,
  readSampleFile,
  readStored,
  RENDER_FILES,
  SAMPLE_FILES,
  type SampleMeta,
  scoresDigest,
  type Stored,
} from "./sample-files.ts";

const PICTURES = "viz";
const SCORE_FILES = [SAMPLE_FILES.scores, SAMPLE_FILES.black, SAMPLE_FILES.white];
const EXTRA_FILES = [SAMPLE_FILES.ocr, ...ALL_METRICS.map(({ name }) => picturePath(name))];

/** Returns the path of a metric's picture, relative to the evaluation folder. */
export function picturePath(metric: string): string {
  return `${PICTURES}/${ALL_METRICS.find(({ name }) => name === metric)?.pictureName ?? metric}.png`;
}

/**
 * One sample's `evaluation/` folder. The score files are removed first and written last, so a killed process leaves a
 * whole result or none. Only files that uieval or widget2code-bench write are ever removed.
 */
export class EvaluationFolder {
  /** The files that the folder held when it was opened. */
  readonly files: ReadonlySet<string>;
  readonly #sampleDir: string;
  readonly #path: string;

  constructor(sampleDir: string) {
    this.#sampleDir = sampleDir;
    this.#path = join(sampleDir, EVALUATION_FOLDER);
    const names = namesIn(this.#path);
    const pictures = names.includes(PICTURES) ? namesIn(join(this.#path, PICTURES)) : [];
    this.files = new Set([...names, ...pictures.map((name) => `${PICTURES}/${name}`)]);
  }

  /** Reads the stored result. Damaged files count as absent, so that they get replaced. */
  read(): StoredFiles {
    return {
      ...unlessDamaged(() => readStored(this.#sampleDir)) ?? { scores: null, fills: null, meta: null },
      hasText: this.files.has(SAMPLE_FILES.ocr),
      hasPicture: (metric) => this.files.has(picturePath(metric)),
    };
  }

  /** Returns the path of a side's cached render, without the extension. */
  renderPlace(side: Side | "page"): string {
    return resolve(this.#path, RENDER_FILES[side]);
  }

  /**
   * Updates the files to match a result, and calls `warn` if that discards scores.
   *
   * @param stored the folder's contents from before the sample was scored
   */
  async save(scored: ScoredSample, stored: Stored, metrics: readonly MetricName[], warn: (text: string) => void) {
    const { result, reused } = scored;
    if (result.status !== "error") await this.#removeOtherRenders(result.renders);
    if (reused === "all") {
      // The scores are unchanged, but the images' paths or the row's fields may not be.
      if (!isDeepStrictEqual(JSON.parse(JSON.stringify(toMeta(result))), stored.meta)) await this.#writeMeta(result);
      return;
    }
    const loss = reused ? null : droppedScores(stored, result, metrics);
    if (loss) warn(loss);
    if (loss && !stored.meta?.status) await this.#setAside();
    await this.write(scored);
  }

  /** Replaces the result. If some scores were reused, the existing pictures and OCR text are still valid, and stay. */
  async write({ result, ocr, pictures, reused }: ScoredSample): Promise<void> {
    await this.#removeScores();
    if (!reused) await this.#removeExtras();
    await Promise.all([
      ocr && writeAtomic(join(this.#path, SAMPLE_FILES.ocr), JSON.stringify(ocr) + "\n"),
      ...[...pictures ?? []].map(([metric, png]) => writeAtomic(join(this.#path, picturePath(metric)), png)),
      this.#writeMeta(result),
    ]);
    const { id, scores, fills } = result;
    const write = (name: string, scores?: Scores | null) =>
      scores && writeJson(join(this.#path, name), { ...toEvaluation({ ...result, scores }), id });
    await Promise.all([scores, fills?.black, fills?.white].map((scores, i) => write(SCORE_FILES[i], scores)));
  }

  #writeMeta(result: SampleResult): Promise<void> {
    return writeJson(join(this.#path, SAMPLE_FILES.meta), toMeta(result));
  }

  /** Removes the renders of sides that are no longer code, and the images of code that now fails to render. */
  #removeOtherRenders(renders: SampleResult["renders"] = {}): Promise<void> {
    return this.#remove((["gt", "pred", "page"] as const).flatMap((side) => {
      const render = renders[side === "page" ? "pred" : side];
      const name = RENDER_FILES[side];
      if (render?.image || !this.files.has(`${name}.json`)) return [];
      return render ? [`${name}.png`] : [`${name}.png`, `${name}.json`];
    }));
  }

  /** Backs up the existing scores and OCR text by renaming them to `.old`. */
  async #setAside(): Promise<void> {
    const inside = [...SCORE_FILES, SAMPLE_FILES.ocr].filter((name) => this.files.has(name));
    await Promise.all([...this.#olderScores(), ...inside.map((name) => join(this.#path, name))].map(renameToOld));
  }

  /** Removes the result, and any folder that this leaves empty. */
  async clear(): Promise<void> {
    await this.sweep();
    await this.#removeScores();
    await this.#removeExtras();
    await this.#removeOtherRenders();
    await this.#remove([SAMPLE_FILES.meta]);
    removeIfEmpty(this.#path);
    if (isFillFolder(basename(this.#sampleDir))) removeIfEmpty(this.#sampleDir);
  }

  /** Removes the temporary files of a process that was killed while writing. */
  sweep(): Promise<void> {
    return this.#remove([...this.files].filter((name) => isAbandonedDraft(join(this.#path, name))));
  }

  async #removeScores(): Promise<void> {
    for (const path of this.#olderScores()) await removeFile(path);
    await this.#remove(SCORE_FILES);
  }

  /** Finds scores that old versions of widget2code-bench wrote beside the prediction. Other files there are the user's. */
  #olderScores(): string[] {
    return SCORE_FILES.map((name) => join(this.#sampleDir, name))
      .filter((path) => unlessDamaged(() => readSampleFile(path, evaluationFile)));
  }

  async #removeExtras(): Promise<void> {
    await this.#remove(EXTRA_FILES);
    if (this.files.has(PICTURES)) removeIfEmpty(join(this.#path, PICTURES));
  }

  async #remove(names: string[]): Promise<void> {
    await Promise.all(names.filter((name) => this.files.has(name)).map((name) => removeFile(join(this.#path, name))));
  }
}

function toMeta({ scores, fills, ...facts }: SampleResult): SampleMeta {
  return { ...facts, scores_sha256: scoresDigest({ scores, fills }) };
}

/**
 * Returns a warning if stored scores are about to be replaced by those of another profile or of fewer metrics, and
 * otherwise null. Scores of changed images need no warning. The text omits the id, so that it can be deduplicated.
 */
function droppedScores(stored: Stored, now: SampleResult, metrics: readonly MetricName[]): string | null {
  const { meta, scores, fills } = stored;
  const isOtherPreset = meta?.render && now.render && meta.render.preset !== now.render.preset;
  const { gt_sha256, pred_sha256, renders } = now;
  if (meta?.status && isStale(meta, { gt_sha256, pred_sha256, ...!isOtherPreset && { renders } })) return null;
  let oldScores = scores ?? fills?.black;
  // Without meta.json, scores and fills may both exist, and the current prediction decides which set applies.
  if (!meta?.status) oldScores = (pred_sha256 === null ? fills?.black : scores) ?? undefined;
  const names = ALL_METRICS.map(({ name }) => name);
  const lost = names.filter((name) => typeof oldScores?.[name] === "number" && !metrics.includes(name));
  const profile = meta?.profile ?? "reference";
  if (lost.length === 0 && (!oldScores || profile === now.profile)) return null;

  const loss = lost.length > 0
    ? `${lost.join(", ")} will be empty, as this run does not compute ${lost.length > 1 ? "them" : "it"}`
    : `this run's profile is ${now.profile}; pass --profile ${profile} to match the old scores`;
  const hint = "To keep both sets of scores, use a separate --eval_dir";
  if (!meta?.status) {
    return `replacing scores that have no ${SAMPLE_FILES.meta}, such as widget2code-bench's: ${loss}. ` +
      `The old files are renamed to .old. ${hint}`;
  }
  if (isOtherPreset) return `replacing scores made with the preset ${meta.render!.preset}: ${loss}. ${hint}`;
  const setting = (["profile", "version", "device"] as const).find((key) => meta[key] !== now[key]);
  return `replacing scores made with ${
    setting ? `${setting} ${meta[setting]}` : "other inputs or weights"
  }: ${loss}. ${hint}`;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function unlessDamaged<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof ValidationError) return null;
    throw error;
  }
}
