// Looks for each word, icon and curve of the ground truth in the prediction. A word that can be recognised anywhere on
// the page is a seed. From each seed the search spreads to the neighbours, which have usually moved with it.
import { clamp, type Rect } from "../../image/raster.ts";
import {
  areaOf,
  BoxIndex,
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
import { describeDetail, type Detail, type Elements, shapeOf } from "./elements.ts";
import { type Frame, ratio } from "./match.ts";
import { columnsFor, compareShapes, countDifferences, type Fit, signatureOf } from "./shape.ts";

/** A detail of the prediction, with the parts of it that have been matched. */
interface Offer {
  box: Rect;
  detail: Detail;
  aspect: number;
  /** It is computed on demand, as a close copy never needs most of them. */
  signature?: number[];
  claims: Rect[];
}

/** The search for a detail of the ground truth. */
export interface Search {
  box: Rect;
  detail: Detail;
  /** The width of the grid on which it is compared. */
  columns: number;
  neighbours: Search[];
  /** The candidates that have been compared at the places where it was expected. */
  tried: Candidate[];
  best?: Candidate;
}

/** One or more offers, or a part of one, as the counterpart of a search. */
interface Candidate {
  detail: Detail;
  offers: Offer[];
  fit: Fit;
}

/** The mean correlations of unrelated words, of a word that needs a neighbour's support, and of one that needs none. */
export const FIT = { unrelated: 0.58, likely: 0.7, sure: 0.8 };
const NEIGHBOURS = 4;
/** A word is compared in full with this many of the prediction's, which their signatures pick. */
const SHORTLIST = 3;
/** A word of fewer columns, which is about two letters, is too easily mistaken for another. */
const LONG_WORD = 10;

export class Searcher {
  readonly searches: Search[];
  /** In the order of their proportions. */
  readonly offers: Offer[];
  readonly #index: BoxIndex<Offer>;
  readonly #gt: Elements;
  readonly #pred: Elements;
  readonly #frame: Frame;

  constructor(gt: Elements, pred: Elements, frame: Frame) {
    this.#gt = gt;
    this.#pred = pred;
    this.#frame = frame;
    this.searches = startSearches(gt);
    this.offers = pred.details.map((detail): Offer => {
      return { box: detail.box, detail, aspect: logAspect(detail), signature: undefined, claims: [] };
    }).sort((a, b) => a.aspect - b.aspect);
    this.#index = new BoxIndex(this.offers);
  }

  /** Gives each search its best candidate, if it has any. */
  run(): void {
    const doubtful = [];
    // Long words go first, since they are the least likely to be mistaken or to occur twice.
    for (const search of this.searches.toSorted((a, b) => b.columns - a.columns)) {
      const [first, second] = search.best ? [] : this.#findAnywhere(search);
      if (!first || first.fit.mean < FIT.likely) continue;
      const isUnique = !second || second.fit.mean < first.fit.mean - 0.04;
      const merit = first.fit.mean + (isUnique ? 0.1 : 0) + 0.03 * Math.log(search.columns);
      if (search.columns >= LONG_WORD && isUnique && this.#hasSupport(search, first)) this.#spread(search, first);
      else doubtful.push({ search, first, merit });
    }
    for (const { search, first } of doubtful.sort((a, b) => b.merit - a.merit)) {
      if (!search.best) this.#reconsider(search, first);
    }
    this.#takeWhatIsInPlace();
  }

  /** Accepts a word that was too short or too common to be a seed, if nothing else is as likely by now. */
  #reconsider(search: Search, first: Candidate): void {
    const isOutdated = !isFree(first) || search.neighbours.some(({ best }) => best);
    const candidate = isOutdated ? this.#findAnywhere(search)[0] : first;
    if (!candidate || candidate.fit.mean < FIT.likely) return;
    // A short word is too easily mistaken to be taken from afar, or in place of a near miss where it is expected.
    const margin = 0.6 * (0.1 + this.#remotenessFrom(search)(candidate.detail)) / Math.sqrt(search.columns);
    const isElsewhere = ({ detail }: Candidate) => overlap(detail.box, candidate.detail.box) < 0.5;
    const hasRival = search.tried.some((near) => isFree(near) && near.fit.mean > FIT.likely && isElsewhere(near));
    const isClear = !hasRival && candidate.fit.mean > FIT.likely + margin + 0.03;
    if (isClear || this.#hasSupport(search, candidate)) this.#spread(search, candidate);
  }

  /** Gives the words that were found nowhere whatever is in their place, the best fits first. */
  #takeWhatIsInPlace(): void {
    const anchors = new BoxIndex(this.searches.filter(({ best }) => best));
    const options = this.searches.filter(({ best }) => !best).flatMap((search) => {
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

  /**
   * Returns the free offers that look most like a word, the best first. Of two that look the same, the nearer is
   * better.
   */
  #findAnywhere(search: Search): Candidate[] {
    const aspect = logAspect(search.detail);
    const signature = signatureOf(shapeOf(this.#gt.edges, search.detail, search.columns));
    const remoteness = this.#remotenessFrom(search);
    const shortlist: { offer: Offer; cost: number }[] = [];
    let limit = 40;
    for (const offer of this.offers) {
      if (offer.aspect >= aspect + 0.3) break;
      if (offer.aspect < aspect - 0.3 || offer.claims.length > 0) continue;
      offer.signature ??= signatureOf(shapeOf(this.#pred.edges, offer.detail, columnsFor(offer.detail.ink)));
      let cost = countDifferences(signature, offer.signature);
      if (cost >= limit || ratio(search.detail.ink.spreadY, offer.detail.ink.spreadY) < 0.35) continue;
      cost += 8 * remoteness(offer.detail) + 10 * Math.abs(offer.aspect - aspect);
      if (cost >= limit) continue;
      shortlist.push({ offer, cost });
      shortlist.sort((a, b) => a.cost - b.cost).splice(SHORTLIST);
      limit = shortlist[SHORTLIST - 1]?.cost ?? limit;
    }
    const candidates = shortlist.filter(({ cost }) => cost < shortlist[0].cost + 10)
      .map(({ offer }) => this.#compare(search, offer.detail, [offer]));
    // In its own place, the word may be joined to another or be in pieces.
    const inPlace = this.#lookAt(search, search.box);
    if (inPlace && candidates.every(({ detail }) => overlap(detail.box, inPlace.detail.box) <= 0.5)) {
      candidates.push(inPlace);
    }
    const merit = (candidate: Candidate) => candidate.fit.mean - 0.15 * remoteness(candidate.detail);
    return candidates.sort((a, b) => merit(b) - merit(a));
  }

  /** Whether a neighbour of a word is found where it would be if the candidate were right. */
  #hasSupport(search: Search, candidate: Candidate): boolean {
    return search.neighbours.slice(0, 2 * NEIGHBOURS).some((neighbour) => {
      const expected = expectedBox(neighbour, search, candidate);
      if (neighbour.best) return overlap(expected, neighbour.best.detail.box) > 0.3;
      return (this.#lookAt(neighbour, expected)?.fit.mean ?? 0) > FIT.likely;
    });
  }

  /** Accepts a candidate, and then each neighbour in turn that is found where it is expected. */
  #spread(seed: Search, candidate: Candidate): void {
    this.#accept(seed, candidate);
    const queue = [seed];
    for (const search of queue) {
      for (const neighbour of search.neighbours) {
        if (neighbour.best) continue;
        const next = this.#lookAt(neighbour, expectedBox(neighbour, search, search.best!));
        // In the next line of a paragraph that wraps differently, some other word is there.
        const isInLine = gapY(search.box, neighbour.box) < 0;
        if (!next || next.fit.mean < (isInLine && neighbour.columns >= LONG_WORD ? FIT.likely : FIT.sure)) continue;
        this.#accept(neighbour, next);
        queue.push(neighbour);
      }
    }
  }

  /**
   * Returns a measure, from 0 to 1, of how far a detail is from where a word is expected by a neighbour or its own
   * place.
   */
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

  /**
   * Returns the best free candidate at a place. The prediction may divide into words differently, so offers are joined
   * and cut.
   */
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
        if (claimedShare(parts, box) >= MAX_CLAIMED) return;
        const detail = box === main.box ? main.detail : describeDetail(this.#pred.edges, box);
        candidate = this.#compare(search, detail, parts);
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
      const { top, bottom } = isTall ? place : span;
      const right = Math.min(span.right, left + widthOf(place));
      attempt(clipTo(this.#pred.edges, { left, top, right, bottom }), inLine);
    }
    return best;
  }
}

function startSearches({ details, edges }: Elements): Search[] {
  const searches = details.filter(({ weight }) => weight > 0).map((detail): Search => {
    return { box: detail.box, detail, columns: columnsFor(detail.ink), neighbours: [], tried: [], best: undefined };
  });
  const index = new BoxIndex(searches);
  for (const search of searches) {
    // In a table, the next cell of the row may be much farther off than those of the column.
    const y = centreY(search.box);
    const row = index.around({ left: search.box.right + 1, top: y, right: edges.width, bottom: y + 1 });
    const nextInRow = row.sort((a, b) => a.box.left - b.box.left).slice(0, 1);
    for (const neighbour of [...index.nearest(search.box, NEIGHBOURS), ...nextInRow]) {
      if (!search.neighbours.includes(neighbour)) search.neighbours.push(neighbour);
      if (!neighbour.neighbours.includes(search)) neighbour.neighbours.push(search);
    }
  }
  return searches;
}

/** Returns the share of a box that other words of about its height have claimed of some offers. */
function claimedShare(offers: Offer[], box: Rect): number {
  let area = 0;
  for (const { claims } of offers) {
    for (const claim of claims) if (heightOf(claim) < 2 * heightOf(box)) area += sharedArea(claim, box);
  }
  return area / areaOf(box);
}

const MAX_CLAIMED = 0.4;
const isFree = ({ detail, offers }: Candidate) => claimedShare(offers, detail.box) < MAX_CLAIMED;
const logAspect = ({ ink }: Detail) => Math.log(ink.spreadX / ink.spreadY);

/** Returns where a word would be if it had moved and grown as its neighbour did. */
function expectedBox({ box }: Search, anchor: Search, { detail: counterpart }: Candidate): Rect {
  const from = anchor.detail.ink, to = counterpart.ink;
  const scaleY = to.spreadY / from.spreadY;
  const scaleX = anchor.columns >= LONG_WORD ? to.spreadX / from.spreadX : scaleY;
  // A word keeps its distance from the next in its line, in proportion. Across a wide gap, text that grows does not
  // push.
  const reach = 3 * heightOf(anchor.box);
  const moved = (offset: number, limit: number, scale: number) => offset + (scale - 1) * clamp(offset, -limit, limit);
  const isInLine = gapY(box, anchor.box) < 0 && gapX(box, anchor.box) < reach;
  const left = to.x + moved(box.left - from.x, isInLine ? Infinity : widthOf(anchor.box) / 2, scaleX);
  const middle = to.y + moved(centreY(box) - from.y, reach, scaleY);
  const half = heightOf(box) * scaleY / 2;
  return { left, top: middle - half, right: left + widthOf(box) * scaleX, bottom: middle + half };
}
