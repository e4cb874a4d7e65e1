import { Buffer } from "node:buffer";
import { createReadStream } from "node:fs";
import process from "node:process";
import { reasonOf, ValidationError } from "./errors.ts";

export const MAX_TEXT_BYTES = 256 * 2 ** 20;
const CHUNK_BYTES = 2 ** 19;

/** How messages name a user's file; `-` is stdin. */
export function inputName(path: string): string {
  return path === "-" ? "stdin" : path;
}

export interface InputOptions {
  /** Keeps a UTF-8 byte order mark, for a file that is passed on byte for byte. */
  verbatim?: boolean;
}

/** Streams a user's file as UTF-8 without a byte order mark; UTF-16, as Windows saves it, is converted. */
export async function* inputBytes(path: string, { verbatim }: InputOptions = {}): AsyncGenerator<Uint8Array> {
  let utf16: TextDecoder | undefined;
  let first = true;
  try {
    for await (
      const chunk
        of (path === "-" ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES })) as AsyncIterable<
          Buffer
        >
    ) {
      const mark = first ? chunk.toString("hex", 0, 3) : "";
      first = false;
      if (mark.startsWith("fffe")) utf16 = new TextDecoder("utf-16le");
      if (mark.startsWith("feff")) utf16 = new TextDecoder("utf-16be");
      if (utf16) yield Buffer.from(utf16.decode(chunk, { stream: true }));
      else yield mark === "efbbbf" && !verbatim ? chunk.subarray(3) : chunk;
    }
  } catch (cause) {
    throw new ValidationError(`cannot read ${inputName(path)}: ${reasonOf(cause)}`, { cause });
  }
}

const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Decodes UTF-8; null if the bytes are in another encoding, which would be misread silently. */
export function decodeUtf8(bytes: Uint8Array): string | null {
  try {
    return UTF8.decode(bytes);
  } catch {
    return null;
  }
}

/** Reads a user's text file whole. Line endings stay as they are. `bytes` are its own, if it is open already. */
export async function readText(
  path: string,
  options: InputOptions & { bytes?: AsyncIterable<Uint8Array> } = {},
): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of options.bytes ?? inputBytes(path, options)) {
    if ((size += chunk.length) > MAX_TEXT_BYTES) {
      throw new ValidationError(`${inputName(path)} is over the limit of ${MAX_TEXT_BYTES / 2 ** 20} MB`);
    }
    chunks.push(chunk);
  }
  const text = decodeUtf8(Buffer.concat(chunks));
  if (text === null) throw new ValidationError(`${inputName(path)} is not UTF-8: save it again as UTF-8`);
  return text;
}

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
