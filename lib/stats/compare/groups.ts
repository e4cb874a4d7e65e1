import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { counted, listNames } from "../../base/text.ts";
import { compareGroups, groupName } from "../fields.ts";
import { freeIfLarge, type Item, type Measure, type System } from "../kind.ts";
import type { Resampling } from "../math/resampled-means.ts";
import { clustersNeeded, correctedOver, type Difference, testPair } from "./differences.ts";

const MAX_GROUPS = 100;

/** The results that share one value of the `groupBy` field. A null group holds the results that lack the field. */
export interface Group {
  group: string | null;
  /** For each system, the indices of its items that are in this group. */
  places: number[][];
}

type Scored = { systems: System[]; measures: Measure[] };

/** Returns the groups in order, or none if the runs were not loaded with `groupBy`. */
export function findGroups(systems: readonly System[], field?: string): Group[] {
  if (systems.every(({ run }) => run.items.every(({ group }) => group === undefined))) {
    if (field === undefined) return [];
    throw new ValidationError(`to group by ${field}, load the runs with that \`groupBy\``);
  }
  const groups = new Map<string | null, number[][]>();
  systems.forEach(({ run }, s) =>
    run.items.forEach(({ group = null }, i) => {
      if (!groups.has(group)) groups.set(group, systems.map(() => []));
      groups.get(group)![s].push(i);
      if (groups.size <= MAX_GROUPS) return;
      const flag = `--group-by ${field ?? "FIELD"}`;
      throw new ValidationError(`${flag} gives over ${MAX_GROUPS} groups, which is the limit. Choose a coarser field`);
    })
  );
  return [...groups].map(([group, places]) => ({ group, places })).sort((a, b) => compareGroups(a.group, b.group));
}

/** Restricts systems and their measures to one group. */
export function selectGroup({ systems, measures }: Scored, { places }: Group): Scored {
  const pick = <T>(all: readonly T[], s: number) => places[s].map((i) => all[i]);
  return {
    systems: systems.map(({ name, run }, s) => ({ name, run: { ...run, items: pick(run.items, s) } })),
    measures: measures.map((measure) => ({ ...measure, values: measure.values.map(pick) })),
  };
}

/**
 * Tests the pairs in each group. The groups' p-values are corrected as one family, apart from the whole runs', so
 * grouping never changes the overall results. A row with too few clusters ever to be significant is left out of the
 * family, where it would only reduce the power of the other tests (Tarone, 1990).
 */
export function testGroups(
  whole: Scored,
  groups: readonly Group[],
  pairs: readonly number[][],
  resampling: Resampling,
): { differences: Difference[][]; caveats: string[] } {
  const unshared = new Set<string>();
  const tested = groups.map((group) => {
    freeIfLarge(whole.systems[0].run.items.length, { full: false });
    const part = selectGroup(whole, group);
    return pairs.flatMap((pair) => {
      const result = testPair(part, pair, () => resampling);
      for (const id of result.unshared) unshared.add(id);
      return result.rows;
    });
  });
  const family = tested.flat().filter(({ clusters }) => clusters >= clustersNeeded(1));
  const correct = correctedOver(family);
  const needed = clustersNeeded(family.length);
  const small = groups.filter((_, g) => tested[g].every(({ clusters }) => clusters < needed))
    .map(({ group }) => groupName(group));
  const moved = inSeveralGroups(whole.systems, unshared);
  const caveats = [
    small.length > 0 &&
    `No difference can be significant in ${counted(small.length, "group")} ` +
      `of under ${needed} shared ids or clusters: ${listNames(small)}`,
    moved.length > 0 &&
    `The runs put ${counted(moved.length, "id")} in different groups, and a group is compared only on the ids that ` +
      `both runs put in it: ${listNames(moved)}`,
  ].filter((caveat) => caveat !== false);
  return { differences: tested.map((rows) => rows.map(correct)), caveats };
}

function inSeveralGroups(systems: readonly System[], ids: ReadonlySet<string>): string[] {
  const items = ids.size > 0 ? systems.flatMap(({ run }) => run.items.filter(({ id }) => ids.has(id))) : [];
  const hasMoved = (items: Item[]) => items.some(({ group }) => group !== items[0].group);
  return [...groupBy(items, ({ id }) => id)].filter(([, items]) => hasMoved(items)).map(([id]) => id);
}
