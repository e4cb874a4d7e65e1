import type { Statistics } from "./bootstrap.ts";

/** The distinct values in rising order, and each original value's index among them. */
export interface Levels {
  codes: Uint32Array;
  distinct: Float64Array;
}

export function rankLevels(values: ArrayLike<number>): Levels {
  const distinct = new Float64Array(values).sort().filter((value, i, sorted) => i === 0 || value !== sorted[i - 1]);
  const codes = new Uint32Array(values.length).map((_, i) => {
    const value = values[i];
    let low = 0, high = distinct.length - 1;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (distinct[middle] < value) low = middle + 1;
      else high = middle;
    }
    return low;
  });
  return { codes, distinct };
}

/** Returns each level's rank, given the total weight of each level. Tied values share their mean rank. */
export function midRanks(totals: Float64Array, ranks: Float64Array = new Float64Array(totals.length)): Float64Array {
  for (let level = 0, before = 0; level < totals.length; before += totals[level++]) {
    ranks[level] = before + (totals[level] + 1) / 2;
  }
  return ranks;
}

/** Writes each level's score minus the mean into `centred`. Returns the mean and the sum of squares. */
export function centre(scores: Float64Array, totals: Float64Array, centred: Float64Array) {
  // Measuring from a score that is present makes the sum of squares exactly 0 for a constant.
  const origin = scores[totals.findIndex((total) => total > 0)];
  let sum = 0, n = 0, squares = 0;
  for (let level = 0; level < totals.length; level++) {
    sum += totals[level] * (scores[level] - origin);
    n += totals[level];
  }
  const offset = sum / n;
  for (let level = 0; level < totals.length; level++) {
    const deviation = centred[level] = scores[level] - origin - offset;
    squares += totals[level] * deviation * deviation;
  }
  return { mean: origin + offset, squares, n };
}

/** One of the two variables, with buffers that each resample reuses. */
class Margin {
  readonly codes: Uint32Array;
  readonly totals: Float64Array;
  readonly values: Float64Array;
  readonly ranks: Float64Array;
  readonly #distinct: Float64Array;

  constructor({ codes, distinct }: Levels, order: Uint32Array) {
    this.codes = order.map((i) => codes[i]);
    this.#distinct = distinct;
    [this.totals, this.values, this.ranks] = [0, 1, 2].map(() => new Float64Array(distinct.length));
  }

  /** Centres the values and the ranks under these weights. */
  weigh(weights: Uint8Array) {
    const { codes, totals, values, ranks } = this;
    totals.fill(0);
    for (let i = 0; i < codes.length; i++) totals[codes[i]] += weights[i];
    let tiedPairs = 0;
    for (let level = 0; level < totals.length; level++) tiedPairs += totals[level] * (totals[level] - 1) / 2;
    const rankSquares = centre(midRanks(totals, ranks), totals, ranks).squares;
    return { ...centre(this.#distinct, totals, values), rankSquares, tiedPairs };
  }
}

export type NumberStatistic = "pearson" | "spearman" | "kendall" | "accuracy" | "kappa_quadratic";

/**
 * Computes SciPy's correlations (Kendall's is tau-b), and accuracy and quadratic kappa for whole numbers on one scale.
 * With every step of the scale as a label, scikit-learn's quadratic kappa equals 1 minus the ratio of observed to
 * expected squared differences, so the scale's ends are not needed.
 */
export function numberStatistics(a: ArrayLike<number>, b: ArrayLike<number>): Statistics<NumberStatistic> {
  const [levelsA, levelsB] = [a, b].map(rankLevels);
  const order = levelsA.codes.map((_, i) => i).sort((i, j) =>
    levelsA.codes[i] - levelsA.codes[j] || levelsB.codes[i] - levelsB.codes[j]
  );
  const [x, y] = [levelsA, levelsB].map((levels) => new Margin(levels, order));
  const gaps = Float64Array.from(order, (i) => a[i] - b[i]);
  const weights = new Uint8Array(order.length);
  const tree = new Uint32Array(y.totals.length + 1);

  return (given) => {
    for (let i = 0; i < order.length; i++) weights[i] = given[order[i]];
    const [mx, my] = [x, y].map((margin) => margin.weigh(weights));
    const { n } = mx;
    const { products, rankProducts, equal, squaredGaps } = crossSums(x, y, gaps, weights);
    const { discordant, bothTied } = countPairs(x.codes, y.codes, weights, tree);
    const pairs = n * (n - 1) / 2;
    const untied = pairs - mx.tiedPairs - my.tiedPairs + bothTied;
    return {
      pearson: correlation(products, mx.squares, my.squares),
      spearman: correlation(rankProducts, mx.rankSquares, my.rankSquares),
      kendall: correlation(untied - 2 * discordant, pairs - mx.tiedPairs, pairs - my.tiedPairs),
      accuracy: equal / n,
      kappa_quadratic: 1 - squaredGaps / (mx.squares + my.squares + n * (mx.mean - my.mean) ** 2),
    };
  };
}

function correlation(product: number, a: number, b: number): number {
  const scale = a === b ? a : Math.sqrt(a) * Math.sqrt(b);
  return scale > 0 ? Math.max(-1, Math.min(1, product / scale)) : NaN;
}

function crossSums(x: Margin, y: Margin, gaps: Float64Array, weights: Uint8Array) {
  let products = 0, rankProducts = 0, equal = 0, squaredGaps = 0;
  for (let i = 0; i < weights.length; i++) {
    const weight = weights[i], levelX = x.codes[i], levelY = y.codes[i];
    products += weight * x.values[levelX] * y.values[levelY];
    rankProducts += weight * x.ranks[levelX] * y.ranks[levelY];
    squaredGaps += weight * gaps[i] * gaps[i];
    if (gaps[i] === 0) equal += weight;
  }
  return { products, rankProducts, equal, squaredGaps };
}

/** Counts discordant and doubly tied pairs in data sorted by x, then y, in n log n: a Fenwick tree sums earlier y's. */
function countPairs(x: Uint32Array, y: Uint32Array, weights: Uint8Array, tree: Uint32Array) {
  tree.fill(0);
  let discordant = 0, bothTied = 0, passed = 0, alike = 0;
  for (let i = 0; i < weights.length; i++) {
    if (i > 0 && (x[i] !== x[i - 1] || y[i] !== y[i - 1])) alike = 0;
    const weight = weights[i];
    if (weight === 0) continue;
    let notAbove = 0;
    for (let node = y[i] + 1; node > 0; node &= node - 1) notAbove += tree[node];
    for (let node = y[i] + 1; node < tree.length; node += node & -node) tree[node] += weight;
    discordant += weight * (passed - notAbove);
    bothTied += weight * alike + weight * (weight - 1) / 2;
    passed += weight;
    alike += weight;
  }
  return { discordant, bothTied };
}
