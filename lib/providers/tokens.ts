import { Buffer } from "node:buffer";
import { makerOf, type Model, policyOf } from "./model.ts";
import type { ImagePart, ModelRequest, TextPart } from "./request.ts";
import { makeUsage, type Usage } from "./usage.ts";

/** The parts of a request that token estimates need. An image is represented by its size alone. */
export interface RequestOutline
  extends Pick<ModelRequest, "system" | "history" | "maxTokens" | "imageDetail" | "schema"> {
  parts: (TextPart | Pick<ImagePart, "type" | "size">)[];
}

export interface TokenEstimate {
  expected: Usage;
  /** An upper bound: a token for each byte of text, a margin for each image, and the whole reply limit. */
  ceiling: Usage;
}

const BYTES_PER_TOKEN = 4;
const FRAMING_TOKENS = 32;
/** Covers the instructions that a provider may add to the prompt along with a schema. */
const SCHEMA_FRAMING_TOKENS = 500;
/** Some models count even an icon as a full tile. */
const MIN_IMAGE_CEILING = 1600;
const IMAGE_MARGIN = 1.5;
const UNKNOWN_SIZE = { width: 2048, height: 2048 };

/** Estimates a call's tokens. `replyTokens` is the expected length of the reply, by default that of a verdict. */
export function estimateTokens(model: Model, request: RequestOutline, replyTokens?: number): TokenEstimate {
  const { system = "", history = [], schema } = request;
  const { maker, id } = makerOf(model);
  let textBytes = history.reduce((sum, { text }) => sum + Buffer.byteLength(text), Buffer.byteLength(system));
  if (schema) textBytes += Buffer.byteLength(JSON.stringify(schema));
  let images = 0;
  let imageCeiling = 0;
  for (const part of request.parts) {
    if (part.type === "text") textBytes += Buffer.byteLength(part.text);
    else {
      const tokens = Math.ceil(maker.models.imageTokens(part.size ?? UNKNOWN_SIZE, id, request.imageDetail));
      images += tokens;
      imageCeiling += Math.max(MIN_IMAGE_CEILING, Math.ceil(tokens * IMAGE_MARGIN));
    }
  }
  const reply = Math.min(request.maxTokens, replyTokens ?? (policyOf(model).thinks ? 600 : 100));
  const framing = FRAMING_TOKENS * (1 + history.length) + (schema ? SCHEMA_FRAMING_TOKENS : 0);
  return {
    expected: makeUsage(Math.ceil(textBytes / BYTES_PER_TOKEN) + images, reply),
    ceiling: makeUsage(textBytes + imageCeiling + framing, request.maxTokens),
  };
}
