// Detects image formats, and the features that libvips does not report but decodes differently from Pillow.
import { Buffer } from "node:buffer";
import { isBmp } from "./bmp.ts";

const SIGNATURES = {
  png: /^\x89PNG/,
  jpeg: /^\xff\xd8\xff/,
  gif: /^GIF8[79]a/,
  webp: /^RIFF....WEBP/s,
  tiff: /^(II[*+]\0|MM\0[*+])/,
  avif: /^....ftypavi[fs]/s,
};

/** Detects the format from a file's first bytes. Returns undefined for a format that cannot be decoded. */
export function detectImageFormat(bytes: Uint8Array): keyof typeof SIGNATURES | "bmp" | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 12));
  if (isBmp(bytes)) return "bmp";
  return (Object.keys(SIGNATURES) as (keyof typeof SIGNATURES)[]).find((name) => SIGNATURES[name].test(start));
}

/** Reports whether a GIF's first frame fills the canvas. `opaque` is a copy with any transparency turned off. */
export function firstGifFrame(bytes: Uint8Array): { isWhole: boolean; opaque?: Uint8Array } {
  const file = Buffer.from(bytes);
  let [at, isTransparent] = [13 + (file[10] & 0x80 ? 3 << (file[10] & 7) + 1 : 0), false];
  for (; file[at] === 0x21; at++) {
    // In a graphic control extension (0xf9), the lowest flag bit turns transparency on.
    if (file[at + 1] === 0xf9 && file[at + 3] & 1) [file[at + 3], isTransparent] = [file[at + 3] - 1, true];
    for (at += 2; file[at] > 0;) at += file[at] + 1;
  }
  const [left, top, width, height] = [1, 3, 5, 7].map((offset) => file.readUInt16LE(at + offset));
  const isWhole = left + top === 0 && width >= file.readUInt16LE(6) && height >= file.readUInt16LE(8);
  return { isWhole, opaque: isTransparent ? file : undefined };
}

const [COMPRESSION, PHOTOMETRIC, EXTRA_SAMPLES] = [259, 262, 338];

/** Names any feature of a TIFF's first page that libvips and Pillow convert to RGB differently. */
export function unsupportedTiffFeature(bytes: Uint8Array): string | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const little = bytes[0] === 0x49;
  const short = (at: number) => view.getUint16(at, little);
  const isBig = short(2) === 43;
  const first = isBig ? Number(view.getBigUint64(8, little)) : view.getUint32(4, little);
  const count = isBig ? Number(view.getBigUint64(first, little)) : short(first);
  const entries = Array.from({ length: count }, (_, i) => isBig ? first + 8 + 20 * i : first + 2 + 12 * i);
  const tags = new Map(entries.map((at) => [short(at), short(at + (isBig ? 12 : 8))]));
  const photometric = tags.get(PHOTOMETRIC) ?? 0;
  if (photometric > 6) return "Lab colours";
  if (photometric === 6 && tags.get(COMPRESSION) !== 7) return "YCbCr samples";
  return tags.get(EXTRA_SAMPLES) === 1 ? "premultiplied alpha" : undefined;
}
