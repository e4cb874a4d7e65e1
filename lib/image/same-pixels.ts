import { imageSize } from "image-size";
import { lazy } from "../base/lazy.ts";
import { decodeImage, ImageError } from "./decode.ts";
import { detectImageFormat } from "./formats.ts";
import type { Raster, Size } from "./raster.ts";

/** JPEG compression keeps the mean colour of each 16x16 cell within the tolerance. A changed word or icon does not. */
const CELL = 16;
const TOLERANCE = 6;

/** Reads an image's size from its header. Returns undefined if the header is unreadable. */
export function readImageSize(bytes: Uint8Array): Size | undefined {
  try {
    return imageSize(bytes);
  } catch {
    return undefined;
  }
}

/**
 * Returns a function that tests whether a file is `original` saved again at the same size: in another format, with
 * lossy compression, or with alpha added, dropped or composited on white. Only files of the same area are decoded.
 */
export function copyDetector(original: Uint8Array): (bytes: Uint8Array) => Promise<boolean> {
  const areaOf = (size?: Size) => size && size.width * size.height;
  const variants = lazy(() => decodeVariants(original));
  return async (bytes) => {
    if (!detectImageFormat(bytes) || areaOf(readImageSize(bytes)) !== areaOf(readImageSize(original))) return false;
    const others = await decodeVariants(bytes);
    return (await variants()).some((variant) => others.some((other) => looksSame(variant, other)));
  };
}

/** Decodes an image as a viewer shows it and, if that differs, as it is stored. Returns none for a damaged image. */
async function decodeVariants(bytes: Uint8Array): Promise<Raster[]> {
  const file = { name: "image", bytes };
  try {
    const viewed = await decodeImage(file, { asViewed: true });
    const differs = (viewed.transparent || viewed.oriented) && !viewed.onlyAsViewed;
    return differs ? [viewed, await decodeImage(file)] : [viewed];
  } catch (error) {
    if (error instanceof ImageError) return [];
    throw error;
  }
}

function looksSame({ width, height, data }: Raster, other: Raster): boolean {
  if (width !== other.width || height !== other.height) return false;
  for (let top = 0; top < height; top += CELL) {
    const sums = new Int32Array(3 * Math.ceil(width / CELL));
    for (let y = top; y < Math.min(top + CELL, height); y++) {
      for (let x = 0, i = 3 * y * width; x < width; x++) {
        for (let c = 0; c < 3; c++, i++) sums[3 * Math.floor(x / CELL) + c] += data[i] - other.data[i];
      }
    }
    if (sums.some((sum) => Math.abs(sum) > TOLERANCE * CELL * CELL)) return false;
  }
  return true;
}
