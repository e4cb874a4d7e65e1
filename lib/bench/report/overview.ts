// The blocks of a `bench` run's tab that summarise all its samples.
import { groupBy } from "../../base/group-by.ts";
import type { Metric } from "../../metrics/metrics.ts";
import { ERROR_CODES, type ErrorCode } from "../../render/errors.ts";
import { chartCard, estimateCells, histogram } from "../../report/charts.ts";
import { condition } from "../../report/filter.ts";
import { filterLink } from "../../report/item-table.ts";
import { badge, block, type Content, grid, markup, note, notices, tiles } from "../../report/parts.ts";
import { fixed, measureTitle, percent, scoreText } from "../../stats/formats/numbers.ts";
import { type PaperScore, share } from "../../stats/kind.ts";
import { type Mode, MODES } from "../defaults.ts";
import { describeCandidates } from "../summary/candidates.ts";
import { valuesByMode } from "../summary/modes.ts";
import type { BenchItem, BenchSummary } from "../summary/summary.ts";
import { describeRenders, describeSuccess, groupTitle, hasRendered } from "../summary/summary.ts";

const MODE_TITLES = { raw: "raw (left out)", black: "black fill", white: "white fill", zero: "zero (worst value)" };

const FAILURE_CAUSES: Record<ErrorCode, string> = {
  no_code: "The reply contains no code",
  syntax: "The code does not compile",
  runtime: "The code throws before it shows anything",
  empty: "The code runs, but shows nothing",
  timeout: "The code never finishes",
  too_large: "The page exceeds a limit on size or memory",
  unsupported: "The code needs a package that uieval does not have",
};

/** Shows a run's counts, distributions and means. `mode` is the one that the other blocks and comparisons use. */
export function benchOverview(summary: BenchSummary, samples: BenchItem[], metrics: Metric[], mode: Mode): Content {
  const { total, scored, missing, errors, success_rate, profile, modes, candidates } = summary;
  const renders = describeRenders(summary);
  const titles = metrics.map(measureTitle);
  const scoreCells = (scores: BenchSummary["modes"][Mode]) => metrics.map((m) => scoreText(m, scores[m.name] ?? null));
  const listLink = (count: number, status: string) =>
    count > 0 && filterLink("list them", [condition("status", status)]);
  const modeRows = MODES.map((name) => [
    [MODE_TITLES[name], name === mode && [" ", badge("in use")]],
    ...scoreCells(modes[name]),
  ]);
  return [
    tiles([
      ["Samples", total],
      ["Success rate", percent(success_rate), describeSuccess(summary).of.replace("/", " of ")],
      renders && ["Render rate", percent(summary.render_rate!), renders.of.replace("/", " of ")],
      ["Missing predictions", missing, listLink(missing, "missing"), missing > 0 ? "warn" : undefined],
      ["Errors", errors, listLink(errors, "error"), errors > 0 ? "bad" : undefined],
      ["Profile", profile],
    ]),
    markup`<p class="signature">Signature: ${summary.signature}</p>`,
    note(summary.profiles_note && `${summary.profiles_note}.`),
    notices(summary.caveats),
    block(
      "Distributions",
      `Of the scored ${candidates ? "ids, averaged over each id's candidates" : "samples"}. ` +
        "The large figure and the line are the mean.",
      scored > 0 && metrics.length > 0 && distributions(summary, samples, metrics),
    ),
    block(
      "Means by mode",
      "A mode is a way to count missing predictions. Breakdowns and comparisons use the one that --mode selects.",
      missing > 0 && grid(["Mode", ...titles], modeRows),
    ),
    candidates && block(
      "Candidates",
      `${describeCandidates(candidates)}.`,
      grid(["Of each id's candidates", ...titles], [
        ["mean", ...scoreCells(candidates.mean)],
        ["best", ...scoreCells(candidates.best_of_k)],
      ]),
    ),
  ];
}

function distributions(summary: BenchSummary, samples: readonly BenchItem[], metrics: Metric[]): Content {
  const valuesOf = valuesByMode(samples);
  const cards = metrics.map((metric) => {
    const stats = summary.metrics[metric.name];
    if (!stats) return null;
    const top = Math.max(metric.best, metric.worst);
    const [q1, median, q3] = [stats.q1, stats.q2, stats.q3].map((quartile) => scoreText(metric, quartile));
    const lead = `${groupTitle(metric)} · median ${median} · IQR ${q1}–${q3}`;
    const chart = histogram(metric.name, valuesOf("raw", metric), [0, top], stats.mean);
    return chartCard(measureTitle(metric), scoreText(metric, stats.mean), lead, chart);
  });
  return markup`<div class="cards">${cards}</div>`;
}

/** Shows each group of metrics that papers multiply by 100, such as Design2Code's, on the papers' scale. */
export function paperBlocks(means: PaperScore[], modeNote: string | false): Content {
  const scaled = means.filter(({ paperScale }) => paperScale);
  return [...groupBy(scaled, ({ name, paper }) => paper?.group ?? name)].map(([group, scores]) => {
    const rows = scores.map((score) => [
      measureTitle(score),
      ...estimateCells(score.estimate, [0, 1], (value) => fixed(value * score.paperScale!, 1)),
      score.estimate.n,
    ]);
    const lead = [`Multiplied by ${scores[0].paperScale}, as in papers. `, modeNote];
    return block(group, lead, grid(["Metric", "", "Mean", "95% CI", "n"], rows, 2));
  });
}

/** Counts the predictions whose code did not render, by cause. Returns nothing if there are none. */
export function renderFailureGrid({ render_failures, candidates }: BenchSummary, samples: BenchItem[]): Content {
  const attempted = samples.filter((sample) => hasRendered(sample) !== null);
  const rows = ERROR_CODES.filter((code) => render_failures?.[code]).map((code) => [
    filterLink(code, [condition("error_code", code)]),
    markup`<small class="wrap">${FAILURE_CAUSES[code]}</small>`,
    render_failures![code],
    percent(share(attempted, ({ error_code }) => error_code === code).value),
  ]);
  return rows.length > 0 && grid(["Error", "Cause", "Samples", candidates ? "Mean share per id" : "Share"], rows, 2);
}
