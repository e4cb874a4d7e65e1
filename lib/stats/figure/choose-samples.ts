import { ValidationError } from "../../base/errors.ts";
import { counted, listNames } from "../../base/text.ts";
import { compareIds } from "../../run/identity.ts";
import type { Leaderboard } from "../compare/leaderboard.ts";
import { candidateId, type System } from "../kind.ts";
import { mean } from "../math/describe.ts";
import { seededRandom } from "../math/random.ts";

export interface SampleOptions {
  /** The samples to show, in order, as ids or comma-separated lists. Later candidates are `ID#2` and so on. */
  ids?: readonly string[];
  /** How many of the best, worst and random samples to show. With no choice at all, four random samples are shown. */
  best?: number;
  worst?: number;
  random?: number;
  seed?: number;
  /** The run whose scores pick the best and the worst. Default: the mean over the runs. */
  rankBy?: string;
}

export interface ChosenSample {
  id: string;
  /** Why the sample was chosen. Absent if it was named. */
  reason?: "best" | "worst" | "random";
  /** The sample's index in each system's items, or undefined where a system lacks it. */
  places: (number | undefined)[];
}

const MAX_SAMPLES = 50;
const DEFAULT_SAMPLES = 4;

/**
 * Chooses samples without repeats: the named ones, the best and worst by the first measure, then random ones.
 * Unless named, a sample is a first candidate that every run has. Ties are broken by id.
 */
export function chooseSamples(board: Leaderboard, options: SampleOptions): ChosenSample[] {
  const { ids = [], best = 0, worst = 0, seed, rankBy } = options;
  const { systems, measures: [measure] } = board;
  const places = systems.map(({ run }) => new Map(run.items.map((item, i) => [candidateId(item), i])));
  const isKnown = (id: string) => places.some((indexById) => indexById.has(id));
  const named = new Set(ids.flatMap((list) => isKnown(list) ? list : list.split(",").map((id) => id.trim())));
  const shared = systems[0].run.items.filter((item) =>
    !item.repeat && places.every((indexById) => indexById.has(item.id))
  )
    .map(({ id }) => id).sort(compareIds);
  const random = options.random ?? (named.size + best + worst > 0 ? 0 : Math.min(DEFAULT_SAMPLES, shared.length || 1));

  const unknown = [...named].filter((id) => !isKnown(id)).map((id) => id || '""');
  if (unknown.length > 0) {
    const examples = listNames([...places[0].keys()], 3);
    throw new ValidationError(`--ids: no run has ${listNames(unknown)}. They have ids such as ${examples}`);
  }
  if (named.size + best + worst + random > MAX_SAMPLES) {
    throw new ValidationError(`a figure holds at most ${MAX_SAMPLES} samples. For more, use \`uieval stats report\``);
  }
  if (seed !== undefined && random === 0) throw new ValidationError("--seed needs --random");
  if (rankBy !== undefined && best + worst === 0) throw new ValidationError("--rank-by needs --best or --worst");
  const isRanker = ({ name, run }: System) => rankBy === undefined || rankBy === name || rankBy === run.name;
  const rankers = [...systems.keys()].filter((s) => isRanker(systems[s]));
  if (rankers.length === 0) {
    throw new ValidationError(`--rank-by ${rankBy}: expected one of ${listNames(systems.map(({ name }) => name))}`);
  }

  const chosen = new Map<string, ChosenSample["reason"]>([...named].map((id) => [id, undefined]));
  const take = (reason: ChosenSample["reason"], count: number, candidates: () => string[]) => {
    const remaining = count > 0 ? candidates().filter((id) => !chosen.has(id)) : [];
    if (remaining.length < count) {
      const samples = counted(remaining.length, chosen.size > 0 ? "more sample" : "sample");
      const condition = reason === "random" ? "" : ` with a value of ${measure.name}`;
      throw new ValidationError(`--${reason} ${count}: the runs share only ${samples}${condition}`);
    }
    for (const id of remaining.slice(0, count)) chosen.set(id, reason);
  };
  const scoreOf = (id: string) => mean(rankers.map((s) => measure.values[s][places[s].get(id)!] ?? NaN));
  const ranked = (sign: number) => () =>
    shared.map((id) => ({ id, key: sign * scoreOf(id) })).filter(({ key }) => !Number.isNaN(key))
      .sort((a, b) => a.key - b.key).map(({ id }) => id);
  const direction = measure.better === "lower" ? 1 : -1;
  take("best", best, ranked(direction));
  take("worst", worst, ranked(-direction));
  take("random", random, () => shuffled(shared, seed ?? 0));
  return [...chosen].map(([id, reason]) => ({ id, reason, places: places.map((indexById) => indexById.get(id)) }));
}

/** Shuffles ids repeatably, so that a larger draw begins with the smaller one. */
function shuffled(ids: readonly string[], seed: number): string[] {
  const random = seededRandom(seed);
  return ids.map((id) => ({ id, key: random() })).sort((a, b) => a.key - b.key).map(({ id }) => id);
}
