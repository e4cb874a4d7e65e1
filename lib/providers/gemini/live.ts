import { GoogleGenAI, type GoogleGenAIOptions, type ThinkingLevel } from "@google/genai";
import { z } from "zod";
import type { Endpoint } from "../endpoint.ts";
import { readFinishReason } from "../finish-reason.ts";
import { guardedFetch } from "../guarded-fetch.ts";
import { makerOf, type Model, policyOf } from "../model.ts";
import { ProviderError } from "../provider-error.ts";
import { parseBody } from "../reported-error.ts";
import { base64Of, type ModelRequest, type ReasoningEffort, type Send, type WireFormat } from "../request.ts";
import { addend, reportedUsage, tokenCount, usagePart } from "../usage.ts";

export const GEMINI_API_VERSION = "v1beta";

const part = z.object({ text: z.string().nullish(), thought: z.boolean().nullish() });
const candidate = z.object({
  content: z.object({ parts: z.array(part).nullish() }).nullish(),
  finishReason: z.string().nullish(),
});
const response = z.object({
  modelVersion: z.string().nullish(),
  candidates: z.array(candidate).nullish(),
  promptFeedback: z.object({ blockReason: z.string().nullish() }).nullish(),
  usageMetadata: usagePart({
    promptTokenCount: tokenCount,
    candidatesTokenCount: addend,
    thoughtsTokenCount: addend,
    toolUsePromptTokenCount: addend,
    totalTokenCount: addend,
    cachedContentTokenCount: tokenCount,
  }),
});

/** `generateContent`. The model is named in the URL, and shared prefixes are cached unasked. */
export const geminiFormat = {
  body(model: Model, { system, history = [], parts, maxTokens, temperature, reasoningEffort, schema }: ModelRequest) {
    const content = parts.map((part) =>
      part.type === "text" ? { text: part.text } : { inlineData: { mimeType: part.mime, data: base64Of(part) } }
    );
    return {
      systemInstruction: system === undefined ? undefined : { parts: [{ text: system }] },
      contents: [
        ...history.map(({ role, text }) => ({ role: role === "user" ? role : "model", parts: [{ text }] })),
        { role: "user", parts: content },
      ],
      generationConfig: {
        maxOutputTokens: maxTokens,
        temperature,
        thinkingConfig: thinkingConfig(model, maxTokens, reasoningEffort),
        responseMimeType: schema && "application/json",
        // Without an order, some models write the fields alphabetically, and so the answer before its rationale.
        responseJsonSchema: schema && { ...schema, propertyOrdering: schema.required },
      },
    };
  },

  reply(body) {
    const { modelVersion, candidates, promptFeedback, usageMetadata: usage } = parseBody(body, response);
    const { content, finishReason } = candidates?.[0] ?? {};
    if (!candidates?.length && !promptFeedback?.blockReason) {
      throw new ProviderError("bad_response", "the response has no candidate, and no reason why");
    }
    const text = content?.parts?.map((part) => part.thought ? "" : part.text).join("") ?? "";
    const { refusal, truncated } = readFinishReason(finishReason);
    return {
      text,
      refusal: promptFeedback?.blockReason ?? refusal,
      truncated,
      usage: reportedUsage(
        text,
        usage
          ? {
            prompt: usage.promptTokenCount && usage.promptTokenCount + usage.toolUsePromptTokenCount,
            completion: usage.candidatesTokenCount + usage.thoughtsTokenCount,
            total: usage.totalTokenCount,
            thought: usage.thoughtsTokenCount,
            cached: usage.cachedContentTokenCount,
          }
          : {},
      ),
      responseModel: modelVersion ?? null,
    };
  },
} satisfies WireFormat;

/** The shares of the reply's budget that Gemini 2.5 may think for. */
const THINKING_SHARES = { none: 0, minimal: 0.1, low: 0.25, medium: 0.5, high: 0.75, xhigh: 0.9, max: 0.9 };
const MAX_THINKING_BUDGET = 24_576;

/** Gemini 2.5 takes a number of tokens, without which it may think until none is left to answer with. Later ones take a level. */
function thinkingConfig(model: Model, maxTokens: number, effort?: ReasoningEffort) {
  const { id } = makerOf(model);
  if (id.startsWith("gemini-2.5") && (effort || policyOf(model).thinks)) {
    const wanted = Math.min(MAX_THINKING_BUDGET, Math.floor(maxTokens * THINKING_SHARES[effort ?? "medium"]));
    // Pro can't stop thinking, and Flash-Lite thinks either not at all or for 512 tokens.
    const least = id.includes("-pro") ? 128 : id.includes("-lite") && wanted > 0 ? 512 : 0;
    return { thinkingBudget: Math.max(least, wanted) };
  }
  if (effort === "none") return { thinkingBudget: 0 };
  return effort && { thinkingLevel: (effort === "max" ? "xhigh" : effort).toUpperCase() as ThinkingLevel };
}

/** `signal` is for uploads, to which the SDK passes none. */
export function geminiClient({ baseUrl, key }: Endpoint, signal?: AbortSignal): GoogleGenAI {
  return quietClient({
    apiKey: key ?? undefined,
    vertexai: false,
    apiVersion: GEMINI_API_VERSION,
    httpOptions: { baseUrl, fetch: guardedFetch(baseUrl, signal) },
  });
}

export function quietClient(options: GoogleGenAIOptions): GoogleGenAI {
  // With both key variables set, the constructor announces that it uses one that it doesn't.
  const { warn } = console;
  console.warn = () => {};
  try {
    return new GoogleGenAI(options);
  } finally {
    console.warn = warn;
  }
}

export function sender(model: Model, endpoint: Endpoint): Send {
  return contentSender(model, geminiClient(endpoint));
}

export function contentSender(model: Model, client: GoogleGenAI): Send {
  return async (request, abortSignal) => {
    const { contents, systemInstruction, generationConfig } = geminiFormat.body(model, request);
    // A continuation would be a second call, billed beyond the budget.
    const config = { ...generationConfig, systemInstruction, abortSignal, automaticContinuation: false };
    return geminiFormat.reply(await client.models.generateContent({ model: model.id, contents, config }));
  };
}
