/// <reference lib="dom" />
// Finds where a page's text is drawn, and what clips it.
import { areaOf, type Edges, heightOf, intersect, isRendered, lineage, parentOf, styleOf, widthOf } from "./dom.ts";

/** A box that hides whatever is outside it. An edge that does not clip is infinite. */
export interface Clip extends Edges {
  element: Element;
  /** The axes along which the user can scroll to the rest. */
  scrolls: { x: boolean; y: boolean };
}

/** One text node. */
export interface TextRun {
  text: string;
  element: Element;
  fontSize: number;
  /** Innermost first. The last is the page itself. */
  clips: Clip[];
  /** The letters' box on each line. */
  lines: Edges[];
  /** The parts of `lines` that are not clipped or scrolled out of sight. */
  shown: Edges[];
}

/** The share of a line's height, at its top and at its bottom, that most letters don't reach. */
const LINE_MARGIN = 0.2;
const MIN_OPACITY = 0.4;
/** Text in these elements is not laid out as text, or is the name of an icon. */
const NOT_TEXT = "script, style, textarea, select, [class*=material-icons], [class*=material-symbols]";

/** Returns the alpha of a computed colour. */
export function alphaOf(colour: string): number {
  return Number(/^rgba\(.*, ([\d.e-]+)\)$|\/ ([\d.e-]+)\)$/.exec(colour)?.slice(1).find(Boolean) ?? 1);
}

export function opacityOf(element: Element): number {
  return lineage(element).reduce((opacity, next) => opacity * Number(styleOf(next).opacity), 1);
}

/** Returns the page's area, as far as it can be scrolled to. */
function pageClip(): Clip {
  const html = document.documentElement;
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? html;
  const { overflowX, overflowY } = styleOf(windowOverflowSource());
  const scrolls = { x: !/hidden|clip/.test(overflowX), y: !/hidden|clip/.test(overflowY) };
  const width = scrolls.x ? Math.max(scrollWidth, innerWidth) : innerWidth;
  const height = scrolls.y ? Math.max(scrollHeight, innerHeight) : innerHeight;
  const left = (styleOf(document.body ?? html).direction === "rtl" ? innerWidth - width : 0) - scrollX;
  const top = -scrollY;
  return { element: html, left, top, right: left + width, bottom: top + height, scrolls: { x: false, y: false } };
}

/** The window takes its `overflow` from the root element, or else from the body. */
function windowOverflowSource(): Element {
  const html = document.documentElement;
  return styleOf(html).overflow === "visible" && document.body || html;
}

function ownClip(element: Element): Clip | undefined {
  const { overflowX, overflowY, display, clip, clipPath, position } = styleOf(element);
  const none = { element, scrolls: { x: false, y: false } };
  // These are the usual ways to show text only to screen readers.
  const isEmptied = /absolute|fixed/.test(position) && /^rect\(([01]px,? ?){4}\)$/.test(clip) ||
    /^inset\((50|100)%|^circle\(0/.test(clipPath);
  if (isEmptied) return { ...none, left: 0, top: 0, right: 0, bottom: 0 };
  if (overflowX === "visible" && overflowY === "visible") return;
  const ignoresOverflow = /^(inline|contents|table-row.*)$/.test(display) && element.localName !== "svg";
  if (ignoresOverflow || element === document.documentElement || element === windowOverflowSource()) return;
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return {
    element,
    ...overflowX === "visible" ? { left: -Infinity, right: Infinity } : { left, right },
    ...overflowY === "visible" ? { top: -Infinity, bottom: Infinity } : { top, bottom },
    scrolls: { x: /auto|scroll/.test(overflowX), y: /auto|scroll/.test(overflowY) },
  };
}

/** Returns the ancestor that an element is positioned in. The ancestors in between don't clip it. */
function containerOf(element: Element): Element | null {
  const { position } = styleOf(element);
  if (position !== "absolute" && position !== "fixed") return parentOf(element);
  if (element.matches(":modal, :popover-open")) return null;
  return lineage(parentOf(element)).find((ancestor) => {
    const style = styleOf(ancestor);
    const containsFixed = [style.transform, style.translate, style.filter, style.backdropFilter]
      .some((value) => value !== "none");
    return containsFixed || position === "absolute" && style.position !== "static";
  }) ?? null;
}

/** Measures one state of the page. Make a new one after the page has changed or scrolled. */
export class Geometry {
  readonly page = pageClip();
  readonly #clips = new Map<Element, Clip[]>();

  /** Returns what clips an element's content, innermost first. */
  clipsIn(element: Element | null): Clip[] {
    if (!element) return [this.page];
    if (!this.#clips.has(element)) {
      const clip = ownClip(element);
      const outer = this.clipsAround(element);
      this.#clips.set(element, clip ? [clip, ...outer] : outer);
    }
    return this.#clips.get(element)!;
  }

  clipsAround(element: Element): Clip[] {
    return this.clipsIn(containerOf(element));
  }

  /** Returns the part of an element's box that is not clipped or scrolled out of sight. */
  shownPart(element: Element): Edges {
    return this.clipsAround(element).reduce<Edges>(intersect, element.getBoundingClientRect());
  }

  /** Lists the text that is meant to be read. Icons, punctuation and faint watermarks are left out. */
  textRuns(elements: Element[]): TextRun[] {
    const range = document.createRange();
    const nodes = elements.flatMap((element) => [...element.childNodes, ...element.shadowRoot?.childNodes ?? []]);
    return nodes.flatMap((node): TextRun | [] => {
      // Punctuation at either end may wrap onto a line of its own, which nobody needs to read.
      const words = node instanceof Text && /[\p{L}\p{N}](.*[\p{L}\p{N}\p{M}])?/su.exec(node.data);
      if (!words) return [];
      const element = parentOf(node)!;
      if (element.matches(NOT_TEXT) || !isRendered(element)) return [];
      if (element.matches("details:not([open])")) return [];
      const { color, fontSize, backgroundClip } = styleOf(element);
      if (opacityOf(element) * (backgroundClip === "text" ? 1 : alphaOf(color)) < MIN_OPACITY) return [];
      range.setStart(node, words.index);
      range.setEnd(node, words.index + words[0].length);
      const lines = [...range.getClientRects()].filter((line) => widthOf(line) > 2 && heightOf(line) > 4)
        .map(({ left, top, right, bottom, height }) => {
          return { left, right, top: top + LINE_MARGIN * height, bottom: bottom - LINE_MARGIN * height };
        });
      const clips = this.clipsIn(element);
      const shown = lines.map((line) => clips.reduce<Edges>(intersect, line)).filter((part) => areaOf(part) > 4);
      return lines.length > 0 ? { text: node.data, element, fontSize: parseFloat(fontSize), clips, lines, shown } : [];
    });
  }
}
