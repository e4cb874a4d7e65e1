// How the reference finds text blocks: give each element's text a unique colour, twice, and see which pixels change.
import namedColours from "color-name";
import { UievalError } from "../../base/errors.ts";
import type { Raster } from "../../image/raster.ts";
import { type Block, Ink, type Rgb } from "./blocks.ts";
import { COMMENT, type Element, elementsIn, isElement, parse, serialise } from "./markup.ts";

const TEXT_TAGS = /^(p|h[1-6]|div|span|a|b|li|table|td|th|button|footer|header|figcaption)$/;
const GRID = 16 ** 3;
const SHIFT = 50;
const SHIFT_TOLERANCE = 8;
const COLOUR_TOLERANCE = 4;

/** A text node of the source, with the colour that it inherits. */
export type ColouredText = [text: string, colour: Rgb];

/** Returns the two recoloured pages and the first page's texts. Throws a UievalError if the colours run out. */
export function recolour(html: string): { pages: [string, string]; texts: ColouredText[] } {
  const pages = [0, SHIFT].map((shift) => {
    const page = parse(html);
    let used = 0;
    for (const element of elementsIn(page)) {
      setStyle(element, "background-color", "rgba(255, 255, 255, 0.0)");
      if (!TEXT_TAGS.test(element.name)) continue;
      const cell = GRID - ++used;
      if (cell < 0) {
        throw new UievalError(
          `it has over ${GRID} text elements, which the reference cannot tell apart; --profile corrected can`,
        );
      }
      const levels = [cell >> 8, cell >> 4 & 15, cell & 15].map((step) => (10 + 16 * step + shift) % 256);
      setStyle(element, "color", `#${levels.map((level) => level.toString(16).padStart(2, "0")).join("")}`);
      setStyle(element, "opacity", "1.0");
    }
    return serialise(page);
  }) as [string, string];
  const body = elementsIn(parse(pages[0])).find(({ name }) => name === "body");
  const texts: ColouredText[] = [];
  if (body) collectTexts(body, [0, 0, 0], texts);
  return { pages, texts };
}

function setStyle({ attributes }: Element, property: string, value: string): void {
  const others = (attributes.get("style") ?? "").split(";").filter((rule) =>
    rule.trim() && !rule.trim().startsWith(property)
  );
  attributes.set("style", [...others, `${property}: ${value} !important`].join("; ").trim());
}

/** Collects an element's texts. As in the reference, the contents of scripts and style sheets count too. */
function collectTexts(element: Element, inherited: Rgb, texts: ColouredText[]): void {
  const colour = inlineColour(element) ?? inherited;
  for (const child of element.children) {
    if (isElement(child)) collectTexts(child, colour, texts);
    else if (child.around !== COMMENT && child.text.trim()) texts.push([child.text.trim(), colour]);
  }
}

/** A colour that never matches a text pixel. */
const NO_COLOUR: Rgb = [0, 0, 0];

/** Reads the last inline declaration containing "color", even a border's. Undefined if the reference can't parse it. */
function inlineColour({ attributes }: Element): Rgb | undefined {
  const declaration = attributes.get("style")?.split(";").findLast((rule) =>
    rule.includes("color") && !rule.includes("background-color")
  );
  const value = declaration?.split(":")[1]?.trim().replaceAll(" !important", "") ?? "";
  const hex = /^#([\da-f]{2})([\da-f]{2})([\da-f]{1,2})/i.exec(value)?.slice(1).map((pair) => parseInt(pair, 16));
  const decimal = /^rgb\(\s*(\d+)\s*,\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(value)?.slice(1).map(Number);
  if (hex || decimal) return (hex ?? decimal) as Rgb;
  if (/^#|^hsl\(\s*[\d.]+\s*,/.test(value)) return NO_COLOUR;
  return Object.hasOwn(namedColours, value.toLowerCase()) ? namedColours[value.toLowerCase() as "red"] : undefined;
}

/** Returns a block for each text that has visible pixels in the recoloured pages. */
export function findBlocks(texts: readonly ColouredText[], plain: Raster, [first, second]: Raster[]): Block[] {
  if (first.width !== second.width || first.height !== second.height) return [];
  const byColour = textPixels(plain, first, second);
  const inks = new Map<string, Ink>();
  const blocks = texts.flatMap(([text, colour]) => {
    const ink = inks.get(colour.join()) ?? inkNear(colour, byColour);
    inks.set(colour.join(), ink);
    return ink.count > 0 ? ink.toBlock(text, first) : [];
  });
  const visibleInks = [...inks.values()].filter(({ count }) => count > 0);
  // The reference hits an index error in this case, catches it, and continues with no blocks.
  return visibleInks.some(({ right, bottom }) => right > plain.width || bottom > plain.height) ? [] : blocks;
}

/** Collects the pixels whose colour differs by `SHIFT` between the two pages, grouped by their first colour. */
function textPixels(plain: Raster, { width, height, data: a }: Raster, { data: b }: Raster): Map<number, Ink> {
  const byColour = new Map<number, Ink>();
  const isShifted = (i: number) => Math.abs((a[i] + SHIFT & 255) - b[i]) <= SHIFT_TOLERANCE;
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++, i += 3) {
      if (a[i] === b[i] || !isShifted(i) || !isShifted(i + 1) || !isShifted(i + 2)) continue;
      const key = a[i] << 16 | a[i + 1] << 8 | a[i + 2];
      const ink = byColour.get(key) ?? byColour.set(key, new Ink()).get(key)!;
      ink.addPosition(x, y);
      ink.addColour(plain.data, 3 * (y * plain.width + x));
    }
  }
  return byColour;
}

function inkNear([red, green, blue]: Rgb, byColour: Map<number, Ink>): Ink {
  const ink = new Ink();
  // The reference stores these bounds as bytes, so near 0 or 255 they wrap around to an empty range.
  if ([red, green, blue].some((level) => level < COLOUR_TOLERANCE || level > 255 - COLOUR_TOLERANCE)) return ink;
  for (let r = red - COLOUR_TOLERANCE; r <= red + COLOUR_TOLERANCE; r++) {
    for (let g = green - COLOUR_TOLERANCE; g <= green + COLOUR_TOLERANCE; g++) {
      for (let b = blue - COLOUR_TOLERANCE; b <= blue + COLOUR_TOLERANCE; b++) {
        const part = byColour.get(r << 16 | g << 8 | b);
        if (part) ink.join(part);
      }
    }
  }
  return ink;
}

/** Returns all of a parsed page's text outside its scripts, in lower case. */
export function writtenText(page: Element): string {
  return [page, ...elementsIn(page)].filter(({ name }) => name !== "script")
    .flatMap(({ children }) => children.flatMap((child) => isElement(child) ? [] : child.text)).join("").toLowerCase();
}
