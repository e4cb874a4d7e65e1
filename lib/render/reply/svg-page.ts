import { attribute } from "./html-page.ts";
import { withoutComments } from "./language.ts";

const ABSOLUTE_LENGTH = /^\d*\.?\d+(px|pt|pc|mm|cm|in|r?em)?$/;

/**
 * The page for code that is one SVG and nothing else: a `.widget` of the SVG's own width and height, or else of its
 * viewBox. Undefined for any other code, and for an SVG that has no size.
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

/** Whether nothing but comments follows the first element, which may also have been cut off. */
function isOneElement(svg: string): boolean {
  let depth = 0;
  for (const { 0: tag, index } of svg.matchAll(/<svg[\s>]|<\/svg\s*>/g)) {
    depth += tag[1] === "/" ? -1 : 1;
    if (depth === 0) return withoutComments(svg.slice(index + tag.length)) === "";
  }
  return true;
}

/** As CSS. A percentage is no size of its own. */
function lengthOf(root: string, name: string): string | undefined {
  const styled = new RegExp(`(?:^|;)\\s*${name}\\s*:([^;]*)`).exec(attribute(root, "style") ?? "")?.[1];
  const length = [styled, attribute(root, name)].map((value) => value?.trim().slice(0, 40) ?? "")
    .find((value) => ABSOLUTE_LENGTH.test(value));
  return length && /\d$/.test(length) ? `${length}px` : length;
}
