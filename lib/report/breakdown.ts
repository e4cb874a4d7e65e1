import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { truncate } from "../base/text.ts";
import { selectGroup } from "../stats/compare/groups.ts";
import type { Leaderboard } from "../stats/compare/leaderboard.ts";
import { compareGroups } from "../stats/fields.ts";
import { decimalsFor, fixed, measureTitle, percent, range } from "../stats/formats/numbers.ts";
import type { Item, Kind, LoadedRun, PaperScore } from "../stats/kind.ts";
import { meanScores } from "../stats/latex/scores.ts";
import type { Interval } from "../stats/math/proportion.ts";
import { sampleOf } from "../stats/per-id.ts";
import { intervalBar } from "./charts.ts";
import type { Field } from "./fields.ts";
import { condition } from "./filter.ts";
import { filterLink } from "./item-table.ts";
import { block, type Content, grid, markup, note, type Tab, tabsIfSeveral } from "./parts.ts";
import { catchRefusal } from "./section.ts";

/** A text field with more values than this is broken down by its most common ones. */
const MAX_GROUPS = 30;
/** A numeric field with more values than this is broken down by its quartiles. */
const MAX_NUMBERS = 10;

interface Group {
  title: string;
  /** The filter that lists the group's items. */
  conditions: string[];
  /** An item whose field is a list can be in several groups. */
  contains(item: Item): boolean;
}

/** Returns a system's means from the function that the LaTeX tables use, with intervals cut off at the scale's ends. */
export function boundedMeans(kind: Kind, board: Leaderboard, system: number): PaperScore[] {
  return meanScores(kind, board, system).map((score) => {
    const { span, statistic, values } = board.measures.find(({ name }) => name === score.name)!;
    // A judge's scale can start anywhere, and a statistic such as kappa can be negative.
    const startsAtZero = !statistic && [1, 100].includes(span) &&
      values[system].every((value) => !value || value > 0 && value <= span);
    const { ci } = score.estimate;
    if (!ci || !startsAtZero) return score;
    return { ...score, estimate: { ...score.estimate, ci: [Math.max(0, ci[0]), Math.min(span, ci[1])] } };
  });
}

/** Shows a run's measures for each value of each field. Returns nothing if no field divides the run's items. */
export function breakdownBlock(
  kind: Kind,
  run: LoadedRun,
  { key, fields, leaderboard }: { key: string; fields: Field[]; leaderboard(): Leaderboard },
): Content {
  const groupings = fields.map((field) => ({ field, ...findGroups(field, run.items) }))
    .filter(({ field, groups }) => groups.length > (field.isGroup ? 0 : 1));
  if (groupings.length === 0) return null;
  const board = catchRefusal(leaderboard);
  if (board instanceof ValidationError) return block("Breakdown", null, `Not available: ${board.message}`);
  if (board.measures.length === 0) return null;
  const panels = groupings.map(({ field, groups, omitted }): Tab => [field.name, [
    groupTable(kind, board, field, groups, run.items),
    omitted > 0 && note(`${omitted} rarer values are left out.`),
  ]]);
  const lead = ["Means by field, with 95% intervals. Choose a value to list its items. ", board.modeNote];
  return block("Breakdown", lead, tabsIfSeveral(`${key}-by`, "Fields", panels));
}

/** Returns a field's groups, and the number of rare values that got no group. */
function findGroups({ name, isGroup, valueOf }: Field, items: readonly Item[]): { groups: Group[]; omitted: number } {
  const entries = items.flatMap((item) => [valueOf(item)].flat().map((value) => ({ id: sampleOf(item), value })));
  const counts = [...groupBy(entries, ({ value }) => value)].map(([value, same]) => ({ value, ids: countIds(same) }));
  const valueGroup = (value: string | number | null): Group => ({
    title: `${value ?? "(none)"}`,
    conditions: [condition(name, value)],
    contains(item) {
      const actual = valueOf(item);
      return Array.isArray(actual) ? actual.includes(value) : actual === value;
    },
  });

  const numbers = entries.map(({ value }) => value).filter((value) => typeof value === "number").sort((a, b) => a - b);
  if (numbers.length > 0 && counts.length > MAX_NUMBERS) {
    const starts = [...new Set([0, 1, 2, 3].map((quarter) => numbers[Math.floor(quarter * numbers.length / 4)]))];
    const groups = starts.map((low, i): Group => {
      const high = starts[i + 1] ?? Infinity;
      return {
        title: high < Infinity ? `${low} to under ${high}` : `${low} and over`,
        conditions: [condition(name, low, ">="), ...high < Infinity ? [condition(name, high, "<")] : []],
        contains: (item) => valueOf(item) !== null && Number(valueOf(item)) >= low && Number(valueOf(item)) < high,
      };
    });
    return { groups: numbers.length < entries.length ? [...groups, valueGroup(null)] : groups, omitted: 0 };
  }

  // A field that is different for every id, such as a URL, makes no useful groups.
  const isUnique = counts.length > 3 && counts.every(({ value, ids }) => value === null || ids === 1);
  if (isUnique && !isGroup) return { groups: [], omitted: counts.length };
  const common = counts.sort((a, b) => b.ids - a.ids).slice(0, isGroup ? Infinity : MAX_GROUPS)
    .map(({ value }) => value)
    .sort((a, b) => Number(a === null) - Number(b === null) || Number(a) - Number(b) || compareGroups(`${a}`, `${b}`));
  return { groups: common.map(valueGroup), omitted: counts.length - common.length };
}

function countIds(items: readonly Item[]): number {
  return new Set(items.map(sampleOf)).size;
}

/** Returns a table with a row for each group, and a column for each measure of each system. */
function groupTable(kind: Kind, board: Leaderboard, field: Field, groups: Group[], items: readonly Item[]): Content {
  const { systems, measures } = board;
  const columns = measures.flatMap((measure) =>
    systems.map(({ name }, system) => {
      const title = systems.length > 1 ? `${name}: ${measureTitle(measure)}` : measureTitle(measure);
      const format = (value: number) => measure.isShare ? percent(value) : fixed(value, decimalsFor(measure));
      return { title, system, name: measure.name, format };
    })
  );
  const estimates = groups.map(({ title, contains }) => {
    const places = systems.map(({ run }) => [...run.items.keys()].filter((i) => contains(run.items[i])));
    const groupBoard = { ...board, ...selectGroup(board, { group: title, places }) };
    const means = systems.map((_, system) => boundedMeans(kind, groupBoard, system));
    return columns.map(({ system, name }) => means[system].find((mean) => mean.name === name)?.estimate);
  });

  // A table with a single column of figures has room to draw them too.
  const hasBars = columns.length === 1;
  const ends = estimates.flatMap(([estimate]) => estimate ? estimate.ci ?? [estimate.value] : []);
  const scale: Interval = [Math.min(0, ...ends), Math.max(measures[0].isShare ? 1 : 1e-9, ...ends)];
  const rows = groups.map(({ title, conditions, contains }, g) => {
    const [first] = estimates[g];
    const figures = columns.map(({ format }, c) => {
      const estimate = estimates[g][c];
      return estimate && markup`${format(estimate.value)}<small class="under">${range(estimate.ci, format)}</small>`;
    });
    const bars = hasBars ? [first && intervalBar(first.value, first.ci, scale)] : [];
    return [filterLink(truncate(title, 60), conditions), ...bars, countIds(items.filter(contains)), ...figures];
  });
  return grid([field.name, ...hasBars ? [""] : [], "Ids", ...columns.map(({ title }) => title)], rows, hasBars ? 2 : 1);
}
