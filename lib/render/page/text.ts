/// <reference lib="dom" />
// Lists a page's words, and hides them one layer at a time. It runs in an isolated world that the page cannot reach.
import type { Box, TextLayer } from "./protocol.ts";

/** Text that overlaps more layers than this is left out. */
const MAX_LAYERS = 6;
/** The minimum height of a line of text, in CSS pixels. */
const LOWEST_LINE = 5;
const CELL = 64;
/** In writing systems without spaces, each character counts as a word. */
const WORD = /(\s*)([\u2e80-\ud7ff\uf900-\uffef]|[^\s\u2e80-\ud7ff\uf900-\uffef]+)/g;

type Styled = HTMLElement | SVGElement;
type Rect = TextLayer[number]["words"][number]["rects"][number];

/** The elements that directly contain text. */
const owners = new Map<Styled, { texts: TextLayer; layer: number }>();
const saved = new Map<Styled, string>();

function* textNodes(root: Node): Generator<Text> {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode());) {
    if (node instanceof Text) yield node;
    else if ((node as Element).shadowRoot) yield* textNodes((node as Element).shadowRoot!);
  }
}

/** Groups the text into layers, in the pixels of a capture of `clip`. Returns null if there are too many words. */
function layers(clip: Box, scale: number, maxWords: number): TextLayer[] | null {
  const range = document.createRange();
  const [x, y] = [scrollX - clip.x, scrollY - clip.y];
  const inPicture = ({ left, top, right, bottom }: DOMRect): Rect => ({
    left: Math.round(Math.max(0, left + x) * scale),
    top: Math.round(Math.max(0, top + y) * scale),
    right: Math.round(Math.min(clip.width, right + x) * scale),
    bottom: Math.round(Math.min(clip.height, bottom + y) * scale),
  });
  let [order, count] = [0, 0];
  for (const node of textNodes(document)) {
    const owner = node.parentElement ?? (node.parentNode as ShadowRoot).host as Styled;
    if (!owner.checkVisibility({ visibilityProperty: true }) && getComputedStyle(owner).display !== "contents") {
      continue;
    }
    const words: TextLayer[number]["words"] = [];
    for (const { 0: whole, 1: space, 2: word, index } of node.data.matchAll(WORD)) {
      if (++count > maxWords) return null;
      range.setStart(node, index + space.length);
      range.setEnd(node, index + whole.length);
      const rects = [...range.getClientRects()].filter(({ height }) => height >= LOWEST_LINE).map(inPicture)
        .filter(({ left, top, right, bottom }) => right > left && bottom > top);
      if (rects.length > 0) words.push({ text: (space && " ") + word, rects });
    }
    if (words.length === 0) continue;
    if (!owners.has(owner)) owners.set(owner, { texts: [], layer: -1 });
    owners.get(owner)!.texts.push({ order: order++, words });
  }

  const result: { texts: TextLayer; cells: Map<string, Rect[]> }[] = [];
  for (const own of owners.values()) {
    const placed = own.texts.flatMap(({ words }) => words.flatMap(({ rects }) => rects))
      .flatMap((rect) => cellsOf(rect).map((cell) => ({ cell, rect })));
    own.layer = result.findIndex(({ cells }) =>
      !placed.some(({ cell, rect }) => cells.get(cell)?.some((other) => overlap(rect, other)))
    );
    if (own.layer < 0 && result.length < MAX_LAYERS) own.layer = result.push({ texts: [], cells: new Map() }) - 1;
    if (own.layer < 0) continue;
    const { texts, cells } = result[own.layer];
    texts.push(...own.texts);
    for (const { cell, rect } of placed) (cells.get(cell) ?? cells.set(cell, []).get(cell)!).push(rect);
  }
  return result.map(({ texts }) => texts);
}

function cellsOf({ left, top, right, bottom }: Rect): string[] {
  const span = (from: number, to: number) =>
    Array.from({ length: Math.floor(to / CELL) - Math.floor(from / CELL) + 1 }, (_, i) => Math.floor(from / CELL) + i);
  return span(left, right).flatMap((x) => span(top, bottom).map((y) => `${x} ${y}`));
}

function overlap(a: Rect, b: Rect): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

const PAINTS = ["-webkit-text-fill-color", "-webkit-text-stroke-color", "text-decoration-color", "text-shadow"];

/** Makes one layer's text transparent and restores all others, without changing the layout. */
function hide(hidden: number): void {
  for (const [element, css] of saved) element.style.cssText = css;
  const changes = [...owners].flatMap(([element, { layer }]) => {
    const style = getComputedStyle(element);
    const names = element instanceof SVGElement ? ["fill", "stroke"] : PAINTS;
    const writes = names.map((name): [Styled, string, string] => [
      element,
      name,
      layer !== hidden ? style.getPropertyValue(name) : name === "text-shadow" ? "none" : "transparent",
    ]);
    // Transparent text may show a background through `background-clip: text`, so hide that background too.
    const isClear = layer === hidden && /^rgba.*, 0\)$/.test(style.webkitTextFillColor);
    for (let above: Styled | null = element; isClear && above; above = above.parentElement) {
      if (getComputedStyle(above).backgroundClip.includes("text")) writes.push([above, "background", "none"]);
    }
    return writes;
  });
  for (const [element, name, value] of changes) {
    if (!saved.has(element)) saved.set(element, element.style.cssText);
    element.style.setProperty(name, value, "important");
  }
}

Object.assign(globalThis, { text: { layers, hide } });
