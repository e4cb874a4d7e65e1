// Compiles a reply's files, and links each import to another of those files, a user's package or a shipped library.
import { posix } from "node:path";
import { packageOf, parseCdnAddress } from "./cdn-address.ts";
import type { Compiler } from "./compiler.ts";
import { CodeError } from "./errors.ts";
import type { Snippet } from "./extract-code.ts";
import { memberOf, moduleOf, shippedVersions } from "./libraries.ts";
import { defineScript, requiredBy } from "./module-script.ts";
import { type CompiledComponent, IMPORTED_IMAGE } from "./page/protocol.ts";
import { fileByName, fileByPath, fileExporting, isProjectPath, pathFromRoot } from "./project-paths.ts";
import type { Preset } from "./settings.ts";
import type { UserPackages } from "./user-packages.ts";

const STYLE_SHEET = /\.(css|s[ac]ss|less)(\?\w+)?$|^@fontsource(-variable)?\/|^swiper\/css/;
const ASSET = /\.(png|jpe?g|gif|webp|avif|svg|ico|bmp|mp[34]|webm|wav|ogg|woff2?|ttf|otf|pdf)(\?\w+)?$/i;
/** The body of a CSS module in which every class keeps its name. */
const CLASS_NAMES = 'module.exports = new Proxy({}, { get: (_, key) => key === "__esModule" ? false : key });';
/** shadcn/ui components that are newer than the shipped copy. */
const NEWER_SHADCN = /^shadcn\/ui\/(native-select|combobox|direction)$/;

/** Maps the imports of a `tailwind.config.js` to the exports of `page/stand-ins/tailwind-config.ts`. */
const TAILWIND_PARTS = new Map([
  ["tailwindcss/colors", "colors"],
  ["tailwindcss/defaultTheme", "defaultTheme"],
  ["tailwindcss/plugin", "plugin"],
  ["tailwindcss-animate", "animate"],
  ["@tailwindcss/forms", "forms"],
  ["@tailwindcss/typography", "typography"],
  ["@tailwindcss/aspect-ratio", "aspectRatio"],
  ["@tailwindcss/container-queries", "containerQueries"],
]);

export interface ProjectOptions {
  files: Snippet[];
  host: NonNullable<Preset["component"]>;
  compiler: Compiler;
  packages?: UserPackages;
}

/** The files of a reply that are reachable from its page, and everything that they import. */
export class Project {
  /** Whether any package may be imported. Presets other than `auto` allow only a fixed list. */
  readonly isOpen: boolean;
  /** The shipped modules that are imported. */
  readonly libraries = new Set<string>();
  /** Maps each import of a user's package to its module name. */
  readonly userImports = new Map<string, string>();
  /** The specifiers of the imported style sheets. */
  readonly sheets = new Set<string>();
  /** The CSS of the Vue components. */
  readonly css: string[] = [];
  readonly sources: string[] = [];
  readonly importedNames = new Set<string>();
  /** The imported packages that uieval lacks. */
  readonly lacks = new Set<string>();
  readonly #options: ProjectOptions;
  readonly #scripts = new Map<string, string>();
  readonly #compiled = new Map<Snippet, CompiledComponent>();

  constructor(options: ProjectOptions) {
    this.#options = options;
    this.isOpen = options.host.packages.test("");
  }

  /** A script that defines each file's module, and the modules generated for imports. */
  get script(): string {
    return [...this.#scripts.values()].join("");
  }

  /** Compiles a file, once. Throws a CodeError. */
  async compile(file: Snippet): Promise<CompiledComponent> {
    const { compiler, host, files } = this.#options;
    if (!this.#compiled.has(file)) {
      let { text } = file;
      if (isVue(file)) {
        const { module, css } = await compiler.vue({ text, line: file.line, id: `file${files.indexOf(file)}` });
        text = module;
        this.css.push(css);
      } else if (file.path?.endsWith(".json")) text = `module.exports = ${text}`;
      this.#compiled.set(file, await compiler.component({ text, line: file.line, takesBareCss: host.takesBareCss }));
    }
    return this.#compiled.get(file)!;
  }

  /** Adds a file and everything that it imports, and returns its module name. Throws a CodeError. */
  async add(file: Snippet): Promise<string> {
    const name = `reply:${this.#options.files.indexOf(file)}`;
    if (this.#scripts.has(name)) return name;
    this.#scripts.set(name, "");
    this.sources.push(file.text);
    const { script, imports, importedNames, root } = await this.compile(file);
    for (const [, imported] of importedNames) this.importedNames.add(imported);
    const links: [string, string][] = [];
    // TypeScript drops unused imports. The published scripts compile JSX, which keeps them, so their presets do too.
    for (const specifier of new Set([...requiredBy(script), ...this.isOpen ? [] : imports])) {
      const names = importedNames.filter(([from]) => from === specifier).map(([, imported]) => imported);
      const module = await this.#link(specifier, names, file);
      // Only a static import must resolve. A dynamic import may never run, or may just be text in a string.
      if (module !== undefined) links.push([specifier, module]);
      else if (imports.includes(specifier)) this.#refuse(specifier, file);
      else if (this.#isUnsupported(specifier, file)) {
        links.push([specifier, this.#define(`lack:${specifier}`, `__uieval.lack(${JSON.stringify(specifier)});`)]);
      }
    }
    this.#scripts.set(name, defineScript(name, `${script}\n;module.root = ${root};`, Object.fromEntries(links)));
    return name;
  }

  /** Whether an unresolved import is something that uieval lacks, as opposed to the model's mistake. */
  #isUnsupported(specifier: string, importer: Snippet): boolean {
    if (!this.isOpen) return false;
    if (isProjectPath(specifier)) {
      const name = shadcnName(specifier, importer);
      return NEWER_SHADCN.test(name) || isVue(importer) && name.startsWith("shadcn/ui/");
    }
    // Every real entry point of these packages ships, so the model invented this one.
    return !/^(react-icons\/\w+|@heroicons\/react(\/\d+)?)$/.test(specifier);
  }

  #refuse(specifier: string, importer: Snippet): void {
    if (this.#isUnsupported(specifier, importer)) return void this.lacks.add(specifier);
    const why = isProjectPath(specifier) && this.isOpen ? "the reply does not contain" : "is not available";
    throw new CodeError("runtime", `it imports ${specifier}, which ${why}`);
  }

  #define(name: string, body: string): string {
    this.#scripts.set(name, defineScript(name, body));
    return name;
  }

  #library(name: string): string {
    this.libraries.add(name);
    return name;
  }

  /** Returns the module name for an import, or undefined if it does not resolve. */
  async #link(specifier: string, names: string[], importer: Snippet): Promise<string | undefined> {
    if (specifier === "react/jsx-runtime") return this.#library(this.isOpen ? "uieval/react" : specifier);
    if (STYLE_SHEET.test(specifier) && (this.isOpen || !/^\w+:/.test(specifier))) {
      this.sheets.add(specifier);
      return this.#define("sheet", CLASS_NAMES);
    }
    if (ASSET.test(specifier) && this.isOpen) return this.#asset(specifier, importer);
    const { files } = this.#options;
    const byPath = fileByPath(specifier, importer, files);
    if (byPath) return await this.add(byPath);
    if (!isProjectPath(specifier)) return this.#package(specifier);
    const others = files.filter((file) => file !== importer);
    const name = shadcnName(specifier, importer);
    // The shipped shadcn/ui components are for React. Only the `cn` helper also works with Vue.
    const library = this.isOpen && !(isVue(importer) && name.startsWith("shadcn/ui/")) ? moduleOf(name) : undefined;
    const byName = library
      ? fileExporting(names, others.filter(({ path, text }) => !path?.includes("/") && !text.includes(specifier)))
      : fileByName(specifier, names, others);
    return byName ? await this.add(byName) : library && this.#library(library);
  }

  /** Defines an imported asset as both a URL string, as in Vite, and an object with `src`, as in Next.js. */
  #asset(specifier: string, importer: Snippet): string {
    const path = pathFromRoot(specifier.replace(/\?\w+$/, ""), importer);
    const url = JSON.stringify(`/${encodeURI(path.toWellFormed())}?${IMPORTED_IMAGE}`);
    this.#library("react");
    const defaultExport = specifier.endsWith("?react") ? "ReactComponent" : "address";
    return this.#define(
      `asset:${specifier}:${path}`,
      `const ReactComponent = (props) => require("react").createElement("svg", { width: 24, height: 24, ...props });
      const address = Object.assign(new String(${url}), { src: ${url} });
      module.exports = { __esModule: true, default: ${defaultExport}, ReactComponent };`,
    );
  }

  #package(given: string): string | undefined {
    const { host, packages } = this.#options;
    const address = URL.canParse(given) ? parseCdnAddress(new URL(given)) : undefined;
    const specifier = address && this.isOpen ? address.name + address.path : given;
    if (!host.packages.test(specifier) || specifier.startsWith("uieval/")) return;
    const part = TAILWIND_PARTS.get(specifier.replace(/\.js$/, ""));
    if (part) return this.#member(specifier, "uieval/tailwind-config", part, false);
    const userModule = packages?.moduleOf(specifier);
    if (userModule) {
      this.userImports.set(specifier, userModule);
      return userModule;
    }
    const shippedModule = moduleOf(specifier);
    if (shippedModule) return this.#library(host.aliases?.[shippedModule] ?? shippedModule);
    const { module, member } = memberOf(specifier) ?? {};
    if (module && member) return this.#member(specifier, module, member, true);
    // A package such as animate.css consists only of a style sheet.
    if (specifier !== packageOf(specifier) || !shippedVersions(specifier)[0]?.style) return;
    this.sheets.add(specifier);
    return this.#define("sheet", CLASS_NAMES);
  }

  /** Defines a module that exposes a single export of a library. */
  #member(specifier: string, library: string, member: string, isAlsoNamed: boolean): string {
    const value = `require(${JSON.stringify(this.#library(library))}).${/^\d/.test(member) ? "undefined" : member}`;
    const exports = isAlsoNamed ? `{ __esModule: true, default: ${value}, "${member}": ${value} }` : value;
    return this.#define(`member:${specifier}`, `module.exports = ${exports};`);
  }
}

function isVue({ path }: Snippet): boolean {
  return path?.endsWith(".vue") ?? false;
}

/** Returns the shipped module name for a shadcn/ui file, whatever the project calls its folders. */
function shadcnName(specifier: string, importer: Snippet): string {
  const path = pathFromRoot(specifier, importer).replace(/\.[jt]sx?$/, "");
  const leaf = posix.basename(path).replace(/([a-z])([A-Z])/g, "$1-$2").toLowerCase();
  if (/^use-(toast|mobile)$/.test(leaf)) return `shadcn/hooks/${leaf}`;
  if (leaf === "theme-provider") return `shadcn/components/${leaf}`;
  return `shadcn/${posix.basename(posix.dirname(path))}/${leaf}`;
}
