import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { clipped } from "../base/text.ts";
import { leaderboardOf, type LeaderboardOptions } from "../stats/compare/leaderboard.ts";
import { compareGroups } from "../stats/fields.ts";
import { decimalsFor, fixed, measureTitle, percent, range } from "../stats/formats/numbers.ts";
import type { Item, Kind, LoadedRun, Measure } from "../stats/kind.ts";
import type { Estimate } from "../stats/math/jackknife.ts";
import { meanOf } from "../stats/math/mean.ts";
import { type Interval, ratesOf } from "../stats/math/proportion.ts";
import { sampleOf } from "../stats/per-id.ts";
import { statisticEstimate } from "../stats/statistics.ts";
import type { FieldValue } from "./client/filter.ts";
import type { Field } from "./fields.ts";
import { condition, filterLink } from "./item-table.ts";
import { block, type Content, grid, intervalBar, markup, tabs } from "./parts.ts";

/** A field of more values is broken down by its commonest, or by its quartiles if they are numbers. */
const MAX_GROUPS = 30;
const MAX_NUMBERS = 10;

interface Group {
  title: string;
  conditions: string[];
}

/** A field's groups, and which of them an item is in. A list puts it in several. */
interface Division {
  groups: Group[];
  groupsOf(item: Item): Group[];
  /** How many rare values have no group. */
  omitted: number;
}

/** One system's values of one measure. */
interface Series {
  title: string;
  measure: Measure;
  items: readonly Item[];
  values: Map<Item, number | null>;
  /** Each value is 0 or 1. */
  isRate: boolean;
  bounds: Interval;
}

/** What a run is compared on, for each value of each field. Nothing if no field divides its items. */
export function breakdownBlock(
  kind: Kind,
  run: LoadedRun,
  fields: Field[],
  key: string,
  options: LeaderboardOptions,
): Content {
  const divided = fields.map((field) => ({ field, ...divide(field, run.items) }))
    .filter(({ field, groups }) => groups.length > (field.isGroup ? 0 : 1));
  if (divided.length === 0) return null;
  let standings;
  try {
    standings = leaderboardOf([kind], [run], options);
  } catch (error) {
    if (error instanceof ValidationError) return block("Breakdown", null, `There is none: ${error.message}`);
    throw error;
  }
  const { systems, measures, modeNote } = standings;
  const series = measures.flatMap((measure) =>
    systems.map(({ name, run: { items } }, s): Series => ({
      title: systems.length > 1 ? `${name}: ${measureTitle(measure)}` : measureTitle(measure),
      measure,
      items,
      values: new Map(items.map((item, i) => [item, measure.values[s][i]])),
      isRate: !measure.statistic && measure.span === 1 &&
        measure.values.every((own) => own.every((value) => !value || value === 1)),
      bounds: boundsOf(measure),
    }))
  );
  const panels = divided.map(({ field, omitted, ...division }): [Content, Content] => [field.name, [
    groupTable(field, division, series, run.items),
    omitted > 0 && markup`<p class="prose">${omitted} rarer values are left out.</p>`,
  ]]);
  return block(
    "Breakdown",
    ["Means by field, with 95% intervals. Choose a value to list its items. ", modeNote],
    series.length > 0 && (panels.length > 1 ? tabs(`${key}-by`, "Fields", panels) : panels[0][1]),
  );
}

function divide({ name, isGroup, valueOf }: Field, items: readonly Item[]): Division {
  const valuesOf = (item: Item) => [...new Set([valueOf(item)].flat())];
  const entries = items.flatMap((item) => valuesOf(item).map((value) => ({ id: sampleOf(item), value })));
  const counts = [...groupBy(entries, ({ value }) => value)].map(([value, own]) => ({ value, ids: countIds(own) }));
  const groupOf = (value: string | number | null) => ({
    title: `${value ?? "(none)"}`,
    conditions: [condition(name, value)],
  });
  const numbers = entries.map(({ value }) => value).filter((value) => typeof value === "number").sort((a, b) => a - b);
  if (numbers.length > 0 && counts.length > MAX_NUMBERS) {
    const starts = [...new Set([0, 1, 2, 3].map((quarter) => numbers[Math.floor(quarter * numbers.length / 4)]))];
    const groups = starts.map((low, i) => {
      const high = starts.at(i + 1);
      return high === undefined
        ? { title: `${low} and over`, conditions: [condition(name, low, ">=")] }
        : { title: `${low} to under ${high}`, conditions: [condition(name, low, ">="), condition(name, high, "<")] };
    });
    if (numbers.length < entries.length) groups.push(groupOf(null));
    const placeOf = (value: FieldValue) => value === null ? -1 : starts.findLastIndex((low) => low <= Number(value));
    return { groups, groupsOf: (item) => [groups.at(placeOf(valueOf(item)))!], omitted: 0 };
  }
  // A field with a value for each id, such as an address, makes no groups.
  const isUnique = counts.length > 3 && counts.every(({ value, ids }) => value === null || ids === 1);
  const kept = counts.sort((a, b) => b.ids - a.ids).slice(0, isGroup ? Infinity : isUnique ? 0 : MAX_GROUPS)
    .map(({ value }) => value)
    .sort((a, b) => Number(a === null) - Number(b === null) || Number(a) - Number(b) || compareGroups(`${a}`, `${b}`));
  const groups = new Map(kept.map((value) => [value, groupOf(value)]));
  return {
    groups: [...groups.values()],
    groupsOf: (item) => valuesOf(item).flatMap((value) => groups.get(value) ?? []),
    omitted: counts.length - kept.length,
  };
}

function countIds(items: readonly Item[]): number {
  return new Set(items.map(sampleOf)).size;
}

/** Where an interval must end. A judge's own scale may start anywhere. */
function boundsOf({ span, values }: Measure): Interval {
  const isFromZero = [1, 100].includes(span) && values.flat().every((value) => !value || value > 0 && value <= span);
  return isFromZero ? [0, span] : [-Infinity, Infinity];
}

function estimateOf({ measure, values, isRate, bounds }: Series, items: readonly Item[]): Estimate | null {
  const valueOf = (item: Item) => values.get(item) ?? null;
  if (measure.statistic) return statisticEstimate(measure, items, items.map(valueOf));
  return isRate
    ? ratesOf(items)((item) => valueOf(item) === null ? null : valueOf(item) === 1)
    : meanOf(items, valueOf, bounds);
}

function groupTable(
  field: Field,
  { groups, groupsOf }: Omit<Division, "omitted">,
  series: Series[],
  all: readonly Item[],
): Content {
  // The measures of one system share their items.
  const members = new Map([...new Set([all, ...series.map(({ items }) => items)])].map((items) => {
    const own = new Map(groups.map((group) => [group, [] as Item[]]));
    for (const item of items) for (const group of groupsOf(item)) own.get(group)!.push(item);
    return [items, own];
  }));
  const estimates = groups.map((group) => series.map((one) => estimateOf(one, members.get(one.items)!.get(group)!)));
  const formatOf = ({ measure, isRate }: Series, fewer = 0) => (value: number) =>
    isRate ? percent(value) : fixed(value, decimalsFor(measure) - fewer);
  const ends = estimates.flatMap(([first]) => first ? first.ci ?? [first.value] : []);
  const scale: Interval = [Math.min(0, ...ends), Math.max(series[0].isRate ? 1 : 1e-9, ...ends)];
  const isAlone = series.length === 1;
  const rows = groups.map(({ title, conditions }, g) => [
    filterLink(clipped(title, 60), conditions),
    ...isAlone ? [estimates[g][0] && intervalBar(estimates[g][0].value, estimates[g][0].ci, scale)] : [],
    countIds(members.get(all)!.get(groups[g])!),
    ...estimates[g].map((estimate, s) => {
      const format = formatOf(series[s]);
      return estimate &&
        markup`${format(estimate.value)}<small class="under">${range(estimate.ci, formatOf(series[s], 1))}</small>`;
    }),
  ]);
  return grid([field.name, ...isAlone ? [""] : [], "Ids", ...series.map(({ title }) => title)], rows, isAlone ? 2 : 1);
}
