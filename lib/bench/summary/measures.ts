import { ValidationError } from "../../base/errors.ts";
import { ALL_METRICS, type Metric } from "../../metrics/metrics.ts";
import type { MetricOptions } from "../../stats/choose-metrics.ts";
import { type Measured, shareMeasure, type System } from "../../stats/kind.ts";
import { furtherMeasure } from "../../stats/quantities.ts";
import { DEFAULT_MODE, type Mode } from "../defaults.ts";
import { lacksOf } from "./lacks.ts";
import { computedMetrics, fillsAll, MODE_NOTES, type ModeOptions, valueUnder } from "./modes.ts";
import { countProfiles } from "./profiles.ts";
import { commonProvenance, mixedDefinitions, type Provenance } from "./provenance.ts";
import { COUNTS, distributionOf } from "./quantities.ts";
import { signatureOf, signatureParts } from "./signature.ts";
import {
  type BenchItem,
  groupTitle,
  hasRendered,
  lackingMetrics,
  type LoadedBench,
  renderCaveats,
  succeeded,
} from "./summary.ts";

/** Each metric that was computed, and the success and render rates where they are under 1 or `metrics` may ask for them. */
export function benchMeasures(
  systems: System<LoadedBench>[],
  { mode = DEFAULT_MODE, metrics: asked }: ModeOptions & MetricOptions,
): Measured {
  // Each model may have been given its own assets, so a difference in those is named below and not refused.
  const comparable = ({ render, ...rest }: Provenance) => ({
    ...rest,
    render: render && { ...render, assets: undefined },
  });
  commonProvenance(
    systems.map(({ name, run }) => [name, comparable(run.provenance)]),
    "Score both with the same settings",
  );
  const mixed = mixedDefinitions(systems.flatMap(({ run }) => run.items));
  if (mixed) throw new ValidationError(`cannot compare these runs: ${mixed}`);
  const computed = systems.map(({ run }) => computedMetrics(run.items));
  const columns = systems.map(({ run }, i) => columnsOf(run.items, computed[i], mode));
  const metrics = ALL_METRICS.filter((metric) => computed.some((own) => own.includes(metric))).map((metric) => ({
    name: metric.name,
    better: metric.better,
    span: Math.abs(metric.best - metric.worst),
    paperScale: metric.paperScale,
    paper: { title: metric.paperTitle ?? metric.name, group: metric.standsAlone ? undefined : groupTitle(metric) },
    values: systems.map(({ run }, i) => columns[i].get(metric) ?? run.items.map(() => null)),
  }));
  const success = { ...shareMeasure("success_rate", "higher", systems, succeeded), paper: { title: "Success" } };
  const renders = { ...shareMeasure("render_rate", "higher", systems, hasRendered), paper: { title: "Renders" } };
  const isMissing = success.values.some((own) => own.includes(0));
  const signatures = systems.map(({ run }) => signatureParts(run, mode));
  const differing = [...new Set(signatures.flatMap(Object.keys))].filter((part) =>
    signatures.some((own) => own[part] !== signatures[0][part])
  );
  const ownPart = (part: string) =>
    systems.map(({ name }, i) => `${name} has ${signatures[i][part] ?? "none"}`).join(", ");
  const counts = ({ status }: BenchItem) => status === "scored" || status === "missing" && mode !== "raw";
  const isFilled = (metric: Metric) => columns.every((own) => own.has(metric));
  const quantities = [...COUNTS, ...computed[0].filter(isFilled).flatMap((metric) => distributionOf(metric, mode))];
  return {
    further: quantities.map((quantity) => furtherMeasure(quantity, systems.map(({ run }) => run.items))),
    measures: [
      ...metrics,
      ...[{ ...success, isRequired: isMissing && mode === "raw" }, renders]
        .filter(({ values }) => values.some((own) => own.includes(0) || asked !== undefined && own.includes(1))),
    ],
    isCounted: (s) => (place) => counts(systems[s].run.items[place]),
    mode: isMissing ? { name: mode, note: MODE_NOTES[mode] } : undefined,
    signatures: signatures.map(signatureOf),
    profiles: systems.map(({ run }, i) => countProfiles(run.provenance.profile, run.items, computed[i]))
      .map(({ profiles_differ: differ, profiles_note: note }) => ({ differ, note })),
    lacks: systems.map(({ name, run }) => lacksOf(name, run.items)),
    caveats: [
      ...systems.flatMap(({ name, run }, i) => {
        const patchy = computed[i].filter((metric) => columns[i].get(metric)?.includes(null) ?? true);
        return [...lackingMetrics(run.items, patchy), ...renderCaveats(run.items)].map((caveat) =>
          `${name}: ${caveat}`
        );
      }),
      ...differing.map((part) =>
        `The signatures differ in ${part === "uieval" ? "the version of uieval" : part}: ${ownPart(part)}`
      ),
    ],
  };
}

/** Every sample's value of each metric that the mode fills, read in one pass. */
function columnsOf(items: BenchItem[], computed: Metric[], mode: Mode): Map<Metric, (number | null)[]> {
  const missing = items.filter(({ status }) => status === "missing");
  const metrics = computed.filter((metric) => fillsAll(mode, metric, missing));
  const columns = metrics.map(() => new Array<number | null>(items.length));
  for (let i = 0; i < items.length; i++) {
    for (let m = 0; m < metrics.length; m++) columns[m][i] = valueUnder(mode, metrics[m], items[i]);
  }
  return new Map(metrics.map((metric, m) => [metric, columns[m]]));
}
