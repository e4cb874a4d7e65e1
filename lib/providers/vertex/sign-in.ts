import { GoogleAuth } from "google-auth-library";
import { errorCode } from "../../base/errors.ts";
import type { Credential } from "../cloud-fetch.ts";
import { ProviderError } from "../provider-error.ts";
import type { Account } from "./account.ts";

const SCOPE = "https://www.googleapis.com/auth/cloud-platform";
const TOKEN_TIMEOUT_MS = 30_000;
const OAUTH_ERROR = /\b(invalid|unauthorized|unsupported|access|disabled|deleted)_[a-z_]{4,20}\b/;

/** Returns a function that gets the account's current access token. Google's library caches and renews the token. */
export function signIn(account: Account): (signal?: AbortSignal | null) => Promise<Credential> {
  const auth = new GoogleAuth({
    scopes: SCOPE,
    // Without this, the library looks for a project by running gcloud and by asking the metadata server.
    projectId: account.project,
    credentials: account.credentials,
    clientOptions: { transporterOptions: { timeout: TOKEN_TIMEOUT_MS } },
  });
  return async (signal) => {
    const headers = await untilAborted(auth.getRequestHeaders(), signal).catch((error) => {
      throw signInError(error, account);
    });
    return { headers: Object.fromEntries(headers), secret: headers.get("authorization")?.replace("Bearer ", "") ?? "" };
  };
}

/** Rejects when `signal` aborts, since Google's library does not accept a signal. */
function untilAborted<T>(promise: Promise<T>, signal?: AbortSignal | null): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal!.reason);
    signal?.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

/** Converts a sign-in error, keeping only its codes because its message may quote a secret. It is never billed. */
function signInError(error: unknown, { credentials, source }: Account): ProviderError {
  const { message = "", config, response } = error as { message?: string; config?: object; response?: Response };
  const status = response?.status;
  const codes = [status && `HTTP ${status}`, OAUTH_ERROR.exec(message)?.[0] ?? errorCode(error)].filter(Boolean);
  const fallback = credentials ? "they are incomplete or damaged" : "none was found";
  const reason = codes.join(" ") || fallback;
  // Only an error from an HTTP request has a `config`.
  const isTransient = status === undefined ? config !== undefined : status === 429 || status >= 500;
  return new ProviderError(isTransient ? "unreachable" : "auth", `cannot sign in with ${source}: ${reason}`);
}
