/// <reference types="bun" />
// Packs each library in `library-list.ts`, as a module that components import and as files for CDN URLs.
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

/** Records a package's version, and adds the files that are served for its CDN URLs. */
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
  // Ship one archive, since hundreds of small files would each have to be unpacked.
  const contents = paths?.map((path) => [path, readFileSync(`${folder}/${path}`, "utf8")]);
  const archive = contents && ship("files.json", JSON.stringify(Object.fromEntries(contents)));
  const versions = index.packages[packageOf(key.replace(/@\d+$/, ""))] ??= [];
  if (versions.some((known) => known.version === version)) return;
  versions.push({ version, global, script: shipFile(script), style: shipFile(style), archive });
}

/** Lists a library's named exports. One that cannot load outside a browser gets only a default export. */
async function exportsOf(source: string): Promise<string[]> {
  const module = await import(source).catch(() => ({}));
  return Object.keys(module).filter((key) => /^[A-Za-z]\w*$/.test(key) && key !== "default");
}

const NAME_OF_FILE = new Map(
  Object.entries(LIBRARIES).flatMap(([name, { source }]) =>
    source?.startsWith(".") ? [[resolve(source).replace(/\.\w+$/, ""), name]] : []
  ),
);

/** Returns the listed library that an import inside another library refers to, if any. */
function listedAs(specifier: string, importer: string): string | undefined {
  if (!specifier.startsWith(".")) {
    if (Object.hasOwn(LIBRARIES, specifier)) return specifier;
    return Object.keys(LIBRARIES).find((name) => LIBRARIES[name].aliases?.includes(specifier));
  }
  if (importer.includes("/shadcn-packaged")) return specifier.replace("..", "shadcn");
  return NAME_OF_FILE.get(resolve(dirname(importer), specifier).replace(/\.[jt]s$/, ""));
}

/** Bundles a script that defines one module in a page. Imports of other listed libraries stay external. */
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
      // Otherwise Bun would use an ES module's whole namespace as its default export, as Node does for CommonJS.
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

/** Patches Motion so that animations jump to their end, and endless ones stay on their first keyframe. */
const INSTANT_MOTION: Bun.BunPlugin = {
  name: "instant-motion",
  setup(build) {
    build.onLoad({ filter: /motion-dom\/dist\/cjs\/index\.js$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const anchor = "let shouldSkip = false;";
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
