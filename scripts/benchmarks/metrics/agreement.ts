import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { METRICS } from "../../../lib/metrics/metrics.ts";
import type { Word } from "../../../lib/ocr/read-text.ts";
import type { Dataset } from "./dataset.ts";

interface Recorded {
  id: string;
  scores: Record<string, Record<string, number | null>>;
  ocr: Record<"gt" | "pred", Word[]>;
}

export const AGREEMENT_HEADER = [
  "Against the float32 values",
  "Pairs that differ",
  "TextJaccard",
  "ContrastLocalDiff",
  "Other ten",
  "Boxes or words",
  "Confidence",
];

/** How far the files that a run left in `pred` lie from the values recorded in testdata: the greatest differences. */
export function agreement(name: string, { pred }: Dataset): string[] {
  const lines = readFileSync(join("testdata", name, "expected.jsonl"), "utf8").trim().split("\n");
  const gaps = { TextJaccard: 0, ContrastLocalDiff: 0, others: 0, confidence: 0 };
  let pairsApart = 0, words = 0, wordsApart = 0;
  for (const { id, scores, ocr } of lines.map((line): Recorded => JSON.parse(line))) {
    const read = (file: string) => JSON.parse(readFileSync(join(pred, `image_${id}/evaluation`, file), "utf8"));
    const found: Recorded = { id, scores: read("evaluation.json"), ocr: read("ocr.json") };
    const differences = METRICS.map(({ name, group }) => {
      const gap = Math.abs((found.scores[group][name] ?? NaN) - scores[group][name]!);
      const column = name === "TextJaccard" || name === "ContrastLocalDiff" ? name : "others";
      gaps[column] = Math.max(gaps[column], gap);
      return gap;
    });
    if (!differences.every((gap) => gap < 1e-9)) pairsApart++;
    for (const side of ["gt", "pred"] as const) {
      for (let i = 0; i < Math.max(ocr[side].length, found.ocr[side].length); i++, words++) {
        const [a, b] = [ocr[side][i], found.ocr[side][i]];
        if (a && b && isSameWord(a, b)) gaps.confidence = Math.max(gaps.confidence, Math.abs(a[2] - b[2]));
        else wordsApart++;
      }
    }
  }
  return [
    `${pairsApart} of ${lines.length}`,
    ...[gaps.TextJaccard, gaps.ContrastLocalDiff, gaps.others].map((gap) => gap.toFixed(3)),
    `${wordsApart} of ${words}`,
    gaps.confidence.toPrecision(2),
  ];
}

/** Names the metrics on which two runs wrote different scores for a pair. Each run is given by its copy of the pair. */
export function differingMetrics(...copies: [string[], string[]]): string[] {
  const [first, second]: Recorded["scores"][] = copies.map(([, pred]) =>
    JSON.parse(readFileSync(join(dirname(pred), "evaluation/evaluation.json"), "utf8"))
  );
  const isEqual = ({ name, group }: (typeof METRICS)[number]) =>
    Math.abs((first[group][name] ?? NaN) - (second[group][name] ?? NaN)) < 1e-9;
  return METRICS.filter((metric) => !isEqual(metric)).map(({ name }) => name);
}

function isSameWord([cornersA, textA]: Word, [cornersB, textB]: Word): boolean {
  return textA === textB && cornersA.flat().every((value, i) => Math.abs(value - cornersB.flat()[i]) < 1e-6);
}
