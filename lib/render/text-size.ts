// Measures the small text in a screenshot, from which the screenshot's density can be inferred.
import { groupBy } from "../base/group-by.ts";

/** The height of the lower-case letters in pixels, and the number of letters found. */
export interface TextSize {
  height: number;
  letters: number;
}

/** Only the top of a long page is measured, as it has enough text. */
const MAX_PIXELS = 5_000_000;
const TILE = 48;
/** How far a letter's pixel must differ from the background, out of 255. */
const MIN_CONTRAST = 48;
const MIN_HEIGHT = 4;
const MAX_HEIGHT = 90;
const MIN_LETTERS = 8;

interface Blob {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** Returns undefined if the image has too little text to measure. */
export async function measureText(image: Uint8Array, width: number, fullHeight: number): Promise<TextSize | undefined> {
  const { default: sharp } = await import("sharp");
  const height = Math.max(1, Math.min(fullHeight, Math.floor(MAX_PIXELS / width)));
  const grey = await sharp(image, { autoOrient: true }).extract({ left: 0, top: 0, width, height })
    .flatten({ background: "white" }).greyscale().raw({ depth: "uchar" }).toBuffer();
  const heights = keepTextLike(findBlobs(findInk(grey, width, height), width)).map(({ top, bottom }) =>
    bottom - top + 1
  );
  if (heights.length < MIN_LETTERS) return;
  return { height: heights.sort((a, b) => a - b)[Math.floor(heights.length / 4)], letters: heights.length };
}

/** Marks the pixels that stand out from the most common grey of their tile. */
function findInk(grey: Uint8Array, width: number, height: number): Uint8Array {
  const ink = new Uint8Array(width * height);
  const counts = new Uint32Array(32);
  for (let top = 0; top < height; top += TILE) {
    for (let left = 0; left < width; left += TILE) {
      const right = Math.min(width, left + TILE);
      const bottom = Math.min(height, top + TILE);
      counts.fill(0);
      for (let y = top; y < bottom; y += 2) for (let x = left; x < right; x += 2) counts[grey[y * width + x] >> 3]++;
      const background = 8 * counts.indexOf(Math.max(...counts)) + 4;
      for (let y = top; y < bottom; y++) {
        for (let i = y * width + left, end = y * width + right; i < end; i++) {
          if (Math.abs(grey[i] - background) > MIN_CONTRAST) ink[i] = 1;
        }
      }
    }
  }
  return ink;
}

/** Finds the connected components that are the size of a letter or a word. Clears `ink` in the process. */
function findBlobs(ink: Uint8Array, width: number): Blob[] {
  const blobs: Blob[] = [];
  const stack: number[] = [];
  for (let start = ink.indexOf(1); start >= 0; start = ink.indexOf(1, start)) {
    const blob = { left: width, right: 0, top: Math.floor(start / width), bottom: 0 };
    let area = 0;
    ink[start] = 0;
    for (let at: number | undefined = start; at !== undefined; at = stack.pop()) {
      const x = at % width;
      blob.left = Math.min(blob.left, x);
      blob.right = Math.max(blob.right, x);
      blob.bottom = Math.max(blob.bottom, (at - x) / width);
      area++;
      for (let row = at - width; row <= at + width; row += width) {
        for (let next = x > 0 ? row - 1 : row; next <= (x < width - 1 ? row + 1 : row); next++) {
          if (ink[next] !== 1) continue;
          ink[next] = 0;
          stack.push(next);
        }
      }
    }
    const blobWidth = blob.right - blob.left + 1;
    const blobHeight = blob.bottom - blob.top + 1;
    const isSolid = area > 0.9 * blobWidth * blobHeight && blobWidth > blobHeight / 3;
    if (blobHeight >= MIN_HEIGHT && blobHeight <= MAX_HEIGHT && blobWidth <= 8 * blobHeight && !isSolid) {
      blobs.push(blob);
    }
  }
  return blobs;
}

/** Keeps the blobs that share a baseline with a similar blob on each side, which specks in a photograph seldom do. */
function keepTextLike(blobs: Blob[]): Blob[] {
  const byBottom = groupBy(blobs, ({ bottom }) => bottom);
  const follows = (a: Blob, b: Blob) => {
    const heights = [a, b].map(({ top, bottom }) => bottom - top + 1);
    const taller = Math.max(...heights);
    return b.left > a.left && b.left - a.right <= taller && taller <= 1.7 * Math.min(...heights);
  };
  return blobs.filter((blob) => {
    // In large text, round letters extend a pixel below the baseline.
    const offsets = blob.bottom - blob.top >= 12 ? [-1, 0, 1] : [0];
    const line = offsets.flatMap((offset) => byBottom.get(blob.bottom + offset) ?? []);
    return line.some((other) => follows(other, blob)) && line.some((other) => follows(blob, other));
  });
}
