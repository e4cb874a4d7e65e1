// The fields that a folder of ground truths keeps beside its images.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { readText } from "../base/input.ts";
import { parseJsonItem, userId } from "../base/json-lines.ts";
import { cellsOf, type FullCell } from "./cells.ts";
import { finderOf } from "./keys.ts";
import type { Truth } from "./sample.ts";
import { type Column, readTable, rowsOf, withoutContent } from "./table.ts";

export const METADATA = "metadata.json";
/** As the `datasets` library's image folders have them, with each image's name in `file_name`. */
const METADATA_TABLES = ["metadata.jsonl", "metadata.csv"];

export interface MetadataRow {
  where: string;
  value: Record<string, unknown> & { id: string };
}

const fields = z.looseObject({ id: userId.optional() });
const metadata = z.union([z.array(z.looseObject({ id: userId })), fields]);

/** A sample's own `metadata.json`, or a whole set's: a list of samples, or an object with one for each id. */
export async function metadataRows(where: string): Promise<MetadataRow[]> {
  const item = parseJsonItem(where, await readText(where), metadata);
  if (item.error !== undefined) throw new ValidationError(`${where}: ${item.error}`);
  if (Array.isArray(item.value)) return item.value.map((value) => ({ where, value }));
  const byId = z.record(z.string(), fields).safeParse(item.value).data;
  if (byId && !("eval" in byId) && !("viewport" in byId)) {
    return Object.entries(byId).map(([id, own]) => ({ where, value: { ...own, id } }));
  }
  // `eval` is the Python tool's cache.
  const { eval: _, ...own } = item.value;
  const folder = basename(dirname(resolve(where)));
  return [{ where, value: { ...own, id: own.id === undefined || folder.includes(own.id) ? folder : own.id } }];
}

/** The metadata of a folder's ground truths, with a row for each. A file that can't be read is named in `caveats`. */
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
  const rowFinder = () => {
    const names = truths.map(({ path }, row) => basename(folders[row] === root ? path : folders[row]));
    const [byName, byId] = [names, truths.map(({ id }) => id)].map((values) =>
      finderOf({ name: "", role: "id", values })
    );
    return (name: string) => byName(name) ?? byId(name) ?? byName(dirname(name));
  };

  const shared = join(gtDir, METADATA);
  await attempt(shared, async () => {
    const rowOf = rowFinder();
    for (const { value } of await metadataRows(shared)) add(rowOf(value.id), cellsOf(value));
  });
  for (const file of METADATA_TABLES.map((name) => join(gtDir, name))) {
    await attempt(file, async () => {
      const rowOf = rowFinder();
      for await (const row of rowsOf([file])) {
        if (row.error !== undefined) throw new ValidationError(`${row.where}: ${row.error}`);
        add(rowOf(`${(row.cells.get("file_name") ?? row.cells.get("id"))?.value}`), row.cells);
      }
    });
  }
  for (const [row, folder] of folders.entries()) {
    const file = join(folder, METADATA);
    if (folder !== root) await attempt(file, async () => add(row, cellsOf((await metadataRows(file))[0]?.value ?? {})));
  }

  const all = rows.length > 0 ? truths.map((_, row) => ({ where: gtDir, cells: rows[row] ?? new Map() })) : [];
  const { columns } = await readTable({ path: gtDir, files: [] }, withoutContent, all);
  const more = problems.length > 1 ? `, and ${problems.length - 1} more` : "";
  return {
    columns,
    caveats: problems.length > 0
      ? [`Metadata that can't be read gives no fields or window: ${problems[0]}${more}`]
      : [],
  };
}
