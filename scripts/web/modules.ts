/// <reference types="bun" />
// Packs each library of the list: as a module that components import, and as the files that CDNs are asked for.
import { readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { packageOf } from "../../lib/render/cdn-address.ts";
import type { LibraryIndex } from "../../lib/render/libraries.ts";
import { bundle, type Files } from "./bundle.ts";
import { LIBRARIES, type Library } from "./library-list.ts";

export async function libraries(): Promise<{ files: Files; index: LibraryIndex }> {
  const files: Files = {};
  const index: LibraryIndex = { modules: {}, aliases: {}, packages: {} };
  const exports: Record<string, string[]> = {};
  for (const [name, library] of Object.entries(LIBRARIES)) {
    const { source = name, aliases = [], otherVersions = [], hasMembers, isForPages } = library;
    if (!source.startsWith(".")) addPackage(name, library, files, index);
    if (isForPages) continue;
    const { script, needs } = await bundleModule(name, source);
    files[`modules/${name}.js`] = script;
    exports[name] = source.startsWith(".") ? [] : await exportsOf(source);
    const inOtherVersions = (await Promise.all(otherVersions.map(exportsOf))).flat();
    const otherNames = [...library.otherNames ?? [], ...inOtherVersions].filter((key) => !exports[name].includes(key));
    index.modules[name] = { needs, hasMembers, otherNames };
    for (const alias of aliases) index.aliases[alias] = name;
  }
  return { files: { ...files, "exports.json": JSON.stringify(exports) }, index };
}

/** Records a package's version, and ships its own files. */
function addPackage(key: string, library: Library, files: Files, index: LibraryIndex): void {
  const { source = key, global, script, style, files: patterns } = library;
  const folder = `node_modules/${packageOf(source)}`;
  const { version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const ship = (path: string, data: string | Uint8Array) => {
    files[`cdn/${key}/${path}`] = data;
    return `cdn/${key}/${path}`;
  };
  const shipFile = (path?: string) => path && ship(basename(path), readFileSync(`${folder}/${path}`));
  const paths = patterns?.flatMap((pattern) => [...new Bun.Glob(pattern).scanSync(folder)]).sort();
  // Hundreds of small files would each have to be unpacked.
  const archive = paths &&
    ship(
      "files.json",
      JSON.stringify(Object.fromEntries(paths.map((path) => [path, readFileSync(`${folder}/${path}`, "utf8")]))),
    );
  const versions = index.packages[packageOf(key.replace(/@\d+$/, ""))] ??= [];
  if (versions.some((known) => known.version === version)) return;
  versions.push({ version, global, script: shipFile(script), style: shipFile(style), archive });
}

/** A library that can't load outside a browser has only a default export for pages. */
async function exportsOf(source: string): Promise<string[]> {
  const module = await import(source).catch(() => ({}));
  return Object.keys(module).filter((key) => /^[A-Za-z]\w*$/.test(key) && key !== "default");
}

const NAME_OF_FILE = new Map(
  Object.entries(LIBRARIES).flatMap(([name, { source }]) =>
    source?.startsWith(".") ? [[resolve(source).replace(/\.\w+$/, ""), name]] : []
  ),
);

/** The library of the list that an import inside another one names. */
function listedAs(specifier: string, importer: string): string | undefined {
  if (!specifier.startsWith(".")) {
    if (Object.hasOwn(LIBRARIES, specifier)) return specifier;
    return Object.keys(LIBRARIES).find((name) => LIBRARIES[name].aliases?.includes(specifier));
  }
  if (importer.includes("/shadcn-packaged")) return specifier.replace("..", "shadcn");
  return NAME_OF_FILE.get(resolve(dirname(importer), specifier).replace(/\.[jt]s$/, ""));
}

/** A script that defines a module in a page. It leaves the other libraries of the list to their own scripts. */
async function bundleModule(name: string, source: string): Promise<{ script: string; needs: string[] }> {
  const entry = resolve("module.js");
  const listed = new Set<string>();
  const leaveListed: Bun.BunPlugin = {
    name: "leave-listed",
    setup(build) {
      build.onResolve({ filter: /^/ }, ({ path, importer, kind }) => {
        if (path.startsWith("uieval-module:")) return { path, external: true };
        const other = importer === entry || path === entry ? undefined : listedAs(path, importer);
        if (other === undefined || other === name) return;
        if (LIBRARIES[name].isSelfContained && !/^react(-dom)?($|\/)/.test(other)) return;
        listed.add(other);
        return { path: other, namespace: kind === "require-call" ? "required" : "imported" };
      });
      build.onLoad({ filter: /^/, namespace: "required" }, ({ path }) => ({
        contents: `module.exports = require("uieval-module:${path}");`,
        loader: "js",
      }));
      // Left to itself, Bun would take the whole of an ES module's exports for its default, as Node does with CommonJS.
      build.onLoad({ filter: /^/, namespace: "imported" }, ({ path }) => ({
        contents: `export * from "uieval-module:${path}";
          const all = require("uieval-module:${path}");
          export default all.__esModule ? all.default : all;`,
        loader: "js",
      }));
    },
  };
  const bundled = await bundle({
    entrypoints: [entry],
    files: { [entry]: `module.exports = require(${JSON.stringify(source)})` },
    format: "cjs",
    jsx: { runtime: "automatic", development: false },
    plugins: [leaveListed, INSTANT_MOTION],
  });
  const script = bundled.replaceAll("uieval-module:", "");
  return {
    script: `__uieval.define(${JSON.stringify(name)}, function (require, module, exports) {${script}\n});\n`,
    needs: [...listed].filter((other) => bundled.includes(`"uieval-module:${other}"`)).sort(),
  };
}

/** Motion's animations jump to their end, and an endless one stays on its first keyframe, as those of CSS do. */
const INSTANT_MOTION: Bun.BunPlugin = {
  name: "instant-motion",
  setup(build) {
    build.onLoad({ filter: /motion-dom\/dist\/cjs\/index\.js$/ }, ({ path }) => {
      const [source, anchor] = [readFileSync(path, "utf8"), "let shouldSkip = false;"];
      if (!source.includes(anchor)) throw new Error(`${path} no longer skips animations as expected`);
      const patch = `motionUtils.MotionGlobalConfig.skipAnimations = true;
        if (options.repeat === Infinity) {
          const first = options.keyframes.find((keyframe) => keyframe !== null);
          Object.assign(options, { keyframes: [first, first], repeat: 0 });
        }`;
      return { contents: source.replace(anchor, patch + anchor), loader: "js" };
    });
  },
};
