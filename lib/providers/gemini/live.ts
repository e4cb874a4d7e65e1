import { GoogleGenAI, type GoogleGenAIOptions, type ThinkingLevel } from "@google/genai";
import { z } from "zod";
import type { Endpoint } from "../endpoint.ts";
import { readFinishReason } from "../finish-reason.ts";
import { guardedFetch } from "../guarded-fetch.ts";
import { makerOf, type Model, policyOf } from "../model.ts";
import { ProviderError } from "../provider-error.ts";
import { parseBody } from "../reported-error.ts";
import { type ModelRequest, type ReasoningEffort, type Send, toBase64, type WireFormat } from "../request.ts";
import { billedCount, reportedUsage, tokenCount, usagePart } from "../usage.ts";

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
    candidatesTokenCount: billedCount,
    thoughtsTokenCount: billedCount,
    toolUsePromptTokenCount: billedCount,
    totalTokenCount: billedCount,
    cachedContentTokenCount: tokenCount,
  }),
});

/** The `generateContent` API. The model goes in the URL, and shared prefixes are cached automatically. */
export const geminiFormat = {
  body(model: Model, { system, history = [], parts, maxTokens, temperature, reasoningEffort, schema }: ModelRequest) {
    const content = parts.map((part) =>
      part.type === "text" ? { text: part.text } : { inlineData: { mimeType: part.mime, data: toBase64(part) } }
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
        // Without an order, some models write the fields alphabetically, which puts the answer before its rationale.
        responseJsonSchema: schema && { ...schema, propertyOrdering: schema.required },
      },
    };
  },

  reply(body) {
    const { modelVersion, candidates, promptFeedback, usageMetadata: usage } = parseBody(body, response);
    const { content, finishReason } = candidates?.[0] ?? {};
    if (!candidates?.length && !promptFeedback?.blockReason) {
      throw new ProviderError("bad_response", "the response has no candidate and gives no reason");
    }
    const text = content?.parts?.map((part) => part.thought ? "" : part.text).join("") ?? "";
    const { refusal, truncated } = readFinishReason(finishReason);
    const counts = usage && {
      prompt: usage.promptTokenCount && usage.promptTokenCount + usage.toolUsePromptTokenCount,
      completion: usage.candidatesTokenCount + usage.thoughtsTokenCount,
      total: usage.totalTokenCount,
      thought: usage.thoughtsTokenCount,
      cached: usage.cachedContentTokenCount,
    };
    return {
      text,
      refusal: promptFeedback?.blockReason ?? refusal,
      truncated,
      usage: reportedUsage(text, counts),
      responseModel: modelVersion ?? null,
    };
  },
} satisfies WireFormat;

/** The share of the reply's token limit that Gemini 2.5 may spend on thinking, by effort. */
const THINKING_SHARES = { none: 0, minimal: 0.1, low: 0.25, medium: 0.5, high: 0.75, xhigh: 0.9, max: 0.9 };
const MAX_THINKING_BUDGET = 24_576;

/** Gemini 2.5 needs a thinking budget, or it may leave no tokens for the answer. Later models take a level instead. */
function thinkingConfig(model: Model, maxTokens: number, effort?: ReasoningEffort) {
  const { id } = makerOf(model);
  if (id.startsWith("gemini-2.5") && (effort || policyOf(model).thinks)) {
    const budget = Math.min(MAX_THINKING_BUDGET, Math.floor(maxTokens * THINKING_SHARES[effort ?? "medium"]));
    // Pro cannot turn thinking off, and Flash-Lite takes either 0 or at least 512 tokens.
    if (id.includes("-pro")) return { thinkingBudget: Math.max(128, budget) };
    return { thinkingBudget: id.includes("-lite") && budget > 0 ? Math.max(512, budget) : budget };
  }
  if (effort === "none") return { thinkingBudget: 0 };
  return effort && { thinkingLevel: (effort === "max" ? "xhigh" : effort).toUpperCase() as ThinkingLevel };
}

/** Creates a client. `signal` is for uploads, since the SDK does not pass a signal to them. */
export function geminiClient({ baseUrl, key }: Endpoint, signal?: AbortSignal): GoogleGenAI {
  return quietClient({
    apiKey: key ?? undefined,
    vertexai: false,
    apiVersion: GEMINI_API_VERSION,
    httpOptions: { baseUrl, fetch: guardedFetch(baseUrl, signal) },
  });
}

export function quietClient(options: GoogleGenAIOptions): GoogleGenAI {
  // If both key variables are set, the constructor warns that it uses one of them, although it is given a key.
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
