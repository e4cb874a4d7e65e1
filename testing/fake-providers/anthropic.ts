import { z } from "zod";
import { readImage } from "./images.ts";
import { ANTHROPIC_KEYWORDS, checkSchema, jsonSchema } from "./schema.ts";
import type { Dialect } from "./script.ts";

const text = z.strictObject({
  type: z.literal("text"),
  text: z.string().min(1),
  cache_control: z.strictObject({ type: z.literal("ephemeral") }).optional(),
});
const image = z.strictObject({
  type: z.literal("image"),
  source: z.strictObject({ type: z.literal("base64"), media_type: z.string(), data: z.string().max(10 * 2 ** 20) }),
});
const request = z.strictObject({
  model: z.string(),
  system: z.array(text).optional(),
  messages: z.array(z.strictObject({ role: z.enum(["user", "assistant"]), content: z.array(text.or(image)) })),
  max_tokens: z.int().positive(),
  output_config: z.strictObject({
    effort: z.enum(["low", "medium", "high", "xhigh", "max"]),
    format: z.strictObject({ type: z.literal("json_schema"), schema: jsonSchema }),
  }).partial().optional(),
});

const ERRORS = {
  rate_limit: [429, "rate_limit_error"],
  overloaded: [529, "overloaded_error"],
  quota: [429, "rate_limit_error"],
  auth: [401, "authentication_error"],
  invalid: [400, "invalid_request_error"],
} as const;

export const messages: Dialect = {
  read(body) {
    const { model, system, messages, max_tokens, output_config } = request.parse(body);
    const { role, content } = messages.at(-1)!;
    if (role !== "user") throw new Error("The conversation must end with a user message.");
    return {
      model,
      system: system?.[0].text,
      cacheMarked: system?.[0].cache_control !== undefined,
      history: messages.slice(0, -1).map(({ role, content }) => ({ role, text: text.parse(content[0]).text })),
      texts: content.flatMap((part) => part.type === "text" ? part.text : []),
      images: content.flatMap((part) =>
        part.type === "image" ? readImage(part.source.media_type, part.source.data) : []
      ),
      maxTokens: max_tokens,
      schema: checkSchema(output_config?.format?.schema, ANTHROPIC_KEYWORDS),
    };
  },
  write: (model, { text, refusal, truncated, finish }, { prompt, completion, thought, cached }) => ({
    id: "msg_1",
    type: "message",
    role: "assistant",
    model,
    content: [{ type: "thinking", thinking: "Hm.", signature: "c2ln" }, { type: "text", text }].slice(0, text ? 2 : 1),
    stop_reason: finish ?? (refusal ? "refusal" : truncated ? "max_tokens" : "end_turn"),
    stop_details: refusal ? { type: "refusal", category: null, explanation: refusal } : null,
    usage: {
      input_tokens: prompt - cached,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: null,
      output_tokens: completion,
      output_tokens_details: { thinking_tokens: thought },
    },
  }),
  refuse(why, message, retryAfter) {
    const [status, type] = ERRORS[why];
    const details = why === "quota" ? { error_code: "enforced_spend_limit_reached" } : undefined;
    const headers = retryAfter === undefined ? undefined : { "retry-after": String(retryAfter) };
    return { status, headers, body: { type: "error", error: { type, message, details } } };
  },
};
