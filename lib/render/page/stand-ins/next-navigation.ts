// Stands in for `next/navigation` and `next/router`. The page is at `/`, and stays there.
import { type ComponentType, createElement } from "react";

const stay = () => Promise.resolve(true);
const params = {};
const searchParams = new URLSearchParams();
const router = {
  pathname: "/",
  route: "/",
  asPath: "/",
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
  throw new Error(`the page redirects to ${to}`);
}

export const permanentRedirect = redirect;

export function notFound(): never {
  throw new Error("the page calls notFound()");
}
