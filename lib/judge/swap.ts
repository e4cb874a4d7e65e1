import { ValidationError } from "../base/errors.ts";
import type { Value, ValueType } from "../stats/values.ts";
import { canonicalAnswer } from "./answers/canonical.ts";
import { type AnswerFormat, buildAnswer, fieldValues, type TypedAnswer } from "./answers/format.ts";
import type { Verdict } from "./parse-verdict.ts";

/** The answers that refer to the first and the second image. */
export type SwapLabels = readonly [first: string, second: string];

const POSITIONS: SwapLabels[] = [["a", "b"], ["1", "2"], ["first", "second"], ["left", "right"]];
/** Matches a position and the words that models put around it, such as `Image A` or `the second one.` */
const NOUN = "(?:image|option|design|screenshot|version|candidate|ui|one)";
const PHRASE = new RegExp(`^((?:the )?(?:${NOUN}[ _-]?)?\\(?)(\\w+)(\\)?(?: ${NOUN})?\\.?)$`, "i");

/** Puts a request's images, or their hashes, in the order sent. A swap exchanges the last two, and undoes itself. */
export function inSentOrder<T>(list: T[], swapped?: boolean): T[] {
  return swapped ? [...list.slice(0, -2), ...list.slice(-2).reverse()] : list;
}

/** Maps a verdict on swapped images back to the original order. An answer such as `tie` is left unchanged. */
export function unswap(verdict: Verdict, labels?: SwapLabels): Verdict {
  if (verdict.parse_mode === "none") return verdict;
  // `**A**` is counted as A, so it must also be mapped like A.
  const answer = opposite(verdict.answer.trim(), labels) ?? opposite(canonicalAnswer(verdict.answer), labels);
  if (answer === undefined) return verdict;
  const keepsType = typeof verdict.answer_value !== "string" && /^(\d+|true|false)$/.test(answer);
  const value = keepsType ? JSON.parse(answer) : answer;
  return { ...verdict, answer, answer_value: verdict.answer_value === null ? null : value };
}

/** Like {@link unswap}, for a typed answer. Numbers do not refer to an image, so they are left unchanged. */
export function unswapAnswer(answer: TypedAnswer, format: AnswerFormat, labels?: SwapLabels): TypedAnswer {
  const unswapped = fieldValues(format, answer).map((value, i): Value | null => {
    const { type } = format.fields[i];
    if (value === null || type.kind === "number") return value;
    const mapped = [value as string | string[]].flat().map((name) => oppositeOption(name, type, labels) ?? name);
    return type.kind === "choice" ? mapped[0] : type.options.filter((label) => mapped.includes(label));
  });
  return buildAnswer(format, unswapped);
}

/** Describes how `--swap` maps a format's answers. Throws a ValidationError if the two images could be confused. */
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
  if (labels) throw new ValidationError(`--swap-labels ${labels}: these are not two of the answer's choices`);
  return "--swap maps no answer back, since no choice is known to refer to an image. If two do, pass --swap-labels";
}

function oppositeOption(option: string, type: ValueType, labels?: SwapLabels): string | undefined {
  const target = opposite(option, labels)?.toLowerCase();
  return type.kind === "number" ? undefined : type.options.find((other) => other.toLowerCase() === target);
}

function opposite(answer: string, labels?: SwapLabels): string | undefined {
  if (labels) return otherLabel(labels, answer);
  const [, before, word = "", after] = PHRASE.exec(answer) ?? [];
  const mapped = POSITIONS.map((pair) => otherLabel(pair, word)).find(Boolean);
  return mapped && before + matchCase(word, mapped) + after;
}

function otherLabel(pair: SwapLabels, word: string): string | undefined {
  const index = pair.findIndex((label) => label.toLowerCase() === word.toLowerCase());
  return index < 0 ? undefined : pair[1 - index];
}

function matchCase(example: string, word: string): string {
  if (example === example.toLowerCase()) return word;
  return example === example.toUpperCase() ? word.toUpperCase() : word[0].toUpperCase() + word.slice(1);
}
