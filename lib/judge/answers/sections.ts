// Finds the headings in a reply, and the section that contains each candidate.
import type { Candidate } from "./candidate.ts";
import { REVISION } from "./cues.ts";
import { LIST_MARK } from "./labelled-lines.ts";
import { isClosingWord, isGeneralWord, isOverallWord, isPartWord, isRemark, splitWords } from "./words.ts";

export interface Heading {
  name: string;
  /** `part` names a known part or criterion. `other` may be an unknown part, a title or a remark. */
  kind: "part" | "other" | "general" | "closing" | "overall";
  /** From 1 to 6 for Markdown's headings; then {@link BOLD}, {@link PLAIN} and {@link INLINE}. */
  level: number;
  /** The offsets at which the heading's name and its line end. */
  end: number;
  lineEnd: number;
}

export const BOLD = 7;
/** The level of a short line that is neither bold nor a Markdown heading. */
const PLAIN = 8;
/** The level of a label with text after it, as in `Layout: the grid is off.` */
export const INLINE = 9;

export interface Position {
  /** The innermost enclosing heading that may name a part. */
  section?: Heading;
  /** An enclosing heading such as `Conclusion` or `Overall`, nested inside `section` if there is one. */
  closing?: Heading;
  /** The number of earlier headings that may name a part. */
  headingsBefore: number;
  lineStart: number;
  /** The number of earlier lines that open or close a code fence. */
  fencesBefore: number;
  isInList: boolean;
  /** Whether the candidate is in a block quote, or in a code fence whose language is not JSON. */
  isInQuote: boolean;
}

const FENCE = /^\s*(?:```|~~~)\s*(\w*)\s*$/;
const LIST_ITEM = /^\s*(?:[-*•+] |\d+[.)] |\|)/;
const VERB = /^(?:is|are|was|were|looks?|seems?|has|have|gets?|i|it|matches)$/;
const MAX_HEADING_CHARS = 120;

/** Returns each candidate's position, and all the headings that may name a part. */
export function locate(prose: string, candidates: readonly Candidate[]) {
  const positions: Position[] = [];
  const headings: Heading[] = [];
  let open: Heading[] = [];
  let language: string | undefined;
  let beforeFence = { open, headings: 0, positions: 0 };
  let lineStart = 0;
  let fencesBefore = 0;
  for (const line of prose.split("\n")) {
    const lineEnd = lineStart + line.length;
    const fence = FENCE.exec(line.slice(0, MAX_HEADING_CHARS));
    if (fence && language === undefined) {
      beforeFence = { open, headings: headings.length, positions: positions.length };
    } else if (fence) {
      // Headings inside a fence end with the fence. A fence without candidates was code or a quote, so forget them.
      open = beforeFence.open;
      if (positions.length === beforeFence.positions) headings.length = beforeFence.headings;
    }
    if (fence) language = language === undefined ? fence[1] : undefined;
    if (fence) fencesBefore++;
    const next = candidates.at(positions.length);
    const first = next && next.start <= lineEnd ? next : undefined;
    const isValue = lineStart < (candidates[positions.length - 1]?.end ?? 0);
    const heading = fence || isValue ? undefined : parseHeading(line, lineStart, first);
    // Lines such as `Reasoning:` occur inside every section, so they do not end a section.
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
      // An inline label covers only the score on its line.
      if (heading?.level === INLINE) open.pop();
    }
    lineStart = lineEnd + 1;
  }
  return { positions, headings };
}

function parseHeading(line: string, lineStart: number, candidate?: Candidate): Heading | undefined {
  const lead = line.slice(0, Math.min(MAX_HEADING_CHARS, candidate ? candidate.start - lineStart : Infinity));
  const colon = lead.search(/[:：]/);
  const written = colon < 0 ? lead : lead.slice(0, colon);
  const name = written.replace(/[*_`]/g, " ").replace(LIST_MARK, "").replace(/\(.*/, "").trim();
  const words = splitWords(name);
  if (!/\p{L}/u.test(name) || name.startsWith("<")) return undefined;
  const after = line.slice(written.length + (colon < 0 ? 0 : 1));
  const hashes = /^\s*(#{1,6}) /.exec(lead)?.[1].length;
  const isAlone = !/[^\s*_]/.test(after);
  const standaloneLevel = /^[\s\d.)-]*(?:\*\*|__)/.test(lead) ? BOLD : PLAIN;
  const level = hashes ?? (isAlone ? standaloneLevel : INLINE);
  const kind = headingKind(words, name);
  if (!hashes) {
    const isQuestion = isAlone && name.endsWith("?");
    if (!isQuestion && (words.length > 5 || /[.!,;]$|[.!] /.test(name))) return undefined;
    // Neither `Layout: 4` nor `I would say [[4]]` is a heading.
    const isScoreOrSentence = colon < 0 ? kind !== "part" : /^[\s*_]*\d/.test(after) && !candidate;
    if (level === INLINE && isScoreOrSentence) return undefined;
  }
  return { name, kind, level, end: lineStart + written.length, lineEnd: lineStart + line.length };
}

function headingKind(words: string[], name: string): Heading["kind"] {
  if (words.some(isPartWord) && !words.some((word) => VERB.test(word))) {
    // `Evaluation of the layout of the page` is a title.
    return words.length > 4 ? "other" : "part";
  }
  if (words.length <= 3 && words.some(isOverallWord)) return "overall";
  if (words.length <= 3 && words.some(isClosingWord)) return "closing";
  const isComment = REVISION.test(name) || isRemark(words) && !name.endsWith("?");
  return isComment || words.every(isGeneralWord) ? "general" : "other";
}
