import { Buffer } from "node:buffer";
import type { ImagePart } from "./provider.ts";

type Size = ImagePart["size"];

/** Each format's type, its first bytes as Latin-1, and how to read its size. */
const FORMATS: [mime: string, magic: RegExp, size?: (bytes: Buffer) => Size][] = [
  ["image/png", /^\x89PNG\r\n/, (bytes) => ({ width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) })],
  ["image/jpeg", /^\xff\xd8\xff/, jpegSize],
  ["image/gif", /^GIF8[79]a/, (bytes) => ({ width: bytes.readUInt16LE(6), height: bytes.readUInt16LE(8) })],
  ["image/webp", /^RIFF.{4}WEBP/s, webpSize],
  ["image/heic", /^.{4}ftyphei[cx]/s],
  ["image/avif", /^.{4}ftypavi[fs]/s],
  ["image/tiff", /^(II\*\0|MM\0\*)/],
  ["image/bmp", /^BM.{4}\0{4}/s],
  ["image/svg+xml", /^\s*<(svg|\?xml)/],
  ["application/pdf", /^%PDF-/],
];

/** The type and size that an image's first bytes declare, without decoding it; null for bytes of no known format. */
export function imageHeader(data: Uint8Array): { mime: string; size: Size } | null {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  const start = bytes.toString("latin1", 0, 16);
  const [mime, , readSize] = FORMATS.find(([, magic]) => magic.test(start)) ?? [];
  if (mime === undefined) return null;
  try {
    return { mime, size: readSize?.(bytes) ?? null };
  } catch {
    // The header is cut short.
    return { mime, size: null };
  }
}

function jpegSize(bytes: Buffer): Size {
  for (let at = 2; bytes[at] === 0xff;) {
    const marker = bytes[at + 1];
    const startsFrame = marker >= 0xc0 && marker <= 0xcf && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (startsFrame) return { width: bytes.readUInt16BE(at + 7), height: bytes.readUInt16BE(at + 5) };
    at += marker === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
  return null;
}

function webpSize(bytes: Buffer): Size {
  const chunk = bytes.toString("latin1", 12, 16);
  if (chunk === "VP8X") return { width: bytes.readUIntLE(24, 3) + 1, height: bytes.readUIntLE(27, 3) + 1 };
  if (chunk === "VP8 ") return { width: bytes.readUInt16LE(26) & 0x3fff, height: bytes.readUInt16LE(28) & 0x3fff };
  const bits = bytes.readUInt32LE(21);
  return { width: (bits & 0x3fff) + 1, height: ((bits >>> 14) & 0x3fff) + 1 };
}
