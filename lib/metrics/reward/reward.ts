import { Buffer } from "node:buffer";
import type { Raster } from "../../image/raster.ts";
import { defineMetric, type Features, type Pair } from "../metric.ts";
import { compareImages, type Comparison, readCandidate, readTarget, type RewardFactors } from "./compare.ts";
import type { Elements } from "./elements.ts";
import { rewardFigure } from "./figure.ts";
import { findPictured, Pictures } from "./pictured.ts";

export const REWARD_VERSION = 2;

/** The factors that explain a reward, and the version of the reward that gave them. */
export interface RewardParts extends RewardFactors {
  version: number;
}

/** The parts for a prediction that is missing, or whose code gives no image. */
export const NOTHING_SHOWN: RewardParts = {
  version: REWARD_VERSION,
  content: 0,
  authored: 1,
  clean: 1,
  background: 1,
  aspect: 1,
  found: 0,
  shape: 0,
  layout: 0,
  colour: 0,
};

export const REWARD = defineMetric({
  name: "reward",
  paperTitle: "Reward",
  group: "Reward",
  shortNames: [`reward-v${REWARD_VERSION}`],
  standsAlone: true,
  best: 1,
  unrounded: true,
  readsArtwork: true,
  version: REWARD_VERSION,
  changedIn: { reference: "0.4.0", corrected: "0.4.0" },
  fieldsOfFailure: { reward_parts: NOTHING_SHOWN },
  compare: computeReward,
  fields: ({ parts }) => ({ reward_parts: parts }),
  figure: rewardFigure,
});

export interface Rewarded {
  score: number;
  parts: RewardParts;
  /** The two images, at the size at which they were compared. */
  sides: Record<"gt" | "pred", Raster>;
  /** Absent if the prediction has no image. */
  comparison?: Comparison;
}

/** A trainer sends the candidates for one ground truth one after another, so the last one's elements are kept. */
let lastTarget: { image: Raster; elements: Elements } | undefined;

async function findTarget(gt: Features): Promise<Elements> {
  const image = await gt.viewed();
  if (lastTarget?.image.width !== image.width || Buffer.compare(lastTarget.image.data, image.data) !== 0) {
    lastTarget = { image, elements: readTarget(image) };
  }
  return lastTarget.elements;
}

/** The digits beyond these may differ between processors. */
const rounded = (value: number) => Number(value.toFixed(6));

async function computeReward({ gt, pred }: Pair): Promise<Rewarded> {
  const target = await gt.once(findTarget);
  if (pred.isPlaceholder) {
    return { score: 0, parts: NOTHING_SHOWN, sides: { gt: target.edges.image, pred: await pred.viewed() } };
  }
  const candidate = readCandidate(await pred.viewed(), target);
  const predCode = await pred.coded();
  const gtCode = predCode && await gt.coded();
  const comparison = compareImages(
    target,
    candidate,
    predCode &&
      ((matches) =>
        findPictured(matches, new Pictures(candidate, predCode), target, gtCode && new Pictures(target, gtCode))),
  );
  const factors = Object.entries(comparison.factors).map(([name, value]) => [name, rounded(value)]);
  return {
    score: rounded(comparison.score),
    parts: { ...NOTHING_SHOWN, ...Object.fromEntries(factors) },
    sides: { gt: target.edges.image, pred: candidate.edges.image },
    comparison,
  };
}
