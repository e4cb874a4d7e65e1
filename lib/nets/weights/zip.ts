import { bytesAt, type ByteSource, viewAt } from "./byte-source.ts";

/** The position of a member's bytes in its archive. */
export interface ZipEntry {
  start: number;
  /** The stored length, after any compression. */
  length: number;
  deflated: boolean;
}

const END_SIGNATURE = 0x06054b50;
const ENTRY_SIGNATURE = 0x02014b50;
const END_LENGTH = 22;
const ENTRY_LENGTH = 46;
const LOCAL_LENGTH = 30;
const MAX_COMMENT_LENGTH = 0xffff;

/** Lists the members of a zip archive by name. The archive must be under 4 GB. */
export function zipEntries(source: ByteSource): Map<string, ZipEntry> {
  const entries = new Map<string, ZipEntry>();
  let { at, count } = findDirectory(source);
  while (count-- > 0) {
    const entry = viewAt(source, at, ENTRY_LENGTH);
    if (entry.getUint32(0, true) !== ENTRY_SIGNATURE) throw new Error("the zip archive's directory is damaged");
    const nameLength = entry.getUint16(28, true);
    const localAt = entry.getUint32(42, true);
    const local = viewAt(source, localAt, LOCAL_LENGTH);
    entries.set(new TextDecoder().decode(bytesAt(source, at + ENTRY_LENGTH, nameLength)), {
      start: localAt + LOCAL_LENGTH + local.getUint16(26, true) + local.getUint16(28, true),
      length: entry.getUint32(20, true),
      deflated: entry.getUint16(10, true) !== 0,
    });
    at += ENTRY_LENGTH + nameLength + entry.getUint16(30, true) + entry.getUint16(32, true);
  }
  return entries;
}

function findDirectory(source: ByteSource): { at: number; count: number } {
  const length = Math.min(source.length, END_LENGTH + MAX_COMMENT_LENGTH);
  const tail = viewAt(source, source.length - length, length);
  for (let at = length - END_LENGTH; at >= 0; at--) {
    if (tail.getUint32(at, true) !== END_SIGNATURE) continue;
    return { at: tail.getUint32(at + 16, true), count: tail.getUint16(at + 10, true) };
  }
  throw new Error("it is not a whole zip archive");
}
