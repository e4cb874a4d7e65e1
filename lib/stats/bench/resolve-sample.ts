import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { sha256 } from "../../base/sha256.ts";
import type { SampleMeta } from "../../samples/meta.ts";
import { EVALUATION_FOLDER, isFillFolder, SAMPLE_FILES } from "../../samples/names.ts";
import { readStored, type Stored } from "../../samples/read-stored.ts";
import type { Fills } from "../../samples/sample.ts";
import type { BenchSample } from "./bench-run.ts";

export interface Places {
  predDir: string;
  /** The folder that holds the sample folders' evaluation files. */
  evalDir: string;
  predName: string;
}

export interface FoundSample {
  sample: BenchSample;
  meta: SampleMeta | null;
  /** The prediction is no longer the one that was scored. */
  outdated?: boolean;
  /** The fill scores that its folders hold, even beside scores. */
  fills: Fills | null;
}

/**
 * Settles what became of one id from its folders: its own and `fill_<id>`. An id counts once: `meta.json` decides
 * between scores and fills, and without one the scores win. Null if the folders hold no evaluation.
 */
export function resolveSample(id: string, folders: string[], places: Places): FoundSample | null {
  let held: (Stored & { folder: string })[];
  try {
    held = folders.map((folder) => ({ folder, ...readStored(join(places.evalDir, folder)) }))
      .filter(({ scores, fills, meta }) => scores || fills || meta?.status);
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    return {
      sample: { id, status: "error", reason: error.message, scores: null, fills: null },
      meta: null,
      fills: null,
    };
  }
  const own = held.filter(({ folder }) => !isFillFolder(folder));
  if (own.length > 1) {
    const [a, b] = own.map(({ folder }) => join(places.evalDir, folder));
    throw new ValidationError(`${a} and ${b} both hold scores for id ${id}: move one of them away`);
  }
  const ranked = [...own, ...held];
  if (ranked.length === 0) return null;
  const { folder, scores, fills, meta } = ranked.find(({ meta }) => meta?.status) ?? ranked[0];
  const status = meta?.status ?? (scores ? "scored" : "missing");
  const sample: BenchSample = {
    id,
    status,
    reason: meta?.reason ?? (status === "missing" ? "no prediction" : null),
    scores,
    fills: status === "missing" ? fills : null,
    notes: meta?.notes,
    gt_image: meta?.gt_image,
    gt_sha256: meta?.gt_sha256,
    pred_sha256: meta?.pred_sha256,
    pred_image: findPrediction(folders, meta, places),
  };
  const metaPath = join(places.evalDir, folder, EVALUATION_FOLDER, SAMPLE_FILES.meta);
  return {
    sample,
    meta,
    fills: ranked.find((one) => one.fills)?.fills ?? null,
    outdated: changedSince(metaPath, sample),
  };
}

/** Reads the prediction only if it was touched after `meta.json` was written. One that can't be read proves nothing. */
function changedSince(metaPath: string, { pred_image, pred_sha256 }: BenchSample): boolean {
  if (!pred_image || !pred_sha256) return false;
  try {
    const image = statSync(pred_image);
    return image.isFile() && image.ctimeMs >= statSync(metaPath).mtimeMs &&
      sha256(readFileSync(pred_image)) !== pred_sha256;
  } catch {
    return false;
  }
}

/** Looks inside the prediction folder only, which may have been moved or copied since `meta.json` was written. */
function findPrediction(folders: string[], meta: SampleMeta | null, { predDir, predName }: Places): string | null {
  const paths = folders.filter((folder) => !isFillFolder(folder)).map((folder) => {
    const recorded = meta?.pred_image?.split(`/${folder}/`).slice(1).at(-1);
    return join(predDir, folder, recorded ?? predName);
  });
  return paths.find((path) => existsSync(path)) ?? null;
}
