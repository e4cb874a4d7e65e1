import { counted, truncate } from "../../base/text.ts";
import type { Metric } from "../../metrics/metrics.ts";
import { fieldColumns, fieldValues } from "../../report/fields.ts";
import { condition } from "../../report/filter.ts";
import { type Column, itemTable, selectRows } from "../../report/item-table.ts";
import { badge, block, cardList, caseCard, type Content, note, type Tab, tabs } from "../../report/parts.ts";
import type { SectionContext } from "../../report/section.ts";
import { fixed, measureTitle, scoreText } from "../../stats/formats/numbers.ts";
import { candidateId, fullRecord } from "../../stats/kind.ts";
import { DEFAULT_CATASTROPHIC_MIN, DEFAULT_MODE } from "../defaults.ts";
import { computedMetrics, MODE_NOTES, type ModeOptions, valueUnder } from "../summary/modes.ts";
import { type BenchItem, type LoadedBench, summariseBench } from "../summary/summary.ts";
import { evidenceReader } from "./evidence.ts";
import { benchOverview, paperBlocks, renderFailureGrid } from "./overview.ts";
import { CONTENT_PARTS, lowestFactor, REWARD_FACTORS, rewardBlock } from "./reward.ts";
import { addSample, type SampleContext, type SampleView, scoreTint, statusBadges } from "./sample.ts";
import type { GroundTruthOptions } from "./sample-images.ts";
import { badness, worstCases } from "./worst-cases.ts";

export interface WorstCaseOptions extends ModeOptions, GroundTruthOptions {
  /**
   * On how many metrics a sample must stand out to be flagged as bad on many.
   * @default 5
   */
  catastrophicMin?: number;
}

/** How many samples at the top of each list of worst cases get larger images. */
const FEATURED_PER_LIST = 5;

/** Builds the tab of a `bench` run: its distributions, its worst cases and a table of its samples. */
export function benchSection(run: LoadedBench, options: SectionContext & WorstCaseOptions): Content {
  const { key, badPerMetric, catastrophicMin = DEFAULT_CATASTROPHIC_MIN, mode = DEFAULT_MODE, measureNames } = options;
  const computed = computedMetrics(run.items);
  const metrics = measureNames?.flatMap((name) => computed.find((metric) => metric.name === name) ?? []) ?? computed;
  const worst = worstCases(run.items, metrics, { badPerMetric, catastrophicMin });
  const context: SampleContext = { ...options, run, metrics, worst };
  const flagged = [...worst.badOnMany.keys()];
  const lists = [...worst.lists.values()];
  const unrendered = run.items.filter(({ error_code }) => error_code).slice(0, badPerMetric);
  const onCards = new Set([flagged, ...lists, unrendered].flat());
  const featured = new Set(lists.flatMap((samples) => samples.slice(0, FEATURED_PER_LIST)));
  for (const sample of flagged.slice(0, 4 * FEATURED_PER_LIST)) featured.add(sample);

  /** Samples on cards come first, then those without scores, and then the others from worst to best. */
  const priority = (sample: BenchItem) => {
    if (onCards.has(sample)) return metrics.length + 2;
    return sample.status === "scored" ? metrics.reduce((sum, m) => sum + badness(m, sample), 0) : metrics.length + 1;
  };
  const listed = selectRows(run.items, priority);
  const priorities = new Map(listed.map((sample) => [sample, priority(sample)]));
  const readEvidence = evidenceReader(run);
  const readRecord = (sample: BenchItem) => {
    const record = { ...fullRecord(run, sample), ...sample };
    return { ...readEvidence(record), ...record };
  };
  // When the budget does not cover every image, the samples that are added first get theirs.
  const views = new Map<BenchItem, SampleView>();
  for (const sample of new Set([...onCards, ...listed.toSorted((a, b) => priorities.get(b)! - priorities.get(a)!)])) {
    views.set(sample, addSample(sample, readRecord(sample), featured.has(sample), context));
  }

  const card = (sample: BenchItem, headline: Content, footer?: string | null, metric?: Metric) => {
    const body = [views.get(sample)!.figures, note(footer && truncate(footer, 280))];
    return caseCard(context.details.opener(candidateId(sample), [sample]), headline, body, metric?.name);
  };
  const worstTabs = [...worst.lists].filter(([, samples]) => samples.length > 0).map(([metric, samples]): Tab => [
    metric.name,
    cardList(samples.map((sample) => card(sample, scoreText(metric, valueUnder("raw", metric, sample)), null, metric))),
  ]);
  const flaggedCards = [...worst.badOnMany].map(([sample, badMetrics]) =>
    card(sample, counted(badMetrics.length, "metric"), badMetrics.map(({ name }) => name).join(", "))
  );
  if (flagged.length > 0) worstTabs.unshift([`Bad on many (${flagged.length})`, cardList(flaggedCards)]);
  const hasTooFewMetrics = metrics.length > 1 && metrics.length < catastrophicMin;
  const worstLead = [
    `Each metric lists up to ${badPerMetric} of its worst scored samples. A sample that is in the run's worst tenth `,
    `on at least ${counted(catastrophicMin, "list")} is flagged as bad on many.`,
    flagged.length === 0 && (hasTooFewMetrics ? " None can be, unless you lower --catastrophic_min." : " None is."),
  ];

  const summary = summariseBench(run, options);
  const failureGrid = renderFailureGrid(summary, run.items);
  const failureCards = unrendered.map((item) => card(item, badge(item.error_code!, "warn"), views.get(item)!.reason));
  const hasReward = metrics.some(({ name }) => name === "reward");
  const rewarded = (hasReward ? run.items : []).filter(({ scores }) => scores).flatMap((sample) => {
    const { id, repeat, cluster, reward_parts: parts } = views.get(sample)?.record ?? readRecord(sample);
    return parts ? { id, repeat, cluster, parts } : [];
  });
  return [
    benchOverview(summary, run.items, metrics, mode),
    metrics.some(({ paperScale }) => paperScale) &&
    paperBlocks(options.means(), summary.missing > 0 && MODE_NOTES[mode]),
    options.rounds,
    rewardBlock(rewarded),
    options.breakdown,
    block("Render failures", "Code that produced no image.", failureGrid && [failureGrid, cardList(failureCards)]),
    block("Worst cases", worstLead, tabs(key, "Worst cases", worstTabs)),
    block(
      "Samples",
      "Choose a row to open it, a score to see its metric's picture, or a heading to sort. Redder is worse.",
      sampleTable(listed.map((sample) => views.get(sample)!), rewarded.length > 0, context),
    ),
  ];
}

function sampleTable(views: SampleView[], showsReward: boolean, context: SampleContext): Content {
  const { run, metrics, worst, details, itemFields } = context;
  const rewardParts = ({ item, record }: SampleView) => showsReward && item.scores ? record.reward_parts : undefined;
  const scoreColumns = metrics.map((metric): Column<SampleView> => ({
    title: measureTitle(metric),
    name: metric.name,
    metric: metric.name,
    figure({ item }) {
      const value = valueUnder("raw", metric, item);
      return { value, text: scoreText(metric, value), tint: scoreTint(metric, item) };
    },
  }));
  const factorColumns = (showsReward ? REWARD_FACTORS : []).map((factor): Column<SampleView> => ({
    title: factor,
    name: `reward.${factor}`,
    metric: "reward",
    figure(view) {
      const value = rewardParts(view)?.[factor] ?? null;
      return { value, text: fixed(value, 3), tint: (value ?? 1) - 1 };
    },
  }));
  const fields = (view: SampleView) => {
    const { item, record: { notes } } = view;
    const parts = rewardParts(view);
    return {
      status: item.status,
      ...fieldValues(itemFields, item),
      ...worst.badOnMany.has(item) && { flag: "bad on many" },
      ...item.error_code && { error_code: item.error_code },
      ...notes?.length && { notes },
      ...parts && Object.fromEntries(CONTENT_PARTS.map((name) => [`reward.${name}`, parts[name]])),
      ...parts && { "reward.lowest": lowestFactor(parts) },
    };
  };
  const exampleMetric = metrics.find(({ best }) => best === 1);
  return itemTable(views, [
    { title: "Id", content: ({ item }) => details.opener(candidateId(item), [item]) },
    { title: "Images", style: "images", content: ({ thumbnails }) => thumbnails },
    { title: "Status", content: ({ item }) => statusBadges(item, worst) },
    views.some(({ reason }) => reason) &&
    { title: "Reason", style: "remark", content: ({ reason }) => reason && truncate(reason, 200) },
    ...fieldColumns(itemFields),
    ...scoreColumns,
    ...factorColumns,
  ], { fields, total: run.items.length, example: exampleMetric && condition(exampleMetric.name, 0.5, "<") });
}
