import { type Component, connectedComponents } from "../image/components.ts";
import { minAreaRect } from "../image/min-area-rect.ts";
import { boundsOf, clamp, cornersOf, type Point, type Raster } from "../image/raster.ts";
import { resizeBilinear } from "../image/resize-bytes.ts";
import type { NetImage, Networks } from "../nets/networks.ts";

/** An image whose longer side exceeds this is scaled down for text detection. */
export const DETECTOR_SIDE = 2560;

const f32 = Math.fround;
/** ImageNet's normalisation, as a lookup table of byte values for each channel. */
const LEVELS = [[0.485, 0.229], [0.456, 0.224], [0.406, 0.225]].map(([mean, deviation]) =>
  Float32Array.from({ length: 256 }, (_, byte) => f32(byte - f32(255 * mean)) / f32(255 * deviation))
);

/** Finds the word boxes in an RGB image with CRAFT. Corners are integers, clockwise from the top left. */
export async function detectBoxes(image: Raster, networks: Networks): Promise<Point[][]> {
  const scale = Math.min(1, DETECTOR_SIDE / Math.max(image.width, image.height));
  const size = { width: Math.trunc(image.width * scale), height: Math.trunc(image.height * scale) };
  const scores = await networks.detect(normalise(scale < 1 ? resizeBilinear(image, size) : image));
  const toImage = (value: number) => Math.trunc(f32(value * (2 * (1 / scale)))) | 0;
  return findBoxes(scores).map((box) => box.map(([x, y]) => [toImage(x), toImage(y)]));
}

/** Normalises the image, and pads it with black to multiples of 32. */
function normalise(image: Raster): NetImage {
  const [width, height] = [Math.ceil(image.width / 32) * 32, Math.ceil(image.height / 32) * 32];
  const data = new Float32Array(width * height * 3);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const from = x < image.width && y < image.height ? (y * image.width + x) * 3 : -1;
      for (let c = 0; c < 3; c++) data[to++] = LEVELS[c][from < 0 ? 0 : image.data[from + c]];
    }
  }
  return { width, height, data };
}

const TEXT_THRESHOLD = f32(0.4);
const MIN_PEAK_SCORE = f32(0.7);
const MIN_AREA = 10;

/** Finds boxes around the blobs in CRAFT's interleaved text and link scores, in the score map's coordinates. */
function findBoxes(scores: NetImage): Point[][] {
  const { width, height, data } = scores;
  const mask = new Uint8Array(width * height);
  for (let i = 0; i < mask.length; i++) {
    mask[i] = data[2 * i] > TEXT_THRESHOLD || data[2 * i + 1] > TEXT_THRESHOLD ? 1 : 0;
  }
  return connectedComponents({ width, height, data: mask }, 4)
    .filter(({ area }) => area >= MIN_AREA)
    .map((component) => grownOutline(component, scores))
    .filter((outline) => outline.length > 0)
    .map(boxAround);
}

/**
 * Returns points with the same convex hull as the blob's text pixels, dilated by a square that grows with the blob. The
 * points are that square's corners at both ends of each run. Returns none if no pixel is confidently text.
 */
function grownOutline({ left, top, right, bottom, area, runs }: Component, scores: NetImage): Point[] {
  const [w, h] = [right - left, bottom - top];
  const growth = Math.trunc(2 * Math.sqrt(area * Math.min(w, h) / (w * h)));
  const [back, forth] = [growth >> 1, (growth + 1) >> 1];
  const outline: Point[] = [];
  let peak = -Infinity;
  for (const run of runs) {
    let first = Infinity, last = -Infinity;
    for (let x = run.left; x < run.right; x++) {
      const text = scores.data[2 * (run.y * scores.width + x)];
      peak = Math.max(peak, text);
      if (text > TEXT_THRESHOLD) [first, last] = [Math.min(first, x), x];
    }
    if (first > last) continue;
    outline.push(...cornersOf({ left: first - back, top: run.y - back, right: last + forth, bottom: run.y + forth }));
  }
  return peak < MIN_PEAK_SCORE
    ? []
    : outline.map(([x, y]) => [clamp(x, 0, scores.width - 1), clamp(y, 0, scores.height - 1)]);
}

function boxAround(outline: Point[]): Point[] {
  const rotated = minAreaRect(outline);
  const sides = [distance(rotated[0], rotated[1]), distance(rotated[1], rotated[2])];
  // The angle of a nearly square box is unreliable, so use the upright bounds instead.
  const isSquare = f32(Math.max(...sides) / f32(Math.min(...sides) + f32(1e-5))) - 1 <= f32(0.1);
  const box = isSquare ? cornersOf(boundsOf(outline)) : rotated;
  const sums = box.map(([x, y]) => f32(x + y));
  const first = sums.indexOf(Math.min(...sums));
  return [...box.slice(first), ...box.slice(0, first)];
}

function distance([ax, ay]: Point, [bx, by]: Point): number {
  const [dx, dy] = [f32(ax - bx), f32(ay - by)];
  return f32(Math.sqrt(f32(f32(dx * dx) + f32(dy * dy))));
}
