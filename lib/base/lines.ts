import { Buffer } from "node:buffer";

export interface Line {
  /** Counted from 1. */
  number: number;
  /** Without the line feed; null for a line over the limit. */
  bytes: Buffer | null;
  /** False for a last line that no line feed ends. */
  ended: boolean;
}

const LINE_FEED = 10;

/** Splits a byte stream into lines as they arrive, holding no more than `maxBytes` of any one. */
export async function* splitLines(chunks: AsyncIterable<Uint8Array>, maxBytes: number): AsyncGenerator<Line> {
  for await (const batch of lineBatches(chunks, maxBytes)) yield* batch;
}

/** As {@link splitLines}, but with all the lines that a chunk ends at once, which spares a promise for each. */
export async function* lineBatches(chunks: AsyncIterable<Uint8Array>, maxBytes: number): AsyncGenerator<Line[]> {
  let parts: Buffer[] = [];
  let size = 0;
  let number = 0;
  const add = (part: Buffer) => (size += part.length) <= maxBytes ? parts.push(part) : parts = [];
  const take = (ended: boolean): Line => {
    const bytes = size > maxBytes ? null : parts.length === 1 ? parts[0] : Buffer.concat(parts);
    parts = [];
    size = 0;
    return { number: ++number, bytes, ended };
  };
  for await (const { buffer, byteOffset, length } of chunks) {
    const chunk = Buffer.from(buffer, byteOffset, length);
    const batch: Line[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(LINE_FEED, start)) >= 0; start = end + 1) {
      add(chunk.subarray(start, end));
      batch.push(take(true));
    }
    // A copy, since the source may fill the same memory again.
    if (start < length) add(Buffer.from(chunk.subarray(start)));
    yield batch;
  }
  if (size > 0) yield [take(false)];
}
