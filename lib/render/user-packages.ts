// `--packages`: makes scripts for a page of the user's own packages. Their code is read and compiled here, never run.
import { readFile } from "node:fs/promises";
import { basename, dirname, extname, join, relative } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { type CdnAddress, packageOf, versionNote } from "./cdn-address.ts";
import type { Answer } from "./cdn.ts";
import type { Compiler } from "./compiler.ts";
import { asEsModule, moduleOf, moduleScripts } from "./libraries.ts";
import { type FileAccess, readLocalFile } from "./local-files.ts";
import { defineScript, requiredBy } from "./module-script.ts";
import { type ImportKind, PackageFolder } from "./package-folder.ts";
import { isAlwaysOurs } from "./unsupported.ts";

const PREFIX = "package:";
const SCRIPT = /\.([mc]?js|jsx)$/;
const ES_SYNTAX =
  /(^|[;}\n])\s*(import\s*[\w$\s,]*[{*"']|export\s*[{*]|export\s+(default|const|let|var|function|class|async)\b)|\bimport\(/;
const RE_EXPORT = /^export \{ default as (\w+) \} from ["'][^"'\n]+["'];?$/gm;
/** A file with more lines of `RE_EXPORT` than this is a list of icons, each in a file of its own. */
const MAX_RE_EXPORTS = 500;
const BATCH_SIZE = 200;

/** One file of a package, ready for a page. */
interface PackageFile {
  script: string;
  /** For each import, its module: another file, or a library that ships. */
  links: Record<string, string>;
  exports: string[];
  /** The imports whose exports it passes on. */
  passesOn: string[];
}

export interface Bundle {
  script: string;
  /** The shipped modules that it needs. */
  libraries: string[];
}

export class UserPackages {
  /** Every package as `name@version`, in order. */
  readonly versions: string[];
  readonly #folder: PackageFolder;
  readonly #files = new Map<string, PackageFile>();

  /** Throws a ValidationError unless the folder has packages. */
  constructor(dir: string) {
    this.#folder = new PackageFolder(dir);
    this.versions = this.#folder.list();
    if (this.versions.length === 0) {
      throw new ValidationError(`--packages ${dir}: it has no packages. Run npm install NAME in it first`);
    }
  }

  /** The module that a reply's import is; undefined if the user has no such file, or ours must be used. */
  moduleOf(specifier: string): string | undefined {
    const path = isAlwaysOurs(packageOf(specifier)) ? undefined : this.#folder.resolve(specifier, "import");
    return path ? this.#nameOf(path) : undefined;
  }

  /**
   * A script that defines modules and all that they import.
   *
   * @param source the code that imports them. Of a long list of icons, it gets only those that it names.
   */
  async bundle(entries: string[], compiler: Compiler, source?: string): Promise<Bundle> {
    const reached = new Set(entries);
    const [scripts, libraries] = [[] as string[], [] as string[]];
    const words = source === undefined || /\*\s*as\s+\w+\s+from\s*["'][^"']*icon/.test(source)
      ? undefined
      : new Set(source.match(/\w+/g));
    const due = [...reached];
    while (due.length > 0) {
      const batch = due.splice(0, BATCH_SIZE);
      const files = await this.#read(batch, compiler, (name) => entries.includes(name) ? words : undefined);
      for (const { script, links } of files) {
        scripts.push(script);
        for (const module of Object.values(links)) {
          if (reached.has(module)) continue;
          reached.add(module);
          if (module.startsWith(PREFIX)) due.push(module);
          else if (module.startsWith("lack:")) {
            scripts.push(defineScript(module, `__uieval.lack(${JSON.stringify(module.slice(5))});`));
          } else if (module === "empty") scripts.push(defineScript(module, ""));
          else libraries.push(module);
        }
      }
    }
    return { script: scripts.join(""), libraries };
  }

  /** What a page gets for a CDN's address; undefined if the user has no such file, or ours must be used. */
  async answer(
    address: CdnAddress,
    isStyle: boolean,
    compiler: Compiler,
    { forbids }: FileAccess,
  ): Promise<Answer | undefined> {
    const { name, path, isConverted } = address;
    const dir = isAlwaysOurs(name) ? undefined : this.#folder.packageDir(name);
    if (dir === undefined) return;
    const { version = "0", unpkg, jsdelivr, browser, main, style } = this.#folder.manifest(dir)!;
    const note = versionNote(address, version);
    if (isConverted) {
      const module = this.moduleOf(name + path);
      if (module === undefined) return;
      const { script, libraries } = await this.bundle([module], compiler);
      return {
        type: "js",
        body: asEsModule(moduleScripts(libraries) + script, module, this.#exportsOf(module)),
        ...note,
      };
    }
    const exported = this.#folder.resolve(name + path, "import");
    const mainFiles = isStyle ? [style, main] : [unpkg, jsdelivr, browser, main, "index.js"];
    // cdnjs has no folders such as `dist`, and jsDelivr minifies on request.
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
    const passed = file.passesOn.flatMap((specifier) => this.#exportsOf(file.links[specifier], seen));
    return [...new Set([...file.exports, ...passed])].filter((name) => !/^(default|__esModule)$/.test(name));
  }

  /** Reads and compiles the files that are not yet known. A list of icons that was cut to `wordsFor` it is not kept. */
  async #read(
    names: string[],
    compiler: Compiler,
    wordsFor: (name: string) => Set<string> | undefined,
  ): Promise<PackageFile[]> {
    const sources = await Promise.all(
      names.filter((name) => !this.#files.has(name)).map(async (name) => {
        const path = join(this.#folder.root, name.slice(PREFIX.length));
        const whole = await scriptOf(path);
        const words = wordsFor(name);
        const isCut = words !== undefined && (whole.match(RE_EXPORT)?.length ?? 0) > MAX_RE_EXPORTS;
        const text = isCut ? whole.replace(RE_EXPORT, (line, icon) => words.has(icon) ? line : "") : whole;
        return { name, path, text, isCut, isModule: SCRIPT.test(path) && (ES_SYNTAX.test(text) || path.endsWith("x")) };
      }),
    );
    const modules = sources.filter(({ isModule }) => isModule);
    const compiled = modules.length > 0
      ? await compiler.packageFiles(modules.map(({ path, text }) => ({ path: basename(path), text })))
      : [];
    const made = new Map<string, PackageFile>();
    for (const source of sources) {
      const { name, path, text, isCut, isModule } = source;
      const body = isModule ? compiled[modules.indexOf(source)] : text;
      const kind = isModule && !/\bmodule\.exports\b|\brequire\(/.test(text) ? "import" : "require";
      const links = Object.fromEntries(
        requiredBy(body).map((specifier) => [specifier, this.#link(specifier, kind, dirname(path))]),
      );
      made.set(name, { script: defineScript(name, body, links), links, ...exportsIn(text, body) });
      if (!isCut) this.#files.set(name, made.get(name)!);
    }
    return names.map((name) => made.get(name) ?? this.#files.get(name)!);
  }

  /** React is always ours, and so is a peer that the user has not installed. */
  #link(specifier: string, kind: ImportKind, from: string): string {
    const isPackage = !/^[.#]/.test(specifier);
    const ours = isPackage ? moduleOf(specifier) : undefined;
    if (ours && isAlwaysOurs(packageOf(specifier))) return ours;
    const path = this.#folder.resolve(specifier, kind, from);
    if (path === false) return "empty";
    if (path) return this.#nameOf(path);
    return ours ?? `lack:${isPackage ? specifier : relative(this.#folder.root, join(from, specifier))}`;
  }
}

/** A file as a script. Of what is neither code, JSON nor CSS, nothing is read. */
async function scriptOf(path: string): Promise<string> {
  if (!SCRIPT.test(path) && !/\.(json|css)$/.test(path)) return 'module.exports = "";';
  const text = await readFile(path, "utf8").catch(() => undefined);
  if (text === undefined) return `__uieval.lack(${JSON.stringify(`a readable ${basename(path)}`)});`;
  if (SCRIPT.test(path)) return text.replace(/^#!.*/, "");
  return extname(path) === ".json"
    ? `module.exports = JSON.parse(${JSON.stringify(text)});`
    : `document.head.appendChild(document.createElement("style")).textContent = ${JSON.stringify(text)};`;
}

/** The names that a file exports, as far as its text and its CommonJS `body` show them. */
function exportsIn(text: string, body: string): Pick<PackageFile, "exports" | "passesOn"> {
  const captured = (source: string, pattern: RegExp) =>
    [...source.matchAll(pattern)].map((match) => match.slice(1).find(Boolean)!);
  const listed = /\bmodule\.exports\s*=\s*\{([^{}]*)\}/.exec(body)?.[1] ?? "";
  return {
    exports: [
      ...captured(
        body,
        /\bexports\.([\w$]+)\s*=|(?:defineProperty\(exports|_createNamedExportFrom\(\w+),\s*["']([\w$]+)["']/g,
      ),
      ...captured(listed, /(?:^|,)\s*([A-Za-z_$][\w$]*)/g),
    ],
    passesOn: captured(
      text,
      /(?:\bexport\s*\*\s*from\s*|\bmodule\.exports\s*=\s*require\(|__exportStar\(require\()["']([^"']+)["']/g,
    ),
  };
}
