import { groupBy } from "../../base/group-by.ts";
import { printable } from "../../base/text.ts";
import { metricsIn, type Scores } from "../../metrics/metrics.ts";
import { fixed, measureTitle } from "../../stats/formats/numbers.ts";
import { type Table, terminalTable } from "../../stats/formats/table.ts";
import { DEFAULT_DECIMALS, MODES, usualDecimals } from "../defaults.ts";
import { describeCandidates } from "./candidates.ts";
import {
  type BenchSummary,
  describeRenders,
  describeSuccess,
  groupTitle,
  type RateCounts,
  successPercent,
} from "./summary.ts";

/** Formats a summary for the terminal, with the means rounded as in the workbooks. */
export function benchSummaryText(summary: BenchSummary, { decimals: chosen }: { decimals?: number } = {}): string {
  const { run, profile, scored, missing, errors, caveats, candidates, signature, render_rate = 0 } = summary;
  const renders = describeRenders(summary);
  const decimals = chosen ?? DEFAULT_DECIMALS;
  const table = meansTable(summary, chosen);
  const percent = successPercent(summary, decimals);
  const rateText = ({ of, isQuotient }: RateCounts, rate: number) =>
    isQuotient ? `${of} = ${rate.toFixed(decimals)}%` : `${rate.toFixed(decimals)}% (${of})`;
  return [
    `${printable(run)}: ${scored} scored, ${missing} missing, ${errors} failed (${profile} profile)`,
    ...table.rows.length > 0 ? ["", terminalTable(table)] : [],
    ...percent === null ? [] : ["", `Success rate: ${rateText(describeSuccess(summary), percent)}`],
    ...renders ? [`Render rate: ${rateText(renders, 100 * render_rate)}${renders.failures}`] : [],
    ...missing > 0 && table.rows.length > 0 ? [MODES_KEY] : [],
    ...candidates ? [describeCandidates(candidates)] : [],
    ...caveats.map(printable),
    ...summary.profiles_note ? [summary.profiles_note] : [],
    printable(`Signature: ${signature}`),
  ].join("\n");
}

const MODE_TITLES = { raw: "Raw", black: "Black", white: "White", zero: "Zero" };
const MODES_KEY = "Missing predictions are excluded (raw), scored as a black or white image, or scored worst (zero)";

/** Builds a row for each computed metric. The modes get separate columns only if predictions are missing. */
function meansTable({ modes, missing, candidates }: BenchSummary, decimals?: number): Table {
  const columns: [title: string, Scores][] = missing > 0
    ? MODES.map((mode) => [MODE_TITLES[mode], modes[mode]])
    : [["Mean", modes.raw]];
  if (candidates) {
    columns.push([`Mean of ${candidates.k}`, candidates.mean], [`Best of ${candidates.k}`, candidates.best_of_k]);
  }
  const computed = metricsIn(modes.raw).filter(({ name }) => columns.some(([, means]) => means[name] !== null));
  const rows = [...groupBy(computed, groupTitle)].flatMap(([group, metrics]) =>
    metrics.map((metric, i) => [
      i === 0 ? group : "",
      measureTitle(metric),
      ...columns.map(([, means]) => fixed(means[metric.name] ?? null, decimals ?? usualDecimals(metric))),
    ])
  );
  return { header: ["Group", "Metric", ...columns.map(([title]) => title)], rows, textColumns: 2 };
}
