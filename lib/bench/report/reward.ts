// Shows the parts of the reward, for a whole run and for one sample.
import { groupBy } from "../../base/group-by.ts";
import type { RewardParts } from "../../metrics/reward/reward.ts";
import { estimateCells } from "../../report/charts.ts";
import { condition } from "../../report/filter.ts";
import { filterLink, tintClass } from "../../report/item-table.ts";
import { block, type Content, grid, markup } from "../../report/parts.ts";
import { fixed } from "../../stats/formats/numbers.ts";
import type { Item } from "../../stats/kind.ts";
import { estimateMean } from "../../stats/math/mean.ts";
import { hasCandidates } from "../../stats/per-id.ts";

/** The reward is the product of these. */
export const REWARD_FACTORS = ["content", "authored", "clean", "background", "aspect"] as const;
/** The parts of the `content` factor. */
export const CONTENT_PARTS = ["found", "shape", "layout", "colour"] as const;

type PartName = Exclude<keyof RewardParts, "version">;

const DESCRIPTIONS: Record<PartName, string> = {
  content: "How much of the ground truth is there, and how well",
  found: "The share of elements that have a match",
  shape: "Whether the matches are the same words and shapes",
  layout: "How close their positions and sizes are",
  colour: "How similar their colours are",
  authored: "The share that the code draws itself, without embedding an image",
  clean: "Lower when the prediction adds elements",
  background: "How similar the colours of the large areas are",
  aspect: "How similar the two aspect ratios are",
};

/** Returns the factor that lowers a reward the most, or null if every factor is 1. */
export function lowestFactor(parts: RewardParts): PartName | null {
  const [lowest] = REWARD_FACTORS.toSorted((a, b) => parts[a] - parts[b]);
  return parts[lowest] < 1 ? lowest : null;
}

/** Shows the mean of each part over the scored samples, and how often each factor is the lowest. */
export function rewardBlock(samples: readonly (Item & { parts: RewardParts })[]): Content {
  if (samples.length === 0) return null;
  const byLowest = groupBy(samples, ({ parts }) => lowestFactor(parts));
  const rows = (Object.keys(DESCRIPTIONS) as PartName[]).map((name) => {
    const isFactor = REWARD_FACTORS.some((factor) => factor === name);
    const count = byLowest.get(name)?.length ?? 0;
    return [
      isFactor ? markup`<b>${name}</b>` : `\u2003${name}`,
      markup`<small class="wrap">${DESCRIPTIONS[name]}</small>`,
      ...estimateCells(estimateMean(samples, ({ parts }) => parts[name], [0, 1])!, [0, 1], (value) => fixed(value, 3)),
      isFactor && count && filterLink(count, [condition("reward.lowest", name)]),
    ];
  });
  const lead = `The reward is the product of the five factors in bold. These are means over ${samples.length} scored ` +
    `samples${hasCandidates(samples) ? ", in which every id has the same weight" : ""}.`;
  return block("Reward", lead, grid(["Part", "Meaning", "", "Mean", "95% CI", "Samples where it is lowest"], rows, 3));
}

export function rewardDetails(parts: RewardParts): Content {
  const box = (name: PartName) =>
    markup`<div class="${tintClass(parts[name] - 1)}"><span>${name}</span><b>${fixed(parts[name], 3)}</b></div>`;
  return markup`<h5>The reward is the product of</h5><div class="scores">${REWARD_FACTORS.map(box)}</div>
    <h5>The parts of content</h5><div class="scores">${CONTENT_PARTS.map(box)}</div>`;
}
