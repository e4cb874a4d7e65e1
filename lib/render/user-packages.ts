// Implements `--packages`: bundles the user's packages for a page. Their code is read and compiled here, never run.
import { readFile } from "node:fs/promises";
import { basename, dirname, extname, join, relative } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { type CdnAddress, packageOf, versionNote } from "./cdn-address.ts";
import type { Resource } from "./cdn.ts";
import type { Compiler } from "./compiler.ts";
import { asEsModule, moduleOf, moduleScripts } from "./libraries.ts";
import { type FileAccess, readLocalFile } from "./local-files.ts";
import { defineScript, requiredBy } from "./module-script.ts";
import { type ImportKind, PackageFolder } from "./package-folder.ts";
import { isAlwaysShipped } from "./unsupported.ts";

const PREFIX = "package:";
const SCRIPT = /\.([mc]?js|jsx)$/;
const ES_SYNTAX =
  /(^|[;}\n])\s*(import\s*[\w$\s,]*[{*"']|export\s*[{*]|export\s+(default|const|let|var|function|class|async)\b)|\bimport\(/;
const RE_EXPORT = /^export \{ default as (\w+) \} from ["'][^"'\n]+["'];?$/gm;
/** A file with more `RE_EXPORT` lines than this is treated as an index of icons, each in a separate file. */
const MAX_RE_EXPORTS = 500;
const BATCH_SIZE = 200;

/** One compiled file of a package. */
interface PackageFile {
  script: string;
  /** Maps each import to a module name: another file, or a shipped library. */
  links: Record<string, string>;
  exports: string[];
  /** The imports whose exports this file re-exports. */
  reExports: string[];
}

export class UserPackages {
  /** Every package as `name@version`, sorted. */
  readonly versions: string[];
  readonly #folder: PackageFolder;
  readonly #files = new Map<string, PackageFile>();

  /** Throws a ValidationError if the folder is missing or has no packages. */
  constructor(dir: string) {
    this.#folder = new PackageFolder(dir);
    this.versions = this.#folder.list();
    if (this.versions.length === 0) {
      throw new ValidationError(`--packages ${dir}: no packages found. Run npm install NAME in that folder first`);
    }
  }

  /** Returns the module name for an import, or undefined if the user lacks it or the shipped copy must be used. */
  moduleOf(specifier: string): string | undefined {
    const path = isAlwaysShipped(packageOf(specifier)) ? undefined : this.#folder.resolve(specifier, "import");
    return path ? this.#nameOf(path) : undefined;
  }

  /**
   * Returns a script that defines the modules and their imports, and lists the shipped libraries that it needs. A large
   * index of icons is cut down to the icons that `source`, the importing code, names.
   */
  async bundle(
    entries: string[],
    compiler: Compiler,
    source?: string,
  ): Promise<{ script: string; libraries: string[] }> {
    const reached = new Set(entries);
    const scripts: string[] = [];
    const libraries: string[] = [];
    const needsAllIcons = source === undefined || /\*\s*as\s+\w+\s+from\s*["'][^"']*icon/.test(source);
    const words = needsAllIcons ? undefined : new Set(source.match(/\w+/g));
    const queue = [...reached];
    while (queue.length > 0) {
      const batch = queue.splice(0, BATCH_SIZE);
      const files = await this.#read(batch, compiler, (name) => entries.includes(name) ? words : undefined);
      for (const { script, links } of files) {
        scripts.push(script);
        for (const module of Object.values(links)) {
          if (reached.has(module)) continue;
          reached.add(module);
          if (module.startsWith(PREFIX)) queue.push(module);
          else if (module.startsWith("lack:")) {
            scripts.push(defineScript(module, `__uieval.lack(${JSON.stringify(module.slice(5))});`));
          } else if (module === "empty") scripts.push(defineScript(module, ""));
          else libraries.push(module);
        }
      }
    }
    return { script: scripts.join(""), libraries };
  }

  /** Returns the file for a CDN URL, or undefined if the user lacks it or the shipped copy must be used. */
  async resourceFor(
    address: CdnAddress,
    isStyle: boolean,
    compiler: Compiler,
    { forbids }: FileAccess,
  ): Promise<Resource | undefined> {
    const { name, path, isConverted } = address;
    const dir = isAlwaysShipped(name) ? undefined : this.#folder.packageDir(name);
    if (dir === undefined) return;
    const { version = "0", unpkg, jsdelivr, browser, main, style } = this.#folder.manifest(dir)!;
    const note = versionNote(address, version);
    if (isConverted) {
      const module = this.moduleOf(name + path);
      if (module === undefined) return;
      const { script, libraries } = await this.bundle([module], compiler);
      const body = asEsModule(moduleScripts(libraries) + script, module, this.#exportsOf(module));
      return { type: "js", body, ...note };
    }
    const exported = this.#folder.resolve(name + path, "import");
    const mainFiles = isStyle ? [style, main] : [unpkg, jsdelivr, browser, main, "index.js"];
    // cdnjs omits folders such as `dist` from its URLs, and jsDelivr serves `.min` files that a package does not have.
    const folders = ["", "dist", "build", "umd", "dist/umd", "lib", "min"];
    const candidates = path === ""
      ? mainFiles
      : [path, path.replace(/\.min(?=\.\w+$)/, "")].flatMap((file) => folders.map((folder) => join(folder, file)));
    for (const candidate of [...candidates, exported && relative(dir, exported)]) {
      if (typeof candidate !== "string" || isStyle && !candidate.endsWith(".css")) continue;
      const file = await readLocalFile(candidate, { folders: [dir], forbids });
      if (file) return { type: file.type, body: file.body, ...note };
    }
  }

  #nameOf(path: string): string {
    return PREFIX + relative(this.#folder.root, path);
  }

  #exportsOf(module: string, seen = new Set<string>()): string[] {
    const file = seen.has(module) ? undefined : this.#files.get(module);
    if (!file) return [];
    seen.add(module);
    const reExported = file.reExports.flatMap((specifier) => this.#exportsOf(file.links[specifier], seen));
    return [...new Set([...file.exports, ...reExported])].filter((name) => !/^(default|__esModule)$/.test(name));
  }

  /** Reads, compiles and caches files. An index of icons that was cut down to `wordsFor(name)` is not cached. */
  async #read(
    names: string[],
    compiler: Compiler,
    wordsFor: (name: string) => Set<string> | undefined,
  ): Promise<PackageFile[]> {
    const sources = await Promise.all(
      names.filter((name) => !this.#files.has(name)).map(async (name) => {
        const path = join(this.#folder.root, name.slice(PREFIX.length));
        const fullText = await readAsScript(path);
        const words = wordsFor(name);
        const isTrimmed = words !== undefined && (fullText.match(RE_EXPORT)?.length ?? 0) > MAX_RE_EXPORTS;
        const text = isTrimmed ? fullText.replace(RE_EXPORT, (line, icon) => words.has(icon) ? line : "") : fullText;
        return {
          name,
          path,
          text,
          isCut: isTrimmed,
          isModule: SCRIPT.test(path) && (ES_SYNTAX.test(text) || path.endsWith("x")),
        };
      }),
    );
    const modules = sources.filter(({ isModule }) => isModule);
    const compiled = modules.length > 0
      ? await compiler.packageFiles(modules.map(({ path, text }) => ({ path: basename(path), text })))
      : [];
    const compiledFiles = new Map<string, PackageFile>();
    for (const source of sources) {
      const { name, path, text, isCut: isTrimmed, isModule } = source;
      const body = isModule ? compiled[modules.indexOf(source)] : text;
      const kind = isModule && !/\bmodule\.exports\b|\brequire\(/.test(text) ? "import" : "require";
      const links = Object.fromEntries(
        requiredBy(body).map((specifier) => [specifier, this.#link(specifier, kind, dirname(path))]),
      );
      compiledFiles.set(name, { script: defineScript(name, body, links), links, ...exportsIn(text, body) });
      if (!isTrimmed) this.#files.set(name, compiledFiles.get(name)!);
    }
    return names.map((name) => compiledFiles.get(name) ?? this.#files.get(name)!);
  }

  /** Resolves an import inside a package. React, and any peer that the user has not installed, is the shipped copy. */
  #link(specifier: string, kind: ImportKind, from: string): string {
    const isPackage = !/^[.#]/.test(specifier);
    const shippedModule = isPackage ? moduleOf(specifier) : undefined;
    if (shippedModule && isAlwaysShipped(packageOf(specifier))) return shippedModule;
    const path = this.#folder.resolve(specifier, kind, from);
    if (path === false) return "empty";
    if (path) return this.#nameOf(path);
    return shippedModule ?? `lack:${isPackage ? specifier : relative(this.#folder.root, join(from, specifier))}`;
  }
}

/** Returns a file as a module's source. A file that is not JavaScript, JSON or CSS exports "" and is not read. */
async function readAsScript(path: string): Promise<string> {
  if (!SCRIPT.test(path) && !/\.(json|css)$/.test(path)) return 'module.exports = "";';
  const text = await readFile(path, "utf8").catch(() => undefined);
  if (text === undefined) return `__uieval.lack(${JSON.stringify(`a readable ${basename(path)}`)});`;
  if (SCRIPT.test(path)) return text.replace(/^#!.*/, "");
  return extname(path) === ".json"
    ? `module.exports = JSON.parse(${JSON.stringify(text)});`
    : `document.head.appendChild(document.createElement("style")).textContent = ${JSON.stringify(text)};`;
}

/** Finds a file's exports by scanning its source `text` and its CommonJS `body`. */
function exportsIn(text: string, body: string): Pick<PackageFile, "exports" | "reExports"> {
  const captured = (source: string, pattern: RegExp) =>
    [...source.matchAll(pattern)].map((match) => match.slice(1).find(Boolean)!);
  const assigned =
    /\bexports\.([\w$]+)\s*=|(?:defineProperty\(exports|_createNamedExportFrom\(\w+),\s*["']([\w$]+)["']/g;
  const reExported =
    /(?:\bexport\s*\*\s*from\s*|\bmodule\.exports\s*=\s*require\(|__exportStar\(require\()["']([^"']+)["']/g;
  const objectLiteral = /\bmodule\.exports\s*=\s*\{([^{}]*)\}/.exec(body)?.[1] ?? "";
  return {
    exports: [...captured(body, assigned), ...captured(objectLiteral, /(?:^|,)\s*([A-Za-z_$][\w$]*)/g)],
    reExports: captured(text, reExported),
  };
}
