import { closeSync, fstatSync, openSync, readSync } from "node:fs";

/** Bytes that can be read anywhere without being held whole. A `Uint8Array` is one. */
export interface ByteSource {
  readonly length: number;
  subarray(start: number, end: number): Uint8Array;
}

/** Exactly `length` bytes from `start`. Throws if the source ends sooner. */
export function bytesAt(source: ByteSource, start: number, length: number): Uint8Array {
  const inside = Number.isSafeInteger(start + length) && start >= 0 && length >= 0 && start + length <= source.length;
  if (!inside) throw new Error("the file is cut short");
  return source.subarray(start, start + length);
}

/** {@link bytesAt}, for reading numbers. */
export function viewAt(source: ByteSource, start: number, length: number): DataView {
  const bytes = bytesAt(source, start, length);
  return new DataView(bytes.buffer, bytes.byteOffset, length);
}

/** `count` little-endian floats from `start`: a view where they are aligned, else a copy. */
export function floatsAt(source: ByteSource, start: number, count: number): Float32Array {
  const bytes = bytesAt(source, start, count * 4);
  const aligned = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
  return new Float32Array(aligned.buffer, aligned.byteOffset, count);
}

/** An open file as a source. Each read fills a buffer of its own, so it is aligned and can be freed alone. */
export function fileSource(fd: number): ByteSource {
  return {
    length: fstatSync(fd).size,
    subarray(start, end) {
      const bytes = new Uint8Array(end - start);
      for (let filled = 0; filled < bytes.length;) {
        const count = readSync(fd, bytes, filled, bytes.length - filled, start + filled);
        if (count === 0) throw new Error("the file is cut short");
        filled += count;
      }
      return bytes;
    },
  };
}

/** Lends the file at `path` to `use`. */
export function withFile<T>(path: string, use: (source: ByteSource) => T): T {
  const fd = openSync(path, "r");
  try {
    return use(fileSource(fd));
  } finally {
    closeSync(fd);
  }
}
