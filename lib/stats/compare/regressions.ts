import { ValidationError } from "../../base/errors.ts";
import { nameSome } from "../../base/text.ts";
import { groupName } from "../fields.ts";
import { pilotNote, pilotsOf } from "../gates/pilots.ts";
import type { Measure } from "../kind.ts";
import { baselinesOf } from "./baselines.ts";
import { ALPHA, type ComparisonOf, type Difference, findingOf } from "./compare-runs.ts";

const FLAG = "--fail-on-regression";
const WAY_OUT = "Name the good answer with --positive-label, or choose the measures with --metrics";

/**
 * A message for each measure on which a system is worse than its baseline, in all or in a group, or can't be held against
 * it. A system that measured nothing can't be. Throws a ValidationError rather than pass on what it can't judge.
 */
export function regressions(comparison: ComparisonOf): string[] {
  const { systems, measures, errorRates = [], unmeasured = [] } = comparison;
  const { pairs, dropped, unrelated } = baselinesOf(systems);
  const first = systems[0].run.name;
  if (unrelated.length > 0) {
    throw new ValidationError(
      `${FLAG}: ${first} has several models and shares none with ${nameSome(unrelated)}, so there is no baseline. ` +
        "Name first a run of the same models, or of one model",
    );
  }
  if (pairs.every(([a]) => directedIn(measures, a).every(({ isSecondary }) => isSecondary))) {
    throw new ValidationError(
      `${FLAG}: none of these measures has a better side. Without labels, name the good answer with --positive-label`,
    );
  }
  const failures = [
    ...pairs.flatMap((pair) => regressionsOfPair(comparison, pair)),
    ...errorRates.filter(({ diff, p_holm }) => diff > 0 && p_holm < ALPHA).map((row) => worse(row, row.group)),
    ...dropped.map(({ run, model }) => `${run} has no results of ${model} to hold against ${first}'s`),
    ...unmeasured.map((name) => `${name} has no result that could be scored, so nothing was tested`),
  ];
  if (failures.length === 0) refuseUnjudgedChanges(comparison, pairs);
  return failures.map((failure) => `regression: ${failure}`);
}

/** What {@link regressions} leaves untested. */
export function regressionCaveats({ systems, measures }: ComparisonOf): string[] {
  const added = baselinesOf(systems).added.map((s) => systems[s].name);
  const unjudged = unjudgedIn(measures);
  const pilots = systems.flatMap(({ run }) =>
    pilotsOf(run.runRecords).map((pilot) => `${FLAG} tests only a part of ${run.name}: ${pilotNote(pilot)}`)
  );
  return [
    ...added.length > 0
      ? [`${FLAG} does not test the models that ${systems[0].run.name} lacks: ${nameSome(added)}`]
      : [],
    ...unjudged.length > 0 ? [`${FLAG} knows no better side of ${nameSome(unjudged)}. ${WAY_OUT}`] : [],
    ...new Set(pilots),
  ];
}

function regressionsOfPair({ systems, measures, differences, groups = [] }: ComparisonOf, [a, b]: number[]): string[] {
  const [baseline, later] = [systems[a].name, systems[b].name];
  const isOurs = (row: Difference) => row.a === baseline && row.b === later;
  const isWorse = (row: Difference) => findingOf(row, measures) === "worse";
  const lacks = (measure: string, group?: string | null) =>
    `${later} has no ${measure}${where(group)} to hold against ${baseline}'s`;
  const directed = directedIn(measures, a);
  const overall = directed.flatMap(({ name }) => {
    const row = differences.find((one) => isOurs(one) && one.metric === name);
    return !row ? lacks(name) : isWorse(row) ? worse(row) : [];
  });
  const inGroups = groups.flatMap(({ group, places, differences }) => {
    const emptied = directed.filter(({ values }) => {
      const hasValue = (s: number) => places[s].some((place) => values[s][place] !== null);
      return hasValue(a) && places[b].length > 0 && !hasValue(b);
    });
    return [
      ...differences.filter((row) => isOurs(row) && isWorse(row)).map((row) => worse(row, group)),
      ...emptied.map(({ name }) => lacks(name, group)),
    ];
  });
  return [...overall, ...inGroups];
}

/** A measure with no better side may have got worse if it changed beyond chance. */
function refuseUnjudgedChanges({ systems, measures, differences, groups = [] }: ComparisonOf, pairs: number[][]): void {
  const unjudged = unjudgedIn(measures);
  const changed = [differences, ...groups.map((group) => group.differences)].flat().filter((row) =>
    row.p_holm < ALPHA && unjudged.includes(row.metric) &&
    pairs.some(([a, b]) => row.a === systems[a].name && row.b === systems[b].name)
  );
  if (changed.length === 0) return;
  const names = nameSome([...new Set(changed.map(({ metric }) => metric))]);
  throw new ValidationError(`${FLAG}: ${names} changed beyond chance, and no side is known to be better. ${WAY_OUT}`);
}

/** The measures with a better side that a system has a value for. */
function directedIn(measures: readonly Measure[], system: number): Measure[] {
  return measures.filter(({ better, values }) => better && values[system].some((value) => value !== null));
}

/** The measures with no better side. Where one of a field's answers has one, the others are judged through it. */
function unjudgedIn(measures: readonly Measure[]): string[] {
  const fieldOf = (name: string) => name.startsWith("answer.") ? name.slice(0, name.lastIndexOf(".")) : name;
  const judged = new Set(measures.filter(({ better }) => better).map(({ name }) => fieldOf(name)));
  return measures.map(({ name }) => name).filter((name) => !judged.has(fieldOf(name)));
}

function worse({ a, b, metric, diff, p_holm }: Difference, group?: string | null): string {
  return `${b} is worse than ${a} on ${metric}${where(group)} (${diff.toPrecision(3)}, p_holm ${
    p_holm.toPrecision(2)
  })`;
}

function where(group?: string | null): string {
  return group === undefined ? "" : ` in the group ${groupName(group)}`;
}
