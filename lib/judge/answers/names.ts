// What the words of a label, a JSON key, a tag or a heading say about the value that goes with it.
import type { ValueType } from "../../stats/values.ts";
import { fieldKey } from "./format.ts";

export interface Name {
  /**
   * `overall`: marked as overall or final. `plain`: such as `Score`. `total`: about the whole, but perhaps on another
   * scale. `qualified`: such as `Similarity score`, which is the verdict if it is alone. `part`: such as `Layout score`.
   */
  rank: "overall" | "plain" | "total" | "qualified" | "part";
  /** Such as `score` or `answer`. Empty for a bare `Overall`. */
  noun: string;
  /** The same for names that are one label, such as `Score` and `Revised score`. */
  key: string;
}

/** Tells what a name means for the value that is looked for; undefined if it is about something else. */
export type NameReader = (name: string) => Name | undefined;

export const DEFAULT_FIELDS = ["answer", "score", "rating", "verdict"];

const setOf = (words: string) => new Set(words.trim().split(/\s+/));

const NOUNS: Record<ValueType["kind"], Set<string>> = {
  number: new Set(DEFAULT_FIELDS),
  choice: new Set([...DEFAULT_FIELDS, "choice", "winner"]),
  labels: new Set([...DEFAULT_FIELDS, "label", "labels"]),
};
const FILLERS = setOf("the my our is so thus therefore hence revised updated corrected");
const OVERALL = setOf("overall final");
const TOTAL = setOf("total average mean");
const JUDGEMENTS = setOf("assessment evaluation judgement judgment decision result grade");
const QUALITIES = setOf("quality similarity fidelity match impression");
const NO_VERDICT = /^(?:confiden|certain|max|min$|minimum|initial|draft|previous|prelim|example|possible|passing)/;

/** The parts of a UI, and the criteria that one is usually judged by. */
const PARTS = setOf(`
  layout structure alignment spacing position positioning size sizing hierarchy color colour palette contrast
  text typography font content style styling completeness consistency readability legibility responsiveness
  icon imagery graphic button header footer nav navbar navigation hero sidebar menu background chart logo
  criterion aspect dimension category part section component element item`);
/** Words that head a passage about the whole, or about whatever the heading above it is about. */
const GENERAL = setOf(`
  analysis evaluation assessment review comparison judgement judgment result response output data json
  reasoning reason rationale explanation justification feedback comment note observation finding
  evidence issue problem strength weakness pro con suggestion difference confidence thought
  answer score scoring rating verdict decision grade choice winner label rubric criteria here and of a`);
/** Keys whose object holds the whole of a reply. */
const WRAPPERS = setOf(`
  result response output data json evaluation assessment review judgement judgment verdict decision answer
  score scoring rating rubric criteria`);
const CLOSING = setOf("summary conclusion");

const REMARKS = setOf("i me let hmm hm but so no ok okay well then now maybe perhaps again however initially");

export function wordsOf(name: string): string[] {
  return name.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

const isIn = (set: Set<string>, word: string) => set.has(word) || word.endsWith("s") && set.has(word.slice(0, -1));

export const isPartWord = (word: string) => isIn(PARTS, word);
export const isGeneralWord = (word: string) => isIn(GENERAL, word) || FILLERS.has(word);
export const isWrapperWord = (word: string) => isIn(WRAPPERS, word) || OVERALL.has(word);
export const isOverallWord = (word: string) => OVERALL.has(word);
export const isClosingWord = (word: string) => isIn(CLOSING, word);

/** Whether a few words are the model talking, as in `Hmm` or `Let me think again`, and so name nothing. */
export function isRemark(words: readonly string[]): boolean {
  return REMARKS.has(words[0]) || words.some((word) => word === "i" || word === "again");
}

/** Reads the usual names of a verdict of this kind. */
export function verdictNames(kind: ValueType["kind"]): NameReader {
  return (name) => {
    const words = wordsOf(name).filter((word) => !FILLERS.has(word));
    if (words.length === 0 || words.length > 5 || words.some((word) => NO_VERDICT.test(word))) return undefined;
    const [isOverall, isTotal] = [words.some(isOverallWord), words.some((word) => TOTAL.has(word))];
    const rest = words.filter((word) => !OVERALL.has(word) && !TOTAL.has(word));
    const noun = NOUNS[kind].has(rest.at(-1) ?? "") ? rest.pop()! : "";
    const named = (rank: Name["rank"]): Name => ({ rank, noun, key: words.join(" ") });
    if (rest.length === 0) return isOverall ? named("overall") : noun ? named(isTotal ? "total" : "plain") : undefined;
    const isScore = noun === "score" || noun === "rating";
    if (rest.some(isPartWord)) return isScore || isOverall ? named("part") : undefined;
    if (isOverall && rest.every((word) => JUDGEMENTS.has(word))) return named("overall");
    if (isOverall && !noun) return QUALITIES.has(rest.at(-1)!) ? named("total") : undefined;
    if (!isScore || rest.length > 2) return undefined;
    return named(isOverall || isTotal ? "total" : "qualified");
  };
}

/** Reads the names of one field, such as `Layout`, `Layout score` and `Final layout score`. */
export function fieldNames(field: string): NameReader {
  const key = fieldKey(field);
  const ranks = new Map<string, Name["rank"]>();
  for (const after of ["", "score", "rating"]) {
    for (const before of ["", "revised", "updated", "corrected"]) ranks.set(before + key + after, "plain");
    for (const before of OVERALL) ranks.set(before + key + after, "overall");
  }
  return (name) => {
    const rank = ranks.get(fieldKey(name));
    return rank && { rank, noun: "answer", key };
  };
}
