import { attribute } from "./html-page.ts";
import { withoutComments } from "./language.ts";

const ABSOLUTE_LENGTH = /^\d*\.?\d+(px|pt|pc|mm|cm|in|r?em)?$/;

/**
 * Wraps code that is a single SVG in a page, as a `.widget` sized by the SVG's width and height or else its viewBox.
 * Returns undefined for any other code, and for an SVG without a size.
 */
export function svgPage(code: string): string | undefined {
  const afterProlog = withoutComments(withoutComments(code).replace(/^<\?xml[^<>]*>/, ""));
  const svg = withoutComments(afterProlog.replace(/^<!doctype svg[^[>]*(\[[^\]]*\]\s*)?>/i, ""));
  const root = /^<svg\s[^<>]{0,4000}>/.exec(svg)?.[0];
  if (!root || !isOneElement(svg)) return undefined;
  const [width, height] = ["width", "height"].map((name) => lengthOf(root, name));
  const [, , boxWidth, boxHeight] = (attribute(root, "viewBox") ?? "").trim().split(/[\s,]+/).map(Number);
  if (!(width && height) && !(boxWidth > 0 && boxHeight > 0)) return undefined;
  const size = [
    width ?? (height ? `calc(${height} * ${boxWidth / boxHeight})` : `${boxWidth}px`),
    height ?? (width ? `calc(${width} * ${boxHeight / boxWidth})` : `${boxHeight}px`),
  ];
  const fills = "display:block;margin:0!important;width:100%!important;height:100%!important";
  return `<!doctype html><html><head><style>body>.widget>svg{${fills}}</style></head><body style="margin:0">` +
    `<div class="widget" style="width:${size[0]};height:${size[1]}">${svg}</div></body></html>`;
}

/** Whether only comments follow the first element, or that element is truncated. */
function isOneElement(svg: string): boolean {
  let depth = 0;
  for (const { 0: tag, index } of svg.matchAll(/<svg[\s>]|<\/svg\s*>/g)) {
    depth += tag[1] === "/" ? -1 : 1;
    if (depth === 0) return withoutComments(svg.slice(index + tag.length)) === "";
  }
  return true;
}

/** Returns the SVG's width or height as a CSS length, or undefined if it is absent or relative. */
function lengthOf(root: string, name: string): string | undefined {
  const styled = new RegExp(`(?:^|;)\\s*${name}\\s*:([^;]*)`).exec(attribute(root, "style") ?? "")?.[1];
  const length = [styled, attribute(root, name)].map((value) => value?.trim().slice(0, 40) ?? "")
    .find((value) => ABSOLUTE_LENGTH.test(value));
  return length && /\d$/.test(length) ? `${length}px` : length;
}
