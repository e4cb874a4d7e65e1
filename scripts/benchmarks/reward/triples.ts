// Seeded triples: a design, a copy with a slip of position or style, and a copy with wrong or absent content.
// The first copy is the better one. That label follows from the kind of change, and is model-labelled.
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Renderer } from "../../../lib/render/renderer.ts";
import { seededRandom } from "../../../lib/stats/math/random.ts";
import { ACCENTS, FONTS, THEMES, WORDS } from "./widgets.ts";

export const SLIPS = ["moved", "inset", "wider gaps", "smaller graphic", "larger text", "another font"] as const;
export const FAULTS = [
  "wrong digit",
  "wrong numbers",
  "wrong values",
  "no graphic",
  "no button",
  "no last section",
  "wrong title",
  "wrong theme",
  "added block",
] as const;
export type Change = typeof SLIPS[number] | typeof FAULTS[number];

const GRAPHICS = ["bars", "progress", "line", "donut", "pie", "heat map", "banner", "photo"] as const;
const LAYOUTS = ["widget", "phone", "wide widget", "dashboard", "article"] as const;

const PROSE = ("the of and to in a is for that with on as by at from this each every more than our your their when " +
  "river garden morning window station library market harbour village journey evening weather measure balance " +
  "members visitors letters tickets opening closing between through around before after during without within " +
  "brings keeps opens holds makes takes shows finds gives leaves quiet narrow early local public simple several " +
  "north bridge paper stone light water field house street month number report season council history programme")
  .split(" ");

const repeat = (count: number, make: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => make(i)).join("");

/** Returns the HTML of a chart of `values`, which are from 0 to 1, or of a banner or a photo. */
function graphic(
  kind: typeof GRAPHICS[number],
  values: number[],
  [width, height]: number[],
  colours: string[],
): string {
  const [accent, panel] = colours;
  const box = (css: string, inner = "") => `<div style="width:${width}px;height:${height}px;${css}">${inner}</div>`;
  const side = Math.min(width, height);
  const total = values[0] + values[1] + values[2] + values[3];
  let end = 0;
  const slices = values.slice(0, 4).map((value, i) => `${ACCENTS[i]} 0 ${end += 100 * value / total}%`);
  const disc = `width:${side}px;height:${side}px;border-radius:50%;background:conic-gradient(${slices})`;
  const bar = (value: number) => `<i style="flex:1;height:${100 * value}%;border-radius:3px;background:${accent}"></i>`;
  const track = (value: number) =>
    `<div style="height:10px;background:${panel}"><div style="width:${
      100 * value
    }%;height:10px;background:${accent}"></div></div>`;
  const points = repeat(8, (i) => `${3 + i * (width - 6) / 7},${3 + (height - 6) * (1 - values[i])} `);
  return {
    bars: box(`display:flex;align-items:end;gap:${width >> 5}px`, repeat(7, (i) => bar(values[i]))),
    progress: box("display:grid;align-content:space-around", repeat(3, (i) => track(values[i]))),
    line: `<svg width="${width}" height="${height}" fill="none" stroke="${accent}" stroke-width="2.5">` +
      `<polyline points="${points}"/></svg>`,
    donut: `<div style="${disc};mask:radial-gradient(closest-side,#0000 64%,#000 66%)"></div>`,
    pie: `<div style="${disc}"></div>`,
    "heat map": box(
      "display:grid;grid-template-columns:repeat(12,1fr);gap:3px",
      repeat(60, (i) => `<i style="background:${accent};opacity:${values[i]}"></i>`),
    ),
    banner: box(`background:linear-gradient(100deg,${accent},#6d28d9)`),
    photo: `<svg width="${width}" height="${height}" style="background:#6f8f6a"><filter id="f">` +
      `<feTurbulence type="fractalNoise" baseFrequency=".05" numOctaves="4"/></filter>` +
      `<rect width="100%" height="100%" filter="url(#f)"/></svg>`,
  }[kind];
}

/** Returns a design's HTML with one change, or with none, and the window in which it is to be rendered. */
export function design(seed: number, change?: Change, paragraphs = 3) {
  const random = seededRandom(seed);
  const between = (low: number, high: number) => low + Math.floor(random() * (high - low + 1));
  const pick = <T>(list: readonly T[]) => list[between(0, list.length - 1)];
  const choose = <T>(when: Change, changed: T, usual: T) => change === when ? changed : usual;
  const layout = LAYOUTS[seed % LAYOUTS.length];
  const graphicKind = GRAPHICS[seed % GRAPHICS.length];
  const isPage = !layout.endsWith("widget");

  const [usualPaper, usualInk, panel] = pick(THEMES);
  const [paper, ink] = choose("wrong theme", usualInk === "#ffffff" ? ["#7f1d1d", "#ffffff"] : ["#2563eb", usualInk], [
    usualPaper,
    usualInk,
  ]);
  const accent = pick(ACCENTS);
  const usualFont = pick(FONTS.slice(0, 5));
  const font = choose("another font", usualFont === "Arimo" ? "Roboto" : "Arimo", usualFont);
  const fontSize = between(13, 17) * choose("larger text", 1.06, 1);
  const slip = between(4, 10) * (isPage ? 3 : 1);
  const gap = between(8, 12) + choose("wider gaps", isPage ? 10 : 3, 0);

  const labels = WORDS[pick(["latin", "latin", "latin", "cyrillic", "chinese", "greek"])].split(",");
  const label = () => pick(labels);
  const prose = (words: number) => repeat(words, () => `${pick(PROSE)} `);
  const digits = (count: number, wrongCount: number) => {
    const firstWrong = between(0, count - 1);
    return repeat(count, (i) => {
      const [digit, step] = [between(1, 9), between(1, 8)];
      return `${(i + count - firstWrong) % count < wrongCount ? (digit + step - 1) % 9 + 1 : digit}`;
    });
  };
  const number = () => digits(between(2, 4), choose("wrong numbers", 1, 0));
  const values = Array.from({ length: 60 }, () => {
    const [value, step] = [random(), 0.3 + 0.4 * random()];
    return 0.15 + 0.85 * choose("wrong values", (value + step) % 1, value);
  });

  const stack = (inner: string, css = "") =>
    `<div style="display:flex;flex-direction:column;gap:${gap}px;${css}">${inner}</div>`;
  const row = (inner: string) =>
    `<div style="display:flex;justify-content:space-between;gap:${2 * gap}px">${inner}</div>`;
  const card = (inner: string) => stack(inner, `flex:1;padding:14px;border-radius:10px;background:${panel}`);
  const titleAt = between(0, labels.length - 3);
  const titleWords = choose("wrong title", labels.toReversed(), labels).slice(titleAt, titleAt + 2);
  const title = `<b style="font-size:${isPage ? 1.9 : 1.15}em">${titleWords.join(" ")}</b>`;
  const figure = `<b style="font-size:${between(20, 30) / 10}em">${pick(["$", "", ""])}${
    digits(between(2, 4), Number(change === "wrong digit" || change === "wrong numbers"))
  }${pick(["°C", "%", " km", ".5"])}</b>`;
  const button =
    `<span style="align-self:start;padding:6px 16px;border-radius:${pick([4, 16])}px;background:${accent};` +
    `color:#111;${choose("no button", "visibility:hidden", "")}">${label()}</span>`;
  const drawing = (width: number, height: number) => {
    const scale = choose("smaller graphic", 0.85, 1);
    const html = graphic(graphicKind, values, [Math.round(width * scale), Math.round(height * scale)], [
      accent,
      "#8886",
    ]);
    return `<div style="${choose("no graphic", isPage ? "display:none" : "visibility:hidden", "")}">${html}</div>`;
  };
  const table = (rows: number) =>
    stack(
      repeat(
        rows,
        () => `<div style="border-bottom:1px solid #8885">${row(`<span>${label()}</span>${number()}`)}</div>`,
      ),
    );
  const last = (inner: string) => `<div style="${choose("no last section", "visibility:hidden", "")}">${inner}</div>`;
  const menu = () => row(repeat(5, () => `<span>${label()}</span>`));
  const section = () =>
    `<b style="font-size:1.25em">${prose(3)}</b><div style="line-height:1.45">${prose(between(40, 90))}</div>`;
  const tiles = (count: number) =>
    row(repeat(count, () => card(`${label()}<b style="font-size:1.6em">${number()}</b>`)));

  const content = {
    widget: () => title + row(figure + button) + drawing(250, 90) + last(table(2)),
    "wide widget": () => row(stack(title + figure + button) + drawing(190, 125)) + last(table(2)),
    phone: () => title + figure + drawing(300, 170) + tiles(2) + button + last(table(6)),
    dashboard: () =>
      menu() + row(title + button) + tiles(4) + row(card(figure + drawing(520, 220)) + card(table(7))) +
      last(section()),
    article: () =>
      menu() + drawing(1000, 190) + row(title + figure) +
      row(stack(repeat(paragraphs - 1, section) + button + last(section()), "flex:4") + card(table(6))),
  }[layout]();
  const [width, height] = { widget: [320, 310], "wide widget": [460, 250], phone: [390, 844] }[layout as string] ??
    [1280, 720];
  const padding = (isPage ? 24 : 16) + choose("inset", slip, 0);
  const added = `<div style="position:absolute;right:6%;bottom:2%;padding:${isPage ? "30px 60px" : "8px 30px"};` +
    `background:#be123c;color:white">Special offer</div>`;
  const body = stack(content, `padding:${padding}px;${choose("moved", `translate:${slip >> 1}px ${slip}px`, "")}`) +
    choose("added block", added, "");
  const style = `position:relative;overflow:hidden;background:${paper};color:${ink};font:${fontSize}px '${font}'`;
  return {
    window: { scale: width < 1280 ? pick([1, 1, 2, 3]) : 1, ...isPage && { viewport: { width, height } } },
    html: isPage
      ? `<!doctype html><body style="margin:0"><div style="min-height:100vh;${style}">${body}</div>`
      : `<div class="widget" style="width:${width}px;height:${height}px;${style}">${body}</div>`,
  };
}

/** Writes each design's image, its changed copies and `pairs.jsonl`. A change that does not show is left out. */
export async function writeCopies(dir: string, seeds: number[], renderer: Renderer) {
  const copies = [];
  for (const seed of seeds) {
    const render = async (change?: Change) => {
      const { html, window } = design(seed, change);
      const rendering = await renderer.render({ code: html, window });
      if (rendering.error !== undefined) throw new Error(`design ${seed}: ${rendering.error}`);
      return rendering.png;
    };
    const gt = `${seed}.png`;
    const truth = await render();
    writeFileSync(join(dir, gt), truth);
    for (const change of [...SLIPS, ...FAULTS]) {
      const png = await render(change);
      if (Buffer.compare(png, truth) === 0) continue;
      const id = `${seed} ${change}`;
      writeFileSync(join(dir, `${id}.png`), png);
      copies.push({ id, gt, pred: `${id}.png`, change });
    }
  }
  writeFileSync(join(dir, "pairs.jsonl"), copies.map((copy) => `${JSON.stringify(copy)}\n`).join(""));
  return copies;
}
