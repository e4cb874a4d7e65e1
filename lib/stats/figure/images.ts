import { readFile, stat } from "node:fs/promises";
import { sha256 } from "../../base/sha256.ts";
import { decodeImage } from "../../image/decode.ts";
import type { Size } from "../../image/raster.ts";
import type { ImageSource } from "../kind.ts";
import sharp, { type Sharp } from "sharp";

/** A decoded image, scaled down to the size at which a figure can show it. */
export interface FigureImage extends Size {
  /** RGB bytes. */
  data: Uint8Array;
  /** The fraction of the original's height that is shown. */
  kept: number;
}

/** A phone screen is shown whole. A page taller than this many widths would be a sliver, so only its top is shown. */
const MAX_ASPECT = 3;
const CROPPED_ASPECT = 2;
/** An image no taller than this is never cropped: it is a narrow widget, such as a slider, and not a long page. */
const MAX_UNCROPPED_HEIGHT = 1000;
const MAX_FILE_BYTES = 256 * 2 ** 20;

/** Reads an image as a viewer would show it, scaled to fit `maxSize`. On failure, returns a few words on why. */
export async function readFigureImage(source: ImageSource | undefined, maxSize: Size): Promise<FigureImage | string> {
  if (!source) return "Image not recorded";
  const file = await stat(source.path).catch(() => null);
  if (!file?.isFile()) return "Image not found";
  const bytes = file.size > MAX_FILE_BYTES ? null : await readFile(source.path).catch(() => null);
  if (bytes && source.sha256 && source.sha256 !== sha256(bytes)) return "Image changed since the run";
  const image = bytes && await decodeImage({ name: source.path, bytes }, { asViewed: true }).catch(() => null);
  if (!image) return "Image unreadable";
  const { width, height } = image;
  const shownHeight = height > Math.max(MAX_ASPECT * width, MAX_UNCROPPED_HEIGHT) ? CROPPED_ASPECT * width : height;
  const scale = Math.min(1, maxSize.width / width, maxSize.height / shownHeight);
  const size = { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(shownHeight * scale)) };
  const data = await raw({ width, height: shownHeight, data: image.data.subarray(0, 3 * width * shownHeight) })
    .resize({ ...size, fit: "fill" }).raw().toBuffer();
  return { ...size, data, kept: shownHeight / height };
}

/** Encodes the image as a PNG of this size. A small image is enlarged here, since a PDF viewer would blur it. */
export async function dataUrl(image: FigureImage, { width, height }: Size): Promise<string> {
  const kernel = width >= 3 * image.width ? "nearest" : "lanczos3";
  const png = await raw(image).resize({ width, height, fit: "fill", kernel }).png({ compressionLevel: 3 }).toBuffer();
  return `data:image/png;base64,${png.toString("base64")}`;
}

function raw({ width, height, data }: Size & { data: Uint8Array }): Sharp {
  return sharp(data, { raw: { width, height, channels: 3 }, limitInputPixels: false });
}
