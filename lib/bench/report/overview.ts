import { groupBy } from "../../base/group-by.ts";
import type { Metric } from "../../metrics/metrics.ts";
import type { RewardParts } from "../../metrics/reward/reward.ts";
import { ERROR_CODES, type ErrorCode } from "../../render/errors.ts";
import { fixed, measureTitle, percent, range, scoreText } from "../../stats/formats/numbers.ts";
import { share } from "../../stats/kind.ts";
import { meanOf } from "../../stats/math/mean.ts";
import { hasCandidates } from "../../stats/per-id.ts";
import { condition, filterLink } from "../../report/item-table.ts";
import { block, type Content, grid, histogram, intervalBar, markup, notices, tiles } from "../../report/parts.ts";
import { type Mode, MODES } from "../defaults.ts";
import { describeCandidates } from "../summary/candidates.ts";
import { fillsAll, MODE_NOTES, valuesByMode, valueUnder } from "../summary/modes.ts";
import { CONTENT_PARTS, type Described, REWARD_FACTORS } from "./sample.ts";
import {
  type BenchItem,
  type BenchSummary,
  describeRenders,
  describeSuccess,
  groupTitle,
  hasRendered,
} from "../summary/summary.ts";

const MODE_TITLES = { raw: "raw (left out)", black: "black fill", white: "white fill", zero: "zero (worst value)" };

/** A `bench` run's counts, distributions and means. */
export function benchOverview(summary: BenchSummary, samples: readonly BenchItem[], metrics: Metric[]): Content {
  const { total, scored, missing, errors, success_rate, profile, modes, candidates } = summary;
  const renders = describeRenders(summary);
  const figures = (scores: BenchSummary["modes"][Mode]) => metrics.map((m) => scoreText(m, scores[m.name] ?? null));
  const listOf = (count: number, status: string) => count > 0 && filterLink("list them", [condition("status", status)]);
  const top: Parameters<typeof tiles>[0] = [
    ["Samples", total],
    ["Success rate", percent(success_rate), describeSuccess(summary).of.replace("/", " of ")],
    ["Missing predictions", missing, listOf(missing, "missing"), missing > 0 ? "warn" : undefined],
    ["Not evaluated", errors, listOf(errors, "error"), errors > 0 ? "bad" : undefined],
    ["Profile", profile],
  ];
  if (renders) top.splice(2, 0, ["Render rate", percent(summary.render_rate!), renders.of.replace("/", " of ")]);
  return [
    tiles(top),
    markup`<p class="signature">Signature: ${summary.signature}</p>`,
    summary.profiles_note && markup`<p class="prose">${summary.profiles_note}.</p>`,
    notices(summary.caveats),
    block(
      "Distributions",
      `Over the scored ${
        candidates ? "ids, each with its candidates' mean" : "samples"
      }. The large figure and the line are the mean.`,
      scored > 0 && metrics.length > 0 && distributions(summary, samples, metrics),
    ),
    block(
      "Means by mode",
      "A mode is a way to count missing predictions.",
      missing > 0 &&
        grid(["Mode", ...metrics.map(measureTitle)], MODES.map((mode) => [MODE_TITLES[mode], ...figures(modes[mode])])),
    ),
    candidates && block(
      "Candidates",
      `${describeCandidates(candidates)}.`,
      grid(["Of each id's candidates", ...metrics.map(measureTitle)], [
        ["mean", ...figures(candidates.mean)],
        ["best", ...figures(candidates.best_of_k)],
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
    const [q1, q2, q3] = [stats.q1, stats.q2, stats.q3].map((q) => fixed(q, top > 1 ? 1 : 2));
    return markup`<div class="card metric">
      <header><h4>${measureTitle(metric)}</h4><strong>${scoreText(metric, stats.mean)}</strong></header>
      <p>${groupTitle(metric)} · median ${q2} · IQR ${q1}–${q3}</p>
      ${histogram(`Distribution of ${metric.name}`, valuesOf("raw", metric), top, stats.mean)}
    </div>`;
  });
  return markup`<div class="cards">${cards}</div>`;
}

/** For each group of metrics that papers scale, such as Design2Code's: the figures as they would quote them. */
export function paperBlocks(samples: readonly BenchItem[], metrics: Metric[], mode: Mode): Content {
  const scaled = metrics.filter((metric) => metric.paperScale && fillsAll(mode, metric, samples));
  const note = samples.some(({ status }) => status === "missing") && MODE_NOTES[mode];
  return [...groupBy(scaled, ({ group }) => group)].map(([group, own]) => {
    const rows = own.flatMap((metric) => {
      const mean = meanOf(samples, (sample) => valueUnder(mode, metric, sample), [0, 1]);
      const text = (value: number) => fixed(value * metric.paperScale!, 1);
      return mean
        ? [[
          measureTitle(metric),
          intervalBar(mean.value, mean.ci, [0, 1]),
          text(mean.value),
          range(mean.ci, text),
          mean.n,
        ]]
        : [];
    });
    const lead = [`Multiplied by ${own[0].paperScale}, as papers give them. `, note];
    return block(group, lead, grid(["Metric", "", "Mean", "95% CI", "n"], rows, 2));
  });
}

const PART_MEANINGS: Record<Exclude<keyof RewardParts, "version">, string> = {
  content: "How much of the ground truth is there, and how well",
  authored: "The share that the code draws itself, not as a picture",
  clean: "Falls with what the prediction adds",
  background: "The colours of the large areas",
  aspect: "The ratio of the two shapes",
  found: "The share of elements for which something was found",
  shape: "How alike their strokes are",
  layout: "How near their places are",
  colour: "How alike their colours are",
};

export type Rewarded = Pick<Described, "id" | "repeat" | "cluster" | "scores" | "reward_parts">;

/** The factor that costs a scored sample the most reward; null if none costs any. */
export function weakestFactor({ scores, reward_parts: parts }: Rewarded): string | null {
  const [weakest] = scores && parts ? REWARD_FACTORS.toSorted((a, b) => parts[a] - parts[b]) : [];
  return weakest && parts![weakest] < 1 ? weakest : null;
}

/** The means of the reward's parts, and how often each factor is the one that costs the most. */
export function rewardBlock(samples: readonly Rewarded[]): Content {
  const having = samples.filter(({ scores, reward_parts }) => scores && reward_parts);
  if (having.length === 0) return null;
  const weakest = groupBy(having, weakestFactor);
  const rows = [REWARD_FACTORS[0], ...CONTENT_PARTS, ...REWARD_FACTORS.slice(1)].map((name, i) => {
    const { value, ci } = meanOf(having, ({ reward_parts }) => reward_parts![name], [0, 1])!;
    const count = weakest.get(name)?.length ?? 0;
    const isFactor = i === 0 || i > CONTENT_PARTS.length;
    return [
      isFactor ? markup`<b>${name}</b>` : `\u2003${name}`,
      markup`<small class="wrap">${PART_MEANINGS[name]}</small>`,
      intervalBar(value, ci, [0, 1]),
      fixed(value, 3),
      range(ci, (end) => fixed(end, 3)),
      isFactor && (count > 0 ? filterLink(count, [condition("reward.lowest", name)]) : 0),
    ];
  });
  return block(
    "Reward",
    `A reward is the product of the five factors in bold. These are their means over ${having.length} scored samples${
      hasCandidates(having) ? ", each id weighing 1" : ""
    }.`,
    grid(["Part", "What it is", "", "Mean", "95% CI", "Samples where it is lowest"], rows, 3),
  );
}

const FAILURES: Record<ErrorCode, string> = {
  no_code: "The reply has no code",
  syntax: "It does not compile",
  runtime: "It throws before anything shows",
  empty: "It runs, and shows nothing to capture",
  timeout: "It never finishes",
  too_large: "It passes a limit of size or memory",
  unsupported: "It needs a package that uieval lacks",
};

/** How many predictions' code gave no picture, by cause. Nothing if all did. */
export function failureGrid(
  { render_failures: counts, candidates }: BenchSummary,
  samples: readonly BenchItem[],
): Content {
  const codes = ERROR_CODES.filter((code) => counts?.[code]);
  const tried = samples.filter((sample) => hasRendered(sample) !== null);
  const rows = codes.map((code) => [
    filterLink(code, [condition("error_code", code)]),
    markup`<small class="wrap">${FAILURES[code]}</small>`,
    counts![code],
    percent(share(tried, ({ error_code }) => error_code === code).value),
  ]);
  return rows.length > 0 &&
    grid(["Error", "Cause", "Samples", candidates ? "Mean share of an id's" : "Share"], rows, 2);
}
