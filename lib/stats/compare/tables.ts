import { groupBy } from "../../base/group-by.ts";
import { ALL_GROUPS, groupName, inGroup } from "../fields.ts";
import { fixed, intervalOf, measureTitle, numberStyle, range, signed } from "../formats/numbers.ts";
import type { NumberCell, Table } from "../formats/table.ts";
import { freeIfLarge, type Measure, type System } from "../kind.ts";
import { perId } from "../per-id.ts";
import { measureValue } from "../statistics.ts";
import { type ComparedGroup, type ComparisonOf, describeFinding } from "./compare-runs.ts";
import { ALPHA, type Difference } from "./differences.ts";
import type { Group } from "./groups.ts";
import type { Leaderboard } from "./leaderboard.ts";

/** What the leaderboards of the whole runs and of their groups have in common. */
export interface Layout {
  /** The systems' indices, ordered by mean rank. */
  order: number[];
  /** The extra count columns: those that are above 0 for some system. */
  lacks: ("missing" | "failed")[];
}

export function leaderboardLayout(board: Leaderboard): Layout {
  const valuesOf = systemValues(board.systems);
  const ranks = board.measures.filter(({ isSecondary }) => !isSecondary)
    .map((measure) => countAhead(valuesOf(measure), measure.better));
  const rankSum = (i: number) => ranks.reduce((sum, ahead) => sum + ahead[i], 0);
  return {
    order: [...board.systems.keys()].sort((i, j) => rankSum(i) - rankSum(j)),
    lacks: (["missing", "failed"] as const).filter((name) => board.counts.some((counts) => counts[name] > 0)),
  };
}

/** Returns whether a system differs significantly from its baseline on a metric. Every format marks that with `*`. */
export function differsFromBaseline({ systems, differences, isByModel }: ComparisonOf, s: number, name: string) {
  return differences.some(({ a, b, metric, p_holm }) =>
    (isByModel || a === systems[0].name) && b === systems[s].name && metric === name && p_holm < ALPHA
  );
}

export function baselineName({ systems, isByModel }: ComparisonOf): string {
  return isByModel ? `its baseline in ${systems[0].run.name}` : systems[0].name;
}

/** Builds a row for each system, with its values over the whole run or one group, and its counts of absent results. */
export function leaderboardTable(
  board: ComparisonOf,
  decimals?: number,
  { order, lacks } = leaderboardLayout(board),
  group?: ComparedGroup,
  isForPaper = false,
): Table {
  const { systems } = board;
  const measures = [...board.measures, ...board.costs];
  const part = { ...board, ...group };
  const valuesOf = systemValues(systems, group);
  const columns = measures.map((measure) => {
    const { scale, places } = numberStyle(measure, decimals, isForPaper);
    const cells = valuesOf(measure).map((value, s) => {
      const isSignificant = differsFromBaseline(part, s, measure.name);
      return Number.isNaN(value) ? null : { value, text: fixed(value * scale, places), isSignificant };
    });
    return withBest(cells, measure.better);
  });
  const countTitles = lacks.map((name) => name === "missing" ? "Missing" : "Errors");
  const fieldTitles = measures.map(({ name, better }) => measureTitle({ name, better }));
  return {
    header: ["Run", "n", ...measures.map(measureTitle), ...countTitles],
    fields: ["run", "n", ...fieldTitles, ...countTitles.map((title) => title.toLowerCase())],
    rows: order.map((s) => {
      const counts = part.counts[s];
      return [systems[s].name, counts.n, ...columns.map((cells) => cells[s]), ...lacks.map((name) => counts[name])];
    }),
  };
}

/** Marks the best cells of a column. Cells with the same text are tied, and if all are tied none is marked. */
export function withBest<C extends NumberCell>(cells: (C | null)[], better: Measure["better"]): (C | null)[] {
  const shown = cells.map((cell) => cell ? parseFloat(cell.text) : NaN);
  const ahead = countAhead(shown, better);
  return cells.map((cell, i) => cell && { ...cell, best: ahead[i] === 0 && ahead.some((count) => count > 0) });
}

/** Returns a function that gives each system's value of a measure, overall or in one group. NaN means no value. */
function systemValues(systems: readonly System[], group?: Group): (measure: Measure) => number[] {
  const pick = <T>(all: T[], s: number) => group?.places[s].map((i) => all[i]) ?? all;
  const items = systems.map(({ run }, s) => pick(run.items, s));
  const ids = items.map(perId);
  return (measure) =>
    measure.values.map((values, s) => measureValue(measure, items[s], pick(values, s), ids[s]) ?? NaN);
}

/** Counts, for each value, how many values are better. Every value is better than NaN. */
function countAhead(values: number[], better: Measure["better"]): number[] {
  if (!better) return values.map(() => 0);
  const sign = better === "lower" ? -1 : 1;
  return values.map((value) => values.filter((other) => Number.isNaN(value) || sign * other > sign * value).length);
}

export const NO_CLEAR_DIFFERENCE = "No clear difference";

/** Builds a row for each pair and measure, for a terminal or Markdown. */
export function differenceTable({ differences, measures }: ComparisonOf, decimals?: number, isForPaper = false): Table {
  const rows = differences.map((row) => {
    const measure = measures.find(({ name }) => name === row.metric)!;
    const { scale, places } = numberStyle(measure, decimals, isForPaper);
    const amount = (value: number) => signed(value * scale, places);
    const interval = range(intervalOf(row), (end) => amount(end).text) || null;
    const finding = describeFinding(row, measures);
    const tests = [pValue(row.p), pValue(row.p_holm), finding ? `B is ${finding}` : NO_CLEAR_DIFFERENCE];
    return [row.a, row.b, measure.title ?? measure.name, row.n, amount(row.diff), interval, ...tests];
  });
  return { header: ["A", "B", "Metric", "n", "B - A", "95% CI", "p", "p (Holm)", "Finding"], rows, textColumns: 3 };
}

const MAX_SHARED_MEAN_NOTES = 10;

/** Gives the means over shared ids for each pair whose difference is not the difference of the leaderboard's means. */
export function sharedMeanNotes(
  { differences, groups = [], measures }: ComparisonOf,
  styleOf = (measure: Measure) => numberStyle(measure),
): string[] {
  const meansText = ({ metric, shared_means }: Difference) => {
    const measure = measures.find(({ name }) => name === metric)!;
    const { scale, places } = styleOf(measure);
    return `${measure.title ?? metric} ${shared_means!.map((mean) => fixed(mean * scale, places)).join(" and ")}`;
  };
  const notes = [{ group: undefined, differences }, ...groups].flatMap(({ group, differences }) => {
    const pairs = groupBy(differences.filter(({ shared_means }) => shared_means), ({ a, b }) => `${a} and ${b}`);
    return [...pairs].map(([pair, rows]) => {
      const means = rows.map(meansText).join("; ");
      return `The difference between ${pair}${inGroup(group)} is that of their means over shared ids: ${means}.`;
    });
  });
  const more = notes.length - MAX_SHARED_MEAN_NOTES;
  return more > 0 ? [...notes.slice(0, -more), `Likewise for ${more} more; JSON has each as shared_means.`] : notes;
}

/** Builds the differences for CSV and xlsx, with the same field names as JSON. */
export function differenceRows({ differences, measures }: ComparisonOf): Table {
  const fields = ["a", "b", "metric", "n", "diff", "ci_low", "ci_high", "p", "p_holm"] as const;
  return {
    header: [...fields, "b is"],
    rows: differences.map((row) => [...fields.map((name) => row[name]), describeFinding(row, measures)]),
  };
}

/** Stacks the whole runs' table and each group's table, and adds a first column that names the group. */
export function withGroups(whole: ComparisonOf, tableOf: (group?: ComparedGroup) => Table): Table {
  const { header, fields = header, rows: wholeRows, textColumns = 1 } = tableOf();
  if (!whole.groups) return { header, fields, rows: wholeRows, textColumns };
  const rows = wholeRows.map((row) => [ALL_GROUPS, ...row]);
  for (const group of whole.groups) {
    freeIfLarge(whole.systems[0].run.items.length, { full: false });
    rows.push(...tableOf(group).rows.map((row) => [groupName(group.group), ...row]));
  }
  return { header: [whole.groupBy!, ...header], fields: ["group", ...fields], rows, textColumns: textColumns + 1 };
}

export function pValue(value: number): NumberCell {
  return { value, text: value < 1e-4 ? "<0.0001" : fixed(value, 4) };
}
