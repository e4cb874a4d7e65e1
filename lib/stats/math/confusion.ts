import { indexClusters } from "./proportion.ts";

/** Adding and then removing fractional weights can leave a count this far from 0. */
const ROUNDING = 1e-9;

/** Pairs of a true label and an answer, with the classes numbered from 0. */
export class LabelledPairs {
  readonly labels: Uint32Array;
  readonly answers: Uint32Array;
  readonly #names: string[] = [];

  constructor(labels: readonly string[], answers: readonly string[]) {
    const names = [...labels, ...answers];
    const { indices } = indexClusters(names);
    indices.forEach((index, i) => this.#names[index] = names[i]);
    this.labels = Uint32Array.from(indices.slice(0, labels.length));
    this.answers = Uint32Array.from(indices.slice(labels.length));
  }

  /** Returns a class's number, or -1 if no pair has that class. Null stays null. */
  classOf(name: string | null): number | null {
    return name === null ? null : this.#names.indexOf(name);
  }

  /** Builds the confusion matrix of the first `weights.length` pairs, each counting as often as its weight. */
  confusion(weights: ArrayLike<number>): Confusion {
    const { labels, answers } = this;
    const confusion = new Confusion(this.#names.length);
    for (let i = 0; i < weights.length; i++) confusion.add(labels[i], answers[i], weights[i]);
    return confusion;
  }
}

/**
 * A confusion matrix, stored as its margins and diagonal. The measures match scikit-learn's, and are NaN if undefined.
 * With a null `positive` class, a measure is the mean over the classes that occur as labels.
 */
export class Confusion {
  readonly #labels: Float64Array;
  readonly #answers: Float64Array;
  readonly #hits: Float64Array;

  constructor(classes: number) {
    this.#labels = new Float64Array(classes);
    this.#answers = new Float64Array(classes);
    this.#hits = new Float64Array(classes);
  }

  /** Adds a pair. A negative weight removes it again. */
  add(label: number, answer: number, weight: number): void {
    this.#labels[label] += weight;
    this.#answers[answer] += weight;
    if (label === answer) this.#hits[label] += weight;
  }

  accuracy(): number {
    return sum(this.#hits) / sum(this.#labels);
  }

  balancedAccuracy(): number {
    return this.recall(null);
  }

  recall(positive: number | null): number {
    return this.#ofClass(positive, (c) => this.#hits[c] / this.#labels[c]);
  }

  /** Precision is 0 for a label that is never given as an answer. */
  precision(positive: number | null): number {
    return this.#ofClass(positive, (c) => {
      if (this.#answers[c] > ROUNDING) return this.#hits[c] / this.#answers[c];
      return this.#labels[c] > ROUNDING ? 0 : NaN;
    });
  }

  f1(positive: number | null): number {
    return this.#ofClass(positive, (c) => 2 * this.#hits[c] / (this.#labels[c] + this.#answers[c]));
  }

  /** Cohen's kappa (1960). */
  kappa(): number {
    const total = sum(this.#labels);
    const byChance = this.#labels.reduce((all, count, c) => all + count * this.#answers[c], 0);
    return (sum(this.#hits) * total - byChance) / (total * total - byChance);
  }

  #ofClass(positive: number | null, score: (c: number) => number): number {
    if (positive !== null) return positive < 0 ? NaN : score(positive);
    let total = 0, count = 0;
    for (let c = 0; c < this.#labels.length; c++) {
      if (this.#labels[c] < ROUNDING) continue;
      total += score(c);
      count++;
    }
    return total / count;
  }
}

function sum(values: Float64Array): number {
  return values.reduce((total, value) => total + value, 0);
}
