import type { z } from "zod";
import { VERSION } from "../base/version.ts";
import { type ItemId, type ResultRecord, type runRecord, toItemId, type Unstamped } from "../store/records.ts";
import { StoreWriter } from "../store/writer.ts";
import type { RunKind } from "./identity.ts";
import { shardName } from "./shard.ts";

/** The items and settings of one process: its run record, without the fields that the journal fills in. */
export type Listing = Omit<
  z.infer<z.ZodObject<typeof runRecord.shape>>,
  "v" | "kind" | "run" | "id" | "at" | "of" | "version"
>;

/** A written record survives a kill. Surviving a power cut takes a flush, which on a network disk is too slow to do for each record. */
const FLUSH_INTERVAL_MS = 1000;

/** Writes one process's part of a run to the store: first its run record, then each result as it comes. */
export class Journal<R extends ResultRecord> {
  readonly #kind: RunKind<R>;
  readonly #listing: Listing;
  readonly #writer: StoreWriter;
  #lastFlush = -Infinity;

  /** Writes the run record at once, so that a store that can't be written stops a run before it starts. */
  constructor(kind: RunKind<R>, store: string, run: string, listing: Listing) {
    this.#kind = kind;
    this.#listing = listing;
    this.#writer = new StoreWriter(store, run);
    this.#writeRunRecord(listing.open);
  }

  get path(): string {
    return this.#writer.path;
  }

  append(result: Omit<Unstamped<R>, "kind"> & ItemId): void {
    const durable = this.#kind.paid !== undefined && performance.now() - this.#lastFlush >= FLUSH_INTERVAL_MS;
    this.#writer.append({ ...result, kind: this.#kind.name }, { durable });
    if (durable) this.#lastFlush = performance.now();
  }

  /** Pass `finished` to record that a listing whose items were not known in advance (`open`) has reached its end. */
  close({ finished = false } = {}): void {
    if (finished && this.#listing.open) this.#writeRunRecord();
    this.#writer.close();
  }

  #writeRunRecord(open?: boolean): void {
    const { shard, items } = this.#listing;
    this.#writer.append({
      kind: "run",
      id: shardName(shard),
      of: this.#kind.name,
      version: VERSION,
      ...this.#listing,
      items: items.map(toItemId),
      open,
    });
  }
}
