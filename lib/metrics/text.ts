import type { Word } from "../ocr/word.ts";
import type { Profile } from "./table.ts";

export const MIN_CONFIDENCE = 0.5;

/** The results that both text metrics count. */
export function trusted(words: Word[]): Word[] {
  return words.filter(([, , confidence]) => confidence >= MIN_CONFIDENCE);
}

/** `TextJaccard`: the overlap of the two sets of words, case kept. */
export function compareText(gt: Word[], pred: Word[], profile: Profile) {
  const [a, b] = [vocabulary(gt), vocabulary(pred)];
  const shared = [...a].filter((word) => b.has(word));
  const onlyGt = [...a].filter((word) => !b.has(word));
  const onlyPred = [...b].filter((word) => !a.has(word));
  const union = a.size + onlyPred.length;
  const score = union === 0 && profile === "corrected" ? 100 : 100 * (shared.length / (union + 1e-6));
  return { gt, pred, shared, onlyGt, onlyPred, union, score };
}

function vocabulary(words: Word[]): Set<string> {
  return new Set(trusted(words).flatMap(([, text]) => text.match(/\S+/g) ?? []));
}
