// What generated predictions cost, and how many of their replies were cut off or refused.
import { counted } from "../base/text.ts";
import { formatUsd, roundUsd } from "../providers/prices.ts";
import { fixed } from "./formats/numbers.ts";
import type { GateField, GateValue } from "./gates/gate.ts";
import { candidateId, type FurtherMeasure, type Item, type Measure, type PaidRound, type System } from "./kind.ts";
import { computeGateValue, type Quantity, toGateField, total } from "./quantities.ts";
import { measureValue } from "./statistics.ts";

/** Returns a function that sums an amount over a candidate's rounds. NaN means unknown, and makes every sum unknown. */
const sumOf = (amountOf: (round: PaidRound) => number | boolean | null | undefined) => ({ rounds }: Item) =>
  rounds?.reduce((sum, round) => sum + Number(amountOf(round) ?? NaN), 0) ?? NaN;

/** Defines the run's total of an amount, and its mean over the finished candidates. */
function amount(name: string, title: string, of: (item: Item) => number): Quantity[] {
  const mean = { name: `mean_${name}`, title, paper: { title, group: "Per candidate" }, statistic: undefined };
  const sum = total(name, "lower", of);
  return [sum, { ...sum, ...mean, of: (item) => item.isUnfinished ? null : of(item) }];
}

/** Defines the number of replies that have a flag, and their share of a candidate's replies. */
function replies(name: "truncated" | "refused", title: string): Quantity[] {
  const count = sumOf((round) => round[name]);
  const of = (item: Item) => item.isUnfinished ? null : count(item) / (item.rounds?.length ?? NaN);
  return [
    { ...total(name, "lower", count), title, paper: { title, group: "Replies" } },
    { name: `${name}_rate`, title: `${title} rate`, better: "lower", span: 1, isShare: true, of },
  ];
}

const QUANTITIES = [
  ...amount("cost_usd", "Cost ($)", sumOf(({ cost_usd }) => cost_usd)),
  ...amount("prompt_tokens", "Tokens in", sumOf(({ usage }) => usage?.prompt_tokens)),
  ...amount("completion_tokens", "Tokens out", sumOf(({ usage }) => usage?.completion_tokens)),
  ...replies("truncated", "Cut off"),
  ...replies("refused", "Refused"),
];

export const MEAN_COST = "mean_cost_usd";
/** The quantities that tables show beside the scores. */
const COLUMNS = [MEAN_COST, "mean_prompt_tokens", "mean_completion_tokens", "truncated", "refused"] as const;

/** A run's totals, means and rates. A figure is null if it is unknown for any candidate. */
export type CostSummary = Record<
  typeof COLUMNS[number] | "cost_usd" | `${"prompt" | "completion"}_tokens` | `${"truncated" | "refused"}_rate`,
  number | null
>;

export const COST_FIELDS: GateField[] = QUANTITIES.map(toGateField)
  .map((field) => ({ ...field, isHidden: field.name.startsWith("mean_") }));

export const isGenerated = (items: readonly Item[]) => items.some(({ rounds }) => rounds);

/** Returns the value of one of {@link COST_FIELDS}, or undefined for any other field. */
export function costValue(field: string, items: readonly Item[]): GateValue | undefined {
  const quantity = QUANTITIES.find(({ name }) => name === field);
  if (!quantity) return;
  const measured = computeGateValue(quantity, items);
  const unknown = items.filter((_, i) => Number.isNaN(measured.values[i]));
  if (unknown.length === 0) return measured;
  const reason = `it is not known for ${counted(unknown.length, "candidate")}, such as ${candidateId(unknown[0])}`;
  return { value: null, items, values: items.map(() => null), notes: [reason] };
}

export function summariseCosts(items: readonly Item[]): CostSummary {
  const summary = Object.fromEntries(QUANTITIES.map(({ name }) => [name, costValue(name, items)!.value]));
  return { ...summary, cost_usd: summary.cost_usd && roundUsd(summary.cost_usd) } as CostSummary;
}

/** Describes a summary's costs in three lines. */
export function costLines(costs: CostSummary): string[] {
  const describe = (sum: number | null, mean: number | null, format: (value: number) => string, unit = "") =>
    sum === null ? "unknown" : format(sum) + unit + (mean === null ? "" : ` (${format(mean)} a candidate)`);
  const whole = (value: number) => fixed(value, 0);
  const tokensIn = describe(costs.prompt_tokens, costs.mean_prompt_tokens, whole, " in");
  const tokensOut = describe(costs.completion_tokens, costs.mean_completion_tokens, whole, " out");
  return [
    `Cost: ${describe(costs.cost_usd, costs.mean_cost_usd, formatUsd)}`,
    `Tokens: ${costs.prompt_tokens === null ? "unknown" : `${tokensIn}, ${tokensOut}`}`,
    `Replies: ${costs.truncated ?? "unknown"} cut off, ${costs.refused ?? "unknown"} refused`,
  ];
}

/** Returns enough decimals for two digits of the smallest cost, and at least four. */
export function usdDecimals(costs: readonly (number | null)[]): number {
  return Math.max(4, ...costs.map((cost) => cost ? 1 - Math.floor(Math.log10(cost)) : 0));
}

function measureOf(name: string, systems: readonly System[]): Measure {
  const { of: _, ...quantity } = QUANTITIES.find((quantity) => quantity.name === name)!;
  const measure = { ...quantity, values: systems.map(({ run }) => costValue(name, run.items)!.values.slice()) };
  if (measure.isShare) return measure;
  const shown = systems.map(({ run }, s) => measureValue(measure, run.items, measure.values[s]));
  // An amount has no upper limit, so the largest one that is shown sets the scale of charts.
  const span = Math.max(...shown.map((value) => value ?? 0)) || 1;
  return { ...measure, span, decimals: name === MEAN_COST ? usdDecimals(shown) : 0 };
}

/** Returns the measures that tables show beside the scores, or none if no system was generated. */
export function costMeasures(systems: readonly System[]): Measure[] {
  return systems.some(({ run }) => isGenerated(run.items)) ? COLUMNS.map((name) => measureOf(name, systems)) : [];
}

/** Offers the columns and the rates to `--metrics`, which has them tested. */
export function furtherCosts(systems: readonly System[]): FurtherMeasure[] {
  if (!systems.some(({ run }) => isGenerated(run.items))) return [];
  return [...COLUMNS, "truncated_rate", "refused_rate"]
    .map((name) => ({ name, isFurther: true, measure: () => measureOf(name, systems) }));
}

/** Returns the sentences that explain the columns of {@link costMeasures}, and each of their empty cells. */
export function costNotes(systems: readonly System[]): string[] {
  if (!systems.some(({ run }) => isGenerated(run.items))) return [];
  const unknown = systems.flatMap(({ name, run: { items } }) => {
    if (!isGenerated(items)) return `${name} has no cost, as it was not made by generate.`;
    const count = items.filter(({ rounds }) => rounds?.some(({ cost_usd }) => cost_usd === null) ?? true).length;
    const what = costValue("prompt_tokens", items)!.value === null ? "usage" : "price";
    return count > 0 ? `${name}: the ${what} is not known for ${count} of ${counted(items.length, "candidate")}.` : [];
  });
  return ["Cost and tokens are per candidate. They and the counts of replies cover all rounds.", ...unknown];
}
