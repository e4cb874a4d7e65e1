import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { errorCode, reasonOf, ValidationError } from "../../base/errors.ts";
import { writeJson } from "../../base/files.ts";
import { parseJsonItem } from "../../base/json-lines.ts";
import { sha256 } from "../../base/sha256.ts";
import { EVALUATION_FOLDER, FILL_PREFIX } from "../../inputs/listing.ts";
import { ALL_METRICS, GROUPS, scoresFrom } from "../../metrics/metrics.ts";
import { hashOfFile } from "../../run/identity.ts";
import { migrateSample } from "../../store/migrate.ts";
import { sampleResult } from "../record.ts";
import type { Sample } from "../result.ts";

/** The files of one sample. */
export const SAMPLE_FILES = {
  scores: "evaluation.json",
  black: "evaluation_black.json",
  white: "evaluation_white.json",
  ocr: "ocr.json",
  meta: "meta.json",
} as const;

/** What the files of a side that was code are called, less their extension. */
export const RENDER_FILES = { gt: "gt_render", pred: "render", page: "page" } as const;

/** A fill folder never holds a prediction. */
export function isFillFolder(name: string): boolean {
  return name.startsWith(FILL_PREFIX);
}

const optionalText = z.string().nullable().default(null);

/** `meta.json`: what produced the evaluation files beside it. The Python tool writes none. */
export const sampleMeta = z.preprocess(
  (given) => {
    if (typeof given !== "object" || given === null || Array.isArray(given)) return given;
    const meta = {
      profile: "reference",
      reason: null,
      notes: [],
      pred_image: null,
      gt_sha256: null,
      pred_sha256: null,
      ...given,
    };
    migrateSample(meta);
    return meta;
  },
  sampleResult.omit({ scores: true, fills: true }).extend({
    id: optionalText,
    gt_image: optionalText,
    /** It outranks score files that say otherwise, which are then stale. */
    status: sampleResult.shape.status.nullable().default(null),
    /** From `scoresDigest`. If it no longer fits, another tool has rewritten the scores and this file is void. */
    scores_sha256: optionalText,
  }),
);

export type SampleMeta = z.infer<typeof sampleMeta>;

const groupSchema = (group: string) =>
  z.object(Object.fromEntries(ALL_METRICS.filter((m) => m.group === group).map((m) => [m.name, z.number().nullish()])));

const ALONE = ALL_METRICS.filter(({ standsAlone }) => standsAlone).map(({ name }) => name);

/** `evaluation.json` and the fill files. A metric that is absent was not computed. */
export const evaluationFile = z.object(Object.fromEntries(ALONE.map((name) => [name, z.number().nullish()])))
  .transform((alone) => ({ alone }))
  .and(
    z.object(Object.fromEntries(GROUPS.map((group) => [group, groupSchema(group).nullish()]))).transform((groups) => ({
      groups,
    })),
  )
  .refine(
    ({ alone, groups }) =>
      ALONE.some((name) => typeof alone[name] === "number") || GROUPS.some((group) => groups[group]),
    `holds none of ${GROUPS.join(", ")}`,
  )
  .transform(({ alone, groups }) =>
    scoresFrom(({ group, name, standsAlone }) => standsAlone ? alone[name] : groups[group]?.[name])
  );

/** What one sample folder holds. Without `meta`, both scores and fills may be there, and one is stale. */
export interface Stored extends Pick<Sample, "scores" | "fills"> {
  meta: SampleMeta | null;
}

/**
 * Reads a sample folder's evaluation files, in `evaluation/` or, as older runs of the Python tool left them, in the folder itself.
 * Scores that `meta.json` disowns are left out,
 * as is a `meta.json` that does not describe them. A damaged file is a ValidationError.
 */
export function readStored(folder: string): Stored {
  const read = <T>(name: string, schema: z.ZodType<T>) =>
    readSampleFile(join(folder, EVALUATION_FOLDER, name), schema) ?? readSampleFile(join(folder, name), schema);
  const readScores = () => read(SAMPLE_FILES.scores, evaluationFile);
  const readFills = () => {
    const [black, white] = [read(SAMPLE_FILES.black, evaluationFile), read(SAMPLE_FILES.white, evaluationFile)];
    return black || white
      ? { black: black ?? scoresFrom(() => undefined), white: white ?? scoresFrom(() => undefined) }
      : null;
  };

  // A meta.json directly in the sample folder is the user's own: datasets often keep one there.
  const meta = readSampleFile(join(folder, EVALUATION_FOLDER, SAMPLE_FILES.meta), sampleMeta);
  if (!meta?.status) return { scores: readScores(), fills: readFills(), meta };
  const scores = meta.status === "scored" ? readScores() : null;
  const fills = meta.status === "missing" ? readFills() : null;
  const complete = meta.status === "error" || scores !== null || fills !== null;
  if (complete && [null, scoresDigest({ scores, fills })].includes(meta.scores_sha256)) return { scores, fills, meta };
  return { scores: readScores(), fills: readFills(), meta: null };
}

/** Stored digests list these metrics' scores in this order, whatever becomes of the list of metrics. */
const DIGESTED_IN_ORDER = ("MarginAsymmetry ContentAspectDiff AreaRatioDiff TextJaccard ContrastDiff " +
  "ContrastLocalDiff PaletteDistance Vibrancy PolarityConsistency ssim lp geo_score").split(" ");

/**
 * A fingerprint of a sample's scores and fills, by which `meta.json` vouches for the files beside it. Any other metric
 * goes in by name, and only if it has a score, so that adding one changes no stored digest.
 */
export function scoresDigest({ scores, fills }: Pick<Sample, "scores" | "fills">): string {
  const digested = (set?: Record<string, number | null> | null) => [
    ...DIGESTED_IN_ORDER.map((name) => set?.[name]),
    ...Object.entries(set ?? {}).filter(([name, score]) => score !== null && !DIGESTED_IN_ORDER.includes(name)).sort(),
  ];
  return sha256(JSON.stringify([scores, fills?.black, fills?.white].map(digested)));
}

const ROSTER_FILE = ".uieval-samples.json";

const roster = z.object({
  /** Every ground truth's id, in the order in which shards deal them out. */
  ids: z.array(z.string()),
  shard_count: z.number().int().min(1),
  /**
   * For each id, unless its digits name its folder: which candidate it is, its folder, and its prediction's path in the
   * prediction folder, which is null if it has none there.
   */
  places: z.array(z.object({ repeat: z.number().int().optional(), home: z.string(), pred: z.string().nullable() }))
    .optional(),
  /** For predictions that are a table: the hash of its files, and the columns that were read. */
  table: z.object({ sha256: z.string(), columns: z.array(z.string()) }).optional(),
  /** For ground truths that are a table, which may be too large to hash: its files, and their sizes and times. */
  data_set: z.object({ files: z.array(z.string()), stamp: z.string() }).optional(),
  split: z.string().optional(),
  /** What it left out. */
  caveats: z.array(z.string()).optional(),
});

/** The samples that the latest `bench` run set out to score, by which readers tell what is unfinished or stale. */
export type SampleIndex = z.infer<typeof roster>;

/** Call it before scoring, with the folder that holds the sample folders. Every shard writes the same content. */
export function writeSampleIndex(root: string, value: SampleIndex): Promise<void> {
  return writeJson(join(root, ROSTER_FILE), value);
}

export function stampOf(files: readonly string[]): string {
  return files.map((file) => statSync(file)).map(({ size, mtimeMs }) => `${size} ${mtimeMs}`).join();
}

export function tableHash(files: readonly string[]): string {
  return sha256(files.map(hashOfFile).join());
}

export function readSampleIndex(root: string): SampleIndex | null {
  return readSampleFile(join(root, ROSTER_FILE), roster);
}

const MAX_BYTES = 64 * 2 ** 20;

/**
 * Reads a JSON file that we or the Python tool wrote; null if there is none.
 * A damaged file is a ValidationError that names it.
 */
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
