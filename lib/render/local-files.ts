import type { Buffer } from "node:buffer";
import { realpathSync } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, extname, join, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { sha256 } from "../base/sha256.ts";
import { stemOf } from "./code-names.ts";
import { LIMITS } from "./settings.ts";

/** The file types that a page may load, by extension. All other files are refused. */
export const MEDIA_TYPES: Record<string, string | undefined> = {
  css: "text/css; charset=utf-8",
  js: "text/javascript; charset=utf-8",
  mjs: "text/javascript; charset=utf-8",
  json: "application/json",
  csv: "text/csv",
  txt: "text/plain; charset=utf-8",
  svg: "image/svg+xml",
  jpg: "image/jpeg",
  ...Object.fromEntries(["png", "jpeg", "gif", "webp", "avif", "bmp", "ico"].map((type) => [type, `image/${type}`])),
  ...Object.fromEntries(["woff", "woff2", "ttf", "otf"].map((type) => [type, `font/${type}`])),
};

/** Returns the key of `MEDIA_TYPES` for a file's name, or undefined if no page may load such a file. */
export function loadableType(name: string): string | undefined {
  const type = extname(name).slice(1).toLowerCase();
  return Object.hasOwn(MEDIA_TYPES, type) ? type : undefined;
}

/** Which local files a page may load. */
export interface FileAccess {
  /** The page's folder, then the shared assets. */
  folders: string[];
  /** Returns true to refuse a file in one of the folders. `path` has its symlinks resolved. */
  forbids?(path: string, file: LocalFile): boolean | Promise<boolean>;
}

export interface LocalFile {
  type: string;
  body: Buffer;
  sha256: string;
}

/** Paths that pages may never load: hidden files may hold keys, and `evaluation/` holds ground-truth images. */
export const PRIVATE = /(^|\/)(\.[^/]|evaluation\/)/;

/** Reads the file for a URL path. Returns null if it is missing or the page may not load it. */
export async function readLocalFile(urlPath: string, { folders, forbids }: FileAccess): Promise<LocalFile | null> {
  for (const folder of folders) {
    try {
      const name = decodeURIComponent(urlPath);
      const [root, path] = await Promise.all([realpath(folder), realpath(join(folder, name))]);
      const inside = root.endsWith(sep) ? root : root + sep;
      const type = loadableType(name);
      const isAllowed = path.startsWith(inside) && !PRIVATE.test(path.slice(inside.length));
      if (!isAllowed || !type) continue;
      const stats = await stat(path);
      if (!stats.isFile() || stats.size > LIMITS.fileBytes) continue;
      const body = await readFile(path);
      const file = { type, body, sha256: sha256(body) };
      if (!await forbids?.(path, file)) return file;
    } catch { /* An unreadable file counts as missing. */ }
  }
  return null;
}

/** The hash of each file that a page requested, by URL path. Null means that the request was refused. */
export type LoadedFiles = Record<string, string | null>;

/** Whether each of a page's earlier requests would get the same response now. */
export async function areUnchanged(files: LoadedFiles, access: FileAccess): Promise<boolean> {
  return isDeepStrictEqual(files, await loadFiles(Object.keys(files), access));
}

/** Hashes the files that a page would get for these paths now. */
export async function loadFiles(paths: readonly string[], access: FileAccess): Promise<LoadedFiles> {
  const hashOf = async (path: string) => [path, (await readLocalFile(path, access))?.sha256 ?? null] as const;
  return Object.fromEntries(await Promise.all(paths.map(hashOf)));
}

/** Hashes the names and contents of all the files that a page loaded. Returns undefined if it loaded none. */
export function hashOfFiles(files: LoadedFiles): string | undefined {
  const paths = Object.keys(files).filter((path) => files[path] !== null).sort();
  return paths.length > 0 ? sha256(JSON.stringify(paths.map((path) => [path, files[path]]))) : undefined;
}

const RASTER = /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i;
/** Design2Code's pages show this file in place of every image. */
const PLACEHOLDER = "rick.jpg";

/** Lists the raster images that a page loaded from its folder, except shared assets and Design2Code's placeholder. */
export async function localImageNames(files: LoadedFiles, assets?: string): Promise<string[]> {
  const names: string[] = [];
  for (const [path, hash] of Object.entries(files)) {
    if (hash === null) continue;
    const name = decodeURIComponent(path).slice(1);
    if (!RASTER.test(name) || basename(name) === PLACEHOLDER) continue;
    const shared = assets === undefined ? null : await readLocalFile(path, { folders: [assets] });
    if (shared?.sha256 !== hash) names.push(name);
  }
  return names.sort();
}

/**
 * Returns a filter that stops a prediction from loading its ground truth: a file with one of its `hashes`, an image
 * with the same pixels (`isShownBy`), or a file beside it that has the same stem or is its `metadata.json`.
 */
export function groundTruthFilter(
  truth: { path: string; hashes: unknown[]; isShownBy(bytes: Uint8Array): Promise<boolean> },
): FileAccess["forbids"] {
  let folder: string | undefined;
  try {
    folder = realpathSync(dirname(truth.path));
  } catch { /* The ground truth was passed as bytes, so it has no folder. */ }
  const isOtherForm = (path: string) =>
    stemOf(path) === stemOf(truth.path) && !/\.(css|m?js)$/i.test(path) || basename(path) === "metadata.json";
  // Design2Code's metrics load a page several times, so cache the verdicts to decode each image only once.
  const verdicts = new Map<string, Promise<boolean>>();
  return (path, { body, sha256: hash }) => {
    if (truth.hashes.includes(hash) || dirname(path) === folder && isOtherForm(path)) return true;
    if (!verdicts.has(hash)) verdicts.set(hash, truth.isShownBy(body));
    return verdicts.get(hash)!;
  };
}
