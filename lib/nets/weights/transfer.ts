import type { FileHandle } from "node:fs/promises";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, reasonOf, UievalError } from "../../base/errors.ts";
import type { Progress, Reporter } from "../../base/reporter.ts";

export interface RetryPolicy {
  /** The timeout for the response headers on the first try. Each retry waits this much longer. */
  connectMs: number;
  /** The timeout for each chunk of the body. */
  stallMs: number;
  /** The delay before the second try. It doubles for the third. */
  retryMs: number;
}

export interface TransferOptions {
  label: string;
  /** Download only this many bytes from the start of the resource. By default, all of it. */
  firstBytes?: number;
  /** A longer body is refused. */
  maxBytes: number;
  /** A bearer token for the URL's origin. It is not sent after a redirect to another origin. */
  token?: string;
  retryPolicy: RetryPolicy;
  reporter: Reporter;
  signal?: AbortSignal;
}

/** An error that a retry cannot fix. */
class PermanentError extends UievalError {}

/** The server refused the request, for example with 403 or 404. */
export class RequestDenied extends PermanentError {
  readonly status: number;

  constructor(status: number) {
    super(`the server answered ${status}`);
    this.status = status;
  }
}

/** The server answered 429. `seconds` is how long it asked the client to wait. */
class RateLimited extends Error {
  readonly seconds: number;

  constructor(seconds: number) {
    super("the server answered 429: its rate limit is used up");
    this.seconds = seconds;
  }
}

const MAX_TRIES_WITHOUT_PROGRESS = 3;
/** The length of the Hugging Face hub's rate limit window. */
const MAX_WAIT_SECONDS = 300;

/**
 * Downloads `url` into `file`, resuming after the bytes that the file already has. Every byte is written at its own
 * offset, so several processes may fill one file at once. A server that ignores Range is read from the start.
 */
export async function transfer(url: string, file: FileHandle, options: TransferOptions): Promise<void> {
  const { retryPolicy, reporter, signal } = options;
  for (let failures = 0;;) {
    const savedBytes = (await file.stat()).size;
    if (savedBytes >= (options.firstBytes ?? Infinity)) return;
    try {
      return await request(url, file, savedBytes, retryPolicy.connectMs * (failures + 1), options);
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof PermanentError) throw error;
      failures = (await file.stat()).size > savedBytes ? 0 : failures + 1;
      if (failures === MAX_TRIES_WITHOUT_PROGRESS) throw new UievalError(networkError(error));
      const seconds = error instanceof RateLimited ? error.seconds : 0;
      const when = seconds > 0 ? ` in ${seconds} s` : "";
      reporter.log(seconds > 0 ? "info" : "verbose", `${options.label}: ${networkError(error)}; trying again${when}`);
      await sleep(1000 * seconds + retryPolicy.retryMs * failures, undefined, { signal });
    }
  }
}

async function request(url: string, file: FileHandle, savedBytes: number, connectMs: number, options: TransferOptions) {
  const { label, firstBytes = Infinity, maxBytes, retryPolicy, reporter, signal } = options;
  const watchdog = createWatchdog(signal);
  let progress: Progress | undefined;
  try {
    watchdog.allow(connectMs);
    const range = `bytes=${savedBytes}-${options.firstBytes ? firstBytes - 1 : ""}`;
    const headers = {
      "accept-encoding": "identity",
      ...range !== "bytes=0-" && { range },
      ...options.token && { authorization: `Bearer ${options.token}` },
    };
    const response = await proxiedFetch(url, { headers, signal: watchdog.signal });
    if (response.status === 416 && savedBytes > 0) return;
    if (!response.ok || !response.body) {
      const { status } = response;
      if (status === 429) throw new RateLimited(secondsToWait(response.headers));
      throw status >= 500 || status === 408 ? new Error(`the server answered ${status}`) : new RequestDenied(status);
    }
    const { start, total } = responseRange(response);
    if (start > savedBytes) throw new PermanentError("the server sent a different byte range than requested");
    const end = Math.min(firstBytes, total ?? Infinity);
    progress = reporter.progress(label, Math.min(end, maxBytes), "bytes");
    progress.advance(start);
    let at = start;
    watchdog.allow(retryPolicy.stallMs);
    for await (const chunk of response.body) {
      watchdog.allow(retryPolicy.stallMs);
      const bytes = chunk.subarray(0, firstBytes - at);
      if (at + bytes.length > maxBytes) throw new PermanentError(`the server sent more than ${maxBytes} bytes`);
      await writeAt(file, bytes, at);
      progress.advance(bytes.length);
      if ((at += bytes.length) === firstBytes) return;
    }
    if (Number.isFinite(end) && at < end) throw new Error("the connection closed early");
  } catch (error) {
    throw watchdog.signal.aborted ? watchdog.signal.reason : error;
  } finally {
    watchdog.stop();
    progress?.finish();
  }
}

/** Reads the wait from the hub's `RateLimit: "resolvers";r=0;t=3` or from `Retry-After`. Returns 0 without either. */
function secondsToWait(headers: Headers): number {
  const value = /;\s*t=(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1] ?? headers.get("retry-after") ?? "";
  const seconds = /^\d+$/.test(value) ? Number(value) : Math.ceil((Date.parse(value) - Date.now()) / 1000);
  return Math.min(MAX_WAIT_SECONDS, Math.max(0, seconds || 0));
}

/** Returns the body's offset within the resource, and the resource's length if the server gives it. */
function responseRange({ status, headers }: Response): { start: number; total?: number } {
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
    throw new PermanentError(reasonOf(cause), { cause });
  }
}

/** Creates a signal that aborts when `outer` does, when the timeout set by `allow` expires, or on `stop`. */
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

/** Calls `fetch`, obeying `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. Bun and Deno do that natively; Node does not. */
async function proxiedFetch(url: string, init: RequestInit): Promise<Response> {
  const proxied = Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name));
  if (!proxied || process.versions.bun || process.versions.deno) return fetch(url, init);
  const { EnvHttpProxyAgent } = await import("undici");
  return fetch(url, { ...init, dispatcher: new EnvHttpProxyAgent() } as RequestInit);
}
