import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import sharp from "sharp";
import { parseLines, scratch, uieval } from "./cli.ts";

export const [BLUE, RED, WHITE] = [[37, 99, 235], [255, 0, 0], [255, 255, 255]];

/** A 200x120 widget. */
export function widget(inner = "", style = "background:#2563eb") {
  return `<div class="widget" style="width:200px;height:120px;${style}">${inner}</div>`;
}

/** Hides everything but the widget, so that the widget is captured alone. */
export const ALONE = "<style>body > :not(.widget) { opacity: 0 }</style>";

/** A red widget, which turns blue if the script calls `pass`. */
export function check(script, more = "") {
  return `${more}${more && ALONE}${widget("", "background:red")}<script>
    var pass = () => document.querySelector(".widget").style.background = "#2563eb"; ${script}</script>`;
}

/** Reads a PNG: its bytes, its size, its centre's colour, and `at(x, y)` for any pixel's colour with alpha. */
export async function picture(path) {
  const bytes = readFileSync(path);
  const { data, info: { width, height } } = await sharp(bytes).ensureAlpha().raw().toBuffer({
    resolveWithObject: true,
  });
  const at = (x, y) => [...data.subarray((y * width + x) * 4, (y * width + x) * 4 + 4)];
  return {
    bytes: bytes.toString("base64"),
    pixels: () => data,
    width,
    height,
    at,
    centre: at(width >> 1, height >> 1).slice(0, 3),
  };
}

/** Renders `{id: code}` with the executable, in order and in one browser. Returns each id's output line and image. */
export async function rendered(codes, flags = [], { cwd = scratch(), env } = {}) {
  const input = Object.entries(codes).map(([id, code]) => JSON.stringify({ id, code })).join("\n");
  const { stdout, stderr } = await uieval(["render", "-", "--out", "out", "--workers", 1, ...flags], {
    cwd,
    input,
    env,
  });
  if (stdout === "") throw new Error(stderr);
  const lines = await Promise.all(
    parseLines(stdout).map(async (line) => ({ ...line, ...line.image && await picture(resolve(cwd, line.image)) })),
  );
  return Object.fromEntries(lines.map((line) => [line.id, line]));
}

/** Maps each id to its image's centre colour, or else to its error. */
export function centres(results) {
  return Object.fromEntries(Object.entries(results).map(([id, { centre, error }]) => [id, centre ?? error]));
}

export function all(results, value) {
  return Object.fromEntries(Object.keys(results).map((id) => [id, value]));
}
