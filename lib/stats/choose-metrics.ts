import { ValidationError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { listNames } from "../base/text.ts";

export interface MetricOptions {
  /** Only these metrics, in this order, as names or comma-separated lists. Default: the kind's usual metrics. */
  metrics?: string | readonly string[];
}

const normalise = (word: string) => word.toLowerCase().replace(/[\s_-]/g, "");

/**
 * Picks the metrics that `--metrics` names, in its order, and throws a ValidationError for an unknown word. Case and
 * underscores are ignored, and `value` or `layout` selects `value.layout`. An `isRequired` metric is always added at
 * the end. One that `isFurther` is left out by default, and matches only by its full name or first part.
 *
 * @param expand turns a group or an alias into metric names
 */
export function chooseMetrics<M extends { name: string; isRequired?: boolean; isFurther?: boolean }>(
  offered: readonly M[],
  metrics: MetricOptions["metrics"],
  expand?: (word: string) => readonly string[] | undefined,
): M[] {
  if (metrics === undefined) return offered.filter(({ isFurther }) => !isFurther);
  const words = [metrics].flat().flatMap((list) => list.split(",")).map((word) => word.trim()).filter(Boolean);
  const names = offered.map(({ name }) => name);
  const listed = offered.filter(({ name, isFurther }) => !isFurther || !name.includes(".")).map(({ name }) => name);
  const choices = listed.length > 0 ? `Choose from ${listNames(listed, 30)}` : "They have no scores";
  if (words.length === 0) throw new ValidationError(`--metrics: the list is empty. ${choices}`);
  const chosen = words.flatMap((word) => {
    const expanded = expand?.(word);
    const tests: ((metric: M) => boolean)[] = [
      ({ name }) => name === word,
      ({ name }) => expanded?.includes(name) ?? normalise(name) === normalise(word),
      ({ name, isFurther }) => !isFurther && `.${normalise(name)}.`.includes(`.${normalise(word)}.`),
      ({ name }) => normalise(name).startsWith(`${normalise(word)}.`),
    ];
    const matches = tests.map((test) => offered.filter(test)).find(({ length }) => length > 0);
    if (matches) return matches;
    const problem = expanded ? `${word} was not computed.` : `there is no metric ${word}.${didYouMean(word, names)}`;
    throw new ValidationError(`--metrics: ${problem} ${choices}`);
  });
  return [...new Set([...chosen, ...offered.filter(({ isRequired }) => isRequired)])];
}
