import { Buffer } from "node:buffer";
import { imageHeader } from "./image-header.ts";
import type { ImagePart, TextPart } from "./provider.ts";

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
