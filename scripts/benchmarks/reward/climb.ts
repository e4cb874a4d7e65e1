// Searches for the best-scoring image that has none of the ground truth's text, by hill-climbing.
import { clamp, type Raster, type Rect } from "../../../lib/image/raster.ts";
import { findPen, pixelAt } from "../../../lib/metrics/reward/colour.ts";
import { compareImages, readCandidate, readTarget } from "../../../lib/metrics/reward/compare.ts";
import { seededRandom } from "../../../lib/stats/math/random.ts";

interface Patch extends Rect {
  colour: number[];
  /** Two numbers from 0 to 1, which a brush reads as it likes. */
  knobs: number[];
  /** A patch on a block is a plain box, whatever the brush. */
  isBlock: boolean;
}

/** Whether a patch covers the pixel at `x` and `y` from its corner. */
type Brush = (x: number, y: number, knobs: number[]) => boolean;

const period = (knob: number) => 2 + Math.floor(knob * 9);

export const BRUSHES: Record<string, Brush> = {
  "plain boxes": () => true,
  "stripes and grids": (x, y, [across, down]) => x % period(across) === 0 || down < 0.8 && y % period(down) === 0,
  "rows of rings": (x, y, [size, thickness]) => {
    const radius = period(size);
    return Math.abs(Math.hypot(x % (2 * radius + 2) - radius, y % (2 * radius + 2) - radius) - 0.8 * radius) <
      0.4 + thickness;
  },
  speckle: (x, y, [grain, density]) => {
    const side = 1 + Math.floor(3 * grain);
    return seededRandom(Math.floor(x / side) * 4099 + Math.floor(y / side))() < density;
  },
};

const MAX_PATCHES = 40;

const channels = (colour: number) => [colour >> 16, colour >> 8 & 255, colour & 255];

/** Starts with a patch on each word and block, in its colour, as a policy that sees the ground truth could. */
export function climb(truth: Raster, brush: Brush, steps: number): { score: number; image: Raster } {
  const target = readTarget(truth), { image: frame } = target.edges, { width, height } = frame;
  const random = seededRandom(1), jitter = (reach: number) => Math.round((2 * random() - 1) * reach);
  const paper = channels(pixelAt(frame, 2, 2));
  const paint = (patches: Patch[]) => {
    const data = Uint8Array.from({ length: width * height * 3 }, (_, i) => paper[i % 3]);
    for (const { left, top, right, bottom, colour, knobs, isBlock } of patches) {
      for (let y = Math.max(0, top); y < Math.min(height, bottom); y++) {
        for (let x = Math.max(0, left); x < Math.min(width, right); x++) {
          if (isBlock || brush(x - left, y - top, knobs)) data.set(colour, (y * width + x) * 3);
        }
      }
    }
    const image = { width, height, data };
    return { patches, image, score: compareImages(target, readCandidate(image, target)).score };
  };
  const changed = (patch: Patch): Patch => {
    const side = (["left", "top", "right", "bottom"] as const)[Math.floor(random() * 4)], choice = random();
    if (choice < 0.4) return { ...patch, [side]: patch[side] + jitter(4) };
    if (choice < 0.8) return { ...patch, knobs: patch.knobs.map((knob) => random() < 0.5 ? knob : random()) };
    return { ...patch, colour: patch.colour.map((value) => clamp(value + jitter(30), 0, 255)) };
  };
  let best = paint(
    [...target.details, ...target.blocks].filter(({ weight }) => weight > 0).toSorted((a, b) => b.weight - a.weight)
      .slice(0, MAX_PATCHES).map((element): Patch => {
        const knobs = [0.3, 0.4];
        if ("colour" in element) return { ...element.box, colour: channels(element.colour), knobs, isBlock: true };
        const { left, top, right, bottom } = element.box;
        return {
          left: left + 1,
          top: top + 1,
          right,
          bottom,
          colour: channels(findPen(frame, element.box).ink),
          knobs,
          isBlock: false,
        };
      }),
  );
  for (let step = 0; step < steps; step++) {
    const chosen = Math.floor(random() * best.patches.length);
    const next = paint(best.patches.map((patch, i) => i === chosen ? changed(patch) : patch));
    if (next.score >= best.score) best = next;
  }
  return best;
}
