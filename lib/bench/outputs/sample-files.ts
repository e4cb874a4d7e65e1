import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { errorCode, reasonOf, ValidationError } from "../../base/errors.ts";
import { writeJson } from "../../base/files.ts";
import { parseJsonItem } from "../../base/json-lines.ts";
import { hashOfFile, sha256 } from "../../base/sha256.ts";
import { EVALUATION_FOLDER, FILL_PREFIX } from "../../inputs/listing.ts";
import { ALL_METRICS, GROUPS, scoresFrom } from "../../metrics/metrics.ts";
import { migrateSample } from "../../store/migrate.ts";
import { sampleResult } from "../record.ts";
import type { Sample } from "../result.ts";

export const SAMPLE_FILES = {
  scores: "evaluation.json",
  black: "evaluation_black.json",
  white: "evaluation_white.json",
  ocr: "ocr.json",
  meta: "meta.json",
} as const;

/** The base names of the cached renders of sides that are code. */
export const RENDER_FILES = { gt: "gt_render", pred: "render", page: "page" } as const;

export function isFillFolder(name: string): boolean {
  return name.startsWith(FILL_PREFIX);
}

const optionalText = z.string().nullable().default(null);

/** The schema of `meta.json`, which records how the files beside it were made. widget2code-bench writes none. */
export const sampleMeta = z.preprocess(
  (given) => {
    if (typeof given !== "object" || given === null || Array.isArray(given)) return given;
    const defaults = { reason: null, notes: [], pred_image: null, gt_sha256: null, pred_sha256: null };
    const meta = { profile: "reference", ...defaults, ...given };
    migrateSample(meta);
    return meta;
  },
  sampleResult.omit({ scores: true, fills: true }).extend({
    id: optionalText,
    gt_image: optionalText,
    /** Overrides any score files that contradict it, which are then stale. */
    status: sampleResult.shape.status.nullable().default(null),
    /** The `scoresDigest` of the scores. A mismatch means that another tool rewrote them, and this file is ignored. */
    scores_sha256: optionalText,
  }),
);

export type SampleMeta = z.infer<typeof sampleMeta>;

const groupSchema = (group: string) =>
  z.object(Object.fromEntries(ALL_METRICS.filter((m) => m.group === group).map((m) => [m.name, z.number().nullish()])));

const UNGROUPED = ALL_METRICS.filter(({ standsAlone }) => standsAlone).map(({ name }) => name);
const groupsSchema = z.object(Object.fromEntries(GROUPS.map((group) => [group, groupSchema(group).nullish()])));

/** The schema of `evaluation.json` and the fill files. A metric that is absent was not computed. */
export const evaluationFile = z.object(Object.fromEntries(UNGROUPED.map((name) => [name, z.number().nullish()])))
  .transform((ungrouped) => ({ ungrouped }))
  .and(groupsSchema.transform((groups) => ({ groups })))
  .refine(
    ({ ungrouped, groups }) =>
      UNGROUPED.some((name) => typeof ungrouped[name] === "number") || GROUPS.some((group) => groups[group]),
    `holds none of ${GROUPS.join(", ")}`,
  )
  .transform(({ ungrouped, groups }) =>
    scoresFrom(({ group, name, standsAlone }) => standsAlone ? ungrouped[name] : groups[group]?.[name])
  );

/** The contents of one sample folder. Without `meta`, it may have both scores and fills, one of which is stale. */
export interface Stored extends Pick<Sample, "scores" | "fills"> {
  meta: SampleMeta | null;
}

/**
 * Reads a sample's evaluation files from `evaluation/` or, for old versions of widget2code-bench, from the folder
 * itself. Ignores score files that contradict the status in `meta.json`, and a `meta.json` whose digest does not match.
 * Throws a ValidationError for a damaged file.
 */
export function readStored(folder: string): Stored {
  const read = <T>(name: string, schema: z.ZodType<T>) =>
    readSampleFile(join(folder, EVALUATION_FOLDER, name), schema) ?? readSampleFile(join(folder, name), schema);
  // A meta.json directly in the sample folder belongs to the user: data sets often keep one there.
  const meta = readSampleFile(join(folder, EVALUATION_FOLDER, SAMPLE_FILES.meta), sampleMeta);
  const readScores = () => read(SAMPLE_FILES.scores, evaluationFile);
  const readFills = () => {
    const black = read(SAMPLE_FILES.black, evaluationFile);
    const white = read(SAMPLE_FILES.white, evaluationFile);
    if (black && white) return { black, white };
    // uieval writes and removes the fills together. One alone was left by a killed process, and is not a result.
    if (meta?.scores_sha256 || (!black && !white)) return null;
    return { black: black ?? scoresFrom(() => undefined), white: white ?? scoresFrom(() => undefined) };
  };

  if (!meta?.status) return { scores: readScores(), fills: readFills(), meta };
  const scores = meta.status === "scored" ? readScores() : null;
  const fills = meta.status === "missing" ? readFills() : null;
  const complete = meta.status === "error" || scores !== null || fills !== null;
  if (complete && [null, scoresDigest({ scores, fills })].includes(meta.scores_sha256)) return { scores, fills, meta };
  return { scores: readScores(), fills: readFills(), meta: null };
}

/** Stored digests depend on this order, so it must not follow changes to the list of metrics. */
const DIGESTED_IN_ORDER = ("MarginAsymmetry ContentAspectDiff AreaRatioDiff TextJaccard ContrastDiff " +
  "ContrastLocalDiff PaletteDistance Vibrancy PolarityConsistency ssim lp geo_score").split(" ");

/**
 * Hashes a sample's scores and fills, to tie `meta.json` to the files beside it. Metrics outside the fixed list are
 * included by name, and only if they have a score, so that adding a metric changes no stored digest.
 */
export function scoresDigest({ scores, fills }: Pick<Sample, "scores" | "fills">): string {
  const digested = (set?: Record<string, number | null> | null) => [
    ...DIGESTED_IN_ORDER.map((name) => set?.[name]),
    ...Object.entries(set ?? {}).filter(([name, score]) => score !== null && !DIGESTED_IN_ORDER.includes(name)).sort(),
  ];
  return sha256(JSON.stringify([scores, fills?.black, fills?.white].map(digested)));
}

const SAMPLE_INDEX_FILE = ".uieval-samples.json";

/** widget2code-bench writes a copy of `metrics.xlsx` under this name, beside the sample folders. */
export const ROOT_WORKBOOK = "evaluation.xlsx";

/** The parts of a run directory (`--out`) that hold the sample folders and the command's details. */
export const RUN_FOLDER = { samples: "samples", facts: "run.json" } as const;

/** Whether tables have been written since the latest run in this folder started, which shows that it was complete. */
export function isMerged(root: string): boolean {
  const timeOf = (path: string) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs;
  // A run removes the workbook when it starts. A run directory has none, and keeps its `run.json` until the next merge.
  return timeOf(ROOT_WORKBOOK) !== undefined ||
    (timeOf(join("..", RUN_FOLDER.facts)) ?? -1) >= (timeOf(SAMPLE_INDEX_FILE) ?? 0);
}

const sampleIndex = z.object({
  /** Each sample's id, in the order in which samples are dealt to shards. */
  ids: z.array(z.string()),
  shard_count: z.number().int().min(1),
  /**
   * For each sample: its candidate number, its folder (`home`), and its prediction's path in the prediction folder, or
   * null if it has none there. Absent if folders can be found by the digits in their names.
   */
  places: z.array(z.object({ repeat: z.number().int().optional(), home: z.string(), pred: z.string().nullable() }))
    .optional(),
  /** What the run was to compute, and from which files. Absent before 0.4.0. */
  requested: z.object({
    metrics: z.array(z.string()),
    /** The absolute path of each sample's ground truth. */
    truths: z.array(z.string()),
    pred_dir: z.string(),
    pred_name: z.string().optional(),
    /** Each prediction's path in `pred_dir`, or null if there is none. Absent for replies that are not files. */
    predictions: z.array(z.string().nullable()).optional(),
    /** Each sample's own window, or null. Absent if no sample has one. */
    windows: z.array(sampleResult.shape.window.unwrap().nullable()).optional(),
  }).optional(),
  /** For predictions that are a table: the hash of its files, and the columns that were read. */
  table: z.object({ sha256: z.string(), columns: z.array(z.string()) }).optional(),
  /** For ground truths that are a table, which may be too large to hash: its files, and their sizes and times. */
  data_set: z.object({ files: z.array(z.string()), stamp: z.string() }).optional(),
  split: z.string().optional(),
  /** Warnings about the inputs, such as skipped files. */
  caveats: z.array(z.string()).optional(),
});

/** The samples that the latest `bench` run was given. Readers use it to find unfinished and stale samples. */
export type SampleIndex = z.infer<typeof sampleIndex>;

/** Writes the index, before scoring starts, in the parent of the sample folders. Every shard writes the same content. */
export function writeSampleIndex(root: string, value: SampleIndex): Promise<void> {
  return writeJson(join(root, SAMPLE_INDEX_FILE), value);
}

export function fileStamp(files: readonly string[]): string {
  return files.map((file) => statSync(file)).map(({ size, mtimeMs }) => `${size} ${mtimeMs}`).join();
}

export function tableHash(files: readonly string[]): string {
  return sha256(files.map(hashOfFile).join());
}

export function readSampleIndex(root: string): SampleIndex | null {
  return readSampleFile(join(root, SAMPLE_INDEX_FILE), sampleIndex);
}

const MAX_BYTES = 64 * 2 ** 20;

/** Reads a JSON file, or returns null if there is none. Throws a ValidationError if the file is damaged. */
export function readSampleFile<T>(path: string, schema: z.ZodType<T>): T | null {
  let text: string;
  try {
    const size = statSync(path, { throwIfNoEntry: false })?.size;
    if (size === undefined) return null;
    if (size > MAX_BYTES) throw new Error(`it is over the limit of ${MAX_BYTES / 2 ** 20} MB`);
    text = readFileSync(path, "utf8").trim();
  } catch (cause) {
    if (["ENOENT", "ENOTDIR"].includes(errorCode(cause) ?? "")) return null;
    throw new ValidationError(`cannot read ${path}: ${reasonOf(cause)}`, { cause });
  }
  const item = parseJsonItem(path, text, schema);
  if (item.error !== undefined) throw new ValidationError(`${path}: ${item.error}`);
  return item.value;
}
