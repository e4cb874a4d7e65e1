// Looks for each word, icon and curve of the ground truth in the prediction. A word that can be recognised anywhere on
// the page is a seed. From each seed the search spreads to the neighbours, which have usually moved with it.
import { clamp, type Rect } from "../../image/raster.ts";
import {
  areaOf,
  BoxIndex,
  centreX,
  centreY,
  clipTo,
  gapX,
  gapY,
  heightOf,
  overlap,
  sharedArea,
  union,
  widthOf,
} from "./boxes.ts";
import { findPen, sameInk } from "./colour.ts";
import { describeDetail, type Detail, type Elements, shapeOf } from "./elements.ts";
import { absent, clarity, distortion, type Frame, type Match, type Matching, raised, ramp, ratio } from "./match.ts";
import {
  columnsFor,
  compareShapes,
  countBits,
  type Fit,
  sameTexture,
  SIGNATURE_WORDS,
  writeSignature,
} from "./shape.ts";

/** A detail of the prediction, with the parts of it that have been matched. */
interface Offer {
  box: Rect;
  detail: Detail;
  claims: Rect[];
}

/** A detail of the ground truth. */
interface Search {
  box: Rect;
  detail: Detail;
  columns: number;
  neighbours: Search[];
  /** The places near its neighbours' counterparts that have been tried. */
  tried: Candidate[];
  best?: Candidate;
}

/** One or more offers, or a part of one, as the counterpart of a search. */
interface Candidate {
  detail: Detail;
  offers: Offer[];
  fit: Fit;
}

/** A word whose best candidate is not sure enough to be a seed. */
interface Doubt {
  search: Search;
  first: Candidate;
  merit: number;
}

/** The mean correlations of unrelated words, of a word that a neighbour vouches for, and of a word that needs nobody to. */
const FIT = { unrelated: 0.58, likely: 0.7, sure: 0.8 };
const NEIGHBOURS = 4;
/** The most that a word loses by moving away from all its neighbours. */
const MAX_ISOLATION_LOSS = 0.35;
/** A word is compared in full with this many of the prediction's, which their signatures pick. */
const SHORTLIST = 3;

export function matchDetails(gt: Elements, pred: Elements, frame: Frame): Matching {
  const matcher = new Matcher(gt, pred, frame);
  const searches = gt.details.filter(({ weight }) => weight > 0).map((detail): Search => {
    return { box: detail.box, detail, columns: columnsFor(detail.ink), neighbours: [], tried: [], best: undefined };
  });
  const index = new BoxIndex(searches);
  for (const search of searches) {
    // In a table, the next cell of the row may be much farther off than those of the column.
    const y = centreY(search.box);
    const row = index.around({ left: search.box.right + 1, top: y, right: gt.edges.width, bottom: y + 1 });
    const nextInRow = row.sort((a, b) => a.box.left - b.box.left).slice(0, 1);
    for (const neighbour of [...index.nearest(search.box, NEIGHBOURS), ...nextInRow]) {
      if (!search.neighbours.includes(neighbour)) search.neighbours.push(neighbour);
      if (!neighbour.neighbours.includes(search)) neighbour.neighbours.push(search);
    }
  }

  // Long words go first, since they are the least likely to be mistaken or to occur twice.
  const doubtful: Doubt[] = [];
  for (const search of searches.toSorted((a, b) => b.columns - a.columns)) {
    if (search.best) continue;
    const [first, second] = matcher.findAnywhere(search);
    if (!first) continue;
    const isUnique = !second || second.fit.mean < first.fit.mean - 0.04;
    const isSeed = first.fit.mean > FIT.likely && search.columns >= 10 && isUnique && matcher.hasSupport(search, first);
    if (isSeed) matcher.spread(search, first);
    else {doubtful.push({
        search,
        first,
        merit: first.fit.mean + (isUnique ? 0.1 : 0) + 0.03 * Math.log(search.columns),
      });}
  }
  matcher.settle(searches, doubtful);

  // A glyph is judged against how well this prediction's words usually fit, which depends on its fonts.
  const fits = searches.flatMap(({ best }) => best && best.fit.mean > FIT.likely ? best.fit.worst : []).sort((a, b) =>
    a - b
  );
  const usualFit = fits[fits.length >> 1] ?? 0.9;
  const matches = new Map(searches.map((search) => [search, judge(search, gt, pred, usualFit)]));
  const lines = findRunningText([...matches.values()]);
  const isRunning = new Set(lines.flat());
  for (const [{ neighbours }, match] of matches) {
    const present = neighbours.map((neighbour) => matches.get(neighbour)!).filter(({ at }) => at);
    const isolation = Math.min(...present.map((other) => distortion(match, other, frame)), present.length);
    const isOutOfOrder = present.some((other) => !isRunning.has(other) && haveChangedPlaces(match, other));
    // In running text, a word leaves its neighbours whenever a line wraps differently.
    match.layout *= 1 -
      MAX_ISOLATION_LOSS * (isRunning.has(match) ? isolation / 2 : Math.max(isolation, 0.8 * Number(isOutOfOrder)));
  }
  // The words of a line share their mean sideways move, so that a word that wraps has not moved far.
  for (const line of lines) {
    const meanMove = line.reduce((sum, { moveX }) => sum + moveX, 0) / line.length;
    for (const word of line) word.moveX = meanMove;
  }
  const shown = matcher.offers.filter(({ detail }) => detail.weight > 0).map((offer) => {
    const { box, weight, salience } = offer.detail;
    return {
      box,
      weight,
      salience,
      added: 1 - ramp(offer.claims.reduce((sum, claim) => sum + sharedArea(claim, box), 0) / areaOf(box), 0, 0.7),
    };
  });
  return { matches: [...matches.values()], shown };
}

function haveChangedPlaces(a: Match, b: Match): boolean {
  const x = centreX(b.box) - centreX(a.box), y = centreY(b.box) - centreY(a.box);
  return x * (x + b.moveX - a.moveX) + y * (y + b.moveY - a.moveY) < 0;
}

/** Returns the words that were found of each line that has several. */
function findRunningText(words: Match[]): Match[][] {
  const index = new BoxIndex(words);
  const lines = new Map<Match, Match[]>();
  for (const word of words.toSorted((a, b) => a.box.left - b.box.left)) {
    const before = index.around(word.box, heightOf(word.box)).find((other) =>
      lines.has(other) && gapY(other.box, word.box) < -3
    );
    const line = before ? lines.get(before)! : [];
    if (word.at) line.push(word);
    lines.set(word, line);
  }
  return [...new Set(lines.values())].filter((line) => line.length >= 4);
}

function claimedShare({ claims }: Offer, box: Rect): number {
  let area = 0;
  for (const claim of claims) if (heightOf(claim) < 2 * heightOf(box)) area += sharedArea(claim, box);
  return area / areaOf(box);
}

const isFree = ({ detail, offers }: Candidate) =>
  offers.reduce((sum, offer) => sum + claimedShare(offer, detail.box), 0) < 0.4;

class Matcher {
  readonly offers: Offer[];
  readonly #index: BoxIndex<Offer>;
  readonly #gt: Elements;
  readonly #pred: Elements;
  readonly #frame: Frame;
  /** The offers' signatures and the logarithms of their proportions. A close copy never needs most of them. */
  readonly #signatures: Int32Array;
  readonly #isSigned: Uint8Array;
  readonly #aspects: Float64Array;

  constructor(gt: Elements, pred: Elements, frame: Frame) {
    this.#gt = gt;
    this.#pred = pred;
    this.#frame = frame;
    this.offers = pred.details.toSorted((a, b) => logAspect(a) - logAspect(b)).map((detail) => ({
      box: detail.box,
      detail,
      claims: [],
    }));
    this.#index = new BoxIndex(this.offers);
    this.#signatures = new Int32Array(SIGNATURE_WORDS * this.offers.length);
    this.#isSigned = new Uint8Array(this.offers.length);
    this.#aspects = Float64Array.from(this.offers, ({ detail }) => logAspect(detail));
  }

  /** Returns the free offers that look most like a word, the best first. Of two that look the same, the nearer is better. */
  findAnywhere(search: Search): Candidate[] {
    const { ink } = search.detail, aspect = logAspect(search.detail);
    const signatures = this.#signatures, signature = new Int32Array(SIGNATURE_WORDS);
    writeSignature(shapeOf(this.#gt.edges, search.detail, search.columns), signature, 0);
    const remoteness = this.#remotenessFrom(search);
    const shortlist: { offer: Offer; cost: number }[] = [];
    let limit = 40;
    for (let i = 0; i < this.offers.length && this.#aspects[i] < aspect + 0.3; i++) {
      if (this.#aspects[i] < aspect - 0.3) continue;
      const offer = this.offers[i], at = SIGNATURE_WORDS * i;
      if (offer.claims.length > 0) continue;
      if (!this.#isSigned[i]) {
        writeSignature(shapeOf(this.#pred.edges, offer.detail, columnsFor(offer.detail.ink)), signatures, at);
      }
      this.#isSigned[i] = 1;
      let cost = countBits(signature[0] ^ signatures[at]) + countBits(signature[1] ^ signatures[at + 1]) +
        countBits(signature[2] ^ signatures[at + 2]);
      if (cost >= limit || ratio(ink.spreadY, offer.detail.ink.spreadY) < 0.35) continue;
      cost += 8 * remoteness(offer.detail) + 10 * Math.abs(this.#aspects[i] - aspect);
      if (cost >= limit) continue;
      shortlist.push({ offer, cost });
      shortlist.sort((a, b) => a.cost - b.cost).splice(SHORTLIST);
      limit = shortlist[SHORTLIST - 1]?.cost ?? limit;
    }
    const merit = (candidate: Candidate) => candidate.fit.mean - 0.15 * remoteness(candidate.detail);
    const candidates = shortlist.filter(({ cost }) => cost < shortlist[0].cost + 10).map(({ offer }) =>
      this.#compare(search, offer.detail, [offer])
    );
    // In its own place, the word may be joined to another or be in pieces.
    const inPlace = this.#lookAt(search, search.box);
    if (inPlace && !candidates.some(({ detail }) => overlap(detail.box, inPlace.detail.box) > 0.5)) {
      candidates.push(inPlace);
    }
    return candidates.sort((a, b) => merit(b) - merit(a));
  }

  /** Whether a neighbour of a word is found where it would be if the candidate were right. */
  hasSupport(search: Search, candidate: Candidate): boolean {
    return search.neighbours.slice(0, 2 * NEIGHBOURS).some((neighbour) => {
      const expected = expectedBox(neighbour, search, candidate);
      if (neighbour.best) return overlap(expected, neighbour.best.detail.box) > 0.3;
      return (this.#lookAt(neighbour, expected)?.fit.mean ?? 0) > FIT.likely;
    });
  }

  /** Accepts a candidate, and then each neighbour in turn that is found where it is expected. */
  spread(seed: Search, candidate: Candidate): void {
    this.#accept(seed, candidate);
    const queue = [seed];
    for (const search of queue) {
      for (const neighbour of search.neighbours) {
        if (neighbour.best) continue;
        const next = this.#lookAt(neighbour, expectedBox(neighbour, search, search.best!));
        // In the next line of a paragraph that wraps differently, some other word is there.
        const isInLine = gapY(search.box, neighbour.box) < 0;
        if (!next || next.fit.mean < (isInLine && neighbour.columns >= 10 ? FIT.likely : FIT.sure)) continue;
        this.#accept(neighbour, next);
        queue.push(neighbour);
      }
    }
  }

  /** Decides the words that no seed has reached, the best fits first. What fits nothing takes whatever is in its place. */
  settle(searches: Search[], doubtful: Doubt[]): void {
    for (const { search, first } of doubtful.sort((a, b) => b.merit - a.merit)) {
      if (search.best || first.fit.mean < FIT.likely) continue;
      const hasNews = !isFree(first) || search.neighbours.some(({ best }) => best);
      const candidate = hasNews ? this.findAnywhere(search)[0] : first;
      if (!candidate || candidate.fit.mean < FIT.likely) continue;
      // A short word is too easily mistaken to be taken from afar, or in place of a near miss where it is expected.
      const margin = (0.1 + this.#remotenessFrom(search)(candidate.detail)) / Math.sqrt(search.columns) * 0.6;
      const hasRival = search.tried.some((near) =>
        isFree(near) && near.fit.mean > FIT.likely && overlap(near.detail.box, candidate.detail.box) < 0.5
      );
      const isClear = !hasRival && candidate.fit.mean > FIT.likely + margin + 0.03;
      if (isClear || this.hasSupport(search, candidate)) this.spread(search, candidate);
    }

    const anchors = new BoxIndex(searches.filter(({ best }) => best));
    const options = searches.filter(({ best }) => !best).flatMap((search) => {
      const places = anchors.nearest(search.box, 2).map((anchor) => expectedBox(search, anchor, anchor.best!));
      if (places.every((place) => overlap(place, search.box) < 0.8)) places.push(search.box);
      const candidates = places.flatMap((place) => this.#lookAt(search, place, true) ?? []);
      // The same edges may be part of another kind of element in the prediction.
      const patch = this.#compare(search, describeDetail(this.#pred.edges, clipTo(this.#pred.edges, places[0])), []);
      if (patch.fit.mean > FIT.sure + 0.05) candidates.push({ ...patch, offers: this.#index.around(patch.detail.box) });
      return candidates.map((candidate) => ({ search, candidate }));
    });
    for (const { search, candidate } of options.sort((a, b) => b.candidate.fit.mean - a.candidate.fit.mean)) {
      if (!search.best && isFree(candidate)) this.#accept(search, candidate);
    }
  }

  /** Returns a measure from 0 to 1 of how far a detail lies from where a word is expected: by a matched neighbour, or in its own place. */
  #remotenessFrom({ detail: { ink }, neighbours }: Search): (other: Detail) => number {
    const anchor = neighbours.find(({ best }) => best);
    const x = anchor ? ink.x + anchor.best!.detail.ink.x - anchor.detail.ink.x : ink.x;
    const y = anchor ? ink.y + anchor.best!.detail.ink.y - anchor.detail.ink.y : ink.y;
    const stretchedY = anchor ? y : y * this.#frame.stretch;
    return ({ ink: other }) => {
      const distance = Math.abs(other.x - x) + Math.min(Math.abs(other.y - y), Math.abs(other.y - stretchedY));
      return distance / (distance + 0.3 * this.#frame.side);
    };
  }

  #accept(search: Search, candidate: Candidate): void {
    search.best = candidate;
    for (const offer of candidate.offers) offer.claims.push(candidate.detail.box);
  }

  #compare(search: Search, detail: Detail, offers: Offer[]): Candidate {
    const fit = compareShapes(
      shapeOf(this.#gt.edges, search.detail, search.columns),
      shapeOf(this.#pred.edges, detail, search.columns),
    );
    // Stretched to one grid, a short word can look like a long one.
    const penalty = 0.3 * Math.max(0, Math.abs(logAspect(detail) - logAspect(search.detail)) - 0.25);
    fit.mean -= penalty;
    fit.worst -= penalty;
    return { detail, offers, fit };
  }

  /** Returns the best free candidate at a place. The prediction may divide into words differently, so offers are joined and cut. */
  #lookAt(search: Search, place: Rect, isLastTry = false): Candidate | undefined {
    const height = heightOf(place), slack = 0.4 * height + 1;
    const offers = this.#index.around(place, isLastTry ? slack : 0).filter(({ box }) => {
      return heightOf(box) < 3 * height + 4 && (-gapY(box, place) > 0.4 * Math.min(height, heightOf(box)) || isLastTry);
    });
    if (offers.length === 0) return;
    const main = offers.reduce((a, b) => overlap(b.box, place) > overlap(a.box, place) ? b : a);
    let best: Candidate | undefined;
    const attempt = (box: Rect, parts: Offer[]) => {
      if (best && best.fit.mean > FIT.sure + 0.1 || widthOf(box) < 2 || heightOf(box) < 2) return;
      let candidate = search.tried.find(({ detail }) => overlap(detail.box, box) > 0.97);
      if (!candidate) {
        if (parts.reduce((sum, offer) => sum + claimedShare(offer, box), 0) >= 0.4) return;
        candidate = this.#compare(
          search,
          box === main.box ? main.detail : describeDetail(this.#pred.edges, box),
          parts,
        );
        search.tried.push(candidate);
      }
      if (isFree(candidate) && (!best || candidate.fit.mean > best.fit.mean)) best = candidate;
    };
    const hasWidth = (box: Rect) => ratio(widthOf(box) + 2, widthOf(place) + 2) > 0.75;
    if (hasWidth(main.box) || isLastTry && widthOf(main.box) < 2 * widthOf(place)) attempt(main.box, [main]);

    const inLine = offers.filter((offer) => {
      const isInside = -gapX(offer.box, place) > 0.5 * Math.min(widthOf(offer.box), widthOf(place));
      return offer === main ||
        isInside && (gapY(offer.box, main.box) < 0 || sharedArea(offer.box, place) > 0.7 * areaOf(offer.box));
    });
    const span = inLine.map(({ box }) => box).reduce(union);
    const isLong = widthOf(span) > widthOf(place) + slack / 2, isTall = heightOf(span) > 1.5 * height + 2;
    if (inLine.length > 1 && hasWidth(span) && !isTall) attempt(span, inLine);
    if (isLong || isTall) {
      // The word may begin or end where the span does, or lie in the middle of it.
      let left = clamp(place.left, span.left, Math.max(span.left, span.right - widthOf(place)));
      if (left - span.left < slack) left = span.left;
      else if (span.right - left - widthOf(place) < slack) left = span.right - widthOf(place);
      const rows = isTall ? place : span;
      attempt(
        clipTo(this.#pred.edges, {
          left,
          top: rows.top,
          right: Math.min(span.right, left + widthOf(place)),
          bottom: rows.bottom,
        }),
        inLine,
      );
    }
    return best;
  }
}

const logAspect = ({ ink }: Detail) => Math.log(ink.spreadX / ink.spreadY);

/** Returns where a word would be if it had moved and grown as its neighbour did. */
function expectedBox({ box }: Search, anchor: Search, { detail: counterpart }: Candidate): Rect {
  const from = anchor.detail.ink, to = counterpart.ink;
  const scaleY = to.spreadY / from.spreadY;
  const scaleX = anchor.columns >= 10 ? to.spreadX / from.spreadX : scaleY;
  // A word keeps its distance from the next in its line, in proportion. Across a wide gap, text that grows does not push.
  const reach = 3 * heightOf(anchor.box);
  const moved = (offset: number, limit: number, scale: number) => offset + (scale - 1) * clamp(offset, -limit, limit);
  const isInLine = gapY(box, anchor.box) < 0 && gapX(box, anchor.box) < reach;
  const left = to.x + moved(box.left - from.x, isInLine ? Infinity : widthOf(anchor.box) / 2, scaleX);
  const middle = to.y + moved(centreY(box) - from.y, reach, scaleY);
  const half = heightOf(box) * scaleY / 2;
  return { left, top: middle - half, right: left + widthOf(box) * scaleX, bottom: middle + half };
}

function judge({ detail, columns, best }: Search, gt: Elements, pred: Elements, usualFit: number): Match {
  if (!best) return absent("detail", detail);
  const { ink } = detail, { ink: other, box: at } = best.detail, { fit } = best;
  const isSame = ramp(fit.mean, FIT.unrelated, FIT.sure);
  // A wrong glyph fits much worse than the word's other glyphs do, or than the page's words if the word is short.
  const wordNoise = fit.glyphs < 1.5 ? 0 : (1 - fit.typical) * (fit.glyphs < 4 ? 0.25 : 1);
  const fontNoise = Math.max(0.7 * (1 - usualFit), wordNoise);
  // Small text also changes with where it falls between pixels, and a long word has more chances to.
  const tolerance = 0.02 + 0.4 / Math.min(heightOf(detail.box), heightOf(at)) + 0.008 * fit.glyphs + 2.5 * fontNoise;
  const hasWrongGlyph = ramp(1 - fit.worst, tolerance, tolerance + 0.05 + 2 * fontNoise);
  const shape = isSame * (1 - hasWrongGlyph) * raised(0.85, ramp(fit.mean, 0.7, 1));

  // Something that is not the same word must at least be of its kind: as busy, and with strokes that run alike.
  const density = ({ amount, contrast, spreadX, spreadY }: Detail["ink"]) =>
    amount / (contrast || 1) / spreadX / spreadY;
  const texture = sameTexture(shapeOf(gt.edges, detail, columns), shapeOf(pred.edges, best.detail, columns));
  const isOfKind = ramp(ratio(density(ink), density(other)), 0.35, 0.7) * ramp(texture, 0.6, 0.85) *
    ramp(ratio(ink.spreadY, other.spreadY), 0.35, 0.7);
  // Softness lowers the contrast and keeps the amount, and fading lowers both.
  const contrast = other.contrast / ink.contrast;
  const visible = clarity(Math.max(contrast, Math.sqrt(contrast * other.amount / ink.amount)));
  const growth = Math.log(other.spreadY / ink.spreadY) ** 2 + isSame * Math.log(other.spreadX / ink.spreadX) ** 2;
  return {
    kind: "detail",
    box: detail.box,
    weight: detail.weight,
    salience: detail.salience,
    at,
    presence: visible * raised(isOfKind, isSame),
    shape,
    layout: raised(0.3, 1 / (1 + 1.1 * growth)),
    colour: sameInk(findPen(gt.edges.image, detail.box), findPen(pred.edges.image, at)),
    moveX: other.x - ink.x,
    moveY: other.y - ink.y,
  };
}
