import { groupBy } from "../../base/group-by.ts";
import type { RunRecord } from "../../store/records.ts";

/** Under `--sample`, a model received only `picked` of `total` requests. Without `model`, every model did. */
export interface Pilot {
  model?: string;
  picked: number;
  total: number;
}

/** Lists the models of a run that received only a sample. Ids that a full list also had don't count as sampled. */
export function pilotsOf(runRecords: readonly RunRecord[]): Pilot[] {
  if (!runRecords.some(({ sample }) => sample)) return [];
  const idsIn = (records: RunRecord[]) => new Set(records.flatMap(({ items }) => items.map(({ id }) => id)));
  return [...groupBy(runRecords, ({ items }) => items[0]?.model)].flatMap(([model, records]) => {
    const fullListIds = idsIn(records.filter(({ sample }) => !sample));
    const samples = records.filter(({ items }) => items.some(({ id }) => !fullListIds.has(id)));
    const picked = idsIn(samples).size;
    const total = samples.at(-1)?.sample?.total ?? 0;
    return picked < total ? { model, picked, total } : [];
  });
}

export function pilotNote({ picked, total }: Pilot): string {
  return `the run is a sample of ${picked} of ${total} requests`;
}
