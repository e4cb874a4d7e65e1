/// <reference lib="dom" />
// Reads the page's elements and their geometry, through shadow roots.
import type { Box } from "../../render/page/protocol.ts";

/** A rectangle in the window's coordinates. */
export type Edges = Pick<DOMRect, "left" | "top" | "right" | "bottom">;

const MAX_EXCERPT_CHARS = 50;

export const widthOf = ({ left, right }: Edges) => Math.max(0, right - left);
export const heightOf = ({ top, bottom }: Edges) => Math.max(0, bottom - top);
export const areaOf = (edges: Edges) => widthOf(edges) * heightOf(edges);

export function intersect(a: Edges, b: Edges): Edges {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/** Converts to whole pixels, measured from the page's corner. */
export function toPageBox(edges: Edges): Box {
  const [x, y, width, height] = [edges.left + scrollX, edges.top + scrollY, widthOf(edges), heightOf(edges)]
    .map(Math.round);
  return { x, y, width, height };
}

export function allElements(root: Document | ShadowRoot = document): Element[] {
  return [...root.querySelectorAll("*")].flatMap((element) =>
    element.shadowRoot ? [element, ...allElements(element.shadowRoot)] : element
  );
}

/** Reads a node's property. A form's field of the same name would hide it, and could make a loop of the ancestors. */
function builtIn<N extends Node, Name extends keyof N>(node: N, name: Name): N[Name] {
  return Reflect.get(Object.getPrototypeOf(node), name, node);
}

/** Returns the element in which a node is drawn. */
export function parentOf(node: Element | Text): Element | null {
  const parent = builtIn(node, "assignedSlot") ?? builtIn(node, "parentNode");
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

/** Returns an element and then its ancestors, innermost first. */
export function lineage(element: Element | null): Element[] {
  const elements = [];
  for (; element; element = parentOf(element)) elements.push(element);
  return elements;
}

const styles = new WeakMap<Element, CSSStyleDeclaration>();

export function styleOf(element: Element): CSSStyleDeclaration {
  return styles.get(element) ?? styles.set(element, getComputedStyle(element)).get(element)!;
}

/** Whether CSS lets an element be drawn. It may still be empty, clipped or covered. */
export function isRendered(element: Element): boolean {
  const boxed = styleOf(element).display === "contents" ? parentOf(element) : element;
  if (boxed !== element) return boxed !== null && isRendered(boxed);
  return element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}

/** Returns the elements at a point of the window, topmost first, as seen from the tree that `near` is in. */
export function elementsAt(x: number, y: number, near: Element): Element[] {
  return (near.getRootNode() as Document | ShadowRoot).elementsFromPoint(x, y);
}

/** Returns a CSS selector that matches only this element. ` >>> ` enters a shadow root. */
export function selectorOf(element: Element): string {
  const root = element.getRootNode() as Document | ShadowRoot;
  const host = root instanceof ShadowRoot ? `${selectorOf(root.host)} >>> ` : "";
  const isUnique = (selector: string) => root.querySelectorAll(selector).length === 1;
  const parts: string[] = [];
  for (
    let current: Element | null = element;
    current;
    current = builtIn<Element, "parentElement">(current, "parentElement")
  ) {
    const id = current.getAttribute("id");
    if (id && isUnique(`#${CSS.escape(id)}`)) return host + [`#${CSS.escape(id)}`, ...parts].join(" > ");
    const tag = CSS.escape(current.localName);
    const className = [...builtIn(current, "classList")].find((name) => /^[a-z][\w-]*$/i.test(name));
    const name = className ? `${tag}.${className}` : tag;
    const siblings = [...current.parentNode!.childNodes].filter((node) => node instanceof Element);
    const isAmbiguous = siblings.filter((sibling) => sibling.matches(name)).length > 1;
    parts.unshift(isAmbiguous ? `${name}:nth-child(${siblings.indexOf(current) + 1})` : name);
    if (isUnique(parts.join(" > "))) break;
  }
  return host + parts.join(" > ");
}

export function collapseSpace(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** Quotes the start of a text, for a message. */
export function quote(text: string, maxChars = MAX_EXCERPT_CHARS): string {
  const chars = [...collapseSpace(text)];
  return `"${chars.slice(0, maxChars).join("")}${chars.length > maxChars ? "…" : ""}"`;
}
