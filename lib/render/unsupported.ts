// Separates failures caused by a library that uieval lacks from failures of the model's code.
import { truncate } from "../base/text.ts";
import { packageOf, parseCdnAddress } from "./cdn-address.ts";
import { CodeError } from "./errors.ts";

const MAX_LISTED_LIBRARIES = 20;

class UnsupportedError extends CodeError {
  readonly lacks: readonly string[];

  constructor(lacks: readonly string[], message: string) {
    super("unsupported", message);
    this.lacks = lacks;
  }
}

/**
 * Builds the error for code that needs `lacks`: imports, URLs, or phrases such as `a web worker` and `lucide-react with
 * Foo` (an export of another version). `effect` is how the page failed without them.
 */
export function unsupportedError(lacks: readonly string[], effect?: CodeError): CodeError {
  const packages = [...new Set(lacks.map(packageToInstall))].filter((name) => name !== undefined).slice(0, 5);
  const named = lacks.slice(0, 5).map((what) => truncate(what, 160)).join(", ");
  const hint = packages.length > 0
    ? `To add it: npm install ${packages.join(" ")}, then --packages DIR`
    : "--packages DIR can add only npm packages other than React and Next.js";
  const without = effect ? `. Without it: ${effect.message}` : "";
  return new UnsupportedError(lacks, `the code needs ${named}, which uieval does not ship. ${hint}${without}`);
}

/** Records the libraries that one page requested and did not get. */
export class MissingLibraries {
  readonly #blocked = new Set<string>();
  readonly #otherVersions = new Set<string>();
  /** Whether the page threw because it used something that is missing. That error would only repeat the name. */
  #hasThrown = false;

  /** The scripts, style sheets and packages that were not served, sorted. */
  get blocked(): string[] {
    return [...this.#blocked].sort();
  }

  noteBlocked(what: string): void {
    if (this.#blocked.size < MAX_LISTED_LIBRARIES) this.#blocked.add(truncate(what, 160));
  }

  /** Records a missing library for which `lack` in `page/modules.ts` threw an error. */
  noteThrown(what: string): void {
    this.#hasThrown = true;
    this.noteBlocked(what);
  }

  /** Records a package, such as `echarts@4`, for which a different version was served. */
  noteOtherVersion(requested: string): void {
    if (this.#otherVersions.size < MAX_LISTED_LIBRARIES) this.#otherVersions.add(requested);
  }

  /** Counts the substituted versions as missing. Call it if the page threw, since they may be the cause. */
  blameOtherVersions(): void {
    for (const requested of this.#otherVersions) this.noteBlocked(requested);
  }

  /** Turns a `runtime` or `empty` error into `unsupported` if a missing library may have caused it. */
  blame(error: CodeError): CodeError {
    const lacks = [...this.blocked, ...[...this.#otherVersions].sort()];
    const mayBeUnsupported = lacks.length > 0 && (error.code === "runtime" || error.code === "empty");
    const isRedundant = this.#hasThrown && error.code === "runtime";
    const failure = mayBeUnsupported ? unsupportedError(lacks, isRedundant ? undefined : error) : error;
    for (const what of failure instanceof UnsupportedError ? failure.lacks : []) this.noteBlocked(what);
    return failure;
  }
}

/** Whether pages always get the shipped copy of a package, even if the user has installed it. */
export function isAlwaysShipped(name: string): boolean {
  return /^(react|react-dom|next|geist|uieval|shadcn|tailwindcss|@next\/.*|@vercel\/(analytics|speed-insights))$/
    .test(name);
}

/** Returns the package name for an import or a URL, or the text itself if it names no package. */
export function libraryName(what: string): string {
  return packageToInstall(what) ?? truncate(what, 80);
}

function packageToInstall(what: string): string | undefined {
  // Records store phrases such as `a web worker` among the package names. Their article tells them apart.
  if (/^(a|the) /.test(what)) return;
  const name = URL.canParse(what) ? parseCdnAddress(new URL(what))?.name : packageOf(what.split(" ")[0]);
  // The model chose this text, and the user may paste it into a shell.
  const isSafe = name !== undefined && /^(@\w[\w.-]*\/)?\w[\w.-]*(@[\d.]+)?$/.test(name);
  return isSafe && !isAlwaysShipped(name.replace(/@[\d.]+$/, "")) ? name : undefined;
}
