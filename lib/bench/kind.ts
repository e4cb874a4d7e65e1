import { isDeepStrictEqual } from "node:util";
import { ValidationError } from "../base/errors.ts";
import { counted, listNames } from "../base/text.ts";
import { METRIC_NAMES, type Scores, scoresFrom } from "../metrics/metrics.ts";
import { metricsNamed } from "../metrics/select.ts";
import { itemName } from "../run/gaps.ts";
import { ItemMap, keyOf } from "../run/identity.ts";
import type { ReportedKind } from "../report/section.ts";
import type { LoadedRun } from "../stats/kind.ts";
import type { RunRecord } from "../store/records.ts";
import { readFolder } from "./outputs/read-folder.ts";
import { BENCH_RUN, type BenchRecord, benchSettings } from "./record.ts";
import { hasScore } from "./result.ts";
import { withoutPartialMetrics } from "./summary/carried-metrics.ts";
import { benchMeasures } from "./summary/measures.ts";
import { atRound, loadsImages, statusOf } from "./summary/outcomes.ts";
import { commonProvenance, mixedDefinitions, type Provenance, PYTHON_TOOL, scoredBy } from "./summary/provenance.ts";
import { GATE_FIELDS, gateValue } from "./summary/quantities.ts";
import { benchSection } from "./report/section.ts";
import { sampleImages } from "./report/sample-images.ts";
import { type BenchItem, type BenchSummary, type LoadedBench, summariseBench } from "./summary/summary.ts";
import { benchSummaryText } from "./summary/summary-text.ts";
import { shortHash, truthHash } from "./summary/signature.ts";

/** How `stats` reads a `bench` run. */
export const BENCH: ReportedKind<BenchRecord, LoadedBench, BenchSummary> = {
  ...BENCH_RUN,
  item(record) {
    const { id, repeat, status, reason, scores, fills, profile, version, weights = {}, render, pages } = record;
    const { device, profiles_differ, window, meta } = record;
    if (window && !isDeepStrictEqual(window, lastWindow)) lastWindow = window;
    if (render && !isDeepStrictEqual(render, lastRender)) lastRender = render;
    if (!isSameWeights(weights, lastWeights)) lastWeights = weights;
    // An object literal uses less memory than spreads do, which matters in a run of 200,000 samples.
    const item = {
      id,
      repeat,
      status,
      reason,
      profile,
      version,
      device,
      weights: lastWeights,
      profiles_differ,
      truth: truthHash(record),
      scores: scores && toScores(scores),
      fills: fills && { black: toScores(fills.black), white: toScores(fills.white) },
      place: undefined,
    };
    return Object.assign(
      item,
      pages && { truthPage: shortHash(pages.gt_code) },
      render && { render: lastRender, isCode: record.renders?.pred !== undefined, error_code: record.error_code },
      window && { window: lastWindow },
      loadsImages(record) && { loadsImages: true },
      record.renders?.pred?.unsupported && { blocked: record.renders.pred.unsupported },
      meta && { meta: IN_RECORD },
      record.rounds && { rounds: record.rounds },
      Object.keys(record.refused ?? {}).length > 0 && { refused: record.refused },
    );
  },
  complete(run) {
    const latest = run.runRecords.at(-1);
    const requested = latest && BENCH_RUN.replacesEarlier!(latest) ? metricsOf(latest) : undefined;
    return withoutPartialMetrics(
      withProvenance(withoutLeftOvers(run as LoadedRun<"bench", BenchItem>, requested)),
      requested,
    );
  },
  readFolder,
  folderOf: ({ runRecords }) => runRecords.at(-1)?.settings.real_pred_dir ?? runRecords.at(-1)?.settings.pred_dir,
  provenance: ({ provenance }) => provenance,
  about: ({ provenance }) => provenance.profile,
  status: statusOf,
  atRound,
  summarise: (part, _, options) => summariseBench(part, options),
  summaryText: benchSummaryText,
  gateFields: GATE_FIELDS,
  gateValue,
  measures: benchMeasures,
  metricsNamed,
  unlike(a, b) {
    const gtHash = (item: BenchItem) => item.truth ?? (truthHash(item) || item.gt_sha256);
    if (a.items.every((item, i) => item.id === b.items[i]?.id && gtHash(item) === gtHash(b.items[i]))) return [];
    const inA = new ItemMap<ReturnType<typeof gtHash>>();
    for (const item of a.items) inA.set(item, gtHash(item));
    const changed = b.items.filter((item) => inA.get(item) && (gtHash(item) ?? inA.get(item)) !== inA.get(item));
    const ids = [...new Set(changed.map(({ id }) => id))];
    return ids.length > 0
      ? [`were scored against different ground truths for ${counted(ids.length, "id")}: ${listNames(ids)}`]
      : [];
  },
  figure: { metrics: ["reward", "ssim"], images: sampleImages },
  report: {
    content: benchSection,
    imageColumns: () => [{ shared: "Ground truth", from: 0, to: 1 }, { from: 1, to: 2 }],
  },
};

// Consecutive samples with equal settings share one object, to save memory.
let lastWeights: Record<string, string> = {};
let lastRender: BenchItem["render"];
let lastWindow: BenchItem["window"];
/** Stands in for a sample's `meta`, which is read from its record only when needed. */
const IN_RECORD = Object.freeze({});

function isSameWeights(a: Record<string, string>, b: Record<string, string>): boolean {
  for (const name in a) if (a[name] !== b[name]) return false;
  for (const name in b) if (a[name] !== b[name]) return false;
  return true;
}

/** Reuses the parsed object if it holds exactly the default metrics, in order. */
function toScores(recorded: Record<string, number | null>): Scores {
  const names = Object.keys(recorded);
  const isDefault = names.length === METRIC_NAMES.length && names.every((name, i) => name === METRIC_NAMES[i]);
  return isDefault ? recorded as Scores : scoresFrom(({ name }) => recorded[name]);
}

function metricsOf({ settings }: RunRecord): string[] | undefined {
  return benchSettings.safeParse(settings).data?.metrics;
}

/** Counts a sample as unfinished if it lacks a metric that the latest shard `requested`, and that its own shard did not. */
function withoutLeftOvers(run: LoadedRun<"bench", BenchItem>, requested: string[] = []): LoadedRun<"bench", BenchItem> {
  const behind = new ItemMap<{ shard: string; lacking: string[] }>();
  for (const runRecord of run.runRecords) {
    const asked = metricsOf(runRecord) ?? [];
    const todo = { shard: runRecord.id, lacking: requested.filter((name) => !asked.includes(name)) };
    if (todo.lacking.length > 0) { for (const item of runRecord.items) behind.set(item, todo); }
  }
  const isLeftOver = (item: BenchItem) =>
    item.status !== "error" && behind.get(item)?.lacking.some((name) => !hasScore(item, { name }));
  const leftOver = run.items.filter(isLeftOver);
  if (leftOver.length === 0) return run;
  const shards = new Set([...run.gaps.shards, ...leftOver.map((item) => behind.get(item)!.shard)]);
  const gaps = { shards: [...shards], items: [...run.gaps.items, ...leftOver.map(itemName)].sort() };
  return { ...run, items: run.items.filter((item) => !isLeftOver(item)), gaps };
}

function withProvenance(run: LoadedRun<"bench", BenchItem>): LoadedBench {
  const { runRecords, items } = run;
  // Take settings from the latest list of pairs. Earlier lists count only through their remaining results.
  const shards = runRecords.filter(({ list }) => list === runRecords.at(-1)!.list).flatMap(
    ({ id, version, settings }): [string, Provenance][] => {
      const { data } = benchSettings.safeParse(settings);
      return data ? [[`shard ${id}`, { ...data, version }]] : [];
    },
  );
  const latest = shards.at(-1)?.[1] ?? PYTHON_TOOL;
  const origins: [string, Provenance][] = [];
  for (const [i, item] of items.entries()) {
    const { id, profile, weights, render } = item;
    const previous = items[i - 1];
    if (profile === previous?.profile && weights === previous?.weights && render === previous?.render) continue;
    origins.push([`sample ${id}`, { ...latest, profile, weights: weights ?? {}, render }]);
  }
  try {
    const common = commonProvenance([...shards, ...origins], "Score the whole run again with the same settings");
    const provenance = { ...common, ...scoredBy(items) };
    return { ...run, provenance, conflict: run.conflict ?? splitConflict(runRecords) ?? mixedDefinitions(items) };
  } catch (error) {
    if (error instanceof ValidationError) return { ...run, provenance: latest, conflict: error.message };
    throw error;
  }
}

/** Returns an error message if the shards of a folder run cannot have come from one list of samples. */
function splitConflict(runRecords: readonly RunRecord[]): string | null {
  if (runRecords.length < 2 || !runRecords.every(BENCH_RUN.replacesEarlier!)) return null;
  const ids = runRecords.flatMap(({ items }) => items.map(keyOf));
  const sizes = runRecords.toSorted((a, b) => a.shard.index - b.shard.index).map(({ items }) => items.length);
  const isRoundRobin = sizes.every((size, i) => size <= (sizes[i - 1] ?? size) && size >= sizes[0] - 1);
  const isOneList = new Set(runRecords.flatMap(({ list }) => list ?? [])).size <= 1;
  return isOneList && isRoundRobin && new Set(ids).size === ids.length
    ? null
    : "its shards were started on different sets of ground truths. Run every shard again";
}
