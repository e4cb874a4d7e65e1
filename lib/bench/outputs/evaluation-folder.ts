import { readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { isAbandonedDraft, removeFile, removeIfEmpty, setAside, writeAtomic, writeJson } from "../../base/files.ts";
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

/** A metric's picture, relative to the evaluation folder. */
export function picturePath(metric: string): string {
  return `${PICTURES}/${ALL_METRICS.find(({ name }) => name === metric)?.pictureName ?? metric}.png`;
}

/**
 * One sample's `evaluation/`. Wherever a kill lands, it holds a whole result or none: the scores are the first to go
 * and the last to be written. It removes only files that we or the Python tool write.
 */
export class EvaluationFolder {
  /** The paths in it when it was opened. */
  readonly files: ReadonlySet<string>;
  readonly #sampleDir: string;
  readonly #path: string;

  /** @param sampleDir the sample's own folder */
  constructor(sampleDir: string) {
    this.#sampleDir = sampleDir;
    this.#path = join(sampleDir, EVALUATION_FOLDER);
    const names = namesIn(this.#path);
    const pictures = names.includes(PICTURES) ? namesIn(join(this.#path, PICTURES)) : [];
    this.files = new Set([...names, ...pictures.map((name) => `${PICTURES}/${name}`)]);
  }

  /** What it holds. Damaged files count as none, to be replaced. */
  read(): StoredFiles {
    return {
      ...unlessDamaged(() => readStored(this.#sampleDir)) ?? { scores: null, fills: null, meta: null },
      hasText: this.files.has(SAMPLE_FILES.ocr),
      hasPicture: (metric) => this.files.has(picturePath(metric)),
    };
  }

  /** Where a side's render is kept, less its extension. */
  renderPlace(side: Side | "page"): string {
    return resolve(this.#path, RENDER_FILES[side]);
  }

  /**
   * Brings the files up to date with a result. `warn` hears of the scores that this drops.
   *
   * @param stored what they were when the sample was scored
   */
  async save(
    scored: ScoredSample,
    stored: Stored,
    metrics: readonly MetricName[],
    warn: (message: string) => void,
  ): Promise<void> {
    const { result, reused } = scored;
    if (result.status !== "error") await this.#removeOtherRenders(result.renders);
    if (reused === "all") {
      // The files may have moved, or their rows have other fields.
      if (!isDeepStrictEqual(JSON.parse(JSON.stringify(metaOf(result))), stored.meta)) await this.#writeMeta(result);
      return;
    }
    const loss = reused ? null : droppedScores(stored, result, metrics);
    if (loss) warn(loss);
    if (loss && !stored.meta?.status) await this.#setAside();
    await this.write(scored);
  }

  /** Replaces the result. If some of it was reused, the pictures and the text are of the same images, and stay. */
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
    return writeJson(join(this.#path, SAMPLE_FILES.meta), metaOf(result));
  }

  /** Removes the renders of sides that are no longer code, and the pictures of those that no longer give one. */
  #removeOtherRenders(renders: SampleResult["renders"] = {}): Promise<void> {
    return this.#remove((["gt", "pred", "page"] as const).flatMap((side) => {
      const render = renders[side === "page" ? "pred" : side];
      const name = RENDER_FILES[side];
      if (render?.image || !this.files.has(`${name}.json`)) return [];
      return render ? [`${name}.png`] : [`${name}.png`, `${name}.json`];
    }));
  }

  /** Keeps the scores and the text that are there from being replaced, under names that nothing reads. */
  async #setAside(): Promise<void> {
    const inside = [...SCORE_FILES, SAMPLE_FILES.ocr].filter((name) => this.files.has(name));
    await Promise.all([...this.#olderScores(), ...inside.map((name) => join(this.#path, name))].map(setAside));
  }

  /** Removes the result, and the folders that only it needed. */
  async clear(): Promise<void> {
    await this.sweep();
    await this.#removeScores();
    await this.#removeExtras();
    await this.#removeOtherRenders();
    await this.#remove([SAMPLE_FILES.meta]);
    removeIfEmpty(this.#path);
    if (isFillFolder(basename(this.#sampleDir))) removeIfEmpty(this.#sampleDir);
  }

  /** Removes what a process was writing when it was killed. */
  sweep(): Promise<void> {
    return this.#remove([...this.files].filter((name) => isAbandonedDraft(join(this.#path, name))));
  }

  async #removeScores(): Promise<void> {
    for (const path of this.#olderScores()) await removeFile(path);
    await this.#remove(SCORE_FILES);
  }

  /** Older runs of the Python tool wrote beside the prediction, where a file of such a name may also be the user's. */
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

function metaOf({ scores, fills, ...facts }: SampleResult): SampleMeta {
  return { ...facts, scores_sha256: scoresDigest({ scores, fills }) };
}

/**
 * The warning that is due before stored scores are replaced by those of another profile, or of fewer metrics; null if
 * none is. Scores of images that have changed are no loss. Samples in the same state get the same words.
 */
function droppedScores(
  { meta, scores, fills }: Stored,
  now: SampleResult,
  metrics: readonly MetricName[],
): string | null {
  const isOtherPreset = meta?.render && now.render && meta.render.preset !== now.render.preset;
  const { gt_sha256, pred_sha256, renders } = now;
  if (meta?.status && isStale(meta, { gt_sha256, pred_sha256, ...!isOtherPreset && { renders } })) return null;
  const held = meta?.status ? scores ?? fills?.black : pred_sha256 === null ? fills?.black : scores;
  const lost = ALL_METRICS.map(({ name }) => name).filter((name) =>
    typeof held?.[name] === "number" && !metrics.includes(name)
  );
  const profile = meta?.profile ?? "reference";
  if (lost.length === 0 && (!held || profile === now.profile)) return null;

  const loss = lost.length > 0
    ? `${lost.join(", ")} will be empty, as this run leaves ${lost.length > 1 ? "them" : "that"} out`
    : `this run's profile is ${now.profile}, and --profile ${profile} gives theirs`;
  const hint = "To keep two sets of scores, give one an --eval_dir";
  if (!meta?.status) {
    return `replacing scores that have no ${SAMPLE_FILES.meta} to tie them to their images, such as the Python tool's: ` +
      `${loss}. The old files stay, ending in .old. ${hint}`;
  }
  if (isOtherPreset) return `replacing scores made with the preset ${meta.render!.preset}: ${loss}. ${hint}`;
  const setting = (["profile", "version", "device"] as const).find((key) => meta[key] !== now[key]);
  return `replacing scores made with ${setting ? `${setting} ${meta[setting]}` : "other weights"}: ${loss}. ${hint}`;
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
