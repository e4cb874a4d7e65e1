import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { compareIds } from "../../samples/names.ts";
import { benchSettings } from "../../store/bench-record.ts";
import { readLatest, type ReadOptions, timeOf } from "../../store/reader.ts";
import type { RunRecord } from "../../store/run-record.ts";
import { commonProvenance, type Provenance, PYTHON_TOOL } from "../bench/provenance.ts";
import type { RunKind } from "../gates/parse-gate.ts";
import type { FieldOptions } from "./fields.ts";
import { currentPlans, mergeShards, splitConflict } from "./merge-shards.ts";
import type { Item, Run } from "./run.ts";
import { type RecordedSample, toItem } from "./to-item.ts";

/** The records of one run, as they are gathered. */
interface Heap {
  name: string;
  kind: RunKind;
}

type Entry = { heap: Heap; time: number } & ({ plan: RunRecord } | Item);

/** Reads the store's runs, oldest first. Runs of different kinds may share a name. */
export async function readRuns(store: string, options: ReadOptions & FieldOptions = {}): Promise<Run[]> {
  const heaps = new Map<string, Heap>();
  const entries = await readLatest(store, (record, place): Entry => {
    const kind = record.kind === "run" ? record.of : record.kind;
    const key = `${kind} ${record.run}`;
    const heap = heaps.get(key) ?? { name: record.run, kind };
    heaps.set(key, heap);
    const stamp = { heap, time: timeOf(record) };
    return record.kind === "run" ? { ...stamp, plan: record } : Object.assign(toItem(record, place, options), stamp);
  }, options);
  return [...groupBy(entries, ({ heap }) => heap)].map(([heap, own]) => assemble(heap, own))
    .sort((a, b) => compareIds(a.updated ?? "", b.updated ?? ""));
}

function assemble({ name, kind }: Heap, entries: Entry[]): Run {
  const plans = currentPlans(entries.filter((entry) => "plan" in entry).map(({ plan }) => plan));
  const { items, gaps } = mergeShards(plans, entries.filter((entry) => "id" in entry));
  items.sort(compareItems);
  const updated = new Date(entries.reduce((latest, { time }) => Math.max(latest, time), 0)).toISOString();
  const run = { kind, name, items, gaps, updated, plans };
  // Each entry was filed under its own record's kind, which the types can't follow.
  return (kind === "bench"
    ? { ...run, ...benchOrigin(plans, items as unknown as RecordedSample[]) }
    : run) as unknown as Run;
}

function compareItems(a: Item, b: Item): number {
  return compareIds(a.model ?? "", b.model ?? "") || compareIds(a.id, b.id) || (a.repeat ?? 0) - (b.repeat ?? 0);
}

function benchOrigin(
  plans: RunRecord[],
  samples: RecordedSample[],
): { provenance: Provenance; conflict: string | null } {
  const shards = plans.flatMap(({ id, version, settings }): [string, Provenance][] => {
    const { data } = benchSettings.safeParse(settings);
    return data ? [[`shard ${id}`, { ...data, version }]] : [];
  });
  const latest = shards.at(-1)?.[1] ?? PYTHON_TOOL;
  const origins = [...groupBy(samples, ({ origin }) => origin)]
    .map(([origin, [{ id }]]): [string, Provenance] => [`sample ${id}`, { ...latest, ...origin }]);
  try {
    const provenance = commonProvenance([...shards, ...origins], "Run all of it again with the same settings");
    return { provenance, conflict: splitConflict(plans) };
  } catch (error) {
    if (error instanceof ValidationError) return { provenance: latest, conflict: error.message };
    throw error;
  }
}
