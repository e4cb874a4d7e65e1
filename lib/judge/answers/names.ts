// Works out from a label, JSON key or tag whether the value next to it is the verdict.
import type { ValueType } from "../../stats/values.ts";
import { fieldKey } from "./format.ts";
import { FILLERS, isOverallWord, isPartWord, OVERALL, splitWords, wordSet } from "./words.ts";

export interface Name {
  /**
   * `overall`: marked as overall or final. `plain`: such as `Score`. `total`: about the whole, but perhaps on another
   * scale. `qualified`: such as `Similarity score`, which is the verdict only if alone. `part`: such as `Layout score`.
   */
  rank: "overall" | "plain" | "total" | "qualified" | "part";
  /** The name's last word if it is one such as `score` or `answer`. Empty for `Overall` alone. */
  noun: string;
  /** Equal for names that mean the same label, such as `Score` and `Revised score`. */
  key: string;
}

/** Interprets a name. Returns undefined if the name is unrelated to the value being looked for. */
export type NameReader = (name: string) => Name | undefined;

export const DEFAULT_FIELDS = ["answer", "score", "rating", "verdict"];

const NOUNS: Record<ValueType["kind"], Set<string>> = {
  number: new Set(DEFAULT_FIELDS),
  choice: new Set([...DEFAULT_FIELDS, "choice", "winner"]),
  labels: new Set([...DEFAULT_FIELDS, "label", "labels"]),
};
const TOTAL = wordSet("total average mean");
const JUDGEMENTS = wordSet("assessment evaluation judgement judgment decision result grade");
const QUALITIES = wordSet("quality similarity fidelity match impression");
const NO_VERDICT = /^(?:confiden|certain|max|min$|minimum|initial|draft|previous|prelim|example|possible|passing)/;

/** Returns a reader for the usual names of a verdict, such as `Score`, `Final answer` and `Layout score`. */
export function verdictNames(kind: ValueType["kind"]): NameReader {
  return (name) => {
    const words = splitWords(name).filter((word) => !FILLERS.has(word));
    if (words.length === 0 || words.length > 5 || words.some((word) => NO_VERDICT.test(word))) return undefined;
    const isOverall = words.some(isOverallWord);
    const isTotal = words.some((word) => TOTAL.has(word));
    const rest = words.filter((word) => !OVERALL.has(word) && !TOTAL.has(word));
    const noun = NOUNS[kind].has(rest.at(-1) ?? "") ? rest.pop()! : "";
    const named = (rank: Name["rank"]): Name => ({ rank, noun, key: words.join(" ") });
    if (rest.length === 0 && isOverall) return named("overall");
    if (rest.length === 0) return noun ? named(isTotal ? "total" : "plain") : undefined;
    const isScore = noun === "score" || noun === "rating";
    if (rest.some(isPartWord)) return isScore || isOverall ? named("part") : undefined;
    if (isOverall && rest.every((word) => JUDGEMENTS.has(word))) return named("overall");
    if (isOverall && !noun) return QUALITIES.has(rest.at(-1)!) ? named("total") : undefined;
    if (!isScore || rest.length > 2) return undefined;
    return named(isOverall || isTotal ? "total" : "qualified");
  };
}

/** Returns a reader for the names of one field, such as `Layout`, `Layout score` and `Final layout score`. */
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

const MAXIMUM =
  /^(?:(?:score|rating|scale) )?(?:max(?:imum)?(?: possible)?(?: (?:score|rating|points|value))?|out ?of)$/;
const SCALE = /^(?:(?:score|rating) )?scale$|^(?:score|rating) range$/;
const TOP = /^[\s*_"[]*(\d+ ?(?:-|–|to|\.\.|,) ?)?(\d+(?:\.\d+)?)(?![\d.]*[a-z%°])/;

/** Whether a JSON member or labelled line, such as `"max_score": 10` or `Scale: 1-10`, contradicts the type's scale. */
export function statesOtherScale(name: string, given: unknown, type: ValueType): boolean {
  if (type.kind !== "number" || !/max|out|scale|range/i.test(name)) return false;
  const words = splitWords(name).join(" ");
  const isMaximum = MAXIMUM.test(words);
  if (!isMaximum && !SCALE.test(words)) return false;
  const { max } = (given ?? {}) as { max?: unknown };
  const stated = max ?? given;
  const [, bottom, top] = TOP.exec(typeof stated === "string" ? stated : JSON.stringify(stated)) ?? [];
  if (top === undefined) return false;
  // `Scale: 3` may be the score of a criterion with that name.
  return isMaximum || bottom !== undefined || max !== undefined ? Number(top) !== type.max : Number(top) > type.max;
}
