import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { HOST, nativePackageDir, sharpPackages } from "./platforms.ts";

interface Manifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
}

/** Packages that are only used to build, check or test. Any other can end up in a build, with its dependencies. */
const TOOLS = /^(@types\/.*|bun|deno|fast-check|playwright-core|typescript)$/;

/** Returns the licences of everything that a build may contain: the npm packages, then the texts in `licenses/`. */
export function thirdPartyLicenses(platform = HOST): string {
  const packages = new Map<string, string>();
  const visit = (name: string, from: string) => {
    if (TOOLS.test(name)) return;
    const dir = name.startsWith("@img/sharp-") ? findSharpPackage(name, platform) : findPackage(name, from);
    if (!dir) return;
    const pkg: Manifest = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
    const title = `${pkg.name} ${pkg.version}`;
    if (packages.has(title)) return;
    packages.set(title, readLicence(dir, pkg));
    for (const next of Object.keys({ ...pkg.dependencies, ...pkg.optionalDependencies })) visit(next, dir);
  };
  for (const name of Object.keys({ ...manifest.dependencies, ...manifest.devDependencies })) visit(name, ".");
  const others = readdirSync("licenses").sort().map((file) => [file, readFileSync(join("licenses", file), "utf8")]);
  const rule = "=".repeat(80);
  return [...[...packages].sort(), ...others].map(([title, text]) => `${rule}\n${title}\n${rule}\n${text.trim()}\n`)
    .join("\n");
}

/** Returns the folder where Node would find a package, or undefined for an optional package of another platform. */
function findPackage(name: string, from: string): string | undefined {
  const dir = join(from, "node_modules", name);
  if (existsSync(dir)) return dir;
  return from === "." ? undefined : findPackage(name, dirname(from));
}

/** Returns the folder of one of sharp's native packages, or undefined if it is not for `platform`. */
function findSharpPackage(name: string, platform: string): string | undefined {
  return sharpPackages(platform).includes(name) ? nativePackageDir(name) : undefined;
}

function readLicence(dir: string, { name, license, author }: Manifest): string {
  // libvips's package lists the terms of the libraries that it is built from in its README.
  const pattern = name.startsWith("@img/sharp-libvips") ? /^readme/i : /^(licen[cs]e|copying|notice)/i;
  const files = readdirSync(dir, { withFileTypes: true }).filter((entry) => entry.isFile() && pattern.test(entry.name));
  if (files.length > 0) return files.map((file) => readFileSync(join(dir, file.name), "utf8")).join("\n");
  const by = typeof author === "object" ? author.name : author;
  return `Licence: ${license ?? "see its page"}${by ? `. Author: ${by}` : ""}. https://www.npmjs.com/package/${name}`;
}
