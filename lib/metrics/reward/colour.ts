import { clamp, type Raster, type Rect, type Size } from "../../image/raster.ts";
import type { Rgb } from "../design2code/blocks.ts";
import { colourDifference } from "../design2code/colour-difference.ts";

/** The CIEDE2000 differences at which two colours are half alike. A thin stroke's colour is harder to tell. */
const HALF_ALIKE = { area: 13, stroke: 22 };

export function sameColour(a: Rgb, b: Rgb, of: keyof typeof HALF_ALIKE): number {
  if (a[0] === b[0] && a[1] === b[1] && a[2] === b[2]) return 1;
  const far = colourDifference(a, b) / HALF_ALIKE[of];
  return 1 / (1 + far * far * (0.5 + far / 2));
}

export function pixelAt({ width, height, data }: Raster, x: number, y: number): Rgb {
  const at = (clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)) * 3;
  return [data[at], data[at + 1], data[at + 2]];
}

interface Colours {
  ink: Rgb;
  paper: Rgb;
}

/** Antialiasing and resizing leave a thin stroke up to this much nearer to its paper. */
const PALING = 1.3;

export function sameInk(a: Colours, b: Colours): number {
  const depthOf = ({ ink, paper }: Colours) =>
    Math.sqrt(ink.reduce((sum, value, c) => sum + (value - paper[c]) ** 2, 1));
  const [pale, deep] = depthOf(a) < depthOf(b) ? [a, b] : [b, a];
  const gain = Math.min(PALING, depthOf(deep) / depthOf(pale));
  const restored = pale.ink.map((value, c) =>
    clamp(Math.round(pale.paper[c] + gain * (value - pale.paper[c])), 0, 255)
  ) as Rgb;
  const asItIs = sameColour(a.ink, b.ink, "stroke");
  return Math.max(asItIs, 0.8 * sameColour(restored, deep.ink, "stroke") + 0.2 * asItIs);
}

/** The median of the pixels around a box, and the mean of those in it that differ most from that. */
export function coloursIn(image: Raster, { left, top, right, bottom }: Rect): Colours {
  const around: Rgb[] = [];
  for (let i = 0; i <= 4; i++) {
    const [x, y] = [left + Math.round((right - left) * i / 4), top + Math.round((bottom - top) * i / 4)];
    around.push(
      pixelAt(image, x, top - 1),
      pixelAt(image, x, bottom),
      pixelAt(image, left - 1, y),
      pixelAt(image, right, y),
    );
  }
  const paper = [0, 1, 2].map((c) =>
    around.map((colour) => colour[c]).sort((a, b) => a - b)[around.length >> 1]
  ) as Rgb;
  const { width, data } = image;
  let total = 0, red = 0, green = 0, blue = 0;
  for (let y = top; y < bottom; y++) {
    for (let at = (y * width + left) * 3; at < (y * width + right) * 3; at += 3) {
      const r = data[at], g = data[at + 1], b = data[at + 2];
      const far = (r - paper[0]) ** 2 + (g - paper[1]) ** 2 + (b - paper[2]) ** 2, weight = far * far + 1;
      total += weight, red += weight * r, green += weight * g, blue += weight * b;
    }
  }
  return { paper, ink: [red, green, blue].map((sum) => Math.round(sum / (total || 1))) as Rgb };
}

const CELLS = 2500;

/**
 * How alike the two images' colours are, place by place, with both stretched to one coarse grid. A cell may have any
 * colour between those of the other image's cells around it, so an edge that has moved a little costs nothing here.
 */
export function sameBackground(gt: Raster, pred: Raster): number {
  const side = Math.max(1, Math.sqrt(gt.width * gt.height / CELLS));
  const [width, height] = [gt.width, gt.height].map((length) => clamp(Math.round(length / side), 1, CELLS));
  const [a, b] = [gt, pred].map((image) => meansOf(image, { width, height }));
  const known = new Map<string, number>();
  const alike = (own: Raster, other: Raster, x: number, y: number) => {
    const colour = pixelAt(own, x, y);
    const around = [-1, 0, 1].flatMap((dy) => [-1, 0, 1].map((dx) => pixelAt(other, x + dx, y + dy)));
    const nearest = colour.map((value, c) => {
      const values = around.map((one) => one[c]);
      return clamp(value, Math.min(...values), Math.max(...values));
    }) as Rgb;
    const key = `${colour} ${nearest}`;
    return known.get(key) ?? known.set(key, sameColour(colour, nearest, "area")).get(key)!;
  };
  let sum = 0;
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) sum += Math.min(alike(a, b, x, y), alike(b, a, x, y));
  }
  return sum / (width * height);
}

/** The mean colour of each cell of a grid. */
function meansOf({ width, height, data }: Raster, grid: Size): Raster {
  const means = new Uint8Array(grid.width * grid.height * 3);
  const span = (
    i: number,
    cells: number,
    length: number,
  ) => [Math.floor(i * length / cells), Math.ceil((i + 1) * length / cells)];
  for (let i = 0; i < grid.width * grid.height; i++) {
    const [left, right] = span(i % grid.width, grid.width, width);
    const [top, bottom] = span(Math.floor(i / grid.width), grid.height, height);
    let red = 0, green = 0, blue = 0;
    for (let y = top; y < bottom; y++) {
      for (let at = (y * width + left) * 3; at < (y * width + right) * 3; at += 3) {
        red += data[at], green += data[at + 1], blue += data[at + 2];
      }
    }
    means.set([red, green, blue].map((sum) => Math.round(sum / ((right - left) * (bottom - top)))), i * 3);
  }
  return { ...grid, data: means };
}
