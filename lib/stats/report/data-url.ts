import { readFile, stat } from "node:fs/promises";
import sharp from "sharp";
import { sha256 } from "../../base/sha256.ts";
import { MAX_PIXELS } from "../../image/decode.ts";
import type { Source } from "./pictures.ts";

const MAX_FILE_BYTES = 256 * 2 ** 20;
const MAX_SIDE = 960;
const MIN_SIDE = 32;
/** About what a screenshot costs in WebP, by the square of its longer side. */
const BYTES_PER_SQUARE = 0.045;

/** An image file as a WebP of at most `allowance` bytes, or a few words if it has changed. Throws if it is no image. */
export async function dataUrl(source: Source, allowance: number): Promise<string> {
  const file = await stat(source.path);
  if (!file.isFile() || file.size > MAX_FILE_BYTES) throw new Error("not an image file");
  const bytes = await readFile(source.path);
  if (source.sha256 && source.sha256 !== sha256(bytes)) return "The file has changed since this run";
  const image = sharp(bytes, { autoOrient: true, failOn: "error", limitInputPixels: MAX_PIXELS });
  for (let side = Math.min(MAX_SIDE, Math.round(Math.sqrt(allowance / BYTES_PER_SQUARE)));;) {
    const { data, info } = await image.resize(side, side, { fit: "inside", withoutEnlargement: true })
      .webp({ quality: 75, effort: 1 }).toBuffer({ resolveWithObject: true });
    if (data.length <= allowance || side <= MIN_SIDE) return `data:image/webp;base64,${data.toString("base64")}`;
    side = Math.max(MIN_SIDE, Math.floor(0.9 * Math.max(info.width, info.height) * Math.sqrt(allowance / data.length)));
  }
}
