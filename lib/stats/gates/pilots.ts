import { groupBy } from "../../base/group-by.ts";
import type { RunRecord } from "../../store/records.ts";

/** A model was asked only `picked` of `total` requests, under `--sample`. Without a `model`, every one was. */
export interface Pilot {
  model?: string;
  picked: number;
  total: number;
}

/** The models of a stored run that have only a sample. One that was also asked its whole list has more. */
export function pilotsOf(runRecords: readonly RunRecord[]): Pilot[] {
  if (!runRecords.some(({ sample }) => sample)) return [];
  const idsIn = (some: RunRecord[]) => new Set(some.flatMap(({ items }) => items.map(({ id }) => id)));
  return [...groupBy(runRecords, ({ items }) => items[0]?.model)].flatMap(([model, own]) => {
    const ofWholeLists = idsIn(own.filter(({ sample }) => !sample));
    const samples = own.filter(({ items }) => items.some(({ id }) => !ofWholeLists.has(id)));
    const [picked, total] = [idsIn(samples).size, samples.at(-1)?.sample?.total ?? 0];
    return picked < total ? { model, picked, total } : [];
  });
}

export function pilotNote({ picked, total }: Pilot): string {
  return `the run is a sample of ${picked} of ${total} requests`;
}
