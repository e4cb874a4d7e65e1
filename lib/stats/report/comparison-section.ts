import { groupBy } from "../../base/group-by.ts";
import { nameSome } from "../../base/text.ts";
import { ALPHA, type ComparisonOf, type Difference, findingOf, valuesById } from "../compare/compare-runs.ts";
import { leaderboard, pValue, signed } from "../compare/render-comparison.ts";
import { decimalsFor, fixed, measureTitle, range } from "../formats/numbers.ts";
import type { Item, Kind } from "../kind.ts";
import { mean } from "../math/describe.ts";
import type { Interval } from "../math/proportion.ts";
import type { Context } from "./details.ts";
import { type Column, figureCell, itemTable, listable, textCell } from "./item-table.ts";
import { badge, block, type Content, grid, intervalBar, notices, plainTable, tabs, tiles, type Tone } from "./parts.ts";

/** Runs side by side: a leaderboard, then the first against each other, overall and id by id. */
export function comparisonSection(kind: Kind, comparison: ComparisonOf, key: string, context: Context): Content {
  const [first, ...others] = comparison.entrants;
  const panels = others.map(({ name }, i): [Content, Content] => {
    const own = comparison.differences.filter(({ b }) => b === name);
    return [`${name} against ${first.name}`, [
      block(
        "Differences",
        `${name} minus ${first.name} on shared ids, with 95% intervals. A finding needs a Holm-corrected p under ${ALPHA}.`,
        [findings(comparison, name, own), differenceGrid(comparison, own)],
      ),
      block(
        "Side by side",
        `${name} minus ${first.name}, id by id. Green is where ${name} does better. Choose an id to see it in every run.`,
        sideBySide(kind, comparison, i + 1, context),
      ),
    ]];
  });
  const lead = [
    "Means over each run's own ids, in order of mean rank. ",
    comparison.modeNote,
  ];
  return [
    notices(comparison.caveats),
    block("Leaderboard", lead, plainTable(leaderboard(comparison))),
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
    const ci: Interval | null = row.ci_low === null || row.ci_high === null ? null : [row.ci_low, row.ci_high];
    const finding = findingOf(row, measures);
    const tone = finding === "better" ? "good" : finding === "worse" ? "bad" : "plain";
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
  return grid(["Metric", "", "Finding", "Difference", "95% interval", "p (Holm)", "n"], rows, 3);
}

function partsOf(item: Item): readonly Item[] {
  return item.calls ?? [item];
}

/** The first system against the one at `index`, a row for each id that both have. */
function sideBySide(kind: Kind, { entrants, measures }: ComparisonOf, index: number, { details }: Context): Content {
  const items = entrants.map(({ run }) => groupBy<Item, string>(run.items, ({ id }) => id));
  const values = measures.map((measure) => [0, index].map((i) => valuesById(entrants[i], measure.values[i])));
  const shared = [...items[0].keys()].filter((id) => items[index].has(id)).map((id) => {
    const diffs = values.map(([a, b]) => a.has(id) && b.has(id) ? b.get(id)! - a.get(id)! : null);
    const gains = measures.map(({ better, span }, m) =>
      (diffs[m] ?? 0) / span * (better === "higher" ? 1 : better ? -1 : 0)
    );
    return { id, diffs, gains };
  });
  // With one measure there is room for both of its values.
  const sides = measures.length === 1 ? [0, index] : [];
  const wanted = kind.pictureColumnsOf?.(entrants[0].run, entrants[index].run) ?? kind.pictureColumns;
  const pictures = wanted.flatMap(({ shared, from, to }) =>
    (shared ? [0] : [0, index]).map((system) => ({ title: shared ?? entrants[system].name, system, from, to }))
  );
  const columns: Column[] = [
    { title: "Id", kind: "text" },
    ...pictures.map(({ title }): Column => ({ title, kind: "pictures" })),
    ...sides.map((i): Column => ({ title: `${measures[0].name} of ${entrants[i].name}`, kind: "figure" })),
    ...measures.map((measure): Column => ({
      title: sides.length > 0 ? "Difference" : measureTitle(measure),
      kind: "figure",
      example: measure.span === 1,
    })),
  ];
  const rows = listable(shared, ({ gains }) => mean(gains.map(Math.abs))).map(({ id, diffs, gains }) => ({
    status: mean(gains) > 0 ? "better on the whole" : mean(gains) < 0 ? "worse on the whole" : "the same",
    cells: [
      textCell(details.opener(id, items.flatMap((own) => own.get(id) ?? []).flatMap(partsOf))),
      ...pictures.map(({ system, from, to }) =>
        textCell(details.thumbnails(partsOf(items[system].get(id)![0])[0]).slice(from, to), "pictures")
      ),
      ...sides.map((_, side) => values[0][side].get(id) ?? null).map((value) => figureCell(value, fixed(value, 2))),
      ...diffs.map((diff, m) => figureCell(diff, signed(diff ?? 0, decimalsFor(measures[m])).text, 4 * gains[m])),
    ],
  }));
  return itemTable(columns, rows, shared.length);
}
