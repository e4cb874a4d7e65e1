import { z } from "zod";
import { type ErrorCode, ProviderError } from "./provider-error.ts";

const MAX_MESSAGE_LENGTH = 500;
/** A longer wait is a spent quota in all but name. */
const MAX_RETRY_DELAY_MS = 15 * 60_000;

const text = z.string().optional().catch(undefined);
const detail = z.object({
  error_code: text,
  reason: text,
  retryDelay: text,
  violations: z.array(z.object({ quotaId: text })).optional().catch(undefined),
});

/** The error objects of all the providers, laid over each other. */
const errorObject = z.object({
  message: text,
  type: text,
  status: text,
  param: text,
  code: z.union([z.string(), z.number()]).optional().catch(undefined),
  details: z.union([z.array(detail), detail.transform((one) => [one])]).catch([]),
});

/** Errors by the labels in their fields. */
const LABELS: [RegExp, ErrorCode][] = [
  [
    /insufficient_(quota|balance|credits|funds)|credit_balance|spend_limit|usage_limit|billing_(error|hard_limit|not_active)|PerDay|budget_exceeded|exceeded_current_quota/,
    "quota",
  ],
  [/invalid_api_key|authentication_error|API_KEY_INVALID|UNAUTHENTICATED/, "auth"],
  [/content_filter|policy_violation|bio_policy|invalid_prompt/, "blocked"],
];

/** For errors that arrive with no HTTP status: in a 200, or as a batch item. */
const TRANSIENT_LABELS: [RegExp, ErrorCode][] = [
  [/rate_limit|RESOURCE_EXHAUSTED/, "rate_limited"],
  [/server_error|api_error|overloaded|timeout|deadline|UNAVAILABLE|INTERNAL/i, "server_error"],
];

/** What only prose tells. Mere talk of quota and billing is no guide: Gemini's per-minute limit has that too. */
const SPENT_IN_PROSE = new RegExp(
  [
    "credit balance is too low|reached your specified .{0,20}usage limits",
    "credits are depleted|spend(ing)? (cap|limit)|insufficient[ _](quota|balance|credits|funds)|used all available credits",
    // LiteLLM's own budgets, and what it passes on of OpenAI's and Gemini's errors.
    "budget has been exceeded|ExceededBudget|crossed (its )?budget|OpenAIException - You exceeded your current quota|quotaId.{1,80}PerDay",
    "free-models-per-day",
    // Bedrock's daily limit.
    "too many tokens per day",
  ].join("|"),
  "i",
);
/** A request that is larger than a whole minute's limit never fits, however long it waits. */
const OVER_WHOLE_LIMIT = /request too large/i;
/** Some servers give these as a 500. */
const NEVER_FITS = /context.{0,12}(length|size|window)|(input|images?|multimodal) (is|are) not supported/i;
const UNSUPPORTED =
  /unsupported|not support|only the default|deprecated|unrecognized|unknown (param|field)|not (permitted|allowed)/i;
/** The first to be named. A refusal of `max_tokens` goes on to name what to use instead. */
const PARAMETER = /\b(max_tokens|temperature)\b/;
/** The names that the APIs have for a reply's schema, and for what a server compiles it to. */
const SCHEMA =
  /response_?(format|(json_?)?schema|mime_?type)|json[ _](schema|mode)|(output_config|text)\.format|output_config: extra|structured[ _-]?output|\bgrammar\b|\bschema (is too|produces)/i;
/** Some servers give these as a 500, when they are about a schema. */
const SCHEMA_FAULT = /invalid|must be|failed to parse|conversion failed|not implemented/i;
/** LiteLLM's proxy and Bedrock give this as a 400. */
const NO_SUCH_MODEL = /Invalid model name passed|model identifier is invalid/;
/** Gemini refuses a key with a 400, whose `details` a gateway may drop. */
const BAD_KEY_IN_PROSE = /API key (not valid|expired)/i;

/** Classifies an error that a provider reported: a whole body, or the `error` object inside it. */
export function reportedError(body: unknown, httpStatus?: number, headers?: Headers): ProviderError {
  const inner = unwrap(Array.isArray(body) ? body[0] : body);
  const error = errorObject.safeParse(inner).data ?? { message: text.parse(inner), details: [] };
  const status = httpStatus ?? (Number(error.code) >= 400 && Number(error.code) < 600 ? Number(error.code) : undefined);
  const labels = [error.type, error.code, error.status].concat(
    error.details.flatMap((one) => [one.error_code, one.reason, ...one.violations?.map((v) => v.quotaId) ?? []]),
  ).filter((label) => typeof label === "string").join(" ");
  const retryAfterMs = retryDelay(headers, error.details.find((one) => one.retryDelay)?.retryDelay);
  const prose = error.message ?? (labels || (isEmpty(inner) ? "" : JSON.stringify(inner)));
  const said = (status === undefined ? "" : `HTTP ${status}: `) +
    (prose.slice(0, MAX_MESSAGE_LENGTH) || "no reason given");
  const labelled = LABELS.find(([pattern]) => pattern.test(labels))?.[1] ??
    (SPENT_IN_PROSE.test(prose) ? "quota" : undefined);
  if (!labelled && isOverWholeLimit(prose)) {
    const hint = "It can never fit: lower --max-tokens, shrink the images, or have the account's limit raised";
    return new ProviderError("rejected", `${said.replace(/\.$/, "")}. ${hint}`, { status });
  }
  const code = labelled ??
    (status === undefined
      ? TRANSIENT_LABELS.find(([pattern]) => pattern.test(labels))?.[1] ?? "rejected"
      : codeOfStatus(status, prose, retryAfterMs));
  if (!labelled && refusesSchema(`${error.param ?? ""} ${prose}`, status)) {
    return new ProviderError(code, said, { status, retryAfterMs, unsupported: "schema" });
  }
  const unsupported = code === "rejected" && UNSUPPORTED.test(`${labels} ${prose}`)
    ? PARAMETER.exec(`${error.param} ${prose}`)?.[1]
    : undefined;
  return new ProviderError(code, said, { status, retryAfterMs, unsupported });
}

/** Whether an error is about the reply's schema, and would come again. A server may quote other parameters after the faulty one. */
function refusesSchema(text: string, status?: number): boolean {
  const position = text.search(SCHEMA);
  if (position < 0 || PARAMETER.test(text.slice(0, position))) return false;
  if (status === 400 || status === 422) return true;
  return [undefined, 404, 500, 501].includes(status) && (UNSUPPORTED.test(text) || SCHEMA_FAULT.test(text));
}

/** Gemini's compatible endpoint puts its error in a list, and servers built on FastAPI call it `detail`. */
function unwrap(body: unknown): unknown {
  if (typeof body !== "object" || body === null) return body;
  const { error, detail, message } = body as Record<string, unknown>;
  // Beside a message, `error` may be only the status in words.
  const inner = typeof error === "string" && typeof message === "string"
    ? undefined
    : error || (message ? undefined : detail);
  return inner ? unwrap(Array.isArray(inner) && inner[0]?.error ? inner[0] : inner) : body;
}

function isEmpty(body: unknown): boolean {
  return !body || Object.keys(body).length === 0;
}

function isOverWholeLimit(prose: string): boolean {
  const [limit, requested] = [/\bLimit:? (\d+)/, /\bRequested:? ~?(\d+)/].map((pattern) =>
    Number(pattern.exec(prose.replaceAll(/(?<=\d),(?=\d{3})/g, ""))?.[1])
  );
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
  if (status === 401 || status === 403 || (status === 400 && BAD_KEY_IN_PROSE.test(message))) return "auth";
  if ([404, 405, 410, 501].includes(status) || NO_SUCH_MODEL.test(message)) return "not_found";
  if (NEVER_FITS.test(message)) return "rejected";
  return status >= 500 || status === 408 || status === 409 ? "server_error" : "rejected";
}

/** Checks a response's body against a schema; one that reports an error, or doesn't fit, throws a ProviderError. */
export function parseBody<T>(body: unknown, schema: z.ZodType<T>): T {
  const first = Array.isArray(body) ? body[0] : body;
  if (first?.error || first?.object === "error") throw reportedError(first);
  return parseShape(body, schema);
}

/** As {@link parseBody}, for a body in which `error` is a field like any other. */
export function parseShape<T>(body: unknown, schema: z.ZodType<T>): T {
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const [{ path, message }] = error.issues;
  throw new ProviderError("bad_response", `the response is not this API's (${path.join(".") || "body"}: ${message})`);
}

const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** For each limit, the headers that tell what is left of it and when it refills. */
const RESETS = [
  ...["requests", "tokens"].map((of) => [`x-ratelimit-remaining-${of}`, `x-ratelimit-reset-${of}`]),
  ...["requests", "tokens", "input-tokens", "output-tokens"].map((of) => [
    `anthropic-ratelimit-${of}-remaining`,
    `anthropic-ratelimit-${of}-reset`,
  ]),
];

/** The milliseconds that a provider asks us to wait: in its body, in `retry-after`, or until a spent limit refills. */
export function retryDelay(headers = new Headers(), inBody?: string): number | undefined {
  const asked = readDelay(inBody) ?? readDelay(headers.get("retry-after-ms"), "ms") ??
    readDelay(headers.get("retry-after"));
  const resets = RESETS
    .filter(([remaining]) => Number(headers.get(remaining)) === 0)
    .flatMap(([, reset]) => readDelay(headers.get(reset)) ?? []);
  return asked ?? (resets.length > 0 ? Math.max(...resets) : undefined);
}

/** Reads a number, a duration such as `1m30.5s`, or a date. */
function readDelay(text: string | null | undefined, unit = "s"): number | undefined {
  if (!text || text.length > 64) return undefined;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * UNIT_MS[unit];
  if (/^(\d+(\.\d+)?(ms|h|m|s))+$/.test(text)) {
    return [...text.matchAll(/([\d.]+)(ms|h|m|s)/g)].reduce((sum, [, n, of]) => sum + Number(n) * UNIT_MS[of], 0);
  }
  const date = Date.parse(text);
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}
