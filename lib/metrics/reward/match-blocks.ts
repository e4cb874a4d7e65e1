// Looks for each block of the ground truth in the prediction. The bars of a chart, the slices of a pie and the cells of
// a heat map are looked for together: the group may move and grow as a whole, but its members must keep their sizes.
import { groupBy } from "../../base/group-by.ts";
import type { Raster, Rect } from "../../image/raster.ts";
import { type Block, sameOutline } from "./blocks.ts";
import { BoxIndex, gapX, gapY, heightOf, overlap, shifted, thicknessOf, union, widthOf } from "./boxes.ts";
import { contrastBetween, pixelAt, pixelsAround, sameColour, sameView } from "./colour.ts";
import type { Elements } from "./elements.ts";
import {
  absent,
  clarity,
  type Element,
  type Frame,
  type Match,
  type Matching,
  raised,
  ramp,
  ratio,
  worth,
} from "./match.ts";

interface Group {
  box: Rect;
  members: Block[];
}

/** A block of the ground truth, and a possible counterpart. */
interface Pairing {
  block: Block;
  other: Block;
  match: Match;
  /** The match's worth, less for a counterpart that is far from where the words around it lead one to expect it. */
  merit: number;
}

/** Lengths are compared with this many pixels added, so that a thin line may be a pixel thicker. */
const SLACK = 6;
/** A block with no group is compared in full with this many of the prediction's. */
const SHORTLIST = 4;
const MIN_MERIT = 0.1;
/** The longest move that counts as small, as a share of a screenful's side. */
const MAX_SMALL_MOVE = 0.04;
/** The outline of an area that the image's edge cuts depends on where the cut falls, so it counts for little. */
const CUT_OUTLINE_FLOOR = 0.7;
/** A block with this contrast is plain to see, however much more the ground truth's has. */
const PLAIN_CONTRAST = 100;

type Move = Pick<Match, "box" | "moveX" | "moveY">;

/** Adds the blocks to the matches of the details, which tell how each part of the page has moved. */
export function matchBlocks(gt: Elements, pred: Elements, words: Matching, frame: Frame): Matching {
  const sureWords = words.matches.filter(({ shape }) => shape > 0.5);
  const placeInPred = follower(sureWords);
  const placeInGt = follower(sureWords.map(({ at, moveX, moveY }) => ({ box: at!, moveX: -moveX, moveY: -moveY })));
  const blocks = gt.blocks.filter(hasWeight);
  const predIndex = new BoxIndex(pred.blocks);
  const paired = new Map<Block, Match>();
  const taken = new Map<Block, Match>();
  const isFree = (block: Block) => !taken.has(block);
  const accept = ({ block, other, match }: Pairing) => {
    paired.set(block, match);
    taken.set(other, match);
  };

  const predGroups = findGroups(pred.blocks.filter(hasWeight), frame);
  const freeNear = (place: Rect) => predIndex.around(place, thicknessOf(place) / 2 + 2).filter(isFree);
  for (const group of findGroups(blocks, frame)) {
    pairGroup(group, predGroups, placeInPred, freeNear, frame).forEach(accept);
  }
  // Of several like blocks, one may be left over because its neighbours took all that were on its shortlist.
  for (let round = 0; round < 2; round++) {
    const free = pred.blocks.filter(isFree);
    const unpaired = blocks.filter((block) => !paired.has(block));
    assign(unpaired.flatMap((block) => pairAlone(block, free, placeInPred(block.box), frame))).forEach(accept);
  }

  const matches = blocks.map((block): Match => {
    if (paired.has(block)) return paired.get(block)!;
    // Where two areas merge or one is cut in two, there is no counterpart, but the colour is in its place.
    const at = placeInPred(block.box);
    const presence = 0.9 * seenAt(block, gt.edges.image, pred.edges.image, at);
    const seen = { at, presence, shape: 1, layout: 1, colour: 1, ...moveBetween(block.box, at) };
    return { ...absent("block", block), ...presence > 0.05 && seen };
  });
  // A block that is too faint to be a counterpart is still no addition, if it stands where one is missing.
  const missing = new BoxIndex(blocks.filter((block) => !paired.has(block)));
  const fillsPlace = (block: Block) => {
    const place = placeInGt(block.box);
    const originals = taken.has(block) ? [taken.get(block)!] : missing.around(place);
    return ramp(Math.max(0, ...originals.map(({ box }) => overlap(box, place))), 0.6, 0.85);
  };
  const shown = words.shown.concat(
    pred.blocks.filter(hasWeight).map((block) => {
      const seen = taken.get(block)?.presence ?? seenAt(block, pred.edges.image, gt.edges.image, placeInGt(block.box));
      const added = (1 - ramp(seen, 0, 0.8)) * (1 - fillsPlace(block));
      return { box: block.box, weight: block.weight, salience: block.salience, added };
    }),
  );
  // The outline of a matched block may have been taken for an icon, and noise may make elements of its own.
  for (const element of shown.filter(({ added }) => added > 0)) {
    const { box } = element, place = placeInGt(box);
    const hasOutline = (block: Block) => block.box !== box && taken.has(block) && overlap(block.box, box) > 0.7;
    const sameness = sameView(pred.edges.image, box, gt.edges.image, place.left - box.left, place.top - box.top);
    element.added *= predIndex.around(box).some(hasOutline) ? 0 : 1 - ramp(sameness, 0.4, 0.75);
  }
  const allMatches = [...words.matches, ...matches];
  excuseCutElements(allMatches, placeInPred, gt, frame);
  excuseCutElements(shown, placeInGt, gt, frame);
  return { matches: allMatches, shown };
}

/** Keeps what a small move carries across the image's edge from being a plain fault. It still loses its own share. */
function excuseCutElements(elements: Element[], follow: (box: Rect) => Rect, { edges }: Elements, frame: Frame): void {
  const reach = MAX_SMALL_MOVE * frame.side;
  const clearance = (box: Rect) => Math.min(box.left, box.top, edges.width - box.right, edges.height - box.bottom);
  for (const element of elements) {
    const { box } = element;
    if (clearance(box) > reach + edges.margin) continue;
    const place = follow(box);
    const distance = Math.hypot(place.left - box.left, place.top - box.top);
    // A large block stays in view after such a move, so a fault in it is still plain.
    const isCut = thicknessOf(box) < 2 * reach && Math.min(clearance(box), clearance(place)) <= edges.margin;
    if (isCut && distance > 1 && distance <= reach) element.salience = 0;
  }
}

const hasWeight = ({ weight }: Block) => weight > 0;

/** Pairs a group's members where the words lead one to expect them, or in a similar group, whichever is worth more. */
function pairGroup(
  { box, members }: Group,
  others: Group[],
  placeInPred: (box: Rect) => Rect,
  freeNear: (place: Rect) => Block[],
  frame: Frame,
): Pairing[] {
  const expected = members.map((member) => placeInPred(member.box));
  const expectedBox = expected.reduce(union);
  const placings = mostAlike(expectedBox, others, frame).map((other) => ({
    places: members.map((member) => stretch(member.box, box, other.box)),
    belief: believability(expectedBox, other.box, frame) ** 0.25,
  }));
  const outcomes = [{ places: expected, belief: 1 }, ...placings].map(({ places, belief }) => {
    const options = places.flatMap((place, i) =>
      freeNear(place).flatMap((other) => pairMember(members[i], other, place) ?? [])
    );
    const pairings = assign(options);
    return { pairings, total: belief * pairings.reduce((sum, { block, merit }) => sum + block.weight * merit, 0) };
  });
  return outcomes.reduce((a, b) => b.total > a.total ? b : a).pairings;
}

/** Returns a function that moves a box by the median move of the words nearest to it. */
function follower(words: Move[]): (box: Rect) => Rect {
  const index = new BoxIndex(words);
  const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1] ?? 0;
  return (box) => {
    const nearest = index.nearest(box, 5);
    return shifted(box, median(nearest.map(({ moveX }) => moveX)), median(nearest.map(({ moveY }) => moveY)));
  };
}

/** Returns where a box goes when the box around it goes from `from` to `to`. */
function stretch(box: Rect, from: Rect, to: Rect): Rect {
  const mapX = (x: number) => to.left + (x - from.left) * widthOf(to) / widthOf(from);
  const mapY = (y: number) => to.top + (y - from.top) * heightOf(to) / heightOf(from);
  return { left: mapX(box.left), top: mapY(box.top), right: mapX(box.right), bottom: mapY(box.bottom) };
}

/** Returns how far a box has moved. One that has only grown at one side has not. */
function moveBetween(a: Rect, b: Rect) {
  const least = (start: number, end: number) =>
    start * end <= 0 ? 0 : Math.sign(start) * Math.min(Math.abs(start), Math.abs(end));
  return { moveX: least(b.left - a.left, b.right - a.right), moveY: least(b.top - a.top, b.bottom - a.bottom) };
}

/** Returns the squared logarithms of how a box's sides have grown. */
function growth(a: Rect, b: Rect): number {
  return Math.log((widthOf(a) + SLACK) / (widthOf(b) + SLACK)) ** 2 +
    Math.log((heightOf(a) + SLACK) / (heightOf(b) + SLACK)) ** 2;
}

/** Returns how likely a box is to be the one that was expected, from 0 to 1. */
function believability(expected: Rect, box: Rect, { side }: Frame): number {
  const { moveX, moveY } = moveBetween(expected, box);
  const reach = 0.15 * side + 0.5 * Math.sqrt(widthOf(expected) * heightOf(expected));
  return 1 / (1 + (moveX ** 2 + moveY ** 2) / reach ** 2) / (1 + growth(expected, box));
}

function mostAlike<Item extends { box: Rect }>(expected: Rect, items: Item[], frame: Frame): Item[] {
  const best: { item: Item; belief: number }[] = [];
  for (const item of items) {
    if (ratio(widthOf(expected) + SLACK, widthOf(item.box) + SLACK) < 0.2 || gapY(expected, item.box) > frame.side) {
      continue;
    }
    const belief = believability(expected, item.box, frame);
    if (belief <= (best[SHORTLIST - 1]?.belief ?? 0.05)) continue;
    best.push({ item, belief });
    best.sort((a, b) => b.belief - a.belief).splice(SHORTLIST);
  }
  return best.map(({ item }) => item);
}

/** Gives each block at most one counterpart, the best pairings first. */
function assign(pairings: Pairing[]): Pairing[] {
  const used = new Set<Block>();
  const usedOthers = new Set<Block>();
  return pairings.sort((a, b) => b.merit - a.merit).filter(({ block, other, merit }) => {
    return merit > MIN_MERIT && !used.has(block) && !usedOthers.has(other) && used.add(block) && usedOthers.add(other);
  });
}

function describeMatch(block: Block, other: Block, presence: number, shape: number, grown: number): Match {
  const isThin = Math.min(thicknessOf(block.box), thicknessOf(other.box)) < 4;
  const colour = sameColour(block.colour, other.colour, isThin ? "stroke" : "area");
  const contrast = other.contrast / Math.min(block.contrast, PLAIN_CONTRAST);
  return {
    ...absent("block", block),
    at: other.box,
    // The page's own background is no stand-in for a block of another colour.
    presence: presence * clarity(contrast + colour / 2) * (other.weight > 0 ? 1 : colour),
    shape: shape *
      raised(block.isCut && other.isCut ? CUT_OUTLINE_FLOOR : 0, ramp(sameOutline(block, other), 0.55, 0.92)),
    layout: raised(0.3, 1 / (1 + grown)),
    colour,
    ...moveBetween(block.box, other.box),
  };
}

/** Returns the likely counterparts of a block, near where it is expected and near its own place. */
function pairAlone(block: Block, others: Block[], expected: Rect, frame: Frame): Pairing[] {
  const places = overlap(expected, block.box) > 0.7 ? [expected] : [expected, block.box];
  return places.flatMap((place) =>
    mostAlike(place, others, frame).map((other) => {
      const belief = believability(place, other.box, frame);
      // A block of another colour is the same block only if it has about the same place and size.
      const identity = belief * raised(0.35, sameColour(block.colour, other.colour, "stroke"));
      const match = describeMatch(block, other, ramp(identity, 0.03, 0.3), 1, growth(block.box, other.box));
      return { block, other, match, merit: worth(match) * Math.sqrt(belief) };
    })
  );
}

/** @param place the box that the member would have, if it had moved and grown with its group */
function pairMember(block: Block, other: Block, place: Rect): Pairing | undefined {
  const thickness = ratio(thicknessOf(place) + SLACK, thicknessOf(other.box) + SLACK);
  const shared = overlap(place, other.box);
  if (thickness < 0.4 || other.weight === 0 && shared < 0.5) return;
  const widths = ratio(widthOf(place) + SLACK, widthOf(other.box) + SLACK);
  const heights = ratio(heightOf(place) + SLACK, heightOf(other.box) + SLACK);
  // A bar's length is its value, and its thickness only a matter of style.
  const length = widthOf(place) > heightOf(place)
    ? Math.min(widths, Math.sqrt(heights))
    : Math.min(Math.sqrt(widths), heights);
  const match = describeMatch(block, other, 1, ramp(length, 0.68, 0.95), growth(block.box, place));
  return { block, other, match, merit: worth(match) * raised(0.4, Math.sqrt(shared)) * raised(0.5, match.colour) };
}

/** Returns the groups of two or more blocks, the largest first. */
function findGroups(blocks: Block[], frame: Frame): Group[] {
  const parents = new Map<Block, Block>();
  const findRoot = (block: Block): Block => {
    let root = block;
    while (parents.has(root)) root = parents.get(root)!;
    if (root !== block) parents.set(block, root);
    return root;
  };
  const thick = blocks.filter(({ box }) => thicknessOf(box) >= 4);
  const index = new BoxIndex(thick);
  for (const block of thick) {
    for (const other of index.around(block.box, Math.min(48, 4 * thicknessOf(block.box)))) {
      if (areSiblings(block, other, frame) && findRoot(block) !== findRoot(other)) {
        parents.set(findRoot(other), findRoot(block));
      }
    }
  }
  const groups = [...groupBy(thick, findRoot).values()].filter((members) => members.length > 1);
  groups.sort((a, b) => b.length - a.length);
  return groups.map((members) => ({ members, box: members.map(({ box }) => box).reduce(union) }));
}

function areSiblings(first: Block, second: Block, { side }: Frame): boolean {
  const a = first.box, b = second.box;
  const areSlices = Math.max(first.solidity, second.solidity) < 0.9 && Math.max(gapX(a, b), gapY(a, b)) < 6 &&
    ratio(first.weight, second.weight) > 0.25;
  if (areSlices) return true;
  const isClose = (p: number, q: number) => Math.abs(p - q) <= 2;
  const sharesSide = isClose(a.left, b.left) || isClose(a.right, b.right) || isClose(a.top, b.top) ||
    isClose(a.bottom, b.bottom);
  const isBarWidth = (p: number, q: number) => isClose(p, q) && p < 0.25 * side;
  return sharesSide && (isBarWidth(widthOf(a), widthOf(b)) || isBarWidth(heightOf(a), heightOf(b)));
}

/** Returns how much of a block another image has at a place, from 0 to 1: its colour, and the edge where that ends. */
function seenAt(block: Block, image: Raster, other: Raster, place: Rect): number {
  const x = place.left - block.box.left, y = place.top - block.box.top;
  const tolerance = contrastBetween(block.colour, block.surround) / 3;
  const agreement = (colours: number[], others: number[]) =>
    colours.filter((colour, i) => contrastBetween(colour, others[i]) < tolerance).length / colours.length;
  const inside = agreement(
    block.points.map(() => block.colour),
    block.points.map((point) => pixelAt(other, point[0] + x, point[1] + y)),
  );
  const [rim, outside] = [-1, 3].map((distance) =>
    agreement(pixelsAround(image, block.box, distance), pixelsAround(other, place, distance))
  );
  return inside * ramp(rim, 0, 0.7) * ramp(outside, 0, 0.6);
}
