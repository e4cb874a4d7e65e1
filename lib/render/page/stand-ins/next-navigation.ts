// Replaces `next/navigation` and `next/router`. Navigating does nothing.
import { type ComponentType, createElement } from "react";
import type { Route } from "../protocol.ts";

declare const __uieval: { load(name: string): { route?: Route }; lack(what: string): never };

const { pathname = "/", params = {}, pathnames = [] } = __uieval.load("uieval/route").route ?? {};
const stay = () => Promise.resolve(true);
const searchParams = new URLSearchParams();
const router = {
  pathname,
  route: pathname,
  asPath: pathname,
  basePath: "",
  query: params,
  isReady: true,
  isFallback: false,
  events: { on: stay, off: stay, emit: stay },
  ...Object.fromEntries(
    ["push", "replace", "prefetch", "back", "forward", "refresh", "reload"].map((name) => [name, stay]),
  ),
};

export default router;
export const useRouter = () => router;
export const usePathname = () => router.pathname;
export const useParams = () => params;
export const useSearchParams = () => searchParams;
export const useSelectedLayoutSegment = () => null;
export const useSelectedLayoutSegments = () => [];

export function withRouter(Page: ComponentType<{ router: object }>): ComponentType {
  return (props) => createElement(Page, { ...props, router });
}

export function redirect(to: string): never {
  if (pathnames.includes(to)) __uieval.lack(`next/navigation with a server that redirects to ${to}`);
  throw new Error(`the page redirects to ${to}, which the reply does not contain`);
}

export const permanentRedirect = redirect;

export function notFound(): never {
  throw new Error("the page calls notFound()");
}
