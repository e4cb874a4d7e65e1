// Classifies a verdict by the words just before it. The patterns are English only.
import { isClosingWord, isPartWord, isWrapperWord, splitWords } from "./words.ts";

/** Matches words with which a model changes its mind. */
export const REVISION =
  /\b(?:wait|actually|reflection|reconsider\w*|second (?:thoughts?|look|glance)|correction|revis\w+|re-?(?:evaluat|check|examin|assess)\w*|look(?:ing)? again|closer (?:look|inspection)|oops|scratch that|my mistake|i meant?)\b/;

const EXAMPLE =
  /(?:\be\.g\.|\bfor (?:example|instance)|\bexamples?(?: \w+)?|\bsuch as|(?<!looks? |would |'d )\blike(?: this| so)?|\b(?:format|template|schema) (?:is|was))[\s:,*_"'`(]*$/;
const FORMAT = /\b(?:format|template|schema|form|asked|instruct\w+)\b/;
const UI_WORD =
  "widget|page|screen|screenshot|image|ui|text|card|label|button|badge|caption|footer|header|title|code|it";
const SHOWS = "reads|says|shows|displays|contains|states|showing|reading|saying|labell?ed";
const QUOTES = new RegExp(String.raw`\b(?:${UI_WORD})\b[^.]{0,40}\b(?:${SHOWS})(?: (?:the|this) \w+)?[\s:*_"'\x60(]*$`);
const DESCRIBES = new RegExp(String.raw`\b(?:${SHOWS}|has|link|text)\b[^,;]{0,24}$`);
const JUDGES = /\b(?:scor|rat(?:e|ing)|giv|deserv|verdict|answer|better|so\b)/;
const FINAL = /\b(?:overall|final) (?:score|rating|answer|verdict)(?: is| of| would be)?[\s:*_"'`$]*$/;

/**
 * `example`: the verdict only illustrates the format. `quote`: it is text from the screenshot. `unsure`: it may be an
 * example, a quote or the real verdict. `final`: it is introduced as the final verdict.
 */
export type Cue = "example" | "quote" | "unsure" | "final";

/** Classifies a candidate by the text just `before` and `after` it. Returns undefined if there is no cue. */
export function findCue(before: string, after: string): Cue | undefined {
  // A line that ends in a colon introduces the next line, even across a code fence.
  const lead = before.replace(/(?<=:)[*_]*(?:\s|```\w*|>)+$/, " ");
  const sentence = lastSentence(lead);
  if (EXAMPLE.test(sentence)) return "example";
  if (QUOTES.test(sentence)) return "quote";
  const isMidSentence = /^["'`]? (?:in|on|at|as|near|next|under|above|below|inside|beside)\b/.test(after);
  if (isMidSentence && DESCRIBES.test(sentence) && !JUDGES.test(sentence)) return "quote";
  const paragraph = lead.split(/\n\s*\n/).at(-1)!;
  const isUnderQuote = paragraph.split("\n").some((line) => line.trimEnd().endsWith(":") && QUOTES.test(line));
  if (isUnderQuote || FORMAT.test(sentence)) return "unsure";
  return FINAL.test(sentence) ? "final" : undefined;
}

const PAGE_CONTENT =
  /\b(?:missing|absent|omitted|transcri\w+|ocr|(?:visible|extracted) text|(?:text|content)s? (?:\w+ )?(?:in|on|from) the)\b/;

/**
 * Finds a line ending in a colon that introduces a candidate's paragraph, in the text `before` the candidate's line.
 * The topic is `page` if that line announces the page's content. Lines that announce a verdict are ignored.
 */
export function findIntroduction(before: string): { topic: "page" | "other"; isJustAbove: boolean } | undefined {
  const lines = before.replace(/(?<=:)([*_ ]*\n)\n(?=\s*[-*•] )/g, "$1").split(/\n\s*\n/).at(-1)!.trimEnd().split("\n");
  const at = lines.findLastIndex((line) => /:[*_ ]*$/.test(line));
  if (at < 0) return undefined;
  const sentence = lastSentence(lines[at]);
  const last = splitWords(sentence).at(-1) ?? "";
  if (isWrapperWord(last) || isClosingWord(last)) return undefined;
  const isPage = PAGE_CONTENT.test(sentence) && !JUDGES.test(sentence);
  return { topic: isPage ? "page" : "other", isJustAbove: at === lines.length - 1 };
}

/** Whether the sentence before a marker is about one part, or about what a different UI would score. */
export function isAboutSomethingElse(before: string): boolean {
  const sentence = lastSentence(before);
  if (/\b(?:but|so|therefore)\b/.test(sentence)) return false;
  return /\b(?:if|perfect|otherwise)\b|(?<!\bi )\b(?:would|could)\b/.test(sentence) ||
    splitWords(sentence).some(isPartWord);
}

function lastSentence(text: string): string {
  return text.split(/\n|(?<!\be\.g)[.!?][*_]* /).at(-1)!;
}
