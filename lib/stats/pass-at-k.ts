import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { clusterOf } from "./fields.ts";
import type { GateValue } from "./gates/gate.ts";
import type { Item, LoadedRun, Measure, System } from "./kind.ts";
import { estimateProportion, type Interval } from "./math/proportion.ts";
import { meanOverIds } from "./statistics.ts";

/** The chance that at least one of `k` replies to a prompt passes. */
export interface PassAtK {
  k: number;
  value: number;
  /** The 95% interval, over prompts. */
  ci: Interval;
  /** The number of prompts in the mean: those with at least `k` replies that passed or failed. */
  prompts: number;
}

interface PromptCounts {
  id: string;
  cluster: string;
  /** The number of replies that passed or failed. */
  n: number;
  passes: number;
}

/** Returns the functions of pass@k for one kind of run. `passed` returns null for a reply that ended in an error. */
export function definePassAtK<Reply extends Item>(passed: (reply: Reply) => boolean | null) {
  /** Returns pass@k for every k up to 10, then for 20, 50, 100 and so on, and for the largest possible k. */
  function passAtEachK(replies: readonly Reply[]): PassAtK[] {
    const prompts = countByPrompt(replies);
    const maxK = prompts.reduce((max, { n }) => Math.max(max, n), 0);
    const ks = Array.from({ length: maxK }, (_, i) => i + 1).filter((k) =>
      k <= 10 || k === maxK || /^[125]0+$/.test(`${k}`)
    );
    return ks.map((k) => meanOverPrompts(prompts, k)!);
  }

  /** Returns the largest k that keeps every prompt with several replies that passed or failed, or 1 if there is none. */
  function defaultK(replies: readonly Reply[]): number {
    const counts = countByPrompt(replies).map(({ n }) => n).filter((n) => n > 1);
    return counts.length > 0 ? counts.reduce((min, n) => Math.min(min, n)) : 1;
  }

  /** Returns pass@k, or null if no prompt has `k` replies that passed or failed. */
  function passAtK(replies: readonly Reply[], k: number): PassAtK | null {
    return meanOverPrompts(countByPrompt(replies), k);
  }

  /**
   * Returns, for each reply, the pass@k of its prompt. It is null for an error, and where the prompt has too few replies.
   * These values must be averaged by prompt, not by reply, because errors leave prompts with unequal numbers of replies.
   */
  function passAtKByReply(replies: readonly Reply[], k: number): (number | null)[] {
    const prompts = countByPrompt(replies).filter(({ n }) => n >= k);
    const chances = new Map(prompts.map((prompt) => [prompt.id, passChance(prompt, k)]));
    return replies.map((reply) => passed(reply) === null ? null : chances.get(reply.id) ?? null);
  }

  function countByPrompt(replies: readonly Reply[]): PromptCounts[] {
    const byPrompt = groupBy(replies.filter((reply) => passed(reply) !== null), ({ id }) => id);
    return [...byPrompt].map(([id, settled]) => ({
      id,
      cluster: clusterOf(settled[0]),
      n: settled.length,
      passes: settled.filter(passed).length,
    }));
  }

  function passAtKMeasure(systems: System<LoadedRun<string, Reply>>[], k: number): Measure {
    const tooSmall = systems.find(({ run }) => passAtK(run.items, k) === null);
    if (tooSmall) throw new ValidationError(`--metrics pass@${k}: ${tooSmall.name} has no prompt with ${k} replies`);
    return {
      name: `pass@${k}`,
      title: `pass@${k}`,
      better: "higher",
      span: 1,
      isShare: true,
      values: systems.map(({ run }) => passAtKByReply(run.items, k)),
      // All of a prompt's replies have the same value. Each prompt weighs 1, however many of its replies were errors.
      statistic: meanOverIds(({ values }) => values[0]),
      estimateOf(replies: readonly Reply[]) {
        const estimate = passAtK(replies, k);
        return estimate && { ...estimate, n: estimate.prompts };
      },
    };
  }

  /** Returns pass@k for a gate. The gate's items are prompts, not replies. */
  function passAtKValue(replies: readonly Reply[], k: number): GateValue {
    const chances = passAtKByReply(replies, k);
    const prompts = [...groupBy(replies.keys(), (place) => replies[place].id).values()];
    return {
      value: passAtK(replies, k)?.value ?? null,
      items: prompts.map(([first]) => ({ ...replies[first], repeat: 0 })),
      values: prompts.map((places) => places.map((place) => chances[place]).find((chance) => chance !== null) ?? null),
    };
  }

  return { passAtEachK, defaultK, passAtK, passAtKMeasure, passAtKValue };
}

/** Returns one prompt's pass@k by the unbiased estimator 1 - C(n - passes, k) / C(n, k) (Chen et al., 2021). */
function passChance({ n, passes }: PromptCounts, k: number): number {
  let allFail = 1;
  for (let i = 0; i < k && allFail > 0; i++) allFail *= (n - passes - i) / (n - i);
  return 1 - allFail;
}

/** In the interval, a prompt's n replies count as between one and n / k trials, by how much the prompts differ. */
function meanOverPrompts(allPrompts: PromptCounts[], k: number): PassAtK | null {
  const prompts = allPrompts.filter(({ n }) => n >= k);
  if (prompts.length === 0) return null;
  const sumOfChances = (group: PromptCounts[]) => group.reduce((sum, prompt) => sum + passChance(prompt, k), 0);
  const trialsPerPrompt = prompts.reduce((sum, { n }) => sum + n, 0) / prompts.length / k;
  const clusters = [...groupBy(prompts, ({ cluster }) => cluster).values()];
  const { ci } = estimateProportion(
    clusters.map((cluster) => trialsPerPrompt * sumOfChances(cluster)),
    clusters.map((cluster) => trialsPerPrompt * cluster.length),
  )!;
  return { k, value: sumOfChances(prompts) / prompts.length, ci, prompts: prompts.length };
}
