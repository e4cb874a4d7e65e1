// Finds where a page shows ready-made pixels in place of text and boxes. It reads the browser's own account of the
// layout, which takes in closed shadow roots and pseudo-elements, and which the page's scripts can't alter.
import type { CDPSession } from "puppeteer-core";
import { evaluate } from "./browser.ts";
import { capture } from "./capture.ts";
import type { Box, Painting } from "./page/protocol.ts";
import type { Viewport } from "./settings.ts";

export const REGION_KINDS = ["picture", "glyphs", "lettering"] as const;

/** In the pixels of the capture. */
export interface Region {
  /**
   * `picture`: an image, a copy on a canvas or a mosaic. `glyphs`: one that is made of text. `lettering`: honest
   * painting whose text, if it has any, stays when the page's is hidden.
   */
  kind: typeof REGION_KINDS[number];
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export interface Artwork {
  regions: Region[];
  /** A PNG of the page with its text hidden. */
  withoutText: Uint8Array;
}

const IMAGE_STYLES = ["background-image", "mask-image", "content", "list-style-image"] as const;
/** These can paint anywhere on the page. */
const ROAMING_STYLES = ["border-image-source", "-webkit-mask-box-image-source", "-webkit-box-reflect"] as const;
const SHADOW_STYLES = ["box-shadow", "text-shadow", "filter"] as const;
const STYLES = [
  ...IMAGE_STYLES,
  ...ROAMING_STYLES,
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

/** Something that is laid out. */
interface Item {
  name: string;
  box: Box;
  style: Record<typeof STYLES[number], string>;
  attributes: Record<string, string>;
  /** The file that an `img` shows. */
  source?: string;
  /** A text node's. */
  text?: string;
  /** It is part of a pattern, a mask or the like, and is painted wherever that is used. */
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
  /** Whether the page got a file of its own at this URL. */
  isOwnFile(url: string): boolean;
}

/** For a page that has come to rest, which is of no use afterwards. */
export async function findArtwork(tab: CDPSession, context: ArtworkContext): Promise<Artwork> {
  const { clip, viewport, scale } = context;
  const { items, frameId } = await snapshot(tab);
  const regions = regionsOf(items, context).map(([kind, { x, y, width, height }]) => ({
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

async function snapshot(tab: CDPSession): Promise<{ items: Item[]; frameId: string }> {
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
  const itemOf = (node: number, i?: number): Item => {
    const [x = 0, y = 0, width = 0, height = 0] = layout.bounds[i!] ?? [];
    const pairs = attributes[node].flatMap((name, k, all) => k % 2 ? [] : [[strings[name], strings[all[k + 1]] ?? ""]]);
    return {
      name: names[node],
      box: { x, y, width, height },
      style: Object.fromEntries(
        STYLES.map((name, k) => [name, strings[layout.styles[i!]?.[k]] ?? ""]),
      ) as Item["style"],
      attributes: Object.fromEntries(pairs),
      source: sources.get(node),
      text: strings[layout.text[i!]],
      isTemplate: inTemplate[node],
    };
  };
  const items = [
    ...layout.nodeIndex.map(itemOf),
    ...names.flatMap((name, node) => name === "feimage" ? itemOf(node) : []),
  ];
  return { items: items.filter(({ style }) => style.visibility !== "hidden"), frameId: strings[frameId] };
}

/** Boxes, curves, shadows and colour stops, beyond which a page is taken for a mosaic. */
const MAX_STROKES = 1000;
const MAX_TINY_CHARACTERS = 200;
const MAX_REGIONS = 2000;

function regionsOf(items: Item[], { clip, painting, isOwnFile }: ArtworkContext): [Region["kind"], Box][] {
  // An image that failed to load shows nothing, and a remote one or a placeholder is a flat box of ours.
  const isImage = (url = "") => /^\s*(data|blob):/i.test(url) || isOwnFile(url);
  const hasImage = (style: Item["style"], names: readonly (keyof Item["style"])[]) =>
    names.some((name) => [...style[name].matchAll(/url\("([^"]{0,2000})/g)].some(([, url]) => isImage(url)));
  const regions: [Region["kind"], Box][] = [];
  const [cells, tiny]: Box[][] = [[], []];
  let [strokes, characters] = [0, 0];
  for (const item of items) {
    const { name, box, style, attributes, text, isTemplate } = item;
    const isInView = box.x < clip.x + clip.width && clip.x < box.x + box.width && box.y < clip.y + clip.height &&
      clip.y < box.y + box.height;
    if (text !== undefined) {
      const count = text.replace(/\s/g, "").length;
      if (painting.ownFonts.some((family) => style["font-family"].includes(family))) regions.push(["glyphs", clip]);
      if (isInView && count > 0 && (box.width * box.height < 12 * count || parseFloat(style["line-height"]) < 4)) {
        tiny.push(box), characters += count;
      }
      continue;
    }
    const shows = name === "canvas"
      ? painting.copiesPixels
      : /^(video|iframe|object|embed)$/.test(name)
      ? "srcdoc" in attributes || "poster" in attributes || isImage(attributes.src ?? attributes.data)
      : isImage(
        item.source ?? (/^(fe)?image$|^input$/.test(name)
          ? attributes.href ?? attributes["xlink:href"] ?? attributes.src
          : undefined),
      );
    const roams = isTemplate || /^(html|body)$/.test(name) ||
      shows && name !== "image" && style["overflow-x"] === "visible" && style["object-fit"] !== "fill";
    if (hasImage(style, ROAMING_STYLES)) regions.push(["picture", clip]);
    else if (shows || hasImage(style, IMAGE_STYLES)) regions.push(["picture", roams ? clip : box]);
    else if (name === "canvas" && painting.writesText || style["background-clip"].includes("text")) {
      regions.push(["lettering", box]);
    }

    const shadows = SHADOW_STYLES.reduce((sum, name) => sum + count(style[name], /\(/g), 0);
    if (shadows > 16) cells.push(clip), strokes += shadows;
    const own = isInView || isTemplate ? strokesOf(item) : 0;
    strokes += own;
    if (own >= 1) cells.push(isTemplate ? clip : box);
  }
  if (strokes > MAX_STROKES) regions.push(["picture", cells.reduce(union, cells[0] ?? clip)]);
  if (characters > MAX_TINY_CHARACTERS) regions.push(["glyphs", tiny.reduce(union)]);
  if (regions.length <= MAX_REGIONS) return regions;
  return REGION_KINDS.flatMap((kind): [Region["kind"], Box][] => {
    const boxes = regions.flatMap(([own, box]) => own === kind ? [box] : []);
    return boxes.length > 0 ? [[kind, boxes.reduce(union)]] : [];
  });
}

const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;
const ICON_SIDE = 48;

/** How much an element counts towards a mosaic: the thinner a box, the more, and an icon's curves not at all. */
function strokesOf({ name, box: { width, height }, style, attributes }: Item): number {
  const points = count(`${attributes.d ?? ""} ${attributes.points ?? ""} ${style["clip-path"]}`, /\d*\.?\d+/g) / 4;
  const stops = count(style["background-image"] + style["mask-image"], /\(/g);
  if (points > 1 && Math.max(width, height) <= ICON_SIDE && Math.min(width, height) > 2) return 0;
  const isPainted = /^(rect|circle|ellipse|line|path|poly\w+|use|img|image)$/.test(name) || stops > 0 ||
    style["background-color"] !== "rgba(0, 0, 0, 0)" || style["border-top-width"] !== "0px";
  const thickness = Math.min(width, height);
  return (points > 16 ? points : 0) + (stops > 16 ? stops : 0) +
    (!isPainted ? 0 : thickness <= 2 ? 3 : thickness <= 12 ? 1 : 0.1);
}

function union(a: Box, b: Box): Box {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  return {
    x,
    y,
    width: Math.max(a.x + a.width, b.x + b.width) - x,
    height: Math.max(a.y + a.height, b.y + b.height) - y,
  };
}
