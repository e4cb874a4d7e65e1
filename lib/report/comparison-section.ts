import { ValidationError } from "../base/errors.ts";
import type { Reporter } from "../base/reporter.ts";
import { listNames } from "../base/text.ts";
import type { ComparisonOf, Difference, ResampleOptions } from "../stats/compare/compare-runs.ts";
import { ALPHA, compareSystems, describeFinding, splitIntoSystems } from "../stats/compare/compare-runs.ts";
import { leaderboardNotes } from "../stats/compare/leaderboard.ts";
import {
  leaderboardLayout,
  leaderboardTable,
  NO_CLEAR_DIFFERENCE,
  pValue,
  sharedMeanNotes,
} from "../stats/compare/tables.ts";
import { withGroups } from "../stats/compare/tables.ts";
import { groupName } from "../stats/fields.ts";
import { decimalsFor, intervalOf, measureTitle, range, signed } from "../stats/formats/numbers.ts";
import type { LoadedRun } from "../stats/kind.ts";
import { intervalBar } from "./charts.ts";
import type { Details } from "./details.ts";
import type { Field } from "./fields.ts";
import { condition } from "./filter.ts";
import { filterLink } from "./item-table.ts";
import type { Content, Tab, Tile, Tone } from "./parts.ts";
import { badge, block, grid, markup, notices, statsTable, tabsIfSeveral, tiles } from "./parts.ts";
import { costPlotBlock, roundsBlock } from "./rounds.ts";
import { catchRefusal, type ReportedKind } from "./section.ts";
import { sideBySide } from "./side-by-side.ts";

interface ComparisonContext {
  kinds: readonly ReportedKind[];
  details: Details;
  fieldsByRun: ReadonlyMap<LoadedRun, Field[]>;
  options: ResampleOptions & { reporter?: Reporter };
}

/**
 * Compares runs of one kind. If `stats compare` would refuse them as a whole, for example because one has another
 * preset, each set of comparable runs gets a section. If no two are comparable, the only section gives the reason.
 */
export function comparisonSections(
  kind: ReportedKind,
  runs: LoadedRun[],
  { kinds, details, fieldsByRun, options }: ComparisonContext,
): { content: Content; isRefused?: boolean }[] {
  if (splitIntoSystems(runs).length < 2) return [];
  const compare = (selected: LoadedRun[], overrides?: ResampleOptions) =>
    catchRefusal(() => {
      const labels = labelsFor(kind, selected, options.labels);
      const judges = kind.figure && options.judges;
      return compareSystems(kinds, selected, { ...options, labels, judges, baseline: true, ...overrides });
    });
  const section = (selected: LoadedRun[], comparison: ComparisonOf) => {
    const key = `compare-${kind.name}${runs.indexOf(selected[0]) || ""}`;
    return comparisonContent(kind, comparison, key, details, fieldsByRun.get(selected[0])!);
  };
  const whole = compare(runs);
  if (!(whole instanceof ValidationError)) return [{ content: section(runs, whole) }];

  const sets: LoadedRun[][] = [];
  for (const run of runs) {
    // This only asks whether the comparison is allowed, so a few resamples are enough.
    const set = sets.find((members) => !(compare([...members, run], { resamples: 10 }) instanceof ValidationError));
    if (set) set.push(run);
    else sets.push([run]);
  }
  const sections = sets.flatMap((set) => {
    const comparison = compare(set);
    if (comparison instanceof ValidationError) return [];
    const others = runs.filter((run) => !set.includes(run)).map(({ name }) => name);
    const warning = notices([`This comparison leaves out ${listNames(others)}: ${whole.message}`]);
    return { content: [warning, section(set, comparison)] };
  });
  options.reporter?.log("warn", `${sections.length > 0 ? "some" : "the"} runs are not compared: ${whole.message}`);
  if (sections.length > 0) return sections;
  return [{ content: notices([`These runs are not compared: ${whole.message}`]), isRefused: true }];
}

/** Picks the labels that name a row in the comparison of these runs, since a report may hold other runs too. */
export function labelsFor(kind: ReportedKind, runs: LoadedRun[], labels: ResampleOptions["labels"] = {}) {
  const systems = kind.systems?.(runs, {}) ?? splitIntoSystems(runs);
  const isRow = (key: string) =>
    systems.some(({ name, run }) => key === name || name === run.name && key === run.namedAs);
  return Object.fromEntries(Object.entries(labels).filter(([key]) => isRow(key)));
}

/** Shows a leaderboard, and then each system against the first: overall, by group and id by id. */
function comparisonContent(
  kind: ReportedKind,
  comparison: ComparisonOf,
  key: string,
  details: Details,
  fields: Field[],
): Content {
  const { systems: [baseline, ...others], groups, groupBy, modeNote } = comparison;
  const panels = others.map(({ name }, i): Tab => [`${name} against ${baseline.name}`, [
    block(
      "Differences",
      `${name} minus ${baseline.name} on the ids that both have, with 95% intervals. ` +
        `A finding needs a Holm-corrected p under ${ALPHA}.`,
      [findingTiles(comparison, name), missingNotice(comparison, i + 1), differenceGrid(comparison, name)],
    ),
    groups && block(
      `Differences by ${groupBy}`,
      "The differences within each group, with findings in colour. The groups' p-values are corrected together.",
      groupGrid(comparison, name, fields.find(({ isGroup }) => isGroup)?.name ?? "group"),
    ),
    sideBySide(kind, comparison, i + 1, details, fields),
  ]]);
  const layout = leaderboardLayout(comparison);
  const table = withGroups(comparison, (group) => leaderboardTable(comparison, undefined, layout, group));
  const legend = `The best is in bold, and * marks a significant difference from ${baseline.name}.`;
  const lead = ["Each run's means, in order of mean rank.", legend, modeNote ?? [], leaderboardNotes(comparison)];
  return [
    notices([...comparison.caveats, ...sharedMeanNotes(comparison)]),
    block("Leaderboard", lead.flat().join(" "), statsTable(table)),
    kind.atRound && costPlotBlock(comparison, comparison.rounds, key),
    roundsBlock(comparison.rounds),
    tabsIfSeveral(key, "Pairs", panels),
  ];
}

/** Counts the measures on which a system is better and worse, if there are several and each has a better direction. */
function findingTiles({ measures, differences }: ComparisonOf, name: string): Content {
  const rows = differences.filter(({ b }) => b === name);
  const tile = (label: string, finding: string | null): Tile => {
    const metrics = rows.filter((row) => describeFinding(row, measures) === finding).map(({ metric }) => metric);
    const detail = `of ${rows.length} measures` + (finding && metrics.length > 0 ? `: ${listNames(metrics, 4)}` : "");
    return [label, metrics.length, detail, metrics.length > 0 ? findingTone(finding) : undefined];
  };
  return measures.length > 1 && measures.every(({ better }) => better) && tiles([
    tile(`${name} is better on`, "better"),
    tile(`${name} is worse on`, "worse"),
    tile("No clear difference on", null),
  ]);
}

/** Says how a pair's missing predictions are counted, because that alone can produce a finding. */
function missingNotice({ systems, counts, mode, modeNote }: ComparisonOf, system: number): Content {
  const missing = [0, system].filter((i) => counts[i].missing > 0)
    .map((i) => `${counts[i].missing} in ${systems[i].name}`);
  const hint = mode === "raw" ? "" : " To compare only the predictions that exist, pass --mode raw.";
  return modeNote && missing.length > 0 &&
    notices([`These findings use --mode ${mode}. ${modeNote} Missing: ${missing.join(", ")}.${hint}`]);
}

function differenceGrid({ measures, differences }: ComparisonOf, name: string): Content {
  const rows = differences.filter(({ b }) => b === name);
  const findMeasure = ({ metric }: Difference) => measures.find((measure) => measure.name === metric)!;
  // All the bars share a scale, on which a difference is a share of its measure's range.
  const ends = rows.flatMap((row) => (intervalOf(row) ?? [row.diff]).map((end) => end / findMeasure(row).span));
  const reach = Math.max(1e-9, ...ends.map(Math.abs));
  const cells = rows.map((row) => {
    const measure = findMeasure(row);
    const finding = describeFinding(row, measures);
    const format = (value: number) => signed(value, decimalsFor(measure)).text;
    return [
      measureTitle(measure),
      intervalBar(row.diff, intervalOf(row), [-reach * measure.span, reach * measure.span], findingTone(finding)),
      finding ? badge(finding, findingTone(finding)) : markup`<small>${NO_CLEAR_DIFFERENCE}</small>`,
      format(row.diff),
      range(intervalOf(row), format),
      pValue(row.p_holm).text,
      row.n,
    ];
  });
  return grid(["Metric", "", "Finding", "Difference", "95% CI", "p (Holm)", "n"], cells, 3);
}

function findingTone(finding: string | null): Tone {
  if (finding === "better") return "good";
  return finding === "worse" ? "bad" : "plain";
}

/** Returns a table with a row for each group and a column for each measure. */
function groupGrid({ measures, groups = [] }: ComparisonOf, name: string, field: string): Content {
  const cells = groups.map(({ group, differences }) => {
    const rows = differences.filter(({ b }) => b === name);
    const figures = measures.map((measure) => {
      const row = rows.find(({ metric }) => metric === measure.name);
      if (!row) return null;
      const finding = describeFinding(row, measures);
      const format = (value: number) => signed(value, decimalsFor(measure)).text;
      const amount = finding ? badge(`${format(row.diff)} ${finding}`, findingTone(finding)) : format(row.diff);
      return markup`<span title="p (Holm): ${pValue(row.p_holm).text}">${amount}</span>
        <small class="under">${range(intervalOf(row), format)}</small>`;
    });
    const link = filterLink(groupName(group), [condition(field, group)]);
    return [link, Math.max(0, ...rows.map(({ n }) => n)), ...figures];
  });
  return grid([field, "n", ...measures.map(measureTitle)], cells);
}
