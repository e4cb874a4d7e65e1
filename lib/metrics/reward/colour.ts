import { clamp, type Raster, type Rect } from "../../image/raster.ts";

/** Red in the high byte of three, and blue in the low one. */
export type Colour = number;

const SHIFTS = [16, 8, 0];
const LINEAR = Float64Array.from({ length: 256 }, (_, byte) => {
  return byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4;
});

export function pixelAt({ width, height, data }: Raster, x: number, y: number): Colour {
  const at = 3 * (clamp(Math.round(y), 0, height - 1) * width + clamp(Math.round(x), 0, width - 1));
  return data[at] << 16 | data[at + 1] << 8 | data[at + 2];
}

export function meanColour(colours: Colour[]): Colour {
  let red = 0, green = 0, blue = 0;
  for (const colour of colours) red += colour >> 16, green += colour >> 8 & 255, blue += colour & 255;
  return pack(red, green, blue, colours.length);
}

function pack(red: number, green: number, blue: number, total: number): Colour {
  return Math.round(red / total) << 16 | Math.round(green / total) << 8 | Math.round(blue / total);
}

/** Returns the largest difference of any channel, in grey levels. */
export function contrastBetween(a: Colour, b: Colour): number {
  return Math.max(
    Math.abs((a >> 16) - (b >> 16)),
    Math.abs((a >> 8 & 255) - (b >> 8 & 255)),
    Math.abs((a & 255) - (b & 255)),
  );
}

function toLab(colour: Colour) {
  const red = LINEAR[colour >> 16], green = LINEAR[colour >> 8 & 255], blue = LINEAR[colour & 255];
  const compress = (value: number) => value > 216 / 24389 ? Math.cbrt(value) : 7.787 * value + 16 / 116;
  const x = compress(0.4339 * red + 0.3762 * green + 0.1899 * blue);
  const y = compress(0.2126 * red + 0.7152 * green + 0.0722 * blue);
  const z = compress(0.0177 * red + 0.1095 * green + 0.8728 * blue);
  return { lightness: 116 * y - 16, a: 500 * (x - y), b: 200 * (y - z) };
}

/** The CIE94 differences at which two colours are half alike. A thin stroke's colour is harder to tell. */
const HALF_ALIKE = { area: 15, stroke: 25 };

/** Returns how alike two colours look, from 0 to 1. */
export function sameColour(first: Colour, second: Colour, seenAs: keyof typeof HALF_ALIKE): number {
  if (first === second) return 1;
  const p = toLab(first), q = toLab(second);
  const chromaP = Math.sqrt(p.a ** 2 + p.b ** 2), chromaQ = Math.sqrt(q.a ** 2 + q.b ** 2);
  const chroma = Math.sqrt(chromaP * chromaQ);
  const hueSquared = Math.max(0, (p.a - q.a) ** 2 + (p.b - q.b) ** 2 - (chromaP - chromaQ) ** 2);
  const difference = Math.sqrt(
    (p.lightness - q.lightness) ** 2 + ((chromaP - chromaQ) / (1 + 0.045 * chroma)) ** 2 +
      hueSquared / (1 + 0.015 * chroma) ** 2,
  );
  const far = difference / HALF_ALIKE[seenAs];
  return 1 / (1 + far * far * (0.5 + far / 2));
}

/** Returns eight pixels at `distance` outside a box. */
export function pixelsAround(image: Raster, { left, top, right, bottom }: Rect, distance: number): Colour[] {
  const colours = [];
  for (let share = 0.25; share < 1; share += 0.5) {
    const x = left + (right - 1 - left) * share, y = top + (bottom - 1 - top) * share;
    colours.push(pixelAt(image, x, top - distance), pixelAt(image, x, bottom - 1 + distance));
    colours.push(pixelAt(image, left - distance, y), pixelAt(image, right - 1 + distance, y));
  }
  return colours;
}

/** Returns the colour that differs least from all the others. */
export function typicalColour(colours: Colour[]): Colour {
  let typical = colours[0], least = Infinity;
  for (const colour of colours) {
    let sum = 0;
    for (const other of colours) sum += contrastBetween(colour, other);
    if (sum < least) typical = colour, least = sum;
  }
  return typical;
}

export interface Pen {
  ink: Colour;
  paper: Colour;
}

/** Returns the colour around a box, and the mean of the pixels in the box that differ most from that. */
export function findPen(image: Raster, box: Rect): Pen {
  const paper = typicalColour(pixelsAround(image, box, 2));
  const { width, data } = image;
  let total = 0, red = 0, green = 0, blue = 0;
  for (let y = box.top + 1; y < box.bottom; y += 2) {
    for (let at = 3 * (y * width + box.left), end = 3 * (y * width + box.right); at < end; at += 3) {
      const r = data[at], g = data[at + 1], b = data[at + 2];
      const far = (r - (paper >> 16)) ** 2 + (g - (paper >> 8 & 255)) ** 2 + (b - (paper & 255)) ** 2;
      const weight = far * far;
      total += weight, red += weight * r, green += weight * g, blue += weight * b;
    }
  }
  return { paper, ink: total > 0 ? pack(red, green, blue, total) : paper };
}

/** Antialiasing and resizing leave a thin stroke up to this many times nearer to the colour of its paper. */
const MAX_PALING = 1.3;

/** Returns how alike the inks of two words look, from 0 to 1. */
export function sameInk(a: Pen, b: Pen): number {
  const depth = ({ ink, paper }: Pen) => contrastBetween(ink, paper) + 1;
  const [pale, deep] = depth(a) < depth(b) ? [a, b] : [b, a];
  const gain = Math.min(MAX_PALING, depth(deep) / depth(pale));
  let restored = 0;
  for (const shift of SHIFTS) {
    const paper = pale.paper >> shift & 255;
    restored |= clamp(Math.round(paper + gain * ((pale.ink >> shift & 255) - paper)), 0, 255) << shift;
  }
  const direct = sameColour(a.ink, b.ink, "stroke");
  return Math.max(direct, 0.8 * sameColour(restored, deep.ink, "stroke") + 0.2 * direct);
}

/** Returns the pixels at the centres of a grid's cells, row after row. */
export function sampleGrid(image: Raster, box: Rect, side: number): Colour[] {
  const stepX = (box.right - box.left) / side, stepY = (box.bottom - box.top) / side;
  return Array.from({ length: side * side }, (_, i) => {
    return pixelAt(
      image,
      box.left + (i % side + 0.5) * stepX - 0.5,
      box.top + (Math.floor(i / side) + 0.5) * stepY - 0.5,
    );
  });
}

/** Returns how much of what stands out in a box of one image is also in the other, at an offset. It is 1 for a copy. */
export function sameView(image: Raster, box: Rect, other: Raster, offsetX: number, offsetY: number): number {
  const paper = typicalColour(pixelsAround(image, box, 3));
  const stepX = Math.max(1, (box.right - box.left) / 17), stepY = Math.max(1, (box.bottom - box.top) / 11);
  let seen = 0, missed = 0;
  for (let y = box.top; y < box.bottom; y += stepY) {
    for (let x = box.left; x < box.right; x += stepX) {
      const colour = pixelAt(image, x, y);
      seen += contrastBetween(colour, paper);
      missed += Math.max(0, contrastBetween(colour, pixelAt(other, x + offsetX, y + offsetY)) - NOISE_LEVELS);
    }
  }
  return Math.max(0, 1 - missed / (seen + 1));
}

const NOISE_LEVELS = 6;
const BACKGROUND_GRID = 24;
/** The credit for an area of the right colour in another place. */
const MOVED_AREA = 0.9;

/** Returns how alike the colours of two images' large areas are, from 0 to 1. Both are stretched to one coarse grid. */
export function sameBackground(gt: Raster, pred: Raster): number {
  const [gtCells, predCells] = [gt, pred].map(cellColours);
  // Colours that are not matched in place are pooled, in bins of 16 levels, and may be matched anywhere.
  const [lacking, spare] = [new Map<number, Pool>(), new Map<number, Pool>()];
  let sum = 0;
  gtCells.forEach((colour, i) => {
    const alike = sameColour(colour, predCells[i], "area");
    sum += alike;
    if (alike > 0.5) return;
    addToPool(lacking, colour, 1 - alike);
    addToPool(spare, predCells[i], 1 - alike);
  });
  const largest = (pools: Map<number, Pool>) => [...pools.values()].sort((a, b) => b.area - a.area).slice(0, 24);
  const spares = largest(spare);
  for (const pool of largest(lacking)) {
    for (const other of spares) {
      const alike = sameColour(pool.colour, other.colour, "area");
      const area = alike > 0.7 ? Math.min(pool.area, other.area) : 0;
      sum += MOVED_AREA * area * alike;
      pool.area -= area;
      other.area -= area;
    }
  }
  // A small difference may be only a thin bar that falls between the samples.
  const difference = Math.max(0, 1 - sum / gtCells.length);
  return 1 - 1.1 * difference * difference / (difference + 0.1);
}

interface Pool {
  colour: Colour;
  area: number;
}

function addToPool(pools: Map<number, Pool>, colour: Colour, area: number): void {
  const pool = pools.get(colour & 0xf0f0f0);
  if (pool) pool.area += area;
  else pools.set(colour & 0xf0f0f0, { colour, area });
}

/** Returns the typical colour of each cell of a grid, which text does not change. */
function cellColours(image: Raster): Colour[] {
  const side = 3 * BACKGROUND_GRID;
  const samples = sampleGrid(image, { left: 0, top: 0, right: image.width, bottom: image.height }, side);
  return Array.from({ length: BACKGROUND_GRID ** 2 }, (_, cell) => {
    const first = 3 * (Math.floor(cell / BACKGROUND_GRID) * side + cell % BACKGROUND_GRID);
    return typicalColour([0, side, 2 * side].flatMap((row) => samples.slice(first + row, first + row + 3)));
  });
}
