import { readFile, stat } from "node:fs/promises";
import sharp, { type Sharp } from "sharp";
import { sha256 } from "../../base/sha256.ts";
import { decodeImage } from "../../image/decode.ts";
import type { Size } from "../../image/raster.ts";
import type { ImageSource } from "../kind.ts";

/** An image that has been read, no larger than a figure can show it. */
export interface Picture extends Size {
  /** RGB bytes. */
  data: Uint8Array;
  /** How much of its height it keeps, from 0 to 1. */
  kept: number;
}

/** A phone's screen is shown whole. A page that is taller than this many widths would be a sliver, so its top is shown. */
const TALLEST = 3;
const CUT_TO = 2;
/** A narrow widget, such as a slider, is no long page. */
const MIN_CUT_PIXELS = 1000;
const MAX_FILE_BYTES = 256 * 2 ** 20;

/** An image as a viewer shows it, within `most` pixels; or a few words on why there is none. */
export async function readPicture(source: ImageSource | undefined, most: Size): Promise<Picture | string> {
  if (!source) return "Image not recorded";
  const file = await stat(source.path).catch(() => null);
  if (!file?.isFile()) return "Image not found";
  const bytes = file.size > MAX_FILE_BYTES ? null : await readFile(source.path).catch(() => null);
  if (bytes && source.sha256 && source.sha256 !== sha256(bytes)) return "Image changed since the run";
  const image = bytes && await decodeImage({ name: source.path, bytes }, { asViewed: true }).catch(() => null);
  if (!image) return "Image unreadable";
  const { width, height } = image;
  const shown = height > Math.max(TALLEST * width, MIN_CUT_PIXELS) ? CUT_TO * width : height;
  const scale = Math.min(1, most.width / width, most.height / shown);
  const size = { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(shown * scale)) };
  const data = await raw({ width, height: shown, data: image.data.subarray(0, 3 * width * shown) })
    .resize({ ...size, fit: "fill" }).raw().toBuffer();
  return { ...size, data, kept: shown / height };
}

/** The picture as a PNG of this size. One that must grow keeps its pixels sharp, as a PDF viewer would not. */
export async function dataUrl(picture: Picture, { width, height }: Size): Promise<string> {
  const kernel = width >= 3 * picture.width ? "nearest" : "lanczos3";
  const png = await raw(picture).resize({ width, height, fit: "fill", kernel }).png({ compressionLevel: 3 }).toBuffer();
  return `data:image/png;base64,${png.toString("base64")}`;
}

function raw({ width, height, data }: Size & { data: Uint8Array }): Sharp {
  return sharp(data, { raw: { width, height, channels: 3 }, limitInputPixels: false });
}
