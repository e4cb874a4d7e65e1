import { jaccard } from "../values.ts";
import type { Statistics } from "./bootstrap.ts";
import { LabelledPairs } from "./confusion.ts";

/** Computes the share of equal choices, and Cohen's kappa (1960). */
export function choiceStatistics(a: readonly string[], b: readonly string[]): Statistics<"accuracy" | "kappa"> {
  const pairs = new LabelledPairs(a, b);
  return (weights) => {
    const confusion = pairs.confusion(weights);
    return { accuracy: confusion.accuracy(), kappa: confusion.kappa() };
  };
}

type Sets = readonly (readonly string[])[];

/** Computes scikit-learn's multi-label scores over the labels on either side. They are NaN if no label occurs. */
export function setStatistics(a: Sets, b: Sets) {
  // For each label, the observations in which both sides have it, and those in which only one does.
  const labels = new Map<string, { hits: number[]; misses: number[] }>();
  const entryFor = (label: string) => labels.get(label) ?? labels.set(label, { hits: [], misses: [] }).get(label)!;
  a.forEach((labelsOfA, i) => {
    for (const label of labelsOfA) entryFor(label)[b[i].includes(label) ? "hits" : "misses"].push(i);
    for (const label of b[i]) if (!labelsOfA.includes(label)) entryFor(label).misses.push(i);
  });
  const overlap = weightedMean(Float64Array.from(a, (labelsOfA, i) => jaccard(labelsOfA, b[i])));
  return (weights: ArrayLike<number>) => {
    const total = (indices: number[]) => indices.reduce((sum, i) => sum + weights[i], 0);
    let allHits = 0, allMisses = 0, scores = 0, present = 0;
    for (const label of labels.values()) {
      const hits = total(label.hits), misses = total(label.misses);
      if (hits + misses === 0) continue;
      allHits += hits;
      allMisses += misses;
      scores += 2 * hits / (2 * hits + misses);
      present++;
    }
    const f1_micro = 2 * allHits / (2 * allHits + allMisses);
    return { f1_micro, f1_macro: scores / present, jaccard: labels.size > 0 ? overlap(weights) : NaN };
  };
}

export function weightedMean(values: Float64Array): (weights: ArrayLike<number>) => number {
  return (weights) => {
    let sum = 0, n = 0;
    for (let i = 0; i < values.length; i++) {
      sum += weights[i] * values[i];
      n += weights[i];
    }
    return sum / n;
  };
}
