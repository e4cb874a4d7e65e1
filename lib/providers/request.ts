import { Buffer } from "node:buffer";
import { imageHeader } from "./images.ts";
import type { Model } from "./model.ts";
import type { Usage } from "./usage.ts";

export interface TextPart {
  type: "text";
  text: string;
}

export type ImageSize = { width: number; height: number };

export interface ImagePart {
  type: "image";
  bytes: Uint8Array;
  mime: string;
  /** Null if the image's header cannot be read. */
  size: ImageSize | null;
}

export type ReasoningEffort = "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
export type ImageDetail = "auto" | "low" | "high" | "original";

/** An earlier message in a conversation. */
export interface Turn {
  role: "user" | "assistant";
  text: string;
}

/** A request to a model. No text is added to it, and absent settings use the provider's defaults. */
export interface ModelRequest {
  system?: string;
  /** Marks `system` as a prefix that many requests share, for providers that cache only when asked. */
  cacheSystem?: boolean;
  /** The earlier turns. Roles must alternate, and the last turn must be the assistant's. */
  history?: Turn[];
  /** The user's turn, in order. */
  parts: (TextPart | ImagePart)[];
  /** The token limit for the reply, thinking included. */
  maxTokens: number;
  temperature?: number;
  /** Whether the user set the temperature. If so, it is not dropped when a server rejects it. */
  isTemperatureChosen?: boolean;
  reasoningEffort?: ReasoningEffort;
  /** Used only by OpenAI. */
  imageDetail?: ImageDetail;
  /** Constrains the reply to JSON with this schema, which must be within the provider's `schemaLimits`. */
  schema?: ReplySchema;
}

/** The JSON schema of an object whose fields are all required, listed in the order that the model should write them. */
export type ReplySchema = {
  type: "object";
  properties: Record<string, object>;
  required: string[];
  additionalProperties: false;
};

export interface ModelReply {
  /** The reply, excluding any thinking that the provider reports separately. May be empty. */
  text: string;
  /** The provider's message or reason, if it refused or blocked the request. */
  refusal: string | null;
  /** Whether the token limit cut the reply off. */
  truncated: boolean;
  /** Null if the server reported no usage. */
  usage: Usage | null;
  /** The model that answered, as the provider names it. */
  responseModel: string | null;
  /** Maps each parameter that the server rejected to the name used instead, or to null if it was dropped. */
  adjusted?: Record<string, string | null>;
}

/** Encodes requests and decodes replies for one API. Live calls and batches share it, so they send the same bytes. */
export interface WireFormat {
  body(model: Model, request: ModelRequest): object;
  /** Throws a ProviderError for a body that reports a failure or is not a reply. */
  reply(body: unknown): ModelReply;
}

/** Makes one call, without retrying. */
export type Send = (request: ModelRequest, signal: AbortSignal) => Promise<ModelReply>;

export function textPart(text: string): TextPart {
  return { type: "text", text };
}

/** Wraps an image's bytes. Providers reject a wrong MIME type, so `name` is used only if the header is unreadable. */
export function imagePart(bytes: Uint8Array, name = ""): ImagePart {
  const byName = { mime: /\.jpe?g$/i.test(name) ? "image/jpeg" : "image/png", size: null };
  return { type: "image", bytes, ...imageHeader(bytes) ?? byName };
}

export function toBase64({ bytes }: ImagePart): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("base64");
}

export function toDataUrl(image: ImagePart): string {
  return `data:${image.mime};base64,${toBase64(image)}`;
}

/** Wraps a schema for OpenAI's APIs. */
export function strictSchema(schema: ReplySchema): { name: string; strict: true; schema: ReplySchema } {
  return { name: "verdict", strict: true, schema };
}

/** Returns a request's earlier turns in OpenAI's format. */
export function plainTurns({ history = [] }: ModelRequest): { role: Turn["role"]; content: string }[] {
  return history.map(({ role, text }) => ({ role, content: text }));
}
