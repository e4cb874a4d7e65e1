import process from "node:process";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { jobLimits } from "../base/job-limits.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { RunningTime } from "../base/running-time.ts";
import type { Browser } from "./browser.ts";
import { BrowserError, CodeError } from "./errors.ts";
import { Launcher, type LaunchOptions } from "./launch/launcher.ts";
import { LIMITS } from "./settings.ts";

const ATTEMPTS = 3;
const MAX_BY_DEFAULT = 8;
/** Whatever a browser leaks is given back this often. */
const JOBS_A_BROWSER = 500;
const SET_UP_SECONDS = 120;
const TIDY_SECONDS = 5;
/** Time spent waiting for a core is not the code's, up to this many times its limit. */
const MAX_EXTENSION = 4;
const UNRESPONSIVE_MS = 5000;

export interface PoolOptions extends LaunchOptions {
  /** How many browsers may run. Default: one for each usable core and gigabyte, at most 8. */
  size?: number;
}

/** What a pool's user keeps in each browser. */
export interface BrowserSession {
  /** Makes it ready for the next job. If that fails, the next gets a new browser. */
  tidy?(): Promise<void>;
}

export interface JobOptions {
  /** Seconds. */
  timeout: number;
  signal?: AbortSignal;
}

interface Slot<W> {
  open?: { browser: Browser; session: W; jobs: number };
  /** Settles when the last job has been tidied up after. */
  ready?: Promise<void>;
}

/**
 * Browsers that do one job at a time each, under limits of time and memory. A job that passes one costs only itself: its
 * browser is killed, and replaced when it is next needed. Browsers start as the work calls for them.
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

  /** Starts one browser at once, so that one that does not work stops a run before it begins. */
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
    this.size = options.size ?? Math.max(1, Math.floor(Math.min(cpus, bytes / 2 ** 30, MAX_BY_DEFAULT)));
    this.#launcher = new Launcher(options);
    this.#reporter = reporter;
    this.#setUp = setUp;
    this.#slots = Array.from({ length: this.size }, () => ({}));
    this.#idle = [...this.#slots];
  }

  /**
   * Rejects with a CodeError if the job throws one or passes a limit; one that runs out of time must do so twice. After
   * any other failure it is tried again in a new browser, and at last rejects with a BrowserError.
   */
  async run<T>(job: (session: W) => Promise<T>, options: JobOptions): Promise<T> {
    // The browser that was used last is warm, so a caller who asks one at a time pays for one.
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

  /** Ends every browser without waiting for its job. */
  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.all(this.#slots.map((slot) => this.#discard(slot)));
  }

  async #attempt<T>(slot: Slot<W>, job: (session: W) => Promise<T>, { timeout, signal }: JobOptions): Promise<T> {
    let [timeouts, crashes, failures] = [0, 0, 0];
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
        // What earlier jobs left in memory, and a crash or a delay by chance, must not count against this job.
        if (error instanceof LimitError) {
          const isProven = error.code === "timeout" ? ++timeouts > 1 : error.isCrash ? ++crashes > 1 : isFresh;
          if (isProven) throw error;
        } else if (++failures === ATTEMPTS) {
          throw new BrowserError(`the browser failed ${ATTEMPTS} times: ${reasonOf(error)}`, { cause: error });
        }
        this.#reporter.log("verbose", `starting a new browser: ${reasonOf(error)}`);
      }
    }
  }

  async #start(): Promise<NonNullable<Slot<W>["open"]>> {
    const browser = await this.#launcher.start();
    try {
      if (this.version && browser.version !== this.version) {
        throw new Error(`it was ${this.version}, and has become ${browser.version}`);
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
    if (jobs >= JOBS_A_BROWSER) return await this.#discard(slot);
    await this.#watch(browser, session.tidy?.() ?? Promise.resolve(), TIDY_SECONDS).catch(() => this.#discard(slot));
  }

  async #discard(slot: Slot<W>): Promise<void> {
    const { open } = slot;
    slot.open = undefined;
    await open?.browser.kill();
  }

  /** Waits for `work`, unless the browser dies, a limit is passed or the run stops. A pause of this process is not counted. */
  #watch<T>(browser: Browser, work: Promise<T>, seconds: number, signal?: AbortSignal): Promise<T> {
    const starvedAtFirst = new Map<number, number>();
    let [answered, isAsking, starved] = [0, false, 0];
    let time: RunningTime;
    return new Promise<T>((resolve, reject) => {
      work.then(resolve, reject);
      browser.onDeath = () => {
        const { of, reason } = browser.death!;
        reject(
          of === "page"
            ? new LimitError("too_large", `it crashed its page, as by passing ${LIMITS.heapMb} MB of heap`, true)
            : new Error(reason),
        );
      };
      if (browser.death) reject(new Error(browser.death.reason));
      time = new RunningTime(async (elapsedMs) => {
        const stop = [signal, this.#closed.signal].find((one) => one?.aborted);
        if (stop) return reject(stop.reason);
        const isLate = () => time.elapsedMs() - Math.min(starved, MAX_EXTENSION * seconds * 1000) > seconds * 1000;
        if (isAsking) {
          if (isLate() && elapsedMs - answered > UNRESPONSIVE_MS) reject(new Error("it stopped answering"));
          return;
        }
        isAsking = true;
        const pages = await browser.usage().catch(() => []);
        [answered, isAsking] = [time.elapsedMs(), false];
        for (const { pid, starvedMs } of pages) {
          if (!starvedAtFirst.has(pid)) starvedAtFirst.set(pid, starvedMs);
          starved = Math.max(starved, starvedMs - starvedAtFirst.get(pid)!);
        }
        if (pages.some(({ megabytes }) => megabytes > LIMITS.memoryMb)) {
          reject(new LimitError("too_large", `it took over ${LIMITS.memoryMb} MB of memory`));
        } else if (pages.length > 0 && isLate()) reject(new LimitError("timeout", `it took over ${seconds} s`));
      });
    }).finally(() => {
      time.stop();
      browser.onDeath = undefined;
    });
  }
}

/** After this, the browser is in no state to go on. */
class LimitError extends CodeError {
  readonly isCrash: boolean;

  constructor(code: "timeout" | "too_large", message: string, isCrash = false) {
    super(code, message);
    this.isCrash = isCrash;
  }
}
