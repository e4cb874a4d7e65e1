import process from "node:process";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { jobLimits } from "../base/job-limits.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { RunningTime } from "../base/running-time.ts";
import type { Browser } from "./browser.ts";
import { BrowserError, CodeError } from "./errors.ts";
import { Launcher, type LaunchOptions } from "./launch/launcher.ts";
import { LIMITS } from "./settings.ts";

const MAX_ATTEMPTS = 3;
const MAX_DEFAULT_BROWSERS = 8;
/** A browser is restarted after this many jobs, to release any memory that it has leaked. */
const MAX_JOBS_PER_BROWSER = 500;
const SET_UP_SECONDS = 120;
const TIDY_SECONDS = 5;
/** Time spent waiting for a CPU does not count towards a job's timeout, up to this multiple of the timeout. */
const MAX_CPU_WAIT_FACTOR = 4;
const UNRESPONSIVE_MS = 5000;

export interface PoolOptions extends LaunchOptions {
  /** The maximum number of browsers. Default: one per usable core and gigabyte of memory, at most 8. */
  size?: number;
}

/** The state that a pool's caller keeps for each browser. */
export interface BrowserSession {
  /** Prepares for the next job. If this fails, the next job gets a new browser. */
  tidy?(): Promise<void>;
}

export interface JobOptions {
  /** The job's time limit, in seconds. */
  timeout: number;
  signal?: AbortSignal;
}

interface Slot<W> {
  open?: { browser: Browser; session: W; jobs: number };
  /** Resolves when the cleanup after the previous job has finished. */
  ready?: Promise<void>;
}

/**
 * A pool of browsers that each run one job at a time, under time and memory limits. A job that exceeds a limit affects
 * no other job: its browser is killed and replaced. Browsers start on demand.
 */
export class BrowserPool<W extends BrowserSession> {
  readonly size: number;
  /** The browser's name and version. */
  version = "";
  readonly #launcher: Launcher;
  readonly #reporter: Reporter;
  readonly #setUp: (browser: Browser) => Promise<W>;
  readonly #slots: Slot<W>[];
  readonly #idle: Slot<W>[];
  readonly #waiting: ((slot: Slot<W>) => void)[] = [];
  readonly #closed = new AbortController();

  /** Starts one browser immediately, so that a broken installation stops a run before it begins. */
  static async open<W extends BrowserSession>(
    setUp: (browser: Browser) => Promise<W>,
    options: PoolOptions,
  ): Promise<BrowserPool<W>> {
    const pool = new BrowserPool(setUp, options);
    await pool.run(async () => {}, { timeout: SET_UP_SECONDS }).catch(async (error) => {
      await pool.close();
      throw error;
    });
    return pool;
  }

  private constructor(setUp: (browser: Browser) => Promise<W>, options: PoolOptions) {
    const { env = process.env, reporter = SILENT } = options;
    const { cpus, bytes } = jobLimits(env);
    this.size = options.size ?? Math.max(1, Math.floor(Math.min(cpus, bytes / 2 ** 30, MAX_DEFAULT_BROWSERS)));
    this.#launcher = new Launcher(options);
    this.#reporter = reporter;
    this.#setUp = setUp;
    this.#slots = Array.from({ length: this.size }, () => ({}));
    this.#idle = [...this.#slots];
  }

  /**
   * Runs a job. Rejects with a CodeError if the job throws one or exceeds a limit; a timeout is retried once. Any other
   * failure is retried in a new browser, and rejects with a BrowserError after three attempts.
   */
  async run<T>(job: (session: W) => Promise<T>, options: JobOptions): Promise<T> {
    // Reuse the most recent browser, which is warm. A caller that runs one job at a time then starts only one.
    const slot = this.#idle.pop() ?? await new Promise<Slot<W>>((resolve) => this.#waiting.push(resolve));
    try {
      await slot.ready;
      return await this.#attempt(slot, job, options);
    } finally {
      slot.ready = this.#tidy(slot);
      const next = this.#waiting.shift();
      if (next) next(slot);
      else this.#idle.push(slot);
    }
  }

  /** Kills every browser without waiting for its job. */
  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.all(this.#slots.map((slot) => this.#discard(slot)));
  }

  async #attempt<T>(slot: Slot<W>, job: (session: W) => Promise<T>, { timeout, signal }: JobOptions): Promise<T> {
    const counts = { timeout: 0, crash: 0, browserFailure: 0 };
    for (;;) {
      for (const stop of [signal, this.#closed.signal]) stop?.throwIfAborted();
      let isFresh = false;
      try {
        const open = slot.open ??= await this.#start();
        isFresh = open.jobs++ === 0;
        return await this.#watch(open.browser, job(open.session), timeout, signal);
      } catch (error) {
        if (error instanceof CodeError && !(error instanceof LimitError)) throw error;
        await this.#discard(slot);
        for (const stop of [signal, this.#closed.signal]) stop?.throwIfAborted();
        if (error instanceof ValidationError && !this.version) throw error;
        // Retry, so that the job is not blamed for memory that earlier jobs left, or for a chance crash or delay.
        if (error instanceof LimitError) {
          const isConfirmed = error.limit === "memory" ? isFresh : ++counts[error.limit] > 1;
          if (isConfirmed) throw error;
        } else if (++counts.browserFailure === MAX_ATTEMPTS) {
          throw new BrowserError(`the browser failed ${MAX_ATTEMPTS} times: ${reasonOf(error)}`, { cause: error });
        }
        this.#reporter.log("verbose", `starting a new browser: ${reasonOf(error)}`);
      }
    }
  }

  async #start(): Promise<NonNullable<Slot<W>["open"]>> {
    const browser = await this.#launcher.start();
    try {
      if (this.version && browser.version !== this.version) {
        throw new Error(`the browser changed from ${this.version} to ${browser.version}`);
      }
      const session = await this.#watch(browser, this.#setUp(browser), SET_UP_SECONDS);
      this.#closed.signal.throwIfAborted();
      this.version = browser.version;
      return { browser, session, jobs: 0 };
    } catch (error) {
      await browser.kill();
      throw error instanceof CodeError ? new Error(error.message) : error;
    }
  }

  async #tidy(slot: Slot<W>): Promise<void> {
    if (!slot.open) return;
    const { browser, session, jobs } = slot.open;
    if (jobs >= MAX_JOBS_PER_BROWSER) return await this.#discard(slot);
    await this.#watch(browser, session.tidy?.() ?? Promise.resolve(), TIDY_SECONDS).catch(() => this.#discard(slot));
  }

  async #discard(slot: Slot<W>): Promise<void> {
    const { open } = slot;
    slot.open = undefined;
    await open?.browser.kill();
  }

  /** Awaits `work`, but rejects on a crash, an exceeded limit or an abort. Time spent suspended is not counted. */
  #watch<T>(browser: Browser, work: Promise<T>, seconds: number, signal?: AbortSignal): Promise<T> {
    const initialCpuWaitMs = new Map<number, number>();
    let cpuWaitMs = 0;
    let lastPollMs = 0;
    let isPolling = false;
    let time: RunningTime;
    return new Promise<T>((resolve, reject) => {
      work.then(resolve, reject);
      browser.onCrash = () => {
        const { scope, reason } = browser.crash!;
        if (scope === "browser") return reject(new Error(reason));
        reject(new LimitError("crash", `the page crashed, probably by using over ${LIMITS.heapMb} MB of heap`));
      };
      if (browser.crash) reject(new Error(browser.crash.reason));
      time = new RunningTime(async (elapsedMs) => {
        const aborted = [signal, this.#closed.signal].find((stop) => stop?.aborted);
        if (aborted) return reject(aborted.reason);
        const isLate = () =>
          time.elapsedMs() - Math.min(cpuWaitMs, MAX_CPU_WAIT_FACTOR * seconds * 1000) > seconds * 1000;
        if (isPolling) {
          if (isLate() && elapsedMs - lastPollMs > UNRESPONSIVE_MS) reject(new Error("the browser stopped responding"));
          return;
        }
        isPolling = true;
        const pages = await browser.usage().catch(() => []);
        isPolling = false;
        lastPollMs = time.elapsedMs();
        for (const { pid, starvedMs } of pages) {
          if (!initialCpuWaitMs.has(pid)) initialCpuWaitMs.set(pid, starvedMs);
          cpuWaitMs = Math.max(cpuWaitMs, starvedMs - initialCpuWaitMs.get(pid)!);
        }
        if (pages.some(({ megabytes }) => megabytes > LIMITS.memoryMb)) {
          reject(new LimitError("memory", `the page used over ${LIMITS.memoryMb} MB of memory`));
        } else if (pages.length > 0 && isLate()) reject(new LimitError("timeout", `the page took over ${seconds} s`));
      });
    }).finally(() => {
      time.stop();
      browser.onCrash = undefined;
    });
  }
}

/** A job exceeded a limit, and left its browser unusable. */
class LimitError extends CodeError {
  readonly limit: "timeout" | "memory" | "crash";

  constructor(limit: LimitError["limit"], message: string) {
    super(limit === "timeout" ? "timeout" : "too_large", message);
    this.limit = limit;
  }
}
