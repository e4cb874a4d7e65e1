// The marks in the PNGs that uieval renders. They keep it from replacing a file that it did not make, and let it find
// the further images of an item, whose names could also be those of other items.
import { Buffer } from "node:buffer";
import { closeSync, existsSync, openSync, readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { listNames } from "../base/text.ts";

const PNG_HEADER_BYTES = 33;

function textChunk(keyword: string, text: string): Buffer {
  const chunk = Buffer.from(`\0\0\0\0tEXt${keyword}\0${text}\0\0\0\0`, "latin1");
  chunk.writeUInt32BE(chunk.length - 12);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

const MARK = textChunk("Software", "uieval");
const MARK_END = PNG_HEADER_BYTES + MARK.length;

/** Marks a PNG as written by uieval, and so as safe to overwrite. */
export function addMark(png: Uint8Array): Uint8Array {
  return Buffer.concat([png.subarray(0, PNG_HEADER_BYTES), MARK, png.subarray(PNG_HEADER_BYTES)]);
}

function isWrittenByUieval(png: Uint8Array): boolean {
  return MARK.equals(png.subarray(PNG_HEADER_BYTES, MARK_END));
}

/** An image that is not named after its item alone: one of a repeated id, or of another surface of an A2UI reply. */
export interface FurtherImage {
  kind: "repeat" | "surface";
  /** The `safeName` of the item. */
  of: string;
}

/** Records in a marked PNG that it is a further image of an item. */
export function markAsFurther(png: Uint8Array, { kind, of }: FurtherImage): Uint8Array {
  const chunk = textChunk("Comment", `${kind} of ${Buffer.from(of).toString("hex")}`);
  return Buffer.concat([png.subarray(0, MARK_END), chunk, png.subarray(MARK_END)]);
}

/** Reads what {@link markAsFurther} recorded. Returns undefined for any other file. */
export function readFurtherMark(path: string): FurtherImage | undefined {
  const head = readHead(path);
  if (!isWrittenByUieval(head)) return;
  const chunk = head.toString("latin1", MARK_END + 4, MARK_END + 8 + head.readUInt32BE(MARK_END));
  const [, kind, hex] = /^tEXtComment\0(repeat|surface) of (\w+)$/.exec(chunk) ?? [];
  return kind ? { kind: kind as FurtherImage["kind"], of: Buffer.from(hex, "hex").toString() } : undefined;
}

/** Finds the further images in a folder, and returns their paths by the `safeName` of their item. */
export function furtherImagesIn(folder: string): Map<string | undefined, string[]> {
  const paths = readdirSync(folder).filter((name) => name.endsWith(".png")).map((name) => join(folder, name));
  const byItem = groupBy(paths, (path) => readFurtherMark(path)?.of);
  byItem.delete(undefined);
  return byItem;
}

/** Throws a ValidationError if any of these files, given by their paths in the folder `out`, is not uieval's. */
export function refuseForeignFiles(out: string, files: readonly string[]): void {
  const conflicts = files.filter((file) => isForeignFile(join(out, file)));
  if (conflicts.length === 0) return;
  throw new ValidationError(
    `--out ${out}: would replace ${listNames(conflicts, 5)}, which uieval did not make. Choose another folder`,
  );
}

/** Returns the reason why an image may not be written at the path, or undefined if it may. */
export function foreignFileError(path: string): string | undefined {
  return isForeignFile(path) ? `would replace ${path}, which uieval did not make` : undefined;
}

function isForeignFile(path: string): boolean {
  return existsSync(path) && !isWrittenByUieval(readHead(path));
}

/** Reads enough of a file to hold both marks. What cannot be read is left as zeros. */
function readHead(path: string): Buffer {
  const head = Buffer.alloc(1024);
  try {
    const file = openSync(path, "r");
    try {
      readSync(file, head);
    } finally {
      closeSync(file);
    }
  } catch { /* A folder or an unreadable file has no marks. */ }
  return head;
}
