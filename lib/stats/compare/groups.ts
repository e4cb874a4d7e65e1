import { ValidationError } from "../../base/errors.ts";
import { counted, nameSome } from "../../base/text.ts";
import { compareGroups, groupName } from "../fields.ts";
import { freeIfLarge, type Measure, type System } from "../kind.ts";
import type { Resampling } from "../math/resampled-means.ts";
import { clustersNeeded, correctedOver, type Difference, testPair } from "./differences.ts";

export const MAX_GROUPS = 100;

/** The results that share one value of the `groupBy` field; null stands for none. */
export interface Group {
  group: string | null;
  /** For each system, the positions of those among its items. */
  places: number[][];
}

interface Scored {
  systems: System[];
  measures: Measure[];
}

/** The groups of systems that were loaded with `groupBy`, in order; none otherwise. */
export function groupsOf(systems: readonly System[], field?: string): Group[] {
  if (systems.every(({ run }) => run.items.every(({ group }) => group === undefined))) {
    if (field === undefined) return [];
    throw new ValidationError(`to group by ${field}, load the runs with that \`groupBy\``);
  }
  const groups = new Map<string | null, number[][]>();
  systems.forEach(({ run }, s) =>
    run.items.forEach(({ group = null }, place) => {
      if (!groups.has(group)) groups.set(group, systems.map(() => []));
      groups.get(group)![s].push(place);
      if (groups.size <= MAX_GROUPS) return;
      throw new ValidationError(
        `--group-by ${
          field ?? "FIELD"
        } gives over ${MAX_GROUPS} groups, the most that a table has. Choose a coarser field`,
      );
    })
  );
  return [...groups].map(([group, places]) => ({ group, places })).sort((a, b) => compareGroups(a.group, b.group));
}

/** Systems and their measures, cut down to one group. */
export function within({ systems, measures }: Scored, { places }: Group): Scored {
  const pick = <T>(all: readonly T[], s: number) => places[s].map((place) => all[place]);
  return {
    systems: systems.map(({ name, run }, s) => ({ name, run: { ...run, items: pick(run.items, s) } })),
    measures: measures.map((measure) => ({ ...measure, values: measure.values.map(pick) })),
  };
}

/**
 * Each group's differences. They are corrected together, as one family beside that of the whole runs, whose figures so
 * don't depend on how they are broken down. A row with too few clusters to give a finding even by itself is no part of
 * the family, where it would only cost the others their power (Tarone, 1990).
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
    const part = within(whole, group);
    return pairs.flatMap((pair) => {
      const found = testPair(part, pair, () => resampling);
      for (const id of found.unshared) unshared.add(id);
      return found.rows;
    });
  });
  const family = tested.flat().filter(({ clusters }) => clusters >= clustersNeeded(1));
  const [correct, needed] = [correctedOver(family), clustersNeeded(family.length)];
  const small = groups.filter((_, g) => tested[g].every(({ clusters }) => clusters < needed))
    .map(({ group }) => groupName(group));
  const moved = inSeveralGroups(whole.systems, unshared);
  return {
    differences: tested.map((rows) => rows.map(correct)),
    caveats: [
      small.length > 0 &&
      `No difference can be shown in ${counted(small.length, "group")} of under ${needed} shared ids or clusters: ${
        nameSome(small)
      }`,
      moved.length > 0 &&
      `The runs put ${counted(moved.length, "id")} in different groups, and a group is compared only on the ids that ` +
        `both runs put in it: ${nameSome(moved)}`,
    ].filter((caveat) => caveat !== false),
  };
}

function inSeveralGroups(systems: readonly System[], ids: ReadonlySet<string>): string[] {
  const [first, moved] = [new Map<string, string | undefined>(), new Set<string>()];
  for (const { run } of ids.size > 0 ? systems : []) {
    for (const { id, group } of run.items.filter(({ id }) => ids.has(id))) {
      if (!first.has(id)) first.set(id, group);
      else if (first.get(id) !== group) moved.add(id);
    }
  }
  return [...moved];
}
