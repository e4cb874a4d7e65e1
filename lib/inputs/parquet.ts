import { Buffer } from "node:buffer";
import { type FileHandle, open } from "node:fs/promises";
import type { AsyncBuffer, Compressors, FileMetaData } from "hyparquet";
import { z } from "zod";
import { reasonOf, ValidationError } from "../base/errors.ts";
import { parseJsonItem } from "../base/json-lines.ts";
import { collectGarbage } from "../packaging/collect-garbage.ts";

/** A row group is decoded whole, which takes about twice its size in memory. */
const MAX_GROUP_BYTES = 2000 * 2 ** 20;
const LARGE_GROUP_BYTES = 32 * 2 ** 20;
const LFS_POINTER = "version https://git-lfs";

/** Yields the rows of a parquet file, keeping binary values as bytes. Throws a ValidationError if it is unreadable. */
export async function* parquetRows(path: string): AsyncGenerator<Record<string, unknown>> {
  const [{ parquetMetadataAsync, parquetReadObjects }, { compressors: codecs }] = await Promise.all([
    import("hyparquet"),
    import("hyparquet-compressors"),
  ]);
  const compressors: Compressors = {
    ...codecs,
    // hyparquet's built-in Snappy avoids the extra copy of each page that hyparquet-compressors makes.
    SNAPPY: undefined,
    // hyparquet-compressors fails on the empty page of an all-null column.
    LZ4: (input, length) => length === 0 ? new Uint8Array() : codecs.LZ4!(input, length),
    LZ4_RAW: (input, length) => length === 0 ? new Uint8Array() : codecs.LZ4_RAW!(input, length),
  };
  let handle: FileHandle | undefined;
  try {
    handle = await open(path);
    const file = await openBuffer(handle);
    if (Buffer.from(await file.slice(0, LFS_POINTER.length)).toString() === LFS_POINTER) {
      throw new Error("it is a Git LFS pointer, not the data itself. Run `git lfs pull`");
    }
    const metadata = await parquetMetadataAsync(file);
    if (metadata.row_groups.some((group) => group.total_byte_size > MAX_GROUP_BYTES)) {
      throw new Error(
        `it has a row group over the limit of ${MAX_GROUP_BYTES / 2 ** 20} MB. ` +
          "Save it with smaller groups, for example with pandas' to_parquet(path, row_group_size=100)",
      );
    }
    const index = pandasIndex(metadata);
    let rowStart = 0;
    for (const { num_rows, total_byte_size } of metadata.row_groups) {
      const rowEnd = rowStart + Number(num_rows);
      const rows = await parquetReadObjects({ file, metadata, compressors, utf8: false, rowStart, rowEnd });
      yield* index
        ? rows.map((row, i) => ({ ...row, __index_level_0__: index.start + index.step * (rowStart + i) }))
        : rows;
      rowStart = rowEnd;
      if (total_byte_size > LARGE_GROUP_BYTES) collectGarbage();
    }
  } catch (cause) {
    throw new ValidationError(`cannot read ${path}: ${reasonOf(cause)}`, { cause });
  } finally {
    await handle?.close();
  }
}

const pandasRange = z.object({ index_columns: z.tuple([z.object({ start: z.number(), step: z.number() })]) });

/** Reads the index of a sliced or reversed data frame, which pandas stores only in the file's metadata. */
function pandasIndex({ key_value_metadata }: FileMetaData): { start: number; step: number } | undefined {
  const json = key_value_metadata?.find(({ key }) => key === "pandas")?.value ?? "";
  const item = parseJsonItem("pandas", json, pandasRange);
  const [range] = item.error === undefined ? item.value.index_columns : [];
  return range && (range.start !== 0 || range.step !== 1) ? range : undefined;
}

/** Reads each range straight into its buffer. hyparquet's file reader makes two extra copies. */
async function openBuffer(handle: FileHandle): Promise<AsyncBuffer> {
  const { size } = await handle.stat();
  return {
    byteLength: size,
    async slice(start, end = size) {
      const bytes = new Uint8Array(Math.max(0, Math.min(end, size) - start));
      for (let filled = 0; filled < bytes.length;) {
        const { bytesRead } = await handle.read(bytes, filled, bytes.length - filled, start + filled);
        if (bytesRead === 0) throw new Error("it was truncated while being read");
        filled += bytesRead;
      }
      return bytes.buffer;
    },
  };
}
