import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { counted, listNames, truncate } from "../base/text.ts";
import { type AgreementOptions, computeAgreement } from "../stats/agree/agreement.ts";
import { canonical } from "../stats/agree/cells.ts";
import { join } from "../stats/agree/join.ts";
import { readSources } from "../stats/agree/read-sources.ts";
import { type AgreementRow, type Disagreement, STATISTICS } from "../stats/agree/rows.ts";
import { metricNotes, type Source } from "../stats/agree/source.ts";
import { fixed, intervalOf, percent } from "../stats/formats/numbers.ts";
import { candidateId, type LoadedRun } from "../stats/kind.ts";
import { type Value, valueText } from "../stats/values.ts";
import { type Axis, chartCard, confusionMatrix, estimateCells, percentAlong, scatterPlot } from "./charts.ts";
import type { Details } from "./details.ts";
import { condition } from "./filter.ts";
import { itemTable, MAX_ROWS } from "./item-table.ts";
import { block, type Content, facts, grid, markup, note, notices, type Tab, tabsIfSeveral } from "./parts.ts";
import type { ReportPageOptions } from "./report-html.ts";
import type { ReportedKind } from "./section.ts";

/** A scatter plot with more points than this merges them on a coarser grid. */
const MAX_DOTS = 2000;
const MAX_MATRIX_CHOICES = 20;
/** Numbers nearly always differ a little, so only their largest disagreements are listed. */
const MAX_NUMBER_DISAGREEMENTS = 10;

/** Returns a button that opens an id's details, below `intro`. */
type Opener = (id: string, intro: Content) => Content;

/** Builds the tab that `--agree` adds. */
export async function agreementSection(
  kinds: readonly ReportedKind[],
  runs: readonly LoadedRun[],
  details: Details,
  options: ReportPageOptions,
): Promise<Content> {
  const { agree = [], store, seed, resamples, cluster, extra, type, scale } = options;
  if (store === undefined) throw new ValidationError("agree: pass the store that its sources are in");
  const sources = await readSources(kinds, agree, { ...options, store, groupBy: undefined, kind: undefined });
  const shortened = withoutFolders(sources);
  const isSource = (run: LoadedRun) =>
    [...sources, ...shortened].some(({ name }) =>
      `${name}:`.startsWith(`${run.name}:`) || name.startsWith(`${run.name}@`)
    );
  const hints = runs.some(isSource) ? [] : [
    `No source is a run of this report (${listNames(runs.map(({ name }) => name))}). ` +
    `To include one, add --agree RUN or --agree RUN:FIELD`,
  ];
  for (const hint of hints) options.reporter?.log("info", hint);
  const itemsById = groupBy(runs.flatMap(({ items }) => items), candidateId);
  const opener: Opener = (id, intro) => details.opener(id, itemsById.get(id) ?? [], intro);
  const content = agreementContent(shortened, "agreement", opener, { seed, resamples, cluster, extra, type, scale });
  const lead = "Each pair is compared on the ids for which both have a value. Choose an id to see it in every run.";
  return [notices(hints), block("Agreement", lead, content)];
}

/** Removes the folders from the sources' names and caveats, except those that are needed to tell two files apart. */
function withoutFolders(sources: Source[]): Source[] {
  const paths = sources.map(({ name }) => name.split(/[:@]/)[0]);
  const lastParts = (path: string, count: number) => path.split("/").filter(Boolean).slice(-count).join("/");
  return sources.map((source, i) => {
    const isAmbiguous = (count: number) =>
      paths.some((other) => other !== paths[i] && lastParts(other, count) === lastParts(paths[i], count));
    let count = 1;
    while (count < paths[i].split("/").length && isAmbiguous(count)) count++;
    const shorten = (text: string) => text.replaceAll(paths[i], () => lastParts(paths[i], count));
    return { ...source, name: shorten(source.name), caveats: source.caveats?.map(shorten) };
  });
}

/**
 * Shows what `stats agree` computes: each pair's statistics, plot and disagreements, and then Krippendorff's alpha.
 * Throws a ValidationError if the sources can't be compared.
 */
export function agreementContent(sources: Source[], key: string, opener: Opener, options: AgreementOptions): Content {
  const agreement = computeAgreement(sources, undefined, { ...options, top: MAX_ROWS });
  const pairRows = agreement.statistics.filter(({ a }) => a !== undefined);
  const panels = [...groupBy(pairRows, ({ a, b }) => `${a} against ${b}`)].map(([title, rows]): Tab => {
    const [{ a, b }] = rows;
    const pair = [a, b].map((name) => sources.find((source) => source.name === name)!);
    const disagreements = agreement.disagreements.filter((row) => row.a === a && row.b === b);
    // The statistics that were computed show which type of value the sources were read as.
    const has = (name: string) => rows.some(({ statistic }) => statistic === name);
    const cards = has("pearson")
      ? [numberPlot(pair), largestDisagreements(disagreements, opener)]
      : has("kappa") && choiceMatrix(pair);
    const table = !has("pearson") && disagreementTable(disagreements, opener);
    return [title, [statisticsGrid(title, rows), markup`<div class="cards panels">${cards}</div>`, table]];
  });
  const alphas = groupBy(agreement.statistics.filter(({ a }) => a === undefined), ({ among }) => among);
  return [
    notices(agreement.caveats),
    metricNotes(agreement.metrics).map(note),
    tabsIfSeveral(key, "Pairs", panels),
    [...alphas].map(([among, rows]) => statisticsGrid(among === undefined ? "All sources" : `Within ${among}`, rows)),
  ];
}

function statisticsGrid(title: string, rows: AgreementRow[]): Content {
  const hasLeftOut = rows.some(({ unmatched, without_value }) => unmatched || without_value);
  const cells = rows.map((row) => {
    const { statistic, value, n, reason, unmatched, without_value } = row;
    const [name, minimum] = STATISTICS[statistic];
    const estimate = value === null
      ? [markup`<small>${reason}</small>`, "undefined", ""]
      : estimateCells({ value, ci: intervalOf(row) }, [minimum, 1], (number) => fixed(number, 3));
    const leftOut = [unmatched && `${unmatched} unmatched`, without_value && `${without_value} with no value`];
    return [name, ...estimate, n, ...hasLeftOut ? [leftOut.filter(Boolean).join(", ")] : []];
  });
  return grid([title, "", "Value", "95% CI", "n", ...hasLeftOut ? ["Left out"] : []], cells, 2);
}

const formatValue = (value: unknown) => truncate(valueText(value as Value), 60);

/** Returns the button of a disagreement, whose dialog starts with the two sources' values. */
function disagreementOpener({ id, a, b, value_a, value_b }: Disagreement, opener: Opener): Content {
  return opener(id, facts([[a, formatValue(value_a)], [b, formatValue(value_b)]]));
}

function largestDisagreements(disagreements: Disagreement[], opener: Opener): Content {
  if (disagreements.length === 0) return null;
  const [{ a, b, by_rank }] = disagreements;
  const cells = disagreements.slice(0, MAX_NUMBER_DISAGREEMENTS).map((row) => [
    disagreementOpener(row, opener),
    formatValue(row.value_a),
    formatValue(row.value_b),
    by_rank ? percent(row.difference) : formatValue(row.difference),
  ]);
  return grid(["Largest disagreements", a, b, by_rank ? "Difference in rank" : "Difference"], cells);
}

/** Lists every id on which two sources of choices or label sets differ. In its filter, the sources are `a` and `b`. */
function disagreementTable(disagreements: Disagreement[], opener: Opener): Content {
  if (disagreements.length === 0) return null;
  const [{ a, b }] = disagreements;
  const count = disagreements.length;
  const table = itemTable(disagreements, [
    { title: "Id", content: (row) => disagreementOpener(row, opener) },
    { title: a, name: "a", content: ({ value_a }) => formatValue(value_a) },
    { title: b, name: "b", content: ({ value_b }) => formatValue(value_b) },
  ], {
    fields: ({ value_a, value_b }) => ({ a: [value_a].flat().map(canonical), b: [value_b].flat().map(canonical) }),
    total: count,
  });
  const title = count < MAX_ROWS ? counted(count, "disagreement") : `The first ${count} disagreements`;
  return [note(`${title}. In the filter, a is ${a} and b is ${b}.`), table];
}

/** Returns the ids for which both sources have a value, with those values. */
function sharedValues<V extends Value>(pair: Source[], kind: "number" | "choice"): { id: string; x: V; y: V }[] {
  const { ids, joined } = join(pair, () => kind, {});
  return ids.flatMap((id, i) => {
    const [x, y] = joined.map(({ values }) => (values[i] ?? null) as V | null);
    return x === null || y === null ? [] : { id, x, y };
  });
}

function choiceMatrix(pair: Source[]): Content {
  const points = sharedValues<string>(pair, "choice");
  const choices = [...new Set(points.flatMap(({ x, y }) => [x, y]))].sort();
  if (choices.length === 0 || choices.length > MAX_MATRIX_CHOICES) return null;
  const cells = groupBy(points, ({ x, y }) => JSON.stringify([x, y]));
  const matrix = confusionMatrix(choices, choices, (x, y) => ({
    count: cells.get(JSON.stringify([x, y]))?.length ?? 0,
    conditions: x === y ? undefined : [condition("a", x), condition("b", y)],
  }));
  const lead = `Rows are ${pair[0].name}, and columns are ${pair[1].name}. Choose a disagreement to list its ids.`;
  return chartCard("Choices", null, lead, matrix);
}

function numberPlot(pair: Source[]): Content {
  const points = sharedValues<number>(pair, "number");
  if (points.length === 0) return null;
  const [xAxis, yAxis] = pair.map(({ name: title, type }, i): Axis => {
    if (type?.kind === "number") return { title, scale: [type.min, type.max] };
    const sorted = Float64Array.from(points, ({ x, y }) => i === 0 ? x : y).sort();
    return { title, scale: [sorted[0], sorted.at(-1)! > sorted[0] ? sorted.at(-1)! : sorted[0] + 1] };
  });
  const gridPercent = points.length > MAX_DOTS ? 2.5 : 0.5;
  const gridIndex = (value: number, { scale }: Axis) => Math.round(percentAlong(value, scale) / gridPercent);
  const spots = groupBy(points, ({ x, y }) => `${gridIndex(x, xAxis)} ${gridIndex(y, yAxis)}`);
  const dots = [...spots.values()].map(({ 0: { id, x, y }, length: count }) => {
    return { x, y, count, tooltip: `${count > 1 ? counted(count, "id") : id}: ${valueText(x)} and ${valueText(y)}` };
  });
  return markup`<div class="card metric">${scatterPlot(xAxis, yAxis, dots)}</div>`;
}
