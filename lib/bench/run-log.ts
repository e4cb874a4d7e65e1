import { type Shard, shardName } from "../base/shard.ts";
import { VERSION } from "../base/version.ts";
import type { BenchSettings } from "../store/bench-record.ts";
import { StoreWriter } from "../store/writer.ts";
import type { SampleResult } from "./sample-result.ts";

export interface RunPlan {
  settings: BenchSettings;
  shard: Shard;
  /** The samples that this shard is to finish, where that is known at the start. */
  ids: readonly string[];
}

/** Writes a `bench` run to the store: first its plan, then each sample as it finishes. */
export class RunLog {
  readonly #writer: StoreWriter;

  constructor(store: string, run: string, { settings, shard, ids }: RunPlan) {
    this.#writer = new StoreWriter(store, run);
    const items = ids.map((id) => ({ id }));
    this.#writer.append({ kind: "run", id: shardName(shard), of: "bench", version: VERSION, shard, items, settings });
  }

  add(result: SampleResult): void {
    this.#writer.append({ kind: "bench", ...result });
  }

  close(): void {
    this.#writer.close();
  }
}
