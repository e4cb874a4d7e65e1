import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { ValidationError } from "../base/errors.ts";
import { type PackedFile, unpack } from "./unpack.ts";

interface AssetSet {
  hash: string;
  /** `asset` is the bundler's path to the file: inside the executable, or relative to the bundle. */
  files: (Omit<PackedFile, "read"> & { asset: string })[];
}

/** Returns the `shippedDir` that builds use (see `scripts/build/ship-files.ts`). Set names may end in a platform. */
export function assetUnpacker(sets: Record<string, AssetSet | undefined>): (name: string) => string {
  const platform = `${process.platform}-${process.arch}`;
  const dirs: Record<string, string> = {};
  return (name) => {
    const set = sets[name] ?? sets[`${name}-${platform}`];
    if (!set) throw new ValidationError(`the networks do not run on ${platform}. --metrics fast does without them.`);
    const read = (asset: string) => readFileSync(resolve(dirname(fileURLToPath(import.meta.url)), asset));
    const files = set.files.map((file) => ({ ...file, read: () => read(file.asset) }));
    return dirs[name] ??= unpack(`${name}-${set.hash}`, files);
  };
}
