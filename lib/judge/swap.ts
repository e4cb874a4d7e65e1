import type { Verdict } from "./parse-verdict.ts";

/** The answers that name the first image and the second. */
export type SwapLabels = readonly [first: string, second: string];

const POSITIONS: SwapLabels[] = [["a", "b"], ["1", "2"], ["first", "second"], ["left", "right"]];
/** A position with the words that models put around it, such as `Image A` or `the second one.` */
const NOUN = "(?:image|option|design|screenshot|version|candidate|ui|one)";
const PHRASE = new RegExp(`^((?:the )?(?:${NOUN}[ _-]?)?\\(?)(\\w+)(\\)?(?: ${NOUN})?\\.?)$`, "i");

/** The verdict on reversed images as it would read in their own order. An answer that names neither, as a tie, stays. */
export function unswap(verdict: Verdict, labels?: SwapLabels): Verdict {
  const answer = verdict.parse_mode === "none" ? undefined : opposite(verdict.answer.trim(), labels);
  if (answer === undefined) return verdict;
  const { answer_value: value } = verdict;
  const keepsType = typeof value !== "string" && /^(\d+|true|false)$/.test(answer);
  return { ...verdict, answer, answer_value: value === null ? null : keepsType ? JSON.parse(answer) : answer };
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
