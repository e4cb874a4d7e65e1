import { readFileSync } from "node:fs";
import process from "node:process";

import { drawPictures } from "../../../lib/metrics/picture/draw.ts";
import { scorePair } from "../../../lib/metrics/scorer.ts";
import { METRIC_NAMES } from "../../../lib/metrics/metrics.ts";
import type { Dataset } from "./dataset.ts";
import { localNetworks } from "./networks.ts";

/** The mean CPU-seconds, of all threads, that a pair's twelve pictures take to draw. Scoring is not counted. */
export async function pictureSeconds({ pairs }: Dataset): Promise<number> {
  const options = {
    metrics: METRIC_NAMES,
    profile: "reference",
    networks: await localNetworks(),
    details: true,
  } as const;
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
