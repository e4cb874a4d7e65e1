import OpenAI from "openai";
import { z } from "zod";
import type { Endpoint } from "../endpoint.ts";
import { readFinishReason } from "../finish-reason.ts";
import type { Model } from "../model.ts";
import { openaiClient } from "../openai/live.ts";
import { ProviderError } from "../provider-error.ts";
import { parseBody, reportedError } from "../reported-error.ts";
import {
  dataUrlOf,
  type ModelReply,
  type ModelRequest,
  plainTurns,
  type Send,
  strictSchema,
  type WireFormat,
} from "../request.ts";
import { openaiUsage, reportedUsage } from "../usage.ts";

const textParts = z.array(
  z.object({ type: z.string().nullish(), text: z.string().nullish(), thought: z.unknown().optional() }),
)
  .transform((parts) =>
    parts.map(({ type, text, thought }) => thought || /think|reason/.test(type ?? "") ? "" : text).join("")
  );
const choice = z.object({
  message: z.object({ content: z.union([z.string(), textParts]).nullish(), refusal: z.string().nullish() }).nullish(),
  finish_reason: z.string().nullish(),
  /** A router's copy of what the provider behind it said. */
  native_finish_reason: z.string().nullish().catch(null),
  error: z.unknown().optional(),
});
const completion = z.object({
  model: z.string().nullish(),
  choices: z.array(choice).min(1),
  usage: openaiUsage,
});

/** Chat Completions, as vLLM, llama.cpp, Ollama and the routers speak it. */
export const chatFormat = {
  body(model: Model, request: ModelRequest): OpenAI.ChatCompletionCreateParamsNonStreaming {
    // Only OpenAI's models are given a detail, and their default needs no mention.
    const detail = request.imageDetail === "auto" ? undefined : request.imageDetail;
    const content = request.parts.map((part): OpenAI.ChatCompletionContentPart =>
      part.type === "text"
        ? { type: "text", text: part.text }
        : { type: "image_url", image_url: { url: dataUrlOf(part), detail } }
    );
    const system = request.system === undefined ? [] : [{ role: "system" as const, content: request.system }];
    return {
      model: model.id,
      messages: [...system, ...plainTurns(request), { role: "user", content }],
      // Ollama does not know the newer name, max_completion_tokens.
      max_tokens: request.maxTokens,
      temperature: request.temperature,
      reasoning_effort: request.reasoningEffort,
      response_format: request.schema && { type: "json_schema", json_schema: strictSchema(request.schema) },
    };
  },

  reply(body) {
    const { model, choices: [{ message, finish_reason, native_finish_reason, error }], usage } = parseBody(
      body,
      completion,
    );
    if (error) throw reportedError(error);
    const [own, native] = [finish_reason, native_finish_reason].map(readFinishReason);
    const [text, refusal] = [message?.content ?? "", message?.refusal || (own.refusal ?? native.refusal)];
    if (!message && !refusal) throw new ProviderError("bad_response", "the server did not finish its reply");
    return {
      text,
      refusal,
      truncated: own.truncated || native.truncated,
      usage: reportedUsage(text, usage),
      responseModel: model ?? null,
    };
  },
} satisfies WireFormat;

/** By a parameter's name, the name that it was sent under instead, or null if it was left out. */
type Adjusted = NonNullable<ModelReply["adjusted"]>;

export function adjustedBody(
  model: Model,
  request: ModelRequest,
  adjusted: Adjusted = {},
): OpenAI.ChatCompletionCreateParamsNonStreaming {
  const { max_tokens, temperature, ...body } = chatFormat.body(model, request);
  return {
    ...body,
    [adjusted.max_tokens ?? "max_tokens"]: max_tokens,
    temperature: adjusted.temperature === null ? undefined : temperature,
  };
}

export function sender(model: Model, endpoint: Endpoint): Send {
  return chatSender(model, openaiClient(endpoint));
}

/** A parameter that the server names as unsupported is changed, once. If that works, later calls do the same. */
export function chatSender(model: Model, client: OpenAI): Send {
  const learned: Adjusted = {};
  return async (request, signal) => {
    const mayDrop = request.temperature !== undefined && !request.isTemperatureChosen;
    const remedies: Adjusted = { max_tokens: "max_completion_tokens", ...mayDrop && { temperature: null } };
    const adjusted = Object.fromEntries(Object.entries(learned).filter(([name]) => name in remedies));
    while (true) {
      try {
        const response = await client.chat.completions.create(adjustedBody(model, request, adjusted), { signal })
          .asResponse();
        Object.assign(learned, adjusted);
        return { ...chatFormat.reply(await response.json()), ...Object.keys(adjusted).length > 0 && { adjusted } };
      } catch (error) {
        const known = error instanceof OpenAI.APIError && error.status
          ? reportedError(error.error, error.status)
          : error;
        const name = known instanceof ProviderError ? known.unsupported : undefined;
        if (name === undefined || !(name in remedies) || name in adjusted) throw error;
        adjusted[name] = remedies[name];
      }
    }
  };
}
