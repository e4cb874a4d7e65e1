import type { Raster } from "../../image/raster.ts";
import { defineMetric, type Features, type Pair } from "../metric.ts";
import { compareImages, readCandidate, readTarget, type RewardFactors } from "./compare.ts";
import { rewardFigure } from "./figure.ts";
import { picturedAmong } from "./pictured.ts";

export const REWARD_VERSION = 1;

/** Why a reward is what it is. */
export interface RewardParts extends RewardFactors {
  version: number;
}

/** For a prediction that is missing, or whose code gives no picture. */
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
  fieldsOfFailure: { reward_parts: NOTHING_SHOWN },
  compare: reward,
  fields: ({ parts }) => ({ reward_parts: parts }),
  figure: rewardFigure,
});

export type Rewarded = Awaited<ReturnType<typeof reward>>;

const targetOf = async (gt: Features) => readTarget(await gt.viewed());

/** The digits beyond these may differ between processors. */
const rounded = (value: number) => Number(value.toFixed(6));

async function reward({ gt, pred }: Pair) {
  const target = await gt.once(targetOf);
  if (pred.isStandIn) {
    return { score: 0, parts: NOTHING_SHOWN, sides: { gt: target.edges.image, pred: await pred.viewed() } };
  }
  const candidate = readCandidate(await pred.viewed(), target);
  const [truth, coded] = [await gt.coded(), await pred.coded()];
  const { score, factors, ...elements } = compareImages(
    target,
    candidate,
    coded && ((wanted) => picturedAmong(wanted, [candidate, coded], [target, truth])),
  );
  const parts = Object.fromEntries(Object.entries(factors).map(([name, value]) => [name, rounded(value)]));
  const sides: Record<"gt" | "pred", Raster> = { gt: target.edges.image, pred: candidate.edges.image };
  return { score: rounded(score), parts: { ...NOTHING_SHOWN, ...parts }, sides, elements };
}
