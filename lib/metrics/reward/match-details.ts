// Looks for each word, icon and patch of one image in the other.
import type { Point, Rect } from "../../image/raster.ts";
import { coloursIn, sameInk } from "./colour.ts";
import { type Edges, type Ink, inkIn, inside } from "./edges.ts";
import { type Detail, type Elements, heightOf } from "./elements.ts";
import { clarity, likeness, type Match, nearness, raised, ramp, ratio, type Scale } from "./match.ts";
import { centred, correlation, gridFor, sameShape, sameTexture, type Shape, shapeOf } from "./shape.ts";

function layoutOf(own: Ink, other: Ink, scale: Scale): number {
  // In an image of another height, a thing may keep its distance from the top or its share of the height.
  const down = Math.min(Math.abs(other.y - own.y), Math.abs(other.y - own.y * scale.stretch));
  const resized = (1 - ratio(own.spreadX, other.spreadX)) ** 2 + (1 - ratio(own.spreadY, other.spreadY)) ** 2;
  return nearness(Math.sqrt((other.x - own.x) ** 2 + down * down), scale) / (1 + 8 * resized);
}

/** A word is compared in full with this many of the other image's, which a coarse grid picks. */
const SHORTLIST = 3;
const COARSE = { columns: 6, rows: 3 };
/** A match that is this good ends the search, and says where its neighbours will be. */
const SURE = 0.85;

type Candidate = Omit<Match, "colour"> & { word?: Detail; move: Point };

/** A match for each detail. A word of the other image serves only one. */
export function matchDetails(own: Elements, other: Elements, scale: Scale): Match[] {
  const coarseOf = ({ edges }: Elements, detail: Detail) => centred(shapeOf(edges, detail, detail.ink, COARSE));
  const words = other.details.filter(({ isPatch }) => !isPatch).map((word) => ({
    word,
    coarse: coarseOf(other, word),
  }));
  const searches = own.details.map((detail) => searchFor(detail, own, other, scale));

  const pairs = own.details.flatMap((detail, index) => {
    if (detail.isPatch) return [];
    const { ink } = detail, coarse = coarseOf(own, detail);
    const hopes = [];
    for (const { word, coarse: theirs } of words) {
      const [across, down] = [word.ink.spreadX / ink.spreadX, word.ink.spreadY / ink.spreadY];
      if (ratio(down, 1) < 0.5 || ratio(across, 1) < 0.5 || ratio(across, down) < 0.6) continue;
      hopes.push({ word, hope: correlation(coarse, theirs) + 0.3 * layoutOf(ink, word.ink, scale) });
    }
    return hopes.sort((a, b) => b.hope - a.hope).slice(0, SHORTLIST).map(({ word }) => ({
      index,
      ...searches[index].asWord(word),
    }));
  });
  const best: (Candidate | undefined)[] = own.details.map(() => undefined);
  const taken = new Set<Detail | undefined>();
  for (const pair of pairs.sort((a, b) => likeness(b) - likeness(a))) {
    if (best[pair.index] || taken.has(pair.word)) continue;
    best[pair.index] = pair;
    taken.add(pair.word);
  }

  // The other image may divide into words differently, so what is still missing is looked for where it should be.
  const sure = own.details.flatMap(({ ink }, i) =>
    best[i] && best[i].shape > SURE ? [{ ink, move: best[i].move }] : []
  );
  return own.details.map((detail, i) => {
    let found = best[i];
    if (!found || found.shape < SURE || found.layout < SURE) {
      const moved = searches[i].around([[0, 0], ...movesNear(detail.ink, sure)]);
      if (!found || likeness(moved) > likeness(found)) found = moved;
    }
    const { presence, shape, layout, at } = found;
    return {
      presence,
      shape,
      layout,
      at,
      colour: presence > 0 ? sameInk(coloursIn(own.edges.image, detail), coloursIn(other.edges.image, at)) : 0,
    };
  });
}

/** How the two nearest of some words have moved. A word in the same line is nearer than one above it. */
function movesNear({ x, y }: Ink, words: { ink: Ink; move: Point }[]): Point[] {
  const nearest = [{ far: Infinity, move: [0, 0] as Point }, { far: Infinity, move: [0, 0] as Point }];
  for (const { ink, move } of words) {
    const far = Math.abs(ink.x - x) + 3 * Math.abs(ink.y - y);
    if (far < nearest[1].far) nearest.splice(far < nearest[0].far ? 0 : 1, 0, { far, move }), nearest.pop();
  }
  return nearest.map(({ move }) => move);
}

const STEPS: Point[] = [[-1, 0], [1, 0], [0, -1], [0, 1]];
const MAX_STEPS = 4;

/** The ink just above and below a box, for each unit that is in it. */
function crowding(edges: Edges, box: Rect, { amount }: Ink): number {
  const reach = heightOf(box) >> 2;
  const bands = [{ ...box, top: box.top - reach, bottom: box.top }, {
    ...box,
    top: box.bottom,
    bottom: box.bottom + reach,
  }];
  return bands.reduce((sum, band) => sum + inkIn(edges, inside(edges, band)).amount, 0) / (amount || 1);
}

/** The two ways to look for one detail. */
function searchFor(detail: Detail, own: Elements, { edges }: Elements, scale: Scale) {
  const { ink } = detail, grid = gridFor(ink);
  const raw = shapeOf(own.edges, detail, ink, grid), mine = centred(raw);
  const ownCrowding = crowding(own.edges, detail, ink);
  const judge = (at: Rect, found: Ink, frame: Ink, theirs: Shape): Candidate => {
    const shape = sameShape(mine, centred(theirs));
    const contrast = found.contrast / ink.contrast;
    const busy = (one: Ink, { spreadY }: Ink) => one.amount / (one.contrast || 1) / spreadY;
    const surplus = busy(found, frame) / busy(ink, ink);
    // What is not the same must at least be of a kind: no busier, as free-standing, and with strokes that run alike.
    const kind = ramp(surplus, 0.1, 0.7) * (1 - ramp(surplus, 1.3, 2.5)) * ramp(sameTexture(raw, theirs), 0.5, 0.85) *
      (1 - ramp(crowding(edges, at, found) - ownCrowding, 0.1, 0.4));
    return {
      at,
      shape,
      // Softness lowers the contrast and keeps the amount; fading lowers both.
      presence: clarity(Math.max(contrast, Math.sqrt(contrast * found.amount / ink.amount))) * raised(kind, shape),
      layout: layoutOf(ink, frame, scale),
      move: [Math.round(frame.x - ink.x), Math.round(frame.y - ink.y)],
    };
  };
  const look = ([dx, dy]: Point) => {
    const at = inside(edges, {
      left: detail.left + dx,
      top: detail.top + dy,
      right: detail.right + dx,
      bottom: detail.bottom + dy,
    });
    const frame = { ...ink, x: ink.x + dx, y: ink.y + dy }, shape = shapeOf(edges, at, frame, grid);
    return { move: [dx, dy] as Point, at, frame, shape, fit: correlation(mine, centred(shape)) };
  };
  return {
    asWord: (word: Detail): Candidate => ({
      ...judge(word, word.ink, word.ink, shapeOf(edges, word, word.ink, grid)),
      word,
    }),
    /** Climbs from each of some moves to the best fit nearby. */
    around(moves: Point[]): Candidate {
      const seen = new Set<string>();
      const isNew = (move: Point) => !seen.has(`${move}`) && seen.add(`${move}`);
      const stride = Math.max(1, Math.round(heightOf(detail) / 16));
      return moves.filter(isNew).map((start) => {
        let here = look(start);
        for (let step = 0; step < MAX_STEPS && here.fit !== 0; step++) {
          const [x, y] = here.move;
          const next = STEPS.map(([dx, dy]): Point => [x + dx * stride, y + dy * stride]).filter(isNew).map(look)
            .reduce((best, one) => one.fit > best.fit ? one : best, here);
          if (next === here) break;
          here = next;
        }
        return judge(here.at, inkIn(edges, here.at), here.frame, here.shape);
      }).reduce((best, one) => likeness(one) > likeness(best) ? one : best);
    },
  };
}
