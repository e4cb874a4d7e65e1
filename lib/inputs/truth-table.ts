import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { cacheDir } from "../base/cache-dir.ts";
import { ValidationError } from "../base/errors.ts";
import { writeAtomic } from "../base/files.ts";
import { groupBy } from "../base/group-by.ts";
import { parquetRows, rowId } from "../base/parquet.ts";
import { sha256 } from "../base/sha256.ts";
import { counted, nameSome } from "../base/text.ts";
import { formatOf } from "../image/formats.ts";
import { compareIds } from "../run/identity.ts";
import type { Truths } from "./truth-files.ts";

const USUAL_NAMES = /^(image|screenshot|img|png|html|text|code)$/i;

interface Index {
  column: string;
  rows: { id: string; file: string }[];
}

/**
 * The ground truths in parquet files: each row's image, with its HTML beside it, or else its HTML. They are unpacked into the cache, once for as
 * long as the files are unchanged, so that reports and later runs can read them as any others.
 */
export async function unpackParquet(files: string[], env: NodeJS.ProcessEnv): Promise<Truths> {
  const stamps = files.map((file) => {
    const { size, ctimeMs, ino } = statSync(file);
    return [resolve(file), size, ctimeMs, ino];
  });
  const folder = join(cacheDir(env), "data-sets", sha256(JSON.stringify(stamps)).slice(0, 16));
  const path = join(folder, "index.json");
  let index: Index | undefined = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
  if (!index?.rows.every(({ file }) => existsSync(join(folder, file)))) {
    index = await unpack(files, folder);
    await writeAtomic(path, JSON.stringify(index));
  }
  const { column, rows } = index;
  return {
    truths: rows.map(({ id, file }) => ({ id, path: join(folder, file) })).sort((a, b) => compareIds(a.id, b.id)),
    rows: rows.map(({ id }) => id),
    caveats: [],
    notices: [`Using the column ${column} of ${counted(rows.length, "row")} as the ground truths`],
  };
}

async function unpack(files: string[], folder: string): Promise<Index> {
  const rows: Index["rows"] = [];
  let column: string | undefined;
  for await (const row of parquetRows(files)) {
    column ??= chooseColumn(row, files[0]);
    // An empty cell becomes an empty file, and so a sample that fails by name.
    const value = bytesOf(row[column]) ?? (typeof row[column] === "string" ? row[column] as string : new Uint8Array());
    const file = `${rows.length}.${typeof value === "string" ? "html" : formatOf(value) ?? "png"}`;
    await writeAtomic(join(folder, file), value);
    const pages = Object.keys(row).filter((name) => isPage(row[name]));
    const page = pages.find((name) => USUAL_NAMES.test(name)) ?? pages[0];
    if (page && page !== column) await writeAtomic(join(folder, `${rows.length}.html`), row[page] as string);
    rows.push({ id: rowId(row, rows.length), file });
  }
  if (column === undefined) throw new ValidationError(`${files[0]} has no rows`);
  const repeated = [...groupBy(rows, ({ id }) => id)].find(([, own]) => own.length > 1);
  if (repeated) throw new ValidationError(`${files[0]} has ${repeated[1].length} rows with the id ${repeated[0]}`);
  return { column, rows };
}

/** Binary, or the hub's struct of `bytes` and `path`. */
function bytesOf(value: unknown): Uint8Array | undefined {
  const bytes = typeof value === "object" && value !== null && "bytes" in value ? value.bytes : value;
  return bytes instanceof Uint8Array ? bytes : undefined;
}

function isPage(value: unknown): boolean {
  return typeof value === "string" && /^\s*</.test(value);
}

function chooseColumn(row: Record<string, unknown>, file: string): string {
  const named = (test: (value: unknown) => unknown) => Object.keys(row).filter((name) => test(row[name]));
  const images = named((value) => formatOf(bytesOf(value) ?? new Uint8Array()));
  const found = images.length > 0 ? images : named(isPage);
  const chosen = found.length > 1 ? found.filter((name) => USUAL_NAMES.test(name)) : found;
  if (chosen.length === 1) return chosen[0];
  throw new ValidationError(
    found.length > 0
      ? `${file} has several columns that could be the ground truth (${nameSome(found)}): keep one, or name it image`
      : `${file} has no column of images or HTML in its first row. Its columns are ${nameSome(Object.keys(row))}`,
  );
}
