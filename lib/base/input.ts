import { Buffer } from "node:buffer";
import { createReadStream } from "node:fs";
import process from "node:process";
import { reasonOf, ValidationError } from "./errors.ts";

export const MAX_TEXT_BYTES = 256 * 2 ** 20;
const CHUNK_BYTES = 2 ** 19;

/** Returns the name that messages use for an input path. The path `-` means stdin. */
export function inputName(path: string): string {
  return path === "-" ? "stdin" : path;
}

export interface InputOptions {
  /** Keep a UTF-8 byte order mark. Use this for a file that is passed on byte for byte. */
  verbatim?: boolean;
}

/** Streams a user's file as UTF-8 without a byte order mark. UTF-16, which Windows tools write, is converted. */
export async function* inputBytes(path: string, { verbatim }: InputOptions = {}): AsyncGenerator<Uint8Array> {
  let utf16: TextDecoder | undefined;
  let isFirstChunk = true;
  try {
    const stream = path === "-" ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      const mark = isFirstChunk ? chunk.toString("hex", 0, 3) : "";
      if (isFirstChunk) utf16 = utf16Decoder(chunk);
      isFirstChunk = false;
      if (utf16) yield Buffer.from(utf16.decode(chunk, { stream: true }));
      else yield mark === "efbbbf" && !verbatim ? chunk.subarray(3) : chunk;
    }
  } catch (cause) {
    throw new ValidationError(`cannot read ${inputName(path)}: ${reasonOf(cause)}`, { cause });
  }
}

const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Decodes UTF-8. Returns null for invalid bytes, so that another encoding is never silently misread. */
export function decodeUtf8(bytes: Uint8Array): string | null {
  try {
    return UTF8.decode(bytes);
  } catch {
    return null;
  }
}

/** Reads a user's whole text file, keeping its line endings. Pass `bytes` if the file is already open. */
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
  /** The line number, starting at 1. */
  number: number;
  /** The line without its line feed, or null if the line is over the size limit. */
  bytes: Buffer | null;
  /** False for a last line that has no line feed. */
  ended: boolean;
}

const LINE_FEED = 10;

/** Splits a byte stream into lines as they arrive, buffering at most `maxBytes` of any line. */
export async function* splitLines(chunks: AsyncIterable<Uint8Array>, maxBytes: number): AsyncGenerator<Line> {
  for await (const batch of lineBatches(chunks, maxBytes)) yield* batch;
}

/** Like {@link splitLines}, but yields all the complete lines of a chunk together, to avoid a promise per line. */
export async function* lineBatches(chunks: AsyncIterable<Uint8Array>, maxBytes: number): AsyncGenerator<Line[]> {
  let parts: Buffer[] = [];
  let size = 0;
  let number = 0;
  const add = (part: Buffer) => (size += part.length) <= maxBytes ? parts.push(part) : parts = [];
  const take = (ended: boolean): Line => {
    const bytes = parts.length === 1 ? parts[0] : Buffer.concat(parts);
    const line = { number: ++number, bytes: size > maxBytes ? null : bytes, ended };
    parts = [];
    size = 0;
    return line;
  };
  for await (const { buffer, byteOffset, length } of chunks) {
    const chunk = Buffer.from(buffer, byteOffset, length);
    const batch: Line[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(LINE_FEED, start)) >= 0; start = end + 1) {
      add(chunk.subarray(start, end));
      batch.push(take(true));
    }
    // Copy the remainder, because the source may reuse its buffer.
    if (start < length) add(Buffer.from(chunk.subarray(start)));
    yield batch;
  }
  if (size > 0) yield [take(false)];
}

/** Returns a decoder if the bytes start with a UTF-16 byte order mark, which Windows tools write. */
export function utf16Decoder([first, second]: Uint8Array): TextDecoder | undefined {
  if (first === 0xff && second === 0xfe) return new TextDecoder("utf-16le");
  if (first === 0xfe && second === 0xff) return new TextDecoder("utf-16be");
}
