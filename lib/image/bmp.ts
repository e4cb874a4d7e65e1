import { Buffer } from "node:buffer";
import type { Size } from "./raster.ts";

const [RLE8, RLE4, BIT_FIELDS] = [1, 2, 3];
/** The red, green and blue masks by bit depth, for a file that specifies none. */
const DEFAULT_MASKS: Record<number, number[]> = {
  16: [0x7c00, 0x3e0, 0x1f],
  24: [0xff0000, 0xff00, 0xff],
  32: [0xff0000, 0xff00, 0xff],
};

export function isBmp(bytes: Uint8Array): boolean {
  return bytes.length >= 26 && bytes[0] === 0x42 && bytes[1] === 0x4d &&
    [12, 40, 52, 56, 64, 108, 124].includes(bytes[14]);
}

/** Reads a BMP's header. The returned `decode` gives the same RGBA as Pillow. Both throw if the file is damaged. */
export function openBmp(bytes: Uint8Array): Size & { decode(): Uint8Array } {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const [start, headerSize] = [file.readUInt32LE(10), file.readUInt32LE(14)];
  const isOs2 = headerSize === 12;
  const [width, signedHeight, bits, compression] = isOs2
    ? [file.readUInt16LE(18), file.readUInt16LE(20), file.readUInt16LE(24), 0]
    : [file.readInt32LE(18), file.readInt32LE(22), file.readUInt16LE(28), file.readUInt32LE(30)];
  const height = Math.abs(signedHeight);
  const depths = [[1, 4, 8, 16, 24, 32], [8], [4], [16, 24, 32]][compression];
  if (width <= 0 || height === 0 || !depths?.includes(bits)) {
    throw new Error(`a BMP of ${bits} bits and compression ${compression}`);
  }

  function decode(): Uint8Array {
    const stride = Math.ceil(width * bits / 32) * 4;
    const runs = compression === RLE8 || compression === RLE4
      ? expandRuns(file.subarray(start), width, height, bits)
      : null;
    if (!runs && start + stride * (height - 1) + Math.ceil(width * bits / 8) > file.length) {
      throw new Error("it is cut short");
    }
    const colours = !isOs2 && file.readUInt32LE(46) || 2 ** bits;
    const masks = compression === BIT_FIELDS
      ? [54, 58, 62, 66].slice(0, headerSize >= 56 && bits === 32 ? 4 : 3).map((at) => file.readUInt32LE(at)).filter(
        Boolean,
      )
      : DEFAULT_MASKS[bits];
    const fields = masks?.map((mask) => ({ mask, unit: (mask & -mask) >>> 0 }));
    const rgba = new Uint8Array(width * height * 4).fill(255);
    for (let y = 0, to = 0; y < height; y++) {
      const row = signedHeight < 0 ? y : height - 1 - y;
      for (let x = 0; x < width; x++, to += 4) {
        const at = start + row * stride + (x * bits >> 3);
        if (bits > 8) {
          const pixel = file.readUIntLE(at, bits / 8);
          fields.forEach(({ mask, unit }, c) => rgba[to + c] = ((pixel & mask) >>> 0) / unit * 255 / (mask / unit));
        } else {
          const index = runs ? runs[row * width + x] : file[at] >> (8 - bits - x * bits % 8) & 2 ** bits - 1;
          const entry = 14 + headerSize + index * (isOs2 ? 3 : 4);
          for (let c = 0; c < 3; c++) rgba[to + c] = index < colours ? file[entry + 2 - c] : 0;
        }
      }
    }
    return rgba;
  }
  return { width, height, decode };
}

/** Decodes run-length encoded rows to palette indices. Skipped pixels get index 0. */
function expandRuns(data: Buffer, width: number, height: number, bits: number): Uint8Array {
  const indices = new Uint8Array(width * height);
  const indexIn = (byte: number, i: number) => bits === 8 ? byte : i % 2 ? byte & 15 : byte >> 4;
  for (let at = 0, x = 0, y = 0; y < height && !(y === height - 1 && x >= width);) {
    const [count, value] = [data.readUInt8(at++), data.readUInt8(at++)];
    const put = (index: number) => x < width && (indices[y * width + x++] = index);
    if (count > 0) { for (let i = 0; i < count; i++) put(indexIn(value, i)); }
    else if (value === 0) [x, y] = [0, y + 1];
    else if (value === 1) break;
    else if (value === 2) [x, y] = [x + data.readUInt8(at++), y + data.readUInt8(at++)];
    else {
      for (let i = 0; i < value; i++) put(indexIn(data.readUInt8(at + (i * bits >> 3)), i));
      at += Math.ceil(value * bits / 16) * 2;
    }
  }
  return indices;
}
