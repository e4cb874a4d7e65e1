// The English words by which the reply reader recognises parts of a UI, summaries and remarks.

export const wordSet = (words: string) => new Set(words.trim().split(/\s+/));

export const FILLERS = wordSet("the my our is so thus therefore hence revised updated corrected");
export const OVERALL = wordSet("overall final");
/** The parts of a UI, and the usual criteria for judging a UI. */
const PARTS = wordSet(`
  layout structure alignment spacing position positioning size sizing hierarchy color colour palette contrast
  text typography font content style styling completeness consistency readability legibility responsiveness
  icon imagery graphic button header footer nav navbar navigation hero sidebar menu background chart logo
  criterion aspect dimension category part section component element item`);
/** Heading words that do not change the subject of the enclosing section. */
const GENERAL = wordSet(`
  analysis evaluation assessment review comparison judgement judgment result response output data json
  reasoning reason rationale explanation justification feedback comment note observation finding
  evidence issue problem strength weakness pro con suggestion difference confidence thought
  answer score scoring rating verdict decision grade choice winner label rubric criteria here and of a`);
/** JSON keys whose object wraps the whole reply. */
const WRAPPERS = wordSet(`
  result response output data json evaluation assessment review judgement judgment verdict decision answer
  score scoring rating rubric criteria`);
const CLOSING = wordSet("summary conclusion");
const REMARKS = wordSet("i me let hmm hm but so no ok okay well then now maybe perhaps again however initially");

export function splitWords(name: string): string[] {
  return name.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

const isIn = (set: Set<string>, word: string) => set.has(word) || word.endsWith("s") && set.has(word.slice(0, -1));

export const isPartWord = (word: string) => isIn(PARTS, word);
export const isGeneralWord = (word: string) => isIn(GENERAL, word) || FILLERS.has(word);
export const isWrapperWord = (word: string) => isIn(WRAPPERS, word) || OVERALL.has(word);
export const isOverallWord = (word: string) => OVERALL.has(word);
export const isClosingWord = (word: string) => isIn(CLOSING, word);

/** Whether the words are a remark, such as `Hmm` or `Let me think again`, and not the name of a section or label. */
export function isRemark(words: readonly string[]): boolean {
  return REMARKS.has(words[0]) || words.some((word) => word === "i" || word === "again");
}
