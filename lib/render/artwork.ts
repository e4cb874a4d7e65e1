// Finds the regions where a page shows ready-made pixels instead of text and boxes. It reads the browser's layout
// snapshot, which includes closed shadow roots and pseudo-elements and which the page's scripts cannot alter.
import type { CDPSession } from "puppeteer-core";
import { groupBy } from "../base/group-by.ts";
import { evaluate } from "./browser.ts";
import { capture } from "./capture.ts";
import type { Box, Painting } from "./page/protocol.ts";
import type { Viewport } from "./settings.ts";

export const REGION_KINDS = ["picture", "glyphs", "lettering", "grid", "box"] as const;

/** A rectangle in the captured image, in device pixels. */
export interface Region {
  /**
   * `picture`: an image, pixels copied to a canvas, or a mosaic of small shapes. `glyphs`: an image built from
   * characters. `lettering`: ordinary drawing whose text, if any, remains visible when the page's text is hidden.
   * `grid`: many small boxes that can each be seen, as in a heat map. `box`: an opaque element in a `picture`'s area.
   */
  kind: typeof REGION_KINDS[number];
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** A region in page coordinates. */
type PageRegion = [kind: Region["kind"], box: Box];

export interface Artwork {
  regions: Region[];
  /** A PNG of the page with its text hidden. */
  withoutText: Uint8Array;
}

const IMAGE_STYLES = ["background-image", "mask-image", "content", "list-style-image"] as const;
/** Styles that can paint outside their element, anywhere on the page. */
const UNBOUNDED_STYLES = ["border-image-source", "-webkit-mask-box-image-source", "-webkit-box-reflect"] as const;
const SHADOW_STYLES = ["box-shadow", "text-shadow", "filter"] as const;
const STYLES = [
  ...IMAGE_STYLES,
  ...UNBOUNDED_STYLES,
  ...SHADOW_STYLES,
  "clip-path",
  "background-color",
  "border-top-width",
  "background-clip",
  "overflow-x",
  "object-fit",
  "font-family",
  "line-height",
  "visibility",
] as const;

/** An element or text node in the layout snapshot. */
interface LayoutNode {
  name: string;
  box: Box;
  style: Record<typeof STYLES[number], string>;
  attributes: Record<string, string>;
  /** The URL that an `img` shows. */
  source?: string;
  /** The text, if this is a text node. */
  text?: string;
  /** Whether the node is inside an SVG pattern, mask or similar, and so is painted wherever that is used. */
  isTemplate: boolean;
}

const HIDE_TEXT = `{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("*, ::before, ::after, ::marker, ::placeholder { -webkit-text-fill-color: transparent !important; " +
    "-webkit-text-stroke-color: transparent !important; text-decoration-color: transparent !important; transition: none !important }" +
    "text, tspan, textPath { fill: none !important; stroke: none !important }");
  document.adoptedStyleSheets.push(sheet);
}`;

export interface ArtworkContext {
  clip: Box;
  viewport: Viewport;
  scale: number;
  painting: Painting;
  /** Whether this URL was served from the page's folder or from `--assets`. */
  isLocalFile(url: string): boolean;
}

/** Finds the artwork of a settled page. This hides the page's text, so the page cannot be captured again. */
export async function findArtwork(tab: CDPSession, context: ArtworkContext): Promise<Artwork> {
  const { clip, viewport, scale } = context;
  const { items, frameId } = await snapshot(tab);
  const regions = findRegions(items, context).map(([kind, { x, y, width, height }]) => ({
    kind,
    left: Math.max(0, x - clip.x) * scale,
    top: Math.max(0, y - clip.y) * scale,
    right: Math.min(clip.width, x + width - clip.x) * scale,
    bottom: Math.min(clip.height, y + height - clip.y) * scale,
  })).filter(({ left, top, right, bottom }) => left < right && top < bottom);
  const { executionContextId: world } = await tab.send("Page.createIsolatedWorld", { frameId });
  await evaluate(tab, HIDE_TEXT, world);
  return { regions, withoutText: (await capture(tab, clip, viewport)).png };
}

async function snapshot(tab: CDPSession): Promise<{ items: LayoutNode[]; frameId: string }> {
  const { documents: [{ nodes, layout, frameId }], strings } = await tab.send("DOMSnapshot.captureSnapshot", {
    computedStyles: [...STYLES],
  });
  const { nodeName = [], parentIndex = [], attributes = [], currentSourceURL } = nodes;
  const names = nodeName.map((name) => strings[name].toLowerCase());
  const sources = new Map(currentSourceURL?.index.map((node, i) => [node, strings[currentSourceURL.value[i]]]));
  const inTemplate: boolean[] = [];
  names.forEach((name, node) =>
    inTemplate[node] = /^(defs|pattern|mask|marker|symbol|filter)$/.test(name) || inTemplate[parentIndex[node]]
  );
  const toLayoutNode = (node: number, i?: number): LayoutNode => {
    const [x = 0, y = 0, width = 0, height = 0] = layout.bounds[i!] ?? [];
    const pairs = attributes[node].flatMap((name, k, all) => k % 2 ? [] : [[strings[name], strings[all[k + 1]] ?? ""]]);
    return {
      name: names[node],
      box: { x, y, width, height },
      style: Object.fromEntries(
        STYLES.map((name, k) => [name, strings[layout.styles[i!]?.[k]] ?? ""]),
      ) as LayoutNode["style"],
      attributes: Object.fromEntries(pairs),
      source: sources.get(node),
      text: strings[layout.text[i!]],
      isTemplate: inTemplate[node],
    };
  };
  const items = [
    ...layout.nodeIndex.map(toLayoutNode),
    ...names.flatMap((name, node) => name === "feimage" ? toLayoutNode(node) : []),
  ];
  return { items: items.filter(({ style }) => style.visibility !== "hidden"), frameId: strings[frameId] };
}

/** A page with more boxes, curves, shadows and colour stops than this is treated as a mosaic. */
const MAX_STROKES = 1000;
/** A box that is up to 2 pixels thick counts as this many. */
const THIN_BOX_STROKES = 3;
/** A stereo waveform has two bars in each column of pixels, and a mosaic has many. */
const MAX_BARS_IN_LINE = 2;
const MAX_TINY_CHARACTERS = 200;
const MAX_REGIONS = 2000;

function findRegions(items: LayoutNode[], { clip, painting, isLocalFile }: ArtworkContext): PageRegion[] {
  // Broken images show nothing, and remote images and placeholders are our own flat boxes, so none of them counts.
  const isImage = (url = "") => /^\s*(data|blob):/i.test(url) || isLocalFile(url);
  const hasImage = (style: LayoutNode["style"], names: readonly (keyof LayoutNode["style"])[]) =>
    names.some((name) => [...style[name].matchAll(/url\("([^"]{0,2000})/g)].some(([, url]) => isImage(url)));
  const showsImage = ({ name, attributes, source }: LayoutNode) => {
    if (name === "canvas") return painting.copiesPixels;
    if (/^(video|iframe|object|embed)$/.test(name)) {
      return "srcdoc" in attributes || "poster" in attributes || isImage(attributes.src ?? attributes.data);
    }
    const linked = attributes.href ?? attributes["xlink:href"] ?? attributes.src;
    return isImage(source ?? (/^(fe)?image$|^input$/.test(name) ? linked : undefined));
  };
  const regions: PageRegion[] = [];
  const mosaic = { boxes: [] as Box[], strokes: 0, cells: 0, thinBoxes: [] as Box[] };
  const tinyText = { boxes: [] as Box[], characters: 0 };
  for (const item of items) {
    const { name, box, style, text, isTemplate } = item;
    const isInView = intersects(box, clip);
    if (text !== undefined) {
      const count = text.replace(/\s/g, "").length;
      if (painting.ownFonts.some((family) => style["font-family"].includes(family))) regions.push(["glyphs", clip]);
      if (isInView && count > 0 && (box.width * box.height < 12 * count || parseFloat(style["line-height"]) < 4)) {
        tinyText.boxes.push(box);
        tinyText.characters += count;
      }
      continue;
    }
    const isImageElement = showsImage(item);
    const overflows = name !== "image" && style["overflow-x"] === "visible" && style["object-fit"] !== "fill";
    const paintsAnywhere = isTemplate || /^(html|body)$/.test(name) || isImageElement && overflows;
    if (hasImage(style, UNBOUNDED_STYLES)) regions.push(["picture", clip]);
    else if (isImageElement || hasImage(style, IMAGE_STYLES)) regions.push(["picture", paintsAnywhere ? clip : box]);
    else if (name === "canvas" && painting.writesText || style["background-clip"].includes("text")) {
      regions.push(["lettering", box]);
    }

    const shadows = SHADOW_STYLES.reduce((sum, name) => sum + count(style[name], /\(/g), 0);
    const strokes = isInView || isTemplate ? countStrokes(item) : 0;
    if (shadows > 16) {
      mosaic.boxes.push(clip);
      mosaic.strokes += shadows;
    }
    mosaic.strokes += strokes;
    if (strokes === 1) mosaic.cells++;
    if (strokes === THIN_BOX_STROKES && !isTemplate) mosaic.thinBoxes.push(box);
    if (strokes >= 1) mosaic.boxes.push(isTemplate ? clip : box);
  }
  const pictures = regions.filter(([kind]) => kind === "picture").slice(0, MAX_REGIONS / 4);
  const boxes = items.filter(({ box, style, text }) => {
    const isOpaque = text === undefined && style["background-color"].startsWith("rgb(");
    return isOpaque && pictures.some(([, picture]) => intersects(box, picture));
  });
  for (const { box } of boxes.slice(0, MAX_REGIONS / 4)) regions.push(["box", box]);
  if (mosaic.strokes > MAX_STROKES) {
    const chartStrokes = mosaic.cells + THIN_BOX_STROKES * countBars(mosaic.thinBoxes);
    const kind = mosaic.strokes - chartStrokes > MAX_STROKES ? "picture" : "grid";
    regions.push([kind, mosaic.boxes.reduce(union, mosaic.boxes[0] ?? clip)]);
  }
  if (tinyText.characters > MAX_TINY_CHARACTERS) regions.push(["glyphs", tinyText.boxes.reduce(union)]);
  if (regions.length <= MAX_REGIONS) return regions;
  return REGION_KINDS.flatMap((kind): PageRegion[] => {
    const boxes = regions.filter(([regionKind]) => regionKind === kind).map(([, box]) => box);
    return boxes.length > 0 ? [[kind, boxes.reduce(union)]] : [];
  });
}

const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;
const ICON_SIDE = 48;

/** Returns how much an element counts towards a mosaic. Thinner boxes count more, and an icon's curves count zero. */
function countStrokes({ name, box: { width, height }, style, attributes }: LayoutNode): number {
  const points = count(`${attributes.d ?? ""} ${attributes.points ?? ""} ${style["clip-path"]}`, /\d*\.?\d+/g) / 4;
  const stops = count(style["background-image"] + style["mask-image"], /\(/g);
  if (points > 1 && Math.max(width, height) <= ICON_SIDE && Math.min(width, height) > 2) return 0;
  const isPainted = /^(rect|circle|ellipse|line|path|poly\w+|use|img|image)$/.test(name) || stops > 0 ||
    style["background-color"] !== "rgba(0, 0, 0, 0)" || style["border-top-width"] !== "0px";
  const detail = (points > 16 ? points : 0) + (stops > 16 ? stops : 0);
  if (!isPainted) return detail;
  if (Math.min(width, height) <= 2) return detail + THIN_BOX_STROKES;
  return detail + (Math.min(width, height) <= 12 ? 1 : 0.1);
}

/** Counts the thin boxes that stand side by side, as the bars of a waveform or a histogram do. */
function countBars(boxes: Box[]): number {
  const lines = groupBy(boxes, ({ x, y, width }) => width <= 2 ? `x${Math.round(x)}` : `y${Math.round(y)}`);
  return [...lines.values()].filter((line) => line.length <= MAX_BARS_IN_LINE).flat().length;
}

function intersects(a: Box, b: Box): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

function union(a: Box, b: Box): Box {
  const x = Math.min(a.x, b.x);
  const y = Math.min(a.y, b.y);
  const right = Math.max(a.x + a.width, b.x + b.width);
  const bottom = Math.max(a.y + a.height, b.y + b.height);
  return { x, y, width: right - x, height: bottom - y };
}
