import { readFileSync } from "node:fs";
import process from "node:process";
import { UievalError } from "../../../lib/base/errors.ts";
import { drawPictures } from "../../../lib/metrics/picture/draw.ts";
import { scorePair } from "../../../lib/metrics/scorer.ts";
import { METRIC_NAMES } from "../../../lib/metrics/metrics.ts";
import type { Networks } from "../../../lib/nets/networks.ts";
import { openNetworks } from "../../../lib/nets/open.ts";
import { findWeights } from "../../../lib/nets/weights/find-weights.ts";
import { loadTensors } from "../../../lib/nets/weights/load-tensors.ts";
import type { Dataset } from "./dataset.ts";

/** The mean CPU-seconds, of all threads, that a pair's twelve pictures take to draw. Scoring is not counted. */
export async function pictureSeconds({ pairs }: Dataset): Promise<number> {
  const options = { metrics: METRIC_NAMES, profile: "reference", networks: await networks(), details: true } as const;
  let microseconds = 0;
  for (const paths of pairs) {
    const [gt, pred] = paths.map((name) => ({ name, bytes: readFileSync(name) }));
    const scored = await scorePair(gt, pred, options);
    const before = process.cpuUsage();
    await drawPictures(scored);
    const { user, system } = process.cpuUsage(before);
    microseconds += user + system;
  }
  return microseconds / 1e6 / pairs.length;
}

async function networks(): Promise<Networks> {
  const where = { weights: ".cache/weights", offline: true };
  const { files, missing } = await findWeights(["vgg16", "craft", "english_g2"], where);
  if (missing.length > 0) throw new UievalError("the weights are missing: run `make test-setup`");
  // With one thread, none is left spinning while the pictures are timed.
  return openNetworks({
    load: (name) => Promise.resolve(loadTensors(files[name]!)),
    threads: 1,
  });
}
