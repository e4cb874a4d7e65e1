// Finds the section of a reply in which each candidate stands.
import type { Candidate } from "./candidate.ts";
import { REVISION } from "./cues.ts";
import { LIST_MARK } from "./labelled-lines.ts";
import { isClosingWord, isGeneralWord, isOverallWord, isPartWord, isRemark, wordsOf } from "./names.ts";

export interface Heading {
  name: string;
  /** `part` names a known part or criterion. `other` may name one, or be a title or a remark. */
  kind: "part" | "other" | "general" | "closing" | "overall";
  /** From 1 to 6 for Markdown's headings; then {@link BOLD}, {@link PLAIN} and {@link INLINE}. */
  level: number;
  /** Where its name ends, and where its line does. */
  end: number;
  lineEnd: number;
}

export const BOLD = 7;
/** A short line by itself. */
const PLAIN = 8;
/** A label with text after it, as in `Layout: the grid is off.` */
export const INLINE = 9;

/** Where a candidate stands. */
export interface Position {
  /** The innermost heading over it that may be a part's. */
  section?: Heading;
  /** A heading such as `Conclusion` or `Overall` over it, inside that section if there is one. */
  closing?: Heading;
  /** How many headings that may be parts' come before it. */
  headingsBefore: number;
  lineStart: number;
  /** How many lines that open or close a fenced block come before it. */
  fencesBefore: number;
  isInList: boolean;
  /** Whether it is in a block quote, or in a fenced block of another language than JSON. */
  isInQuote: boolean;
}

const FENCE = /^\s*(?:```|~~~)\s*(\w*)\s*$/;
const LIST_ITEM = /^\s*(?:[-*•+] |\d+[.)] |\|)/;
const VERB = /^(?:is|are|was|were|looks?|seems?|has|have|gets?|i|it|matches)$/;
const MAX_HEADING_CHARS = 120;

/** The position of each candidate, and all the headings that may be parts'. */
export function locate(
  prose: string,
  candidates: readonly Candidate[],
): { positions: Position[]; headings: Heading[] } {
  const positions: Position[] = [];
  const headings: Heading[] = [];
  let open: Heading[] = [];
  let language: string | undefined;
  let beforeFence = { open, headings: 0, positions: 0 };
  let [lineStart, fencesBefore] = [0, 0];
  for (const line of prose.split("\n")) {
    const lineEnd = lineStart + line.length;
    const fence = FENCE.exec(line.slice(0, MAX_HEADING_CHARS));
    if (fence && language === undefined) {
      beforeFence = { open, headings: headings.length, positions: positions.length };
    } else if (fence) {
      // A heading inside a fenced block ends with it. If the block holds no candidate, it was code or quoted text.
      open = beforeFence.open;
      if (positions.length === beforeFence.positions) headings.length = beforeFence.headings;
    }
    if (fence) language = language === undefined ? fence[1] : undefined;
    if (fence) fencesBefore++;
    const next = candidates.at(positions.length);
    const first = next && next.start <= lineEnd ? next : undefined;
    const isValue = lineStart < (candidates[positions.length - 1]?.end ?? 0);
    const heading = fence || isValue ? undefined : headingOf(line, lineStart, first);
    // Lines such as `Reasoning:` occur inside every section, and end none.
    if (heading && (heading.kind !== "general" || heading.level < BOLD)) {
      open = [...open.filter(({ level }) => level < heading.level), heading];
      if (heading.kind === "part" || heading.kind === "other") headings.push(heading);
    }
    if (first) {
      const inner = open.findLastIndex(({ kind }) => kind === "part" || kind === "other");
      // `Sidebar: …` inside `### Layout` is still about the layout.
      const section = open.findLast(({ kind, level }) => kind === "part" && level < INLINE) ?? open[inner];
      const position: Position = {
        section: open[inner]?.kind === "part" && open[inner].lineEnd === lineEnd ? open[inner] : section,
        closing: open.slice(inner + 1).findLast(({ kind }) => kind !== "general"),
        headingsBefore: headings.length,
        fencesBefore,
        lineStart,
        isInList: LIST_ITEM.test(line),
        isInQuote: /^\s*>/.test(line) || !["", "json", undefined].includes(language),
      };
      while (candidates[positions.length]?.start <= lineEnd) positions.push(position);
      // A label with its score on the same line is done with.
      if (heading?.level === INLINE) open.pop();
    }
    lineStart = lineEnd + 1;
  }
  return { positions, headings };
}

function headingOf(line: string, lineStart: number, candidate?: Candidate): Heading | undefined {
  const lead = line.slice(0, Math.min(MAX_HEADING_CHARS, candidate ? candidate.start - lineStart : Infinity));
  const colon = lead.search(/[:：]/);
  const written = colon < 0 ? lead : lead.slice(0, colon);
  const name = written.replace(/[*_`]/g, " ").replace(LIST_MARK, "").replace(/\(.*/, "").trim();
  const words = wordsOf(name);
  if (!/\p{L}/u.test(name) || name.startsWith("<")) return undefined;
  const after = line.slice(written.length + (colon < 0 ? 0 : 1));
  const hashes = /^\s*(#{1,6}) /.exec(lead)?.[1].length;
  const isAlone = !/[^\s*_]/.test(after);
  const level = hashes ?? (!isAlone ? INLINE : /^[\s\d.)-]*(?:\*\*|__)/.test(lead) ? BOLD : PLAIN);
  const kind = kindOf(words, name);
  if (!hashes) {
    const isQuestion = isAlone && name.endsWith("?");
    if (!isQuestion && (words.length > 5 || /[.!,;]$|[.!] /.test(name))) return undefined;
    // `Layout: 4` has its score, and `I would say [[4]]` is a sentence.
    if (level === INLINE && (colon < 0 ? kind !== "part" : /^[\s*_]*\d/.test(after) && !candidate)) return undefined;
  }
  return { name, kind, level, end: lineStart + written.length, lineEnd: lineStart + line.length };
}

function kindOf(words: string[], name: string): Heading["kind"] {
  if (words.some(isPartWord) && !words.some((word) => VERB.test(word))) {
    // `Evaluation of the layout of the page` is a title.
    return words.length > 4 ? "other" : "part";
  }
  if (words.length <= 3 && words.some(isOverallWord)) return "overall";
  if (words.length <= 3 && words.some(isClosingWord)) return "closing";
  return REVISION.test(name) || isRemark(words) && !name.endsWith("?") || words.every(isGeneralWord)
    ? "general"
    : "other";
}
