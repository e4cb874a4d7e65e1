import type { ProviderName } from "./provider-names.ts";
import type { ImagePart } from "./provider.ts";

interface ImageLimits {
  /** Absent where any may work. */
  types?: string[];
  /** Of one image, as base64. */
  imageBytes?: number;
  /** Of a request's images together, as base64. */
  requestBytes: number;
  side?: number;
}

const MB = 2 ** 20;
const WEB_TYPES = ["image/png", "image/jpeg", "image/webp", "image/gif"];

/** The most that any request may hold. Its body is one string, and runtimes cap those at about 512 MB. */
export const MAX_REQUEST_BYTES = 256 * MB;

const LIMITS: Record<ProviderName, ImageLimits> = {
  openai: { types: WEB_TYPES, requestBytes: MAX_REQUEST_BYTES },
  anthropic: { types: WEB_TYPES, imageBytes: 10 * MB, requestBytes: 32 * MB, side: 8000 },
  gemini: { types: [...WEB_TYPES, "image/heic"], requestBytes: 20 * MB },
  "openai-compatible": { requestBytes: MAX_REQUEST_BYTES },
};

export interface ImageFacts extends Pick<ImagePart, "mime" | "size"> {
  path: string;
  byteLength: number;
}

export function base64Length(byteLength: number): number {
  return 4 * Math.ceil(byteLength / 3);
}

/** Why a provider would refuse a request with these images; null if nothing is known against them. */
export function imageLimitFault(
  provider: ProviderName,
  images: ImageFacts[],
): { code: string; message: string } | null {
  const { types, imageBytes = Infinity, requestBytes, side = Infinity } = LIMITS[provider];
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
