// How well the prediction has an element of the ground truth, and what that is worth.
import { clamp, type Rect } from "../../image/raster.ts";
import { centreX, centreY } from "./boxes.ts";

export interface Element {
  box: Rect;
  /** How much attention it draws. An ordinary word that stands alone has about 30. */
  weight: number;
  /** How sure a fault in it is to be noticed, from 0 to 1. */
  salience: number;
}

/** An element of the ground truth, and its counterpart. The four measures are from 0 to 1. */
export interface Match extends Element {
  kind: "detail" | "block";
  /** Where the counterpart is. An element that is absent has none. */
  at?: Rect;
  /** Whether something of the same kind is there, and as clear. */
  presence: number;
  /** Whether that is the same word, or a bar of the same length. */
  shape: number;
  /** Its place and its size. */
  layout: number;
  colour: number;
  /** How far the counterpart lies from the element. */
  moveX: number;
  moveY: number;
}

/** An element of the prediction, and the share of it that stands for nothing in the ground truth. */
export interface Shown extends Element {
  added: number;
}

export interface Matching {
  matches: Match[];
  shown: Shown[];
}

export function absent(kind: Match["kind"], { box, weight, salience }: Element): Match {
  return {
    kind,
    box,
    weight,
    salience,
    at: undefined,
    presence: 0,
    shape: 0,
    layout: 0,
    colour: 0,
    moveX: 0,
    moveY: 0,
  };
}

/** What is left to an element that has one thing wholly wrong. It is still recognisably that element. */
const FLOOR = { shape: 0.4, detail: 0.6, block: 0.45 };

export const raised = (floor: number, value: number) => floor + (1 - floor) * value;

/** Returns an element's worth, wherever it is. */
export function worthInPlace({ kind, presence, shape, colour }: Match): number {
  return presence * raised(FLOOR.shape, shape) * raised(FLOOR[kind], colour);
}

export function worth(match: Match): number {
  return worthInPlace(match) * match.layout;
}

/** Returns the total weight of some elements, each multiplied by its `value`. */
export function weigh<Item extends { weight: number }>(items: Item[], value: (item: Item) => number = () => 1): number {
  return items.reduce((sum, item) => sum + item.weight * value(item), 0);
}

/** Returns 0 up to `low` and 1 from `high`, and is smooth between. */
export function ramp(value: number, low: number, high: number): number {
  const t = clamp((value - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

export const ratio = (a: number, b: number) => Math.min(a, b) / Math.max(a, b);

/** Less contrast costs, down to nothing for what can't be seen. More contrast is a matter of colour. */
export function clarity(share: number): number {
  return 0.9 * ramp(share, 0.03, 0.5) + 0.1 * Math.min(1, share) * ramp(share, 0, 0.2);
}

/** The lengths by which a move is judged. */
export interface Frame {
  /** The side of a square with the area of a screenful. */
  side: number;
  /** The prediction's height over the ground truth's. */
  stretch: number;
}

/** The most that an element loses by its distance from its place, and by its bearing to the other elements. */
const MAX_LOSS = { distance: 0.3, arrangement: 0.5 };
const PARTNERS = 6;

/** Returns how much two elements have moved against each other for the distance between them, from 0 to 1. */
export function distortion(a: Match, b: Match, { side }: Frame): number {
  const apart = Math.sqrt((centreX(a.box) - centreX(b.box)) ** 2 + (centreY(a.box) - centreY(b.box)) ** 2);
  const squared = ((a.moveX - b.moveX) ** 2 + (a.moveY - b.moveY) ** 2) / (apart + 0.1 * side) ** 2;
  return squared / (squared + 0.25);
}

/**
 * Lowers the `layout` of each match by how it has moved. Little depends on the distance alone. Most depends on how the
 * element has moved against the others, so that things that move together are one mistake.
 */
export function judgePlaces(matches: Match[], frame: Frame): void {
  const { side, stretch } = frame;
  const present = matches.filter(({ at }) => at);
  present.forEach((match, i) => {
    // In an image of another height, an element may keep its distance from the top or its share of the height.
    const down = Math.min(Math.abs(match.moveY), Math.abs(match.moveY - centreY(match.box) * (stretch - 1)));
    const distance = Math.sqrt(match.moveX ** 2 + down ** 2);
    let distorted = 0;
    for (let k = 1; k <= PARTNERS; k++) {
      const partner = present[(i + Math.floor(k * present.length / (PARTNERS + 1))) % present.length];
      distorted += distortion(match, partner, frame) / PARTNERS;
    }
    match.layout *= (1 - MAX_LOSS.distance * distance / (distance + 0.6 * side)) *
      (1 - MAX_LOSS.arrangement * distorted);
  });
}
