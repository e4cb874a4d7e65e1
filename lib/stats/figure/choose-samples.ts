import { ValidationError } from "../../base/errors.ts";
import { counted, nameSome } from "../../base/text.ts";
import { compareIds } from "../../run/identity.ts";
import type { Leaderboard } from "../compare/leaderboard.ts";
import { candidateId } from "../kind.ts";
import { mean } from "../math/describe.ts";
import { seededRandom } from "../math/random.ts";

export interface SampleOptions {
  /** These samples, in this order: ids or comma lists of them. An id's further candidates are `ID#2` and so on. */
  ids?: readonly string[];
  /** How many of the best, of the worst and of those drawn at random. Default: four at random, if nothing is asked for. */
  best?: number;
  worst?: number;
  random?: number;
  seed?: number;
  /** The run whose scores choose the best and the worst. Default: the mean over the runs. */
  rankBy?: string;
}

export interface Chosen {
  id: string;
  /** Why it was taken, unless it was asked for by its id. */
  reason?: "best" | "worst" | "random";
  /** Its place among each system's items, if it has one. */
  places: (number | undefined)[];
}

const MAX_SAMPLES = 50;
const DEFAULT_SAMPLES = 4;

/**
 * The samples of a figure: the named ones, then the best and the worst by the first measure, then a random draw, none of
 * them twice. All but the named are first candidates that every run has. Ties go by id.
 */
export function chooseSamples(standings: Leaderboard, options: SampleOptions): Chosen[] {
  const { ids = [], best = 0, worst = 0, seed, rankBy } = options;
  const { systems, measures: [measure] } = standings;
  const places = systems.map(({ run }) => new Map(run.items.map((item, place) => [candidateId(item), place])));
  const isKnown = (id: string) => places.some((own) => own.has(id));
  const named = new Set(ids.flatMap((list) => isKnown(list) ? list : list.split(",").map((id) => id.trim())));
  const shared = systems[0].run.items.filter((item) => !item.repeat && places.every((own) => own.has(item.id)))
    .map(({ id }) => id).sort(compareIds);
  const random = options.random ?? (named.size + best + worst > 0 ? 0 : Math.min(DEFAULT_SAMPLES, shared.length || 1));

  const unknown = [...named].filter((id) => !isKnown(id)).map((id) => id || '""');
  if (unknown.length > 0) {
    const examples = nameSome([...places[0].keys()], 3);
    throw new ValidationError(`--ids: no run has ${nameSome(unknown)}. They have ids such as ${examples}`);
  }
  if (named.size + best + worst + random > MAX_SAMPLES) {
    throw new ValidationError(`a figure holds at most ${MAX_SAMPLES} samples. For more, use \`uieval stats report\``);
  }
  if (seed !== undefined && random === 0) throw new ValidationError("--seed needs --random");
  if (rankBy !== undefined && best + worst === 0) throw new ValidationError("--rank-by needs --best or --worst");
  const rankers = [...systems.keys()].filter((s) => systems[s].name === (rankBy ?? systems[s].name));
  if (rankers.length === 0) {
    throw new ValidationError(`--rank-by ${rankBy}: expected one of ${nameSome(systems.map(({ name }) => name))}`);
  }

  const chosen = new Map<string, Chosen["reason"]>([...named].map((id) => [id, undefined]));
  const take = (reason: Chosen["reason"], count: number, candidates: () => string[]) => {
    const left = count > 0 ? candidates().filter((id) => !chosen.has(id)) : [];
    if (left.length < count) {
      const which = reason === "random" ? "" : ` with a value of ${measure.name}`;
      throw new ValidationError(
        `--${reason} ${count}: the runs share only ${
          counted(left.length, chosen.size > 0 ? "more sample" : "sample")
        }${which}`,
      );
    }
    for (const id of left.slice(0, count)) chosen.set(id, reason);
  };
  const scoreOf = (id: string) => mean(rankers.map((s) => measure.values[s][places[s].get(id)!] ?? NaN));
  const ranked = (sign: number) => () =>
    shared.map((id) => ({ id, key: sign * scoreOf(id) })).filter(({ key }) => !Number.isNaN(key))
      .sort((a, b) => a.key - b.key).map(({ id }) => id);
  const direction = measure.better === "lower" ? 1 : -1;
  take("best", best, ranked(direction));
  take("worst", worst, ranked(-direction));
  take("random", random, () => shuffled(shared, seed ?? 0));
  return [...chosen].map(([id, reason]) => ({ id, reason, places: places.map((own) => own.get(id)) }));
}

/** A larger draw starts with the smaller one. */
function shuffled(ids: readonly string[], seed: number): string[] {
  const random = seededRandom(seed);
  return ids.map((id) => ({ id, key: random() })).sort((a, b) => a.key - b.key).map(({ id }) => id);
}
