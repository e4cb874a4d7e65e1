// How well one image has an element of the other, and what that is worth.
import { clamp, type Rect } from "../../image/raster.ts";

/** Each is from 0 to 1. */
export interface Match {
  /** Whether anything is there, as clear and as busy. */
  presence: number;
  shape: number;
  /** Its place and its size. */
  layout: number;
  colour: number;
  /** Where it was found. */
  at: Rect;
}

/** The lengths by which a distance is judged. */
export interface Scale {
  /** A move by this much is plain to see. */
  noticed: number;
  /** The side of a screenful. */
  side: number;
  /** The other image's height over this one's. */
  stretch: number;
}

/** What is left to an element that has one thing wholly wrong. It is still recognisably that element. */
const FLOOR = { shape: 0.4, layout: 0.4, colour: 0.55 };

export const raised = (floor: number, value: number) => floor + (1 - floor) * value;

/** A match's worth, colour aside. A wrong shape counts only in the right place, as nothing else identifies it. */
export function likeness({ presence, shape, layout }: Omit<Match, "colour" | "at">): number {
  return presence * (shape * raised(FLOOR.layout, layout) + (1 - shape) * FLOOR.shape * layout * layout);
}

export function credit(match: Match): number {
  return likeness(match) * raised(FLOOR.colour, match.colour);
}

/** For an element of the prediction: 1 if it stands for one of the ground truth's, however badly, and 0 if it is extra. */
export function belonging(match: Match): number {
  return Math.min(1, likeness(match) / (0.8 * FLOOR.shape));
}

/** Falls slowly at first, and never levels off. */
export function nearness(distance: number, { noticed, side }: Scale): number {
  return 0.8 / (1 + (distance / noticed) ** 2) + 0.2 / (1 + 4 * distance / side);
}

/** 0 up to `low`, 1 from `high`, and smooth between. */
export function ramp(value: number, low: number, high: number): number {
  const t = clamp((value - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

export const ratio = (a: number, b: number) => Math.min(a, b) / Math.max(a, b);

/** Less contrast costs, down to nothing for what can't be seen. More is a matter of colour. */
export function clarity(share: number): number {
  return 0.9 * ramp(share, 0.05, 0.65) + 0.1 * Math.min(1, share) * ramp(share, 0, 0.2);
}
