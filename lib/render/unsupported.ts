// Tells our own lack of a library from a fault in the model's code.
import { clipped } from "../base/text.ts";
import { packageOf, parseCdnAddress } from "./cdn-address.ts";
import { CodeError } from "./errors.ts";

/**
 * The failure of code that needs what we lack.
 *
 * @param lacks imports or addresses. One such as `lucide-react with Foo` is a name that only other versions export.
 */
export function unsupportedError(lacks: readonly string[]): CodeError {
  const packages = [...new Set(lacks.map(packageToInstall))].filter((name) => name !== undefined).slice(0, 5);
  const named = lacks.slice(0, 5).map((what) => clipped(what, 160)).join(", ");
  const hint = packages.length > 0
    ? `To add it: npm install ${packages.join(" ")}, then --packages DIR`
    : "--packages DIR can add only what is a package on npm, other than React and Next.js";
  return new CodeError("unsupported", `it needs ${named}, which uieval does not ship. ${hint}`);
}

/** Whether every page gets our copy of a package, whatever the user has installed. */
export function isAlwaysOurs(name: string): boolean {
  return /^(react|react-dom|next|geist|uieval|shadcn|tailwindcss|@next\/.*|@vercel\/(analytics|speed-insights))$/.test(
    name,
  );
}

function packageToInstall(what: string): string | undefined {
  const name = URL.canParse(what) ? parseCdnAddress(new URL(what))?.name : packageOf(what.split(" ")[0]);
  // The model chose this text, and the user may paste it into a shell.
  return name && /^(@\w[\w.-]*\/)?\w[\w.-]*$/.test(name) && !isAlwaysOurs(name) ? name : undefined;
}
