import { type AnchorHTMLAttributes, cloneElement, createElement, forwardRef, isValidElement } from "react";

type Props = Omit<AnchorHTMLAttributes<HTMLAnchorElement>, "href"> & {
  href: string | { pathname?: string };
  legacyBehavior?: boolean;
};

const ROUTING_PROPS = ["as", "replace", "scroll", "shallow", "passHref", "prefetch", "locale", "onNavigate"];

export default forwardRef<HTMLAnchorElement, Props>(function Link({ href: target, legacyBehavior, ...rest }, ref) {
  const href = typeof target === "string" ? target : target?.pathname ?? "/";
  const { children } = rest;
  // Before Next.js 13, the anchor was the child.
  if (isValidElement<{ href: string }>(children) && (legacyBehavior || children.type === "a")) {
    return cloneElement(children, { href });
  }
  const props = Object.fromEntries(Object.entries(rest).filter(([name]) => !ROUTING_PROPS.includes(name)));
  return createElement("a", { ...props, href, ref });
});
