import { groupBy } from "../../base/group-by.ts";
import { clusterOf } from "../../stats/fields.ts";
import type { Item } from "../../stats/kind.ts";
import { type Interval, proportionOf } from "../../stats/math/proportion.ts";
import { type Ending, passed } from "../record.ts";

type Reply = Item & Ending;

/** The chance that at least one of `k` replies to a prompt passes. */
export interface PassAtK {
  k: number;
  value: number;
  /** The 95% interval, over prompts. */
  ci: Interval;
  /** How many prompts it is the mean of: those with at least `k` replies that passed or failed. */
  prompts: number;
}

/** For every k up to 10, then 20, 50, 100 and so on, and the most replies that a prompt has. */
export function passAtEachK(replies: readonly Reply[]): PassAtK[] {
  const prompts = countByPrompt(replies);
  const most = prompts.reduce((most, { n }) => Math.max(most, n), 0);
  const ks = Array.from({ length: most }, (_, i) => i + 1).filter((k) =>
    k <= 10 || k === most || /^[125]0+$/.test(`${k}`)
  );
  return ks.map((k) => estimate(prompts, k)!);
}

/** Null if no prompt has `k` replies. */
export function passAtK(replies: readonly Reply[], k: number): PassAtK | null {
  return estimate(countByPrompt(replies), k);
}

/** For each reply, its prompt's estimate; null for one that has no part in any. */
export function passAtKByReply(replies: readonly Reply[], k: number): (number | null)[] {
  const chances = new Map(countByPrompt(replies).filter(({ n }) => n >= k).map((one) => [one.id, chanceOf(one, k)]));
  return replies.map((reply) => passed(reply) === null ? null : chances.get(reply.id) ?? null);
}

interface Counts {
  id: string;
  cluster: string;
  n: number;
  passes: number;
}

function countByPrompt(replies: readonly Reply[]): Counts[] {
  return [...groupBy(replies.filter((reply) => passed(reply) !== null), ({ id }) => id).values()].map((own) => ({
    id: own[0].id,
    cluster: clusterOf(own[0]),
    n: own.length,
    passes: own.filter(passed).length,
  }));
}

/** The unbiased estimate, 1 - C(n - passes, k) / C(n, k) (Chen et al., 2021). */
function chanceOf({ n, passes }: Counts, k: number): number {
  let allFail = 1;
  for (let i = 0; i < k && allFail > 0; i++) allFail *= (n - passes - i) / (n - i);
  return 1 - allFail;
}

/**
 * The mean over prompts. For the interval, a
 * prompt's n replies are worth between one trial and n / k of them, by how much the prompts differ.
 */
function estimate(all: Counts[], k: number): PassAtK | null {
  const prompts = all.filter(({ n }) => n >= k);
  if (prompts.length === 0) return null;
  const sum = (own: Counts[], valueOf: (prompt: Counts) => number) => own.reduce((sum, one) => sum + valueOf(one), 0);
  const worth = sum(prompts, ({ n }) => n) / prompts.length / k;
  const clusters = [...groupBy(prompts, ({ cluster }) => cluster).values()];
  const { ci } = proportionOf(
    clusters.map((own) => worth * sum(own, (prompt) => chanceOf(prompt, k))),
    clusters.map((own) => worth * own.length),
  )!;
  return { k, value: sum(prompts, (prompt) => chanceOf(prompt, k)) / prompts.length, ci, prompts: prompts.length };
}
