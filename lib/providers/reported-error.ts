import { z } from "zod";
import { type ErrorCode, ProviderError } from "./provider-error.ts";

const MAX_MESSAGE_LENGTH = 500;
/** A longer delay than this is treated as an exhausted quota. */
const MAX_RETRY_DELAY_MS = 15 * 60_000;

const text = z.string().optional().catch(undefined);
const detail = z.object({
  error_code: text,
  reason: text,
  retryDelay: text,
  violations: z.array(z.object({ quotaId: text })).optional().catch(undefined),
});

/** The union of the fields in every provider's error objects. */
const errorObject = z.object({
  message: text,
  type: text,
  status: text,
  param: text,
  code: z.union([z.string(), z.number()]).optional().catch(undefined),
  details: z.union([z.array(detail), detail.transform((single) => [single])]).catch([]),
});

/** Maps the machine-readable labels in an error's fields, such as `type` and `code`, to error codes. */
const LABELS: [RegExp, ErrorCode][] = [
  [
    /insufficient_(quota|balance|credits|funds)|credit_balance|spend_limit|usage_limit|billing_(error|hard_limit|not_active)|PerDay|budget_exceeded|exceeded_current_quota/,
    "quota",
  ],
  [/invalid_api_key|authentication_error|API_KEY_INVALID|UNAUTHENTICATED/, "auth"],
  [/content_filter|policy_violation|bio_policy|invalid_prompt/, "blocked"],
];

/** Labels for errors without an HTTP status: those inside a 200 response, and those of batch items. */
const TRANSIENT_LABELS: [RegExp, ErrorCode][] = [
  [/rate_limit|RESOURCE_EXHAUSTED/, "rate_limited"],
  [/server_error|api_error|overloaded|timeout|deadline|UNAVAILABLE|INTERNAL/i, "server_error"],
];

/** Messages about an exhausted quota. The words "quota" and "billing" are not enough: Gemini's rate limit has them. */
const QUOTA_MESSAGE = new RegExp(
  [
    "credit balance is too low|reached your specified .{0,20}usage limits",
    "credits are depleted|spend(ing)? (cap|limit)|insufficient[ _](quota|balance|credits|funds)|used all available credits",
    // LiteLLM's own budgets, and the OpenAI and Gemini errors that it relays.
    "budget has been exceeded|ExceededBudget|crossed (its )?budget|OpenAIException - You exceeded your current quota|quotaId.{1,80}PerDay",
    "free-models-per-day",
    // Bedrock's daily limit.
    "too many tokens per day",
  ].join("|"),
  "i",
);
/** A request that exceeds a whole minute's limit can never succeed, however long it waits. */
const OVER_WHOLE_LIMIT = /request too large/i;
/** Permanent errors that some servers report as a 500. */
const UNSERVABLE_INPUT = /context.{0,12}(length|size|window)|(input|images?|multimodal) (is|are) not supported/i;
const UNSUPPORTED =
  /unsupported|not support|only the default|deprecated|unrecognized|unknown (param|field)|not (permitted|allowed)/i;
/** The first parameter mentioned is the rejected one, since an error may go on to suggest an alternative. */
const PARAMETER = /\b(max_tokens|temperature)\b/;
/** The APIs' names for a reply's schema, and for the grammar that a server compiles it to. */
const SCHEMA =
  /response_?(format|(json_?)?schema|mime_?type)|json[ _](schema|mode)|(output_config|text)\.format|output_config: extra|structured[ _-]?output|\bgrammar\b|\bschema (is too|produces)/i;
/** Schema errors that some servers report as a 500. */
const SCHEMA_FAULT = /invalid|must be|failed to parse|conversion failed|not implemented/i;
/** LiteLLM's proxy and Bedrock report an unknown model as a 400. */
const NO_SUCH_MODEL = /Invalid model name passed|model identifier is invalid/;
/** Gemini rejects a key with a 400, and a gateway may drop the `details` that identify it. */
const BAD_KEY_MESSAGE = /API key (not valid|expired)/i;

/** Classifies an error that a provider reported. Accepts a whole response body, or the `error` object inside it. */
export function reportedError(body: unknown, httpStatus?: number, headers?: Headers): ProviderError {
  const inner = unwrap(Array.isArray(body) ? body[0] : body);
  const error = errorObject.safeParse(inner).data ?? { message: text.parse(inner), details: [] };
  const status = httpStatus ?? (Number(error.code) >= 400 && Number(error.code) < 600 ? Number(error.code) : undefined);
  const labels = [error.type, error.code, error.status].concat(
    error.details.flatMap((
      entry,
    ) => [entry.error_code, entry.reason, ...entry.violations?.map((violation) => violation.quotaId) ?? []]),
  ).filter((label) => typeof label === "string").join(" ");
  const retryAfterMs = retryDelay(headers, error.details.find((entry) => entry.retryDelay)?.retryDelay);
  const prose = error.message ?? (labels || (isEmpty(inner) ? "" : JSON.stringify(inner)));
  const statusPrefix = status === undefined ? "" : `HTTP ${status}: `;
  const message = statusPrefix + (prose.slice(0, MAX_MESSAGE_LENGTH) || "no reason given");
  const matchLabels = (table: [RegExp, ErrorCode][]) => table.find(([pattern]) => pattern.test(labels))?.[1];
  const labelled = matchLabels(LABELS) ?? (QUOTA_MESSAGE.test(prose) ? "quota" : undefined);
  if (!labelled && isOverWholeLimit(prose)) {
    const hint = "It can never fit: lower --max-tokens, shrink the images, or have the account's limit raised";
    return new ProviderError("rejected", `${message.replace(/\.$/, "")}. ${hint}`, { status });
  }
  const fallback = status === undefined ? matchLabels(TRANSIENT_LABELS) : codeOfStatus(status, prose, retryAfterMs);
  const code = labelled ?? fallback ?? "rejected";
  let unsupported: string | undefined;
  if (!labelled && refusesSchema(`${error.param ?? ""} ${prose}`, status)) unsupported = "schema";
  else if (code === "rejected" && UNSUPPORTED.test(`${labels} ${prose}`)) {
    unsupported = PARAMETER.exec(`${error.param} ${prose}`)?.[1];
  }
  return new ProviderError(code, message, { status, retryAfterMs, unsupported });
}

/** Whether an error permanently rejects the reply's schema, and does not just quote it after another bad parameter. */
function refusesSchema(text: string, status?: number): boolean {
  const position = text.search(SCHEMA);
  if (position < 0 || PARAMETER.test(text.slice(0, position))) return false;
  if (status === 400 || status === 422) return true;
  return [undefined, 404, 500, 501].includes(status) && (UNSUPPORTED.test(text) || SCHEMA_FAULT.test(text));
}

/** Digs out the error object. Gemini's compatible endpoint puts it in a list, and FastAPI servers call it `detail`. */
function unwrap(body: unknown): unknown {
  if (typeof body !== "object" || body === null) return body;
  const { error, detail, message } = body as Record<string, unknown>;
  // Next to a `message`, a string `error` may be only the status text.
  if (typeof error === "string" && typeof message === "string") return body;
  const inner = error || (message ? undefined : detail);
  return inner ? unwrap(Array.isArray(inner) && inner[0]?.error ? inner[0] : inner) : body;
}

function isEmpty(body: unknown): boolean {
  return !body || Object.keys(body).length === 0;
}

function isOverWholeLimit(prose: string): boolean {
  const text = prose.replaceAll(/(?<=\d),(?=\d{3})/g, "");
  const limit = Number(/\bLimit:? (\d+)/.exec(text)?.[1]);
  const requested = Number(/\bRequested:? ~?(\d+)/.exec(text)?.[1]);
  return OVER_WHOLE_LIMIT.test(prose) || requested > limit;
}

function codeOfStatus(status: number, message: string, retryAfterMs?: number): ErrorCode {
  if (status === 429 || (status === 402 && retryAfterMs !== undefined)) {
    return (retryAfterMs ?? 0) > MAX_RETRY_DELAY_MS ? "quota" : "rate_limited";
  }
  if (status === 402) return "quota";
  if (status === 403 && /moderation|flagged/i.test(message) || message.includes("ContentPolicyViolationError")) {
    return "blocked";
  }
  if (status === 401 || status === 403 || (status === 400 && BAD_KEY_MESSAGE.test(message))) return "auth";
  if ([404, 405, 410, 501].includes(status) || NO_SUCH_MODEL.test(message)) return "not_found";
  if (UNSERVABLE_INPUT.test(message)) return "rejected";
  return status >= 500 || status === 408 || status === 409 ? "server_error" : "rejected";
}

/** Validates a response body. Throws a ProviderError if the body reports an error or does not fit the schema. */
export function parseBody<T>(body: unknown, schema: z.ZodType<T>): T {
  const first = Array.isArray(body) ? body[0] : body;
  if (first?.error || first?.object === "error") throw reportedError(first);
  return parseShape(body, schema);
}

/** Like {@link parseBody}, for a body in which `error` is an ordinary field. */
export function parseShape<T>(body: unknown, schema: z.ZodType<T>): T {
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const [{ path, message }] = error.issues;
  throw new ProviderError("bad_response", `unexpected response format (${path.join(".") || "body"}: ${message})`);
}

const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** For each rate limit, the headers that give the remaining amount and the reset time. */
const RESETS = [
  ...["requests", "tokens"].map((limit) => [`x-ratelimit-remaining-${limit}`, `x-ratelimit-reset-${limit}`]),
  ...["requests", "tokens", "input-tokens", "output-tokens"].map((limit) => [
    `anthropic-ratelimit-${limit}-remaining`,
    `anthropic-ratelimit-${limit}-reset`,
  ]),
];

/** Returns the wait in milliseconds from the body, from `retry-after`, or until an exhausted limit resets. */
function retryDelay(headers = new Headers(), inBody?: string): number | undefined {
  const requested = readDelay(inBody) ?? readDelay(headers.get("retry-after-ms"), "ms") ??
    readDelay(headers.get("retry-after"));
  const resets = RESETS
    .filter(([remaining]) => Number(headers.get(remaining)) === 0)
    .flatMap(([, reset]) => readDelay(headers.get(reset)) ?? []);
  return requested ?? (resets.length > 0 ? Math.max(...resets) : undefined);
}

/** Converts a number, a duration such as `1m30.5s`, or a date to a delay in milliseconds. */
function readDelay(text: string | null | undefined, unit = "s"): number | undefined {
  if (!text || text.length > 64) return undefined;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * UNIT_MS[unit];
  if (/^(\d+(\.\d+)?(ms|h|m|s))+$/.test(text)) {
    return [...text.matchAll(/([\d.]+)(ms|h|m|s)/g)].reduce(
      (sum, [, n, suffix]) => sum + Number(n) * UNIT_MS[suffix],
      0,
    );
  }
  const date = Date.parse(text);
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}
