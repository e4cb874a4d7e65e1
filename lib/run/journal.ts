import { VERSION } from "../base/version.ts";
import type { ItemId, ResultRecord, RunRecord, Unstamped } from "../store/records.ts";
import { StoreWriter } from "../store/writer.ts";
import type { RunKind } from "./identity.ts";
import { shardName } from "./shard.ts";

/** What one process sets out to do: its run record, less what the journal knows. */
export type Listing = Pick<
  RunRecord,
  | "shard"
  | "items"
  | "settings"
  | "open"
  | "list"
  | "inputs_sha256"
  | "supersedes"
  | "outdates"
  | "follows"
  | "withdraws"
  | "caveats"
  | "prompts"
  | "manifest"
  | "sample"
>;

/** A written record outlives a kill; a flush is for a power cut, and on a network disk it is too slow for every one. */
const FLUSH_INTERVAL_MS = 1000;

/** Writes one process's part of a run to the store: first its run record, then each result as it comes. */
export class Journal<R extends ResultRecord> {
  readonly #kind: RunKind<R>;
  readonly #listing: Listing;
  readonly #writer: StoreWriter;
  #flushed = -Infinity;

  /** Writes at once, so that a store that can't be written stops a run before it starts. */
  constructor(kind: RunKind<R>, store: string, run: string, listing: Listing) {
    this.#kind = kind;
    this.#listing = listing;
    this.#writer = new StoreWriter(store, run);
    this.#pin(listing.open);
  }

  get path(): string {
    return this.#writer.path;
  }

  append(result: Omit<Unstamped<R>, "kind"> & ItemId): void {
    const durable = this.#kind.paid !== undefined && performance.now() - this.#flushed >= FLUSH_INTERVAL_MS;
    this.#writer.append({ ...result, kind: this.#kind.name }, { durable });
    if (durable) this.#flushed = performance.now();
  }

  /** `finished` says that an open listing has had all its items. */
  close({ finished = false } = {}): void {
    if (finished && this.#listing.open) this.#pin();
    this.#writer.close();
  }

  #pin(open?: boolean): void {
    const { shard, items } = this.#listing;
    this.#writer.append({
      kind: "run",
      id: shardName(shard),
      of: this.#kind.name,
      version: VERSION,
      ...this.#listing,
      items: items.map(({ id, model, repeat }) => ({ id, model, repeat })),
      open,
    });
  }
}
