import { groupBy } from "../base/group-by.ts";
import { type ComparisonOf, valuesById } from "../stats/compare/compare-runs.ts";
import { signed } from "../stats/compare/tables.ts";
import { decimalsFor, fixed, measureTitle } from "../stats/formats/numbers.ts";
import type { Item } from "../stats/kind.ts";
import { mean } from "../stats/math/describe.ts";
import { sampleOf } from "../stats/per-id.ts";
import type { Details } from "./details.ts";
import { type Field, fieldCells, fieldColumns, fieldValuesOf } from "./fields.ts";
import { type Column, condition, exact, figureCell, itemTable, listable, type Row, textCell } from "./item-table.ts";
import { badge, block, type Content, markup } from "./parts.ts";
import type { ReportedKind } from "./section.ts";

function partsOf(item: Item): readonly Item[] {
  return item.calls ?? [item];
}

/** The first system against the one at `index`, a row for each id that both have. */
export function sideBySide(
  kind: ReportedKind,
  { systems, measures: all, modeNote }: ComparisonOf,
  index: number,
  details: Details,
  fields: Field[],
): Content {
  // A figure such as F1 has no value for one id.
  const measures = all.filter(({ statistic }) => !statistic);
  if (measures.length === 0) return null;
  const pair = [0, index];
  const [a, b] = pair.map((i) => systems[i].name);
  const items = systems.map(({ run }) => groupBy<Item, string>(run.items, sampleOf));
  const byId = measures.map((measure) => pair.map((i) => valuesById(systems[i], measure.values[i])));
  const shared = [...items[0].keys()].filter((id) => items[index].has(id)).map((id) => {
    const values = byId.map((sides) => sides.map((side) => side.get(id) ?? null));
    const diffs = values.map(([first, other]) => first === null || other === null ? null : other - first);
    const gains = measures.map(({ better, span }, m) =>
      (diffs[m] ?? 0) / span * (better === "higher" ? 1 : better ? -1 : 0)
    );
    return { id, values, diffs, gains, lacks: pair.flatMap((i) => lacksOf(kind, items[i].get(id)!, systems[i].name)) };
  });

  const wanted = kind.report.pictureColumns(systems[0].run, systems[index].run);
  const pictures = wanted.flatMap(({ shared, from, to }) =>
    (shared ? [0] : pair).map((system) => ({ title: shared ?? systems[system].name, system, from, to }))
  );
  const columns: Column[] = [
    { title: "Id", kind: "text" },
    ...pictures.map(({ title }): Column => ({ title, kind: "pictures" })),
    { title: "Status", kind: "text" },
    ...fieldColumns(fields),
    ...measures.map(({ name }, m): Column => ({
      title: measureTitle(measures[m]),
      kind: "figure",
      name,
      metric: name,
      also: { title: "change", name: `${name}.change` },
    })),
  ];
  const listed = listable(shared, ({ gains, lacks }) => lacks.length + mean(gains.map(Math.abs)));
  const rows = listed.map(({ id, values, diffs, gains, lacks }): Row => {
    const gain = mean(gains);
    const outcome = gain > 0 ? "better" : gain < 0 ? "worse" : diffs.some(Boolean) ? "differs" : "the same";
    const [first] = items[0].get(id)!;
    const figures = measures.flatMap(({ name }, m) =>
      [
        [`${a}.${name}`, values[m][0]],
        [`${b}.${name}`, values[m][1]],
        [`${name}.change`, diffs[m]],
      ] as const
    );
    return {
      status: lacks.map(({ status, name }) => `${status} in ${name}`).join(", ") || outcome,
      cells: [
        textCell(details.opener(id, items.flatMap((own) => own.get(id) ?? []).flatMap(partsOf))),
        ...pictures.map(({ system, from, to }) =>
          textCell(details.thumbnails(partsOf(items[system].get(id)![0])[0]).slice(from, to), "pictures")
        ),
        textCell(
          lacks.length > 0
            ? lacks.map(({ status, name, share }) => [
              badge(`${share}${status} in ${name}`, status === "failed" ? "bad" : "warn"),
              " ",
            ])
            : badge(outcome, gain > 0 ? "good" : gain < 0 ? "bad" : "plain"),
        ),
        ...fieldCells(fields, first),
        ...measures.map((measure, m) => {
          const [value, diff, places] = [values[m][1], diffs[m], decimalsFor(measure)];
          const text = markup`${fixed(value, places)}<small class="under">${
            diff !== null && signed(diff, places).text
          }</small>`;
          // A difference from a value that stands in for a missing one is no finding about the pictures.
          return lacks.length > 0 ? figureCell(value, markup`<i>${text}</i>`) : figureCell(value, text, 4 * gains[m]);
        }),
      ],
      fields: {
        ...fieldValuesOf(fields, first),
        ...Object.fromEntries(figures.map(([name, value]) => [name, value === null ? null : exact(value)])),
      },
    };
  });

  const { name, span } = measures.find(({ span }) => span === 1) ?? measures[0];
  const code = (field: string, bound: number) => markup`<code>${condition(field, bound, "<")}</code>`;
  const lead = [
    markup`Each cell has the value of ${b}, over its change from ${a}. Green is where ${b} does better, and the status weighs all
      the columns alike. In the filter, ${code(name, span / 2)} tests that value, ${
      code(`${name}.change`, 0)
    } the change, and
      ${code(`${a}.${name}`, span / 2)} the value of ${a}. `,
    listed.some(({ lacks }) => lacks.length > 0) && ["A row that lacks a result is in italics. ", modeNote],
  ];
  return block("Side by side", lead, itemTable(columns, rows, shared.length, condition(name, span / 2, "<")));
}

/** Which of an id's results in one system are missing or failed, with their share if not all are. */
function lacksOf(kind: ReportedKind, own: readonly Item[], name: string) {
  return (["missing", "failed"] as const).flatMap((status) => {
    const count = own.filter((item) => kind.status(item) === status).length;
    return count > 0 ? { status, name, share: count < own.length ? `${count} of ${own.length} ` : "" } : [];
  });
}
