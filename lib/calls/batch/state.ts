import { createReadStream, existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { z } from "zod";
import { reasonOf, UievalError, ValidationError } from "../../base/errors.ts";
import { writeJson } from "../../base/files.ts";
import { MAX_TEXT_BYTES, splitLines } from "../../base/input.ts";
import { parseJsonItem } from "../../base/json-lines.ts";
import type { ItemOutcome } from "../../providers/batch-api.ts";
import type { ModelReply } from "../../providers/request.ts";
import type { Lock } from "../../run/lock.ts";
import type { Call, CallError } from "../call.ts";
import {
  describeCall,
  hasSameInputs,
  isOpen,
  itemKey,
  type Job,
  jobName,
  keyOfCall,
  type Manifest,
  type ManifestCall,
  storedUsage,
} from "./manifest.ts";

/** The state of a call, over all the jobs that included it. */
export type BatchStatus =
  | { is: "unsent" | "pending" }
  | { is: "answered"; reply: ModelReply; imageHashes?: string[] }
  | { is: "failed"; error: CallError };

/** A manifest together with the answers that have been downloaded for it. */
export class BatchState {
  readonly path: string;
  readonly manifest: Manifest;
  readonly answers: Answers;
  readonly #places: Map<string, number>;
  readonly #lock?: Lock;

  private constructor(path: string, manifest: Manifest, answers: Answers, lock?: Lock) {
    this.path = path;
    this.manifest = manifest;
    this.answers = answers;
    this.#places = new Map(manifest.calls.map((call, place) => [keyOfCall(call), place]));
    this.#lock = lock;
  }

  /** Without a lock, nothing is ever written. A job whose saved results are lost is reopened, to download them again. */
  static async open(path: string, manifest: Manifest, lock?: Lock): Promise<BatchState> {
    const answers = await Answers.beside(path);
    for (const job of manifest.jobs) {
      if (job.state !== "abandoned" && answers.countOf(job) < (job.saved ?? 0)) job.state = "running";
    }
    return new BatchState(path, manifest, answers, lock);
  }

  get openJobs(): Job[] {
    return this.manifest.jobs.filter(isOpen);
  }

  /** Returns a call's index in the manifest's `calls`, or -1. */
  placeOf(call: Call): number {
    return this.#places.get(keyOfCall(call)) ?? -1;
  }

  /** Returns a function that gives any call's state. A call that this batch lacks, or has with other inputs, is unsent. */
  statuses(): (call: Call) => BatchStatus {
    const statuses = this.#statuses();
    return (call) => {
      const place = this.placeOf(call);
      return place >= 0 && hasSameInputs(this.manifest.calls[place], describeCall(call))
        ? statuses[place]
        : { is: "unsent" };
    };
  }

  /** Returns the calls that are answered or pending. */
  paidCalls(): ManifestCall[] {
    const statuses = this.#statuses();
    return this.manifest.calls.filter((_, place) => ["pending", "answered"].includes(statuses[place].is));
  }

  #statuses(): BatchStatus[] {
    const statuses = this.manifest.calls.map((): BatchStatus => ({ is: "unsent" }));
    for (const job of this.manifest.jobs) {
      const noResult = {
        code: job.state === "completed" ? "batch_omitted" : `batch_${job.state}`,
        message: withoutReply(job),
      };
      this.answers.of(job).forEach((outcome, place) => {
        const call = job.calls[place];
        if (statuses[call].is === "answered") return;
        const imageHashes = this.manifest.calls[call].image_sha256?.filter((hash) => hash !== null);
        if (outcome?.reply) statuses[call] = { is: "answered", reply: outcome.reply, imageHashes };
        else if (isOpen(job) || statuses[call].is === "pending") statuses[call] = { is: "pending" };
        else statuses[call] = { is: "failed", error: outcome?.error ?? noResult };
      });
    }
    return statuses;
  }

  async save(): Promise<void> {
    if (!this.#lock) return;
    this.#lock.check();
    await writeJson(this.path, this.manifest, { durable: true });
  }
}

function withoutReply(job: Job): string {
  return `the job ${jobName(job)} ended as ${job.state} with no result for this request` +
    (job.fault ? `: ${job.fault}` : "");
}

const reply = z.object({
  text: z.string(),
  refusal: z.string().nullable(),
  truncated: z.boolean(),
  usage: storedUsage.nullable(),
  responseModel: z.string().nullable(),
});
const line = z.union([
  z.object({ key: z.string(), reply }),
  z.object({ key: z.string(), error: z.object({ code: z.string(), message: z.string() }) }),
]);

/** The results of a manifest's jobs. They are kept in a file beside it, because providers delete results after some weeks. */
export class Answers {
  readonly #path: string;
  readonly #outcomes = new Map<string, ItemOutcome>();

  private constructor(path: string) {
    this.#path = path;
  }

  /** A torn or damaged line is skipped. Its job then has too few results, and is downloaded again. */
  static async beside(manifestPath: string): Promise<Answers> {
    const answers = new Answers(`${manifestPath}.answers`);
    if (!existsSync(answers.#path)) return answers;
    try {
      for await (const { bytes } of splitLines(createReadStream(answers.#path), MAX_TEXT_BYTES)) {
        const item = parseJsonItem("", String(bytes), line);
        if (item.error === undefined) answers.#outcomes.set(item.value.key, item.value);
      }
    } catch (cause) {
      throw new ValidationError(`cannot read ${answers.#path}: ${reasonOf(cause)}`, { cause });
    }
    return answers;
  }

  /** Returns the outcome of each of a job's requests, or undefined for one that has none. */
  of(job: Job): (ItemOutcome | undefined)[] {
    return job.calls.map((_, place) => this.#outcomes.get(itemKey(job, place)));
  }

  countOf(job: Job): number {
    return this.of(job).filter(Boolean).length;
  }

  /**
   * Appends the job's outcomes as they arrive, and flushes them to the disk. An outcome that is already saved, or that
   * belongs to another job, is skipped. Returns the number of outcomes that could not be read.
   */
  async save(job: Job, outcomes: AsyncIterable<ItemOutcome | null>): Promise<number> {
    let unreadable = 0;
    const keys = new Set(job.calls.map((_, place) => itemKey(job, place)));
    const unwritable = (cause: unknown): never => {
      throw new UievalError(`cannot write ${this.#path}: ${reasonOf(cause)}`, { cause });
    };
    const file = await open(this.#path, "a").catch(unwritable);
    try {
      // A killed process may have left the last line unfinished.
      await file.appendFile("\n").catch(unwritable);
      for await (const outcome of outcomes) {
        if (!outcome) {
          unreadable++;
          continue;
        }
        const known = this.#outcomes.get(outcome.key);
        if (!keys.has(outcome.key) || known?.reply || (known && outcome.error)) continue;
        await file.appendFile(JSON.stringify(outcome) + "\n").catch(unwritable);
        this.#outcomes.set(outcome.key, outcome);
      }
      await file.datasync().catch(unwritable);
      return unreadable;
    } finally {
      await file.close();
    }
  }
}
