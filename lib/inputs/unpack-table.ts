// Gives each image and page in a table a file in the cache, so that scorers and reports can read them as any others.
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { cacheDir, temporaryCacheDir } from "../base/cache-dir.ts";
import { removeFile, sweepDrafts, writeAtomic } from "../base/files.ts";
import { resolveListedPath } from "../base/json-lines.ts";
import { sha256 } from "../base/sha256.ts";
import { VERSION } from "../base/version.ts";
import { formatOf } from "../image/formats.ts";
import { type Cell, type FullCell, hashOf } from "./cells.ts";
import { readTable, type Table, withoutContent } from "./table.ts";
import type { TableFiles } from "./table-files.ts";

export interface UnpackedCell extends Cell {
  /** The name of its file, which is the hash of its content. */
  file?: string;
}

export interface UnpackedTable extends Table<UnpackedCell> {
  folder: string;
}

const INDEX = "columns.json";
const UNPACKED_FILE = /^[\da-f]{32}\.\w+$/;

/** Reads a table, and unpacks it unless that has been done since its files last changed. Each table has one folder. */
export async function unpackTable(source: TableFiles, env?: NodeJS.ProcessEnv): Promise<UnpackedTable> {
  const paths = source.files.map((file) => realpathSync(file));
  const name = join("data-sets", sha256(JSON.stringify(paths)).slice(0, 16));
  const stats = paths.map((path) => statSync(path)).map(({ size, ctimeMs, ino }) => [size, ctimeMs, ino]);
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
  const current = new Set(filesOf({ columns }));
  for (const file of readdirSync(folder)) {
    if (UNPACKED_FILE.test(file) && !current.has(file)) await removeFile(join(folder, file));
  }
  await sweepDrafts(folder);
  return { ...source, rowCount, columns, folder };
}

/** The file that holds a cell's image or code, or that the cell names. Undefined for any other cell. */
export function fileOf(table: Table & { folder?: string }, cell?: UnpackedCell | null): string | undefined {
  if (cell?.file) return join(table.folder!, cell.file);
  if (!cell?.kind.endsWith("path")) return;
  const [path, listedIn] = [`${cell.value}`, table.files[0]];
  // The paths in a data set's shards start at the data set's own folder.
  const isNested = !table.files.includes(table.path) && !existsSync(resolve(dirname(listedIn), path));
  return isNested && existsSync(resolve(table.path, path))
    ? resolve(table.path, path)
    : resolveListedPath(path, listedIn);
}

async function unpackCell(cell: FullCell, folder: string): Promise<UnpackedCell> {
  const { kind, bytes, texts } = cell;
  const content = bytes ?? ((kind === "page" || kind === "code") && texts?.length === 1 ? texts[0] : undefined);
  if (content === undefined) return withoutContent(cell);
  const file = bytes
    ? `${cell.hash}.${formatOf(bytes) ?? "png"}`
    : `${hashOf(content)}.${kind === "page" ? "html" : "txt"}`;
  if (!existsSync(join(folder, file))) await writeAtomic(join(folder, file), content);
  return { ...withoutContent(cell), file };
}

type Index = Pick<UnpackedTable, "rowCount" | "columns">;

/** Undefined unless the folder holds all of the table as it is now. */
function readIndex(folder: string, stamp: string): Index | undefined {
  try {
    const text = readFileSync(join(folder, INDEX), "utf8");
    if (!text.startsWith(`${stamp}\n`)) return;
    const index: Index = JSON.parse(text.slice(stamp.length));
    const present = new Set(readdirSync(folder));
    return filesOf(index).every((file) => present.has(file)) ? index : undefined;
  } catch {
    return undefined;
  }
}

function filesOf({ columns }: Pick<Index, "columns">): string[] {
  return columns.flatMap(({ cells }) => cells.flatMap((cell) => cell?.file ?? []));
}

function isWritable(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
