// Measures the small text in a screenshot, which is what tells its density.
import { groupBy } from "../base/group-by.ts";

/** The height in pixels of the small letters, and how many letters were found. */
export interface TextSize {
  height: number;
  letters: number;
}

/** The top of a long page has text enough. */
const MAX_PIXELS = 5_000_000;
const TILE = 48;
/** Of 255: how far a letter's pixel is from its surroundings. */
const MIN_CONTRAST = 48;
const [MIN_HEIGHT, MAX_HEIGHT] = [4, 90];
const MIN_LETTERS = 8;

interface Blob {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** Undefined if the image has too little text to tell. */
export async function measureText(image: Uint8Array, width: number, fullHeight: number): Promise<TextSize | undefined> {
  const { default: sharp } = await import("sharp");
  const height = Math.max(1, Math.min(fullHeight, Math.floor(MAX_PIXELS / width)));
  const grey = await sharp(image, { autoOrient: true }).extract({ left: 0, top: 0, width, height })
    .flatten({ background: "white" }).greyscale().raw({ depth: "uchar" }).toBuffer();
  const heights = inLines(blobsIn(inkOf(grey, width, height), width)).map(({ top, bottom }) => bottom - top + 1);
  if (heights.length < MIN_LETTERS) return;
  return { height: heights.sort((a, b) => a - b)[Math.floor(heights.length / 4)], letters: heights.length };
}

/** Marks the pixels that stand out from the commonest grey of their tile. */
function inkOf(grey: Uint8Array, width: number, height: number): Uint8Array {
  const ink = new Uint8Array(width * height);
  const counts = new Uint32Array(32);
  for (let top = 0; top < height; top += TILE) {
    for (let left = 0; left < width; left += TILE) {
      const [right, bottom] = [Math.min(width, left + TILE), Math.min(height, top + TILE)];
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

/** The connected marks that are of a letter's or a word's size. It clears `ink` as it goes. */
function blobsIn(ink: Uint8Array, width: number): Blob[] {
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
    const [across, down] = [blob.right - blob.left + 1, blob.bottom - blob.top + 1];
    const isSolid = area > 0.9 * across * down && across > down / 3;
    if (down >= MIN_HEIGHT && down <= MAX_HEIGHT && across <= 8 * down && !isSolid) blobs.push(blob);
  }
  return blobs;
}

/** The blobs that stand on one line between two others of about their height, which a photograph's specks seldom do. */
function inLines(blobs: Blob[]): Blob[] {
  const byBottom = groupBy(blobs, ({ bottom }) => bottom);
  const follows = (a: Blob, b: Blob) => {
    const heights = [a, b].map(({ top, bottom }) => bottom - top + 1);
    const [shorter, taller] = [Math.min(...heights), Math.max(...heights)];
    return b.left > a.left && b.left - a.right <= taller && taller <= 1.7 * shorter;
  };
  return blobs.filter((blob) => {
    // In large text, a round letter reaches a pixel below the line.
    const offsets = blob.bottom - blob.top >= 12 ? [-1, 0, 1] : [0];
    const line = offsets.flatMap((offset) => byBottom.get(blob.bottom + offset) ?? []);
    return line.some((other) => follows(other, blob)) && line.some((other) => follows(blob, other));
  });
}
