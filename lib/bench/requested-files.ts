// The files beside a sample's code that its pages requested. A score is outdated once any of them is edited, added or
// removed. Scoring finds that out from its cached renders; this lets a merge find it out without a renderer.
import { existsSync } from "node:fs";
import { dirname, join, posix, relative } from "node:path";
import { loadableType, type LoadedFiles, PRIVATE } from "../render/local-files.ts";
import { hashOfFile } from "../base/sha256.ts";
import type { ImageFacts } from "./result.ts";
import type { ImageRead } from "./sources/read-side.ts";

/** The hash of each file, or null if it was absent, by its path from the folder of a side's file. */
type FileHashes = Record<string, string | null>;

/** Limits on what is recorded, because a page can make up any number of paths. */
const MAX_FILES = 1000;
const MAX_PATH_LENGTH = 1024;

/**
 * Hashes the files that a side's page requested from its own folder. Returns undefined if there are none.
 *
 * @param page the side's code, which is listed too if it is a separate file beside an image
 */
export function hashRequested(side: ImageRead, page: ImageRead, requests: LoadedFiles = {}): FileHashes | undefined {
  if (!side.isFile || !page.code?.folder) return;
  const isLoaded = (path: string) => Number(requests[path] !== null);
  const loadedFirst = Object.keys(requests).sort().sort((a, b) => isLoaded(b) - isLoaded(a));
  const paths = loadedFirst.flatMap(loadableName).slice(0, MAX_FILES).map((name) => join(page.code!.folder!, name));
  if (page.path !== side.path) paths.unshift(page.path);
  if (paths.length === 0) return;
  return Object.fromEntries(paths.map((path) => [relative(dirname(side.path), path), hashOfFile(path)]));
}

type RequestedFiles = ImageFacts["requested_files"];

/** Merges what two renders of one sample requested. The second's hashes win. */
export function joinRequested(a: RequestedFiles, b: RequestedFiles): RequestedFiles {
  return a && b
    ? { gt: (a.gt ?? b.gt) && { ...a.gt, ...b.gt }, pred: (a.pred ?? b.pred) && { ...a.pred, ...b.pred } }
    : a ?? b;
}

/** Returns the file name for a URL path, or nothing if no page may load such a file. */
function loadableName(urlPath: string): string[] {
  try {
    const name = posix.normalize(`/${decodeURIComponent(urlPath)}`);
    return !PRIVATE.test(name) && loadableType(name) && name.length <= MAX_PATH_LENGTH ? [name] : [];
  } catch {
    return []; // The path is not valid percent-encoding.
  }
}

/**
 * Returns a test for whether any of a side's requested files has changed, given where the side's own file is now. If that
 * file is gone, nothing is known. Samples share files, so each is hashed only once.
 */
export function requestedFilesTest(): (side: string | null | undefined, hashes?: FileHashes) => boolean {
  const known = new Map<string, string | null>();
  const hashOf = (path: string) => (known.has(path) ? known : known.set(path, hashOfFile(path))).get(path);
  return (side, hashes) => {
    if (!hashes || !side || !existsSync(side)) return false;
    return Object.entries(hashes).some(([name, hash]) => hashOf(join(dirname(side), name)) !== hash);
  };
}
