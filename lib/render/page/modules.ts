/// <reference lib="dom" />
// A CommonJS loader for the shipped libraries, the user's packages and the reply's files.
import { type Mounting, OWN } from "./protocol.ts";

type Exports = Record<string, unknown>;
/** `root` is the component to show, if the module is one of the reply's files. */
type Module = { exports: Exports; root?: unknown };
type Factory = (require: (name: string) => unknown, module: Module, exports: Exports) => unknown;

/** Maps each of a file's imports to a module name. */
export type Links = Record<string, string>;

const definitions = new Map<string, { factory: Factory; links?: Links }>();
const loaded = new Map<string, Module>();

/** Defines a module. Without `links`, its import specifiers are used as module names. */
export function define(name: string, factory: Factory, links?: Links): void {
  definitions.set(name, { factory, links });
}

export function load(name: string): Exports {
  return instance(name).exports;
}

function instance(name: string): Module {
  if (loaded.has(name)) return loaded.get(name)!;
  const { factory, links } = definitions.get(name)!;
  const require = (specifier: string) => {
    if (!links) return load(specifier);
    if (!Object.hasOwn(links, specifier)) throw new Error(`there is no package ${specifier}`);
    return name.startsWith("reply:") ? imported(specifier, links[specifier]) : load(links[specifier]);
  };
  const module = { exports: {} };
  loaded.set(name, module);
  try {
    factory.call(module.exports, require, module, module.exports);
  } catch (error) {
    loaded.delete(name);
    throw error;
  }
  return module;
}

/** Tells the renderer that the page needs something that uieval lacks, and then throws. */
export function lack(what: string): never {
  const request = new XMLHttpRequest();
  request.open("GET", `${location.origin}${OWN}lacks?${encodeURIComponent(what)}`, false);
  request.send();
  throw new Error(`${what} is not available`);
}

/** The element in which the component is mounted, if this page has one. */
export let container: Element | undefined;
let mounted: Mounting;

export function mount(mounting: Mounting): void {
  const { main, mountedBy, layouts, route, tailwindConfig } = mounting;
  container = document.getElementById(mounting.container)!;
  mounted = mounting;
  define("uieval/route", (_, module) => module.exports = { route });
  // This module adds exports to React, so load it before the reply's files copy them.
  if (definitions.has("uieval/react")) load("uieval/react");
  for (const [name, module] of Object.entries(mounting.globals)) setGlobal(name, load(module));
  if (tailwindConfig) configureTailwind(load(tailwindConfig));
  const wrappers = layouts.map((name) => instance(name).root);
  const { root } = instance(main);
  if (mountedBy === "itself") return;
  if (mountedBy === "vue") return (load("uieval/vue").show as (root: unknown, at: Element) => void)(root, container);
  const React = load("react") as { createElement(type: unknown): unknown; isValidElement(value: unknown): boolean };
  const { createRoot } = load("react-dom") as { createRoot(at: Element): { render(element: unknown): void } };
  if (mountedBy === "react") {
    return createRoot(container).render(React.isValidElement(root) ? root : React.createElement(root));
  }
  const { wrap } = load("uieval/react") as { wrap(page: unknown, layouts: unknown[], params?: object): unknown };
  createRoot(container).render(wrap(root, wrappers, route?.params));
}

function setGlobal(name: string, exports: Exports): void {
  Object.assign(globalThis, { [name]: name === "ReactECharts" ? exports.default : exports });
  if (name !== "React") return;
  Object.assign(
    globalThis,
    Object.fromEntries(Object.entries(exports).filter(([key]) => /^use[A-Z]|^Fragment$/.test(key))),
  );
}

/** Applies the project's Tailwind configuration on top of the page's current theme. */
function configureTailwind(exports: Exports): void {
  const { tailwind } = globalThis as unknown as { tailwind: { config: Exports } };
  tailwind.config = { presets: [tailwind.config], ...(exports.default ?? exports) as Exports };
}

/**
 * Loads an import for one of the reply's files. Reading an icon or a chart that the model invented throws an error that
 * names it, where React would only report that something is undefined.
 */
function imported(specifier: string, name: string): Exports {
  let exports: Exports;
  try {
    exports = load(name);
  } catch (error) {
    // If a user's package throws while loading, the reply is not at fault.
    if (name.startsWith("package:")) lack(`${specifier} in a form that loads (${error})`);
    throw error;
  }
  if (Object(exports) !== exports || typeof exports === "function") return exports;
  const isChecked = !/^react(-dom)?($|\/)/.test(specifier);
  const { importedNames, otherNames } = mounted;
  if (!isChecked && !otherNames[name]?.length) return exports;
  return new Proxy(exports, {
    get(target, key) {
      if (typeof key === "string" && !(key in target)) {
        if (otherNames[name]?.includes(key)) lack(`${specifier} with ${key}`);
        if (isChecked && /^[A-Z]/.test(key) && importedNames.includes(key)) {
          throw new ReferenceError(`${specifier} has no ${key}`);
        }
      }
      return Reflect.get(target, key);
    },
  });
}
