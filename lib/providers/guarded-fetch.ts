import process from "node:process";
import { ProviderError } from "./provider-error.ts";

const KEY_HEADERS = ["authorization", "api-key", "x-api-key", "x-goog-api-key"];
const MAX_REDIRECTS = 5;

/** Node keeps its `fetch` dispatcher here. A program may have replaced the dispatcher with a proxy's. */
const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");

/** Returns `fetch` options that lift Node's and Bun's 300 s limits, which would drop a slow but billed reply. */
function noTimeLimit(): object {
  if (process.versions.bun) return { timeout: false };
  if (process.versions.deno) return {};
  const dispatch = (options: object, handler: unknown) =>
    Reflect.get(globalThis, GLOBAL_DISPATCHER).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  return { dispatcher: { dispatch } };
}

/**
 * Returns the `fetch` for the SDKs. It sends the key only to the base URL's origin, which plain `fetch` does not ensure
 * for custom headers, and follows redirects only for GET requests. `signal` replaces each request's own signal.
 */
export function guardedFetch(baseUrl: string, signal?: AbortSignal): typeof fetch {
  const { origin } = new URL(baseUrl);
  const guarded = async (input: string | URL | Request, init: RequestInit = {}): Promise<Response> => {
    let url = new URL(input instanceof Request ? input.url : input);
    for (let redirects = 0;; redirects++) {
      const headers = new Headers(init.headers);
      if (url.origin !== origin) KEY_HEADERS.forEach((name) => headers.delete(name));
      const options = { ...init, ...noTimeLimit(), signal: signal ?? init.signal, headers };
      const response = await fetch(url, { ...options, redirect: "manual" });
      const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
      if (!location) return response.ok ? response : await withErrorField(response);
      await response.body?.cancel();
      url = new URL(location, url);
      if ((init.method ?? "GET") !== "GET" || redirects === MAX_REDIRECTS) {
        throw new ProviderError("rejected", `${baseUrl} redirects to ${url.origin}: if you trust it, use --api-base`);
      }
    }
  };
  return guarded as typeof fetch;
}

/** Nests a failure's whole body under `error`. The SDKs keep only that field, and some servers use other fields. */
async function withErrorField(response: Response): Promise<Response> {
  return withBody(response, JSON.stringify({ error: jsonOrText(await response.text()) || response.statusText }));
}

/** Returns a copy of an already read response, with `json` as its body. */
export function withBody(response: Response, json: string): Response {
  const headers = new Headers(response.headers);
  for (const name of ["content-length", "content-encoding"]) headers.delete(name);
  headers.set("content-type", "application/json");
  const { status, statusText } = response;
  return new Response(json || null, { status, statusText, headers });
}

export function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
