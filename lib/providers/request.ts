import type { Model } from "./model.ts";
import type { Usage } from "./usage.ts";
import { Buffer } from "node:buffer";
import { imageHeader } from "./images.ts";

export interface TextPart {
  type: "text";
  text: string;
}

export type ImageSize = { width: number; height: number };

export interface ImagePart {
  type: "image";
  bytes: Uint8Array;
  mime: string;
  /** Null when the bytes have no header that we can read. */
  size: ImageSize | null;
}

export type Part = TextPart | ImagePart;

export type ReasoningEffort = "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
export type ImageDetail = "auto" | "low" | "high" | "original";

/** What was said earlier in a conversation. */
export interface Turn {
  role: "user" | "assistant";
  text: string;
}

/** One turn to send. Nothing is added to it, and an absent setting is left to the provider. */
export interface ModelRequest {
  system?: string;
  /** Marks `system` as a prefix that many requests share, for providers that cache only when asked. */
  cacheSystem?: boolean;
  /** The turns before this one, with roles that alternate and an assistant's last. */
  history?: Turn[];
  /** The user's turn, in order. */
  parts: Part[];
  /** The budget for the reply, thinking included. */
  maxTokens: number;
  temperature?: number;
  /** The user set it, so it is not left out for a server that refuses it. */
  isTemperatureChosen?: boolean;
  reasoningEffort?: ReasoningEffort;
  /** Only OpenAI takes this. */
  imageDetail?: ImageDetail;
  /** Asks for a reply that is JSON of this form. It must keep within the provider's `schemaLimits`. */
  schema?: ReplySchema;
}

/** The JSON schema of an object whose fields are all required, in the order in which they are to be written. */
export type ReplySchema = {
  type: "object";
  properties: Record<string, object>;
  required: string[];
  additionalProperties: false;
};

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
  /** The parameters that the server refused: each with the name that it went under instead, or null if it was left out. */
  adjusted?: Record<string, string | null>;
}

/** How an API spells a request and a reply. Live calls and batch items share it, so they carry the same bytes. */
export interface WireFormat {
  body(model: Model, request: ModelRequest): object;
  /** Throws a ProviderError for a body that reports a failure or is not a reply. */
  reply(body: unknown): ModelReply;
}

/** Makes one call, with no retry. */
export type Send = (request: ModelRequest, signal: AbortSignal) => Promise<ModelReply>;

export function textPart(text: string): TextPart {
  return { type: "text", text };
}

/** Wraps an image's bytes unchanged. Providers refuse a mislabelled image, so `name` decides only where they don't. */
export function imagePart(bytes: Uint8Array, name = ""): ImagePart {
  const byName = { mime: /\.jpe?g$/i.test(name) ? "image/jpeg" : "image/png", size: null };
  return { type: "image", bytes, ...imageHeader(bytes) ?? byName };
}

export function base64Of({ bytes }: ImagePart): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("base64");
}

export function dataUrlOf(image: ImagePart): string {
  return `data:${image.mime};base64,${base64Of(image)}`;
}

/** A schema as OpenAI's APIs take it. */
export function strictSchema(schema: ReplySchema): { name: string; strict: true; schema: ReplySchema } {
  return { name: "verdict", strict: true, schema };
}

/** A request's earlier turns, as OpenAI's APIs spell them. */
export function plainTurns({ history = [] }: ModelRequest): { role: Turn["role"]; content: string }[] {
  return history.map(({ role, text }) => ({ role, content: text }));
}
