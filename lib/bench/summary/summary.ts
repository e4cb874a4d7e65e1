import { counted, nameSome } from "../../base/text.ts";
import { type Metric, type MetricName, type Scores, scoresFrom } from "../../metrics/metrics.ts";
import { NO_GAPS } from "../../run/gaps.ts";
import { compareItems } from "../../run/identity.ts";
import { caveatsOf, type Item, type LoadedRun, share } from "../../stats/kind.ts";
import { describe, type Description, mean } from "../../stats/math/describe.ts";
import { DEFAULT_MODE, type Mode, MODES } from "../defaults.ts";
import type { ImageFacts, Sample, SampleResult, Side } from "../result.ts";
import { isScoredWithoutLibrary, lackedBy, LACKS } from "./lacks.ts";
import { computedMetrics, type ModeOptions, type Outcome, valuesByMode } from "./modes.ts";
import { countProfiles, type ProfileCounts } from "./profiles.ts";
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
  /** The `truthHash`, and the `shortHash` of the ground truth's HTML, where the whole ones are not held. */
  truth?: number;
  truthPage?: number;
  profile: string;
  version?: string | null;
  weights?: Record<string, string>;
  notes?: string[];
  /** Whether the two profiles give it different scores; null or absent if that is not known. */
  profiles_differ?: boolean | null;
  /** Whether its prediction's page loaded images from its own folder, where `renders` is not held. */
  loadsImages?: boolean;
  /** What its prediction's page asked for and we lack, where `renders` is not held. */
  blocked?: string[];
  /** Its row's other columns. Empty where they are to be read from its record. */
  meta?: SampleResult["meta"];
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
  return {
    kind: "bench",
    name,
    provenance,
    items,
    gaps: NO_GAPS,
    conflict: null,
    updated: null,
    runRecords: [],
    ...rest,
  };
}

export interface BenchCounts {
  total: number;
  scored: number;
  missing: number;
  errors: number;
  /** Scored over scored and missing, from 0 to 1, as the mean over ids. Samples that could not be evaluated count neither way. */
  success_rate: number | null;
  error_rate: number | null;
}

/** What `--json` prints for a `bench` run. Nothing in it is rounded. */
export interface BenchSummary extends BenchCounts, ProfileCounts, Provenance {
  kind: "bench";
  run: string;
  /** All that could change its numbers, in one line. */
  signature: string;
  /** Each metric's mean under each mode; null where it was not computed. */
  modes: Record<Mode, Scores>;
  /** The distribution of each computed metric over the `n` scored ids that have it, each with its candidates' mean. */
  metrics: Partial<Record<MetricName, Description & { n: number }>>;
  /** Of the predictions that were code, if any was: the share that gave a picture, and how many failed in each way. */
  render_rate?: number;
  render_failures?: Record<ErrorCode, number>;
  rendered?: number;
  /** How many of those that were scored asked for a script or style sheet that we lack. */
  rendered_without_library?: number;
  candidates?: Candidates;
  /** What a reader of the means should know. */
  caveats: string[];
}

function countOutcomes(samples: readonly BenchItem[]): BenchCounts {
  const count = (status: Outcome["status"]) => samples.reduce((sum, s) => sum + Number(s.status === status), 0);
  const [total, scored, missing, errors] = [samples.length, count("scored"), count("missing"), count("error")];
  const [success_rate, error_rate] = [succeeded, hasFailed].map((test) => share(samples, test).value);
  return { total, scored, missing, errors, success_rate, error_rate };
}

export function succeeded({ status }: BenchItem): boolean | null {
  return status === "error" ? null : status === "scored";
}

function hasFailed({ status }: Outcome): boolean {
  return status === "error";
}

/** Whether a prediction's code gave a picture. Null if it was no code, or the browser failed. */
export function hasRendered({ isCode, renders, error_code }: BenchItem): boolean | null {
  return isCode || renders?.pred ? !error_code : null;
}

function countRenders(
  samples: readonly BenchItem[],
): Pick<BenchSummary, "render_rate" | "render_failures" | "rendered" | "rendered_without_library"> {
  const tried = samples.filter((sample) => hasRendered(sample) !== null);
  if (tried.length === 0) return {};
  const count = (code?: ErrorCode) => tried.filter(({ error_code }) => error_code === code).length;
  const render_failures = Object.fromEntries(ERROR_CODES.map((code) => [code, count(code)])) as Record<
    ErrorCode,
    number
  >;
  const rendered_without_library = tried.filter(isScoredWithoutLibrary).length;
  return {
    render_rate: share(tried, hasRendered).value!,
    rendered: count(),
    rendered_without_library,
    render_failures,
  };
}

/** The counts behind a rate, as `8/10`. Where ids have unequally many candidates, the rate is not their quotient. */
export interface RateCounts {
  of: string;
  isQuotient: boolean;
}

function rateCounts(rate: number | null, count: number, total: number): RateCounts {
  const isQuotient = rate === null || Math.abs(rate - count / total) < 1e-12;
  return { of: `${count}/${total}${isQuotient ? "" : " candidates; each id weighs 1"}`, isQuotient };
}

export function describeSuccess({ success_rate, scored, missing }: BenchSummary): RateCounts {
  return rateCounts(success_rate, scored, scored + missing);
}

/** The counts behind the render rate, and its failures by kind. */
export function describeRenders(
  { render_rate = 0, rendered = 0, render_failures }: BenchSummary,
): RateCounts & { failures: string } | undefined {
  const tried = Object.values(render_failures ?? {}).reduce((sum, count) => sum + count, rendered);
  return render_failures &&
    { ...rateCounts(render_rate, rendered, tried), failures: describeFailures(render_failures) };
}

/** Summarises a run. The result does not depend on the order of its samples, to the last bit. */
export function summariseBench(run: LoadedBench, { mode = DEFAULT_MODE }: ModeOptions = {}): BenchSummary {
  const samples = run.items.toSorted(compareItems);
  const computed = computedMetrics(samples);
  const valuesOf = valuesByMode(samples);
  const modes = Object.fromEntries(
    MODES.map((mode) => [mode, scoresFrom((metric) => computed.includes(metric) ? null : undefined)]),
  ) as BenchSummary["modes"];
  const metrics: BenchSummary["metrics"] = {};
  for (const metric of computed) {
    for (const mode of MODES) {
      const values = valuesOf(mode, metric);
      if (values.length > 0) modes[mode][metric.name] = mean(values);
    }
    const values = valuesOf("raw", metric);
    if (values.length > 0) metrics[metric.name] = { ...describe(values), n: values.length };
  }
  const candidates = summariseCandidates(samples, computed, modes.zero);

  return {
    kind: "bench",
    run: run.name,
    signature: signatureOf(signatureParts(run, mode)),
    ...run.provenance,
    ...countOutcomes(samples),
    ...countProfiles(run.provenance.profile, samples, computed),
    modes,
    metrics,
    ...countRenders(samples),
    ...candidates && { candidates },
    caveats: [...caveatsOf(run), ...caveats(samples, computed)],
  };
}

function about(
  samples: readonly BenchItem[],
  test: (sample: BenchItem) => boolean,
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

/** Names the samples whose scores say less of the model than of what their pages could load. */
export function renderCaveats(samples: readonly BenchItem[]): string[] {
  return [
    ...LACKS.flatMap(({ test, text }) =>
      about(samples, test, (count) => `${text(count)} (${lackedBy(samples.filter(test))}; see --packages)`)
    ),
    ...about(
      samples,
      (sample) => sample.loadsImages ?? loadsImages(sample),
      (count) => `The prediction shows ready-made images from its own folder in ${count}`,
    ),
  ];
}

export function loadsImages({ renders }: Pick<ImageFacts, "renders">): boolean {
  return Boolean(renders?.pred?.images?.length);
}

function caveats(samples: BenchItem[], computed: Metric[]): string[] {
  const lacksFill = ({ status, fills }: Outcome) =>
    status === "missing" &&
    computed.some(({ name }) => typeof fills?.black[name] !== "number" || typeof fills.white[name] !== "number");
  return [
    ...about(
      samples,
      hasFailed,
      (count) => `No mean counts ${count} that could not be evaluated`,
    ),
    ...lackingMetrics(samples, computed),
    ...renderCaveats(samples),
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
