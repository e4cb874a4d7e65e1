/// <reference types="bun" />
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { sha256 } from "../../lib/base/sha256.ts";
import { shippedDir } from "../../lib/packaging/shipped-dir.ts";

/** Files by where they are unpacked, each with where it is now. */
type FileSet = Record<string, string>;

const FONTS = ["DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf"];
const PLATFORM = `${process.platform}-${process.arch}`;
const SHIPPED_DIR = JSON.stringify(resolve("lib/packaging/shipped-dir.ts"));

/**
 * Carries the fonts and the native code of sharp and ONNX Runtime inside the executable, to be unpacked on first use.
 * It replaces the module of each package that loads its addon, so both are pinned to exact versions.
 */
export const embed: Bun.BunPlugin = {
  name: "embed",
  setup(build) {
    const sharp = sharpFiles();
    const sets = { fonts: pick(shippedDir("fonts"), FONTS), ort: ortFiles(), sharp };
    build.onLoad({ filter: /lib\/packaging\/shipped-dir\.ts$/ }, () => ({ contents: unpacker(sets), loader: "js" }));
    build.onLoad({ filter: /node_modules\/sharp\/dist\/sharp\.mjs$/ }, () => {
      const addon = Object.keys(sharp).find((path) => path.endsWith(".node"));
      return { contents: `export default ${loadAddon("sharp", `${addon}`)};`, loader: "js" };
    });
    build.onLoad({ filter: /node_modules\/onnxruntime-node\/dist\/binding\.js$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const contents = source.replace(/require\(`\.\.\/bin\/.*`\)/, loadAddon("ort", "onnxruntime_binding.node"));
      if (contents === source) throw new Error(`${path} no longer loads its addon as expected`);
      return { contents, loader: "js" };
    });
  },
};

function pick(dir: string, names: string[], into = ""): FileSet {
  return Object.fromEntries(names.map((name) => [join(into, name), resolve(dir, name)]));
}

function ortFiles(): FileSet {
  const library = process.platform === "darwin" ? "libonnxruntime.1.dylib" : "libonnxruntime.so.1";
  return pick(shippedDir("ort"), ["onnxruntime_binding.node", library]);
}

/** The addon finds libvips by a relative path, so the two packages' layout is kept. */
function sharpFiles(): FileSet {
  const [addon, libvips] = [`sharp-${PLATFORM}/lib`, `sharp-libvips-${PLATFORM}/lib`].map((into) => {
    const dir = join("node_modules/@img", into);
    return pick(dir, readdirSync(dir).filter((name) => /\.(node|dylib|so[\d.]*)$/.test(name)), into);
  });
  return { ...addon, ...libvips };
}

function loadAddon(set: string, path: string): string {
  return `((addon) => {
    process.dlopen(addon, require(${SHIPPED_DIR}).shippedDir("${set}") + "/${path}");
    return addon.exports;
  })({ exports: {} })`;
}

/** The source of a `shippedDir` that unpacks embedded files. Hashes are taken here, so that no start pays for them. */
function unpacker(sets: Record<string, FileSet>): string {
  const imports: string[] = [];
  const cases = Object.entries(sets).map(([set, files]) => {
    const hashes: string[] = [];
    const entries = Object.entries(files).map(([path, source]) => {
      const bytes = readFileSync(source);
      const name = `file${imports.length}`;
      hashes.push(sha256(bytes));
      imports.push(`import ${name} from ${JSON.stringify(source)} with { type: "file" };`);
      const facts = JSON.stringify({ path, size: bytes.length, executable: set !== "fonts" });
      return `{ ...${facts}, read: () => readFileSync(${name}) }`;
    });
    return `${set}: () => unpack("${set}-${sha256(hashes.join()).slice(0, 16)}", [${entries.join()}])`;
  });
  return `
    import { readFileSync } from "node:fs";
    import { unpack } from "./unpack.ts";
    ${imports.join("\n")}
    const sets = { ${cases.join()} };
    const dirs = {};
    export const shippedDir = (name) => dirs[name] ??= sets[name]();`;
}
