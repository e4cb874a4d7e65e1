// The blocks about generated predictions: the gain of each round, and the plot of score against cost.
import type { Leaderboard } from "../stats/compare/leaderboard.ts";
import { type Rounds, ROUNDS_LEGEND, roundTables } from "../stats/compare/rounds.ts";
import { costMeasures, type CostSummary, MEAN_COST } from "../stats/costs.ts";
import { formatUsd } from "../providers/prices.ts";
import { decimalsFor, fixed, measureTitle } from "../stats/formats/numbers.ts";
import type { Measure } from "../stats/kind.ts";
import type { Interval } from "../stats/math/proportion.ts";
import { measureValue } from "../stats/statistics.ts";
import { percentAlong } from "./charts.ts";
import { block, type Content, markup, note, statsTable, type Tab, tabsIfSeveral, tiles } from "./parts.ts";

/** The cost axis is logarithmic if the highest cost is over this many times the lowest. */
const MAX_LINEAR_RATIO = 20;
const SERIES_COLOURS = 6;

export function costTiles(costs: CostSummary): Content {
  const amount = (sum: number | null, mean: number | null, format: (value: number) => string) =>
    [sum === null ? "unknown" : format(sum), mean !== null && `${format(mean)} a candidate`] as const;
  const whole = (value: number) => fixed(value, 0);
  return tiles([
    ["Cost", ...amount(costs.cost_usd, costs.mean_cost_usd, formatUsd)],
    ["Tokens in", ...amount(costs.prompt_tokens, costs.mean_prompt_tokens, whole)],
    ["Tokens out", ...amount(costs.completion_tokens, costs.mean_completion_tokens, whole)],
    ["Replies cut off", costs.truncated ?? "unknown", null, costs.truncated ? "warn" : undefined],
    ["Replies refused", costs.refused ?? "unknown", null, costs.refused ? "warn" : undefined],
  ]);
}

export function roundsBlock(rounds?: Rounds): Content {
  return rounds && block("Rounds", [ROUNDS_LEGEND, ...rounds.notes].join(" "), roundTables(rounds).map(statsTable));
}

/** Plots each score against a candidate's mean cost, with a tab for each score. Returns nothing without costs. */
export function costPlotBlock({ systems, measures }: Leaderboard, rounds: Rounds | undefined, key: string): Content {
  const costs = costMeasures(systems);
  const valueOf = (measure: Measure, s: number) => measureValue(measure, systems[s].run.items, measure.values[s]);
  const cost = costs.find(({ name }) => name === MEAN_COST);
  const scores = measures.filter(({ name }) => !costs.some((measure) => measure.name === name));
  if (!cost || scores.length === 0) return null;
  const panels = scores.flatMap((measure): Tab[] => {
    const series = systems.flatMap(({ name }, s) => {
      const last = { cost: valueOf(cost, s), score: valueOf(measure, s) };
      const ofRounds = rounds?.rows.filter(({ run, metric }) => run === name && metric === measure.name) ?? [];
      const earlier = ofRounds.slice(0, -1).map(({ round, mean, mean_cost_usd }) => {
        return { cost: mean_cost_usd, score: mean, label: `${name}, round ${round}` };
      });
      const points = [...earlier, { ...last, label: name }].filter((point): point is Point => isKnown(point));
      return isKnown(last) ? { number: s + 1, points } : [];
    });
    return series.length > 0 ? [[measure.name, costPlot(measure, series)]] : [];
  });
  const unknown = systems.filter((_, s) => valueOf(cost, s) === null).map(({ name }) => name);
  return block("Score against cost", "A numbered point is a run. Its line leads back through its earlier rounds.", [
    tabsIfSeveral(`${key}-cost`, "Metrics", panels),
    note(unknown.length > 0 && `Not plotted, as the cost is unknown: ${unknown.join(", ")}.`),
  ]);
}

type Point = { cost: number; score: number; label: string };

const isKnown = ({ cost, score }: Record<"cost" | "score", number | null>) => cost !== null && score !== null;

/** Returns round numbers that span the values, at about four equal steps. */
function linearTicks(low: number, high: number): number[] {
  const rough = (high - low || Math.abs(high) / 5 || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= rough)!;
  const first = Math.floor(low / step);
  const count = Math.max(1, Math.ceil(high / step) - first) + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

function costPlot(measure: Measure, series: { number: number; points: Point[] }[]): Content {
  const points = series.flatMap(({ points }) => points);
  const extent = (values: number[]): Interval => [Math.min(...values), Math.max(...values)];
  const [cheapest, dearest] = extent(points.map(({ cost }) => cost));
  const isLog = cheapest > 0 && dearest > MAX_LINEAR_RATIO * cheapest;
  const along = (cost: number) => isLog ? Math.log10(cost) : cost;
  const lowestPower = Math.floor(along(cheapest));
  const xTicks = isLog
    ? Array.from({ length: Math.ceil(along(dearest)) - lowestPower + 1 }, (_, i) => Number(`1e${lowestPower + i}`))
    : linearTicks(0, dearest);
  const yTicks = linearTicks(...extent(points.map(({ score }) => score)));
  const x = (cost: number) => (3 * percentAlong(along(cost), extent(xTicks.map(along)))).toFixed(1);
  const y = (score: number) => (200 - 2 * percentAlong(score, extent(yTicks))).toFixed(1);
  const describe = ({ label, score, cost }: Point) =>
    `${label}: ${fixed(score, decimalsFor(measure))} at ${formatUsd(cost)}`;

  const axes = [
    xTicks.map((tick) => markup`<path d="M${x(tick)} 0V200"/><text x="${x(tick)}" y="222">${tick}</text>`),
    yTicks.map((tick) => markup`<path d="M0 ${y(tick)}H300"/><text class="left" x="-12" y="${y(tick)}">${tick}</text>`),
  ];
  const colour = (number: number) => `series${(number - 1) % SERIES_COLOURS}`;
  const marks = series.map(({ number, points }) => {
    const last = points.at(-1)!;
    const dots = points.map((point) =>
      markup`<circle cx="${x(point.cost)}" cy="${y(point.score)}" r="${point === last ? 8 : 3.5}">
        <title>${describe(point)}</title></circle>`
    );
    return markup`<g class="${colour(number)}">
      <polyline points="${points.map(({ cost, score }) => `${x(cost)},${y(score)}`).join(" ")}"/>
      ${dots}<text x="${x(last.cost)}" y="${y(last.score)}">${number}</text></g>`;
  });
  const legend = series.map(({ number, points }) =>
    markup`<li class="${colour(number)}"><b>${number}</b><span>${describe(points.at(-1)!)}</span></li>`
  );
  return markup`<div class="card cost-plot">
    <svg viewBox="-56 -34 380 286" role="img" aria-label="${measure.name} against cost">${axes}
      <text class="title" x="-50" y="-22">${measureTitle(measure)}</text>
      <text x="150" y="242">Cost of a candidate in US dollars${isLog && ", on a log scale"}</text>${marks}</svg>
    <ul>${legend}</ul></div>`;
}
