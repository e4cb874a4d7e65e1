// Judges what the search has found for each word, icon and curve of the ground truth.
import { areaOf, BoxIndex, centreX, centreY, gapY, heightOf, sharedArea } from "./boxes.ts";
import { findPen, sameInk } from "./colour.ts";
import type { Ink } from "./edges.ts";
import { type Elements, shapeOf } from "./elements.ts";
import { absent, clarity, distortion, type Frame, type Match, type Matching, raised, ramp, ratio } from "./match.ts";
import { FIT, type Search, Searcher } from "./search.ts";
import { sameTexture } from "./shape.ts";

/** The most that a word loses by moving away from all its neighbours. */
const MAX_ISOLATION_LOSS = 0.35;
/** These join the fits of the words, so that a wrong number that stands alone does not set its own standard. */
const ASSUMED_FITS = [0.99, 0.99];

export function matchDetails(gt: Elements, pred: Elements, frame: Frame): Matching {
  const searcher = new Searcher(gt, pred, frame);
  searcher.run();
  // A glyph is judged against how well this prediction's words usually fit, which depends on its fonts.
  const fits = searcher.searches.flatMap(({ best }) => best && best.fit.mean > FIT.likely ? best.fit.worst : []);
  fits.push(...ASSUMED_FITS);
  const usualFit = fits.sort((a, b) => a - b)[Math.floor(0.6 * fits.length)];
  const matches = new Map(searcher.searches.map((search) => [search, judge(search, gt, pred, usualFit)]));

  const lines = findRunningText([...matches.values()]);
  const isRunning = new Set(lines.flat());
  for (const [{ neighbours }, match] of matches) {
    const present = neighbours.map((neighbour) => matches.get(neighbour)!).filter(({ at }) => at);
    const isolation = Math.min(...present.map((other) => distortion(match, other, frame)), present.length);
    const isOutOfOrder = present.some((other) => !isRunning.has(other) && haveChangedPlaces(match, other));
    // In running text, a word leaves its neighbours whenever a line wraps differently.
    const fault = isRunning.has(match) ? isolation / 2 : Math.max(isolation, 0.8 * Number(isOutOfOrder));
    match.layout *= 1 - MAX_ISOLATION_LOSS * fault;
  }
  // The words of a line share their mean sideways move, so that a word that wraps has not moved far.
  for (const line of lines) {
    const meanMove = line.reduce((sum, { moveX }) => sum + moveX, 0) / line.length;
    for (const word of line) word.moveX = meanMove;
  }
  const shown = searcher.offers.filter(({ detail }) => detail.weight > 0).map(({ box, detail, claims }) => {
    const claimed = claims.reduce((sum, claim) => sum + sharedArea(claim, box), 0) / areaOf(box);
    return { box, weight: detail.weight, salience: detail.salience, added: 1 - ramp(claimed, 0, 0.7) };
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

function judge({ detail, columns, best }: Search, gt: Elements, pred: Elements, usualFit: number): Match {
  if (!best) return absent("detail", detail);
  const { ink } = detail, { ink: other, box: at } = best.detail, { fit } = best;
  const sameness = ramp(fit.mean, FIT.unrelated, FIT.sure);
  // A wrong glyph fits much worse than the word's other glyphs do, or than the page's words if the word is short.
  const wordNoise = fit.glyphs < 1.5 ? 0 : (1 - fit.typical) * (fit.glyphs < 4 ? 0.25 : 1);
  const fontNoise = Math.max(0.8 * (1 - usualFit), wordNoise);
  // Small text also changes with where it falls between pixels, and a long word has more chances to.
  const tolerance = 0.02 + 0.4 / Math.min(heightOf(detail.box), heightOf(at)) + 0.008 * fit.glyphs + 2.5 * fontNoise;
  const wrongGlyph = ramp(1 - fit.worst, tolerance, tolerance + 0.05 + 2 * fontNoise);
  const shape = sameness * (1 - wrongGlyph) * (1 + fit.mean) / 2;

  // Something that is not the same word must at least be of its kind: as busy, and with strokes that run alike.
  const density = ({ amount, contrast, spreadX, spreadY }: Ink) => amount / (contrast || 1) / spreadX / spreadY;
  const texture = sameTexture(shapeOf(gt.edges, detail, columns), shapeOf(pred.edges, best.detail, columns));
  const kinship = ramp(ratio(density(ink), density(other)), 0.35, 0.7) * ramp(texture, 0.6, 0.85) *
    ramp(ratio(ink.spreadY, other.spreadY), 0.35, 0.7);
  // Softness lowers the contrast and keeps the amount, and fading lowers both.
  const contrast = other.contrast / ink.contrast;
  const visible = clarity(Math.max(contrast, Math.sqrt(contrast * other.amount / ink.amount)));
  const growth = Math.log(other.spreadY / ink.spreadY) ** 2 + sameness * Math.log(other.spreadX / ink.spreadX) ** 2;
  return {
    ...absent("detail", detail),
    at,
    presence: visible * raised(kinship, sameness),
    shape,
    layout: raised(0.3, 1 / (1 + 1.1 * growth)),
    colour: sameInk(findPen(gt.edges.image, detail.box), findPen(pred.edges.image, at)),
    moveX: other.x - ink.x,
    moveY: other.y - ink.y,
  };
}
