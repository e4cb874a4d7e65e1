import { clamp, type Raster, type Rect, type Size } from "../../image/raster.ts";

/** A step of fewer grey levels than this is not seen. */
export const FAINTEST = 7;
/** Nor is one beside an edge that is this many times stronger, which is where JPEG leaves its ripples. */
const MASKING = 4;
const MASKING_BLOCK = 4;

/** Horizontal, one diagonal, vertical and the other diagonal. Which side is the lighter one is left out. */
export const DIRECTIONS = 4;

/** An image, and where its colour changes. */
export interface Edges extends Size {
  image: Raster;
  /** The height of the step at each pixel in grey levels, or 0. */
  strength: Uint8Array;
  /** That strength, divided among the {@link DIRECTIONS}. */
  directed: Uint8Array;
}

/** Sobel's gradient of the channel that changes most, at each pixel that is at least `margin` from the border. */
export function findEdges(image: Raster, margin: number): Edges {
  const { width, height, data } = image;
  const [strength, directed] = [new Uint8Array(width * height), new Uint8Array(width * height * DIRECTIONS)];
  const row = width * 3;
  for (let y = margin; y < height - margin; y++) {
    for (let x = margin, i = y * width + x; x < width - margin; x++, i++) {
      let gx = 0, gy = 0, most = 0;
      for (let at = i * 3; at < i * 3 + 3; at++) {
        const falling = data[at + row + 3] - data[at - row - 3], rising = data[at - row + 3] - data[at + row - 3];
        const dx = falling + rising + 2 * (data[at + 3] - data[at - 3]);
        const dy = falling - rising + 2 * (data[at + row] - data[at - row]);
        if (dx * dx + dy * dy > most) (most = dx * dx + dy * dy), (gx = dx), (gy = dy);
      }
      if (most < (4 * FAINTEST) ** 2) continue;
      const across = Math.abs(gx), down = Math.abs(gy);
      strength[i] = Math.min(255, Math.sqrt(most) / 4);
      directed[i * DIRECTIONS + (across > down ? 0 : 2)] = Math.abs(across - down) / 4;
      directed[i * DIRECTIONS + (gx * gy > 0 ? 1 : 3)] = Math.min(255, Math.min(across, down) * Math.SQRT2 / 4);
    }
  }
  const edges = { width, height, image, strength, directed };
  dropMasked(edges);
  return edges;
}

function dropMasked({ width, height, strength }: Edges): void {
  const columns = Math.ceil(width / MASKING_BLOCK) + 2;
  const peaks = new Uint8Array(columns * (Math.ceil(height / MASKING_BLOCK) + 2));
  const eachEdge = (visit: (i: number, block: number) => void) => {
    for (let y = 0, i = 0; y < height; y++) {
      const first = (Math.floor(y / MASKING_BLOCK) + 1) * columns + 1;
      for (let x = 0; x < width; x++, i++) if (strength[i] > 0) visit(i, first + Math.floor(x / MASKING_BLOCK));
    }
  };
  eachEdge((i, block) => peaks[block] = Math.max(peaks[block], strength[i]));
  const around = peaks.map((_, block) => {
    let peak = 0;
    for (let at = block - columns; at <= block + columns; at += columns) {
      if (at > 0 && at < peaks.length - 1) peak = Math.max(peak, peaks[at - 1], peaks[at], peaks[at + 1]);
    }
    return peak;
  });
  eachEdge((i, block) => strength[i] * MASKING < around[block] && (strength[i] = 0));
}

/** What a rectangle holds of edges. */
export interface Ink {
  /** Their total strength. */
  amount: number;
  /** Their typical strength, which fading and blurring lower. */
  contrast: number;
  /** Their centre and standard deviations, which locate a word to a fraction of a pixel. */
  x: number;
  y: number;
  spreadX: number;
  spreadY: number;
}

export function inkIn({ width, strength }: Edges, { left, top, right, bottom }: Rect): Ink {
  let amount = 0, squares = 0, sumX = 0, sumY = 0, sumXX = 0, sumYY = 0;
  for (let y = top; y < bottom; y++) {
    for (let x = left; x < right; x++) {
      const s = strength[y * width + x];
      if (s === 0) continue;
      amount += s, squares += s * s;
      sumX += s * x, sumXX += s * x * x, sumY += s * y, sumYY += s * y * y;
    }
  }
  const total = amount || 1;
  const spread = (sum: number, sumOfSquares: number) =>
    Math.sqrt(Math.max(0, sumOfSquares / total - (sum / total) ** 2) + 1);
  return {
    amount,
    contrast: squares / total,
    x: sumX / total,
    y: sumY / total,
    spreadX: spread(sumX, sumXX),
    spreadY: spread(sumY, sumYY),
  };
}

/** The part of a rectangle that lies in an image. It may be empty. */
export function inside({ width, height }: Size, { left, top, right, bottom }: Rect): Rect {
  return {
    left: clamp(left, 0, width),
    top: clamp(top, 0, height),
    right: clamp(right, 0, width),
    bottom: clamp(bottom, 0, height),
  };
}
