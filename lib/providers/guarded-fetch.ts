import { patientFetch } from "./patient-fetch.ts";
import { ProviderError } from "./provider-error.ts";

const KEY_HEADERS = ["authorization", "api-key", "x-api-key", "x-goog-api-key"];
const MAX_REDIRECTS = 5;

/**
 * The `fetch` that the SDKs are given. It shows the key to no origin but the base URL's, which plain `fetch` doesn't
 * promise for a provider's own header, and it follows redirects only for downloads. `signal` replaces each request's own.
 */
export function guardedFetch(baseUrl: string, signal?: AbortSignal): typeof fetch {
  const { origin } = new URL(baseUrl);
  const guarded = async (input: string | URL | Request, init: RequestInit = {}): Promise<Response> => {
    let url = new URL(input instanceof Request ? input.url : input);
    for (let redirects = 0;; redirects++) {
      const headers = new Headers(init.headers);
      if (url.origin !== origin) KEY_HEADERS.forEach((name) => headers.delete(name));
      const response = await patientFetch(url, { ...init, signal: signal ?? init.signal, headers, redirect: "manual" });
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

/** The SDKs keep only the `error` field of a failure's body, and other servers say it elsewhere: it is all put there. */
async function withErrorField(response: Response): Promise<Response> {
  return withBody(response, JSON.stringify({ error: jsonOrText(await response.text()) || response.statusText }));
}

/** A copy of a response that has been read, with other JSON as its body. */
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
