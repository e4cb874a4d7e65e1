import { readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { isAbandonedDraft, removeFile, removeIfEmpty, setAside, writeAtomic, writeJson } from "../../base/files.ts";
import { ALL_METRICS, type Scores, toEvaluation } from "../../metrics/metrics.ts";
import type { Evaluated, SampleResult, Side } from "../result.ts";
import {
  EVALUATION_FOLDER,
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
import type { Images } from "../score-sample.ts";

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
  readonly #home: string;
  readonly #path: string;

  /** @param home the sample's own folder */
  constructor(home: string) {
    this.#home = home;
    this.#path = join(home, EVALUATION_FOLDER);
    const names = namesIn(this.#path);
    const pictures = names.includes(PICTURES) ? namesIn(join(this.#path, PICTURES)) : [];
    this.files = new Set([...names, ...pictures.map((name) => `${PICTURES}/${name}`)]);
  }

  /** What it holds. Damaged files count as none, to be replaced. */
  read(): Stored {
    return unlessDamaged(() => readStored(this.#home)) ?? { scores: null, fills: null, meta: null };
  }

  /** Where a side's render is kept, less its extension. */
  renderPlace(side: Side | "page"): string {
    return resolve(this.#path, RENDER_FILES[side]);
  }

  /** Removes the renders of sides that are no longer code, and the pictures of those that no longer give one. */
  removeOtherRenders(images: Partial<Images> = {}): Promise<void> {
    return this.#remove((["gt", "pred", "page"] as const).flatMap((side) => {
      const { render, error } = images[side === "page" ? "pred" : side] ?? {};
      const name = RENDER_FILES[side];
      if (render?.image || error === "failed" || !this.files.has(`${name}.json`)) return [];
      return render ? [`${name}.png`] : [`${name}.png`, `${name}.json`];
    }));
  }

  /** Keeps the scores and the text that are there from being replaced, under names that nothing reads. */
  async setAside(): Promise<void> {
    const inside = [...SCORE_FILES, SAMPLE_FILES.ocr].filter((name) => this.files.has(name));
    await Promise.all([...this.#olderScores(), ...inside.map((name) => join(this.#path, name))].map(setAside));
  }

  /** Replaces the result. With `keepExtras`, the pictures and the text that are there are of the same images, and stay. */
  async write({ result, ocr, pictures }: Evaluated, { keepExtras }: { keepExtras: boolean }): Promise<void> {
    await this.#removeScores();
    if (!keepExtras) await this.#removeExtras();
    await Promise.all([
      ocr && writeAtomic(join(this.#path, SAMPLE_FILES.ocr), JSON.stringify(ocr) + "\n"),
      ...[...pictures ?? []].map(([metric, png]) => writeAtomic(join(this.#path, picturePath(metric)), png)),
      this.writeMeta(result),
    ]);
    const { id, scores, fills, reward_parts } = result;
    const write = (name: string, scores?: Scores | null) =>
      scores && writeJson(join(this.#path, name), { ...toEvaluation({ scores, reward_parts }), id });
    await Promise.all([scores, fills?.black, fills?.white].map((scores, i) => write(SCORE_FILES[i], scores)));
  }

  writeMeta({ scores, fills, ...facts }: SampleResult): Promise<void> {
    const meta: SampleMeta = { ...facts, scores_sha256: scoresDigest({ scores, fills }) };
    return writeJson(join(this.#path, SAMPLE_FILES.meta), meta);
  }

  /** Removes the result, and the folders that only it needed. */
  async clear(): Promise<void> {
    await this.sweep();
    await this.#removeScores();
    await this.#removeExtras();
    await this.removeOtherRenders();
    await this.#remove([SAMPLE_FILES.meta]);
    removeIfEmpty(this.#path);
    if (isFillFolder(basename(this.#home))) removeIfEmpty(this.#home);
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
    return SCORE_FILES.map((name) => join(this.#home, name))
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
