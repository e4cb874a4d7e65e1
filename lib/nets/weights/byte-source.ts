import { closeSync, fstatSync, openSync, readSync } from "node:fs";

/** Random access to bytes that need not all be in memory. A `Uint8Array` satisfies this interface. */
export interface ByteSource {
  readonly length: number;
  subarray(start: number, end: number): Uint8Array;
}

/** Reads exactly `length` bytes at `start`. Throws if the source is too short. */
export function bytesAt(source: ByteSource, start: number, length: number): Uint8Array {
  const inside = Number.isSafeInteger(start + length) && start >= 0 && length >= 0 && start + length <= source.length;
  if (!inside) throw new Error("the file is truncated");
  return source.subarray(start, start + length);
}

/** Like {@link bytesAt}, but returns a DataView. */
export function viewAt(source: ByteSource, start: number, length: number): DataView {
  const bytes = bytesAt(source, start, length);
  return new DataView(bytes.buffer, bytes.byteOffset, length);
}

/** Reads `count` little-endian floats at `start`. Returns a view if they are aligned, and otherwise a copy. */
export function floatsAt(source: ByteSource, start: number, count: number): Float32Array {
  const bytes = bytesAt(source, start, count * 4);
  const aligned = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
  return new Float32Array(aligned.buffer, aligned.byteOffset, count);
}

/** Wraps an open file. Each read gets a new buffer, so it is aligned and can be freed separately. */
export function fileSource(fd: number): ByteSource {
  return {
    length: fstatSync(fd).size,
    subarray(start, end) {
      const bytes = new Uint8Array(end - start);
      for (let filled = 0; filled < bytes.length;) {
        const count = readSync(fd, bytes, filled, bytes.length - filled, start + filled);
        if (count === 0) throw new Error("the file is truncated");
        filled += count;
      }
      return bytes;
    },
  };
}

/** Opens a file, passes it to `use`, and closes it. */
export function withFile<T>(path: string, use: (source: ByteSource) => T): T {
  const fd = openSync(path, "r");
  try {
    return use(fileSource(fd));
  } finally {
    closeSync(fd);
  }
}
