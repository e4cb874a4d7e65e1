/// <reference lib="dom" />
// The shipped packages, the user's packages and the reply's own files, as CommonJS modules.
import { type Mounting, OWN } from "./protocol.ts";

type Exports = Record<string, unknown>;
/** `root` is the component that one of the reply's files shows. */
type Module = { exports: Exports; root?: unknown };
type Factory = (require: (name: string) => unknown, module: Module, exports: Exports) => unknown;

/** For each of a file's imports, the module that it is. */
export type Links = Record<string, string>;

const definitions = new Map<string, { factory: Factory; links?: Links }>();
const loaded = new Map<string, Module>();

/** Without `links`, a module imports others by their own names. */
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
    const exports = load(links[specifier]);
    return name.startsWith("reply:") ? strict(specifier, exports, otherNames[links[specifier]]) : exports;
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

/** Tells the renderer that the page needs something that we lack, and throws. */
export function lack(what: string): never {
  const request = new XMLHttpRequest();
  request.open("GET", `${location.origin}${OWN}lacks?${encodeURIComponent(what)}`, false);
  request.send();
  throw new Error(`${what} is not available`);
}

/** Where the component is, if this page has one. */
export let container: Element | undefined;
let otherNames: Mounting["otherNames"] = {};

export function mount(mounting: Mounting): void {
  const { main, mountedBy, layouts, isNextPage, tailwindConfig } = mounting;
  container = document.getElementById(mounting.container)!;
  otherNames = mounting.otherNames;
  // It adds to React, before the reply's files copy React's exports.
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
  const { wrap } = load("uieval/react") as { wrap(page: unknown, layouts: unknown[], isNextPage: boolean): unknown };
  createRoot(container).render(wrap(root, wrappers, isNextPage));
}

function setGlobal(name: string, exports: Exports): void {
  Object.assign(globalThis, { [name]: name === "ReactECharts" ? exports.default : exports });
  if (name !== "React") return;
  Object.assign(
    globalThis,
    Object.fromEntries(Object.entries(exports).filter(([key]) => /^use[A-Z]|^Fragment$/.test(key))),
  );
}

/** The project's own settings go on top of the theme that the page already has. */
function configureTailwind(exports: Exports): void {
  const { tailwind } = globalThis as unknown as { tailwind: { config: Exports } };
  tailwind.config = { presets: [tailwind.config], ...(exports.default ?? exports) as Exports };
}

/** Names the icon or chart that a model has made up, where React would only say that something is undefined. */
function strict(name: string, exports: Exports, inOtherVersions: string[] = []): Exports {
  const isLenient = /^react(-dom)?($|\/)/.test(name);
  if (Object(exports) !== exports || isLenient && inOtherVersions.length === 0) return exports;
  // A component or a table of data that is the whole of a CommonJS module may be asked for any property.
  if (!isLenient && !exports.__esModule) return exports;
  return new Proxy(exports, {
    get(target, key) {
      if (typeof key === "string" && !(key in target)) {
        if (inOtherVersions.includes(key)) lack(`${name} with ${key}`);
        if (!isLenient && /^[A-Z]/.test(key)) throw new ReferenceError(`${name} has no ${key}`);
      }
      return Reflect.get(target, key);
    },
  });
}
