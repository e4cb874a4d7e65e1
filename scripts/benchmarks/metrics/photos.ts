// Seeded pairs that behave like widgets cut from a phone's screenshots: three device pixels a point, and photographs,
// blur and gradients from edge to edge. Few of their pixels repeat, so they show uieval near its slowest.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { openRenderer } from "../../../lib/render/open.ts";
import { seededRandom } from "../../../lib/stats/math/random.ts";
import { WORDS } from "../reward/widgets.ts";
import { emptyFolder } from "./dataset.ts";

const DENSITY = 3;
const HEIGHT = 164;
const [SMALL, MEDIUM] = [164, 350];

type Backdrop = "photo" | "blur" | "gradient" | "plain";

/** Each widget's width in points, what is behind the ground truth, and what the prediction puts there. */
const WIDGETS: [number, Backdrop, Backdrop][] = [
  [MEDIUM, "photo", "photo"],
  [MEDIUM, "blur", "photo"],
  [SMALL, "photo", "gradient"],
  [MEDIUM, "plain", "plain"],
  [MEDIUM, "blur", "blur"],
  [MEDIUM, "photo", "gradient"],
  [SMALL, "gradient", "gradient"],
  [SMALL, "photo", "photo"],
];

/** Writes the pairs in the layout of `testdata/speed`, and returns their folder. */
export async function writePhotoPairs(): Promise<string> {
  const folder = emptyFolder();
  const renderer = await openRenderer({ workers: 1, scale: DENSITY, selector: ".widget" });
  for (const [seed, [width, ...backdrops]] of WIDGETS.entries()) {
    const id = String(seed + 1).padStart(4, "0");
    for (const [side, path] of [`gt/gt_${id}.png`, `pred/image_${id}/output.png`].entries()) {
      const rendering = await renderer.render({ code: await widget(seed, width, backdrops[side], side === 1) });
      if (rendering.error !== undefined) throw new Error(rendering.error);
      mkdirSync(join(folder, path, ".."), { recursive: true });
      writeFileSync(join(folder, path), rendering.png);
    }
  }
  await renderer.close();
  return folder;
}

/** A prediction has the ground truth's words, but another font, other pictures and slightly wrong sizes. */
async function widget(seed: number, width: number, backdrop: Backdrop, isPrediction: boolean): Promise<string> {
  const random = seededRandom(seed);
  const words = WORDS.latin.split(",");
  const word = () => words[Math.floor(random() * words.length)];
  const hue = Math.floor(random() * 360);
  const picture = (index: number, across: number, down: number, detail: number) =>
    photograph(100 * seed + 10 * index + Number(isPrediction), across * DENSITY, down * DENSITY, detail);
  const background = {
    photo: () => picture(0, width, HEIGHT, 1),
    blur: () => picture(0, width, HEIGHT, 0),
    gradient: () => `linear-gradient(${isPrediction ? 135 : 160}deg,hsl(${hue} 70% 55%),hsl(${hue + 70} 60% 25%))`,
    plain: () => `hsl(${hue} 20% 25%)`,
  }[backdrop];
  const cards = [];
  for (let i = 1; i <= (width === SMALL ? 2 : 4); i++) {
    cards.push(
      `<div style="flex:1;padding:6px;border-radius:12px;background:#0004;backdrop-filter:blur(6px);text-align:center">` +
        `<div style="height:44px;border-radius:8px;background:${await picture(i, 66, 44, 1)}"></div>${word()}</div>`,
    );
  }
  const [font, padding, shortfall] = isPrediction ? ["13px Roboto", 12, 4 * (seed % 3)] : ["12px Inter", 14, 0];
  return `<div class="widget" style="box-sizing:border-box;width:${width - shortfall}px;height:${HEIGHT}px;` +
    `padding:${padding}px;border-radius:24px;background:${await background()};color:#fff;font:${font};` +
    `display:flex;flex-direction:column;justify-content:space-between">` +
    `<div><b style="font-size:1.6em">${word()} ${10 + Math.floor(random() * 90)}</b><br>${word()} and ${word()}</div>` +
    `<div style="display:flex;gap:8px">${cards.join("")}</div></div>`;
}

/** Returns a CSS image of noise at every scale, stored as a JPEG. With a `detail` of 0 it has only broad patches. */
async function photograph(seed: number, width: number, height: number, detail: number): Promise<string> {
  const random = seededRandom(seed);
  const sum = new Float32Array(width * height * 3).fill(110);
  for (const [grain, strength] of [[160, 150], [40, 60 * detail], [10, 40 * detail], [3, 20 * detail]]) {
    const raw = { width: Math.ceil(width / grain) + 1, height: Math.ceil(height / grain) + 1, channels: 3 } as const;
    const noise = Uint8Array.from({ length: raw.width * raw.height * 3 }, () => random() * 256);
    const layer = await sharp(noise, { raw }).resize(width, height, { fit: "fill" }).raw().toBuffer();
    layer.forEach((value, i) => sum[i] += (value / 255 - 0.5) * strength);
  }
  const jpeg = await sharp(Uint8ClampedArray.from(sum), { raw: { width, height, channels: 3 } }).jpeg().toBuffer();
  return `url(data:image/jpeg;base64,${jpeg.toString("base64")}) center/cover`;
}
