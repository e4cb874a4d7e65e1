import type { FileHandle } from "node:fs/promises";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, reasonOf, UievalError } from "../../base/errors.ts";
import type { Progress, Reporter } from "../../base/reporter.ts";

export interface RetryPolicy {
  /** For the response's headers, at the first try; each further try waits that much longer. */
  connectMs: number;
  /** For each further piece of the body. */
  stallMs: number;
  /** Before the second try; it doubles for the third. */
  retryMs: number;
}

export interface TransferOptions {
  label: string;
  /** How many bytes are wanted from the start of the resource; the default is all. */
  firstBytes?: number;
  /** A longer body is refused. */
  maxBytes: number;
  /** A bearer token for the address's own origin. A redirect to another does not get it. */
  token?: string;
  retryPolicy: RetryPolicy;
  reporter: Reporter;
  signal?: AbortSignal;
}

/** An error that another try would only repeat. */
class Refusal extends UievalError {}

/** The server will not give this address to this client. */
export class Denial extends Refusal {
  readonly status: number;

  constructor(status: number) {
    super(`the server answered ${status}`);
    this.status = status;
  }
}

/** The server has said when to come back. */
class RateLimited extends Error {
  readonly seconds: number;

  constructor(seconds: number) {
    super("the server answered 429: its rate limit is used up");
    this.seconds = seconds;
  }
}

const TRIES_WITHOUT_PROGRESS = 3;
/** The length of the hub's rate window. */
const MAX_WAIT_SECONDS = 300;

/**
 * Fetches `url` into `file`, carrying on from the bytes that it holds. Every byte goes to its own offset, so several
 * processes may fill one file at once. It needs only GET: a server that ignores Range is read from the start.
 */
export async function transfer(url: string, file: FileHandle, options: TransferOptions): Promise<void> {
  const { retryPolicy, reporter, signal } = options;
  for (let failures = 0;;) {
    const held = (await file.stat()).size;
    if (held >= (options.firstBytes ?? Infinity)) return;
    try {
      return await request(url, file, held, retryPolicy.connectMs * (failures + 1), options);
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof Refusal) throw error;
      failures = (await file.stat()).size > held ? 0 : failures + 1;
      if (failures === TRIES_WITHOUT_PROGRESS) throw new UievalError(networkError(error));
      const seconds = error instanceof RateLimited ? error.seconds : 0;
      const when = seconds > 0 ? ` in ${seconds} s` : "";
      reporter.log(seconds > 0 ? "info" : "verbose", `${options.label}: ${networkError(error)}; trying again${when}`);
      await sleep(1000 * seconds + retryPolicy.retryMs * failures, undefined, { signal });
    }
  }
}

async function request(url: string, file: FileHandle, held: number, connectMs: number, options: TransferOptions) {
  const { label, firstBytes = Infinity, maxBytes, retryPolicy, reporter, signal } = options;
  const watchdog = createWatchdog(signal);
  let progress: Progress | undefined;
  try {
    watchdog.allow(connectMs);
    const range = `bytes=${held}-${options.firstBytes ? firstBytes - 1 : ""}`;
    const headers = {
      "accept-encoding": "identity",
      ...range !== "bytes=0-" && { range },
      ...options.token && { authorization: `Bearer ${options.token}` },
    };
    const response = await proxiedFetch(url, { headers, signal: watchdog.signal });
    if (response.status === 416 && held > 0) return;
    if (!response.ok || !response.body) {
      const { status } = response;
      if (status === 429) throw new RateLimited(secondsToWait(response.headers));
      throw status >= 500 || status === 408 ? new Error(`the server answered ${status}`) : new Denial(status);
    }
    const { start, total } = extentOf(response);
    if (start > held) throw new Refusal("the server sent another range than the one asked for");
    const end = Math.min(firstBytes, total ?? Infinity);
    progress = reporter.progress(label, Math.min(end, maxBytes), "bytes");
    progress.advance(start);
    let at = start;
    watchdog.allow(retryPolicy.stallMs);
    for await (const chunk of response.body) {
      watchdog.allow(retryPolicy.stallMs);
      const wanted = chunk.subarray(0, firstBytes - at);
      if (at + wanted.length > maxBytes) throw new Refusal(`the server sent more than ${maxBytes} bytes`);
      await writeAt(file, wanted, at);
      progress.advance(wanted.length);
      if ((at += wanted.length) === firstBytes) return;
    }
    if (Number.isFinite(end) && at < end) throw new Error("the connection closed early");
  } catch (error) {
    throw watchdog.signal.aborted ? watchdog.signal.reason : error;
  } finally {
    watchdog.stop();
    progress?.finish();
  }
}

/** From the hub's `RateLimit: "resolvers";r=0;t=3`, or else from `Retry-After`; 0 if neither says. */
function secondsToWait(headers: Headers): number {
  const said = /;\s*t=(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1] ?? headers.get("retry-after") ?? "";
  const seconds = /^\d+$/.test(said) ? Number(said) : Math.ceil((Date.parse(said) - Date.now()) / 1000);
  return Math.min(MAX_WAIT_SECONDS, Math.max(0, seconds || 0));
}

/** Where the body starts within the resource, and the resource's length if the server says. */
function extentOf({ status, headers }: Response): { start: number; total?: number } {
  const [, start = "0", total] = status === 206
    ? /(\d+)-\d+\/(\d+)?/.exec(headers.get("content-range") ?? "") ?? []
    : [, "0", headers.has("content-encoding") ? null : headers.get("content-length")];
  return { start: Number(start), total: total ? Number(total) : undefined };
}

async function writeAt(file: FileHandle, bytes: Uint8Array, position: number): Promise<void> {
  try {
    for (let done = 0; done < bytes.length;) {
      done += (await file.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
    }
  } catch (cause) {
    throw new Refusal(reasonOf(cause), { cause });
  }
}

/** A signal that aborts with `outer`, when an allowance runs out, or on `stop`. */
function createWatchdog(outer?: AbortSignal) {
  const controller = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const stop = () => {
    clearTimeout(timer);
    outer?.removeEventListener("abort", stop);
    controller.abort();
  };
  outer?.throwIfAborted();
  outer?.addEventListener("abort", stop);
  const allow = (ms: number) => {
    clearTimeout(timer);
    timer = setTimeout(() => controller.abort(new Error(`no answer within ${ms / 1000} s`)), ms);
  };
  return { signal: controller.signal, allow, stop };
}

function networkError(error: unknown): string {
  // Node wraps the real error in "fetch failed".
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  const code = errorCode(cause) ?? "";
  if (/ENOTFOUND|EAI_AGAIN|ESERVFAIL/.test(code)) return "the host's name could not be resolved";
  if (/ECONNREFUSED|ConnectionRefused|FailedToOpenSocket|ENETUNREACH/.test(code)) return "could not connect";
  if (/ECONNRESET|UND_ERR_SOCKET/.test(code)) return "the connection closed early";
  if (/SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)/.test(code)) {
    return `${reasonOf(cause)} (behind a proxy that inspects TLS, name its certificate in NODE_EXTRA_CA_CERTS)`;
  }
  return reasonOf(cause);
}

/** `fetch`, through `HTTPS_PROXY` or `HTTP_PROXY` unless `NO_PROXY` says otherwise. Bun and Deno do so unasked. */
async function proxiedFetch(url: string, init: RequestInit): Promise<Response> {
  const proxied = Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name));
  if (!proxied || process.versions.bun || process.versions.deno) return fetch(url, init);
  const { EnvHttpProxyAgent } = await import("undici");
  return fetch(url, { ...init, dispatcher: new EnvHttpProxyAgent() } as RequestInit);
}
