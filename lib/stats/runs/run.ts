import { compareIds } from "../../samples/names.ts";
import type { A2uiRecord } from "../../store/a2ui-record.ts";
import type { JudgeRecord } from "../../store/judge-record.ts";
import type { Place } from "../../store/reader.ts";
import type { RunRecord } from "../../store/run-record.ts";
import type { BenchRun, BenchSample } from "../bench/bench-run.ts";
import type { Provenance } from "../bench/provenance.ts";
import { type Gaps, NO_GAPS } from "../gaps.ts";

/** What every result has. Items hold only what statistics need; the rest of a record is read again from its place. */
export interface Item {
  id: string;
  model?: string;
  repeat?: number;
  /** Its values of the `--group-by` and `--cluster` fields, where those were asked for and it has them. */
  group?: string;
  cluster?: string;
  /** Absent for a sample that was read from a prediction folder. */
  place?: Place;
}

export type BenchItem = Item & BenchSample;

/** A verdict. `meta` holds only its label. */
export type JudgeItem =
  & Item
  & Pick<JudgeRecord, "model" | "repeat" | "swapped" | "answer" | "confidence" | "refused" | "truncated">
  & Pick<JudgeRecord, "parse_mode" | "meta" | "error" | "cost_usd">;

export type A2uiItem = Item & Pick<A2uiRecord, "model" | "repeat" | "outcome">;

interface RunOf<Kind, I> {
  kind: Kind;
  name: string;
  /** Ordered by model, id and repeat, however the run was sharded. */
  items: I[];
  gaps: Gaps;
  /** When its latest record was written, in ISO 8601; null for a prediction folder. */
  updated: string | null;
  /** The `run` records in force, one a shard. */
  plans: RunRecord[];
}

export type LoadedBench = RunOf<"bench", BenchItem> & {
  provenance: Provenance;
  /** Why its samples can't share a table, if they can't. */
  conflict: string | null;
  caveats?: string[];
};
export type LoadedJudge = RunOf<"judge", JudgeItem>;
export type LoadedA2ui = RunOf<"a2ui", A2uiItem>;

/** A run of any kind, with its shards merged. */
export type Run = LoadedBench | LoadedJudge | LoadedA2ui;

/** The same run with only some of its items. */
export function withItems<R extends Run>(run: R, items: Item[]): R {
  return { ...run, items };
}

/** The run of some samples that did not come from the store. */
export function fromSamples({ name, provenance, samples, gaps = NO_GAPS, caveats }: BenchRun): LoadedBench {
  const items = [...samples].sort((a, b) => compareIds(a.id, b.id));
  return { kind: "bench", name, provenance, items, gaps, caveats, conflict: null, updated: null, plans: [] };
}
