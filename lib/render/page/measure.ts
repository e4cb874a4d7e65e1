/// <reference lib="dom" />
// Finds the area to capture, and warns about anything that could make the image misleading.
import { type Box, CUT_OFF, type PageSettings, type Settled } from "./protocol.ts";

const MEDIA = "img, video, canvas, iframe, svg";

type Edges = Pick<DOMRect, "left" | "top" | "right" | "bottom">;

/** Measures the page. `container` is the element in which a component was mounted, if any. */
export function measure(settings: PageSettings, container?: Element): Omit<Settled, "errors" | "console"> {
  const { kind, elements = [] } = pickElements(settings, container);
  const warnings = [...document.images]
    .filter((image) => image.getAttribute("src") && image.naturalWidth === 0)
    .map((image) => `an image did not load: ${image.getAttribute("src")!.slice(0, 120)}`);
  const page = pageBox();
  const contentWidth = page.width > innerWidth && settings.captures === "auto" ? rightOfContent() : page.width;
  const common = { page, isLocked: lockedAxes(), contentWidth, warnings };
  const asPage = { ...common, kind: "page" as const, box: common.page };
  if (kind === "page") return asPage;
  if (elements.length === 0) return { ...common, kind, box: null };
  const edges = union(elements.map((element) => element.getBoundingClientRect()));
  if (settings.captures === "auto" && settings.selector === null && fillsWindow(edges)) return asPage;
  if (elements.some((element) => hasOverflow(element, edges))) warnings.push(CUT_OFF);
  const { left, top, right, bottom } = edges;
  return { ...common, kind, box: { x: left + scrollX, y: top + scrollY, width: right - left, height: bottom - top } };
}

function pickElements(
  { selector, captures }: PageSettings,
  container?: Element,
): { kind: Settled["kind"]; elements?: Element[] } {
  const toWidget = (element?: Element | null) => ({ kind: "widget" as const, elements: element ? [element] : [] });
  if (selector !== null) return toWidget(document.querySelector(selector));
  if (captures === "page") return { kind: "page" };
  if (captures === "root") return toWidget(container?.firstElementChild);
  if (captures === "widget") return toWidget(document.querySelector(".widget"));
  const widget = loneWidget();
  if (widget) return toWidget(widget);
  if (!container) return { kind: "page" };
  const roots = [...container.children].filter(hasArea);
  if (roots.length > 0) return { kind: "root", elements: roots };
  // Bare text, a dialog in a portal, and fully positioned content are visible without giving the root an area.
  const hasText = [...container.childNodes].some((node) => node instanceof Text && node.data.trim() !== "");
  const others = [...document.body?.querySelectorAll("*") ?? []].filter((element) => element !== container);
  return { kind: hasText || others.some(hasArea) ? "page" : "root" };
}

/** Returns the `.widget` if the page shows nothing else. Decoration behind or around it is ignored. */
function loneWidget(): Element | undefined {
  const widgets = [...document.querySelectorAll(".widget:not(.widget *)")];
  const [widget = widgets[0], another] = widgets.filter((element) => isVisible(element) && hasArea(element));
  if (!widget || another) return;
  const { bottom } = widget.getBoundingClientRect();
  const isContent = (element: Element) => {
    if (!isVisible(element)) return false;
    if (showsText(element)) return true;
    const style = getComputedStyle(element);
    if (element.contains(widget) || /absolute|fixed/.test(style.position) || !hasArea(element)) return false;
    if (element.matches(MEDIA)) return true;
    const isPainted = style.backgroundImage !== "none" || style.backgroundColor !== "rgba(0, 0, 0, 0)";
    return isPainted && !(element as SVGElement).ownerSVGElement && element.getBoundingClientRect().top < bottom;
  };
  const outside = [...document.querySelectorAll("body, body *")].filter((element) => !widget.contains(element));
  return outside.some(isContent) ? undefined : widget;
}

function isVisible(element: Element): boolean {
  return element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}

/** Whether an element has visible text. Text for screen readers is in a one-pixel box, or off the page. */
function showsText(element: Element): boolean {
  if (![...element.childNodes].some((node) => node instanceof Text && node.data.trim() !== "")) return false;
  const { width, height, right, bottom } = element.getBoundingClientRect();
  return width > 1 && height > 1 && right > 0 && bottom > 0;
}

function rightOfContent(): number {
  const content = [...document.querySelectorAll("body, body *")]
    .filter((element) => isVisible(element) && (showsText(element) || element.matches(MEDIA)));
  const range = document.createRange();
  return content.reduce((right, element) => {
    range.selectNodeContents(element);
    // Text may overflow its element.
    return Math.max(right, (element.matches(MEDIA) ? element : range).getBoundingClientRect().right);
  }, 0);
}

function fillsWindow({ left, top, right, bottom }: Edges): boolean {
  return Math.abs(left) < 1 && Math.abs(top) < 1 && right > innerWidth - 1 && bottom > innerHeight - 1;
}

/** Returns the axes that cannot scroll. The window takes `overflow` from the root element, or else from the body. */
function lockedAxes(): Settled["isLocked"] {
  const { overflowX = "", overflowY = "" } = [document.documentElement, document.body].filter(Boolean)
    .map((root) => getComputedStyle(root)).find(({ overflow }) => overflow !== "visible") ?? {};
  return { x: /hidden|clip/.test(overflowX), y: /hidden|clip/.test(overflowY) };
}

function hasArea(element: Element): boolean {
  const { width, height } = element.getBoundingClientRect();
  return width >= 1 && height >= 1;
}

/** Measures the full page as Playwright does. */
function pageBox(): Box {
  const roots = [document.documentElement, document.body].filter(Boolean);
  return {
    x: 0,
    y: 0,
    width: Math.max(innerWidth, ...roots.flatMap((root) => [root.scrollWidth, root.offsetWidth, root.clientWidth])),
    height: Math.max(
      innerHeight,
      ...roots.flatMap((root) => [root.scrollHeight, root.offsetHeight, root.clientHeight]),
    ),
  };
}

function union(all: Edges[]): Edges {
  return all.reduce((a, b) => ({
    left: Math.min(a.left, b.left),
    top: Math.min(a.top, b.top),
    right: Math.max(a.right, b.right),
    bottom: Math.max(a.bottom, b.bottom),
  }));
}

/** Whether text or an in-flow box overflows the edges. Ignores positioned shapes, which are usually decoration. */
function hasOverflow(root: Element, edges: Edges): boolean {
  const isPast = (rect: DOMRect, slack = 1) =>
    rect.width > 0 && rect.height > 0 &&
    (rect.left < edges.left - 1 || rect.right > edges.right + 1 || rect.top < edges.top - slack ||
      rect.bottom > edges.bottom + slack);
  const range = document.createRange();
  return [root, ...root.querySelectorAll("*")].some((element) => {
    if (!isVisible(element)) return false;
    const { position, transform, textOverflow } = getComputedStyle(element);
    const isInFlow = /static|relative/.test(position) && transform === "none" &&
      !(element as SVGElement).ownerSVGElement;
    if (isInFlow && element.parentElement === root && isPast(element.getBoundingClientRect(), 2)) return true;
    return textOverflow !== "ellipsis" && [...element.childNodes].some((node) => {
      if (!(node instanceof Text) || node.data.trim() === "") return false;
      range.selectNodeContents(node);
      // A line box is taller than its letters, so allow some vertical overflow.
      return [...range.getClientRects()].some((line) => isPast(line, line.height / 4));
    });
  });
}
