// Resolves imports in a user's `node_modules`, as a bundler for the browser does. It only reads files, and none outside.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { packageOf } from "./cdn-address.ts";

export interface Manifest {
  name?: string;
  version?: string;
  exports?: unknown;
  imports?: unknown;
  browser?: string | Record<string, string | false>;
  module?: string;
  main?: string;
  unpkg?: string;
  jsdelivr?: string;
  style?: string;
}

/** How a file is imported, which a package may answer with different files. */
export type ImportKind = "import" | "require";

const EXTENSIONS = ["", ".js", ".mjs", ".cjs", ".jsx", ".json"];

export class PackageFolder {
  /** The real path of `node_modules`. */
  readonly root: string;
  readonly #manifests = new Map<string, Manifest | undefined>();

  /** Takes `node_modules`, or the folder that has it. Throws a ValidationError. */
  constructor(dir: string) {
    if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) {
      throw new ValidationError(`--packages ${dir}: no such folder`);
    }
    const [given, inner] = [realpathSync(dir), join(dir, "node_modules")];
    this.root = basename(given) !== "node_modules" && existsSync(inner) ? realpathSync(inner) : given;
    if (!join(this.root, sep).startsWith(join(given, sep))) {
      throw new ValidationError(
        `--packages ${dir}: its node_modules is a link that leads out of it. Name ${this.root}`,
      );
    }
  }

  /** Every package as `name@version`, those inside others too, in order. Throws a ValidationError if one is damaged. */
  list(): string[] {
    const found = new Set<string>();
    const seen = new Set<string>();
    const visit = (given: string) => {
      const folder = this.#inside(given);
      if (folder === undefined || seen.has(folder) || !statSync(folder).isDirectory()) return;
      seen.add(folder);
      for (const entry of readdirSync(folder)) {
        const path = join(folder, entry);
        if (/^(@|\.pnpm$|\.bun$|\.deno$)/.test(entry)) visit(path);
        const { name, version = "0" } = this.manifest(path) ?? {};
        if (!this.manifest(path) && this.#file(join(path, "package.json"))) {
          throw new ValidationError(`--packages: cannot read ${join(path, "package.json")} as JSON`);
        }
        if (name) found.add(`${name}@${version}`);
        visit(join(path, "node_modules"));
      }
    };
    visit(this.root);
    return [...found].sort();
  }

  manifest(dir: string): Manifest | undefined {
    if (!this.#manifests.has(dir)) {
      const path = this.#file(join(dir, "package.json"));
      try {
        this.#manifests.set(dir, path ? Object(JSON.parse(readFileSync(path, "utf8"))) : undefined);
      } catch {
        this.#manifests.set(dir, undefined);
      }
    }
    return this.#manifests.get(dir);
  }

  /** The real folder of the package that a file in `from` means by a name. */
  packageDir(name: string, from = this.root): string | undefined {
    if (!/^(@\w[\w.-]*\/)?\w[\w.-]*$/.test(name)) return;
    for (let dir = from; dir.startsWith(this.root); dir = dirname(dir)) {
      const found = this.#inside(dir === this.root ? join(dir, name) : join(dir, "node_modules", name));
      if (found && this.manifest(found)) return found;
      if (dir === this.root) return;
    }
  }

  /** The real path of the file that an import names; false for one that its package leaves out of browsers. */
  resolve(specifier: string, kind: ImportKind, from = this.root): string | false | undefined {
    const owner = this.#owner(from);
    const instead = owner && browserMap(this.manifest(owner)!)[specifier];
    if (instead === false && !specifier.startsWith(".")) return false;
    const found = specifier.startsWith(".")
      ? this.#fileOrFolder(join(from, specifier))
      : specifier.startsWith("#")
      ? owner && this.#mapped(owner, this.manifest(owner)!.imports, specifier, kind)
      : typeof instead === "string" && instead.startsWith(".")
      ? this.#fileOrFolder(join(owner!, instead))
      : this.#inPackage(specifier, kind, from);
    return found ? this.#forBrowser(found) : undefined;
  }

  #inPackage(specifier: string, kind: ImportKind, from: string): string | undefined {
    const name = packageOf(specifier);
    const dir = this.packageDir(name, from);
    if (dir === undefined || specifier.split("/").includes("..")) return;
    const { exports } = this.manifest(dir)!;
    const subpath = `.${specifier.slice(name.length)}`;
    const hasSubpaths = Object.keys(Object(exports)).some((key) => key.startsWith("."));
    const mapped = exports ? this.#mapped(dir, hasSubpaths ? exports : { ".": exports }, subpath, kind) : undefined;
    return mapped ?? this.#fileOrFolder(join(dir, subpath));
  }

  /** Looks a subpath up in a package's `exports` or `imports`. */
  #mapped(dir: string, map: unknown, subpath: string, kind: ImportKind): string | undefined {
    const entries = Object.entries(Object(map)).sort(([a], [b]) => starAt(b) - starAt(a) || b.length - a.length);
    for (const [key, targets] of entries) {
      const [before, after] = key.split("*");
      const matches = after === undefined ? key === subpath : subpath.startsWith(before) && subpath.endsWith(after);
      if (!matches) continue;
      const target = chosen(targets, [kind]) ?? chosen(targets, ["import", "require"]);
      if (target === undefined) return;
      const path = target.replaceAll("*", subpath.slice(before.length, subpath.length - (after ?? "").length));
      return path.startsWith(".") ? this.#fileOrFolder(join(dir, path)) : this.#inPackage(path, kind, dir);
    }
  }

  #fileOrFolder(path: string): string | undefined {
    const withExtension = (base: string) => {
      for (const extension of EXTENSIONS) {
        const file = this.#file(base + extension);
        if (file) return file;
      }
    };
    const asFile = withExtension(path);
    if (asFile) return asFile;
    const { browser, module, main } = this.manifest(path) ?? {};
    const entries = [browser, module, main, "index"].filter((entry) => typeof entry === "string");
    return entries.map((entry) => withExtension(join(path, entry)) ?? withExtension(join(path, entry, "index"))).find(
      Boolean,
    );
  }

  /** A package's `browser` field may put another file, or none, in a file's place. */
  #forBrowser(file: string): string | false | undefined {
    const owner = this.#owner(dirname(file));
    for (const [key, instead] of Object.entries(owner ? browserMap(this.manifest(owner)!) : {})) {
      if (!EXTENSIONS.some((extension) => join(owner!, key) + extension === file)) continue;
      return instead === false ? false : this.#fileOrFolder(join(owner!, String(instead)));
    }
    return file;
  }

  /** The folder of the package that a folder is in. */
  #owner(from: string): string | undefined {
    for (let dir = from; dir.length > this.root.length; dir = dirname(dir)) {
      if (this.manifest(dir)?.version) return dir;
    }
  }

  #file(path: string): string | undefined {
    const real = this.#inside(path);
    return real && statSync(real).isFile() ? real : undefined;
  }

  /** Where a path really leads, if that exists and is in the root. */
  #inside(path: string): string | undefined {
    const isInside = (place: string) => join(place, sep).startsWith(join(this.root, sep));
    if (!isInside(path) || !existsSync(path)) return;
    const real = realpathSync(path);
    return isInside(real) ? real : undefined;
  }
}

function browserMap({ browser }: Manifest): Record<string, string | false | undefined> {
  return Object.assign(Object.create(null), typeof browser === "object" ? browser : {});
}

/** A key without a `*` is tried first, and then the one with most before it. */
function starAt(key: string): number {
  return key.includes("*") ? key.indexOf("*") : Number.MAX_SAFE_INTEGER;
}

/** The first target whose conditions hold in a browser's production build. */
function chosen(targets: unknown, kinds: ImportKind[]): string | undefined {
  if (typeof targets === "string") return targets;
  const holds = (condition: string) => ["browser", "production", "default", ...kinds].includes(condition);
  const open = Object.entries(Object(targets)).filter(([condition]) => Array.isArray(targets) || holds(condition));
  return open.map(([, target]) => chosen(target, kinds)).find(Boolean);
}
