import type { Buffer } from "node:buffer";
import { createServer, type Socket } from "node:net";
import { basename, dirname, join } from "node:path";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { SILENT } from "../base/reporter.ts";
import { counted } from "../base/text.ts";
import type { ScoringOptions } from "../bench/pool/scorer.ts";
import { DEFAULT_GRACE_SECONDS } from "../run/stop.ts";
import { answerLines, DAEMON_SOCKET, startHeartbeat } from "./daemon.ts";
import { DEFAULT_HOST, DEFAULT_MAX_BODY_MB, DEFAULT_METRICS, DEFAULT_QUEUE, QUEUE_MB } from "./defaults.ts";
import { httpServer } from "./http.ts";
import { chooseAddress, isLoopback, listen, type ListenOptions } from "./listen.ts";
import { Queue } from "./queue.ts";
import { Root } from "./root.ts";
import { Scorers } from "./scorers.ts";
import type { Service } from "./service.ts";

export interface ServeOptions extends ScoringOptions, ListenOptions {
  /** For requests that name none. Default: `reward`. */
  metrics?: ScoringOptions["metrics"];
  /** The only folder whose files may be read, and where relative paths start. Default: the working folder. */
  root?: string;
  /** How many candidates may be held at once. Default: 1024. */
  queue?: number;
  /** The largest request or file, in MB. Default: 64. */
  maxBody?: number;
  /** Stops the server, as `close` does. */
  signal?: AbortSignal;
}

export interface Server {
  /** `http://HOST:PORT`, or `unix://PATH`. */
  url: string;
  /** Resolves once the server has stopped. */
  closed: Promise<void>;
  /** Takes no more requests, gives those that it has taken `grace` seconds, and ends the workers. */
  close(): Promise<void>;
}

/** How long the last answers have to leave. */
const FLUSH_MS = 1000;

/** Starts a server that scores over HTTP. Bad options, and missing weights for `metrics`, are a ValidationError. */
export async function serve(options: ServeOptions = {}): Promise<Server> {
  const { signal, grace = DEFAULT_GRACE_SECONDS, host = DEFAULT_HOST } = options;
  const address = await chooseAddress(options);
  const abandon = new AbortController();
  const service = await openService(options, abandon);
  const { queue, scorers, reporter } = service;

  const http = httpServer(service, "host" in address && isLoopback(address.host) ? host : undefined);
  const sockets = new Set<Socket>();
  const listener = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)).on("error", () => {}));
    if ("host" in address) return http.emit("connection", socket);
    socket.once("readable", () => {
      const start: Buffer | null = socket.read();
      if (!start) return socket.destroy();
      socket.unshift(start);
      // HTTP starts with its method.
      if (/[A-Z]/.test(start.toString("latin1", 0, 1))) http.emit("connection", socket);
      else answerLines(socket, service);
    });
  });
  const url = await listen(listener, address).catch(async (error) => {
    await scorers.close();
    throw error;
  });
  listener.on("error", (error) => reporter.log("error", `cannot accept a connection: ${reasonOf(error)}`));
  const stopHeartbeat = "path" in address && basename(address.path) === DAEMON_SOCKET
    ? await startHeartbeat(join(dirname(address.path), "heartbeat.json"), service, options.device?.kind === "cuda")
    : undefined;

  let onClose: (stopped: Promise<void>) => void;
  const closed = new Promise<void>((resolve) => onClose = resolve);
  const stop = async () => {
    signal?.removeEventListener("abort", close);
    const disconnected = new Promise((resolve) => listener.close(resolve));
    if (queue.candidates > 0) reporter.log("info", `Stopping after ${counted(queue.candidates, "candidate")}`);
    await Promise.all([stopHeartbeat?.(), within(grace * 1000, queue.close())]);
    if (queue.candidates > 0) reporter.log("warn", `--grace ran out for ${counted(queue.candidates, "candidate")}`);
    queue.cancelAll();
    abandon.abort();
    for (const socket of sockets) socket.end(() => socket.destroy());
    await Promise.all([scorers.close(), within(FLUSH_MS, disconnected)]);
    for (const socket of sockets) socket.destroy();
  };
  const close = lazy(() => (onClose(stop()), closed));
  if (signal?.aborted) close();
  else signal?.addEventListener("abort", close);
  return { url, closed, close };
}

/** The scorers heed only `abandon`: the caller's signal must let accepted work finish, though it does end the start. */
async function openService(options: ServeOptions, abandon: AbortController): Promise<Service> {
  const { queue = DEFAULT_QUEUE, maxBody = DEFAULT_MAX_BODY_MB, reporter = SILENT, signal, token } = options;
  if (!(Number.isInteger(queue) && queue > 0)) throw new ValidationError(`--queue ${queue}: expected 1 or more`);
  if (!(maxBody > 0 && maxBody <= QUEUE_MB)) {
    throw new ValidationError(`--max-body ${maxBody}: expected MB above 0, and at most ${QUEUE_MB}`);
  }
  const maxBytes = maxBody * 2 ** 20;
  const root = await Root.open(options.root ?? ".", maxBytes, options.assets, options.packages);
  const metrics = options.metrics ?? (options.protocol ? undefined : DEFAULT_METRICS);
  const giveUp = () => abandon.abort();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", giveUp);
  const scorers = await Scorers.open({ ...options, metrics, signal: abandon.signal, grace: 0 })
    .finally(() => signal?.removeEventListener("abort", giveUp));
  return { scorers, queue: new Queue(queue), root, maxBytes, token, reporter, progress: { completed: 0, at: 0 } };
}

/** Waits for `work`, but no longer than `ms`. */
async function within(ms: number, work: Promise<unknown>): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  await Promise.race([work, new Promise((resolve) => timer = setTimeout(resolve, Math.min(ms, 2 ** 31 - 1)))]);
  clearTimeout(timer);
}
