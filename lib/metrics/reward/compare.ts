// Version 1 of the reward. Its values never change, so a change to any constant in this folder is a new version.
import { clamp, type Raster, type Rect } from "../../image/raster.ts";
import { resizeBicubic } from "../../image/resize-bytes.ts";
import { sameBackground } from "./colour.ts";
import { type Elements, findElements, wordHeight } from "./elements.ts";
import { belonging, credit, type Match, type Scale } from "./match.ts";
import { matchDetails } from "./match-details.ts";
import { matchLines } from "./match-lines.ts";

const MAX_PIXELS = 4_000_000;
/** A ground truth is shrunk until its small text is this high, so that a screen's density makes no difference. */
const WORD_HEIGHT = 16;
const LEAST = { side: 200, factor: 1 / 3 };
/** The background counts as an element of about one letter, so that a blank ground truth can be copied too. */
const BLANK_WEIGHT = 4;
/** What is left when the whole background is wrong. */
const BACKGROUND_FLOOR = 0.6;

export function scaled(image: Raster, factor: number): Raster {
  const [width, height] = [image.width, image.height].map((side) => Math.max(1, Math.round(side * factor)));
  return width === image.width && height === image.height ? image : resizeBicubic(image, { width, height });
}

export function readTarget(original: Raster): Elements {
  const most = Math.min(1, Math.sqrt(MAX_PIXELS / (original.width * original.height)));
  const image = scaled(original, most), whole = findElements(image, image);
  const smallText = wordHeight(whole, 0.2) ?? Infinity;
  const factor = Math.max(WORD_HEIGHT / smallText, LEAST.side / Math.min(image.width, image.height), LEAST.factor);
  if (factor > 0.75) return whole;
  const small = scaled(original, most * factor);
  return findElements(small, small);
}

/** At the ground truth's width and in its own proportions, unless that would be many times the area. */
export function readCandidate(original: Raster, { edges: frame }: Elements): Elements {
  const room = Math.min(3 * frame.width * frame.height, 1.5 * MAX_PIXELS);
  const most = Math.sqrt(room / (original.width * original.height));
  return findElements(scaled(original, Math.min(frame.width / original.width, most)), frame);
}

/** An element of one image, and how well the other has it. */
export interface Judged extends Match {
  box: Rect;
  weight: number;
  isLine: boolean;
}

function judge(own: Elements, other: Elements, lengths: Omit<Scale, "stretch">): Judged[] {
  const scale = { ...lengths, stretch: other.edges.height / own.edges.height };
  return [
    ...matchDetails(own, other, scale).map((match, i) => ({
      ...match,
      box: own.details[i],
      weight: own.details[i].weight,
      isLine: false,
    })),
    ...matchLines(own, other, scale).map((match, i) => {
      const { x, y, weight } = own.lines[i];
      return { ...match, box: { left: x, top: y, right: x + 1, bottom: y + 1 }, weight, isLine: true };
    }),
  ];
}

export function weighed(elements: Judged[], value: (element: Judged) => number = () => 1): number {
  return elements.reduce((sum, element) => sum + element.weight * value(element), 0);
}

/** Each is from 0 to 1, and 1 is best. The reward is the product of the first five. */
export interface RewardFactors {
  /** How much of the ground truth is there, and how well. */
  content: number;
  /** The share of that which the code draws itself, and does not show as a picture. */
  authored: number;
  /** Falls as the prediction adds what the ground truth lacks. */
  clean: number;
  /** The colours of the large areas. It is never below 0.6. */
  background: number;
  aspect: number;
  /** These four explain `content`: the share of the elements for which something was found, and how alike those are. */
  found: number;
  shape: number;
  layout: number;
  colour: number;
}

/** @param picturedAmong picks the ground truth's elements that the prediction has only as a picture */
export function compareImages(
  gt: Elements,
  pred: Elements,
  picturedAmong: (wanted: Judged[]) => Set<Judged> = () => new Set(),
) {
  const { width, height } = gt.edges;
  const side = Math.min(Math.sqrt(width * height), 1.5 * width);
  const lengths = { side, noticed: Math.sqrt(side * clamp(wordHeight(gt, 0.5) ?? WORD_HEIGHT, 10, 20)) / 4 };
  const [wanted, shown] = [judge(gt, pred, lengths), judge(pred, gt, lengths)];
  const pictured = picturedAmong(wanted);
  const background = sameBackground(gt.edges.image, pred.edges.image);
  const all = weighed(wanted) + BLANK_WEIGHT;
  const earned = weighed(wanted, credit) + BLANK_WEIGHT * background;
  const present = weighed(wanted, ({ presence }) => presence);
  const mean = (name: "shape" | "layout" | "colour") =>
    present > 0 ? weighed(wanted, (one) => one.presence * one[name]) / present : Number(wanted.length === 0);
  const aspects = [gt, pred].map(({ edges }) => edges.width / edges.height);
  const factors: RewardFactors = {
    content: earned / all,
    authored: 1 - weighed([...pictured], credit) / earned,
    clean: all / (all + weighed(shown, (one) => 1 - belonging(one))),
    background: BACKGROUND_FLOOR + (1 - BACKGROUND_FLOOR) * background,
    aspect: Math.sqrt(Math.min(...aspects) / Math.max(...aspects)),
    found: wanted.length > 0 ? present / weighed(wanted) : 1,
    shape: mean("shape"),
    layout: mean("layout"),
    colour: mean("colour"),
  };
  const score = factors.content * factors.authored * factors.clean * factors.background * factors.aspect;
  return { score, factors, wanted, shown, pictured };
}
