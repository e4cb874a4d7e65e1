import { errorCode, reasonOf, UievalError } from "../base/errors.ts";
import type { Endpoint } from "./endpoint.ts";
import { jsonOrText } from "./guarded-fetch.ts";
import type { Model } from "./model.ts";
import { ProviderError, redactKey } from "./provider-error.ts";
import { PROVIDERS } from "./providers.ts";
import { reportedError } from "./reported-error.ts";
import type { ModelReply, ModelRequest } from "./request.ts";
import { makeUsage } from "./usage.ts";

/** Makes one call, without retrying. Throws a ProviderError if there is no reply. */
export type Connection = (request: ModelRequest, options: AttemptOptions) => Promise<ModelReply>;

/** Loads the SDK that the model needs, without sending a request. */
export async function connect(model: Model, endpoint: Endpoint): Promise<Connection> {
  const send = await (await PROVIDERS[model.provider].live()).sender(model, endpoint);
  return (request, options) =>
    attempt(endpoint, (signal) => send(request, signal), options).catch(blockAsReply).catch((error) => {
      throw error instanceof ProviderError ? withAdvice(model, error, request.schema !== undefined) : error;
    });
}

/** Turns a content block, which some providers report as an error, into a refusal. Rethrows any other error. */
export function blockAsReply(error: unknown): ModelReply {
  if (!(error instanceof ProviderError && error.code === "blocked")) throw error;
  return { text: "", refusal: error.message, truncated: false, usage: makeUsage(0, 0), responseModel: null };
}

/** The longest delay that a timer accepts. It is passed as the SDKs' timeout, so that only our timeout applies. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Matches Node's and Bun's codes for errors that occur before any byte is sent. */
const NEVER_CONNECTED = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH|ConnectionRefused|FailedToOpenSocket|CONNECT_|CERT/;
const RETIRED_MODEL = /\bmodel\b.*(deprecated|retired|no longer|decommissioned)/i;

export interface AttemptOptions {
  /** The time limit for the whole exchange, including the response's body. */
  timeoutMs: number;
  signal?: AbortSignal;
}

/** Runs one exchange with a provider. Throws the signal's reason, or a UievalError with the key redacted. */
export async function attempt<T>(
  endpoint: Endpoint,
  exchange: (signal: AbortSignal) => Promise<T>,
  { timeoutMs, signal }: AttemptOptions,
): Promise<T> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = () => controller.abort();
  const timer = setTimeout(abort, Math.min(timeoutMs, MAX_TIMER_MS));
  signal?.addEventListener("abort", abort);
  try {
    return await exchange(controller.signal);
  } catch (error) {
    signal?.throwIfAborted();
    if (controller.signal.aborted) throw new ProviderError("timeout", `no reply within ${timeoutMs / 1000} s`);
    const classified = classify(error, endpoint);
    if (!(classified instanceof ProviderError)) throw classified;
    throw new ProviderError(classified.code, redactKey(classified.message, endpoint.key), classified);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

function classify(error: unknown, { baseUrl, key }: Endpoint): UievalError {
  const causes = causeChain(error);
  const uievalError = causes.find((cause) => cause instanceof UievalError);
  if (uievalError) return uievalError;
  if (error instanceof Error && "status" in error && typeof error.status === "number") {
    // OpenAI's and Anthropic's SDKs put the response body in `error`, and Gemini's puts it in the message.
    const body = ("error" in error && error.error) || jsonOrText(error.message.replace(/^\d{3} /, ""));
    const headers = "headers" in error && error.headers instanceof Headers ? error.headers : undefined;
    // Redact first, because a long message is truncated, possibly in the middle of the key.
    return reportedError(jsonOrText(redactKey(JSON.stringify(body), key)), error.status, headers);
  }
  if (error instanceof SyntaxError) return new ProviderError("bad_response", `${baseUrl} did not answer in JSON`);
  // Remove the debugging advice that Bun appends.
  const reason = reasonOf(causes.at(-1)).replace(/\.? For more information, pass `verbose.*/, "");
  return causes.some((cause) => NEVER_CONNECTED.test(errorCode(cause) ?? ""))
    ? new ProviderError("unreachable", `cannot reach ${baseUrl}: ${reason}`)
    : new ProviderError("connection_lost", `the connection to ${baseUrl} failed: ${reason}`);
}

function causeChain(error: unknown): unknown[] {
  return error instanceof Error && error.cause ? [error, ...causeChain(error.cause)] : [error];
}

/** Rewords a rejected key or an exhausted quota for the user, and adds the fix. */
export function explainFatal({ name, provider, keyVariable }: Model, error: ProviderError): ProviderError {
  const { keys, keyAdvice = keys[0] } = PROVIDERS[provider];
  const message = error.code === "auth"
    ? `the key for ${name} was refused (${error.message}). Check ${keyVariable ?? keyAdvice}`
    : `the quota for ${name} is used up (${error.message}). Add credit, or wait until it resets`;
  return new ProviderError(error.code, message, error);
}

/**
 * Adds a hint to an error about the model's name or a parameter. A rejected schema is made non-transient, whatever its
 * status. If `mayHaveSchema` is false, an error that mentions a schema is only quoting the prompt.
 */
export function withAdvice({ id, provider }: Model, error: ProviderError, mayHaveSchema = true): ProviderError {
  const advise = (advice: string, code = error.code) =>
    new ProviderError(code, `${error.message.replace(/\.$/, "")}. ${advice}`, error);
  if (error.unsupported === "schema" && mayHaveSchema) {
    return advise(
      "This model or server does not take the JSON schema that --structured sends: leave the flag out",
      "rejected",
    );
  }
  if (error.unsupported === "temperature") return advise("Pass --temperature none");
  const isRetired = error.code === "rejected" && RETIRED_MODEL.test(error.message);
  if (!isRetired && error.code !== "not_found") return error;
  const successor = PROVIDERS[provider].successors?.find(([family]) => family.test(id))?.[1] ?? id;
  return successor === id ? error : advise(`If ${id} is retired, or closed to this account, use ${successor}`);
}
