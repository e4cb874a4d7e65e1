import { ValidationError } from "../base/errors.ts";
import type { Value, ValueType } from "../stats/values.ts";
import { canonicalAnswer } from "./answers/canonical.ts";
import { type AnswerFormat, answerOf, fieldValues, type TypedAnswer } from "./answers/format.ts";
import type { Verdict } from "./parse-verdict.ts";

/** The answers that name the first image and the second. */
export type SwapLabels = readonly [first: string, second: string];

const POSITIONS: SwapLabels[] = [["a", "b"], ["1", "2"], ["first", "second"], ["left", "right"]];
/** A position with the words that models put around it, such as `Image A` or `the second one.` */
const NOUN = "(?:image|option|design|screenshot|version|candidate|ui|one)";
const PHRASE = new RegExp(`^((?:the )?(?:${NOUN}[ _-]?)?\\(?)(\\w+)(\\)?(?: ${NOUN})?\\.?)$`, "i");

/** A request's images, or their hashes, as a call has them: a swap exchanges the last two. It is its own inverse. */
export function inSentOrder<T>(list: T[], swapped?: boolean): T[] {
  return swapped ? [...list.slice(0, -2), ...list.slice(-2).reverse()] : list;
}

/** The verdict on reversed images as it would read in their own order. An answer that names neither, as a tie, stays. */
export function unswap(verdict: Verdict, labels?: SwapLabels): Verdict {
  if (verdict.parse_mode === "none") return verdict;
  // `**A**` counts as A, so it is mapped as A is.
  const answer = opposite(verdict.answer.trim(), labels) ?? opposite(canonicalAnswer(verdict.answer), labels);
  if (answer === undefined) return verdict;
  const { answer_value: value } = verdict;
  const keepsType = typeof value !== "string" && /^(\d+|true|false)$/.test(answer);
  return { ...verdict, answer, answer_value: value === null ? null : keepsType ? JSON.parse(answer) : answer };
}

/** The same for a typed answer. A number names no image, and stays. */
export function unswapAnswer(answer: TypedAnswer, format: AnswerFormat, labels?: SwapLabels): TypedAnswer {
  const unswapped = fieldValues(format, answer).map((value, i): Value | null => {
    const { type } = format.fields[i];
    if (value === null || type.kind === "number") return value;
    const mapped = [value as string | string[]].flat().map((one) => oppositeOption(one, type, labels) ?? one);
    return type.kind === "choice" ? mapped[0] : type.options.filter((label) => mapped.includes(label));
  });
  return answerOf(format, unswapped);
}

/**
 * Says what `--swap` will do to a format's answers. Throws a ValidationError if answers about the two images could be
 * mixed up.
 */
export function describeSwap({ fields }: AnswerFormat, labels?: SwapLabels): string {
  const names = fields.flatMap(({ name }) => name ? [name.toLowerCase().split(/[ _-]/)] : []);
  const mirrored = (words: string[]) => words.map((word) => opposite(word, labels)?.toLowerCase() ?? word).join();
  const sided = names.find((words) => names.some((other) => other !== words && other.join() === mirrored(words)));
  if (sided) {
    throw new ValidationError(
      `--swap: the rubric's field ${sided.join("_")} seems to be about one of the two images, and fields are not ` +
        "mapped back. Judge each image by itself, or rename the field if it is not",
    );
  }
  const pairs = fields.flatMap(({ type }) =>
    type.kind === "number" ? [] : type.options.flatMap((option, i) => {
      const other = oppositeOption(option, type, labels);
      return other !== undefined && type.options.indexOf(other) > i ? `${option} and ${other}` : [];
    })
  );
  if (pairs.length > 0) return `--swap maps ${[...new Set(pairs)].join(", ")} back`;
  if (labels) throw new ValidationError(`--swap-labels ${labels}: the answer has no such two choices`);
  return "--swap maps no answer back, as none is known to name an image. If two do, pass --swap-labels";
}

function oppositeOption(option: string, type: ValueType, labels?: SwapLabels): string | undefined {
  const wanted = opposite(option, labels)?.toLowerCase();
  return type.kind === "number" ? undefined : type.options.find((other) => other.toLowerCase() === wanted);
}

function opposite(answer: string, labels?: SwapLabels): string | undefined {
  if (labels) return other(labels, answer);
  const [, before, word = "", after] = PHRASE.exec(answer) ?? [];
  const mapped = POSITIONS.map((pair) => other(pair, word)).find(Boolean);
  return mapped && before + inCaseOf(word, mapped) + after;
}

function other(pair: SwapLabels, word: string): string | undefined {
  const index = pair.findIndex((label) => label.toLowerCase() === word.toLowerCase());
  return index < 0 ? undefined : pair[1 - index];
}

function inCaseOf(example: string, word: string): string {
  if (example === example.toLowerCase()) return word;
  return example === example.toUpperCase() ? word.toUpperCase() : word[0].toUpperCase() + word.slice(1);
}
