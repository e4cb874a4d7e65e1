// Pairs two pages' blocks by their text, after merging neighbours wherever that makes for better pairs.
import { Assignment, type Row } from "./assignment.ts";
import { type Block, merged } from "./blocks.ts";
import { Similarity } from "./similarity.ts";

const MIN_GAIN = 0.05;
const MIN_SIMILARITY = 0.5;
const CONTEXT_BONUS = 0.1;
/**
 * Up to this many steps a round, each possible merge is solved anew, so that equally good assignments fall as they do in the
 * reference. It needs minutes for such a pair.
 */
const MAX_EXACT_STEPS = 3e8;

export interface Matching {
  /** Each side's blocks, once merged. */
  pred: Block[];
  gt: Block[];
  pairs: { pred: Block; gt: Block; similarity: number }[];
}

export function matchBlocks(pred: Block[], gt: Block[], mostExactSteps = MAX_EXACT_STEPS): Matching {
  if (pred.length === 0 || gt.length === 0) return { pred, gt, pairs: [] };
  const costs = new Costs();
  const sides = [pred, gt];
  for (let unchanged = 0, side = 0; unchanged < 2; side = 1 - side) {
    const before = sides[side].length;
    sides[side] = mergeBest(sides[side], gainsOfMerging(side, sides, costs, mostExactSteps));
    unchanged = sides[side].length === before ? unchanged + 1 : 0;
  }
  [pred, gt] = sides;
  const plain = costs.between(textsOf(pred), textsOf(gt));
  const pairs = solve(withContext(plain)).pairs.map(([i, j]) => ({
    pred: pred[i],
    gt: gt[j],
    similarity: -plain[i][j],
  }));
  return { pred, gt, pairs: pairs.filter(({ similarity }) => similarity >= MIN_SIMILARITY) };
}

const textsOf = (blocks: Block[]) => blocks.map(({ text }) => text);

/** Minus the similarity of the prediction's texts to the ground truth's. No two texts are compared twice. */
class Costs {
  readonly #similarity = new Similarity();
  /** The prediction's texts, numbered. */
  readonly #numbers = new Map<string, number>();
  readonly #encoded: Int32Array[] = [];
  /** For each of the ground truth's texts, one more than the characters that each number matches; 0 if not yet known. */
  readonly #known = new Map<string, Int32Array>();

  /** A row for each of `preds`. */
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

/** As SciPy does, this turns a tall matrix on its side, and gives the pairs in the order of the rows. */
function solve(rows: Row[]) {
  const isTall = rows.length > rows[0].length;
  const assignment = isTall ? new Assignment(transposed(rows), rows.length) : new Assignment(rows, rows[0].length);
  const columns = isTall ? assignment.rowOf : assignment.columnOf;
  const pairs = rows.map((_, i) => [i, columns[i]]).filter(([, j]) => j >= 0);
  return { assignment, isTall, pairs, costs: pairs.map(([i, j]) => rows[i][j]) };
}

/** For each block of a side but its last, what is gained by merging it with the next. */
function gainsOfMerging(side: number, [pred, gt]: Block[][], costs: Costs, mostExactSteps: number): number[] {
  const [preds, gts] = [textsOf(pred), textsOf(gt)];
  const joined = (side === 0 ? preds : gts).flatMap((text, i, all) => i > 0 ? `${all[i - 1]} ${text}` : []);
  if (joined.length === 0) return [];
  const rows = costs.between(preds, gts);
  const candidates = side === 0 ? costs.between(joined, gts) : transposed(costs.between(preds, joined));
  const { assignment, isTall, costs: current } = solve(rows);
  if (assignment.steps * joined.length <= mostExactSteps) {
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
    // The spare rows cost nothing, as do pairs that share nothing, so those are counted from how many pairs there must be.
    const [lost, won] = [[costsOfRows, after], [after, costsOfRows]].map(([own, other]) =>
      own.filter((cost, k) => cost < 0 && cost !== other[k])
    );
    while (lost.length < won.length + fewer) lost.push(0);
    while (lost.length > won.length + fewer) won.push(0);
    return gain(lost, won);
  });
}

/** How much cheaper the pairs that differ have become on average; nothing, unless the best of them is a new one. */
function gain(before: number[], after: number[]): number {
  const [lost, won] = [without(before, after), without(after, before)];
  const mean = (costs: number[]) => costs.length > 0 ? costs.reduce((a, b) => a + b) / costs.length : 0;
  return Math.min(...lost) > Math.min(...won) ? mean(lost) - mean(won) : 0;
}

/** The difference of two multisets, with equal values together, in the order in which they first come. */
function without(values: number[], others: number[]): number[] {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  for (const value of others) if (counts.has(value)) counts.set(value, counts.get(value)! - 1);
  const left: number[] = [];
  for (const [value, count] of counts) for (let i = 0; i < count; i++) left.push(value);
  return left;
}

/** Makes the best merges first, and none with a block that has been merged. */
function mergeBest(blocks: Block[], gains: number[]): Block[] {
  const [firsts, used] = [new Set<number>(), new Set<number>()];
  for (const i of [...gains.keys()].filter((i) => gains[i] > MIN_GAIN).sort((a, b) => gains[b] - gains[a])) {
    if (used.has(i) || used.has(i + 1)) continue;
    firsts.add(i);
    used.add(i).add(i + 1);
  }
  return blocks.flatMap((block, i) => firsts.has(i) ? merged(block, blocks[i + 1]) : used.has(i) ? [] : block);
}

/** A good pair is the better for the two best of the cells around it. */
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
