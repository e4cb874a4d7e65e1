import type { Buffer } from "node:buffer";
import { createServer, type Socket } from "node:net";
import { basename, dirname, join } from "node:path";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { SILENT } from "../base/reporter.ts";
import { counted } from "../base/text.ts";
import { DEFAULT_GRACE_SECONDS } from "../run/stop.ts";
import { answerLines, DAEMON_SOCKET, startHeartbeat } from "./daemon.ts";
import {
  DEFAULT_HOST,
  DEFAULT_KEEP,
  DEFAULT_MAX_BODY_MB,
  DEFAULT_METRICS,
  DEFAULT_QUEUE,
  MAX_QUEUE_MB,
} from "./defaults.ts";
import { createHttpServer } from "./http.ts";
import { chooseAddress, isLoopback, listen, type ListenOptions } from "./listen.ts";
import { Queue } from "./queue.ts";
import { Root } from "./root.ts";
import { openServerScorer, Scorers, type ServerScoringOptions } from "./scorers.ts";
import type { Service } from "./service.ts";

/** Options for {@linkcode serve}. */
export interface ServeOptions extends ServerScoringOptions, ListenOptions {
  /** The metrics for requests that name none. @default {"reward"} */
  metrics?: ServerScoringOptions["metrics"];
  /** The only folder whose files may be read, and where relative paths start. @default the working folder */
  root?: string;
  /** How many candidates may be waiting or being scored at once. @default {1024} */
  queue?: number;
  /** The largest request or file, in MB. @default {64} */
  maxBody?: number;
  /** The name of a `bench` run in which to keep a random sample of the candidates. By default none are kept. */
  run?: string;
  /** The store folder for `run`, which requires it. */
  store?: string;
  /** How many candidates `run` keeps. @default {200} */
  keep?: number;
  /** Stops the server, as `close` does. */
  signal?: AbortSignal;
}

/** A running server, from {@linkcode serve}. */
export interface Server {
  /** `http://HOST:PORT`, or `unix://PATH`. */
  url: string;
  /** Resolves once the server has stopped. */
  closed: Promise<void>;
  /** Refuses new requests, gives accepted ones `grace` seconds to finish, and stops the workers. */
  close(): Promise<void>;
}

/** How long a stopping server waits for its last responses to be sent. */
const FLUSH_MS = 1000;

/**
 * Starts a server that scores over HTTP.
 *
 * @example Check that the server is ready, then stop it
 * ```ts
 * import { serve } from "uieval";
 *
 * const server = await serve({ workers: 1 });
 * const { status } = await (await fetch(`${server.url}/health`)).json();
 * await server.close();
 * ```
 *
 * @throws {ValidationError} If the options are invalid, or the weights for `metrics` are missing.
 */
export async function serve(options: ServeOptions = {}): Promise<Server> {
  const { signal, grace = DEFAULT_GRACE_SECONDS, host = DEFAULT_HOST } = options;
  const address = await chooseAddress(options);
  const abortWork = new AbortController();
  const service = await openService(options, abortWork);
  const { queue, scorers, reporter } = service;
  const closeService = () => Promise.all([scorers.close(), service.rollouts?.close()]);

  const http = createHttpServer(service, "host" in address && isLoopback(address.host) ? host : undefined);
  const sockets = new Set<Socket>();
  const listener = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)).on("error", () => {}));
    if ("host" in address) return http.emit("connection", socket);
    socket.once("readable", () => {
      const start: Buffer | null = socket.read();
      if (!start) return socket.destroy();
      socket.unshift(start);
      // A Unix socket serves both protocols. HTTP starts with a method in capitals, and a JSON line never does.
      if (/[A-Z]/.test(start.toString("latin1", 0, 1))) http.emit("connection", socket);
      else answerLines(socket, service);
    });
  });
  const url = await listen(listener, address).catch(async (error) => {
    await closeService();
    throw error;
  });
  listener.on("error", (error) => reporter.log("error", `cannot accept a connection: ${reasonOf(error)}`));
  const stopHeartbeat = "path" in address && basename(address.path) === DAEMON_SOCKET
    ? await startHeartbeat(join(dirname(address.path), "heartbeat.json"), service, options.device?.kind === "cuda")
    : undefined;

  let resolveClosed: (stopped: Promise<void>) => void;
  const closed = new Promise<void>((resolve) => resolveClosed = resolve);
  const stop = async () => {
    signal?.removeEventListener("abort", close);
    const disconnected = new Promise((resolve) => listener.close(resolve));
    if (queue.candidates > 0) reporter.log("info", `Stopping after ${counted(queue.candidates, "candidate")}`);
    await Promise.all([stopHeartbeat?.(), waitAtMost(grace * 1000, queue.close())]);
    if (queue.candidates > 0) reporter.log("warn", `--grace ran out for ${counted(queue.candidates, "candidate")}`);
    queue.cancelAll();
    abortWork.abort();
    for (const socket of sockets) socket.end(() => socket.destroy());
    await Promise.all([closeService(), waitAtMost(FLUSH_MS, disconnected)]);
    for (const socket of sockets) socket.destroy();
  };
  const close = lazy(() => (resolveClosed(stop()), closed));
  if (signal?.aborted) close();
  else signal?.addEventListener("abort", close);
  return { url, closed, close };
}

/** The caller's signal aborts the start-up. After that only `abortWork` stops the scorers, so accepted work can finish. */
async function openService(options: ServeOptions, abortWork: AbortController): Promise<Service> {
  const { queue = DEFAULT_QUEUE, maxBody = DEFAULT_MAX_BODY_MB, reporter = SILENT, signal, token } = options;
  const { run, store, keep = DEFAULT_KEEP, share = 1 } = options;
  for (const [flag, count] of Object.entries({ queue, keep, share })) {
    if (!(Number.isInteger(count) && count > 0)) throw new ValidationError(`--${flag} ${count}: expected 1 or more`);
  }
  if (run === "") throw new ValidationError("--run is empty");
  if (run !== undefined && store === undefined) throw new ValidationError("--run needs --store");
  if (run === undefined && (store !== undefined || options.keep !== undefined)) {
    throw new ValidationError("--store and --keep need --run, which names the run that keeps the rollouts");
  }
  if (!(maxBody > 0 && maxBody <= MAX_QUEUE_MB)) {
    throw new ValidationError(`--max-body ${maxBody}: expected more than 0 and at most ${MAX_QUEUE_MB} (MB)`);
  }
  const maxBytes = maxBody * 2 ** 20;
  const root = await Root.open(options.root ?? ".", maxBytes, options.assets, options.packages);
  const metrics = options.metrics ?? (options.protocol ? undefined : DEFAULT_METRICS);
  const abortStart = () => abortWork.abort();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", abortStart);
  const scoring = { ...options, metrics, signal: abortWork.signal, grace: 0 };
  const scorer = await openServerScorer(scoring).finally(() => signal?.removeEventListener("abort", abortStart));
  const scorers = new Scorers(scorer, scoring);
  const progress = { completed: 0, lastCompletedAt: 0 };
  const service: Service = { scorers, queue: new Queue(queue), root, maxBytes, token, reporter, progress };
  if (run === undefined || store === undefined) return service;
  try {
    const { RolloutSample } = await import("./rollouts.ts");
    return {
      ...service,
      rollouts: await RolloutSample.open({ store, run, keep, settings: scorer.settings, reporter }),
    };
  } catch (error) {
    await scorers.close();
    throw error;
  }
}

/** Waits for `work`, but no longer than `ms`. */
async function waitAtMost(ms: number, work: Promise<unknown>): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  await Promise.race([work, new Promise((resolve) => timer = setTimeout(resolve, Math.min(ms, 2 ** 31 - 1)))]);
  clearTimeout(timer);
}
