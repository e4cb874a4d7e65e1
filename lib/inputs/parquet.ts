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

/** The rows of a parquet file, a row group at a time. Binary values stay bytes. Throws a ValidationError if it can't be read. */
export async function* parquetRows(path: string): AsyncGenerator<Record<string, unknown>> {
  const [{ parquetMetadataAsync, parquetReadObjects }, { compressors: codecs }] = await Promise.all([
    import("hyparquet"),
    import("hyparquet-compressors"),
  ]);
  const compressors: Compressors = {
    ...codecs,
    // The parquet reader's own Snappy needs no second copy of a page, as the package's WebAssembly does.
    SNAPPY: undefined,
    // The package fails on the empty page of a column that is null throughout.
    LZ4: (input, length) => length === 0 ? new Uint8Array() : codecs.LZ4!(input, length),
    LZ4_RAW: (input, length) => length === 0 ? new Uint8Array() : codecs.LZ4_RAW!(input, length),
  };
  let handle: FileHandle | undefined;
  try {
    handle = await open(path);
    const file = await bufferOf(handle);
    if (Buffer.from(await file.slice(0, LFS_POINTER.length)).toString() === LFS_POINTER) {
      throw new Error("it is a Git LFS pointer, so the file itself was not downloaded. Run `git lfs pull`");
    }
    const metadata = await parquetMetadataAsync(file);
    if (metadata.row_groups.some((group) => group.total_byte_size > MAX_GROUP_BYTES)) {
      throw new Error(
        `it has a row group of over ${MAX_GROUP_BYTES / 2 ** 20} MB, which is the limit. ` +
          "Write it again with smaller groups, as with pandas' to_parquet(path, row_group_size=100)",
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

/** The index of a frame that was sliced or reversed, which pandas keeps only in the file's metadata. */
function pandasIndex({ key_value_metadata }: FileMetaData): { start: number; step: number } | undefined {
  const item = parseJsonItem(
    "pandas",
    key_value_metadata?.find(({ key }) => key === "pandas")?.value ?? "",
    pandasRange,
  );
  const [range] = item.error === undefined ? item.value.index_columns : [];
  return range && (range.start !== 0 || range.step !== 1) ? range : undefined;
}

/** Reads each range straight into its buffer. The package's own reader holds two more copies of it. */
async function bufferOf(handle: FileHandle): Promise<AsyncBuffer> {
  const { size } = await handle.stat();
  return {
    byteLength: size,
    async slice(start, end = size) {
      const bytes = new Uint8Array(Math.max(0, Math.min(end, size) - start));
      for (let filled = 0; filled < bytes.length;) {
        const { bytesRead } = await handle.read(bytes, filled, bytes.length - filled, start + filled);
        if (bytesRead === 0) throw new Error("it was cut short while it was being read");
        filled += bytesRead;
      }
      return bytes.buffer;
    },
  };
}
