import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { errorCode, reasonOf, ValidationError } from "../../base/errors.ts";
import { writeJson } from "../../base/files.ts";
import { parseJsonItem } from "../../base/json-lines.ts";
import { sha256 } from "../../base/sha256.ts";
import { NOTE_CODES, PROFILES } from "../../metrics/metric.ts";
import { ALL_METRICS, GROUPS, type Scores, scoresFrom } from "../../metrics/metrics.ts";
import type { Fills, Sample } from "../result.ts";
import { renderFields, rewardParts } from "../record.ts";

/** The folder, inside a sample's, that holds its files. Older runs of the Python tool put them in the sample's own. */
export const EVALUATION_FOLDER = "evaluation";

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

export const DEFAULT_PRED_NAME = "output.png";

const FILL_PREFIX = "fill_";

/** The folder for the fill scores of a sample that has no folder of its own. */
export function fillFolder(id: string): string {
  return FILL_PREFIX + id;
}

/** A fill folder never holds a prediction. */
export function isFillFolder(name: string): boolean {
  return name.startsWith(FILL_PREFIX);
}

const optionalText = z.string().nullable().default(null);

/** `meta.json`: what produced the evaluation files beside it. The Python tool writes none. */
export const sampleMeta = z.looseObject({
  id: optionalText,
  version: optionalText,
  profile: z.enum(PROFILES).default("reference"),
  device: optionalText,
  /** The SHA-256 of each weights file behind the stored scores, by file name. */
  weights: z.record(z.string(), z.string()).default({}),
  /** It outranks score files that say otherwise, which are then stale. */
  status: z.enum(["scored", "missing", "error"]).nullable().default(null),
  /** Why the sample is missing, or what went wrong. */
  reason: optionalText,
  /** The bugs of the reference that affected this sample. */
  notes: z.array(z.string()).default([]),
  note_codes: z.array(z.enum(NOTE_CODES)).optional().catch(undefined),
  /** Why a metric that was asked for is null, by metric name. */
  refused: z.record(z.string(), z.string()).default({}),
  /** Absolute paths, for reports. */
  gt_image: optionalText,
  pred_image: optionalText,
  gt_sha256: optionalText,
  pred_sha256: optionalText,
  /** From `scoresDigest`. If it no longer fits, another tool has rewritten the scores and this file is void. */
  scores_sha256: optionalText,
  reward_parts: rewardParts,
  ...renderFields,
});

export type SampleMeta = z.infer<typeof sampleMeta>;

const groupSchema = (group: string) =>
  z.object(Object.fromEntries(ALL_METRICS.filter((m) => m.group === group).map((m) => [m.name, z.number().nullish()])));

/** `evaluation.json` and the fill files. A metric that is absent was not computed. */
export const evaluationFile = z.object({ reward: z.number().nullish() })
  .and(z.object(Object.fromEntries(GROUPS.map((group) => [group, groupSchema(group).nullish()]))))
  .refine(
    (found) => typeof found.reward === "number" || GROUPS.some((group) => found[group]),
    `holds none of ${GROUPS.join(", ")}`,
  )
  .transform((found) =>
    scoresFrom(({ group, name, standsAlone }) => standsAlone ? found.reward : found[group]?.[name])
  );

/** What one sample folder holds. Without `meta`, both scores and fills may be there, and one is stale. */
export interface Stored {
  scores: Scores | null;
  fills: Fills | null;
  meta: SampleMeta | null;
}

/**
 * Reads a sample folder's evaluation files, in the new layout or the old. Scores that `meta.json` disowns are left out,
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
  /** What it left out. */
  caveats: z.array(z.string()).optional(),
});

/** The samples that the latest `bench` run set out to score, by which readers tell what is unfinished or stale. */
export type Roster = z.infer<typeof roster>;

/** Call it before scoring, with the folder that holds the sample folders. Every shard writes the same content. */
export function writeRoster(root: string, value: Roster): Promise<void> {
  return writeJson(join(root, ROSTER_FILE), value);
}

export function readRoster(root: string): Roster | null {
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
