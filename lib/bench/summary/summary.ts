import { counted, nameSome } from "../../base/text.ts";
import { type Metric, type MetricName, type Scores, scoresFrom } from "../../metrics/metrics.ts";
import { NO_GAPS } from "../../run/gaps.ts";
import { compareItems } from "../../run/identity.ts";
import { caveatsOf, type Item, type LoadedRun } from "../../stats/kind.ts";
import { describe, type Description } from "../../stats/math/describe.ts";
import { DEFAULT_MODE, type Mode, MODES } from "../defaults.ts";
import type { ImageFacts, Sample, Side } from "../result.ts";
import { computedMetrics, meanUnder, type ModeOptions, type Outcome, scoredValues } from "./modes.ts";
import type { Provenance } from "./provenance.ts";
import { roundDecimal } from "../../base/numbers.ts";
import { describeFailures, ERROR_CODES, type ErrorCode } from "../../render/errors.ts";
import { type Candidates, summariseCandidates } from "./candidates.ts";
import { signatureOf, signatureParts } from "./signature.ts";

type Paths = `${Side}_${"image" | "sha256"}`;

/** A sample, with what a report shows of it where that is known. */
export interface BenchItem extends Item, Sample, Omit<ImageFacts, Paths>, Partial<Record<Paths, string | null>> {
  /** Whether its prediction was code, where `renders` is not held. */
  isCode?: boolean;
  /** The `shortHash` of its ground truth and of that one's HTML, where the whole ones are not held. */
  truth?: number;
  truthPage?: number;
  profile: string;
  version?: string | null;
  weights?: Record<string, string>;
  notes?: string[];
}

export type LoadedBench = LoadedRun<"bench", BenchItem> & {
  provenance: Provenance;
  /** Where its sample folders are, for a run that did not come from the store. */
  evalDir?: string;
};

/** The run of some samples that did not come from the store. `name` is the prediction folder's. */
export function runOfSamples(
  name: string,
  items: BenchItem[],
  provenance: Provenance,
  rest: Partial<LoadedBench>,
): LoadedBench {
  return { kind: "bench", name, provenance, items, gaps: NO_GAPS, conflict: null, updated: null, plans: [], ...rest };
}

export interface BenchCounts {
  total: number;
  scored: number;
  missing: number;
  errors: number;
  /** Scored over scored and missing, from 0 to 1. Samples that could not be evaluated count neither way. */
  success_rate: number | null;
  error_rate: number | null;
}

/** What `--json` prints for a `bench` run. Nothing in it is rounded. */
export interface BenchSummary extends BenchCounts, Provenance {
  kind: "bench";
  run: string;
  /** All that could change its numbers, in one line. */
  signature: string;
  /** Each metric's mean under each mode; null where it was not computed. */
  modes: Record<Mode, Scores>;
  /** The distribution of each computed metric over the `n` scored samples that have it. */
  metrics: Partial<Record<MetricName, Description & { n: number }>>;
  /** Of the predictions that were code, if any was: the share that gave a picture, and how many failed in each way. */
  render_rate?: number;
  render_failures?: Record<ErrorCode, number>;
  rendered?: number;
  candidates?: Candidates;
  /** What a reader of the means should know. */
  caveats: string[];
}

function countOutcomes(samples: readonly Outcome[]): BenchCounts {
  const count = (status: Outcome["status"]) => samples.reduce((sum, s) => sum + Number(s.status === status), 0);
  const [total, scored, missing, errors] = [samples.length, count("scored"), count("missing"), count("error")];
  const success_rate = scored + missing > 0 ? scored / (scored + missing) : null;
  return { total, scored, missing, errors, success_rate, error_rate: total > 0 ? errors / total : null };
}

/** Whether a prediction's code gave a picture. Null if it was no code, or the browser failed. */
export function hasRendered({ isCode, renders, error_code }: BenchItem): boolean | null {
  return isCode || renders?.pred ? !error_code : null;
}

function countRenders(
  samples: readonly BenchItem[],
): Pick<BenchSummary, "render_rate" | "render_failures" | "rendered"> {
  const tried = samples.filter((sample) => hasRendered(sample) !== null);
  if (tried.length === 0) return {};
  const count = (code?: ErrorCode) => tried.filter(({ error_code }) => error_code === code).length;
  const render_failures = Object.fromEntries(ERROR_CODES.map((code) => [code, count(code)])) as Record<
    ErrorCode,
    number
  >;
  return { render_rate: count() / tried.length, rendered: count(), render_failures };
}

/** The render rate as `8/10`, and its failures by kind. */
export function describeRenders(
  { rendered = 0, render_failures }: BenchSummary,
): { of: string; failures: string } | undefined {
  const failed = Object.values(render_failures ?? {}).reduce((sum, count) => sum + count, 0);
  return render_failures && { of: `${rendered}/${rendered + failed}`, failures: describeFailures(render_failures) };
}

/** Summarises a run. The result does not depend on the order of its samples, to the last bit. */
export function summariseBench(run: LoadedBench, { mode = DEFAULT_MODE }: ModeOptions = {}): BenchSummary {
  const samples = run.items.toSorted(compareItems);
  const computed = computedMetrics(samples);
  const missing = samples.filter(({ status }) => status === "missing");
  const modes = Object.fromEntries(
    MODES.map((mode) => [mode, scoresFrom((metric) => computed.includes(metric) ? null : undefined)]),
  ) as BenchSummary["modes"];
  const metrics: BenchSummary["metrics"] = {};
  for (const metric of computed) {
    const values = scoredValues(metric, samples);
    for (const mode of MODES) modes[mode][metric.name] = meanUnder(mode, metric, missing, values);
    if (values.length > 0) metrics[metric.name] = { ...describe(values), n: values.length };
  }
  const counts = countOutcomes(samples);
  const candidates = summariseCandidates(samples, computed);

  return {
    kind: "bench",
    run: run.name,
    signature: signatureOf(signatureParts(run, mode)),
    ...run.provenance,
    ...counts,
    modes,
    metrics,
    ...countRenders(samples),
    ...candidates && { candidates },
    caveats: [...caveatsOf(run), ...caveats(samples, computed)],
  };
}

function about(
  samples: readonly BenchItem[],
  test: (sample: Outcome) => boolean,
  text: (count: string) => string,
): string[] {
  const ids = samples.filter(test).map(({ id }) => id);
  return ids.length > 0 ? [`${text(counted(ids.length, "sample"))}: ${nameSome(ids)}`] : [];
}

/** Names the scored samples that lack one of these metrics. */
export function lackingMetrics(samples: readonly BenchItem[], computed: Metric[]): string[] {
  return computed.flatMap(({ name }) =>
    about(
      samples,
      ({ scores }) => scores !== null && typeof scores[name] !== "number",
      (count) => `The mean of ${name} leaves out ${count} without it`,
    )
  );
}

function caveats(samples: BenchItem[], computed: Metric[]): string[] {
  const lacksFill = ({ status, fills }: Outcome) =>
    status === "missing" &&
    computed.some(({ name }) => typeof fills?.black[name] !== "number" || typeof fills.white[name] !== "number");
  return [
    ...about(
      samples,
      ({ status }) => status === "error",
      (count) => `No mean counts ${count} that could not be evaluated`,
    ),
    ...lackingMetrics(samples, computed),
    ...about(samples, lacksFill, (count) => `Black or white means are left empty for lack of fill scores in ${count}`),
  ];
}

/** The reference rounds this with Python's `round`, and the means with NumPy's. */
export function successPercent({ success_rate }: BenchSummary, decimals: number): number | null {
  return success_rate === null ? null : roundDecimal(success_rate * 100, decimals);
}

export function groupTitle({ group }: Metric): string {
  return group.replace(/Score$/, "");
}
