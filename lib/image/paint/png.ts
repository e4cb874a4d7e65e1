import sharp from "sharp";
import type { Canvas } from "./canvas.ts";

/** Encodes a canvas as an RGB PNG. The pixels are copied before this returns, so the canvas can be reused at once. */
export function encodePng({ width, height, data }: Canvas): Promise<Uint8Array> {
  const rgb = new Uint8Array(data.length * 3);
  for (let i = 0, at = 0; i < data.length; i++, at += 3) {
    rgb[at] = data[i] >> 16;
    rgb[at + 1] = data[i] >> 8;
    rgb[at + 2] = data[i];
  }
  // Encoding is most of a picture's cost, so this favours speed over file size.
  return sharp(rgb, { raw: { width, height, channels: 3 } }).png({ compressionLevel: 3 }).toBuffer();
}
