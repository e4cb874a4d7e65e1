import { truncate } from "../base/text.ts";
import { range } from "../stats/formats/numbers.ts";
import type { Interval } from "../stats/math/proportion.ts";
import { figureCell, filterLink } from "./item-table.ts";
import { type Content, type Markup, markup, type Tone } from "./parts.ts";

const HISTOGRAM_BINS = 20;
const MAX_AXIS_TITLE_CHARS = 40;

/** Returns a value's position on a scale, in percent. */
export function percentAlong(value: number, [low, high]: Interval): number {
  return Number(Math.max(0, Math.min(100, (value - low) / (high - low) * 100)).toFixed(1));
}

export function chartCard(title: string, headline: Content, lead: string, chart: Content): Markup {
  return markup`<div class="card metric"><header><h4>${title}</h4><strong>${headline}</strong></header>
    <p>${lead}</p>${chart}</div>`;
}

/** Draws the distribution of `values` over `scale`, with a line at `marker`. */
export function histogram(name: string, values: readonly number[], scale: Interval, marker: number): Markup {
  const [low, high] = scale;
  const counts = new Array<number>(HISTOGRAM_BINS).fill(0);
  for (const value of values) {
    const bin = Math.floor((value - low) / (high - low) * HISTOGRAM_BINS);
    counts[Math.max(0, Math.min(HISTOGRAM_BINS - 1, bin))]++;
  }
  const tallest = Math.max(...counts);
  const edge = (bin: number) => Number((low + bin * (high - low) / HISTOGRAM_BINS).toFixed(2));
  const bars = counts.map((count, bin) => {
    const height = count && Math.max(3, Math.round(count / tallest * 100));
    return markup`<i style="height:${height}%" title="${edge(bin)} to ${edge(bin + 1)}: ${count}"></i>`;
  });
  return markup`<div class="histogram" role="img" aria-label="Distribution of ${name}">
    ${bars}<u style="left:${percentAlong(marker, scale)}%"></u></div>
    <div class="axis" aria-hidden="true"><span>${low}</span><span>${high}</span></div>`;
}

/** Draws an estimate as a dot inside its interval. A scale that includes negative values gets a mark at 0. */
export function intervalBar(value: number, ci: Interval | null, usualScale: Interval, tone?: Tone): Markup {
  // Widen the scale if needed, or a value outside it would look as if it were at the end.
  const scale: Interval = [Math.min(usualScale[0], value), Math.max(usualScale[1], value)];
  const [low, high] = (ci ?? [value, value]).map((end) => percentAlong(end, scale));
  const zero = scale[0] < 0 && markup`<u style="left:${percentAlong(0, scale)}%"></u>`;
  const bar = markup`<i style="left:${low}%;width:${(high - low).toFixed(1)}%"></i>`;
  const dot = markup`<b style="left:${percentAlong(value, scale)}%"></b>`;
  return markup`<span class="interval ${tone}" aria-hidden="true">${zero}${bar}${dot}</span>`;
}

/** Returns three table cells for an estimate: its bar, its value and its interval. */
export function estimateCells(
  { value, ci }: { value: number; ci: Interval | null },
  scale: Interval,
  format: (value: number) => string,
): Content[] {
  return [intervalBar(value, ci, scale), format(value), range(ci, format)];
}

export interface Axis {
  title: string;
  scale: Interval;
}

/** Draws a scatter plot. A dot's area grows with its `count`. */
export function scatterPlot(
  xAxis: Axis,
  yAxis: Axis,
  dots: { x: number; y: number; count: number; tooltip: string }[],
  { hasDiagonal = false } = {},
): Markup {
  const maxCount = Math.max(4, ...dots.map(({ count }) => count));
  const circles = dots.map(({ x, y, count, tooltip }) =>
    markup`<circle cx="${percentAlong(x, xAxis.scale)}" cy="${(100 - percentAlong(y, yAxis.scale)).toFixed(1)}"
      r="${(0.5 + 2.5 * Math.sqrt(count / maxCount)).toFixed(1)}"><title>${tooltip}</title></circle>`
  );
  const [left, right, bottom, top] = [...xAxis.scale, ...yAxis.scale].map((end) => Number(end.toPrecision(3)));
  // A long title keeps its end, which is where a source names its column.
  const titleText = ({ title }: Axis) =>
    title.length > MAX_AXIS_TITLE_CHARS ? `…${title.slice(1 - MAX_AXIS_TITLE_CHARS)}` : title;
  return markup`<svg class="plot" viewBox="-18 -6 126 124" role="img" aria-label="${yAxis.title} against ${xAxis.title}">
    <path d="M0 0V100H100V0ZM0 50H100M50 0V100"/>${hasDiagonal && markup`<path class="ideal" d="M0 100L100 0"/>`}
    ${circles}<text x="0" y="108">${left}</text><text x="100" y="108">${right}</text>
    <text x="-9" y="101">${bottom}</text><text x="-9" y="2">${top}</text><text x="50" y="114">${titleText(xAxis)}</text>
    <text transform="translate(-9 50) rotate(-90)">${titleText(yAxis)}</text></svg>`;
}

/** Draws a confusion matrix, tinted by each row's shares. A cell that has `conditions` is a link that lists its items. */
export function confusionMatrix(
  rowNames: string[],
  columnNames: string[],
  cellAt: (row: string, column: string) => { count: number; conditions?: string[] },
): Markup {
  const rows = rowNames.map((rowName) => {
    const counted = columnNames.map((columnName) => cellAt(rowName, columnName));
    const total = counted.reduce((sum, { count }) => sum + count, 0);
    const cells = counted.map(({ count, conditions }, i) => {
      const text = count > 0 && conditions ? filterLink(count, conditions) : count;
      return figureCell({ value: count, text, tint: (columnNames[i] === rowName ? 1 : -1) * Math.sqrt(count / total) });
    });
    return markup`<tr><th scope="row">${truncate(rowName, 20)}</th>${cells}</tr>`;
  });
  const head = columnNames.map((name) => markup`<th scope="col">${truncate(name, 20)}</th>`);
  return markup`<div class="scroll"><table class="matrix"><tr><td></td>${head}</tr>${rows}</table></div>`;
}
