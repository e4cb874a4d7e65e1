import { groupBy } from "../../base/group-by.ts";
import { ALL_GROUPS, groupName } from "../fields.ts";
import { decimalsFor, fixed, intervalOf, measureTitle, range } from "../formats/numbers.ts";
import type { Figure, Table } from "../formats/table.ts";
import { freeIfLarge, type Measure, type System } from "../kind.ts";
import { meanOrNull, perId } from "../per-id.ts";
import { statisticOf } from "../statistics.ts";
import { type ComparisonOf, type Difference, findingOf } from "./compare-runs.ts";
import type { Group } from "./groups.ts";
import type { Leaderboard } from "./leaderboard.ts";

/** What the leaderboards of the whole runs and of their groups share. */
export interface Layout {
  /** The systems, by their mean rank. */
  order: number[];
  /** The counts that some system has any of. */
  lacks: ("missing" | "failed")[];
}

export function layoutOf({ systems, counts, measures }: Leaderboard): Layout {
  const meansOf = meansIn(systems);
  const ranks = measures.filter(({ isSecondary }) => !isSecondary).map((one) => countAhead(meansOf(one), one.better));
  const rankSum = (i: number) => ranks.reduce((sum, ahead) => sum + ahead[i], 0);
  return {
    order: [...systems.keys()].sort((i, j) => rankSum(i) - rankSum(j)),
    lacks: (["missing", "failed"] as const).filter((name) => counts.some((own) => own[name] > 0)),
  };
}

/** A row a system, with its means over its own results, or those in one group. What they lack is counted at the end. */
export function leaderboard(
  standings: Leaderboard,
  decimals?: number,
  { order, lacks } = layoutOf(standings),
  group?: NonNullable<Leaderboard["groups"]>[number],
): Table {
  const [{ systems, measures }, { counts }] = [standings, group ?? standings];
  const meansOf = meansIn(systems, group);
  const columns = measures.map((measure) => {
    const places = decimals ?? decimalsFor(measure);
    const figures = meansOf(measure).map((value) => Number.isNaN(value) ? null : { value, text: fixed(value, places) });
    return withBest(figures, measure.better);
  });
  return {
    header: [
      "Run",
      "n",
      ...measures.map(measureTitle),
      ...lacks.map((name) => name === "missing" ? "Missing" : "Failed"),
    ],
    fields: ["run", "n", ...measures.map(({ name, better }) => measureTitle({ name, better })), ...lacks],
    rows: order.map((i) => [
      systems[i].name,
      counts[i].n,
      ...columns.map((figures) => figures[i]),
      ...lacks.map((name) => counts[i][name]),
    ]),
  };
}

/** Marks the best of a column. Figures that read the same are tied, and where all are tied none is the best. */
export function withBest(figures: (Figure | null)[], better: Measure["better"]): (Figure | null)[] {
  const shown = figures.map((figure) => figure ? parseFloat(figure.text) : NaN);
  const ahead = countAhead(shown, better);
  return figures.map((figure, i) => figure && { ...figure, best: ahead[i] === 0 && ahead.some((count) => count > 0) });
}

/** Gives each system's figure for a measure over its ids, or those in one group; NaN for a system that has no value. */
function meansIn(systems: readonly System[], group?: Group): (measure: Measure) => number[] {
  const pick = <T>(all: T[], s: number) => group?.places[s].map((place) => all[place]) ?? all;
  const items = systems.map(({ run }, s) => pick(run.items, s));
  const ids = items.map(perId);
  return ({ values, statistic }) =>
    values.map((all, s) =>
      (statistic ? statisticOf(statistic, items[s], pick(all, s)) : meanOrNull(ids[s].collapse(pick(all, s)))) ?? NaN
    );
}

/** For each value, how many are better. All are better than NaN. */
function countAhead(values: number[], better: Measure["better"]): number[] {
  const sign = better === "lower" ? -1 : 1;
  return values.map((own) =>
    better ? values.filter((other) => Number.isNaN(own) || sign * other > sign * own).length : 0
  );
}

/** A row for each pair and measure, for people. */
export function differenceTable({ differences, measures }: ComparisonOf, decimals?: number): Table {
  const rows = differences.map((row) => {
    const measure = measures.find(({ name }) => name === row.metric)!;
    const amount = (value: number) => signed(value, decimals ?? decimalsFor(measure));
    const interval = range(intervalOf(row), (end) => amount(end).text) || null;
    const tests = [pValue(row.p), pValue(row.p_holm), findingOf(row, measures)];
    return [row.a, row.b, measure.title ?? measure.name, row.n, amount(row.diff), interval, ...tests];
  });
  return { header: ["A", "B", "Metric", "n", "B - A", "95% CI", "p", "p (Holm)", "B is"], rows, textColumns: 3 };
}

const MAX_SHARED_MEAN_NOTES = 10;

/** For each pair whose differences are not those of the leaderboard's means, the means that they are the differences of. */
export function sharedMeanNotes(
  { differences, groups = [], measures }: ComparisonOf,
  numbersOf = (measure: Measure) => ({ scale: 1, places: decimalsFor(measure) }),
): string[] {
  const meansText = ({ metric, shared_means }: Difference) => {
    const measure = measures.find(({ name }) => name === metric)!;
    const { scale, places } = numbersOf(measure);
    return `${measure.title ?? metric} ${shared_means!.map((mean) => fixed(mean * scale, places)).join(" and ")}`;
  };
  const parts = [{ group: undefined, differences }, ...groups];
  const notes = parts.flatMap(({ group, differences }) => {
    const where = group === undefined ? "" : ` in the group ${groupName(group)}`;
    const pairs = groupBy(differences.filter(({ shared_means }) => shared_means), ({ a, b }) => `${a} and ${b}`);
    return [...pairs].map(([pair, rows]) =>
      `The difference between ${pair}${where} is that of their means over shared ids: ${
        rows.map(meansText).join("; ")
      }.`
    );
  });
  const more = notes.length - MAX_SHARED_MEAN_NOTES;
  return more > 0 ? [...notes.slice(0, -more), `Likewise for ${more} more; JSON has each as shared_means.`] : notes;
}

/** The differences for spreadsheets, under the names that JSON has. */
export function differenceSheet({ differences, measures }: ComparisonOf): Table {
  const fields = ["a", "b", "metric", "n", "diff", "ci_low", "ci_high", "p", "p_holm"] as const;
  return {
    header: [...fields, "b is"],
    rows: differences.map((row) => [...fields.map((name) => row[name]), findingOf(row, measures)]),
  };
}

/** The table of the whole runs and, if they have groups, those of the groups below it, with a first column that names them. */
export function withGroups(
  whole: ComparisonOf,
  tableOf: (group?: NonNullable<ComparisonOf["groups"]>[number]) => Table,
): Table {
  const { header, fields = header, rows, textColumns = 1 } = tableOf();
  if (!whole.groups) return { header, fields, rows, textColumns };
  const named = rows.map((row) => [ALL_GROUPS, ...row]);
  for (const group of whole.groups) {
    freeIfLarge(whole.systems[0].run.items.length, { full: false });
    named.push(...tableOf(group).rows.map((row) => [groupName(group.group), ...row]));
  }
  return {
    header: [whole.groupBy!, ...header],
    fields: ["group", ...fields],
    rows: named,
    textColumns: textColumns + 1,
  };
}

export function signed(value: number, decimals: number): Figure {
  const text = fixed(value, decimals);
  return { value, text: Number(text) > 0 ? `+${text}` : text };
}

export function pValue(value: number): Figure {
  return { value, text: value < 1e-4 ? "<0.0001" : fixed(value, 4) };
}
