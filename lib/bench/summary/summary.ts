import { type Metric, type MetricName, type Scores, scoresFrom } from "../../metrics/metrics.ts";
import { NO_GAPS } from "../../run/gaps.ts";
import { compareItems } from "../../run/identity.ts";
import { type RoundRow, roundsOf } from "../../stats/compare/rounds.ts";
import { type CostSummary, isGenerated, summariseCosts } from "../../stats/costs.ts";
import { type Item, type LoadedRun, runCaveats, share } from "../../stats/kind.ts";
import { describe, type Description, mean } from "../../stats/math/describe.ts";
import { DEFAULT_MODE, type Mode, MODES } from "../defaults.ts";
import type { ImageFacts, Sample, SampleResult, Side } from "../result.ts";
import { benchMeasures } from "./measures.ts";
import { isScoredWithoutLibrary } from "./missing-libraries.ts";
import { atRound, hasRendered, lackingMetrics, listSamples, renderCaveats, statusOf, succeeded } from "./outcomes.ts";
import { computedMetrics, type ModeOptions, type SampleOutcome, valuesByMode } from "./modes.ts";
import { countProfiles, type ProfileCounts } from "./profiles.ts";
import type { Provenance } from "./provenance.ts";
import { roundDecimal } from "../../base/numbers.ts";
import { describeFailures, ERROR_CODES, type ErrorCode } from "../../render/errors.ts";
import { type Candidates, summariseCandidates } from "./candidates.ts";
import { formatSignature, signatureParts } from "./signature.ts";

type Paths = `${Side}_${"image" | "sha256"}`;

/**
 * A sample as summaries and reports see it. To save memory, an item loaded from the store has no `renders` or full
 * hashes, and has `isCode`, `truth`, `truthPage`, `loadsImages` and `blocked` instead.
 */
export interface BenchItem extends Item, Sample, Omit<ImageFacts, Paths>, Partial<Record<Paths, string | null>> {
  /** Whether the prediction was code. */
  isCode?: boolean;
  /** The `truthHash`, and the `shortHash` of the ground truth's HTML. */
  truth?: number;
  truthPage?: number;
  profile: string;
  version?: string | null;
  device?: string | null;
  weights?: Record<string, string>;
  notes?: string[];
  /** Whether the two profiles give different scores. Null or absent if unknown. */
  profiles_differ?: boolean | null;
  /** Whether the prediction's page loaded images from its own folder. */
  loadsImages?: boolean;
  /** The libraries that the prediction's page requested and the renderer lacks. */
  blocked?: string[];
  /** The sample's other fields. Empty if they must be read from its record. */
  meta?: SampleResult["meta"];
  rounds?: SampleResult["rounds"];
  refused?: SampleResult["refused"];
}

export type LoadedBench = LoadedRun<"bench", BenchItem> & {
  provenance: Provenance;
  /** The parent of the sample folders, for a run that did not come from the store. */
  evalDir?: string;
};

/** Builds a run from samples that did not come from the store. */
export function runOfSamples(name: string, items: BenchItem[], provenance: Provenance, rest: Partial<LoadedBench>) {
  const defaults = { kind: "bench" as const, gaps: NO_GAPS, conflict: null, updated: null, runRecords: [] };
  return { name, provenance, items, ...defaults, ...rest } satisfies LoadedBench;
}

export interface BenchCounts {
  total: number;
  scored: number;
  missing: number;
  errors: number;
  /** scored / (scored + missing), from 0 to 1, averaged over ids. Samples with errors are excluded. */
  success_rate: number | null;
  error_rate: number | null;
}

/** The summary of a `bench` run, as `--json` prints it. No number is rounded. Only generated predictions have costs. */
export interface BenchSummary extends BenchCounts, ProfileCounts, Provenance, Partial<CostSummary> {
  kind: "bench";
  run: string;
  /** One line with every setting that could change the numbers. */
  signature: string;
  /** Each metric's mean under each mode; null where it was not computed. */
  modes: Record<Mode, Scores>;
  /** Each computed metric's distribution over the `n` scored ids. An id's value is the mean of its candidates. */
  metrics: Partial<Record<MetricName, Description & { n: number }>>;
  /** If any predictions were code: the share that rendered, and the number of failures of each kind. */
  render_rate?: number;
  render_failures?: Record<ErrorCode, number>;
  rendered?: number;
  /** How many scored samples requested a script or style sheet that the renderer lacks. */
  rendered_without_library?: number;
  candidates?: Candidates;
  /** If the predictions were revised: each round's means and gains under the mode in use, and what they leave out. */
  rounds?: RoundRow[];
  rounds_notes?: string[];
  /** Warnings to show beside the means. */
  caveats: string[];
}

function countOutcomes(samples: readonly BenchItem[]): BenchCounts {
  const count = (status: SampleOutcome["status"]) => samples.reduce((sum, s) => sum + Number(s.status === status), 0);
  return {
    total: samples.length,
    scored: count("scored"),
    missing: count("missing"),
    errors: count("error"),
    success_rate: share(samples, succeeded).value,
    error_rate: share(samples, hasFailed).value,
  };
}

function hasFailed({ status }: SampleOutcome): boolean {
  return status === "error";
}

function countRenders(samples: readonly BenchItem[]) {
  const tried = samples.filter((sample) => hasRendered(sample) !== null);
  if (tried.length === 0) return {};
  const count = (code?: ErrorCode) => tried.filter(({ error_code }) => error_code === code).length;
  const failures = Object.fromEntries(ERROR_CODES.map((code) => [code, count(code)]));
  return {
    render_rate: share(tried, hasRendered).value!,
    rendered: count(),
    rendered_without_library: tried.filter(isScoredWithoutLibrary).length,
    render_failures: failures as Record<ErrorCode, number>,
  };
}

/** The counts behind a rate, such as `8/10`. If ids differ in their number of candidates, the rate is no quotient. */
export interface RateCounts {
  of: string;
  isQuotient: boolean;
}

function rateCounts(rate: number | null, count: number, total: number): RateCounts {
  const isQuotient = rate === null || Math.abs(rate - count / total) < 1e-12;
  return { of: `${count}/${total}${isQuotient ? "" : " candidates; ids weighted equally"}`, isQuotient };
}

export function describeSuccess({ success_rate, scored, missing }: BenchSummary): RateCounts {
  return rateCounts(success_rate, scored, scored + missing);
}

/** Returns the counts behind the render rate, and the failures by kind. */
export function describeRenders({ render_rate = 0, rendered = 0, render_failures }: BenchSummary) {
  const tried = Object.values(render_failures ?? {}).reduce((sum, count) => sum + count, rendered);
  if (!render_failures) return undefined;
  return { ...rateCounts(render_rate, rendered, tried), failures: describeFailures(render_failures) };
}

/** Summarises a run. The result does not depend on the order of its samples, to the last bit. */
export function summariseBench(run: LoadedBench, { mode = DEFAULT_MODE }: ModeOptions = {}): BenchSummary {
  const samples = run.items.toSorted(compareItems);
  const computed = computedMetrics(samples);
  const valuesFor = valuesByMode(samples);
  const modes = Object.fromEntries(
    MODES.map((mode) => [mode, scoresFrom((metric) => computed.includes(metric) ? null : undefined)]),
  ) as BenchSummary["modes"];
  const metrics: BenchSummary["metrics"] = {};
  for (const metric of computed) {
    for (const mode of MODES) {
      const values = valuesFor(mode, metric);
      if (values.length > 0) modes[mode][metric.name] = mean(values);
    }
    const values = valuesFor("raw", metric);
    if (values.length > 0) metrics[metric.name] = { ...describe(values), n: values.length };
  }
  const candidates = summariseCandidates(samples, computed, modes.zero);
  const sorted = { name: run.name, run: { ...run, items: samples } };
  const rounds = roundsOf({ measures: benchMeasures, status: statusOf, atRound }, [sorted], { mode });

  return {
    kind: "bench",
    run: run.name,
    signature: formatSignature(signatureParts(run, mode)),
    ...run.provenance,
    ...countOutcomes(samples),
    ...countProfiles(run.provenance.profile, samples, computed),
    modes,
    metrics,
    ...countRenders(samples),
    ...candidates && { candidates },
    ...isGenerated(samples) && summariseCosts(samples),
    ...rounds && { rounds: rounds.rows, rounds_notes: rounds.notes },
    caveats: [...runCaveats(run), ...caveats(samples, computed)],
  };
}

function caveats(samples: BenchItem[], computed: Metric[]): string[] {
  const lacksFill = ({ status, fills }: SampleOutcome) =>
    status === "missing" &&
    computed.some(({ name }) => typeof fills?.black[name] !== "number" || typeof fills.white[name] !== "number");
  return [
    ...listSamples(samples, hasFailed, (count) => `The means exclude ${count} that could not be evaluated`),
    ...lackingMetrics(samples, computed),
    ...renderCaveats(samples),
    ...listSamples(
      samples,
      lacksFill,
      (count) => `The black or white means are empty, as there are no fill scores for ${count}`,
    ),
  ];
}

/** Rounds as Python's `round` does, which widget2code-bench uses for this rate. Its means use NumPy's rounding. */
export function successPercent({ success_rate }: BenchSummary, decimals: number): number | null {
  return success_rate === null ? null : roundDecimal(success_rate * 100, decimals);
}
