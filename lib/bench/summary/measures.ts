import { ValidationError } from "../../base/errors.ts";
import { ALL_METRICS, type Metric } from "../../metrics/metrics.ts";
import type { MetricOptions } from "../../stats/choose-metrics.ts";
import { furtherCosts } from "../../stats/costs.ts";
import { type Measured, shareMeasure, type System } from "../../stats/kind.ts";
import { furtherMeasure } from "../../stats/quantities.ts";
import { DEFAULT_MODE, type Mode } from "../defaults.ts";
import { missingLibraryNotes } from "./missing-libraries.ts";
import { computedMetrics, fillsAll, MODE_NOTES, type ModeOptions, valueUnder } from "./modes.ts";
import { groupTitle, hasRendered, lackingMetrics, renderCaveats, succeeded } from "./outcomes.ts";
import { countProfiles } from "./profiles.ts";
import { commonProvenance, mixedDefinitions, type Provenance } from "./provenance.ts";
import { COUNTS, distributionQuantities } from "./quantities.ts";
import { formatSignature, signatureParts } from "./signature.ts";
import type { BenchItem, LoadedBench } from "./summary.ts";

/** Returns the measures to compare runs on: each computed metric, and the success and render rates if relevant. */
export function benchMeasures(
  systems: System<LoadedBench>[],
  { mode = DEFAULT_MODE, metrics: requested }: ModeOptions & MetricOptions,
): Measured {
  // Each model may have its own assets, so a difference in assets becomes a caveat below, not an error.
  const provenances = systems.map(({ name, run }): [string, Provenance] => {
    const { render } = run.provenance;
    return [name, { ...run.provenance, render: render && { ...render, assets: undefined } }];
  });
  commonProvenance(provenances, "Score both with the same settings");
  const mixed = mixedDefinitions(systems.flatMap(({ run }) => run.items));
  if (mixed) throw new ValidationError(`cannot compare these runs: ${mixed}`);
  const computed = systems.map(({ run }) => computedMetrics(run.items));
  const columns = systems.map(({ run }, i) => metricColumns(run.items, computed[i], mode));
  const metrics = ALL_METRICS.filter((metric) => computed.some((ofRun) => ofRun.includes(metric))).map((metric) => ({
    name: metric.name,
    better: metric.better,
    span: Math.abs(metric.best - metric.worst),
    paperScale: metric.paperScale,
    paper: { title: metric.paperTitle ?? metric.name, group: metric.standsAlone ? undefined : groupTitle(metric) },
    values: systems.map(({ run }, i) => columns[i].get(metric) ?? run.items.map(() => null)),
  }));
  const success = { ...shareMeasure("success_rate", "higher", systems, succeeded), paper: { title: "Success" } };
  const renders = { ...shareMeasure("render_rate", "higher", systems, hasRendered), paper: { title: "Renders" } };
  const isMissing = success.values.some((values) => values.includes(0));
  const signatures = systems.map(({ run }) => signatureParts(run, mode));
  const differing = [...new Set(signatures.flatMap(Object.keys))].filter((part) =>
    signatures.some((parts) => parts[part] !== signatures[0][part])
  );
  const describePart = (part: string) =>
    systems.map(({ name }, i) => `${name} has ${signatures[i][part] ?? (part === "device" ? "cpu" : "none")}`).join(
      ", ",
    );
  const isCounted = ({ status }: BenchItem) => status === "scored" || status === "missing" && mode !== "raw";
  const isFilled = (metric: Metric) => columns.every((ofRun) => ofRun.has(metric));
  const quantities = [
    ...COUNTS,
    ...computed[0].filter(isFilled).flatMap((metric) => distributionQuantities(metric, mode)),
  ];
  const rates = [{ ...success, isRequired: isMissing && mode === "raw" }, renders];
  // A rate is shown if it is under 1, or if `--metrics` may select it.
  const isWorthShowing = (values: (number | null)[]) =>
    values.includes(0) || requested !== undefined && values.includes(1);
  return {
    further: [
      ...quantities.map((quantity) => furtherMeasure(quantity, systems.map(({ run }) => run.items))),
      ...furtherCosts(systems),
    ],
    measures: [...metrics, ...rates.filter(({ values }) => values.some(isWorthShowing))],
    isCounted: (system) => (index) => isCounted(systems[system].run.items[index]),
    mode: isMissing ? { name: mode, note: MODE_NOTES[mode] } : undefined,
    signatures: signatures.map(formatSignature),
    profiles: systems.map(({ run }, i) => countProfiles(run.provenance.profile, run.items, computed[i]))
      .map(({ profiles_differ: differ, profiles_note: note }) => ({ differ, note })),
    lacks: systems.map(({ name, run }) => missingLibraryNotes(name, run.items)),
    caveats: [
      ...systems.flatMap(({ name, run }, i) => {
        const incomplete = computed[i].filter((metric) => columns[i].get(metric)?.includes(null) ?? true);
        const caveats = [...lackingMetrics(run.items, incomplete), ...renderCaveats(run.items)];
        return caveats.map((caveat) => `${name}: ${caveat}`);
      }),
      ...differing.map((part) =>
        `The signatures differ in ${part === "uieval" ? "the version of uieval" : part}: ${describePart(part)}`
      ),
    ],
  };
}

/** Collects every sample's value, in one pass, for each metric that the mode can fill in. */
function metricColumns(items: BenchItem[], computed: Metric[], mode: Mode): Map<Metric, (number | null)[]> {
  const missing = items.filter(({ status }) => status === "missing");
  const metrics = computed.filter((metric) => fillsAll(mode, metric, missing));
  const columns = metrics.map(() => new Array<number | null>(items.length));
  for (let i = 0; i < items.length; i++) {
    for (let m = 0; m < metrics.length; m++) columns[m][i] = valueUnder(mode, metrics[m], items[i]);
  }
  return new Map(metrics.map((metric, m) => [metric, columns[m]]));
}
