/// <reference types="bun" />
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { sha256 } from "../../lib/base/sha256.ts";
import { shippedDir } from "../../lib/packaging/shipped-dir.ts";
import { nativePackageDir, sharpPackages } from "./platforms.ts";

/** Maps each file's path after unpacking to its path at build time. */
type FileSet = Record<string, string>;

const FONTS = ["DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf"];
const SHIPPED_DIR = JSON.stringify(resolve("lib/packaging/shipped-dir.ts"));

/**
 * Returns a plugin that embeds the fonts, the web libraries and ONNX Runtime's native code for `platforms` (such as
 * `linux-x64`), and sharp's too if `withSharp`. They are unpacked on first use. The plugin replaces the module with
 * which each of those two packages loads its addon, which is why both are pinned to exact versions.
 */
export function shipFiles(platforms: string[], { withSharp }: { withSharp: boolean }): Bun.BunPlugin {
  const sets: Record<string, FileSet> = {
    fonts: namedFiles(shippedDir("fonts"), FONTS),
    web: allFiles(shippedDir("web")),
  };
  for (const platform of platforms) {
    sets[`ort-${platform}`] = ortFiles(platform);
    if (withSharp) sets[`sharp-${platform}`] = sharpFiles(platform);
  }
  return {
    name: "ship-files",
    setup(build) {
      const replace = (filter: RegExp, edit: (source: string) => string) =>
        build.onLoad({ filter }, ({ path }) => {
          const source = readFileSync(path, "utf8");
          const contents = edit(source);
          if (contents === source) throw new Error(`${path} no longer loads its addon as expected`);
          return { contents, loader: "js" };
        });
      replace(/lib\/packaging\/shipped-dir\.ts$/, () => unpackerSource(sets));
      replace(
        /node_modules\/onnxruntime-node\/dist\/binding\.js$/,
        (source) => source.replace(/require\(`\.\.\/bin\/.*`\)/, loadAddon("ort", "onnxruntime_binding.node")),
      );
      if (!withSharp) return;
      const [addon] = Object.keys(sets[`sharp-${platforms[0]}`]);
      replace(/node_modules\/sharp\/dist\/sharp\.mjs$/, () => `export default ${loadAddon("sharp", addon)};`);
    },
  };
}

function namedFiles(dir: string, names: string[], into = ""): FileSet {
  return Object.fromEntries(names.map((name) => [join(into, name), resolve(dir, name)]));
}

function allFiles(dir: string): FileSet {
  const paths = readdirSync(dir, { recursive: true, encoding: "utf8" }).sort();
  return namedFiles(dir, paths.filter((path) => statSync(join(dir, path)).isFile()));
}

function ortFiles(platform: string): FileSet {
  const library = platform.startsWith("darwin") ? "libonnxruntime.1.dylib" : "libonnxruntime.so.1";
  const dir = join("node_modules/onnxruntime-node/bin/napi-v6", ...platform.split("-"));
  return namedFiles(dir, ["onnxruntime_binding.node", library]);
}

/** Lists the addon and then libvips. The addon finds libvips by a relative path, so the two packages' layout is kept. */
function sharpFiles(platform: string): FileSet {
  const [addon, libvips] = sharpPackages(platform).map((name) => {
    const dir = join(nativePackageDir(name), "lib");
    const libraries = readdirSync(dir).filter((file) => /\.(node|dylib|so[\d.]*)$/.test(file));
    return namedFiles(dir, libraries, join(basename(name), "lib"));
  });
  return { ...addon, ...libvips };
}

function loadAddon(set: string, path: string): string {
  return `((addon) => {
    process.dlopen(addon, require(${SHIPPED_DIR}).shippedDir("${set}") + "/${path}");
    return addon.exports;
  })({ exports: {} })`;
}

/** Returns the source of a `shippedDir` that unpacks the embedded files. Hashing them now saves time at start-up. */
function unpackerSource(sets: Record<string, FileSet>): string {
  const imports: string[] = [];
  const entries = Object.entries(sets).map(([set, files]) => {
    const hashes: string[] = [];
    const assets = Object.entries(files).map(([path, source]) => {
      const bytes = readFileSync(source);
      const asset = `asset${imports.length}`;
      hashes.push(sha256(bytes));
      imports.push(`import ${asset} from ${JSON.stringify(source)} with { type: "file" };`);
      const isExecutable = !["fonts", "web"].includes(set);
      return `{ path: "${path}", size: ${bytes.length}, executable: ${isExecutable}, asset: ${asset} }`;
    });
    return `"${set}": { hash: "${sha256(hashes.join()).slice(0, 16)}", files: [${assets.join()}] }`;
  });
  return `import { assetUnpacker } from "./asset-unpacker.ts";
    ${imports.join("\n")}
    export const shippedDir = assetUnpacker({ ${entries.join()} });`;
}
