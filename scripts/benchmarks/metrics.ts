// Times uieval against widget2code-bench on this machine's cores, and checks the scores that both wrote.
// Name some of the PARTS to run only those.
import { availableParallelism, cpus } from "node:os";
import process from "node:process";
import { lazy } from "../../lib/base/lazy.ts";
import { textTable } from "../../lib/stats/formats/table.ts";
import { agreement, AGREEMENT_HEADER, differingMetrics } from "./metrics/agreement.ts";
import { htmlCandidates, imageCandidates } from "./metrics/candidates.ts";
import { copyDataset, type Dataset, emptyFolder } from "./metrics/dataset.ts";
import { writePhotoPairs } from "./metrics/photos.ts";
import { pictureSeconds } from "./metrics/pictures.ts";
import { multiplyRates } from "./metrics/rate.ts";
import { reference, referenceBatch, referenceInFloat32, referenceNine, SETTINGS } from "./metrics/reference.ts";
import { uieval, uievalBatch, warmSeconds } from "./metrics/uieval.ts";
import { medianRun, type Timing } from "./timed.ts";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { matchingSeconds, timeReference, writePages } from "./metrics/design2code.ts";

const speeds = [["Work", "Reference", "uieval", "Ratio", "Target"]];
const agreements = [AGREEMENT_HEADER];
const tables = [speeds, agreements];

const duration = (seconds: number) =>
  seconds < 1 ? `${(seconds * 1000).toPrecision(3)} ms` : `${seconds.toPrecision(3)} s`;
const gigabytes = ({ peakBytes }: Timing) => `${(peakBytes / 1e9).toFixed(2)} GB`;

function compare(work: string, theirs: number, ours: number, target: string): void {
  if (Number.isNaN(theirs)) return void speeds.push([work, "", duration(ours), "", target]);
  speeds.push([work, duration(theirs), duration(ours), `${(theirs / ours).toFixed(1)}x`, target]);
}

/** Scores a fresh copy of a folder of testdata, and records how well the scores agree. */
async function checked(tool: string, name: string, run: (dataset: Dataset) => Promise<Timing>): Promise<Timing> {
  const dataset = copyDataset(name);
  const timing = await run(dataset);
  agreements.push([`${tool} on ${name}`, ...agreement(name, dataset)]);
  return timing;
}

/** The reference's quickest setting, tried on one pair for each core. */
const bestSetting = lazy(async () => {
  const only = Array.from({ length: availableParallelism() }, (_, i) => i);
  const tries = [];
  for (const setting of SETTINGS) {
    tries.push({ setting, ...await referenceBatch(copyDataset("speed", { only }), setting) });
  }
  tables.push([
    ["The reference's setting", "The trial"],
    ...tries.map((
      { setting, seconds },
    ) => [`${setting.workers} workers of ${setting.threads} threads`, duration(seconds)]),
  ]);
  return tries.sort((a, b) => a.seconds - b.seconds)[0].setting;
});

const photoPairs = lazy(writePhotoPairs);

/**
 * Compares the two tools' scores of the photo pairs, and sets the exit code if any differ. On a CPU the reference reads
 * text in int8, so it scores a pair that differs once more, in float32.
 */
async function checkPhotoScores(theirs: Dataset, ours: Dataset): Promise<void> {
  const apart = [...ours.pairs.keys()].filter((i) => differingMetrics(theirs.pairs[i], ours.pairs[i]).length > 0);
  const again = copyDataset(await photoPairs(), { only: apart });
  if (apart.length > 0) await referenceInFloat32(again);
  const stillApart = apart.flatMap((i, k) => {
    const names = differingMetrics(again.pairs[k], ours.pairs[i]);
    return names.length > 0 ? [`pair ${i + 1}: ${names.join(", ")}`] : [];
  });
  tables.push([
    ["uieval on the photo pairs, against", "Pairs that differ"],
    ["the reference (int8)", `${apart.length} of ${ours.pairs.length}`],
    [
      "the reference, with those again in float32",
      [`${stillApart.length} of ${ours.pairs.length}`, ...stillApart].join("; "),
    ],
  ]);
  if (stillApart.length > 0) process.exitCode = 1;
}

const PARTS: Record<string, () => Promise<void>> = {
  async photos() {
    const [folder, setting] = [await photoPairs(), await bestSetting()];
    const [theirPairs, ourPairs] = [copyDataset(folder), copyDataset(folder)];
    const [theirs, ours] = [await referenceBatch(theirPairs, setting), await uievalBatch(ourPairs)];
    const { length } = ourPairs.pairs;
    compare("twelve metrics, cold cache, a photo pair", theirs.seconds / length, ours.seconds / length, "5x");
    compare("the same in CPU time", theirs.cpuSeconds / length, ours.cpuSeconds / length, "");
    speeds.push([`largest process, ${length} photo pairs`, gigabytes(theirs), gigabytes(ours), "", "1 GB"]);
    await checkPhotoScores(theirPairs, ourPairs);
  },

  async rate() {
    const { rates, profile } = await multiplyRates(copyDataset(await photoPairs()));
    tables.push(rates, profile);
  },
  async start() {
    const { pairs: [[gt, pred]] } = copyDataset("speed");
    const cache = emptyFolder();
    const args = ["bench", "--gt_image", gt, "--pred_image", pred, "--metrics", "ssim,layout,style,contrast"];
    const [theirs, ours] = [
      await medianRun(3, () => referenceNine([[gt, pred]])),
      await medianRun(11, () => uieval(args, cache)),
    ];
    compare("one pair without networks, start to exit", theirs.seconds, ours.seconds, "10x");
    const help = [await medianRun(3, () => reference(["--help"])), await medianRun(21, () => uieval(["--help"]))];
    compare("--help", help[0].seconds, help[1].seconds, "30 ms");
  },

  async nine() {
    const { pairs } = copyDataset("speed");
    let theirs = Infinity;
    for (const workers of [1, availableParallelism()]) {
      theirs = Math.min(theirs, Number((await referenceNine(pairs, { workers, rounds: 3 })).stdout));
    }
    const lines = Array(10).fill(pairs.map(([gt, pred]) => ({ gt, pred }))).flat();
    compare("nine metrics, a warm pair", theirs, await warmSeconds("fast", lines), "8x");
    compare(
      "reward from images, a candidate of 8, against those nine",
      theirs,
      await warmSeconds("reward", await imageCandidates()),
      "1x",
    );
    compare(
      "reward from HTML, likewise",
      theirs,
      await warmSeconds("reward", await htmlCandidates()),
      "1x and a render",
    );
  },

  async twelve() {
    const { length } = copyDataset("speed").pairs;
    const setting = await bestSetting();
    const best = await checked("reference", "speed", (dataset) => referenceBatch(dataset, setting));
    const cache = emptyFolder();
    const cold = await checked("uieval", "speed", (dataset) => uievalBatch(dataset, cache));
    compare("twelve metrics, cold cache, a pair", best.seconds / length, cold.seconds / length, "6x");
    // It has nothing to share among candidates. Ours are warmed on other ground truths, so no text comes from the cache.
    const warmUp = copyDataset("parity").pairs.slice(0, 2 * availableParallelism()).map(([gt, pred]) => ({ gt, pred }));
    compare(
      "twelve metrics, a candidate of 8",
      best.seconds / length,
      await warmSeconds("all", await imageCandidates(), warmUp),
      "10x",
    );

    // The reference keeps nothing from run to run, so it is not timed again.
    const again = await uievalBatch(copyDataset("speed", { predictions: "pred2" }), cache);
    compare("the same with other predictions", best.seconds / length, again.seconds / length, "4x");
    speeds.push([`largest process, ${length} pairs`, gigabytes(best), gigabytes(cold), "", "1 GB"]);
    const many = await uievalBatch(copyDataset("speed", { copies: 6 }));
    speeds.push([`largest process, ${length * 6} pairs`, "", gigabytes(many), "", "flat"]);
  },

  async large() {
    const theirs = await checked("reference", "speed/large", (dataset) => referenceBatch(dataset, SETTINGS[1]));
    const ours = await checked("uieval", "speed/large", uievalBatch);
    compare("one pair of 4 megapixels", theirs.seconds, ours.seconds, "");
    speeds.push(["its largest process", gigabytes(theirs), gigabytes(ours), "", "2 GB"]);
  },

  async pictures() {
    const seconds = await pictureSeconds(copyDataset("speed"));
    speeds.push(["twelve pictures, CPU time a pair", "", duration(seconds), "", "500 ms"]);
  },

  async design2code() {
    const [count, few] = [12 * availableParallelism(), 2 * availableParallelism()];
    const [pages, cache] = [writePages(count), emptyFolder()];
    const run = (name: string) =>
      uieval([
        "bench",
        "--gt_dir",
        join(pages, "gt"),
        "--pred_dir",
        join(pages, name),
        "--store",
        cache,
        "--minimal",
        "--profile",
        "reference",
        "--fonts",
        "system",
        "--metrics",
        "design2code,design2code.clip",
      ], cache);
    const command = process.env.DESIGN2CODE_COMMAND;
    if (!command) {
      console.error("  DESIGN2CODE_COMMAND is not set, so the reference is not timed; see docs/performance.md");
    }
    const theirs = command ? await timeReference(command, pages, few) : { seconds: NaN, scores: [] };
    const [cold, again] = [await run("pred1"), await run("pred2")];
    compare("Design2Code's five, cold cache, a pair", theirs.seconds, cold.seconds / count, "10x");
    compare("the same with other predictions", theirs.seconds, again.seconds / count, "15x");
    speeds.push(["its largest process", "", gigabytes(cold), "", "1.5 GB"]);
    theirs.scores.forEach((scores, i) => {
      const ours = JSON.parse(readFileSync(join(pages, `pred1/${i}/evaluation/evaluation.json`), "utf8")).Design2Code;
      console.error(
        `  pair ${i}: ${
          Object.keys(ours).map((name, k) => `${name} off by ${Math.abs(ours[name] - scores[k]).toFixed(6)}`).join(", ")
        }`,
      );
    });
  },

  // deno-lint-ignore require-await
  async matching() {
    for (const [length, isCopy] of [500, 1000, 2000].flatMap((length) => [[length, true], [length, false]] as const)) {
      speeds.push([
        `matching ${length} blocks with ${isCopy ? "a copy" : "another page"}`,
        "",
        duration(matchingSeconds(length, isCopy)),
        "",
        "",
      ]);
    }
  },

  async parity() {
    await checked("reference", "parity", (dataset) => referenceBatch(dataset, SETTINGS[0]));
    await checked("uieval", "parity", uievalBatch);
  },
};

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) throw new Error(`no part is called ${unknown}: choose from ${Object.keys(PARTS)}`);
console.log(`${availableParallelism()} cores of ${cpus()[0].model}`);
// An interrupted or failed run still prints what it has measured.
process.on("SIGINT", () => process.exit(130));
process.on("exit", () => {
  for (const table of tables) if (table.length > 1) console.log(`\n${textTable(table)}`);
});
for (const name of asked.length > 0 ? asked : Object.keys(PARTS)) {
  console.error(`measuring ${name}`);
  const start = performance.now();
  await PARTS[name]();
  console.error(`  done in ${duration((performance.now() - start) / 1000)}`);
}
