// Resolves imports in a user's `node_modules` as a browser bundler would. It only reads, and only inside that folder.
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

/** The condition to match in a package's `exports`, which may have a different file for each. */
export type ImportKind = "import" | "require";

const EXTENSIONS = ["", ".js", ".mjs", ".cjs", ".jsx", ".json"];

export class PackageFolder {
  /** The real path of `node_modules`. */
  readonly root: string;
  readonly #manifests = new Map<string, Manifest | undefined>();

  /** Accepts a `node_modules` folder or its parent. Throws a ValidationError if it is missing or links elsewhere. */
  constructor(dir: string) {
    if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) {
      throw new ValidationError(`--packages ${dir}: no such folder`);
    }
    const given = realpathSync(dir);
    const inner = join(dir, "node_modules");
    this.root = basename(given) !== "node_modules" && existsSync(inner) ? realpathSync(inner) : given;
    if (!join(this.root, sep).startsWith(join(given, sep))) {
      throw new ValidationError(`--packages ${dir}: node_modules links outside this folder. Pass ${this.root} instead`);
    }
  }

  /** Lists every package, nested ones too, as sorted `name@version`. Throws a ValidationError for a bad manifest. */
  list(): string[] {
    const packages = new Set<string>();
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
        if (name) packages.add(`${name}@${version}`);
        visit(join(path, "node_modules"));
      }
    };
    visit(this.root);
    return [...packages].sort();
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

  /** Returns the real path of the package that a file in the folder `from` imports as `name`. */
  packageDir(name: string, from = this.root): string | undefined {
    if (!/^(@\w[\w.-]*\/)?\w[\w.-]*$/.test(name)) return;
    for (let dir = from; dir.startsWith(this.root); dir = dirname(dir)) {
      const candidate = this.#inside(dir === this.root ? join(dir, name) : join(dir, "node_modules", name));
      if (candidate && this.manifest(candidate)) return candidate;
      if (dir === this.root) return;
    }
  }

  /** Returns the real path of an imported file, false if its package excludes it from browsers, or else undefined. */
  resolve(specifier: string, kind: ImportKind, from = this.root): string | false | undefined {
    const owner = this.#owner(from);
    const override = owner && browserMap(this.manifest(owner)!)[specifier];
    let file: string | undefined;
    if (specifier.startsWith(".")) file = this.#fileOrFolder(join(from, specifier));
    else if (override === false) return false;
    else if (specifier.startsWith("#")) {
      file = owner && this.#mapped(owner, this.manifest(owner)!.imports, specifier, kind);
    } else if (typeof override === "string" && override.startsWith(".")) {
      file = this.#fileOrFolder(join(owner!, override));
    } else file = this.#inPackage(specifier, kind, from);
    return file ? this.#forBrowser(file) : undefined;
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

  /** Resolves a subpath through a package's `exports` or `imports` map. */
  #mapped(dir: string, map: unknown, subpath: string, kind: ImportKind): string | undefined {
    const entries = Object.entries(Object(map)).sort(([a], [b]) =>
      keyPriority(b) - keyPriority(a) || b.length - a.length
    );
    for (const [key, targets] of entries) {
      const [before, after] = key.split("*");
      const matches = after === undefined ? key === subpath : subpath.startsWith(before) && subpath.endsWith(after);
      if (!matches) continue;
      const target = pickTarget(targets, [kind]) ?? pickTarget(targets, ["import", "require"]);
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
    const files = entries.map((entry) => withExtension(join(path, entry)) ?? withExtension(join(path, entry, "index")));
    return files.find(Boolean);
  }

  /** Applies the package's `browser` field, which may replace a file or exclude it. */
  #forBrowser(file: string): string | false | undefined {
    const owner = this.#owner(dirname(file));
    for (const [key, override] of Object.entries(owner ? browserMap(this.manifest(owner)!) : {})) {
      if (!EXTENSIONS.some((extension) => join(owner!, key) + extension === file)) continue;
      return override === false ? false : this.#fileOrFolder(join(owner!, String(override)));
    }
    return file;
  }

  /** Returns the root folder of the package that contains `from`. */
  #owner(from: string): string | undefined {
    for (let dir = from; dir.length > this.root.length; dir = dirname(dir)) {
      if (this.manifest(dir)?.version) return dir;
    }
  }

  #file(path: string): string | undefined {
    const real = this.#inside(path);
    return real && statSync(real).isFile() ? real : undefined;
  }

  /** Returns the real path, or undefined if the path does not exist or leads outside the root. */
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

/** Returns a key's priority: keys without `*` come first, then those with the longest prefix. */
function keyPriority(key: string): number {
  return key.includes("*") ? key.indexOf("*") : Number.MAX_SAFE_INTEGER;
}

/** Returns the first target whose conditions match a production build for the browser. */
function pickTarget(targets: unknown, kinds: ImportKind[]): string | undefined {
  if (typeof targets === "string") return targets;
  const isActive = (condition: string) => ["browser", "production", "default", ...kinds].includes(condition);
  const matching = Object.entries(Object(targets)).filter(([condition]) =>
    Array.isArray(targets) || isActive(condition)
  );
  return matching.map(([, target]) => pickTarget(target, kinds)).find(Boolean);
}
