// What the twelve pictures cost, on the pairs of testdata/speed. Scoring is not counted.
import { readdirSync, readFileSync } from "node:fs";
import process from "node:process";
import { UievalError } from "../../lib/base/errors.ts";
import { drawPictures } from "../../lib/bench/viz/draw.ts";
import { scorePair } from "../../lib/metrics/scorer.ts";
import { METRIC_NAMES } from "../../lib/metrics/table.ts";
import type { Networks } from "../../lib/nets/networks.ts";
import { openNetworks } from "../../lib/nets/open.ts";
import { findWeights } from "../../lib/nets/weights/find-weights.ts";
import { loadTensors } from "../../lib/nets/weights/load-tensors.ts";

export interface PictureCosts {
  pairs: number;
  /** User and system time of all threads, a pair. */
  cpuSeconds: number;
  /** That of the first pair alone, which also reads the fonts and warms the compiler. It is part of the mean. */
  firstCpuSeconds: number;
  /** Of the twelve files, a pair. */
  bytes: number;
}

/** Scores and then draws each pair in turn, as a worker does. Call it from the repository's root. */
export async function measurePictures(dir = "testdata/speed"): Promise<PictureCosts> {
  const options = { metrics: METRIC_NAMES, profile: "reference", networks: await networks(), details: true } as const;
  const file = (path: string) => ({ name: path, bytes: readFileSync(`${dir}/${path}`) });
  const seconds: number[] = [];
  let bytes = 0;
  for (const name of readdirSync(`${dir}/gt`).sort()) {
    const scored = await scorePair(file(`gt/${name}`), file(`pred/image_${name.match(/\d+/)}/output.png`), options);
    const before = process.cpuUsage();
    const pictures = await drawPictures(scored);
    const { user, system } = process.cpuUsage(before);
    seconds.push((user + system) / 1e6);
    for (const png of pictures.values()) bytes += png.length;
  }
  const pairs = seconds.length;
  const cpuSeconds = seconds.reduce((sum, each) => sum + each) / pairs;
  return { pairs, cpuSeconds, firstCpuSeconds: seconds[0], bytes: bytes / pairs };
}

async function networks(): Promise<Networks> {
  const where = { weights: ".cache/weights", offline: true };
  const { files, missing } = await findWeights(["vgg16", "craft", "english_g2"], where);
  if (missing.length > 0) throw new UievalError("the weights are missing: run `make test-setup`");
  // With one thread, none is left spinning while the pictures are timed.
  return openNetworks({
    load: (name) => Promise.resolve(loadTensors(files[name]!)),
    device: { kind: "cpu" },
    threads: 1,
  });
}

if (import.meta.main) {
  const { pairs, cpuSeconds, firstCpuSeconds, bytes } = await measurePictures(process.argv[2]);
  console.log(
    `The twelve pictures: ${cpuSeconds.toFixed(2)} CPU-seconds and ${(bytes / 1e6).toFixed(1)} MB a pair ` +
      `(the mean of ${pairs}, of which the first took ${firstCpuSeconds.toFixed(2)})`,
  );
}
