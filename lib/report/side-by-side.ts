import { groupBy } from "../base/group-by.ts";
import { type ComparisonOf, valuesById } from "../stats/compare/compare-runs.ts";
import { decimalsFor, fixed, measureTitle, signed } from "../stats/formats/numbers.ts";
import type { Item } from "../stats/kind.ts";
import { mean } from "../stats/math/describe.ts";
import { sampleOf } from "../stats/per-id.ts";
import type { Details } from "./details.ts";
import { type Field, fieldColumns, fieldValues } from "./fields.ts";
import { condition } from "./filter.ts";
import { type Column, itemTable, roundNoise, selectRows } from "./item-table.ts";
import { badge, block, type Content, markup, type Tone } from "./parts.ts";
import type { ReportedKind } from "./section.ts";

/** An id with several candidates or replies shows the thumbnails of this many. */
const MAX_THUMBNAIL_RESULTS = 3;
const DIRECTIONS = { higher: 1, lower: -1 };

/** One id in both systems. */
interface Row {
  id: string;
  /** The id's first result in the baseline, which has its fields. */
  item: Item;
  /** For each measure. `gain` is the change as a share of the measure's range, and is positive if it is for the better. */
  scores: { before: number | null; after: number | null; change: number | null; gain: number }[];
  /** Whether some of the id's results are missing or ended in an error, or the id has no value. */
  isIncomplete: boolean;
  statuses: { text: string; tone: Tone; filterValues: string[] }[];
}

const callsOf = (item: Item) => item.calls ?? [item];

/** Returns a table of the first system against the one at `index`, with a row for each id that both have. */
export function sideBySide(
  kind: ReportedKind,
  comparison: ComparisonOf,
  index: number,
  details: Details,
  fields: Field[],
): Content {
  const { systems, modeNote } = comparison;
  // A statistic such as F1 has no value for a single id.
  const measures = comparison.measures.filter(({ statistic }) => !statistic);
  // A judge's failures say nothing about the images, so their rate has no part in a row's status.
  const isWeighed = measures.map(({ isRequired, isSecondary }) => !(isRequired && isSecondary));
  if (!isWeighed.includes(true)) return null;
  const pair = [0, index];
  const [a, b] = pair.map((i) => systems[i].name);
  const itemsById = systems.map(({ run }) => groupBy<Item, string>(run.items, sampleOf));
  const values = measures.map((measure) => pair.map((i) => valuesById(systems[i], measure.values[i])));
  const allRows = [...itemsById[0]].filter(([id]) => itemsById[index].has(id)).map(([id, [item]]): Row => {
    const scores = measures.map(({ better, span }, m) => {
      const [before, after] = values[m].map((byId) => byId.get(id) ?? null);
      const change = before === null || after === null ? null : after - before;
      return { before, after, change, gain: better ? (change ?? 0) / span * DIRECTIONS[better] : 0 };
    });
    const weighed = scores.filter((_, m) => isWeighed[m]);
    const gaps = pair.flatMap((i): Row["statuses"] => {
      const absent = gapStatuses(kind, itemsById[i].get(id)!, systems[i].name);
      const hasValue = weighed.some(({ before, after }) => (i === 0 ? before : after) !== null);
      const text = `no value in ${systems[i].name}`;
      return absent.length > 0 || hasValue ? absent : [{ text, tone: "warn", filterValues: ["no value", text] }];
    });
    return {
      id,
      item,
      scores,
      isIncomplete: gaps.length > 0,
      statuses: gaps.length > 0 ? gaps : [changeStatus(weighed)],
    };
  });
  const rows = selectRows(
    allRows,
    (row) => Number(row.isIncomplete) + mean(row.scores.map(({ gain }) => Math.abs(gain))),
  );

  // The dialog shows every system, and compares the first image with the last.
  const dialogOrder = [...itemsById.filter((_, i) => i !== index), itemsById[index]];
  const opener = ({ id }: Row) =>
    details.opener(id, dialogOrder.flatMap((byId) => byId.get(id) ?? []).flatMap(callsOf));
  const imageColumns = kind.report.imageColumns(systems[0].run, systems[index].run).flatMap(({ shared, from, to }) =>
    (shared ? [0] : pair).map((system): Column<Row> => ({
      title: shared ?? systems[system].name,
      style: "images",
      content({ id }) {
        const results = itemsById[system].get(id)!.slice(0, shared ? 1 : MAX_THUMBNAIL_RESULTS);
        const thumbnails = results.flatMap((result) => details.thumbnails(callsOf(result)[0]).slice(from, to));
        return [...new Map(thumbnails.map((image) => [image.html, image])).values()];
      },
    }))
  );
  const scoreColumns = measures.map((measure, m): Column<Row> => ({
    title: measureTitle(measure),
    name: measure.name,
    metric: measure.name,
    secondField: { title: "change", name: `${measure.name}.change` },
    figure({ scores: { [m]: { after, change, gain } }, isIncomplete }) {
      const changeText = change !== null && signed(change, decimalsFor(measure)).text;
      const text = markup`${fixed(after, decimalsFor(measure))}<small class="under">${changeText}</small>`;
      // A change that comes from filling in a missing result says nothing about the images, so it is not coloured.
      return isIncomplete ? { value: after, text: markup`<i>${text}</i>` } : { value: after, text, tint: 4 * gain };
    },
  }));
  const filterFields = ({ item, scores, statuses }: Row) => {
    const numbers = measures.flatMap(({ name }, m) => {
      const { before, after, change } = scores[m];
      return Object.entries({ [`${a}.${name}`]: before, [`${b}.${name}`]: after, [`${name}.change`]: change });
    });
    return {
      status: statuses.flatMap(({ filterValues }) => filterValues),
      ...fieldValues(fields, item),
      ...Object.fromEntries(numbers.map(([name, value]) => [name, value === null ? null : roundNoise(value)])),
    };
  };

  const { name, span } = measures.find(({ span }) => span === 1) ?? measures[0];
  const code = (field: string, bound: number) => markup`<code>${condition(field, bound, "<")}</code>`;
  const lead = [
    markup`Each cell shows the value of ${b} above its change from ${a}, in green where ${b} does better. The status weighs
      all scores equally. In the filter, ${code(name, span / 2)} tests the value of ${b}, ${code(`${name}.change`, 0)}
      tests the change, and ${code(`${a}.${name}`, span / 2)} tests the value of ${a}. `,
    rows.some(({ isIncomplete }) => isIncomplete) && ["Rows that lack a result are in italics. ", modeNote],
  ];
  const table = itemTable(rows, [
    { title: "Id", content: opener },
    ...imageColumns,
    { title: "Status", content: ({ statuses }) => statuses.map(({ text, tone }) => [badge(text, tone), " "]) },
    ...fieldColumns(fields),
    ...scoreColumns,
  ], { fields: filterFields, total: allRows.length, example: condition(name, span / 2, "<") });
  return block("Side by side", lead, table);
}

function changeStatus(scores: Row["scores"]): Row["statuses"][number] {
  const status = (text: string, tone: Tone) => ({ text, tone, filterValues: [text] });
  const gain = mean(scores.map(({ gain }) => gain));
  if (gain > 0) return status("better", "good");
  if (gain < 0) return status("worse", "bad");
  return status(scores.some(({ change }) => change) ? "differs" : "the same", "plain");
}

/** Describes an id's results in one system that are missing or ended in an error, such as `missing in b (1 of 3)`. */
function gapStatuses(kind: ReportedKind, results: readonly Item[], system: string): Row["statuses"] {
  return ([["missing", "missing", "warn"], ["failed", "error", "bad"]] as const).flatMap(([status, word, tone]) => {
    const count = results.filter((item) => kind.status(item) === status).length;
    const share = count < results.length ? ` (${count} of ${results.length})` : "";
    const text = `${word} in ${system}`;
    return count > 0 ? { text: text + share, tone, filterValues: [word, text] } : [];
  });
}
