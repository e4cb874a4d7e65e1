import OpenAI from "openai";
import { z } from "zod";
import type { Endpoint } from "../endpoint.ts";
import { readFinishReason } from "../finish-reason.ts";
import type { Model } from "../model.ts";
import { openaiClient } from "../openai/live.ts";
import { ProviderError } from "../provider-error.ts";
import { parseBody, reportedError } from "../reported-error.ts";
import { plainTurns, strictSchema, toDataUrl } from "../request.ts";
import type { ModelReply, ModelRequest, Send, WireFormat } from "../request.ts";
import { openaiUsage, reportedUsage } from "../usage.ts";

const part = z.object({ type: z.string().nullish(), text: z.string().nullish(), thought: z.unknown().optional() });
/** Joins a message's parts, leaving out its thinking. */
const textParts = z.array(part).transform((parts) =>
  parts.map(({ type, text, thought }) => thought || /think|reason/.test(type ?? "") ? "" : text).join("")
);
const choice = z.object({
  message: z.object({ content: z.union([z.string(), textParts]).nullish(), refusal: z.string().nullish() }).nullish(),
  finish_reason: z.string().nullish(),
  /** The upstream provider's finish reason, as passed on by a router. */
  native_finish_reason: z.string().nullish().catch(null),
  error: z.unknown().optional(),
});
const completion = z.object({ model: z.string().nullish(), choices: z.array(choice).min(1), usage: openaiUsage });

/** The Chat Completions API, as implemented by vLLM, llama.cpp, Ollama and routers. */
export const chatFormat = {
  body(model: Model, request: ModelRequest): OpenAI.ChatCompletionCreateParamsNonStreaming {
    // Only OpenAI's models get an image detail, and `auto` is their default.
    const detail = request.imageDetail === "auto" ? undefined : request.imageDetail;
    const content = request.parts.map((part): OpenAI.ChatCompletionContentPart =>
      part.type === "text"
        ? { type: "text", text: part.text }
        : { type: "image_url", image_url: { url: toDataUrl(part), detail } }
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
    const { model, choices, usage } = parseBody(body, completion);
    const { message, finish_reason, native_finish_reason, error } = choices[0];
    if (error) throw reportedError(error);
    const finish = readFinishReason(finish_reason);
    const native = readFinishReason(native_finish_reason);
    const text = message?.content ?? "";
    const refusal = message?.refusal || (finish.refusal ?? native.refusal);
    if (!message && !refusal) throw new ProviderError("bad_response", "the server did not finish its reply");
    const truncated = finish.truncated || native.truncated;
    return { text, refusal, truncated, usage: reportedUsage(text, usage), responseModel: model ?? null };
  },
} satisfies WireFormat;

/** Maps a parameter to the name that it is sent under instead, or to null if it is dropped. */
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

/** Returns a sender that renames or drops a parameter that the server rejects, and remembers a change that worked. */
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
        const isHttpError = error instanceof OpenAI.APIError && error.status;
        const reported = isHttpError ? reportedError(error.error, error.status) : error;
        const name = reported instanceof ProviderError ? reported.unsupported : undefined;
        if (name === undefined || !(name in remedies) || name in adjusted) throw error;
        adjusted[name] = remedies[name];
      }
    }
  };
}
