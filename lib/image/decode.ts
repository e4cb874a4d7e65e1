import sharp, { type Metadata } from "sharp";
import { reasonOf, UievalError } from "../base/errors.ts";
import { isBmp, openBmp } from "./bmp.ts";
import { detectImageFormat, firstGifFrame, unsupportedTiffFeature } from "./formats.ts";
import { type Raster, type Size, sizeName } from "./raster.ts";

export const MAX_PIXELS = 8192 * 8192;
/** Width has a separate limit because the kernels and networks hold many whole rows in memory. */
export const MAX_WIDTH = 65_536;

/** An encoded image in memory. */
export interface ImageFile {
  /** The name that error messages use for the image. */
  name: string;
  /** The contents of a PNG, JPEG, WebP, GIF, TIFF or BMP file. */
  bytes: Uint8Array;
}

export class ImageError extends UievalError {
  override name = "ImageError";
  readonly file: string;
  readonly kind: "unreadable" | "only_as_viewed" | "too_large" | "out_of_memory";

  constructor(file: string, kind: ImageError["kind"], reason: string) {
    super(`${file}: ${reason}`);
    this.file = file;
    this.kind = kind;
  }
}

export interface Decoded extends Raster {
  /** True if compositing on white would change at least one pixel. */
  transparent: boolean;
  /** True if the EXIF orientation rotates or mirrors the image. */
  oriented: boolean;
  /** True if this format cannot be decoded to Pillow's pixels, and so can be decoded only with `asViewed`. */
  onlyAsViewed?: boolean;
}

const FORMATS = ["png", "jpeg", "webp", "gif", "tiff", "heif"];
const SUPPORTED = "PNG, JPEG, WebP, GIF, TIFF or BMP";
// Like Pillow, ignore warnings: a damaged colour profile does not affect the pixels.
const INPUT = { ignoreIcc: true, failOn: "error", limitInputPixels: false } as const;

// Each image is read once, so libvips's operation cache would only waste memory.
sharp.cache(false);

/**
 * Decodes an image's first frame to RGB bytes like Pillow's `convert("RGB")`: no colour management, and the high byte
 * of 16-bit samples. The format is detected from the bytes. With `asViewed`, the image is composited on white and
 * follows its EXIF orientation, as in a viewer.
 *
 * @throws {ImageError} If the file is unreadable, too large, or needs `asViewed` as it cannot get Pillow's pixels.
 */
export async function decodeImage(file: ImageFile, { asViewed = false } = {}): Promise<Decoded> {
  try {
    if (isBmp(file.bytes)) {
      const { width, height, decode } = openBmp(file.bytes);
      requireSize(file.name, { width, height });
      return { width, height, ...dropAlpha(decode(), 4, asViewed), oriented: false };
    }
    const header = await readHeader(file);
    const gif = header.format === "gif" ? firstGifFrame(file.bytes) : undefined;
    let oddity = header.format === "tiff" && unsupportedTiffFeature(file.bytes) &&
      `a TIFF with ${unsupportedTiffFeature(file.bytes)}`;
    if (header.format === "heif") oddity = "an AVIF or HEIC image";
    if (gif?.isWhole === false) oddity = "a GIF whose first frame does not fill it";
    if (oddity && !asViewed) {
      throw new ImageError(
        file.name,
        "only_as_viewed",
        `${oddity} cannot be decoded to the same pixels as in Pillow: save it as PNG, or use --profile corrected`,
      );
    }
    // Pillow applies a TIFF's orientation when it loads the file.
    const isAlwaysOriented = header.format === "tiff";
    const { width, height, channels, samples } = await readSamples(file.bytes, header, asViewed || isAlwaysOriented);
    if (gif?.opaque && channels === 4) {
      // libvips makes transparent pixels black, whereas Pillow keeps their palette colour.
      const coloured = await readSamples(gif.opaque, header, false);
      for (let from = 0, to = 0; to < samples.length; from += coloured.channels, to += 4) {
        samples.set(coloured.samples.subarray(from, from + 3), to);
      }
    }
    const { data, transparent } = header.space === "cmyk"
      ? { data: fromCmyk(samples, channels), transparent: false }
      : dropAlpha(samples, channels, asViewed);
    const oriented = !isAlwaysOriented && (header.orientation ?? 1) > 1;
    return { width, height, data, transparent, oriented, ...oddity && { onlyAsViewed: true } };
  } catch (error) {
    if (error instanceof ImageError) throw error;
    const reason = reasonOf(error).trim().split("\n")[0];
    if (/out of memory/i.test(reason)) throw new ImageError(file.name, "out_of_memory", reason);
    const unknown = reason.includes("unsupported image format");
    throw new ImageError(file.name, "unreadable", unknown ? `not a ${SUPPORTED} image` : `damaged image (${reason})`);
  }
}

async function readHeader({ name, bytes }: ImageFile): Promise<Metadata> {
  if (bytes.length === 0) throw new ImageError(name, "unreadable", "the file is empty");
  const header = await sharp(bytes, INPUT).metadata();
  if (!FORMATS.includes(header.format)) throw new ImageError(name, "unreadable", `not a ${SUPPORTED} image`);
  if (header.depth !== "uchar" && header.depth !== "ushort") {
    throw new ImageError(name, "unreadable", `its samples are ${header.depth}: save it with 8 or 16 bits`);
  }
  requireSize(name, header, header.autoOrient.width);
  return header;
}

function requireSize(name: string, size: Size, orientedWidth = 0): void {
  const tooLarge = (limit: string) =>
    new ImageError(name, "too_large", `${sizeName(size)} is over the limit of ${limit}`);
  if (size.width * size.height > MAX_PIXELS) throw tooLarge(`${MAX_PIXELS} pixels (8192x8192)`);
  if (Math.max(size.width, orientedWidth) > MAX_WIDTH) throw tooLarge(`${MAX_WIDTH} pixels a row`);
}

/** Decodes a whole file and returns a message if it is damaged. Unknown formats and huge images return undefined. */
export async function findDamage(file: ImageFile): Promise<string | undefined> {
  const format = detectImageFormat(file.bytes);
  try {
    if (format === "bmp") await decodeImage(file);
    else if (format) {
      await sharp(file.bytes, { ...INPUT, limitInputPixels: MAX_PIXELS }).extractChannel(0).raw().toBuffer();
    }
  } catch (error) {
    if (error instanceof ImageError) return error.kind === "unreadable" ? error.message : undefined;
    const reason = reasonOf(error).trim().split("\n")[0];
    if (!/pixel limit|out of memory/i.test(reason)) return `${file.name}: damaged image (${reason})`;
  }
}

/** Returns RGB or CMYK bytes, with alpha if the image has it. */
async function readSamples(bytes: Uint8Array, { space, depth }: Metadata, autoOrient: boolean) {
  const image = sharp(bytes, { ...INPUT, autoOrient });
  const is16Bit = depth === "ushort";
  if (space === "cmyk") image.pipelineColourspace("cmyk").toColourspace("cmyk");
  else if (is16Bit) image.toColourspace("rgb16");
  const { data, info } = await image.raw({ depth }).toBuffer({ resolveWithObject: true });
  const stored = new Uint8Array(data.buffer, data.byteOffset, data.length);
  return { ...info, samples: is16Bit ? stored.filter((_, i) => i % 2 === 1) : stored };
}

function fromCmyk(samples: Uint8Array, channels: number): Uint8Array {
  const rgb = new Uint8Array(samples.length / channels * 3);
  for (let from = 0, to = 0; to < rgb.length; from += channels) {
    for (let c = 0; c < 3; c++) rgb[to++] = Math.round((255 - samples[from + c]) * (255 - samples[from + 3]) / 255);
  }
  return rgb;
}

function dropAlpha(samples: Uint8Array, channels: number, composite: boolean) {
  if (channels === 3) return { data: samples, transparent: false };
  const data = new Uint8Array(samples.length / 4 * 3);
  let transparent = false;
  for (let from = 0, to = 0; to < data.length; from += 4) {
    const alpha = samples[from + 3];
    for (let c = 0; c < 3; c++) {
      const stored = samples[from + c];
      const onWhite = alpha === 255 ? stored : 255 - Math.round((255 - stored) * alpha / 255);
      if (onWhite !== stored) transparent = true;
      data[to++] = composite ? onWhite : stored;
    }
  }
  return { data, transparent };
}

/** Shrinks a PNG to fit in a square with this side. */
export function shrinkPng(png: Uint8Array, side: number): Promise<Uint8Array> {
  return sharp(png, INPUT).resize(side, side, { fit: "inside", withoutEnlargement: true }).png().toBuffer();
}
