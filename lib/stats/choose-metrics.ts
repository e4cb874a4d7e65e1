import { ValidationError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { nameSome } from "../base/text.ts";

export interface MetricOptions {
  /** Only these, in this order: names or comma lists of them. Default: those that the kind of run is usually judged by. */
  metrics?: string | readonly string[];
}

const plain = (word: string) => word.toLowerCase().replace(/[\s_-]/g, "");

/**
 * Those of `offered` that `--metrics` names, in its order; all of them without it. Case and underscores don't matter,
 * and a part of a dotted name stands for all that have it: `value` or `layout` for `value.layout`. One that
 * `isRequired` is kept at the end, and one that `isFurther` is chosen only by its name or its first part. Throws a ValidationError for a word that names none.
 *
 * @param expand the names that a word such as a group or an alias stands for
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
  const choices = listed.length > 0 ? `Choose from ${nameSome(listed, 30)}` : "They have no scores";
  if (words.length === 0) throw new ValidationError(`--metrics: the list is empty. ${choices}`);
  const chosen = words.flatMap((word) => {
    const meant = expand?.(word);
    const tests: ((metric: M) => boolean)[] = [
      ({ name }) => name === word,
      ({ name }) => meant?.includes(name) ?? plain(name) === plain(word),
      ({ name, isFurther }) => !isFurther && `.${plain(name)}.`.includes(`.${plain(word)}.`),
      ({ name }) => plain(name).startsWith(`${plain(word)}.`),
    ];
    const found = tests.map((test) => offered.filter(test)).find(({ length }) => length > 0);
    if (found) return found;
    const problem = meant ? `${word} was not computed.` : `there is no metric ${word}.${didYouMean(word, names)}`;
    throw new ValidationError(`--metrics: ${problem} ${choices}`);
  });
  return [...new Set([...chosen, ...offered.filter(({ isRequired }) => isRequired)])];
}
