// Tells our own lack of a library from a fault in the model's code.
import { clipped } from "../base/text.ts";
import { packageOf, parseCdnAddress } from "./cdn-address.ts";
import { CodeError } from "./errors.ts";

const MAX_LACKS = 20;

class UnsupportedError extends CodeError {
  readonly lacks: readonly string[];

  constructor(lacks: readonly string[], message: string) {
    super("unsupported", message);
    this.lacks = lacks;
  }
}

/**
 * The failure of code that needs what we lack.
 *
 * @param lacks imports or addresses. One such as `lucide-react with Foo` is a name that only other versions export.
 */
export function unsupportedError(lacks: readonly string[], effect?: CodeError): CodeError {
  const packages = [...new Set(lacks.map(packageToInstall))].filter((name) => name !== undefined).slice(0, 5);
  const named = lacks.slice(0, 5).map((what) => clipped(what, 160)).join(", ");
  const hint = packages.length > 0
    ? `To add it: npm install ${packages.join(" ")}, then --packages DIR`
    : "--packages DIR can add only what is a package on npm, other than React and Next.js";
  const without = effect && !effect.message.endsWith(" is not available") ? `. Without it: ${effect.message}` : "";
  return new UnsupportedError(lacks, `it needs ${named}, which uieval does not ship. ${hint}${without}`);
}

/** What one page asked for and did not get. */
export class Lacks {
  readonly #blocked = new Set<string>();
  readonly #otherVersions = new Set<string>();

  /** The scripts, style sheets and packages that it got nothing for, in order. */
  get blocked(): string[] {
    return [...this.#blocked].sort();
  }

  noteBlocked(what: string): void {
    if (this.#blocked.size < MAX_LACKS) this.#blocked.add(clipped(what, 160));
  }

  /** @param asked a package that was answered with another version, as `echarts@4` */
  noteOtherVersion(asked: string): void {
    if (this.#otherVersions.size < MAX_LACKS) this.#otherVersions.add(asked);
  }

  /** For a page that shows something but threw, which it might not have done with the versions that it asked for. */
  blameOtherVersions(): void {
    for (const asked of this.#otherVersions) this.noteBlocked(asked);
  }

  /** A page that threw or showed nothing may have done so for our lack, which must not count as the model's failure. */
  blame(error: CodeError): CodeError {
    const lacks = [...this.blocked, ...[...this.#otherVersions].sort()];
    const mayBeOurs = lacks.length > 0 && (error.code === "runtime" || error.code === "empty");
    const failure = mayBeOurs ? unsupportedError(lacks, error) : error;
    for (const what of failure instanceof UnsupportedError ? failure.lacks : []) this.noteBlocked(what);
    return failure;
  }
}

/** Whether every page gets our copy of a package, whatever the user has installed. */
export function isAlwaysOurs(name: string): boolean {
  return /^(react|react-dom|next|geist|uieval|shadcn|tailwindcss|@next\/.*|@vercel\/(analytics|speed-insights))$/.test(
    name,
  );
}

/** The package that an import or address stands for, or else the address. */
export function libraryName(what: string): string {
  return packageToInstall(what) ?? clipped(what, 80);
}

function packageToInstall(what: string): string | undefined {
  // A phrase such as `a web worker` names no package.
  if (/^(a|the) /.test(what)) return;
  const name = URL.canParse(what) ? parseCdnAddress(new URL(what))?.name : packageOf(what.split(" ")[0]);
  // The model chose this text, and the user may paste it into a shell.
  const isSafe = name !== undefined && /^(@\w[\w.-]*\/)?\w[\w.-]*(@[\d.]+)?$/.test(name);
  return isSafe && !isAlwaysOurs(name.replace(/@[\d.]+$/, "")) ? name : undefined;
}
