// The pairs that `make test-gpu` scores, and the comparison of their results.
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import sharp from "sharp";
import { METRICS } from "../../lib/metrics/metrics.ts";
import type { Word } from "../../lib/ocr/read-text.ts";
import { seededRandom } from "../../lib/stats/math/random.ts";
import { emptyFolder } from "../benchmarks/metrics/dataset.ts";

export interface Folders {
  gt: string;
  pred: string;
}

export interface PairResult {
  scores: Record<string, Record<string, number | null>>;
  ocr: Record<"gt" | "pred", Word[]>;
}

function makeFolders(): Folders {
  return { gt: emptyFolder(), pred: emptyFolder() };
}

function filesOf({ gt, pred }: Folders, id: string): [gt: string, pred: string] {
  return [join(gt, `gt_${id}.png`), join(pred, `image_${id}/output.png`)];
}

const idOf = (index: number) => String(index + 1).padStart(4, "0");
const inTestdata = (name: string): Folders => ({ gt: `testdata/${name}/gt`, pred: `testdata/${name}/pred` });

/** `bench` starts a short run with its largest pairs, so a slow device would finish none unless a few were set apart. */
const SMALL_PAIRS = 4;

/**
 * Copies every pair that has recorded values from the Python tool into two batches: the smallest pairs, and the rest.
 * One of the rest is larger than a tile.
 */
export async function recordedPairs(): Promise<{ batches: Folders[]; expected: Map<string, PairResult> }> {
  const pairs = await Promise.all(
    ["parity", "speed", "speed/large"].flatMap((name) =>
      readFileSync(`testdata/${name}/expected.jsonl`, "utf8").trim().split("\n").map(async (line) => {
        const record = JSON.parse(line);
        const sources = filesOf(inTestdata(name), record.id);
        const { width, height } = await sharp(sources[0]).metadata();
        return { record, sources, pixels: width * height };
      })
    ),
  );
  const batches = [makeFolders(), makeFolders()];
  const expected = new Map<string, PairResult>();
  for (const [i, { record, sources }] of pairs.sort((a, b) => a.pixels - b.pixels).entries()) {
    filesOf(batches[i < SMALL_PAIRS ? 0 : 1], idOf(i)).forEach((target, side) => cpSync(sources[side], target));
    expected.set(idOf(i), record);
  }
  return { batches, expected };
}

/** Stretches the eight pairs of testdata/speed by up to 30% each way, so that nearly every pair has its own size. */
export async function variedPairs(count: number): Promise<Folders> {
  const folders = makeFolders();
  const random = seededRandom(1);
  await Promise.all(Array.from({ length: count }, async (_, i) => {
    const [xScale, yScale] = [0.7 + 0.6 * random(), 0.7 + 0.6 * random()];
    const targets = filesOf(folders, idOf(i));
    mkdirSync(dirname(targets[1]));
    for (const [side, source] of filesOf(inTestdata("speed"), idOf(i % 8)).entries()) {
      const { width, height } = await sharp(source).metadata();
      await sharp(source).resize(Math.round(width * xScale), Math.round(height * yScale), { fit: "fill" })
        .png({ compressionLevel: 1 }).toFile(targets[side]);
    }
  }));
  return folders;
}

/** The tolerances of the parity tests. Scores are rounded to 0.001, so one step must pass whatever its last bit. */
const TOLERANCE = { score: 0.001 + 1e-9, ocrScore: 0.01, confidence: 1e-3 };

/** Compares the pairs that both have. `failures` lists the differences that exceed the tolerances. */
export function differences(actual: Map<string, PairResult>, expected: Map<string, PairResult>) {
  const failures: string[] = [];
  let pairs = 0, equalPairs = 0, words = 0, confidenceGap = 0;
  for (const [id, { scores, ocr }] of actual) {
    const other = expected.get(id);
    if (!other) continue;
    const gaps = METRICS.map(({ name, group, needs }) => {
      const [value, expectedValue] = [scores[group][name] ?? NaN, other.scores[group][name] ?? NaN];
      const gap = Math.abs(value - expectedValue);
      const isClose = gap <= (needs === "ocr" ? TOLERANCE.ocrScore : TOLERANCE.score);
      if (!isClose) failures.push(`pair ${id}: ${name} is ${value}, not ${expectedValue}`);
      return gap;
    });
    pairs++;
    if (gaps.every((gap) => gap === 0)) equalPairs++;
    for (const side of ["gt", "pred"] as const) {
      const [found, wanted] = [ocr[side], other.ocr[side]].map((list) => list.map(describeWord).join("; "));
      words += ocr[side].length;
      if (found !== wanted) {
        failures.push(`pair ${id}: the ${side} words are ${found}, not ${wanted}`);
        continue;
      }
      const confidenceGaps = ocr[side].map((word, i) => Math.abs(word[2] - other.ocr[side][i][2]));
      confidenceGap = Math.max(confidenceGap, ...confidenceGaps);
    }
  }
  if (confidenceGap > TOLERANCE.confidence) failures.push(`a word's confidence differs by ${confidenceGap}`);
  const summary = `${equalPairs} of ${pairs} pairs have all twelve scores equal; ` +
    `the confidences of their ${words} words differ by at most ${confidenceGap.toPrecision(2)}`;
  return { failures, summary };
}

function describeWord([corners, text]: Word): string {
  return `${JSON.stringify(text)} at ${corners.flat().map((value) => value.toFixed(3))}`;
}
