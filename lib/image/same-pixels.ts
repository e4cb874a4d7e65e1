import { imageSize } from "image-size";
import { lazy } from "../base/lazy.ts";
import { decodeImage, ImageError } from "./decode.ts";
import { formatOf } from "./formats.ts";
import type { Raster, Size } from "./raster.ts";

/** A JPEG keeps the mean colour of each square of this side, within the tolerance. A word or an icon does not. */
const CELL = 16;
const TOLERANCE = 6;

/** An image file's size, from its header alone; undefined if that can't be read. */
export function sizeOf(bytes: Uint8Array): Size | undefined {
  try {
    return imageSize(bytes);
  } catch {
    return undefined;
  }
}

/**
 * Gives a test for whether a file is this image saved again at its size: in another format, with loss, or with its alpha
 * added, dropped or put on white. Only a file of the same area is decoded.
 */
export function copyDetector(original: Uint8Array): (bytes: Uint8Array) => Promise<boolean> {
  const areaOf = (size?: Size) => size && size.width * size.height;
  const forms = lazy(() => formsOf(original));
  return async (bytes) => {
    if (!formatOf(bytes) || areaOf(sizeOf(bytes)) !== areaOf(sizeOf(original))) return false;
    const others = await formsOf(bytes);
    return (await forms()).some((form) => others.some((other) => looksSame(form, other)));
  };
}

/** An image as a viewer shows it and, if that differs, as it is stored. A damaged one has no form. */
async function formsOf(bytes: Uint8Array): Promise<Raster[]> {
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
