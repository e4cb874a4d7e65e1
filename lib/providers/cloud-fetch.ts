import { guardedFetch, jsonOrText, withBody } from "./guarded-fetch.ts";
import { withoutKey } from "./without-key.ts";

/** What shows a cloud who is calling. */
export interface Credential {
  headers: Record<string, string>;
  /** The key or token in the headers. */
  secret: string;
}

/** What an SDK is given in place of a key, where {@link cloudFetch} adds the real one. */
export const PLACEHOLDER_KEY = "placeholder";

export function bearer(token: string): Credential {
  return { headers: { authorization: `Bearer ${token}` }, secret: token };
}

/**
 * The `fetch` for a model maker's SDK that calls a cloud. The SDK's headers are dropped, because it adds what the
 * environment holds for the maker, such as `OPENAI_CUSTOM_HEADERS`. The secret is removed from an error at once: a
 * cloud's token can be longer than the part that is kept, and would not be recognised later.
 */
export function cloudFetch(
  baseUrl: string,
  credentialFor: (signal?: AbortSignal | null) => Credential | Promise<Credential>,
): typeof fetch {
  const guarded = guardedFetch(baseUrl);
  const send = async (input: string | URL | Request, init: RequestInit = {}): Promise<Response> => {
    const credential = await credentialFor(init.signal);
    const headers = { accept: "application/json", "content-type": "application/json", ...credential.headers };
    const response = await guarded(input, { ...init, headers });
    const text = await response.text();
    return withBody(response, isFailure(response, text) ? withoutKey(text, credential.secret) : text);
  };
  return send as typeof fetch;
}

/** Some gateways report an error with the status 200. A model's reply is never changed. */
function isFailure({ ok }: Response, text: string): boolean {
  return !ok || Boolean((jsonOrText(text) as { error?: unknown } | null)?.error);
}
