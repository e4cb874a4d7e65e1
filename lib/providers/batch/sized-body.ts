import { Buffer } from "node:buffer";

/** A request's body and the headers that describe it, as the SDKs take them. */
export interface SizedBody {
  body: AsyncIterable<Uint8Array>;
  headers: Record<string, string>;
}

/**
 * Measures a text that is too large to hold, and gives a function that streams it afresh for each try. Without a length
 * it would be sent in chunks, which plain servers and some gateways refuse or read as empty.
 */
export async function sizedBody(
  type: string,
  pieces: () => AsyncIterable<string>,
  signal: AbortSignal,
): Promise<() => SizedBody> {
  let length = 0;
  for await (const piece of pieces()) {
    signal.throwIfAborted();
    length += Buffer.byteLength(piece);
  }
  async function* bytes() {
    for await (const piece of pieces()) yield Buffer.from(piece);
  }
  return () => ({ body: bytes(), headers: { "content-type": type, "content-length": String(length) } });
}
