// Applies Next.js's file-based routing to a reply: finds each page's URL and the layouts around it.
import { posix } from "node:path";
import type { Snippet } from "./extract-code.ts";
import type { Route } from "./page/protocol.ts";
import { pathKey } from "./project-paths.ts";

const LAYOUT = /(^|\/)(layout|_app)\.[jt]sx?$/;
const PAGE = /(^|\/)(page|pages\/index)\.[jt]sx?$/;
const ROUTE_FOLDERS = /(?:^|\/)app\/(.*\/)?page\.[jt]sx?$/;
/** The value of a dynamic segment such as `[id]`. It is the most common id in models' sample data. */
const PARAMETER = "1";

export interface NextPage {
  page: Snippet;
  /** The layouts around the page, outermost first. */
  layouts: Snippet[];
  /** Undefined if nothing marks the file as a Next.js page. */
  route?: Route;
}

/** Picks the file to show, with its layouts and route. That is `main`, unless `main` is a layout or only redirects. */
export function nextPage(main: Snippet, others: Snippet[]): NextPage {
  const files = [main, ...others];
  const pages = files.filter((file) => isPage(file) && !isLayout(file));
  const first = isLayout(main) ? [...pages].reverse().sort(byDepth)[0] ?? main : main;
  const redirect = /<\/|\/>/.test(first.text) ? undefined : /\bredirect\(\s*["'`]([^"'`]+)/.exec(first.text)?.[1];
  const page = pages.find((file) => routeOf(file).pathname === redirect) ?? first;

  const wrapsPage = (layout: Snippet) =>
    !PAGE.test(page.path ?? "") || folderOf(page) === "/" || folderOf(page).startsWith(folderOf(layout));
  const enclosing = files.filter((file) => file !== page && isLayout(file) && wrapsPage(file));
  const layouts = [...new Map(enclosing.map((layout) => [folderOf(layout), layout])).values()].sort(byDepth);
  const isNext = layouts.length > 0 || PAGE.test(page.path ?? "") || /\b(searchP|p)arams\s*[,}]/.test(page.text);
  const pathnames = pages.map((file) => routeOf(file).pathname);
  return { page, layouts, route: isNext ? { ...routeOf(page), pathnames } : undefined };
}

function isPage({ path, text }: Snippet): boolean {
  return path === undefined ? /\bexport default\b/.test(text) : PAGE.test(path);
}

/** A `layout.tsx` under `components/` is an ordinary component, not a Next.js layout. */
function isLayout({ path, text }: Snippet): boolean {
  return path === undefined
    ? /\bexport default (async )?function RootLayout\b/.test(text)
    : LAYOUT.test(path) && !/(^|\/)components\//.test(path) && /\bdefault\b/.test(text);
}

function routeOf({ path = "" }: Snippet): Omit<Route, "pathnames"> {
  const folders = (ROUTE_FOLDERS.exec(path)?.[1] ?? "").split("/").filter((folder) => /^[^(@]/.test(folder));
  const parameters = folders.flatMap((folder) => /^\[(\w+)\]$/.exec(folder)?.[1] ?? []);
  return {
    pathname: `/${folders.map((folder) => folder.startsWith("[") ? PARAMETER : folder).join("/")}`,
    params: Object.fromEntries(parameters.map((name) => [name, PARAMETER])),
  };
}

/** Returns the file's normalised folder, with a slash at each end. */
function folderOf({ path = "." }: Snippet): string {
  return pathKey(`${posix.dirname(path)}/x`).slice(0, -1);
}

function byDepth(a: Snippet, b: Snippet): number {
  return folderOf(a).split("/").length - folderOf(b).split("/").length;
}
