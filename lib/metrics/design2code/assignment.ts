/** The costs in one row of the matrix. None is above 0. */
export type Row = Float64Array;

/**
 * Assigns each row a distinct column at minimum total cost, by shortest augmenting paths (Crouse 2016). Ties are broken
 * as in SciPy's `linear_sum_assignment`. There must be no more rows than columns.
 */
export class Assignment {
  readonly rows: Row[];
  /** The column assigned to each row, and the row assigned to each column (-1 if it is free). */
  readonly columnOf: Int32Array;
  readonly rowOf: Int32Array;
  /** The number of costs examined so far, as a measure of the work done. */
  steps = 0;
  readonly #u: Float64Array;
  readonly #v: Float64Array;
  readonly #distance: Float64Array;
  readonly #path: Int32Array;
  readonly #order: Int32Array;
  /** The zero-cost row shared by all the padding rows that {@link squared} adds. */
  readonly #spare: Row;

  constructor(rows: readonly Row[], columns: number) {
    this.rows = [...rows];
    [this.columnOf, this.rowOf, this.#path, this.#order] = [0, 0, 0, 0].map(() => new Int32Array(columns).fill(-1));
    [this.#u, this.#v, this.#distance, this.#spare] = [0, 0, 0, 0].map(() => new Float64Array(columns));
    for (let row = 0; row < rows.length; row++) this.#augment(row);
  }

  /** Pads the matrix to a square with zero-cost rows. Call this before either of the `with…Merged` methods. */
  squared(): this {
    this.rowOf.forEach((row, column) => {
      if (row < 0) this.columnOf[this.rowOf[column] = this.rows.push(this.#spare) - 1] = column;
    });
    return this;
  }

  /** Returns each row's cost if rows `i` and `i + 1` were merged. This takes two paths instead of one per row. */
  withRowsMerged(i: number, costs: Row): number[] {
    const before = this.rows.splice(i, 2, costs, this.#spare);
    const result = this.#reassign([i, i + 1]);
    this.rows.splice(i, 2, ...before);
    return result;
  }

  /** Returns each row's cost if columns `j` and `j + 1` were merged into a column with the given costs. */
  withColumnsMerged(j: number, costs: Row): number[] {
    const { rows } = this;
    const [left, right] = [j, j + 1].map((column) => new Float64Array(costs.length).map((_, i) => rows[i][column]));
    const duals = this.#v.slice(j, j + 2).fill(Infinity);
    rows.forEach((row, i) => {
      row[j] = i < costs.length ? costs[i] : 0;
      row[j + 1] = 0;
      duals[0] = Math.min(duals[0], row[j] - this.#u[i]);
      duals[1] = Math.min(duals[1], -this.#u[i]);
    });
    const result = this.#reassign([this.rowOf[j], this.rowOf[j + 1]], () => this.#v.set(duals, j));
    for (let i = 0; i < costs.length; i++) [rows[i][j], rows[i][j + 1]] = [left[i], right[i]];
    return result;
  }

  /** Reassigns the changed rows, returns every row's cost, and restores the previous state. */
  #reassign(changed: number[], adjust?: () => void): number[] {
    const state = [this.#u, this.#v, this.columnOf, this.rowOf];
    const saved = state.map((array) => array.slice());
    adjust?.();
    for (const row of changed) this.rowOf[this.columnOf[row]] = -1;
    for (const row of changed) this.#augment(row);
    const costs = this.rows.map((row, i) => row[this.columnOf[i]]);
    state.forEach((array, i) => array.set(saved[i]));
    return costs;
  }

  #augment(start: number): void {
    const { rows, rowOf, columnOf } = this;
    const u = this.#u, v = this.#v, distance = this.#distance.fill(Infinity), path = this.#path, order = this.#order;
    // The first `remaining` entries of `order` are the unvisited columns. The visited columns follow them.
    let remaining = order.length, reach = 0, column = -1;
    for (let k = 0; k < remaining; k++) order[k] = remaining - 1 - k;
    for (let row = start; row >= 0; row = rowOf[column]) {
      const costs = rows[row], rowDual = u[row], isSpare = costs === this.#spare && row !== start;
      let nearest = 0, least = Infinity;
      this.steps += remaining;
      for (let k = 0; k < remaining; k++) {
        const j = order[k], through = reach + costs[j] - rowDual - v[j];
        if (through < distance[j]) {
          path[j] = row;
          distance[j] = through;
        }
        // The padding rows are identical, so only the first of them can shorten a path.
        if (isSpare && rows[rowOf[j]] === costs) {
          order[k--] = order[--remaining];
          order[remaining] = j;
        } else if (distance[j] < least || distance[j] === least && rowOf[j] < 0) {
          least = distance[j];
          nearest = k;
        }
      }
      reach = least;
      column = order[nearest];
      order[nearest] = order[--remaining];
      order[remaining] = column;
    }
    u[start] += reach;
    for (let k = remaining; k < order.length; k++) {
      const j = order[k], gain = reach - distance[j];
      if (rowOf[j] >= 0) u[rowOf[j]] += gain;
      v[j] -= gain;
    }
    for (let row = -1; row !== start;) {
      rowOf[column] = row = path[column];
      [columnOf[row], column] = [column, columnOf[row]];
    }
  }
}
