import Anthropic from "@anthropic-ai/sdk";
import { z } from "zod";
import { MAX_TIMER_MS } from "../connect.ts";
import type { Endpoint } from "../endpoint.ts";
import { readFinishReason } from "../finish-reason.ts";
import { guardedFetch } from "../guarded-fetch.ts";
import type { Model } from "../model.ts";
import { parseBody } from "../reported-error.ts";
import { type Send, toBase64, type WireFormat } from "../request.ts";
import { billedCount, reportedUsage, tokenCount, usagePart } from "../usage.ts";

const message = z.object({
  model: z.string().nullish(),
  content: z.array(z.object({ type: z.string(), text: z.string().nullish() })),
  stop_reason: z.string().nullish(),
  stop_details: z.object({ explanation: z.string().nullish(), category: z.string().nullish() }).nullish(),
  usage: usagePart({
    input_tokens: z.int().nonnegative(),
    output_tokens: tokenCount,
    cache_read_input_tokens: billedCount,
    cache_creation_input_tokens: billedCount,
    output_tokens_details: usagePart({ thinking_tokens: tokenCount }),
  }),
});

/** The Messages API. */
export const messagesFormat: WireFormat = {
  body(model, { system, cacheSystem, history = [], parts, maxTokens, temperature, reasoningEffort, schema }) {
    const content = parts.map((part) =>
      part.type === "text"
        ? { type: "text", text: part.text }
        : { type: "image", source: { type: "base64", media_type: part.mime, data: toBase64(part) } }
    );
    // Anthropic's lowest effort is `low`.
    const effort = reasoningEffort === "none" || reasoningEffort === "minimal" ? "low" : reasoningEffort;
    const format = schema && { type: "json_schema", schema };
    const earlierTurns = history.map(({ role, text }) => ({ role, content: [{ type: "text", text }] }));
    const cache_control = cacheSystem ? { type: "ephemeral" } : undefined;
    return {
      model: model.id,
      system: system && [{ type: "text", text: system, cache_control }],
      messages: [...earlierTurns, { role: "user", content }],
      max_tokens: maxTokens,
      temperature,
      output_config: (effort || format) && { effort, format },
    };
  },

  reply(body) {
    const { model, content, stop_reason, stop_details, usage } = parseBody(body, message);
    const text = content.map((block) => block.type === "text" ? block.text : "").join("");
    const { refusal, truncated } = readFinishReason(stop_reason);
    const counts = usage && {
      prompt: usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
      completion: usage.output_tokens,
      thought: usage.output_tokens_details?.thinking_tokens,
      cached: usage.cache_read_input_tokens,
      cacheWrite: usage.cache_creation_input_tokens,
    };
    return {
      text,
      refusal: refusal && (stop_details?.explanation || stop_details?.category || refusal),
      truncated,
      usage: reportedUsage(text, counts),
      responseModel: model ?? null,
    };
  },
};

export function anthropicClient({ baseUrl, key }: Pick<Endpoint, "baseUrl" | "key">, fetch = guardedFetch(baseUrl)) {
  return new Anthropic({
    baseURL: baseUrl,
    apiKey: key,
    fetch,
    maxRetries: 0,
    timeout: MAX_TIMER_MS,
    logLevel: "off",
    openTelemetry: false,
  });
}

export function sender(model: Model, endpoint: Endpoint): Send {
  const client = anthropicClient(endpoint);
  return async (request, signal) => {
    // Avoid `messages.create`, whose types lack `temperature` and which prints warnings about older models.
    const body = messagesFormat.body(model, request);
    return messagesFormat.reply(await client.post("/v1/messages", { body, signal }));
  };
}

/** Calls the Messages API in a cloud, where the model goes in the path and the API version in the body. */
export function cloudMessagesSender(model: Model, client: Anthropic, path: string, version: string): Send {
  return async (request, signal) => {
    const body = { ...messagesFormat.body(model, request), model: undefined, anthropic_version: version };
    return messagesFormat.reply(await client.post(path, { body, signal }));
  };
}
