import { createReadStream } from "node:fs";
import { basename, join, resolve } from "node:path";
import { writeAtomic } from "../../base/write-atomic.ts";
import { WEIGHT_NAMES, WEIGHTS } from "./catalog.ts";
import { type FindOptions, findWeights, type WeightFiles } from "./find-weights.ts";
import { locateIn } from "./locate.ts";

/**
 * Gathers every network's weights in `dir`, to be carried to another machine. What this machine has is copied, and
 * the rest is downloaded. A wrong file in `dir` is an error, and is left as it is.
 */
export async function pullWeights(dir: string, options: FindOptions = {}): ReturnType<typeof findWeights> {
  const to = resolve(dir);
  const paths = await Promise.all(WEIGHT_NAMES.map((name) => locateIn(to, name)));
  // UIEVAL_WEIGHTS may well name the folder that is about to be made.
  const weights = options.weights && resolve(options.weights) !== to ? options.weights : "";
  const found = await findWeights(WEIGHT_NAMES.filter((_, i) => !paths[i]), { ...options, weights, downloadTo: to });
  const files: WeightFiles = {};
  for (const [i, name] of WEIGHT_NAMES.entries()) {
    const from = paths[i] ?? found.files[name]?.path;
    if (!from) continue;
    const path = join(to, basename(from));
    if (path !== from) await writeAtomic(path, createReadStream(from), { durable: true });
    files[name] = { name, path, sha256: WEIGHTS[name].files[0].sha256 };
  }
  return { files, missing: found.missing };
}
