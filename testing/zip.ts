import { Buffer } from "node:buffer";
import { crc32, deflateRawSync } from "node:zlib";

/** A zip archive of `{name: bytes}`. */
export function zip(members, { deflate = true } = {}) {
  const [locals, directory] = [[], []];
  let offset = 0;
  for (const [path, bytes] of Object.entries(members)) {
    const [name, stored] = [Buffer.from(path), deflate ? deflateRawSync(bytes, { level: 1 }) : bytes];
    const facts = [
      u16(20, 0, deflate ? 8 : 0, 0, 33),
      u32(crc32(bytes), stored.length, bytes.length),
      u16(name.length, 0),
    ];
    locals.push(Buffer.concat([u32(0x04034b50), ...facts, name, stored]));
    directory.push(Buffer.concat([u32(0x02014b50), u16(20), ...facts, u16(0, 0, 0), u32(0, offset), name]));
    offset += locals.at(-1).length;
  }
  const listing = Buffer.concat(directory);
  const end = [u32(0x06054b50), u16(0, 0, locals.length, locals.length), u32(listing.length, offset), u16(0)];
  return Buffer.concat([...locals, listing, ...end]);
}

const u16 = (...values) => Buffer.from(new Uint16Array(values).buffer);
const u32 = (...values) => Buffer.from(new Uint32Array(values).buffer);
