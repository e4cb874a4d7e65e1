import { errorCode, reasonOf, UievalError } from "../base/errors.ts";
import type { Endpoint } from "./endpoint.ts";
import { jsonOrText } from "./guarded-fetch.ts";
import type { Model } from "./model.ts";
import { ProviderError } from "./provider-error.ts";
import { PROVIDERS } from "./providers.ts";
import { reportedError } from "./reported-error.ts";
import type { ModelReply, ModelRequest } from "./request.ts";
import { usageOf } from "./usage.ts";
import { withoutKey } from "./without-key.ts";

/** Makes one call, with no retry. A call that brings no reply throws a ProviderError. */
export type Connection = (request: ModelRequest, options: AttemptOptions) => Promise<ModelReply>;

/** Loads the one SDK that the model needs. Nothing is sent yet. */
export async function connect(model: Model, endpoint: Endpoint): Promise<Connection> {
  const send = await (await PROVIDERS[model.provider].live()).sender(model, endpoint);
  return (request, options) =>
    attempt(endpoint, (signal) => send(request, signal), options).catch(blockAsReply).catch((error) => {
      throw error instanceof ProviderError ? withAdvice(model, error, request.schema !== undefined) : error;
    });
}

/** Some providers report a content block as an error, yet it is their answer to the request. Throws any other error. */
export function blockAsReply(error: unknown): ModelReply {
  if (!(error instanceof ProviderError && error.code === "blocked")) throw error;
  return { text: "", refusal: error.message, truncated: false, usage: usageOf(0, 0), responseModel: null };
}

/** The longest delay that a timer takes. The SDKs get it as their timeout, leaving ours in charge. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The codes, in Node and Bun, of errors that come before the first byte is sent. */
const NEVER_CONNECTED = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH|ConnectionRefused|FailedToOpenSocket|CONNECT_|CERT/;

export interface AttemptOptions {
  /** Covers the whole exchange, the response's body included. */
  timeoutMs: number;
  signal?: AbortSignal;
}

/** Runs one exchange with a provider. It throws the signal's reason, or a UievalError that is free of the key. */
export async function attempt<T>(
  endpoint: Endpoint,
  exchange: (signal: AbortSignal) => Promise<T>,
  { timeoutMs, signal }: AttemptOptions,
): Promise<T> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = () => controller.abort();
  const timer = setTimeout(abort, Math.min(timeoutMs, LONGEST_TIMER_MS));
  signal?.addEventListener("abort", abort);
  try {
    return await exchange(controller.signal);
  } catch (error) {
    signal?.throwIfAborted();
    if (controller.signal.aborted) throw new ProviderError("timeout", `no reply within ${timeoutMs / 1000} s`);
    const known = classify(error, endpoint);
    if (!(known instanceof ProviderError)) throw known;
    throw new ProviderError(known.code, withoutKey(known.message, endpoint.key), known);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

function classify(error: unknown, { baseUrl, key }: Endpoint): UievalError {
  const causes = causesOf(error);
  const ours = causes.find((cause) => cause instanceof UievalError);
  if (ours) return ours;
  if (error instanceof Error && "status" in error && typeof error.status === "number") {
    // OpenAI's and Anthropic's errors hold the body; Gemini's has it as its message.
    const body = ("error" in error && error.error) || jsonOrText(error.message.replace(/^\d{3} /, ""));
    const headers = "headers" in error && error.headers instanceof Headers ? error.headers : undefined;
    // A long message is cut, perhaps in the middle of the key, so the key is removed first.
    return reportedError(jsonOrText(withoutKey(JSON.stringify(body), key)), error.status, headers);
  }
  if (error instanceof SyntaxError) return new ProviderError("bad_response", `${baseUrl} did not answer in JSON`);
  // Bun ends its message with advice that only a programmer could follow.
  const reason = reasonOf(causes.at(-1)).replace(/\.? For more information, pass `verbose.*/, "");
  return causes.some((cause) => NEVER_CONNECTED.test(errorCode(cause) ?? ""))
    ? new ProviderError("unreachable", `cannot reach ${baseUrl}: ${reason}`)
    : new ProviderError("connection_lost", `the connection to ${baseUrl} failed: ${reason}`);
}

function causesOf(error: unknown): unknown[] {
  return error instanceof Error && error.cause ? [error, ...causesOf(error.cause)] : [error];
}

/** Words a refused key or a spent quota for the user, with the way out. */
export function explainFatal({ name, provider }: Model, error: ProviderError): ProviderError {
  const { keys, keyAdvice = keys[0] } = PROVIDERS[provider];
  const message = error.code === "auth"
    ? `the key for ${name} was refused (${error.message}). Check ${keyAdvice}`
    : `the quota for ${name} is spent (${error.message}). Add credit, or wait until it resets`;
  return new ProviderError(error.code, message, error);
}

/**
 * Adds the way out to an error about the model's name or a parameter. A refused schema is not worth a retry, whatever the
 * status. Without `mayHaveSchema`, an error that speaks of one is only quoting the prompt.
 */
export function withAdvice({ id, provider }: Model, error: ProviderError, mayHaveSchema = true): ProviderError {
  if (error.unsupported === "schema" && mayHaveSchema) {
    const advice = "This model or server does not take the JSON schema that --structured sends: leave the flag out";
    return new ProviderError("rejected", `${error.message.replace(/\.$/, "")}. ${advice}`, error);
  }
  const isGone = error.code === "not_found" ||
    error.code === "rejected" && /\bmodel\b.*(deprecated|retired|no longer|decommissioned)/i.test(error.message);
  const successor = PROVIDERS[provider].successors?.find(([family]) => family.test(id))?.[1];
  const advice = error.unsupported === "temperature"
    ? "Pass --temperature none"
    : isGone && successor && successor !== id && `If ${id} is retired, or closed to this account, use ${successor}`;
  return advice ? new ProviderError(error.code, `${error.message.replace(/\.$/, "")}. ${advice}`, error) : error;
}
