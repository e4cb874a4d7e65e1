import type { Model } from "./model.ts";
import type { Usage } from "./usage.ts";

export interface TextPart {
  type: "text";
  text: string;
}

export interface ImagePart {
  type: "image";
  bytes: Uint8Array;
  mime: string;
  /** Null when the bytes have no header that we can read. */
  size: { width: number; height: number } | null;
}

export type Part = TextPart | ImagePart;

export type ReasoningEffort = "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
export type ImageDetail = "auto" | "low" | "high" | "original";

/** One turn to send. Nothing is added to it, and an absent setting is left to the provider. */
export interface ModelRequest {
  system?: string;
  /** Marks `system` as a prefix that many requests share, for providers that cache only when asked. */
  cacheSystem?: boolean;
  /** The user's turn, in order. */
  parts: Part[];
  /** The budget for the reply, thinking included. */
  maxTokens: number;
  temperature?: number;
  reasoningEffort?: ReasoningEffort;
  /** Only OpenAI takes this. */
  imageDetail?: ImageDetail;
}

export interface ModelReply {
  /** Without the thinking that the provider reports apart; may be empty. */
  text: string;
  /** The provider's words or reason, if it refused or blocked. */
  refusal: string | null;
  /** Whether the token budget cut it off. */
  truncated: boolean;
  /** Null from a server that reports none. */
  usage: Usage | null;
  /** The model that answered, as the provider names it. */
  responseModel: string | null;
}

/** How an API spells a request and a reply. Live calls and batch items share it, so they carry the same bytes. */
export interface WireFormat {
  body(model: Model, request: ModelRequest): object;
  /** Throws a ProviderError for a body that reports a failure or is not a reply. */
  reply(body: unknown): ModelReply;
}

/** Makes one call, with no retry. */
export type Send = (request: ModelRequest, signal: AbortSignal) => Promise<ModelReply>;
