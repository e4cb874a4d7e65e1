// Reads the report's image files, and makes reduced copies of them.
import type { Buffer } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { dirname, relative, sep } from "node:path";
import { sha256 } from "../base/sha256.ts";
import { detectImageFormat } from "../image/formats.ts";
import type { ImageSource } from "../stats/kind.ts";

export interface ImageFile {
  path: string;
  bytes: number;
  /** The size after any EXIF rotation. */
  width: number;
  height: number;
  /** Whether every browser can show this format. */
  isWebFormat: boolean;
}

export interface ReducedCopy {
  bytes: Buffer;
  pixels: number;
}

export const NOT_AVAILABLE = "Image not available";
const MAX_FILE_BYTES = 256 * 2 ** 20;
/** A typical screenshot of this many pixels takes this many bytes as WebP. Smaller copies take more bytes a pixel. */
const TYPICAL_WEBP = { pixels: 48_000, bytes: 4300, exponent: 1.6 };
const MAX_COPY = { pixels: 4e6, side: 16_000 };
const MIN_COPY_PIXELS = 1000;

/** Describes an image file, or returns the reason why it can't be shown. A file that changed after the run can't be. */
export async function inspectImage({ path, sha256: recordedHash }: ImageSource): Promise<ImageFile | string> {
  try {
    const info = await stat(path);
    if (!info.isFile() || info.size > MAX_FILE_BYTES) return NOT_AVAILABLE;
    const bytes = await readFile(path);
    if (recordedHash && recordedHash !== sha256(bytes)) return "The file has changed since this run";
    const { width, height } = (await (await openImage(bytes)).metadata()).autoOrient;
    return {
      path,
      bytes: bytes.length,
      width,
      height,
      isWebFormat: /png|jpeg|webp/.test(detectImageFormat(bytes) ?? ""),
    };
  } catch {
    return NOT_AVAILABLE;
  }
}

async function openImage(bytes: Uint8Array) {
  const { default: sharp } = await import("sharp");
  const { decodeImage, MAX_PIXELS } = await import("../image/decode.ts");
  if (detectImageFormat(bytes) !== "bmp") {
    return sharp(bytes, { autoOrient: true, failOn: "error", limitInputPixels: MAX_PIXELS });
  }
  const { data, width, height } = await decodeImage({ name: "image", bytes }, { asViewed: true });
  return sharp(data, { raw: { width, height, channels: 3 } });
}

export function dataUrl(bytes: Buffer): string {
  return `data:image/${detectImageFormat(bytes)};base64,${bytes.toString("base64")}`;
}

/** Makes a WebP copy that takes about `targetBytes`, if the file is a typical screenshot. Throws if it is damaged. */
export async function reduce(file: ImageFile, targetBytes: number): Promise<ReducedCopy> {
  const pixels = TYPICAL_WEBP.pixels * (targetBytes / TYPICAL_WEBP.bytes) ** TYPICAL_WEBP.exponent;
  return await resize(await readFile(file.path), file, Math.min(file.width * file.height, MAX_COPY.pixels, pixels));
}

/** Reduces a copy further until it fits in `maxBytes`, which is much quicker than decoding the file again. */
export async function shrinkToFit(copy: ReducedCopy, file: ImageFile, maxBytes: number): Promise<ReducedCopy> {
  while (copy.bytes.length > maxBytes && copy.pixels > MIN_COPY_PIXELS) {
    copy = await resize(copy.bytes, file, 0.8 * copy.pixels * maxBytes / copy.bytes.length);
  }
  return copy;
}

async function resize(source: Buffer, { width, height }: ImageFile, pixels: number): Promise<ReducedCopy> {
  const scale = Math.min(Math.sqrt(pixels / (width * height)), MAX_COPY.side / Math.max(width, height));
  const scaled = (side: number) => Math.max(1, Math.round(side * scale));
  const image = (await openImage(source)).resize(scaled(width), scaled(height), { fit: "fill", kernel: "linear" });
  return { bytes: await image.webp({ quality: 75, effort: 1 }).toBuffer(), pixels };
}

/** Returns a file's URL relative to the report, or undefined if the report's path is not known. */
export function linkTo(path: string, reportPath?: string): string | undefined {
  return reportPath && relative(dirname(reportPath), path).split(sep).map(encodeURIComponent).join("/");
}
