import { attempt, type AttemptOptions } from "./attempt.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Model } from "./model.ts";
import { ProviderError } from "./provider-error.ts";
import type { ModelReply, ModelRequest } from "./provider.ts";
import { usageOf } from "./usage.ts";

/** Makes one call, with no retry. A call that brings no reply throws a ProviderError. */
export type Connection = (request: ModelRequest, options: AttemptOptions) => Promise<ModelReply>;

const SENDERS = {
  openai: () => import("./openai.ts"),
  anthropic: () => import("./anthropic.ts"),
  gemini: () => import("./gemini.ts"),
  "openai-compatible": () => import("./openai-compatible.ts"),
};

/** Loads the one SDK that the model needs. Nothing is sent yet. */
export async function connect(model: Model, endpoint: Endpoint): Promise<Connection> {
  const send = (await SENDERS[model.provider]()).sender(model, endpoint);
  return (request, options) => attempt(endpoint, (signal) => send(request, signal), options).catch(blockAsReply);
}

/** Some providers report a content block as an error, yet it is their answer to the request. Throws any other error. */
export function blockAsReply(error: unknown): ModelReply {
  if (!(error instanceof ProviderError && error.code === "blocked")) throw error;
  return { text: "", refusal: error.message, truncated: false, usage: usageOf(0, 0), responseModel: null };
}
