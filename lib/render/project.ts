// Compiles a reply's files, and links each import to another of them, to a user's package or to one that ships.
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
/** A CSS module whose classes keep their names. */
const CLASS_NAMES = 'module.exports = new Proxy({}, { get: (_, key) => key === "__esModule" ? false : key });';
/** Components of shadcn/ui that are newer than our copy. */
const NEWER_SHADCN = /^shadcn\/ui\/(native-select|combobox|direction)$/;

/** What a `tailwind.config.js` imports, as the exports of `stand-ins/tailwind-config.ts`. */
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

/** The files of a reply that its page reaches, and all that they import. */
export class Project {
  /** Whether any package may be imported. A published preset has a list. */
  readonly isOpen: boolean;
  /** The shipped modules that are imported. */
  readonly libraries = new Set<string>();
  /** The imports of the user's packages, each with its module. */
  readonly userImports = new Map<string, string>();
  /** The style sheets that are imported, as they are spelled. */
  readonly sheets = new Set<string>();
  /** The styles of Vue's components. */
  readonly css: string[] = [];
  readonly sources: string[] = [];
  readonly importedNames = new Set<string>();
  /** The packages that are imported and that we lack. */
  readonly lacks = new Set<string>();
  readonly #options: ProjectOptions;
  readonly #scripts = new Map<string, string>();
  readonly #compiled = new Map<Snippet, CompiledComponent>();

  constructor(options: ProjectOptions) {
    this.#options = options;
    this.isOpen = options.host.packages.test("");
  }

  /** Defines each file, and each module that is made up for an import. */
  get script(): string {
    return [...this.#scripts.values()].join("");
  }

  /** Throws a CodeError. */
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

  /** Adds a file with all that it imports, and gives its module's name. Throws a CodeError. */
  async add(file: Snippet): Promise<string> {
    const name = `reply:${this.#options.files.indexOf(file)}`;
    if (this.#scripts.has(name)) return name;
    this.#scripts.set(name, "");
    this.sources.push(file.text);
    const { script, imports, importedNames, root } = await this.compile(file);
    for (const [, imported] of importedNames) this.importedNames.add(imported);
    const links: [string, string][] = [];
    // TypeScript drops an import that is never used. The published scripts take JSX, which keeps it.
    for (const specifier of new Set([...requiredBy(script), ...this.isOpen ? [] : imports])) {
      const names = importedNames.filter(([from]) => from === specifier).map(([, imported]) => imported);
      const module = await this.#link(specifier, names, file);
      // A dynamic import may never run, and what looks like one may be text.
      if (module !== undefined) links.push([specifier, module]);
      else if (imports.includes(specifier)) this.#refuse(specifier, file);
      else if (this.#isOurLack(specifier, file)) {
        links.push([specifier, this.#define(`lack:${specifier}`, `__uieval.lack(${JSON.stringify(specifier)});`)]);
      }
    }
    this.#scripts.set(name, defineScript(name, `${script}\n;module.root = ${root};`, Object.fromEntries(links)));
    return name;
  }

  #isOurLack(specifier: string, importer: Snippet): boolean {
    if (!this.isOpen) return false;
    if (isProjectPath(specifier)) {
      const name = shadcnName(specifier, importer);
      return NEWER_SHADCN.test(name) || isVue(importer) && name.startsWith("shadcn/ui/");
    }
    // We have all of these packages' entry points, so the model has made this one up.
    return !/^(react-icons\/\w+|@heroicons\/react(\/\d+)?)$/.test(specifier);
  }

  #refuse(specifier: string, importer: Snippet): void {
    if (this.#isOurLack(specifier, importer)) return void this.lacks.add(specifier);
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

  /** The module that an import is; undefined if there is none. */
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
    // Our shadcn/ui is React's. Only its class helper serves Vue too.
    const ours = this.isOpen && !(isVue(importer) && name.startsWith("shadcn/ui/")) ? moduleOf(name) : undefined;
    const byName = ours
      ? fileExporting(names, others.filter(({ path, text }) => !path?.includes("/") && !text.includes(specifier)))
      : fileByName(specifier, names, others);
    return byName ? await this.add(byName) : ours && this.#library(ours);
  }

  /** Vite gives an asset's address, and Next.js an object that has it as `src`. */
  #asset(specifier: string, importer: Snippet): string {
    const path = pathFromRoot(specifier.replace(/\?\w+$/, ""), importer);
    const url = JSON.stringify(`/${encodeURI(path.toWellFormed())}?${IMPORTED_IMAGE}`);
    this.#library("react");
    return this.#define(
      `asset:${specifier}:${path}`,
      `const ReactComponent = (props) => require("react").createElement("svg", { width: 24, height: 24, ...props });
      const address = Object.assign(new String(${url}), { src: ${url} });
      module.exports = { __esModule: true, default: ${
        specifier.endsWith("?react") ? "ReactComponent" : "address"
      }, ReactComponent };`,
    );
  }

  #package(given: string): string | undefined {
    const { host, packages } = this.#options;
    const address = URL.canParse(given) ? parseCdnAddress(new URL(given)) : undefined;
    const specifier = address && this.isOpen ? address.name + address.path : given;
    if (!host.packages.test(specifier) || specifier.startsWith("uieval/")) return;
    const part = TAILWIND_PARTS.get(specifier.replace(/\.js$/, ""));
    if (part) return this.#member(specifier, "uieval/tailwind-config", part, false);
    const theirs = packages?.moduleOf(specifier);
    if (theirs) {
      this.userImports.set(specifier, theirs);
      return theirs;
    }
    const ours = moduleOf(specifier);
    if (ours) return this.#library(host.aliases?.[ours] ?? ours);
    const { module, member } = memberOf(specifier) ?? {};
    if (module && member) return this.#member(specifier, module, member, true);
    // A package such as animate.css is a style sheet alone.
    if (specifier !== packageOf(specifier) || !shippedVersions(specifier)[0]?.style) return;
    this.sheets.add(specifier);
    return this.#define("sheet", CLASS_NAMES);
  }

  /** A module that is one export of a library. */
  #member(specifier: string, library: string, member: string, isAlsoNamed: boolean): string {
    const value = `require(${JSON.stringify(this.#library(library))}).${/^\d/.test(member) ? "undefined" : member}`;
    const exports = isAlsoNamed ? `{ __esModule: true, default: ${value}, "${member}": ${value} }` : value;
    return this.#define(`member:${specifier}`, `module.exports = ${exports};`);
  }
}

function isVue({ path }: Snippet): boolean {
  return path?.endsWith(".vue") ?? false;
}

/** The name that a file of shadcn/ui's ships under, however the project's folders are spelled. */
function shadcnName(specifier: string, importer: Snippet): string {
  const path = pathFromRoot(specifier, importer).replace(/\.[jt]sx?$/, "");
  const leaf = posix.basename(path).replace(/([a-z])([A-Z])/g, "$1-$2").toLowerCase();
  if (/^use-(toast|mobile)$/.test(leaf)) return `shadcn/hooks/${leaf}`;
  if (leaf === "theme-provider") return `shadcn/components/${leaf}`;
  return `shadcn/${posix.basename(posix.dirname(path))}/${leaf}`;
}
