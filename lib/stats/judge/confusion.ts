import type { Tally } from "../math/jackknife.ts";

export interface Labelled {
  label: string;
  answer: string;
  /** Default 1. */
  weight?: number;
}

interface ClassCounts {
  labels: number;
  answers: number;
  hits: number;
}

/** What adding fractional weights and taking them away again may leave. */
const ROUNDING = 1e-9;

/** How answers agree with labels, by scikit-learn's definitions. A measure that is undefined is NaN. */
export class Confusion implements Tally<Labelled> {
  readonly #classes = new Map<string, ClassCounts>();
  #total = 0;

  add({ label, answer, weight = 1 }: Labelled, sign: 1 | -1): void {
    weight *= sign;
    this.#total += weight;
    this.#counts(label).labels += weight;
    this.#counts(answer).answers += weight;
    if (label === answer) this.#counts(label).hits += weight;
  }

  /** The mean recall of the classes that occur as labels. */
  balancedAccuracy(): number {
    return this.#meanOverLabels(({ hits, labels }) => hits / labels);
  }

  /** F1 of the positive class; without one, its mean over the classes that occur as labels. */
  f1(positive: string | null): number {
    const score = ({ hits, labels, answers }: ClassCounts) => 2 * hits / (labels + answers);
    return positive === null ? this.#meanOverLabels(score) : score(this.#counts(positive));
  }

  /** Cohen's kappa (1960). */
  kappa(): number {
    let [hits, byChance] = [0, 0];
    for (const counts of this.#classes.values()) {
      hits += counts.hits;
      byChance += counts.labels * counts.answers;
    }
    return (hits * this.#total - byChance) / (this.#total ** 2 - byChance);
  }

  #counts(name: string): ClassCounts {
    let counts = this.#classes.get(name);
    if (!counts) this.#classes.set(name, counts = { labels: 0, answers: 0, hits: 0 });
    return counts;
  }

  #meanOverLabels(score: (counts: ClassCounts) => number): number {
    let [sum, count] = [0, 0];
    for (const counts of this.#classes.values()) {
      if (counts.labels < ROUNDING) continue;
      sum += score(counts);
      count++;
    }
    return sum / count;
  }
}
