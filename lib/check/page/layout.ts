/// <reference lib="dom" />
// The layout rules. A false alarm is worse than a miss, so whatever may be deliberate is a warning, or no finding.
import { areaOf, type Edges, elementsAt, heightOf, intersect, isRendered, lineage, quote, widthOf } from "./dom.ts";
import { selectorOf, styleOf } from "./dom.ts";
import { alphaOf, type Clip, type Geometry, opacityOf, type TextRun } from "./text.ts";

export interface Defect {
  severity: "error" | "warning";
  element: Element;
  edges: Edges;
  message: string;
}

export interface Page {
  elements: Element[];
  geometry: Geometry;
  runs: TextRun[];
}

/** Less sideways scrolling than this is only a warning. */
const MIN_OVERFLOW_PX = 5;
/** A line is unreadable once it loses this share of its letters' height, or this many ems of its width. */
const MIN_LOST_HEIGHT = 0.35;
const MIN_LOST_EMS = 0.8;
/** A positioned box up to this size is a badge. */
const BADGE = { width: 120, height: 32 };
/** A bar that runs through a line of text is a warning if it is at least this thick. */
const MIN_BAR_PX = 2;
const MAX_FINDINGS = 50;
const SLIDING = /carousel|slide|swiper|slick|marquee|ticker|splide|embla|owl-/i;
const FLOATING = "dialog, [popover], [aria-modal], [role$=dialog], [role=menu], [role=listbox], [role=tooltip]";

const isPositioned = (element: Element) => /absolute|fixed/.test(styleOf(element).position);
/** The classes of `<html>` and `<body>` describe the whole site, so they say nothing about one element. */
const isNamed = (element: Element, pattern: RegExp) =>
  !element.matches("html, body") &&
  pattern.test(["class", "id", "aria-roledescription"].map((name) => element.getAttribute(name)).join());

export function overflow({ elements, geometry, runs }: Page): Defect[] {
  const excess = Math.round(widthOf(geometry.page) - innerWidth);
  if (excess <= 1) return [];
  const reach = ({ left, right }: Edges) => Math.max(right - innerWidth, -left);
  const candidates = [
    ...elements.filter((element) => styleOf(element).position !== "fixed")
      .map((element) => ({ element, edges: geometry.shownPart(element) })),
    ...runs.flatMap(({ element, shown }) => shown.map((edges) => ({ element, edges }))),
  ].filter(({ edges }) => areaOf(edges) > 0);
  // The first to reach the page's edge is the outermost. A margin or a pseudo-element has no box to name.
  const culprit = candidates.find(({ edges }) => reach(edges) >= excess - 1) ??
    candidates.find(({ edges }) => reach(edges) > 1) ?? { element: document.documentElement, edges: geometry.page };
  const message = `the page scrolls sideways: it is ${excess} px wider than the window`;
  return [{ ...culprit, severity: excess < MIN_OVERFLOW_PX ? "warning" : "error", message }];
}

export function clipped({ runs }: Page): Defect[] {
  const byClipper = new Map<Element, Defect>();
  const blockOf = ({ element }: TextRun) => lineage(element).find((next) => styleOf(next).display !== "inline");
  const shownBlocks = new Set(runs.filter(({ shown }) => shown.length > 0).map(blockOf));
  for (const run of runs) {
    const cut = findCut(run);
    if (!cut || run.text.trim().length < 2) continue;
    const { clip, line, isSideways } = cut;
    if (widthOf(clip) <= 4 || heightOf(clip) <= 4) continue;
    const ancestors = lineage(run.element);
    const inside = ancestors.slice(0, ancestors.indexOf(clip.element) + 1);
    if (ancestors.some((element) => isNamed(element, SLIDING)) || inside.some(isMoving)) continue;
    // Text that is wholly out of sight is usually a closed menu or another slide, unless it was pushed off the page.
    const isPushedOff = clip === run.clips.at(-1) && line.right <= clip.left && line.right > -2000 &&
      !inside.some(isPositioned) && parseFloat(styleOf(run.element).textIndent) >= 0;
    if (!shownBlocks.has(blockOf(run)) && !isPushedOff) continue;
    const hasEllipsis = inside.map(styleOf).some((style) =>
      isSideways ? style.textOverflow === "ellipsis" : style.webkitLineClamp !== "none"
    );
    const { maxHeight, maskImage } = styleOf(clip.element);
    // A box that ends between two lines usually shows the first lines of a text on purpose.
    const isSliced = ({ top, bottom }: Edges) => top < clip.bottom - 1 && bottom > clip.bottom + 1;
    const isBetweenLines = line.top >= clip.bottom - 1 && !run.lines.some(isSliced) && clip !== run.clips.at(-1);
    const isPreview = maskImage !== "none" || !isSideways && (maxHeight !== "none" || isBetweenLines);
    const severity = hasEllipsis || isPreview ? "warning" : "error";
    const clipper = clip === run.clips.at(-1) ? "the edge of the page" : selectorOf(clip.element);
    const problem = hasEllipsis ? "is shortened with an ellipsis" : `is cut off by ${clipper}`;
    const shownParts = [line, run.element.getBoundingClientRect()].map((box) => intersect(box, clip));
    const edges = shownParts.find((part) => areaOf(part) > 0) ?? line;
    if (byClipper.get(clip.element)?.severity === "error" || byClipper.has(clip.element) && hasEllipsis) continue;
    const message = `the text ${quote(run.text)} ${problem}`;
    byClipper.set(clip.element, { severity, element: run.element, edges, message });
  }
  return [...byClipper.values()].slice(0, MAX_FINDINGS);
}

/** Whether an element is animated, slid aside or turned, as a marquee, a slide or a ribbon is. */
function isMoving(element: Element): boolean {
  const { animationName, animationIterationCount, transform, translate, rotate } = styleOf(element);
  if (element.localName === "marquee" || animationName !== "none" && animationIterationCount !== "1") return true;
  return !new DOMMatrix(transform).isIdentity || translate !== "none" || rotate !== "none";
}

/** Finds the innermost box that hides a part of a text which can't be scrolled to. */
function findCut({ lines, clips, fontSize }: TextRun): { clip: Clip; line: Edges; isSideways: boolean } | undefined {
  const scrolls = { x: false, y: false };
  for (const clip of clips) {
    scrolls.x ||= clip.scrolls.x;
    scrolls.y ||= clip.scrolls.y;
    for (const line of lines) {
      const kept = intersect(line, clip);
      const losesWidth = widthOf(line) - widthOf(kept) >= MIN_LOST_EMS * fontSize;
      const losesHeight = heightOf(line) - heightOf(kept) >= MIN_LOST_HEIGHT * heightOf(line);
      if (losesHeight && !scrolls.y) return { clip, line, isSideways: false };
      if (losesWidth && !scrolls.x) return { clip, line, isSideways: true };
    }
  }
}

export function overlap(page: Page): Defect[] {
  const runs = page.runs.filter(({ shown, element }) => shown.length > 0 && !lineage(element).some(isTurned));
  const covers = page.elements.filter((element) => isOpaque(element) && isRendered(element))
    .map((element) => ({ element, edges: page.geometry.shownPart(element) }));
  const lines = runs.flatMap((run) => run.shown.map((edges) => ({ run, edges })));
  const pairs: { run: TextRun; edges: Edges; other: Element; otherRun?: TextRun; isStruck?: boolean }[] = [];
  for (const [index, { run, edges: line }] of lines.entries()) {
    const hides = (other: Edges) => {
      if (other.top >= line.bottom || other.bottom <= line.top) return false;
      const shared = intersect(line, other);
      return widthOf(shared) >= MIN_LOST_EMS * run.fontSize && heightOf(shared) >= 0.5 * heightOf(line);
    };
    for (const { run: otherRun, edges } of lines.slice(index + 1)) {
      if (!hides(edges) || isTextEffect(run, otherRun)) continue;
      pairs.push({ run, edges: intersect(line, edges), other: otherRun.element, otherRun });
    }
    const ancestors = new Set(lineage(run.element));
    for (const { element, edges } of covers) {
      const isBar = edges.top > line.top && edges.bottom < line.bottom && heightOf(edges) >= MIN_BAR_PX;
      const isStruck = isBar && !hides(edges) && hides({ ...edges, top: line.top, bottom: line.bottom });
      if (ancestors.has(element) || !hides(edges) && !isStruck) continue;
      pairs.push({ run, edges: intersect(line, edges), other: element, isStruck });
    }
  }

  const byCover = new Map<Element, Defect>();
  const blamed = new Set<Element>();
  withHitTesting(pairs.length > 0, () => {
    for (const { run, edges, other, otherRun, isStruck } of pairs) {
      if (byCover.has(other) || blamed.has(run.element) || byCover.size >= MAX_FINDINGS) continue;
      const branches = [branchOf(run.element, other), branchOf(other, run.element)];
      if (branches.flat().some(isFloating)) continue;
      const stack = stackAt(edges, run.element);
      const [depth, otherDepth] = [run.element, other].map((element) => stack.indexOf(element));
      if (depth < 0 || otherDepth < 0) continue;
      const covering = (element: Element) =>
        stack.slice(0, stack.indexOf(element)).filter((above) => isOpaque(above) && !lineage(element).includes(above));
      const severity = otherRun
        ? covering(run.element).length + covering(other).length === 0 && "error"
        : covering(run.element).at(-1) === other && (isStruck ? "warning" : coverSeverity(branches[1], run));
      if (!severity) continue;
      const problem = otherRun
        ? `overlaps the text ${quote(otherRun.text)}`
        : `is ${isStruck ? "crossed" : "covered"} by ${selectorOf(other)}`;
      byCover.set(other, { severity, element: run.element, edges, message: `the text ${quote(run.text)} ${problem}` });
      if (severity === "error") blamed.add(run.element);
    }
  });
  return [...byCover.values()];
}

/** A turned element's box says little about where its letters are. The back of a card is turned too. */
function isTurned(element: Element): boolean {
  const { transform, rotate, backfaceVisibility } = styleOf(element);
  return /^matrix3d|^matrix\([^,]+, (?!0,)/.test(transform) || rotate !== "none" || backfaceVisibility === "hidden";
}

function isOpaque(element: Element): boolean {
  const { backgroundColor, backgroundClip, mixBlendMode, filter, clipPath, maskImage } = styleOf(element);
  // Other images may be transparent, and a remote image is only a placeholder here.
  const isPhotograph = element instanceof HTMLImageElement && element.naturalWidth > 0 &&
    element.currentSrc.startsWith(location.origin) && /\.jpe?g$/i.test(element.currentSrc);
  if (!isPhotograph && alphaOf(backgroundColor) < 0.9) return false;
  const isPlain = backgroundClip !== "text" && mixBlendMode === "normal" && !filter.includes("blur");
  return isPlain && clipPath === "none" && maskImage === "none" && opacityOf(element) >= 0.9;
}

/** Whether two texts overlap by design: as a shadow or an outline, or as a huge decorative figure. */
function isTextEffect(a: TextRun, b: TextRun): boolean {
  const sizeRatio = Math.max(a.fontSize / b.fontSize, b.fontSize / a.fontSize);
  return a.element === b.element || a.text.trim() === b.text.trim() || sizeRatio >= 3;
}

/** Returns an element and those of its ancestors that don't also hold `other`. */
function branchOf(element: Element, other: Element): Element[] {
  const shared = new Set(lineage(other));
  return lineage(element).filter((ancestor) => !shared.has(ancestor));
}

/** Whether an element is meant to lie over the page, which the user can scroll or uncover. */
function isFloating(element: Element): boolean {
  return /fixed|sticky/.test(styleOf(element).position) || element.matches(FLOATING) ||
    isNamed(element, /modal|dialog|popup|popover|tooltip|dropdown|toast/i) || isNamed(element, SLIDING);
}

/** Judges a box that covers text. `branch` is the box and its ancestors, up to those that it shares with the text. */
function coverSeverity(branch: Element[], run: TextRun): Defect["severity"] | false {
  // Stacked avatars and the like hide their initials by design.
  if (run.text.trim().length <= 3) return false;
  // A box in the normal flow is painted under the text that follows it, although the pointer may hit it first.
  const isEarlier = branch[0].compareDocumentPosition(run.element) & Node.DOCUMENT_POSITION_FOLLOWING;
  if (isEarlier && branch.every((element) => styleOf(element).position === "static")) return false;
  const layer = branch.findLast(isPositioned);
  if (!layer) return "error";
  const { width, height } = layer.getBoundingClientRect();
  if (width <= BADGE.width && height <= BADGE.height) return false;
  // A positioned layer with content may be an open menu, or the front one of several panels.
  const hasContent = layer.textContent!.trim() !== "" || layer.matches("img, :has(img, svg, canvas, video)");
  return hasContent ? "warning" : "error";
}

/** Returns the elements at the middle of a rectangle, which is measured with the page unscrolled. */
function stackAt({ left, top, right, bottom }: Edges, near: Element): Element[] {
  const x = (left + right) / 2;
  const y = (top + bottom) / 2;
  scrollTo({ left: x - innerWidth / 2, top: y - innerHeight / 2, behavior: "instant" });
  return elementsAt(x - scrollX, y - scrollY, near);
}

/** Runs `work` while elements that ignore the pointer can be hit too. No script of the page runs in the meantime. */
function withHitTesting(isNeeded: boolean, work: () => void): void {
  if (!isNeeded) return;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("* { pointer-events: auto !important }");
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  try {
    work();
  } finally {
    document.adoptedStyleSheets = document.adoptedStyleSheets.slice(0, -1);
    scrollTo({ left: 0, top: 0, behavior: "instant" });
  }
}

export function brokenImages({ elements }: Page): Defect[] {
  return elements.filter((element) => element instanceof HTMLImageElement).flatMap((image): Defect | [] => {
    const source = image.getAttribute("src")?.trim() || image.currentSrc;
    if (!source || !image.complete || image.naturalWidth > 0 || !isRendered(image)) return [];
    // There is no network, so an image on another host can't be blamed.
    const url = URL.parse(source, document.baseURI);
    if (url && /^https?:$/.test(url.protocol) && url.host !== location.host || image.currentSrc === "data:,") return [];
    const message = `the image ${quote(source, 120)} does not load`;
    return { severity: "error", element: image, edges: image.getBoundingClientRect(), message };
  }).slice(0, MAX_FINDINGS);
}
