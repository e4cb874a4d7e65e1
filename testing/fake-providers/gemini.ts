import { z } from "zod";
import { readImage } from "./images.ts";
import { checkSchema, GEMINI_KEYWORDS, jsonSchema } from "./schema.ts";
import type { Dialect } from "./script.ts";

const text = z.strictObject({ text: z.string() });
const image = z.strictObject({ inlineData: z.strictObject({ mimeType: z.string(), data: z.string() }) });
const request = z.strictObject({
  model: z.string().optional(),
  systemInstruction: z.strictObject({ role: z.string().optional(), parts: z.tuple([text]) }).optional(),
  contents: z.array(z.strictObject({ role: z.enum(["user", "model"]), parts: z.array(text.or(image)) })),
  generationConfig: z.strictObject({
    maxOutputTokens: z.int().positive(),
    temperature: z.number().optional(),
    thinkingConfig: z.strictObject({ thinkingLevel: z.string(), thinkingBudget: z.int() }).partial().optional(),
    responseMimeType: z.literal("application/json").optional(),
    responseJsonSchema: jsonSchema.optional(),
  }).refine((config) => !config.responseJsonSchema || config.responseMimeType, "A schema needs responseMimeType."),
});

const RPC = "type.googleapis.com/google.rpc.";
const quota = (quotaId: string) => ({ "@type": `${RPC}QuotaFailure`, violations: [{ quotaId }] });
const ERRORS = {
  rate_limit: [429, "RESOURCE_EXHAUSTED", [quota("GenerateRequestsPerMinutePerProjectPerModel")]],
  overloaded: [503, "UNAVAILABLE", []],
  quota: [429, "RESOURCE_EXHAUSTED", [quota("GenerateRequestsPerDayPerProjectPerModel")]],
  auth: [400, "INVALID_ARGUMENT", [{ "@type": `${RPC}ErrorInfo`, reason: "API_KEY_INVALID" }]],
  invalid: [400, "INVALID_ARGUMENT", []],
} as const;

export const gemini: Dialect = {
  read(body, model = "") {
    const { systemInstruction, contents, generationConfig } = request.parse(body);
    const { parts } = contents.at(-1)!;
    if (model.startsWith("gemini-2.5") && generationConfig.thinkingConfig?.thinkingLevel) {
      throw new Error("Thinking level is not supported for this model.");
    }
    return {
      model,
      system: systemInstruction?.parts[0].text,
      cacheMarked: false,
      history: contents.slice(0, -1).map(({ role, parts }) => ({
        role: role.replace("model", "assistant"),
        text: text.parse(parts[0]).text,
      })),
      texts: parts.flatMap((part) => "text" in part ? part.text : []),
      images: parts.flatMap((part) => "text" in part ? [] : readImage(part.inlineData.mimeType, part.inlineData.data)),
      maxTokens: generationConfig.maxOutputTokens,
      temperature: generationConfig.temperature,
      schema: checkSchema(generationConfig.responseJsonSchema, GEMINI_KEYWORDS),
    };
  },
  write: (model, { text, refusal, truncated, finish }, { prompt, completion, thought, cached }) => ({
    modelVersion: model,
    ...refusal ? { promptFeedback: { blockReason: refusal } } : {
      candidates: [{
        content: { role: "model", parts: [{ text: "Hm.", thought: true }, ...text ? [{ text }] : []] },
        finishReason: finish ?? (truncated ? "MAX_TOKENS" : "STOP"),
      }],
    },
    usageMetadata: {
      promptTokenCount: prompt,
      cachedContentTokenCount: cached || undefined,
      candidatesTokenCount: completion - thought || undefined,
      thoughtsTokenCount: thought || undefined,
      totalTokenCount: prompt + completion,
    },
  }),
  refuse(why, message, retryAfter) {
    const [code, status, details] = ERRORS[why];
    const delay = retryAfter === undefined ? [] : [{ "@type": `${RPC}RetryInfo`, retryDelay: `${retryAfter}s` }];
    const prose = code === 429 ? `${message} You exceeded your current quota, check your plan and billing.` : message;
    return { status: code, body: { error: { code, message: prose, status, details: [...details, ...delay] } } };
  },
};
