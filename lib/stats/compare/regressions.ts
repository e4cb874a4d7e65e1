import { ValidationError } from "../../base/errors.ts";
import { groupName } from "../fields.ts";
import { type ComparisonOf, type Difference, findingOf } from "./compare-runs.ts";

/**
 * A message for each measure on which a system is worse than the first, in all or in a group, or can't be held against
 * it. A system that measured nothing can't be.
 */
export function regressions(comparison: ComparisonOf): string[] {
  const { systems: [first, ...others], measures, differences, groups = [], unmeasured = [] } = comparison;
  const directed = measures.filter(({ better, values }) => better && values[0].some((value) => value !== null));
  if (directed.every(({ isSecondary }) => isSecondary)) {
    throw new ValidationError(
      "--fail-on-regression: none of these measures has a better side. Without labels, name the good answer with --positive-label",
    );
  }
  const worse = (row: Difference, where = "") =>
    row.a === first.name && findingOf(row, measures) === "worse"
      ? `regression: ${row.b} is worse than ${row.a} on ${row.metric}${where} ` +
        `(${row.diff.toPrecision(3)}, p_holm ${row.p_holm.toPrecision(2)})`
      : [];
  const lacks = (system: string, measure: string, where = "") =>
    `regression: ${system} has no ${measure}${where} to hold against ${first.name}'s`;

  const overall = others.flatMap(({ name: b }) =>
    directed.flatMap(({ name }) => {
      const row = differences.find((one) => one.a === first.name && one.b === b && one.metric === name);
      return row ? worse(row) : lacks(b, name);
    })
  );
  const inGroups = groups.flatMap(({ group, places, differences }) => {
    const where = ` in the group ${groupName(group)}`;
    const emptied = directed.flatMap(({ name, values }) => {
      const hasValue = (s: number) => places[s].some((place) => values[s][place] !== null);
      return others.flatMap((other, i) =>
        hasValue(0) && places[i + 1].length > 0 && !hasValue(i + 1) ? lacks(other.name, name, where) : []
      );
    });
    return [...differences.flatMap((row) => worse(row, where)), ...emptied];
  });
  const empty = unmeasured.map((name) =>
    `regression: ${name} has no result that could be scored, so nothing was tested`
  );
  return [...overall, ...inGroups, ...empty];
}
