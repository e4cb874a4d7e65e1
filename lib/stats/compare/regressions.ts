import { ValidationError } from "../../base/errors.ts";
import { listNames } from "../../base/text.ts";
import { inGroup } from "../fields.ts";
import { pilotNote, pilotsOf } from "../gates/pilots.ts";
import type { Measure } from "../kind.ts";
import { hasAnyValue } from "../per-id.ts";
import { findBaselines, givenModels } from "./baselines.ts";
import { type ComparisonOf, describeFinding } from "./compare-runs.ts";
import { ALPHA, type Difference } from "./differences.ts";

const FLAG = "--fail-on-regression";
const DIRECTION_HINT = "Name the good answer with --positive-label, or choose the measures with --metrics";

/**
 * Returns a message for each measure on which a system is significantly worse than its baseline, overall or in a group.
 * Lacking a measure that the baseline has, or having no scored result, is a regression too.
 *
 * @throws {ValidationError} if there is no baseline, or no way to tell whether a change is for the worse
 */
export function regressions(comparison: ComparisonOf): string[] {
  const { systems, measures, errorRates = [], unmeasured = [] } = comparison;
  const { pairs, dropped, unrelated } = findBaselines(systems);
  const first = systems[0].run.name;
  if (unrelated.length > 0) {
    throw new ValidationError(
      `${FLAG}: ${first} has several models and shares none with ${listNames(unrelated)}, so there is no baseline. ` +
        "Name first a run of the same models, or of one model",
    );
  }
  if (pairs.every(([a]) => directedMeasures(measures, a).every(({ isSecondary }) => isSecondary))) {
    throw new ValidationError(
      `${FLAG}: no measure has a better direction. Without labels, name the good answer with --positive-label`,
    );
  }
  const failures = [
    ...pairs.flatMap((pair) => regressionsOfPair(comparison, pair)),
    ...errorRates.filter(({ diff, p_holm }) => diff > 0 && p_holm < ALPHA).map((row) => worseText(row, row.group)),
    ...dropped.map(({ run, model }) => `${run} has no results of ${model} to compare with ${first}'s`),
    ...unmeasured.map((name) => `${name} has no result that could be scored, so nothing was tested`),
  ];
  if (failures.length === 0) refuseUndirectedChanges(comparison, pairs);
  return failures.map((failure) => `regression: ${failure}`);
}

/** Returns warnings about what {@link regressions} does not test. */
export function regressionCaveats({ systems, measures }: ComparisonOf): string[] {
  const added = findBaselines(systems).added.map((s) => systems[s].name);
  const undirected = undirectedNames(measures);
  const pilots = systems.flatMap(({ run }) =>
    pilotsOf(run.runRecords).map((pilot) => `${FLAG} tests only a part of ${run.name}: ${pilotNote(pilot)}`)
  );
  const [baseline] = systems;
  const isOneRun = systems.every(({ run }) => run.name === baseline.run.name);
  const isByName = isOneRun && systems[1].name !== baseline.name && givenModels(baseline.run).length === 0;
  return [
    isByName && `${FLAG} takes ${baseline.name} as the baseline because its name sorts first. ` +
      `${baseline.run.name} does not record the order of its models`,
    added.length > 0 && `${FLAG} does not test the models that ${systems[0].run.name} lacks: ${listNames(added)}`,
    undirected.length > 0 &&
    `${FLAG} does not know which direction is better for ${listNames(undirected)}. ${DIRECTION_HINT}`,
    ...new Set(pilots),
  ].filter((caveat) => caveat !== false);
}

function regressionsOfPair({ systems, measures, differences, groups = [] }: ComparisonOf, [a, b]: number[]): string[] {
  const [baseline, later] = [a, b].map((s) => systems[s].name);
  const isThisPair = (row: Difference) => row.a === baseline && row.b === later;
  const isWorse = (row: Difference) => describeFinding(row, measures) === "worse";
  const lacksText = (measure: string, group?: string | null) =>
    `${later} has no ${measure}${inGroup(group)} to compare with ${baseline}'s`;
  const directed = directedMeasures(measures, a);
  const overall = directed.flatMap(({ name }) => {
    const row = differences.find((row) => isThisPair(row) && row.metric === name);
    if (!row) return lacksText(name);
    return isWorse(row) ? worseText(row) : [];
  });
  const inGroups = groups.flatMap(({ group, places, differences }) => {
    const emptied = directed.filter(({ values }) => {
      const hasValue = (s: number) => places[s].some((i) => values[s][i] !== null);
      return hasValue(a) && places[b].length > 0 && !hasValue(b);
    });
    return [
      ...differences.filter((row) => isThisPair(row) && isWorse(row)).map((row) => worseText(row, group)),
      ...emptied.map(({ name }) => lacksText(name, group)),
    ];
  });
  return [...overall, ...inGroups];
}

/** Throws if a measure with no better direction changed significantly, since the change may be for the worse. */
function refuseUndirectedChanges(
  { systems, measures, differences, groups = [] }: ComparisonOf,
  pairs: number[][],
): void {
  const undirected = undirectedNames(measures);
  const changed = [differences, ...groups.map((group) => group.differences)].flat().filter((row) =>
    row.p_holm < ALPHA && undirected.includes(row.metric) &&
    pairs.some(([a, b]) => row.a === systems[a].name && row.b === systems[b].name)
  );
  if (changed.length === 0) return;
  const names = listNames([...new Set(changed.map(({ metric }) => metric))]);
  throw new ValidationError(
    `${FLAG}: ${names} changed significantly, and neither direction is known to be better. ${DIRECTION_HINT}`,
  );
}

/** Returns the measures that have a better direction and a value for this system. */
function directedMeasures(measures: readonly Measure[], system: number): Measure[] {
  return measures.filter(({ better, values }) => better && hasAnyValue(values[system]));
}

/** Names the measures with no better direction. An answer with a direction covers its field's other answers. */
function undirectedNames(measures: readonly Measure[]): string[] {
  const fieldOf = (name: string) => name.startsWith("answer.") ? name.slice(0, name.lastIndexOf(".")) : name;
  const directed = new Set(measures.filter(({ better }) => better).map(({ name }) => fieldOf(name)));
  return measures.map(({ name }) => name).filter((name) => !directed.has(fieldOf(name)));
}

function worseText({ a, b, metric, diff, p_holm }: Difference, group?: string | null): string {
  const numbers = `${diff.toPrecision(3)}, p_holm ${p_holm.toPrecision(2)}`;
  return `${b} is worse than ${a} on ${metric}${inGroup(group)} (${numbers})`;
}
