import { z } from "zod";
import { readDataUrl } from "./images.ts";
import { checkSchema, jsonSchema, OPENAI_KEYWORDS } from "./schema.ts";
import type { Dialect } from "./script.ts";

const effort = z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]);
const inputText = z.strictObject({
  type: z.literal("input_text"),
  text: z.string(),
  prompt_cache_breakpoint: z.strictObject({ mode: z.literal("explicit") }).optional(),
});
const inputImage = z.strictObject({
  type: z.literal("input_image"),
  image_url: z.string(),
  detail: z.enum(["auto", "low", "high", "original"]),
});
const earlierTurn = z.strictObject({ role: z.enum(["user", "assistant"]), content: z.string() });
const historyOf = (turns: unknown[]) =>
  turns.flatMap((turn) => earlierTurn.safeParse(turn).data ?? []).map(({ role, content }) => ({ role, text: content }));

const namedSchema = z.strictObject({
  name: z.string().regex(/^[\w-]{1,64}$/),
  strict: z.literal(true),
  schema: jsonSchema,
});

const responsesRequest = z.strictObject({
  model: z.string(),
  input: z.array(
    z.strictObject({ role: z.enum(["system", "user"]), content: z.array(inputText.or(inputImage)) }).or(earlierTurn),
  ),
  max_output_tokens: z.int().positive(),
  temperature: z.number().optional(),
  reasoning: z.strictObject({ effort }).optional(),
  prompt_cache_options: z.strictObject({ mode: z.enum(["implicit", "explicit"]) }).optional(),
  text: z.strictObject({ format: namedSchema.extend({ type: z.literal("json_schema") }) }).optional(),
  store: z.literal(false),
});

const chatPart = z.union([
  z.strictObject({ type: z.literal("text"), text: z.string() }),
  z.strictObject({
    type: z.literal("image_url"),
    image_url: z.strictObject({ url: z.string(), detail: z.string().optional() }),
  }),
]);
const chatRequest = z.strictObject({
  model: z.string(),
  messages: z.array(z.union([
    z.strictObject({ role: z.literal("system"), content: z.string() }),
    z.strictObject({ role: z.literal("user"), content: z.array(chatPart) }),
    earlierTurn,
  ])),
  max_tokens: z.int().positive().optional(),
  max_completion_tokens: z.int().positive().optional(),
  temperature: z.number().optional(),
  reasoning_effort: effort.optional(),
  response_format: z.strictObject({ type: z.literal("json_schema"), json_schema: namedSchema }).optional(),
});

const ERRORS = {
  rate_limit: [429, "requests", "rate_limit_exceeded"],
  overloaded: [503, "server_error", "server_is_overloaded"],
  quota: [429, "insufficient_quota", "credit_balance_exhausted"],
  auth: [401, "invalid_request_error", "invalid_api_key"],
  invalid: [400, "invalid_request_error", null],
} as const;

const refuse: Dialect["refuse"] = (why, message, retryAfter) => {
  const [status, type, code] = ERRORS[why];
  const headers = retryAfter === undefined ? undefined : { "retry-after-ms": String(retryAfter * 1000) };
  return { status, headers, body: { error: { message, type, param: null, code } } };
};

export const responses: Dialect = {
  read(body) {
    const { model, input, max_output_tokens, temperature, reasoning, text } = responsesRequest.parse(body);
    if (temperature !== undefined && /^(gpt-[5-9]|o\d)/.test(model) && reasoning?.effort !== "none") {
      throw new Error("Unsupported parameter: 'temperature'");
    }
    const [system, user] = ["system", "user"].map((role) =>
      input.flatMap((t) => t.role === role && typeof t.content !== "string" ? t.content : [])
    );
    return {
      model,
      system: system.find((part) => part.type === "input_text")?.text,
      cacheMarked: system.some((part) => "prompt_cache_breakpoint" in part),
      history: historyOf(input),
      texts: user.flatMap((part) => part.type === "input_text" ? part.text : []),
      images: user.flatMap((part) => part.type === "input_image" ? readDataUrl(part.image_url) : []),
      maxTokens: max_output_tokens,
      temperature,
      schema: checkSchema(text?.format.schema, OPENAI_KEYWORDS),
    };
  },
  write: (
    model,
    { text, refusal, truncated, finish = truncated ? "max_output_tokens" : undefined },
    { prompt, completion, thought, cached },
  ) => ({
    id: "resp_1",
    object: "response",
    model,
    status: finish ? "incomplete" : "completed",
    error: null,
    incomplete_details: finish ? { reason: finish } : null,
    output: [{ type: "reasoning", summary: [] }, {
      type: "message",
      role: "assistant",
      content: [refusal ? { type: "refusal", refusal } : { type: "output_text", text, annotations: [] }],
    }].slice(0, text || refusal ? 2 : 1),
    usage: {
      input_tokens: prompt,
      input_tokens_details: { cached_tokens: cached },
      output_tokens: completion,
      output_tokens_details: { reasoning_tokens: thought },
      total_tokens: prompt + completion,
    },
  }),
  refuse,
};

export const chat: Dialect = {
  read(body) {
    const {
      model,
      messages,
      max_completion_tokens,
      max_tokens = max_completion_tokens!,
      temperature,
      response_format,
    } = chatRequest.parse(body);
    const user = messages.flatMap((turn) =>
      turn.role === "user" && typeof turn.content !== "string" ? turn.content : []
    );
    return {
      model,
      system: messages.find((turn) => turn.role === "system")?.content,
      cacheMarked: false,
      history: historyOf(messages),
      texts: user.flatMap((part) => part.type === "text" ? part.text : []),
      images: user.flatMap((part) => part.type === "image_url" ? readDataUrl(part.image_url.url) : []),
      maxTokens: max_tokens,
      temperature,
      schema: checkSchema(response_format?.json_schema.schema, OPENAI_KEYWORDS),
    };
  },
  write: (model, { text, refusal, truncated, finish, usage }, { prompt, completion, thought, cached }) => ({
    id: "chatcmpl-1",
    object: "chat.completion",
    model,
    choices: [{
      index: 0,
      message: { role: "assistant", content: text || null, refusal: refusal ?? null },
      finish_reason: finish ?? (truncated ? "length" : "stop"),
    }],
    usage: usage ?? {
      prompt_tokens: prompt,
      prompt_tokens_details: { cached_tokens: cached },
      completion_tokens: completion,
      completion_tokens_details: { reasoning_tokens: thought },
      total_tokens: prompt + completion,
    },
  }),
  refuse,
};
