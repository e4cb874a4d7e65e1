import OpenAI from "openai";
import { z } from "zod";
import { MAX_TIMER_MS } from "../connect.ts";
import type { Endpoint } from "../endpoint.ts";
import { readFinishReason } from "../finish-reason.ts";
import { guardedFetch } from "../guarded-fetch.ts";
import { type Model, policyOf } from "../model.ts";
import { ProviderError } from "../provider-error.ts";
import { parseBody } from "../reported-error.ts";
import { type ModelRequest, plainTurns, type Send, strictSchema, toDataUrl, type WireFormat } from "../request.ts";
import { openaiUsage, reportedUsage } from "../usage.ts";

const content = z.object({ type: z.string(), text: z.string().nullish(), refusal: z.string().nullish() });
const response = z.object({
  model: z.string().nullish(),
  status: z.string().nullish(),
  output: z.array(z.object({ type: z.string(), content: z.array(content).nullish() })),
  incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
  usage: openaiUsage,
});

/** The Responses API. */
export const responsesFormat = {
  body(model: Model, request: ModelRequest): OpenAI.Responses.ResponseCreateParamsNonStreaming {
    const content = request.parts.map((part): OpenAI.Responses.ResponseInputContent =>
      part.type === "text"
        ? { type: "input_text", text: part.text }
        : { type: "input_image", image_url: toDataUrl(part), detail: request.imageDetail ?? "auto" }
    );
    return {
      model: model.id,
      input: [...systemTurn(model, request), ...plainTurns(request), { role: "user", content }],
      max_output_tokens: request.maxTokens,
      temperature: request.temperature,
      reasoning: request.reasoningEffort && { effort: request.reasoningEffort },
      text: request.schema && { format: { type: "json_schema", ...strictSchema(request.schema) } },
      // By default every prompt is written to the cache, which costs 25% more, but only a marked prefix is reused.
      prompt_cache_options: policyOf(model).cacheBreakpoints ? { mode: "explicit" } : undefined,
      store: false,
    };
  },

  reply(body) {
    const { model, status, output, incomplete_details, usage } = parseBody(body, response);
    if (status && status !== "completed" && status !== "incomplete") {
      throw new ProviderError("bad_response", `the response is ${status}, with no reason given`);
    }
    const parts = output.flatMap((item) => item.type === "message" ? item.content ?? [] : []);
    const { refusal, truncated } = readFinishReason(incomplete_details?.reason);
    const text = parts.map((part) => part.type === "output_text" ? part.text : "").join("");
    return {
      text,
      refusal: parts.find((part) => part.type === "refusal")?.refusal ?? refusal,
      truncated: truncated || status === "incomplete" && !refusal,
      usage: reportedUsage(text, usage),
      responseModel: model ?? null,
    };
  },
} satisfies WireFormat;

function systemTurn(model: Model, { system, cacheSystem }: ModelRequest): OpenAI.Responses.EasyInputMessage[] {
  if (system === undefined) return [];
  const breakpoint = cacheSystem && policyOf(model).cacheBreakpoints ? { mode: "explicit" as const } : undefined;
  return [{ role: "system", content: [{ type: "input_text", text: system, prompt_cache_breakpoint: breakpoint }] }];
}

/** Turns off the SDK's retries, time limit and logging, which uieval does itself. */
export const CLIENT_OPTIONS = { adminAPIKey: null, maxRetries: 0, timeout: MAX_TIMER_MS, logLevel: "off" } as const;

export function openaiClient({ baseUrl, key }: Pick<Endpoint, "baseUrl" | "key">, fetch = guardedFetch(baseUrl)) {
  return new OpenAI({
    ...CLIENT_OPTIONS,
    baseURL: baseUrl,
    // The SDK requires a key, but allows the header to be dropped.
    apiKey: key ?? "none",
    defaultHeaders: key === null ? { Authorization: null } : {},
    fetch,
  });
}

export function sender(model: Model, endpoint: Endpoint): Send {
  return responsesSender(model, openaiClient(endpoint));
}

export function responsesSender(model: Model, client: OpenAI): Send {
  return async (request, signal) => {
    const response = await client.responses.create(responsesFormat.body(model, request), { signal }).asResponse();
    return responsesFormat.reply(await response.json());
  };
}
