// Defines the numbers of a bench summary that gates and comparisons can use.
import { counted, listNames } from "../../base/text.ts";
import { ALL_METRICS, type Metric } from "../../metrics/metrics.ts";
import { ERROR_CODES } from "../../render/errors.ts";
import { COST_FIELDS, costValue } from "../../stats/costs.ts";
import type { GateField, GateOptions, GateValue } from "../../stats/gates/gate.ts";
import { candidateId } from "../../stats/kind.ts";
import type { Interval } from "../../stats/math/proportion.ts";
import { computeGateValue, type Quantity, rate, toGateField, total } from "../../stats/quantities.ts";
import { DEVIATION, meanOverIds, quantile, type Statistic } from "../../stats/statistics.ts";
import { DEFAULT_MODE, type Mode } from "../defaults.ts";
import { isScoredWithoutLibrary, MISSING_LIBRARY_CASES, missingLibraries } from "./missing-libraries.ts";
import { computedMetrics, fillsAll, type ModeOptions, valueUnder } from "./modes.ts";
import { hasRendered, succeeded } from "./outcomes.ts";
import type { BenchItem } from "./summary.ts";

const onlyForCode = (test: (sample: BenchItem) => boolean) => (sample: BenchItem) =>
  hasRendered(sample) === null ? null : test(sample);

export const RATES: Quantity<BenchItem>[] = [
  { ...rate<BenchItem>("success_rate", "higher", succeeded), title: "Success rate" },
  { ...rate<BenchItem>("render_rate", "higher", hasRendered), title: "Render rate" },
];

/** The counts of a summary, and its error rate. */
export const COUNTS: Quantity<BenchItem>[] = [
  rate("error_rate", "lower", ({ status }) => status === "error"),
  total("total", null, () => true),
  total("scored", "higher", ({ status }) => status === "scored"),
  total("missing", "lower", ({ status }) => status === "missing"),
  total("errors", "lower", ({ status }) => status === "error"),
  total("rendered", "higher", hasRendered),
  total("rendered_without_library", "lower", onlyForCode(isScoredWithoutLibrary)),
  ...ERROR_CODES.map((code) =>
    total<BenchItem>(`render_failures.${code}`, "lower", onlyForCode((sample) => sample.error_code === code))
  ),
];

const QUARTILES = { min: 0, q1: 0.25, q2: 0.5, q3: 0.75, max: 1 };

function distributionStatistics({ better }: Metric): Record<string, Statistic> {
  const best = better === "higher" ? Math.max : Math.min;
  return {
    ...Object.fromEntries(Object.entries(QUARTILES).map(([name, q]) => [name, quantile(q)])),
    std: DEVIATION,
    best_of_k: meanOverIds(({ values }) => values.reduce((a, b) => best(a, b))),
  };
}

/** Returns a metric's statistics other than the mean, such as `ssim.q2`. Missing predictions count by `mode`. */
export function distributionQuantities(metric: Metric, mode: Mode): Quantity<BenchItem>[] {
  return Object.entries(distributionStatistics(metric)).map(([name, statistic]) => ({
    name: `${metric.name}.${name}`,
    better: name === "std" ? null : metric.better,
    span: Math.abs(metric.best - metric.worst),
    paperScale: metric.paperScale,
    isExtreme: name === "min" || name === "max",
    statistic,
    of: (sample) => valueUnder(mode, metric, sample),
  }));
}

function gateFields(metric: Metric): GateField[] {
  const names = [metric.name.toLowerCase(), ...metric.alias ? [metric.alias] : []];
  const spellings = (...words: string[]) =>
    names.flatMap((name) => words.flatMap((word) => [`${name}.${word}`, `metrics.${name}.${word}`]));
  const aliases = (word: string) => {
    if (word === "best_of_k") return [...spellings(word), `best_of_k.${names[0]}`, `candidates.best_of_k.${names[0]}`];
    return word === "q2" ? spellings(word, "median") : spellings(word);
  };
  return [
    { name: metric.name, aliases: [...names.slice(1), ...spellings("mean")], isScore: true },
    ...Object.keys(distributionStatistics(metric)).map((word): GateField => (
      { name: `${metric.name}.${word}`, aliases: aliases(word), isScore: true, isHidden: true, form: "whole" }
    )),
  ];
}

export const GATE_FIELDS: GateField[] = [
  ...ALL_METRICS.flatMap(gateFields),
  ...[...RATES, ...COUNTS].map((quantity) => ({ ...toGateField(quantity), isHidden: quantity.name.includes(".") })),
  ...COST_FIELDS,
];

export function gateValue(
  field: string,
  samples: readonly BenchItem[],
  { mode = DEFAULT_MODE, failingEnd }: ModeOptions & GateOptions,
): GateValue {
  const cost = costValue(field, samples);
  if (cost) return cost;
  const notes = libraryNotes(samples);
  const scope = ` in mode ${mode}`;
  const count = [...RATES, ...COUNTS].find(({ name }) => name === field);
  if (count) return { ...computeGateValue(count, samples), notes, ...field === "success_rate" && { scope } };

  const metric = ALL_METRICS.find(({ name }) => name === field.split(".")[0])!;
  const quantity = distributionQuantities(metric, mode).find(({ name }) => name === field);
  const measured = computeGateValue(
    quantity ?? { of: (sample: BenchItem) => valueUnder(mode, metric, sample) },
    samples,
  );
  const range: Interval = [Math.min(metric.best, metric.worst), Math.max(metric.best, metric.worst)];
  const missing = samples.filter(({ status }) => status === "missing").map(candidateId);
  const problem = whyUnmeasured(metric, mode, samples);
  // Mention the fills, since they may be why a gate passes, unless they take the value that fails the gate.
  if (missing.length > 0 && mode !== "raw" && (mode !== "zero" || failingEnd(range) !== metric.worst)) {
    const fill = mode === "zero" ? metric.worst : `a ${mode} image`;
    notes.push(`${counted(missing.length, "missing prediction")} counted as ${fill}: ${listNames(missing, 5)}`);
  }
  return problem
    ? { ...measured, value: null, scope, notes: [problem, ...notes] }
    : { ...measured, range, scope, notes };
}

/** Returns why a metric has no value to test. Fills alone do not measure a model. */
function whyUnmeasured(metric: Metric, mode: Mode, samples: readonly BenchItem[]): string | undefined {
  if (!samples.some(({ status }) => status === "scored")) return "no sample was scored";
  if (!computedMetrics(samples).includes(metric)) return "it was not computed";
  return fillsAll(mode, metric, samples) ? undefined : `some missing predictions have no score for a ${mode} image`;
}

function libraryNotes(samples: readonly BenchItem[]): string[] {
  return MISSING_LIBRARY_CASES.flatMap(({ test, text }) => {
    const lacking = samples.filter(test);
    if (lacking.length === 0) return [];
    const libraries = missingLibraries(lacking);
    const sentence = text(counted(lacking.length, "sample"));
    return `${sentence}: ${listNames(lacking.map(candidateId), 5)}${libraries && `; requires ${libraries}`}`;
  });
}
