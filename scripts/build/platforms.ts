import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";

export const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-arm64"];
export const HOST = `${process.platform}-${process.arch}`;

const DOWNLOADS = ".cache/packages";

/** Returns the platform that the script's argument names, or this machine's if there is none. */
export function chosenPlatform(): string {
  const platform = process.argv[2] ?? HOST;
  if (PLATFORMS.includes(platform)) return platform;
  console.error(`Cannot build for ${platform}. PLATFORM must be one of ${PLATFORMS.join(", ")}.`);
  process.exit(2);
}

/** Returns where a platform's executable is built. A build for another platform never replaces this machine's. */
export function executablePath(platform: string): string {
  return platform === HOST ? "dist/uieval" : `dist/${platform}/uieval`;
}

/** Returns the names of the packages that hold sharp's addon and libvips, in that order. */
export function sharpPackages(platform: string): string[] {
  return [`@img/sharp-${platform}`, `@img/sharp-libvips-${platform}`];
}

/**
 * Returns the folder of a package of native code. npm installs only this machine's, so another platform's is downloaded
 * once, and must have the version and the hash that package-lock.json gives.
 */
export function nativePackageDir(name: string): string {
  const installed = `node_modules/${name}`;
  if (existsSync(installed)) return installed;
  const { version, integrity } = JSON.parse(readFileSync("package-lock.json", "utf8")).packages[installed];
  const spec = `${name}@${version}`;
  const dir = join(DOWNLOADS, spec.replace("/", "-"));
  if (existsSync(dir)) return dir;

  mkdirSync(DOWNLOADS, { recursive: true });
  const draft = mkdtempSync(`${dir}.tmp-`);
  try {
    const pack = ["pack", spec, "--pack-destination", draft, "--loglevel", "error"];
    const tarball = execFileSync("npm", pack, { encoding: "utf8" }).trim();
    const hash = `sha512-${createHash("sha512").update(readFileSync(join(draft, tarball))).digest("base64")}`;
    if (hash !== integrity) throw new Error(`${spec} has the hash ${hash}, but package-lock.json has ${integrity}`);
    execFileSync("tar", ["-xzf", tarball], { cwd: draft });
    renameSync(join(draft, "package"), dir);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return dir;
}
