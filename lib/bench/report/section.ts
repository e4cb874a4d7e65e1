import { clipped, counted } from "../../base/text.ts";
import type { Metric } from "../../metrics/metrics.ts";
import { itemName } from "../../run/gaps.ts";
import { fixed, measureTitle, scoreText } from "../../stats/formats/numbers.ts";
import { fullRecord } from "../../stats/kind.ts";
import type { Context } from "../../report/details.ts";
import { fieldCells, fieldColumns, fieldValuesOf } from "../../report/fields.ts";
import { type Column, figureCell, itemTable, listable, type Row, textCell } from "../../report/item-table.ts";
import { badge, block, cases, type Content, markup, tabs } from "../../report/parts.ts";
import { DEFAULT_CATASTROPHIC_MIN, DEFAULT_MODE } from "../defaults.ts";
import { evidenceIn } from "./evidence.ts";
import { computedMetrics, type ModeOptions, valueUnder } from "../summary/modes.ts";
import { benchOverview, failureGrid, paperBlocks, rewardBlock, type Rewarded, weakestFactor } from "./overview.ts";
import {
  CONTENT_PARTS,
  type Described,
  fileSample,
  REWARD_FACTORS,
  type SampleOptions,
  statusBadges,
} from "./sample.ts";
import { type BenchItem, type LoadedBench, summariseBench } from "../summary/summary.ts";
import { badness, worstCases } from "./worst-cases.ts";

export interface WorstCaseOptions extends ModeOptions {
  /** On how many metrics a sample must stand out to be bad on many. Default 5. */
  catastrophicMin?: number;
  /** The path of each id's ground truth, for scores that don't say, or whose images have moved. */
  groundTruths?: ReadonlyMap<string, string>;
}

/** So many of each list's first samples get large pictures. */
const FEATURED = 5;

type View = ReturnType<typeof fileSample> & { whole: Described };

/** A `bench` run: its distributions, its worst cases and a table of its samples. `key` is unique in the page. */
export function benchSection(run: LoadedBench, key: string, context: Context & WorstCaseOptions): Content {
  const { badPerMetric, catastrophicMin = DEFAULT_CATASTROPHIC_MIN, mode = DEFAULT_MODE, measures } = context;
  const computed = computedMetrics(run.items);
  const metrics = measures?.flatMap((name) => computed.find((metric) => metric.name === name) ?? []) ?? computed;
  const worst = worstCases(run.items, metrics, { badPerMetric, catastrophicMin });
  const flagged = [...worst.badOnMany.keys()];
  const failed = run.items.filter(({ error_code }) => error_code).slice(0, badPerMetric);
  const onCards = new Set([...flagged, ...worst.lists.flatMap(({ samples }) => samples), ...failed]);
  const featured = new Set([
    ...flagged.slice(0, 4 * FEATURED),
    ...worst.lists.flatMap(({ samples }) => samples.slice(0, FEATURED)),
  ]);
  const interest = (sample: BenchItem) => {
    if (onCards.has(sample)) return metrics.length + 2;
    return sample.status === "scored" ? metrics.reduce((sum, m) => sum + badness(m, sample), 0) : metrics.length + 1;
  };
  const listed = listable(run.items, interest);
  const byNeed = listed.map((sample) => ({ sample, need: interest(sample) })).sort((a, b) => b.need - a.need);

  const options: SampleOptions = { ...context, run, metrics, worst };
  const evidenceOf = evidenceIn(run);
  const recordOf = (sample: BenchItem): BenchItem & Rewarded => ({ ...fullRecord(run, sample), ...sample });
  // Where there is no room for every picture, those that are filed first get it.
  const views = new Map(
    [...new Set([...onCards, ...byNeed.map(({ sample }) => sample)])].map((sample): [BenchItem, View] => {
      const record = recordOf(sample);
      const whole = { ...evidenceOf(record), ...record };
      return [sample, { whole, ...fileSample(sample, whole, featured.has(sample), options) }];
    }),
  );
  const card = (sample: BenchItem, headline: Content, footer?: string | null, metric?: Metric) =>
    markup`<div class="card case"${metric && markup` data-metric="${metric.name}"`}><header>${
      context.details.opener(itemName(sample), [sample])
    }<strong>${headline}</strong></header>
      ${views.get(sample)!.pair}${footer && markup`<p class="prose">${clipped(footer, 280)}</p>`}</div>`;

  const panels = worst.lists.filter(({ samples }) => samples.length > 0).map((
    { metric, samples },
  ): [Content, Content] => [
    metric.name,
    cases(samples.map((sample) => card(sample, scoreText(metric, valueUnder("raw", metric, sample)), null, metric))),
  ]);
  const onMany = [...worst.badOnMany].map(([sample, own]) =>
    card(sample, counted(own.length, "metric"), own.map(({ name }) => name).join(", "))
  );
  if (onMany.length > 0) panels.unshift([`Bad on many (${onMany.length})`, cases(onMany)]);
  const hint = metrics.length > 1 && metrics.length < catastrophicMin ? ", unless --catastrophic_min is lowered" : "";
  const lead =
    `Each metric lists up to ${badPerMetric} of its worst scored samples. A sample that is in the run's worst ` +
    `tenth on ${counted(catastrophicMin, "list")} or more is bad on many${
      onMany.length > 0 ? "" : `; none is${hint}`
    }.`;

  const summary = summariseBench(run, context);
  const failures = failureGrid(summary, run.items);
  const failureCards = cases(failed.map((one) => card(one, badge(one.error_code!, "warn"), views.get(one)!.why)));
  const hasReward = metrics.some(({ name }) => name === "reward");
  const withParts = (sample: BenchItem): Rewarded => {
    const own = views.get(sample)?.whole ?? recordOf(sample);
    const reward_parts = own.reward_parts ?? evidenceOf(own).reward_parts;
    return { id: sample.id, repeat: sample.repeat, cluster: sample.cluster, scores: sample.scores, reward_parts };
  };
  return [
    benchOverview(summary, run.items, metrics),
    paperBlocks(run.items, metrics, mode),
    hasReward && rewardBlock(run.items.map(withParts)),
    context.breakdown,
    block("Render failures", "Code that gave no picture.", failures && [failures, markup`<br>`, failureCards]),
    block("Worst cases", lead, panels.length > 0 && tabs(key, "Worst cases", panels)),
    block(
      "Samples",
      "Choose a row to see it large, a score to see how it came about, or a heading to sort. Redder is worse.",
      sampleTable(listed.map((sample) => [sample, views.get(sample)!]), hasReward, options),
    ),
  ];
}

function sampleTable(views: [BenchItem, View][], hasReward: boolean, options: SampleOptions): Content {
  const { run, metrics, worst, details, itemFields } = options;
  const factors = hasReward && views.some(([, { whole }]) => whole.reward_parts) ? REWARD_FACTORS : [];
  const columns: Column[] = [
    { title: "Id", kind: "text" },
    { title: "Images", kind: "pictures" },
    { title: "Status", kind: "text" },
    ...fieldColumns(itemFields),
    ...metrics.map((metric): Column => {
      const { name, best } = metric;
      return { title: measureTitle(metric), kind: "figure", name, metric: name, example: best === 1 };
    }),
    ...factors.map((name): Column => ({ title: name, kind: "figure", name: `reward.${name}`, metric: "reward" })),
  ];
  const rows = views.map(([sample, { whole, pictures, why }]): Row => {
    const parts = sample.scores && factors.length > 0 ? whole.reward_parts : undefined;
    return {
      status: sample.status,
      cells: [
        textCell(details.opener(itemName(sample), [sample])),
        textCell(pictures, "pictures"),
        textCell(statusBadges(sample, worst)),
        ...fieldCells(itemFields, sample),
        ...metrics.map((metric) => {
          const score = valueUnder("raw", metric, sample);
          return figureCell(score, scoreText(metric, score), -(badness(metric, sample) ** 2));
        }),
        ...factors.map((name) =>
          parts ? figureCell(parts[name], fixed(parts[name], 3), parts[name] - 1) : figureCell(null, "")
        ),
      ],
      fields: {
        ...fieldValuesOf(itemFields, sample),
        status: sample.status,
        ...worst.badOnMany.has(sample) && { flag: "bad on many" },
        ...sample.error_code && { error_code: sample.error_code },
        ...why && { reason: clipped(why, 300) },
        ...whole.notes?.length && { notes: whole.notes },
        ...parts && Object.fromEntries(CONTENT_PARTS.map((name) => [`reward.${name}`, parts[name]])),
        ...parts && { "reward.lowest": weakestFactor(whole) },
      },
    };
  });
  return itemTable(columns, rows, run.items.length);
}
