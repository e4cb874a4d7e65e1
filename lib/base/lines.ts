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
  let parts: Uint8Array[] = [];
  let size = 0;
  let number = 0;
  const add = (part: Uint8Array) => (size += part.length) <= maxBytes ? parts.push(part) : parts = [];
  const take = (ended: boolean): Line => {
    const line = { number: ++number, bytes: size <= maxBytes ? Buffer.concat(parts) : null, ended };
    [parts, size] = [[], 0];
    return line;
  };
  for await (const chunk of chunks) {
    let start = 0;
    for (let end; (end = chunk.indexOf(LINE_FEED, start)) >= 0; start = end + 1) {
      add(chunk.subarray(start, end));
      yield take(true);
    }
    add(chunk.subarray(start));
  }
  if (size > 0) yield take(false);
}
