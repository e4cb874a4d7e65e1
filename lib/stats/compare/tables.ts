import { decimalsFor, fixed, measureTitle } from "../formats/numbers.ts";
import type { Figure, Table } from "../formats/table.ts";
import { mean } from "../math/describe.ts";
import { type Comparison, findingOf } from "./compare-runs.ts";

/** A row an entrant, with its means over all of its own ids, ordered by mean rank. */
export function leaderboard({ entrants, measures }: Comparison, decimals?: number): Table {
  const columns = measures.map((measure) => {
    const means = measure.values.map((own) => mean(own.filter((value) => value !== null)));
    const sign = measure.better === "lower" ? -1 : 1;
    const ahead = means.map((own) => means.filter((other) => Number.isNaN(own) || sign * other > sign * own).length);
    return { measure, means, ahead: measure.better ? ahead : ahead.map(() => 0) };
  });
  const standing = (i: number) => columns.reduce((sum, { ahead }) => sum + ahead[i], 0);
  const rows = [...entrants.keys()].sort((i, j) => standing(i) - standing(j)).map((i) => [
    entrants[i].name,
    new Set(entrants[i].run.items.map(({ id }) => id)).size,
    ...columns.map(({ measure, means, ahead }) => {
      const best = ahead[i] === 0 && ahead.some((count) => count > 0);
      return Number.isNaN(means[i]) ? null : { ...figure(means[i], decimals ?? decimalsFor(measure)), best };
    }),
  ]);
  return { header: ["run", "n", ...measures.map(measureTitle)], rows };
}

/** A row for each pair and measure. */
export function differenceTable({ differences, measures }: Comparison, decimals?: number): Table {
  const rows = differences.map((row) => {
    const places = decimals ?? decimalsFor(measures.find(({ name }) => name === row.metric)!);
    const amounts = [row.diff, row.ci_low, row.ci_high].map((value) => value === null ? null : signed(value, places));
    return [row.a, row.b, row.metric, row.n, ...amounts, pValue(row.p), pValue(row.p_holm), findingOf(row, measures)];
  });
  return {
    header: ["a", "b", "metric", "n", "diff", "ci_low", "ci_high", "p", "p_holm", "b is"],
    rows,
    textColumns: 3,
  };
}

export function signed(value: number, decimals: number): Figure {
  const text = fixed(value, decimals);
  return { value, text: Number(text) > 0 ? `+${text}` : text };
}

export function pValue(value: number): Figure {
  return { value, text: value < 1e-4 ? "<0.0001" : fixed(value, 4) };
}

function figure(value: number, decimals: number): Figure {
  return { value, text: fixed(value, decimals) };
}
