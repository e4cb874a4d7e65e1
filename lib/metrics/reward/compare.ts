// Version 2 of the reward. Its values never change, so a change to any constant in this folder makes a new version.
import type { Raster } from "../../image/raster.ts";
import { resizeBicubic } from "../../image/resize-bytes.ts";
import { sameBackground } from "./colour.ts";
import { type Elements, findElements, textHeight } from "./elements.ts";
import {
  type Element,
  judgePlaces,
  type Match,
  raised,
  ramp,
  type Shown,
  weigh,
  worth,
  worthInPlace,
} from "./match.ts";
import { matchBlocks } from "./match-blocks.ts";
import { matchDetails } from "./match-details.ts";

const MAX_PIXELS = 4_000_000;
/** A ground truth is shrunk until its small text is this high, so that a screen's density makes no difference. */
const TEXT_HEIGHT = 15;
const MIN_SIDE = 200;
const MIN_FACTOR = 1 / 3;
/** The background counts as an element the size of a dot, so that a blank ground truth can be copied too. */
const BLANK_WEIGHT = 2;
/** What is left when the whole background is wrong. */
const BACKGROUND_FLOOR = 0.6;
/**
 * The first thing that is plainly wrong costs more than its share of the page, as it does with a person. This is the
 * most that it can cost on top of that share, and the weight at which it costs half of that.
 */
const FIRST_FAULT = { cost: 0.14, weight: 20 };

export function scaled(image: Raster, factor: number): Raster {
  const [width, height] = [image.width, image.height].map((side) => Math.max(1, Math.round(side * factor)));
  return width === image.width && height === image.height ? image : resizeBicubic(image, { width, height });
}

/** Finds the elements of a ground truth, at the size at which it is compared. */
export function readTarget(original: Raster): Elements {
  const limit = Math.min(1, Math.sqrt(MAX_PIXELS / (original.width * original.height)));
  const image = scaled(original, limit);
  const elements = findElements(image, image);
  const smallText = textHeight(elements, 0.2) ?? Infinity;
  const factor = Math.max(TEXT_HEIGHT / smallText, MIN_SIDE / Math.min(image.width, image.height), MIN_FACTOR);
  if (factor > 0.75) return elements;
  const small = scaled(original, limit * factor);
  return findElements(small, small);
}

/** Finds the elements of a prediction at the ground truth's width, or smaller if that would be many times the area. */
export function readCandidate(original: Raster, { edges: frame }: Elements): Elements {
  const maxPixels = Math.min(3 * frame.width * frame.height, 1.5 * MAX_PIXELS);
  const limit = Math.sqrt(maxPixels / (original.width * original.height));
  return findElements(scaled(original, Math.min(frame.width / original.width, limit)), frame);
}

/** Adds up faults by their squares, so that one that is plain to see outweighs many slight ones. */
function severity<Item extends Element>(items: Item[], fault: (item: Item) => number): number {
  const notice = ({ weight, salience }: Item) => Math.min(weight * salience, 3 * FIRST_FAULT.weight);
  return items.reduce((sum, item) => sum + (notice(item) * fault(item)) ** 2, 0);
}

/** Each is from 0 to 1, and 1 is best. The reward is the product of the first five. */
export interface RewardFactors {
  /** How much of the ground truth is there, and how well. */
  content: number;
  /** The share of that which the code draws itself, and does not show as a picture. */
  authored: number;
  /** Falls as the prediction adds what the ground truth lacks. */
  clean: number;
  /** How alike the colours of the large areas are. It is never below 0.6. */
  background: number;
  /** How alike the proportions of the two images are. */
  aspect: number;
  /** These four explain `content`: the share of the elements for which something was found, and how alike those are. */
  found: number;
  shape: number;
  layout: number;
  colour: number;
}

export interface Comparison {
  score: number;
  factors: RewardFactors;
  /** The ground truth's elements. */
  matches: Match[];
  /** The matches that the prediction has only as a picture. */
  pictured: Set<Match>;
  /** The prediction's elements. */
  shown: Shown[];
}

export function compareImages(
  gt: Elements,
  pred: Elements,
  findPictured?: (matches: Match[]) => Set<Match>,
): Comparison {
  const { width, height } = gt.edges;
  const frame = { side: Math.min(Math.sqrt(width * height), width), stretch: pred.edges.height / height };
  const { matches, shown } = matchBlocks(gt, pred, matchDetails(gt, pred, frame), frame);
  judgePlaces(matches, frame);
  // Blocks without their text could be those of any design.
  const details = matches.filter(({ kind }) => kind === "detail");
  const textFound = 1 - weigh(details, ({ presence }) => 1 - presence) / (weigh(details) + BLANK_WEIGHT);
  for (const match of matches) if (match.kind === "block") match.presence *= raised(0.4, ramp(textFound, -0.1, 0.5));
  const pictured = findPictured?.(matches) ?? new Set();

  const background = sameBackground(gt.edges.image, pred.edges.image);
  const total = weigh(matches) + BLANK_WEIGHT;
  const earned = weigh(matches, worth) + BLANK_WEIGHT * background;
  const added = weigh(shown, (element) => element.added);
  const fault = (match: Match) => 1 - ramp(worthInPlace(match), 0.45, 0.8) * ramp(match.layout, 0.55, 0.82);
  const faulty = severity(matches, fault);
  const afterFaults = (severity: number) => 1 - FIRST_FAULT.cost * severity / (severity + FIRST_FAULT.weight ** 2);
  const present = weigh(matches, ({ presence }) => presence);
  const mean = (name: "shape" | "layout" | "colour") =>
    present > 0 ? weigh(matches, (match) => match.presence * match[name]) / present : Number(matches.length === 0);
  const factors: RewardFactors = {
    content: earned / total * afterFaults(faulty),
    authored: 1 - weigh([...pictured], worth) / earned,
    // What is added counts as a first fault only as far as nothing else is one.
    clean: total / (total + added) * afterFaults(faulty + severity(shown, ({ added }) => added)) / afterFaults(faulty),
    background: BACKGROUND_FLOOR + (1 - BACKGROUND_FLOOR) * background,
    aspect: 1 / (1 + 0.8 * Math.log(frame.stretch * width / pred.edges.width) ** 2),
    found: matches.length > 0 ? present / weigh(matches) : 1,
    shape: mean("shape"),
    layout: mean("layout"),
    colour: mean("colour"),
  };
  const score = factors.content * factors.authored * factors.clean * factors.background * factors.aspect;
  return { score, factors, matches, pictured, shown };
}
