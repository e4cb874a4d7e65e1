import { nameSome } from "../base/text.ts";
import { ALPHA, type ComparisonOf, type Difference, findingOf } from "../stats/compare/compare-runs.ts";
import { notesOf } from "../stats/compare/leaderboard.ts";
import { layoutOf, leaderboard, pValue, sharedMeanNotes, signed, withGroups } from "../stats/compare/tables.ts";
import { groupName } from "../stats/fields.ts";
import { decimalsFor, intervalOf, measureTitle, range } from "../stats/formats/numbers.ts";
import type { Details } from "./details.ts";
import type { Field } from "./fields.ts";
import { condition, filterLink } from "./item-table.ts";
import {
  badge,
  block,
  type Content,
  grid,
  intervalBar,
  markup,
  notices,
  plainTable,
  tabs,
  tiles,
  type Tone,
} from "./parts.ts";
import { sideBySide } from "./side-by-side.ts";
import type { ReportedKind } from "./section.ts";

/**
 * Runs side by side: a leaderboard, then the first against each other, overall, by group and id by id.
 *
 * @param fields those of the first run
 */
export function comparisonSection(
  kind: ReportedKind,
  comparison: ComparisonOf,
  key: string,
  { details, fields }: { details: Details; fields: Field[] },
): Content {
  const { systems: [first, ...others], groups, groupBy, modeNote } = comparison;
  const panels = others.map(({ name }, i): [Content, Content] => {
    const own = comparison.differences.filter(({ b }) => b === name);
    return [`${name} against ${first.name}`, [
      block(
        "Differences",
        `${name} minus ${first.name} on shared ids, with 95% intervals. A finding needs a Holm-corrected p under ${ALPHA}.`,
        [findings(comparison, name, own), differenceGrid(comparison, own)],
      ),
      groups && block(
        `Differences by ${groupBy}`,
        "The same within each group, with a finding in colour. The groups' p-values are corrected together.",
        groupGrid(comparison, name, fields.find(({ isGroup }) => isGroup)?.name ?? "group"),
      ),
      sideBySide(kind, comparison, i + 1, details, fields),
    ]];
  });
  const layout = layoutOf(comparison);
  return [
    notices([...comparison.caveats, ...sharedMeanNotes(comparison)]),
    block(
      "Leaderboard",
      [
        "Means over each run's own ids, in order of mean rank. ",
        [modeNote ?? [], notesOf(comparison)].flat().join(" "),
      ],
      plainTable(withGroups(comparison, (group) => leaderboard(comparison, undefined, layout, group))),
    ),
    panels.length > 1 ? tabs(key, "Pairs", panels) : panels[0][1],
  ];
}

/** The answer at a glance, where there are several measures with a better direction. */
function findings({ measures }: ComparisonOf, name: string, differences: Difference[]): Content {
  const tile = (label: string, finding: string | null, tone: Tone): [string, Content, Content, Tone?] => {
    const metrics = differences.filter((row) => findingOf(row, measures) === finding).map(({ metric }) => metric);
    const detail = finding && metrics.length > 0 ? nameSome(metrics, 4) : `of ${differences.length} measures`;
    return [label, metrics.length, detail, metrics.length > 0 ? tone : undefined];
  };
  return measures.length > 1 && measures.every(({ better }) => better) && tiles([
    tile(`${name} is better on`, "better", "good"),
    tile(`${name} is worse on`, "worse", "bad"),
    tile("No clear difference on", null, "plain"),
  ]);
}

function differenceGrid({ measures }: ComparisonOf, differences: Difference[]): Content {
  const measureOf = ({ metric }: Difference) => measures.find(({ name }) => name === metric)!;
  const reach = Math.max(
    1e-9,
    ...differences.flatMap((d) => [d.ci_low, d.ci_high].map((end) => Math.abs(end ?? d.diff) / measureOf(d).span)),
  );
  const rows = differences.map((row) => {
    const measure = measureOf(row);
    const ci = intervalOf(row);
    const finding = findingOf(row, measures);
    const tone = toneOf(finding);
    const amount = (value: number) => signed(value, decimalsFor(measure)).text;
    return [
      measureTitle(measure),
      intervalBar(row.diff / measure.span, ci && [ci[0] / measure.span, ci[1] / measure.span], [-reach, reach], tone),
      finding && badge(finding, tone),
      amount(row.diff),
      range(ci, amount),
      pValue(row.p_holm).text,
      row.n,
    ];
  });
  return grid(["Metric", "", "Finding", "Difference", "95% CI", "p (Holm)", "n"], rows, 3);
}

function toneOf(finding: string | null): Tone {
  return finding === "better" ? "good" : finding === "worse" ? "bad" : "plain";
}

/** A row a group and a column a measure. */
function groupGrid({ measures, groups = [] }: ComparisonOf, name: string, field: string): Content {
  const rows = groups.map(({ group, differences }) => {
    const own = differences.filter(({ b }) => b === name);
    const cells = measures.map((measure) => {
      const row = own.find(({ metric }) => metric === measure.name);
      if (!row) return null;
      const [finding, amount] = [findingOf(row, measures), (value: number) => signed(value, decimalsFor(measure)).text];
      return markup`<span title="p (Holm): ${pValue(row.p_holm).text}">${
        finding ? badge(`${amount(row.diff)} ${finding}`, toneOf(finding)) : amount(row.diff)
      }</span><small class="under">${range(intervalOf(row), amount)}</small>`;
    });
    return [filterLink(groupName(group), [condition(field, group)]), Math.max(0, ...own.map(({ n }) => n)), ...cells];
  });
  return grid([field, "n", ...measures.map(measureTitle)], rows);
}
