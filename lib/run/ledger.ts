import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { appendFileSync, closeSync, existsSync, fstatSync, openSync, readdirSync, readSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { z } from "zod";
import { reasonOf, UievalError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { parseJsonItem } from "../base/json-lines.ts";
import { HOST, isRunning } from "../base/processes.ts";
import { formatUsd, roundUsd } from "../providers/prices.ts";
import type { Budget, Charge, ReserveOptions } from "../ratelimit/limited-model.ts";
import { REAL_CLOCK } from "../ratelimit/retry.ts";
import { type Shard, shardName, WHOLE_RUN } from "./shard.ts";

/** Thrown when the next call could take the run's cost past `--max-cost`. */
export class BudgetError extends UievalError {
  override name = "BudgetError";
}

const posting = z.object({
  call: z.string(),
  model: z.string(),
  usd: z.number().nullable(),
  usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number(), total_tokens: z.number() }).optional(),
  shard: z.string().optional(),
  /** False if `usd` is only the most that the call can cost. A final posting of the same call replaces it. */
  final: z.boolean(),
  /** For a finished live call: its real cost divided by its estimated ceiling. */
  over: z.number().optional(),
  /** For a live call in flight: the process that waits for the reply, and the time at which the call times out. */
  waiter: z.object({ host: z.string(), pid: z.number(), until: z.number() }).optional(),
});

export type Posting = z.infer<typeof posting>;

const POLL_MS = 40;

/**
 * Counts what a run has spent or may have spent, and keeps that under `--max-cost`. A call is posted at its ceiling
 * before it is sent, so it stays counted if its process is killed. Each process appends to its own file and then reads
 * the other processes' files. Of two that post at once, at least one sees the other, so they never pass the cap together.
 */
export class Ledger implements Budget {
  readonly #cap: number;
  readonly #shard: Shard;
  readonly #postings = new Map<string, { usd: number; isOurs: boolean; final: boolean }>();
  readonly #waiters = new Map<string, NonNullable<Posting["waiter"]>>();
  /** For each model, the highest ratio so far of a call's cost to its ceiling. Later ceilings are raised by it. */
  readonly #overruns = new Map<string, number>();
  readonly #spent = { run: 0, shard: 0 };
  /** How many bytes of each other process's file have been read. */
  readonly #offsets = new Map<string, number>();
  #files?: { ours: string; prefix: string };
  #priceOf: (charge: Charge) => number = () => 0;
  #queue: Promise<unknown> = Promise.resolve();

  /** Shards may have separate stores, so each also keeps to its share of the cap. */
  constructor(cap = Infinity, shard: Shard = WHOLE_RUN) {
    this.#cap = cap;
    this.#shard = shard;
  }

  /**
   * Connects to the ledger files of the run identified by `key`. Until then, postings are only in memory. Each ledger file
   * belongs to one file of records, and counts while that exists. For a records file without one, `recorded` is counted.
   */
  open(
    key: string,
    recordsPath: string,
    recorded: (Omit<Posting, "final"> & { path: string })[],
    priceOf: (charge: Charge) => number,
  ): void {
    const prefix = `.ledger-${key}-`;
    const fileOf = (path: string) => join(dirname(path), prefix + basename(path, ".jsonl"));
    this.#files = { ours: fileOf(recordsPath), prefix };
    this.#priceOf = priceOf;

    this.#write("");
    for (const [path, charges] of groupBy(recorded, ({ path }) => path)) {
      if (!existsSync(fileOf(path))) { for (const charge of charges) this.#count({ ...charge, final: true }); }
    }
    this.#readOthers();
  }

  /** The dollars left under the cap, as of the last time that the other processes' files were read. */
  get left(): number {
    return roundUsd(Math.min(this.#cap - this.#spent.run, this.#cap / this.#shard.count - this.#spent.shard));
  }

  /** Reads the other processes' postings, and returns the dollars left. */
  leftNow(): number {
    this.#readOthers();
    return this.left;
  }

  /** Returns true if a call's real cost is posted, false if only its ceiling is, and undefined if nothing is. */
  isFinal(call: string): boolean | undefined {
    return this.#postings.get(call)?.final;
  }

  post(entry: Posting): void {
    const stamped = { shard: shardName(this.#shard), ...entry };
    this.#write(JSON.stringify(stamped) + "\n");
    this.#count(stamped);
  }

  /**
   * Posts a call's ceiling, and returns the call's name. If the ceiling doesn't fit under the cap, this waits for the calls
   * in flight, which usually cost less than their ceilings. Throws a {@link BudgetError} if it still doesn't fit.
   */
  hold(
    estimate: Omit<Posting, "call" | "final">,
    { name, isUnproven, signal }: Omit<ReserveOptions, "timeoutMs"> & { name?: string } = {},
  ): Promise<string> {
    const reservation = this.#queue.then(async () => {
      for (;; await REAL_CLOCK.sleep(POLL_MS * Math.random(), signal).catch(() => signal?.throwIfAborted())) {
        const isCapped = this.#cap < Infinity;
        if (isCapped) this.#readOthers();
        const over = this.#overruns.get(estimate.model);
        const ceiling = { ...estimate, usd: estimate.usd && estimate.usd * Math.max(1, over ?? 1) };
        const hasCallsInFlight = () => [...this.#waiters.values()].some(isWaiting);
        if (isCapped && isUnproven && over === undefined && hasCallsInFlight()) continue;
        if (roundUsd(ceiling.usd ?? 0) > this.left) {
          if (hasCallsInFlight()) continue;
          throw this.refusal(ceiling.usd ?? 0);
        }
        const call = name ?? randomUUID();
        this.post({ ...ceiling, call, final: false });
        if (isCapped) this.#readOthers();
        if (this.left >= 0) return call;
        // Another process took the money at the same moment.
        this.post({ call, model: ceiling.model, usd: 0, final: true });
        if (name) throw this.refusal(ceiling.usd ?? 0);
      }
    });
    this.#queue = reservation.catch(() => {});
    return reservation;
  }

  async reserve(ceiling: Charge, { timeoutMs, ...options }: ReserveOptions): Promise<(spent: Charge) => void> {
    const waiter = { host: HOST, pid: process.pid, until: Date.now() + timeoutMs };
    const call = await this.hold({ ...ceiling, waiter }, options);
    return (spent) => {
      this.#waiters.delete(call);
      try {
        this.post({
          ...spent,
          call,
          final: true,
          over: spent.usd && ceiling.usd ? spent.usd / ceiling.usd : undefined,
        });
      } catch { /* The ceiling stays counted. Throwing here would keep the paid reply from being saved. */ }
    };
  }

  refusal(next: number): BudgetError {
    const { count } = this.#shard;
    const isShare = count > 1 && this.#cap / count - this.#spent.shard < this.#cap - this.#spent.run;
    const [spent, cap] = isShare ? [this.#spent.shard, this.#cap / count] : [this.#spent.run, this.#cap];
    return new BudgetError(
      `--max-cost reached: ${formatUsd(Math.max(0, roundUsd(spent)))} of ${isShare ? "this shard's " : ""}` +
        `${formatUsd(cap)} is spent, and the next call could cost ${formatUsd(next)}`,
    );
  }

  #count(entry: Posting): void {
    const before = this.#postings.get(entry.call);
    if (before?.final) return;
    const now = {
      usd: entry.usd ?? this.#priceOf(entry),
      isOurs: entry.shard === shardName(this.#shard),
      final: entry.final,
    };
    this.#spent.run += now.usd - (before?.usd ?? 0);
    this.#spent.shard += (now.isOurs ? now.usd : 0) - (before?.isOurs ? before.usd : 0);
    this.#postings.set(entry.call, now);
    if (entry.over) this.#overruns.set(entry.model, Math.max(entry.over, this.#overruns.get(entry.model) ?? 0));
    if (entry.waiter) this.#waiters.set(entry.call, entry.waiter);
    else this.#waiters.delete(entry.call);
  }

  /** Opens the file for each line, because a network disk shows changes to other machines only once the file is closed. */
  #write(text: string): void {
    try {
      if (this.#files) appendFileSync(this.#files.ours, text);
    } catch (cause) {
      throw new UievalError(`cannot write ${this.#files?.ours}: ${reasonOf(cause)}`, { cause });
    }
  }

  #readOthers(): void {
    if (!this.#files) return;
    const { ours, prefix } = this.#files;
    for (
      const name of readdirSync(dirname(ours)).filter((name) => name.startsWith(prefix) && name !== basename(ours))
    ) {
      const offset = this.#offsets.get(name) ?? 0;
      if (offset === 0 && !existsSync(join(dirname(ours), `${name.slice(prefix.length)}.jsonl`))) continue;
      const lines = wholeLinesFrom(join(dirname(ours), name), offset);
      this.#offsets.set(name, offset + lines.length);
      for (const line of lines.toString().split("\n").slice(0, -1)) {
        const parsed = parseJsonItem(name, line, posting);
        if (parsed.error === undefined) this.#count(parsed.value);
      }
    }
  }
}

function isWaiting({ host, pid, until }: NonNullable<Posting["waiter"]>): boolean {
  return host === HOST && pid === process.pid || Date.now() < until && (host !== HOST || isRunning(pid));
}

function wholeLinesFrom(path: string, offset: number): Buffer {
  const file = openSync(path, "r");
  try {
    const bytes = Buffer.alloc(Math.max(0, fstatSync(file).size - offset));
    return bytes.subarray(0, bytes.subarray(0, readSync(file, bytes, 0, bytes.length, offset)).lastIndexOf("\n") + 1);
  } finally {
    closeSync(file);
  }
}
