// Reads the metadata files that a folder of ground truths keeps beside its images.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { readText } from "../base/input.ts";
import { parseJsonItem, userId } from "../base/json-lines.ts";
import { flattenRow, type FullCell } from "./cells.ts";
import { rowFinder } from "./keys.ts";
import { listNote } from "./listing.ts";
import type { Truth } from "./sample.ts";
import { type Column, readRows, readTable, withoutContent } from "./table.ts";

export const METADATA = "metadata.json";
/** The files of a Hugging Face image folder, which name each image in the column `file_name`. */
const METADATA_TABLES = ["metadata.jsonl", "metadata.csv"];

export interface MetadataRow {
  where: string;
  value: Record<string, unknown> & { id: string };
}

const fields = z.looseObject({ id: userId.optional() });
const metadata = z.union([z.array(z.looseObject({ id: userId })), fields]);

/** Reads a `metadata.json`: the fields of one sample, a list of samples, or an object keyed by id. */
export async function metadataRows(where: string): Promise<MetadataRow[]> {
  const item = parseJsonItem(where, await readText(where), metadata);
  if (item.error !== undefined) throw new ValidationError(`${where}: ${item.error}`);
  if (Array.isArray(item.value)) return item.value.map((value) => ({ where, value }));
  const byId = z.record(z.string(), fields).safeParse(item.value).data;
  if (byId && !("eval" in byId) && !("viewport" in byId)) {
    return Object.entries(byId).map(([id, sampleFields]) => ({ where, value: { ...sampleFields, id } }));
  }
  // widget2code-bench caches its features under `eval`.
  const { eval: _, ...sampleFields } = item.value;
  const folder = basename(dirname(resolve(where)));
  return [{
    where,
    value: {
      ...sampleFields,
      id: sampleFields.id === undefined || folder.includes(sampleFields.id) ? folder : sampleFields.id,
    },
  }];
}

/** Reads a folder's metadata as columns, with a row for each ground truth. Unreadable files are named in `caveats`. */
export async function readMetadata(
  gtDir: string,
  truths: readonly Truth[],
): Promise<{ columns: Column[]; caveats: string[] }> {
  const rows: Map<string, FullCell>[] = [];
  const problems: string[] = [];
  const attempt = async (file: string, read: () => Promise<void>) => {
    try {
      if (existsSync(file)) await read();
    } catch (error) {
      if (!(error instanceof ValidationError)) throw error;
      problems.push(error.message);
    }
  };
  const add = (row: number | undefined, cells: Map<string, FullCell>) => {
    if (row !== undefined) rows[row] = new Map([...rows[row] ?? [], ...cells]);
  };
  const root = resolve(gtDir);
  const folders = truths.map(({ path }) => dirname(resolve(path)));
  const names = truths.map(({ path }, row) => basename(folders[row] === root ? path : folders[row]));
  const byName = rowFinder({ values: names });
  const byId = rowFinder({ values: truths.map(({ id }) => id) });
  const findRow = (name: string) => byName(name) ?? byId(name) ?? byName(dirname(name));

  const shared = join(gtDir, METADATA);
  await attempt(shared, async () => {
    for (const { value } of await metadataRows(shared)) add(findRow(value.id), flattenRow(value));
  });
  for (const file of METADATA_TABLES.map((name) => join(gtDir, name))) {
    await attempt(file, async () => {
      for await (const row of readRows([file])) {
        if (row.error !== undefined) throw new ValidationError(`${row.where}: ${row.error}`);
        add(findRow(`${(row.cells.get("file_name") ?? row.cells.get("id"))?.value}`), row.cells);
      }
    });
  }
  for (const [row, folder] of folders.entries()) {
    const file = join(folder, METADATA);
    if (folder !== root) {
      await attempt(file, async () => add(row, flattenRow((await metadataRows(file))[0]?.value ?? {})));
    }
  }

  const all = rows.length > 0 ? truths.map((_, row) => ({ where: gtDir, cells: rows[row] ?? new Map() })) : [];
  const { columns } = await readTable({ path: gtDir, files: [] }, withoutContent, all);
  return { columns, caveats: listNote("Ignored unreadable metadata, including any viewport in it", problems, 1) };
}
