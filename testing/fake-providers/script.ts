import type { Buffer } from "node:buffer";

export type Api = "responses" | "chat" | "messages" | "gemini";

/** A request, in a form that is the same for every API. */
export interface Prompt {
  model: string;
  system?: string;
  /** Whether the system text carried a cache marker. */
  cacheMarked: boolean;
  /** The turns before the last. */
  history: { role: string; text: string }[];
  texts: string[];
  images: { mime: string; bytes: Buffer }[];
  maxTokens: number;
  temperature?: number;
  /** The JSON schema that the reply must fit. */
  schema?: Record<string, unknown>;
}

/** A live call or a batch item, as the script sees it. */
export interface Call extends Prompt {
  api: Api;
  batch: boolean;
  /** The JSON as it arrived. */
  body: unknown;
  /** Milliseconds since the fake started. */
  at: number;
}

export type Refused = "rate_limit" | "overloaded" | "quota" | "auth" | "invalid";
/** `drop` bills the call and cuts the connection, `hang` never answers, and `garbage` is a web page with status 200. */
export type Fault = Refused | "drop" | "hang" | "garbage";

export interface Tokens {
  /** Includes `cached`. */
  prompt: number;
  /** Includes `thought`. */
  completion: number;
  thought: number;
  cached: number;
}

/** The scripted reply. */
export interface Reply {
  text?: string;
  refusal?: string;
  truncated?: boolean;
  /** The finish reason, in the API's spelling. */
  finish?: string;
  /** A usage object to report verbatim instead of the billed tokens. Chat Completions only. */
  usage?: unknown;
  /** A custom error response. It is not billed. */
  error?: Answer & { status: number };
  tokens?: Partial<Tokens>;
  fault?: Fault;
  /** The delay to report with a `rate_limit`, in seconds. */
  retryAfter?: number;
}

export type Script = (call: Call) => string | Reply | undefined | Promise<string | Reply | undefined>;

export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  /** Text is sent as it is, anything else as JSON. */
  body?: unknown;
}

/** One API's wire format, written from its documentation and not from the code under test. */
export interface Dialect {
  /** Throws on an unknown field, and on whatever else the provider would refuse. */
  read(body: unknown, model?: string): Prompt;
  write(model: string, reply: Reply, tokens: Tokens): object;
  refuse(why: Refused, message: string, retryAfter?: number): Answer & { status: number; body: { error: object } };
}
