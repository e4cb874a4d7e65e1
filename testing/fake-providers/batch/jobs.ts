import { DIALECTS, type FakeModels } from "../models.ts";
import type { Answer, Api } from "../script.ts";

export type Ending = "completed" | "expired" | "cancelled" | "failed" | "queue_full";

/** How a job is scripted to end. */
export interface Fate {
  /** Default `completed`. */
  ending?: Ending;
  /** How many items are run and billed. Default: all if the job completes, else none. */
  finish?: number;
  /** How many status checks report the job as running. Default 1. */
  polls?: number;
}

export interface BatchOptions {
  /** Decides each job's fate, from its index among all jobs and its size. */
  fate?(index: number, size: number): Fate | undefined;
}

/** `answer` is absent for an item that was never run. */
export interface Item {
  key: string;
  answer?: Answer & { status: number };
}

export interface Job extends Required<Fate> {
  api: Api;
  id: string;
  /** Not in request order, since providers promise no order. */
  items: Item[];
  /** The fields that the provider keeps from the request that created the job. */
  given: Record<string, unknown>;
}

/** Holds every provider's batch jobs. A job is billed on creation, so the ledger also shows a forgotten job. */
export class Jobs {
  readonly all: Job[] = [];
  readonly #models: FakeModels;
  readonly #options: BatchOptions;

  constructor(models: FakeModels, options: BatchOptions) {
    this.#models = models;
    this.#options = options;
  }

  /** Throws if the provider would refuse the job. */
  async create(
    api: Api,
    requests: { key: string; body: unknown }[],
    given: Job["given"],
    model?: string,
  ): Promise<Job> {
    if (requests.length === 0) throw new Error("the job is empty");
    if (new Set(requests.map(({ key }) => key)).size < requests.length) throw new Error("an id is repeated");
    const calls = requests.map(({ body }) => this.#models.receive(api, body, true, model));
    const fate = this.#options.fate?.(this.all.length, requests.length) ?? {};
    const { ending = "completed", finish = ending === "completed" ? Infinity : 0, polls = 1 } = fate;
    const items: Item[] = requests.map(({ key }) => ({ key }));
    for (const [i, call] of calls.slice(0, finish).entries()) {
      const { reply, charge } = await this.#models.think(call);
      const { write, refuse } = DIALECTS[api];
      if (!reply.fault && !reply.error) this.#models.ledger.push(charge);
      items[i].answer = reply.error ??
        (reply.fault
          ? refuse(reply.fault === "overloaded" ? reply.fault : "invalid", `Scripted fault: ${reply.fault}.`)
          : { status: 200, body: write(call.model, reply, charge) });
    }
    const shuffled = [...items.filter((_, i) => i % 2 === 1).reverse(), ...items.filter((_, i) => i % 2 === 0)];
    const job = { api, id: `job${this.all.length}`, items: shuffled, given, ending, finish, polls };
    this.all.push(job);
    return job;
  }

  /** Returns a page of the given APIs' jobs, newest first. Pages are short, to force clients to paginate. */
  page(apis: Api[], after: string | null, limit: number): { jobs: Job[]; more: boolean } {
    const jobs = this.all.filter(({ api }) => apis.includes(api)).reverse();
    const start = jobs.findIndex(({ id }) => id === after) + 1;
    const end = start + Math.min(limit, 2);
    return { jobs: jobs.slice(start, end), more: end < jobs.length };
  }

  /** Responds to a request about one job, or with 404 if there is no such job. */
  with(id: string, answer: (job: Job) => Answer): Answer {
    const job = this.all.find((job) => job.id === id);
    return job ? answer(job) : { status: 404, body: { error: { code: 404, message: `No job ${id}.` } } };
  }
}

export function isOver({ polls }: Job): boolean {
  return polls < 0;
}

export function polled(job: Job): Job {
  job.polls--;
  return job;
}

export function cancelled(job: Job): Job {
  return isOver(job) ? job : Object.assign(job, { ending: "cancelled", polls: 1 });
}

export function jsonLines(lines: unknown[]): Answer {
  return { body: lines.map((line) => JSON.stringify(line) + "\n").join("") };
}

export function parseLines(bytes: Uint8Array): unknown[] {
  const lines = [];
  for (let start = 0, end; start < bytes.length; start = end + 1) {
    if ((end = bytes.indexOf(10, start)) < 0) end = bytes.length;
    lines.push(JSON.parse(new TextDecoder().decode(bytes.subarray(start, end))));
  }
  return lines;
}
