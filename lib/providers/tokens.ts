import { Buffer } from "node:buffer";
import type { Model } from "./model.ts";
import { policyOf } from "./policy.ts";
import type { ImagePart, ModelRequest, TextPart } from "./provider.ts";
import { type Usage, usageOf } from "./usage.ts";

/** A request as far as counting needs it: an image's size is enough. */
export interface RequestOutline extends Pick<ModelRequest, "system" | "maxTokens" | "imageDetail"> {
  parts: (TextPart | Pick<ImagePart, "type" | "size">)[];
}

export interface TokenEstimate {
  expected: Usage;
  /** What the call cannot exceed: a token for each byte of text, ample room for each image, and the whole budget. */
  ceiling: Usage;
}

const BYTES_PER_TOKEN = 4;
const FRAMING_TOKENS = 32;
/** Some models count even an icon as a full tile. */
const LEAST_IMAGE_CEILING = 1600;
const IMAGE_MARGIN = 1.5;
const UNKNOWN_SIZE = { width: 2048, height: 2048 };

/** Estimates a call's tokens before it is made. `replyTokens` is the usual reply; by default, that of a verdict. */
export function estimateTokens(model: Model, request: RequestOutline, replyTokens?: number): TokenEstimate {
  let textBytes = Buffer.byteLength(request.system ?? "");
  let [images, imageCeiling] = [0, 0];
  for (const part of request.parts) {
    if (part.type === "text") textBytes += Buffer.byteLength(part.text);
    else {
      const tokens = Math.ceil(imageTokens(model, part.size ?? UNKNOWN_SIZE, request));
      images += tokens;
      imageCeiling += Math.max(LEAST_IMAGE_CEILING, Math.ceil(tokens * IMAGE_MARGIN));
    }
  }
  const reply = Math.min(request.maxTokens, replyTokens ?? (policyOf(model).thinks ? 600 : 100));
  return {
    expected: usageOf(Math.ceil(textBytes / BYTES_PER_TOKEN) + images, reply),
    ceiling: usageOf(textBytes + imageCeiling + FRAMING_TOKENS, request.maxTokens),
  };
}

type Size = NonNullable<ImagePart["size"]>;

function imageTokens({ provider, id }: Model, size: Size, { imageDetail }: RequestOutline): number {
  if (provider === "anthropic") return patches(shrink(size, 2576), 28);
  if (provider === "gemini") return /^gemini-[12]\./.test(id) ? 258 * patches(shrink(size, 3072), 768) : 1120;
  if (provider === "openai-compatible") return Math.min(16_384, patches(size, 28));
  if (/gpt-4(?!\.1-(mini|nano))/.test(id)) {
    const fitted = shrink(size, 2048);
    const tiles = imageDetail === "low" ? 0 : patches(shrink(fitted, 768, Math.min(fitted.width, fitted.height)), 512);
    return id.includes("gpt-4o-mini") ? 2833 + 5667 * tiles : 85 + 170 * tiles;
  }
  const perPatch = id.includes("nano") ? 2.46 : id.includes("mini") ? 1.72 : 1.2;
  return perPatch * Math.min(imageDetail === "low" ? 256 : imageDetail === "high" ? 2500 : 30_000, patches(size, 32));
}

function patches({ width, height }: Size, side: number): number {
  return Math.ceil(width / side) * Math.ceil(height / side);
}

/** Scales a size down until `side`, by default the longer, is at most `limit`. */
function shrink({ width, height }: Size, limit: number, side = Math.max(width, height)): Size {
  const scale = Math.min(1, limit / side);
  return { width: width * scale, height: height * scale };
}
