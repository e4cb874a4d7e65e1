import { groupBy } from "../base/group-by.ts";
import { clipped, counted } from "../base/text.ts";
import { agreementOf, type AgreementOptions } from "../stats/agree/agreement.ts";
import { join, type Joined } from "../stats/agree/join.ts";
import { type AgreementRow, type Disagreement, STATISTICS } from "../stats/agree/rows.ts";
import { metricNotes, type Source } from "../stats/agree/source.ts";
import { fixed, intervalOf, percent, range } from "../stats/formats/numbers.ts";
import type { Interval } from "../stats/math/proportion.ts";
import { type Value, valueText } from "../stats/values.ts";
import { type Content, grid, intervalBar, markup, notices, place, tabs } from "./parts.ts";

const MAX_DOTS = 2000;

/**
 * What `stats agree` finds for some sources: each pair's statistics beside a plot and its largest disagreements, and then
 * alpha. Throws a ValidationError if they can't be held against each other.
 *
 * @param opener makes the button that opens an id
 */
export function agreementParts(
  sources: Source[],
  key: string,
  opener: (id: string) => Content,
  options: AgreementOptions,
): Content {
  const { statistics, disagreements, caveats, metrics } = agreementOf(sources, undefined, options);
  const areNumbers = statistics.some(({ statistic }) => statistic === "pearson");
  const all = areNumbers ? join(sources, () => "number", {}) : undefined;
  const named = (name?: string) => all?.joined.find(({ source }) => source.name === name);
  const pairs = [...groupBy(statistics.filter(({ a }) => a !== undefined), ({ a, b }) => `${a} against ${b}`)];
  const panels = pairs.map(([title, rows]): [Content, Content] => {
    const [{ a, b }] = rows;
    const own = disagreements.filter((one) => one.a === a && one.b === b);
    return [title, [
      statisticsGrid(title, rows),
      markup`<div class="cards panels">${all && scatter(all.ids, named(a)!, named(b)!)}${
        own.length > 0 && disagreementGrid(own, opener)
      }</div>`,
    ]];
  });
  const alphas = groupBy(statistics.filter(({ a }) => a === undefined), ({ among }) => among);
  return [
    notices(caveats),
    metricNotes(metrics).map((note) => markup`<p class="prose">${note}</p>`),
    panels.length > 1 ? tabs(key, "Pairs", panels) : panels[0]?.[1],
    [...alphas].map(([among, rows]) => statisticsGrid(among === undefined ? "All sources" : `Within ${among}`, rows)),
  ];
}

function statisticsGrid(title: string, rows: AgreementRow[]): Content {
  const plain = (value: number) => fixed(value, 3);
  const cells = rows.map((row) => {
    const { statistic, value, n, reason, unmatched, without_value } = row;
    const [name, least] = STATISTICS[statistic];
    const ci = intervalOf(row);
    const leftOut = [unmatched && `${unmatched} unmatched`, without_value && `${without_value} with no value`];
    return [
      name,
      value === null ? markup`<small>${reason}</small>` : intervalBar(value, ci, [least, 1]),
      value === null ? "undefined" : plain(value),
      range(ci, plain),
      n,
      leftOut.filter(Boolean).join(", "),
    ];
  });
  const header = [title, "", "Value", "95% CI", "n", "Left out"].slice(0, cells.some((row) => row[5]) ? 6 : 5);
  return grid(header, cells.map((row) => row.slice(0, header.length)), 2);
}

function disagreementGrid(rows: Disagreement[], opener: (id: string) => Content): Content {
  const [{ a, b, by_rank }] = rows;
  const text = (value: unknown) =>
    clipped(valueText(typeof value === "number" ? +value.toFixed(3) : value as Value), 60);
  const cells = rows.map((row) => [
    opener(row.id),
    text(row.value_a),
    text(row.value_b),
    ...by_rank ? [percent(row.difference)] : [],
  ]);
  return grid(["Largest disagreements", a, b, ...by_rank ? ["Difference in rank"] : []], cells);
}

/** A dot for each pair of values, larger where ids share it. */
function scatter(ids: string[], a: Joined, b: Joined): Content {
  const points = ids.flatMap((id, i) => {
    const [x, y] = [a.values[i], b.values[i]];
    return typeof x === "number" && typeof y === "number" ? { id, x, y } : [];
  });
  if (points.length === 0) return null;
  const [across, up] = ([[a, "x"], [b, "y"]] as const).map(([{ source: { type } }, axis]): Interval => {
    if (type?.kind === "number") return [type.min, type.max];
    const sorted = Float64Array.from(points, (point) => point[axis]).sort();
    return [sorted[0], sorted.at(-1)! > sorted[0] ? sorted.at(-1)! : sorted[0] + 1];
  });
  const grain = points.length > MAX_DOTS ? 2.5 : 0.5;
  const snap = (value: number, scale: Interval) => Math.round(place(value, scale) / grain) * grain;
  const spots = [...groupBy(points, ({ x, y }) => `${snap(x, across)} ${snap(y, up)}`).values()];
  const most = Math.max(4, ...spots.map(({ length }) => length));
  const dots = spots.map(({ 0: { id, x, y }, length }) =>
    markup`<circle cx="${snap(x, across)}" cy="${100 - snap(y, up)}" r="${
      (0.5 + 2.5 * Math.sqrt(length / most)).toFixed(1)
    }">
      <title>${length > 1 ? counted(length, "id") : id}: ${valueText(x)} and ${valueText(y)}</title></circle>`
  );
  const end = (value: number) => Number(value.toPrecision(3));
  const [nameA, nameB] = [a, b].map(({ source }) => clipped(source.name, 28));
  return markup`<div class="card metric"><svg class="plot large" viewBox="-18 -6 126 124" role="img" aria-label="${nameB} against ${nameA}">
    <path d="M0 0V100H100V0ZM0 50H100M50 0V100"/>${dots}
    <text x="0" y="108">${end(across[0])}</text><text x="100" y="108">${end(across[1])}</text>
    <text x="-9" y="101">${end(up[0])}</text><text x="-9" y="2">${end(up[1])}</text>
    <text x="50" y="114">${nameA}</text><text transform="translate(-9 50) rotate(-90)">${nameB}</text></svg></div>`;
}
