import { guardedFetch, jsonOrText, withBody } from "./guarded-fetch.ts";
import { redactKey } from "./provider-error.ts";

/** The headers that authenticate a request to a cloud. */
export interface Credential {
  headers: Record<string, string>;
  /** The key or token in the headers. */
  secret: string;
}

/** The dummy key given to an SDK when {@link cloudFetch} adds the real credential. */
export const PLACEHOLDER_KEY = "placeholder";

export function bearer(token: string): Credential {
  return { headers: { authorization: `Bearer ${token}` }, secret: token };
}

/**
 * Returns a `fetch` with which a model maker's SDK can call a cloud. It drops the SDK's headers, which may include the
 * user's settings for the maker, such as `OPENAI_CUSTOM_HEADERS`. It redacts the secret from errors at once, because
 * messages are truncated later and a long token would no longer be recognised.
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
    return withBody(response, isFailure(response, text) ? redactKey(text, credential.secret) : text);
  };
  return send as typeof fetch;
}

/** Whether a response is an error, which some gateways send with status 200. Real replies must not be redacted. */
function isFailure({ ok }: Response, text: string): boolean {
  return !ok || Boolean((jsonOrText(text) as { error?: unknown } | null)?.error);
}
