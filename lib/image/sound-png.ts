import { Buffer } from "node:buffer";
import { promisify } from "node:util";
import zlib from "node:zlib";

const SIGNATURE = Buffer.from("\x89PNG\r\n\x1a\n", "latin1");
/** The number of channels of each colour type, apart from the palette's. */
const CHANNELS: Record<number, number | undefined> = { 0: 1, 2: 3, 4: 2, 6: 4 };
/** One header, the pixel data in one piece, and the end. Other chunks must be optional ones, named in lower case. */
const CHUNK_ORDER = /^IHDR([a-z][a-zA-Z][A-Z][a-zA-Z])*(IDAT)+([a-z][a-zA-Z][A-Z][a-zA-Z])*IEND$/;
const MAX_CHUNKS = 10_000;
const MAX_SIDE = 65_536;
const MAX_INFLATED_BYTES = 64e6;
const LAST_FILTER = 4;

const inflate = promisify(zlib.inflate);

/**
 * Returns true if the bytes are an ordinary 8-bit PNG whose checksums all match, and whose data inflates to exactly its
 * rows, each with a known filter. The rest of decoding cannot fail, and takes most of the time. False means only that
 * a decoder must decide.
 */
export async function isSoundPng(bytes: Uint8Array): Promise<boolean> {
  try {
    const chunks = readChunks(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    if (!chunks || !CHUNK_ORDER.test(chunks.map(({ type }) => type).join(""))) return false;
    const header = chunks[0].data;
    const [width, height] = [header.readUInt32BE(0), header.readUInt32BE(4)];
    const [depth, colourType, ...methods] = header.subarray(8);
    const channels = CHANNELS[colourType];
    // The three methods are those of compression, filtering and interlacing.
    if (depth !== 8 || !channels || methods.join() !== "0,0,0") return false;
    const rowBytes = 1 + width * channels;
    const size = rowBytes * height;
    if (Math.min(width, height) === 0 || Math.max(width, height) > MAX_SIDE || size > MAX_INFLATED_BYTES) return false;

    const compressed = Buffer.concat(chunks.filter(({ type }) => type === "IDAT").map(({ data }) => data));
    const rows = await inflate(compressed, { chunkSize: size + zlib.constants.Z_MIN_CHUNK, maxOutputLength: size });
    if (rows.length !== size) return false;
    for (let at = 0; at < size; at += rowBytes) if (rows[at] > LAST_FILTER) return false;
    return true;
  } catch {
    // The file ends in the middle of a chunk, or its data does not inflate.
    return false;
  }
}

/** Returns a PNG's chunks, or undefined if the signature or a checksum is wrong. Throws if the last is cut short. */
function readChunks(file: Buffer): { type: string; data: Buffer }[] | undefined {
  if (!SIGNATURE.equals(file.subarray(0, SIGNATURE.length))) return undefined;
  const chunks = [];
  for (let at = SIGNATURE.length; at < file.length;) {
    const end = at + 8 + file.readUInt32BE(at);
    if (file.readUInt32BE(end) !== zlib.crc32(file.subarray(at + 4, end))) return undefined;
    chunks.push({ type: file.toString("latin1", at + 4, at + 8), data: file.subarray(at + 8, end) });
    if (chunks.length > MAX_CHUNKS) return undefined;
    at = end + 4;
  }
  return chunks;
}
