import type { Buffer } from "node:buffer";
import { realpathSync } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, extname, join, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { sha256 } from "../base/sha256.ts";
import { stemOf } from "./code-names.ts";
import { LIMITS } from "./settings.ts";

/** What a page may load, by extension. Nothing else in a folder is its business. */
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

/** Where a page's files may come from. */
export interface FileAccess {
  /** Its own folder, then the shared assets. */
  folders: string[];
  /** Refuses a file that lies in one of them, given its real path. */
  forbids?(path: string, file: LocalFile): boolean | Promise<boolean>;
}

export interface LocalFile {
  type: string;
  body: Buffer;
  sha256: string;
}

/** Hidden files may hold keys, and `evaluation/` holds pictures of the ground truth. */
export const PRIVATE = /(^|\/)(\.[^/]|evaluation\/)/;

/** The file at a URL's path; null if there is none that the page may have. */
export async function readLocalFile(urlPath: string, { folders, forbids }: FileAccess): Promise<LocalFile | null> {
  for (const folder of folders) {
    try {
      const name = decodeURIComponent(urlPath);
      const [root, path] = await Promise.all([realpath(folder), realpath(join(folder, name))]);
      const inside = root.endsWith(sep) ? root : root + sep;
      const [type, stats] = [extname(name).slice(1).toLowerCase(), await stat(path)];
      if (!path.startsWith(inside) || PRIVATE.test(path.slice(inside.length)) || !Object.hasOwn(MEDIA_TYPES, type)) {
        continue;
      }
      if (!stats.isFile() || stats.size > LIMITS.fileBytes) continue;
      const body = await readFile(path);
      const file = { type, body, sha256: sha256(body) };
      if (!await forbids?.(path, file)) return file;
    } catch { /* The page is told that it is not there. */ }
  }
  return null;
}

/** The hash of each file that a page asked for, by its URL's path; null for one that it did not get. */
export type LoadedFiles = Record<string, string | null>;

/** Whether a page would get the same answer to each of its requests again. */
export async function areUnchanged(files: LoadedFiles, access: FileAccess): Promise<boolean> {
  return isDeepStrictEqual(files, await loadFiles(Object.keys(files), access));
}

/** What a page would get for these paths now. */
export async function loadFiles(paths: readonly string[], access: FileAccess): Promise<LoadedFiles> {
  const hashOf = async (path: string) => [path, (await readLocalFile(path, access))?.sha256 ?? null] as const;
  return Object.fromEntries(await Promise.all(paths.map(hashOf)));
}

/** One hash of the names and contents of the files that a page got; undefined if it got none. */
export function hashOfFiles(files: LoadedFiles): string | undefined {
  const paths = Object.keys(files).filter((path) => files[path] !== null).sort();
  return paths.length > 0 ? sha256(JSON.stringify(paths.map((path) => [path, files[path]]))) : undefined;
}

const RASTER = /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i;
/** Design2Code has every page show this file in place of its images. */
const PLACEHOLDER = "rick.jpg";

/** The names of the raster images that a page got from its own folder, other than shared assets and the placeholder. */
export async function ownImages(files: LoadedFiles, assets?: string): Promise<string[]> {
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
 * Refuses the files that would hand a prediction its ground truth: a copy of it, and its other forms beside it.
 *
 * @param truth its path, the hashes of its forms, and a test for an image file that shows the same pixels
 */
export function forbidding(
  truth: { path: string; hashes: unknown[]; isShownBy(bytes: Uint8Array): Promise<boolean> },
): FileAccess["forbids"] {
  let folder: string | undefined;
  try {
    folder = realpathSync(dirname(truth.path));
  } catch { /* It came as bytes. */ }
  const isOtherForm = (path: string) =>
    stemOf(path) === stemOf(truth.path) && !/\.(css|m?js)$/i.test(path) || basename(path) === "metadata.json";
  // A page is loaded several times for Design2Code's metrics, and each image is decoded once.
  const verdicts = new Map<string, Promise<boolean>>();
  return (path, { body, sha256: hash }) => {
    if (truth.hashes.includes(hash) || dirname(path) === folder && isOtherForm(path)) return true;
    if (!verdicts.has(hash)) verdicts.set(hash, truth.isShownBy(body));
    return verdicts.get(hash)!;
  };
}
