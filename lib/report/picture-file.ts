import type { Buffer } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { dirname, relative, sep } from "node:path";
import { sha256 } from "../base/sha256.ts";
import { formatOf } from "../image/formats.ts";
import type { ImageSource } from "../stats/kind.ts";

export interface PictureFile {
  path: string;
  bytes: number;
  /** As a viewer shows it. */
  width: number;
  height: number;
  /** Whether every browser shows it as it is. */
  isForWeb: boolean;
}

export const NOT_AVAILABLE = "Image not available";
const MAX_FILE_BYTES = 256 * 2 ** 20;

/** What a file holds, or a few words on why it can't be shown. A changed file is not shown beside the old result. */
export async function inspect({ path, sha256: recorded }: ImageSource): Promise<PictureFile | string> {
  try {
    const file = await stat(path);
    if (!file.isFile() || file.size > MAX_FILE_BYTES) return NOT_AVAILABLE;
    const bytes = await readFile(path);
    if (recorded && recorded !== sha256(bytes)) return "The file has changed since this run";
    const { width, height } = (await (await open(bytes)).metadata()).autoOrient;
    return { path, bytes: bytes.length, width, height, isForWeb: /png|jpeg|webp/.test(formatOf(bytes) ?? "") };
  } catch {
    return NOT_AVAILABLE;
  }
}

async function open(bytes: Uint8Array) {
  const [{ default: sharp }, { decodeImage, MAX_PIXELS }] = await Promise.all([
    import("sharp"),
    import("../image/decode.ts"),
  ]);
  if (formatOf(bytes) !== "bmp") {
    return sharp(bytes, { autoOrient: true, failOn: "error", limitInputPixels: MAX_PIXELS });
  }
  const { data, width, height } = await decodeImage({ name: "picture", bytes }, { asViewed: true });
  return sharp(data, { raw: { width, height, channels: 3 } });
}

export function dataUrl(bytes: Buffer): string {
  return `data:image/${formatOf(bytes)};base64,${bytes.toString("base64")}`;
}

/** A typical screenshot of so many pixels takes so many bytes in WebP, and a smaller copy more for each pixel. */
const TYPICAL = { pixels: 48_000, bytes: 4300, exponent: 1.6 };
const MAX_COPY = { pixels: 4e6, side: 16_000 };
const MIN_COPY_PIXELS = 1000;

export interface Copy {
  bytes: Buffer;
  pixels: number;
}

/** A WebP copy of about `allowance` bytes, if it is a typical screenshot. Throws if the file is damaged. */
export async function reducedCopy(file: PictureFile, allowance: number): Promise<Copy> {
  const pixels = TYPICAL.pixels * (allowance / TYPICAL.bytes) ** TYPICAL.exponent;
  return await scaled(await readFile(file.path), file, Math.min(file.width * file.height, MAX_COPY.pixels, pixels));
}

/** Reduces a copy until it fits. That is far quicker than decoding the file again. */
export async function fitted(copy: Copy, file: PictureFile, allowance: number): Promise<Copy> {
  while (copy.bytes.length > allowance && copy.pixels > MIN_COPY_PIXELS) {
    copy = await scaled(copy.bytes, file, 0.8 * copy.pixels * allowance / copy.bytes.length);
  }
  return copy;
}

async function scaled(source: Buffer, { width, height }: PictureFile, pixels: number): Promise<Copy> {
  const scale = Math.min(Math.sqrt(pixels / (width * height)), MAX_COPY.side / Math.max(width, height));
  const [w, h] = [width, height].map((side) => Math.max(1, Math.round(side * scale)));
  const image = (await open(source)).resize(w, h, { fit: "fill", kernel: "linear" });
  return { bytes: await image.webp({ quality: 75, effort: 1 }).toBuffer(), pixels };
}

/** A file's URL relative to the report, if it is known where that will be. */
export function linkTo(path: string, report?: string): string | undefined {
  return report && relative(dirname(report), path).split(sep).map(encodeURIComponent).join("/");
}
