import { STORE_VERSION } from "../../store/envelope.ts";
import { recordAt } from "../../store/reader.ts";
import type { Item, Run } from "./run.ts";

/** An item's whole record, read again from the store. A folder's sample is given a record's shape. */
export function fullRecord(run: Run, { place, group: _, cluster: __, ...sample }: Item): object {
  if (place) return recordAt(place);
  const profile = run.kind === "bench" ? run.provenance.profile : undefined;
  return { v: STORE_VERSION, kind: run.kind, run: run.name, ...sample, profile };
}

/** Every item's whole record, one at a time. */
export function* fullRecords(runs: readonly Run[]): Generator<object> {
  for (const run of runs) for (const item of run.items) yield fullRecord(run, item);
}
