// Extracts a table's images and pages into files in the cache, so that scorers and reports can read them by path.
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { cacheDir, temporaryCacheDir } from "../base/cache-dir.ts";
import { removeFile, sweepDrafts, writeAtomic } from "../base/files.ts";
import { resolveListedPath } from "../base/json-lines.ts";
import { sha256 } from "../base/sha256.ts";
import { VERSION } from "../base/version.ts";
import { detectImageFormat } from "../image/formats.ts";
import { type Cell, type FullCell, hashContent } from "./cells.ts";
import { readTable, type Table, withoutContent } from "./table.ts";
import type { TableFiles } from "./table-files.ts";

export interface UnpackedCell extends Cell {
  /** The name of the extracted file, which is the hash of its content. */
  file?: string;
}

export interface UnpackedTable extends Table<UnpackedCell> {
  folder: string;
}

const INDEX = "columns.json";
const UNPACKED_FILE = /^[\da-f]{32}\.\w+$/;

/** Reads a table, and extracts it into a cache folder unless that is up to date. */
export async function unpackTable(source: TableFiles, env?: NodeJS.ProcessEnv): Promise<UnpackedTable> {
  const paths = source.files.map((file) => fs.realpathSync(file));
  const name = join("data-sets", sha256(JSON.stringify(paths)).slice(0, 16));
  const stats = paths.map((path) => fs.statSync(path)).map(({ size, ctimeMs, ino }) => [size, ctimeMs, ino]);
  const stamp = JSON.stringify([VERSION, stats]);

  let folder = join(cacheDir(env), name);
  let table = readIndex(folder, stamp);
  if (!table && !isWritable(folder)) {
    folder = join(temporaryCacheDir(), name);
    table = readIndex(folder, stamp);
  }
  if (table) return { ...source, ...table, folder };

  const { rowCount, columns } = await readTable(source, (cell) => unpackCell(cell, folder));
  await writeAtomic(join(folder, INDEX), `${stamp}\n${JSON.stringify({ rowCount, columns })}`);
  const current = new Set(extractedFiles({ columns }));
  for (const file of fs.readdirSync(folder)) {
    if (UNPACKED_FILE.test(file) && !current.has(file)) await removeFile(join(folder, file));
  }
  await sweepDrafts(folder);
  return { ...source, rowCount, columns, folder };
}

/** Returns the file that a cell was extracted to, or that the cell names. Other cells give undefined. */
export function cellFile(table: Table & { folder?: string }, cell?: UnpackedCell | null): string | undefined {
  if (cell?.file) return join(table.folder!, cell.file);
  if (!cell?.kind.endsWith("path")) return;
  const path = `${cell.value}`;
  const listedIn = table.files[0];
  // In a sharded data set, paths may be relative to the data set's folder rather than to the shard.
  const isNested = !table.files.includes(table.path) && !fs.existsSync(resolve(dirname(listedIn), path));
  return isNested && fs.existsSync(resolve(table.path, path))
    ? resolve(table.path, path)
    : resolveListedPath(path, listedIn);
}

async function unpackCell(cell: FullCell, folder: string): Promise<UnpackedCell> {
  const { kind, bytes, texts } = cell;
  const content = bytes ?? ((kind === "page" || kind === "code") && texts?.length === 1 ? texts[0] : undefined);
  if (content === undefined) return withoutContent(cell);
  const textExtension = kind === "page" ? "html" : "txt";
  const file = bytes ? `${cell.hash}.${detectImageFormat(bytes) ?? "png"}` : `${hashContent(content)}.${textExtension}`;
  if (!fs.existsSync(join(folder, file))) await writeAtomic(join(folder, file), content);
  return { ...withoutContent(cell), file };
}

type Index = Pick<UnpackedTable, "rowCount" | "columns">;

/** Reads the cached columns. Returns undefined if the table has changed, or an extracted file is gone. */
function readIndex(folder: string, stamp: string): Index | undefined {
  try {
    const text = fs.readFileSync(join(folder, INDEX), "utf8");
    if (!text.startsWith(`${stamp}\n`)) return;
    const index: Index = JSON.parse(text.slice(stamp.length));
    const present = new Set(fs.readdirSync(folder));
    return extractedFiles(index).every((file) => present.has(file)) ? index : undefined;
  } catch {
    return undefined;
  }
}

function extractedFiles({ columns }: Pick<Index, "columns">): string[] {
  return columns.flatMap(({ cells }) => cells.flatMap((cell) => cell?.file ?? []));
}

function isWritable(folder: string): boolean {
  try {
    fs.mkdirSync(folder, { recursive: true });
    fs.accessSync(folder, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
