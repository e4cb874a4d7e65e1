import { Buffer } from "node:buffer";
import { imageSize } from "image-size";
import { MB } from "./provider.ts";
import { type ProviderName, PROVIDERS } from "./providers.ts";
import type { ImagePart } from "./request.ts";

export interface ImageFacts extends Pick<ImagePart, "mime" | "size"> {
  path: string;
  byteLength: number;
}

export function base64Length(byteLength: number): number {
  return 4 * Math.ceil(byteLength / 3);
}

/** Returns the reason that a provider would reject these images, or null if they are within its known limits. */
export function imageLimitError(provider: ProviderName, images: ImageFacts[]) {
  const { types, imageBytes = Infinity, requestBytes, side = Infinity } = PROVIDERS[provider].imageLimits;
  const tooLarge = (what: string, limit: string) => ({
    code: "image_too_large",
    message: `${what}, over ${provider}'s limit of ${limit}: shrink or crop it`,
  });
  const asBase64 = (bytes: number) => `${(bytes / MB).toFixed(1)} MB as base64`;
  let total = 0;
  for (const { path, mime, size, byteLength } of images) {
    const encoded = base64Length(byteLength);
    if (types && !types.includes(mime)) {
      return { code: "image_unsupported", message: `${path} is ${mime}, which ${provider} refuses: save it as PNG` };
    }
    if (size && Math.max(size.width, size.height) > side) {
      return tooLarge(`${path} is ${size.width}x${size.height}`, `${side} px a side`);
    }
    if (encoded > imageBytes) return tooLarge(`${path} is ${asBase64(encoded)}`, `${imageBytes / MB} MB`);
    if ((total += encoded) > requestBytes) {
      return tooLarge(`${path} brings the request to ${asBase64(total)}`, `${requestBytes / MB} MB`);
    }
  }
  return null;
}

/** `image-size` misreads a WebP header that is truncated to fewer bytes than this. */
const MIN_HEADER_BYTES = 30;
const MIME_TYPES: Record<string, string> = { jpg: "image/jpeg", svg: "image/svg+xml", heix: "image/heic" };

/** Reads an image's type and size from its header, without decoding it. Returns null for an unknown format. */
export function imageHeader(bytes: Uint8Array): Pick<ImagePart, "mime" | "size"> | null {
  if (Buffer.from(bytes.subarray(0, 5)).toString() === "%PDF-") return { mime: "application/pdf", size: null };
  if (bytes.length < MIN_HEADER_BYTES) return null;
  try {
    // Pass a copy, because `image-size` reads past the end of a view.
    const { type = "", width, height } = imageSize(new Uint8Array(bytes));
    return { mime: MIME_TYPES[type] ?? `image/${type}`, size: { width, height } };
  } catch {
    return null;
  }
}
