// Matches two pages' blocks by their text, after merging neighbouring blocks wherever that improves the matches.
import { Assignment, type Row } from "./assignment.ts";
import { type Block, mergeBlocks } from "./blocks.ts";
import { Similarity } from "./similarity.ts";

const MIN_GAIN = 0.05;
const MIN_SIMILARITY = 0.5;
const CONTEXT_BONUS = 0.1;
/**
 * Up to this many steps per round, each candidate merge is solved from scratch, so that ties are broken as in the
 * reference. The reference itself takes minutes on pages this large.
 */
const MAX_EXACT_STEPS = 3e8;

export interface Matching {
  /** Each side's blocks after merging. */
  pred: Block[];
  gt: Block[];
  pairs: { pred: Block; gt: Block; similarity: number }[];
}

export function matchBlocks(pred: Block[], gt: Block[], maxExactSteps = MAX_EXACT_STEPS): Matching {
  if (pred.length === 0 || gt.length === 0) return { pred, gt, pairs: [] };
  const costs = new Costs();
  const sides = [pred, gt];
  for (let unchanged = 0, side = 0; unchanged < 2; side = 1 - side) {
    const before = sides[side].length;
    sides[side] = mergeBest(sides[side], gainsOfMerging(side, sides, costs, maxExactSteps));
    unchanged = sides[side].length === before ? unchanged + 1 : 0;
  }
  [pred, gt] = sides;
  const plain = costs.between(blockTexts(pred), blockTexts(gt));
  const pairs = solve(withContext(plain)).pairs.map(([i, j]) => ({
    pred: pred[i],
    gt: gt[j],
    similarity: -plain[i][j],
  }));
  return { pred, gt, pairs: pairs.filter(({ similarity }) => similarity >= MIN_SIMILARITY) };
}

const blockTexts = (blocks: Block[]) => blocks.map(({ text }) => text);

/** Computes costs: the negated similarity of prediction texts to ground truth texts. Each pair is compared once. */
class Costs {
  readonly #similarity = new Similarity();
  /** An index for each distinct prediction text. */
  readonly #numbers = new Map<string, number>();
  readonly #encoded: Int32Array[] = [];
  /** For each ground truth text, 1 + the characters matched by each prediction text, or 0 if not yet computed. */
  readonly #known = new Map<string, Int32Array>();

  /** Returns the cost matrix, with a row for each of `preds` and a column for each of `gts`. */
  between(preds: string[], gts: string[]): Row[] {
    const similarity = this.#similarity;
    const numbers = preds.map((text) =>
      this.#numbers.get(text) ?? this.#numbers.set(text, this.#encoded.push(similarity.encode(text)) - 1).size - 1
    );
    const rows = preds.map(() => new Float64Array(gts.length));
    gts.forEach((text, j) => {
      let known = this.#known.get(text) ?? new Int32Array(0);
      if (known.length < this.#encoded.length) {
        const longer = new Int32Array(this.#encoded.length);
        longer.set(known);
        this.#known.set(text, known = longer);
      }
      const b = similarity.encode(text);
      similarity.against(b);
      for (let i = 0; i < numbers.length; i++) {
        const a = this.#encoded[numbers[i]];
        rows[i][j] = -2 * ((known[numbers[i]] ||= similarity.matches(a) + 1) - 1) / (a.length + b.length);
      }
    });
    return rows;
  }
}

function transposed(rows: Row[]): Row[] {
  const columns = Array.from(rows[0], () => new Float64Array(rows.length));
  for (let i = 0; i < rows.length; i++) for (let j = 0; j < columns.length; j++) columns[j][i] = rows[i][j];
  return columns;
}

/** Solves the assignment. Like SciPy, transposes a tall matrix, and returns the pairs in row order. */
function solve(rows: Row[]) {
  const isTall = rows.length > rows[0].length;
  const assignment = isTall ? new Assignment(transposed(rows), rows.length) : new Assignment(rows, rows[0].length);
  const columns = isTall ? assignment.rowOf : assignment.columnOf;
  const pairs = rows.map((_, i) => [i, columns[i]]).filter(([, j]) => j >= 0);
  return { assignment, isTall, pairs, costs: pairs.map(([i, j]) => rows[i][j]) };
}

/** Returns the gain from merging each block with the next. `side` is 0 for the prediction, 1 for the ground truth. */
function gainsOfMerging(side: number, [pred, gt]: Block[][], costs: Costs, maxExactSteps: number): number[] {
  const [preds, gts] = [blockTexts(pred), blockTexts(gt)];
  const joined = (side === 0 ? preds : gts).flatMap((text, i, all) => i > 0 ? `${all[i - 1]} ${text}` : []);
  if (joined.length === 0) return [];
  const rows = costs.between(preds, gts);
  const candidates = side === 0 ? costs.between(joined, gts) : transposed(costs.between(preds, joined));
  const { assignment, isTall, costs: current } = solve(rows);
  if (assignment.steps * joined.length <= maxExactSteps) {
    const lines = side === 0 ? rows : transposed(rows);
    return candidates.map((line, i) => {
      const changed = lines.toSpliced(i, 2, line);
      return gain(current, solve(side === 0 ? changed : transposed(changed)).costs);
    });
  }
  assignment.squared();
  const costsOfRows = assignment.rows.map((row, i) => row[assignment.columnOf[i]]);
  const fewer = (side === 0 ? preds.length <= gts.length : gts.length <= preds.length) ? 1 : 0;
  return candidates.map((line, i) => {
    const after = isTall === (side === 1) ? assignment.withRowsMerged(i, line) : assignment.withColumnsMerged(i, line);
    // Padding rows and pairs with nothing in common both cost 0, so infer the zeros from the number of pairs.
    const lost = costsOfRows.filter((cost, k) => cost < 0 && cost !== after[k]);
    const won = after.filter((cost, k) => cost < 0 && cost !== costsOfRows[k]);
    while (lost.length < won.length + fewer) lost.push(0);
    while (lost.length > won.length + fewer) won.push(0);
    return gain(lost, won);
  });
}

/** Returns the drop in the mean cost of the pairs that changed, or 0 unless the best of those pairs is a new one. */
function gain(before: number[], after: number[]): number {
  const lost = without(before, after);
  const won = without(after, before);
  const mean = (costs: number[]) => costs.length > 0 ? costs.reduce((a, b) => a + b) / costs.length : 0;
  return Math.min(...lost) > Math.min(...won) ? mean(lost) - mean(won) : 0;
}

/** Returns the multiset difference, with equal values grouped in order of first appearance. */
function without(values: number[], others: number[]): number[] {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  for (const value of others) if (counts.has(value)) counts.set(value, counts.get(value)! - 1);
  const left: number[] = [];
  for (const [value, count] of counts) for (let i = 0; i < count; i++) left.push(value);
  return left;
}

/** Applies the merges in order of gain. Each block is merged at most once. */
function mergeBest(blocks: Block[], gains: number[]): Block[] {
  const mergeStarts = new Set<number>();
  const used = new Set<number>();
  for (const i of [...gains.keys()].filter((i) => gains[i] > MIN_GAIN).sort((a, b) => gains[b] - gains[a])) {
    if (used.has(i) || used.has(i + 1)) continue;
    mergeStarts.add(i);
    used.add(i).add(i + 1);
  }
  return blocks.flatMap((block, i) =>
    mergeStarts.has(i) ? mergeBlocks(block, blocks[i + 1]) : used.has(i) ? [] : block
  );
}

/** Gives each good pair a bonus from the two best of its neighbouring cells in the matrix. */
function withContext(rows: Row[]): Row[] {
  return rows.map((row, i) =>
    row.map((cost, j) => {
      if (cost >= -MIN_SIMILARITY) return cost;
      let best = 0, next = 0;
      for (let y = Math.max(0, i - 1); y <= i + 1 && y < rows.length; y++) {
        for (let x = Math.max(0, j - 1); x <= j + 1 && x < row.length; x++) {
          const near = y === i && x === j ? 0 : rows[y][x];
          next = Math.min(next, Math.max(best, near));
          best = Math.min(best, near);
        }
      }
      return cost + CONTEXT_BONUS * (next + best);
    })
  );
}
