// Reads the libraries that ship with the renderer, as packed by `scripts/build-web.ts`.
import type { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { lazy } from "../base/lazy.ts";
import { shippedDir } from "../packaging/shipped-dir.ts";

/** One shipped version of a package. `script`, `style` and `archive` are paths for {@link shippedFile}. */
export interface ShippedVersion {
  version: string;
  /** The global variable that the package defines when loaded by a `<script>` tag. */
  global?: string;
  script?: string;
  style?: string;
  /** A JSON file that maps the paths of the package's original files to their text. */
  archive?: string;
}

/** The index that the build generates from `scripts/web/library-list.ts`. */
export interface LibraryIndex {
  modules: Record<string, { needs: string[]; hasMembers?: boolean; otherNames?: string[] }>;
  aliases: Record<string, string>;
  /** The main version comes first. */
  packages: Record<string, ShippedVersion[]>;
}

export const shipped = lazy((): LibraryIndex & { hash: string; files: string[] } =>
  JSON.parse(readFileSync(join(shippedDir("web"), "index.json"), "utf8"))
);

const files = new Map<string, Buffer>();
const parsed = new Map<string, unknown>();

/** Returns a shipped file, as the same Buffer on every call, or undefined if there is no such file. */
export function shippedFile(path: string): Buffer | undefined {
  if (!files.has(path) && shipped().files.includes(path)) {
    files.set(path, gunzipSync(readFileSync(join(shippedDir("web"), `${path}.gz`))));
  }
  return files.get(path);
}

export function shippedJson<T>(path: string): T {
  if (!parsed.has(path)) parsed.set(path, JSON.parse(shippedFile(path)!.toString()));
  return parsed.get(path) as T;
}

export function shippedFont(file: string): Buffer {
  if (!files.has(file)) files.set(file, readFileSync(join(shippedDir("web"), "fonts", file)));
  return files.get(file)!;
}

export function shippedVersions(name: string): ShippedVersion[] {
  return Object.hasOwn(shipped().packages, name) ? shipped().packages[name] : [];
}

const PHOSPHOR = /^(@phosphor-icons\/react|phosphor-react)($|\/)/;

/** Returns the shipped module for an import specifier, or undefined if there is none. */
export function moduleOf(specifier: string): string | undefined {
  const { modules, aliases } = shipped();
  if (Object.hasOwn(modules, specifier)) return specifier;
  if (PHOSPHOR.test(specifier)) return "phosphor";
  if (specifier.startsWith("react-icons/") && iconSet(specifier)) return specifier;
  const matches = (alias: string) =>
    alias.endsWith("*") ? specifier.startsWith(alias.slice(0, -1)) : alias === specifier;
  return Object.entries(aliases).find(([alias]) => matches(alias))?.[1];
}

/** Splits an import of a single export, such as `lodash/debounce`, into its module and the export's name. */
export function memberOf(specifier: string): { module: string; member: string } | undefined {
  const [, parent = "", leaf = ""] = /^(.+)\/([\w-]+)(?:\.js)?$/.exec(specifier) ?? [];
  const module = moduleOf(parent);
  if (module === undefined || !shipped().modules[module]?.hasMembers) return;
  return { module, member: leaf.replaceAll("-", "") };
}

/** Returns the modules and their dependencies, with dependencies first. */
export function withDependencies(names: readonly string[]): string[] {
  const seen = new Set<string>();
  const ordered: string[] = [];
  const visit = (name: string) => {
    if (seen.has(name)) return;
    seen.add(name);
    const needs = name === "phosphor" ? ["uieval/phosphor"] : shipped().modules[name]?.needs ?? ["react-icons"];
    needs.forEach(visit);
    ordered.push(name);
  };
  names.forEach(visit);
  return ordered;
}

/** Returns the names that a module exports, other than `default`. */
export function exportsOf(module: string): string[] {
  return shippedJson<Record<string, string[] | undefined>>("exports.json")[module] ?? [...iconSet(module)!.keys()];
}

const iconSets = new Map<string, Map<string, string>>();

/** Returns the icons of a module such as `react-icons/fa`, as JSON by name. Undefined if it is not an icon set. */
export function iconSet(module: string): Map<string, string> | undefined {
  const file = shippedFile(`icons/${module}.txt`);
  if (file && !iconSets.has(module)) {
    const lines = file.toString().split("\n");
    iconSets.set(module, new Map(lines.map((line) => [line.split(" ", 1)[0], line.slice(line.indexOf(" ") + 1)])));
  }
  return iconSets.get(module);
}

const REACT_ICON = `const { GenIcon } = require("react-icons");
  const icon = (tree) => (props) => GenIcon(tree)(props);`;

const PHOSPHOR_ICON = `const { createElement, forwardRef, Fragment } = require("react");
  Object.assign(exports, require("uieval/phosphor-context"), { IconBase: require("uieval/phosphor").default });
  const icon = (drawings) => {
    const draw = (shapes) => createElement(Fragment, null, ...shapes.map((shape) => createElement(...shape)));
    const weights = new Map(drawings.map(([weight, shapes]) => [weight, draw(shapes)]));
    return forwardRef((props, ref) => createElement(exports.IconBase, { ref, ...props, weights }));
  };`;

/**
 * Returns a script that defines an icon set with only the icons that `source` names, or all of them for `import *`.
 * `hasRemoved` adds the icons that the shipped version has dropped, such as many company logos.
 */
export function iconScript(module: string, source?: string, hasRemoved = true): string {
  const set = iconSet(module)!;
  const removed = hasRemoved ? iconSet(`removed/${module}`) : undefined;
  const needsAllIcons = source === undefined || /\*\s*(as\s+\w+\s+)?from\s*["'](react-icons|@?phosphor)/.test(source);
  const names = needsAllIcons
    ? [...set.keys(), ...removed?.keys() ?? []]
    : [...new Set(source.match(/\b[A-Z]\w*/g))].filter((name) => set.has(name) || removed?.has(name));
  // An alias has the name of another icon in place of a drawing.
  const drawing = (name: string) => set.get(set.get(name)!) ?? set.get(name) ?? removed?.get(name);
  return `__uieval.define(${JSON.stringify(module)}, (require, _, exports) => {
    Object.defineProperty(exports, "__esModule", { value: true });
    ${module === "phosphor" ? PHOSPHOR_ICON : REACT_ICON}
    ${names.map((name) => `exports.${name} = icon(${drawing(name)});`).join("\n")}
  });\n`;
}

/** Returns a script that defines the modules and their dependencies. */
export function moduleScripts(names: readonly string[]): string {
  return withDependencies(names).map((name) => shippedFile(`modules/${name}.js`) ?? iconScript(name)).join("");
}

/** Wraps a script in an ES module that re-exports the module which the script defines as `name`. */
export function asEsModule(script: string, name: string, exports: string[]): string {
  return `${script}const module = __uieval.load(${JSON.stringify(name)});
    export default module.default ?? module;
    ${exports.map((key, i) => `const $${i} = module.${key}; export { $${i} as ${key} };`).join("\n")}`;
}
