import type { Item, Kind, Measure, System } from "../kind.ts";
import type { Resampling } from "../math/resampled-means.ts";
import { correctedOver, type Difference, testPair } from "./differences.ts";
import { type Group, testGroups } from "./groups.ts";

export const ERROR_RATE = "error_rate";

/** A difference in the share of results that ended in an error. Without a `group`, it is of the whole runs. */
export type ErrorDifference = Difference & { group?: string | null };

/**
 * Tests the rate of errors, which the means leave out, for the pairs whose second has any. The rows are corrected apart
 * from those of the measures, so that an error costs those no power.
 */
export function testErrorRates(
  kind: Kind,
  { systems, groups = [] }: { systems: System[]; groups?: readonly Group[] },
  pairs: readonly number[][],
  resampling: Resampling,
): ErrorDifference[] {
  const hasFailed = (item: Item) => kind.status(item) === "failed";
  const shareOf = (item: Item) =>
    item.calls ? item.calls.filter(hasFailed).length / item.calls.length : Number(hasFailed(item));
  const failing = pairs.filter(([, b]) => systems[b].run.items.some(shareOf));
  if (failing.length === 0) return [];
  const values = systems.map(({ run }) => run.items.map(shareOf));
  const measures: Measure[] = [{ name: ERROR_RATE, better: "lower", span: 1, values }];
  const rows = failing.flatMap((pair) => testPair({ systems, measures }, pair, () => resampling).rows);
  const inGroups = testGroups({ systems, measures }, groups, failing, resampling).differences;
  return [
    ...rows.map(correctedOver(rows)),
    ...inGroups.flatMap((own, g) => own.map((row) => ({ ...row, group: groups[g].group }))),
  ];
}
