// Finds where a block of code ends. A marker inside an element, a comment or a template literal does not end it.
import { pathInNameLine } from "./file-names.ts";
import {
  CLOSING_TAG,
  DOCUMENT,
  endsLine,
  fenceAt,
  isWrapperName,
  matchAt,
  opensAFile,
  opensLine,
  THINKING_CLOSER,
  THINKING_OPENER,
  TOKEN,
  wrapperAt,
} from "./markers.ts";

/** A whole element is one step, so only a reply that repeats itself endlessly needs more. */
const MAX_STEPS = 200_000;
const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
const ELEMENT = /<([a-z][\w:-]{0,40})(?=[\s>])/iy;
const DOCUMENT_HERE = new RegExp(DOCUMENT.source, "iy");
const IN_FENCE = /```+|~~~+|<(?:script|textarea|pre)[\s>]|^[ \t]{0,40}\/\*/gim;
const IN_BARE_CODE = /```+|~~~+|`|<[a-z!/|｜]|[[◁](?=[a-z/])|\/\*|\n(?=[^\s<])/gi;
/** Matches a line that starts like a sentence, a heading or a list item. */
const PROSE_START =
  /[A-Z][a-z'’]{0,30}(?:[,:!.]? [\w`*"(]|[.!:](?:\n|$))|[^\0-\x7f]|#{1,6} |\*\*\S|[*-] \S|\d{1,2}\. |---/y;
const LAST_LINE_OF_SCRIPT = /(?:^|\n)(?:\}\)?;?|\);|export default (?:\w+;?|[^\n]*[;}]))[ \t]*\n\s*\n$/;

export interface Surroundings {
  /** The names of the wrappers that are open. */
  wrappers: ReadonlySet<string>;
  /** Whether a chat template may have opened a thinking block that is still unclosed. */
  mayBeThinking: boolean;
}

/** Whether a position follows `* ` or `/ `, as a fence that is quoted in a comment does. */
const followsCommentMark = (text: string, at: number) => /[*/] $/.test(text.slice(at - 2, at));

/** Finds the ends of the code blocks in one reply, in linear time. */
export class CodeEnds {
  readonly #text: string;
  /** How many more characters may be scanned by searches for closing tags that fail. */
  #budget: number;
  /** How many more matches may be examined. After that, code extends as far as it can. */
  #steps = MAX_STEPS;

  constructor(text: string) {
    this.#text = text;
    this.#budget = 4 * text.length + 2_000_000;
  }

  /** Returns where a fenced block's code ends and, if it has a closing fence, the position after that fence. */
  ofFenced(start: number, run: string): { end: number; next?: number } {
    const text = this.#text;
    let nested = 0;
    for (let at = start, match; (match = matchAt(IN_FENCE, text, at));) {
      if (this.#steps-- < 0) break;
      at = match.index + match[0].length;
      const fence = fenceAt(text, match.index);
      if (!fence) {
        const isTag = match[0].startsWith("<");
        at = (isTag ? this.#elementEnd(match.index) : this.#commentEnd(at - 2)) ?? at;
      } else if (fence.run[0] !== run[0] || fence.run.length < run.length) continue;
      else if (fence.opensLine && /^[\w+#-]+([\s:{]|$)/.test(fence.rest)) {
        // Either the page displays Markdown, or the model left its previous fence open.
        if (!this.#isInsideDocument(start, match.index)) return { end: match.index };
        nested++;
      } else if (fence.opensLine || endsLine(text, at) && !followsCommentMark(text, match.index)) {
        if (nested-- === 0) return { end: match.index, next: at };
      }
    }
    return { end: text.length };
  }

  /** Returns where code without a closing fence ends: at a marker, at prose, or at `limit`. */
  ofBare(start: number, limit: number, isMarkup: boolean, surroundings: Surroundings): number {
    const text = this.#text;
    const unclosed = new Set<string>();
    /** Counts the code's open tags, so that their closing tags are not mistaken for markers. */
    const openTags = new Map<string, number>();
    /** Where prose seems to start. More code after it resets this. */
    let proseStart: number | undefined;
    let isAfterDocument = false;
    let openDocuments = 0;
    for (let at = start, match; (match = matchAt(IN_BARE_CODE, text, at)) && match.index < limit;) {
      if (this.#steps-- < 0) return limit;
      const { 0: mark, index: position } = match;
      at = position + mark.length;
      if (mark === "\n") {
        if (this.#isNameLine(at)) return proseStart ?? position;
        if (!matchAt(PROSE_START, text, at)) {
          if (!isMarkup && /[;{}]\s*$/.test(this.#lineAt(at))) proseStart = undefined;
          continue;
        }
        const before = text.slice(Math.max(start, at - 400), at);
        if (!isMarkup && LAST_LINE_OF_SCRIPT.test(before)) return position;
        // Inside an open element, text belongs to the page unless a closing tag and a blank line precede it.
        const mayEnd = unclosed.size > 0 ? /<\/\w+>[ \t]*\n[ \t]*\n$/ : /(?<!<br ?\/?)[>});]\s*$/;
        if (mayEnd.test(before)) proseStart ??= position;
      } else if (mark === "`") {
        const inline = matchAt(/[^`\n]{1,200}`(?!`)/y, text, at);
        if (proseStart !== undefined && inline) at += inline[0].length;
        else if (!isMarkup) at = this.#templateEnd(at) ?? at;
      } else if (mark === "/*") {
        if (!isMarkup && opensLine(text, position)) at = this.#commentEnd(position) ?? at;
      } else if (position > start && this.#isMarker(position, isMarkup, surroundings, openTags)) {
        return proseStart ?? position;
      } else if (mark[0] !== "<") continue;
      else if (!isMarkup) {
        if (mark === "</") proseStart = undefined;
        const name = matchAt(ELEMENT, text, position)?.[1].toLowerCase();
        if (name) openTags.set(name, (openTags.get(name) ?? 0) + 1);
        if (name === "pre") at = this.#elementEnd(position, limit) ?? at;
      } else {
        if (position > start && matchAt(DOCUMENT_HERE, text, position)) {
          const followsTag = text.slice(Math.max(start, position - 400), position).trimEnd().endsWith(">");
          if (isAfterDocument || !followsTag) return proseStart ?? position;
        }
        proseStart = undefined;
        at = this.#afterMarkup(position, limit, unclosed, openTags) ?? at;
        // Everything after an unclosed `<script>` is JavaScript.
        if (unclosed.has("script")) isMarkup = false;
        const closesDocument = text.slice(at - 7, at).toLowerCase() === "</html>";
        if (matchAt(/<html[\s>]/iy, text, position)) openDocuments++;
        if (!closesDocument || --openDocuments > 0) continue;
        openDocuments = 0;
        isAfterDocument = true;
        unclosed.clear();
        if (!matchAt(/\s*<[a-z!/]/iy, text, at)) return at;
      }
    }
    return proseStart ?? limit;
  }

  /** Skips a comment, a whole element or a closing tag. Adds an element that is never closed to `unclosed`. */
  #afterMarkup(at: number, limit: number, unclosed: Set<string>, openTags: Map<string, number>): number | undefined {
    if (this.#text.startsWith("<!--", at)) return this.#after(/-->/g, at);
    const name = matchAt(ELEMENT, this.#text, at)?.[1].toLowerCase();
    if (name === undefined) return at + (matchAt(CLOSING_TAG, this.#text, at)?.[0].length ?? 1);
    if (VOID.test(name)) return undefined;
    const end = unclosed.has(name) ? undefined : this.#elementEnd(at, limit);
    if (end !== undefined) return end;
    unclosed.add(name);
    openTags.set(name, (openTags.get(name) ?? 0) + 1);
    return undefined;
  }

  /** Whether a fence, a special token, a thinking marker or a wrapper tag at `at` ends the code. */
  #isMarker(at: number, isMarkup: boolean, surroundings: Surroundings, openTags: Map<string, number>): boolean {
    const text = this.#text;
    const fence = fenceAt(text, at);
    if (fence) {
      const hasOnlyLabel = /^\w*\s*$/.test(fence.rest);
      if (fence.run[0] !== "`") return fence.opensLine && hasOnlyLabel;
      return fence.opensLine || hasOnlyLabel && !followsCommentMark(text, at);
    }
    const closed = matchAt(CLOSING_TAG, text, at);
    const name = closed?.[1].toLowerCase() ?? "";
    if (openTags.get(name)) {
      openTags.set(name, openTags.get(name)! - 1);
      return false;
    }
    const isQuoted = (length: number) => /["'`]/.test(text[at - 1]) && text[at + length] === text[at - 1];
    const closer = matchAt(THINKING_CLOSER, text, at)?.[0];
    if (closer && surroundings.mayBeThinking) {
      return !isQuoted(closer.length) &&
        (opensLine(text, at) || /^[\n<`A-Z]/.test(text[at + closer.length] ?? "\n"));
    }
    if (closed && surroundings.wrappers.has(name)) return !isQuoted(closed[0].length);
    const token = matchAt(TOKEN, text, at)?.[0] ?? (isWrapperName(name) ? closed![0] : undefined);
    if (token) {
      const before = text.slice(Math.max(0, at - 80), at);
      const followsCode = /(^|\n)(\};?|export default \w+;?)\n*$|<\/\w+>\n*$/.test(before);
      const isInComment = !isMarkup && /(^|\s)\/\/[^\n]*$/.test(text.slice(Math.max(0, at - 200), at));
      if (isInComment) return false;
      return endsLine(text, at + token.length) || followsCode && (isMarkup || text[at - 1] !== ">");
    }
    if (!isMarkup && text[at - 1] !== "\n") return false;
    if (matchAt(THINKING_OPENER, text, at)) return text[at - 1] === "\n";
    const wrapper = wrapperAt(text, at);
    if (!wrapper) return false;
    return wrapper.path !== undefined || opensAFile(text, wrapper.end) ||
      isWrapperName(wrapper.name) && /^\s*(<|const |function )/.test(text.slice(wrapper.end, wrapper.end + 80));
  }

  #lineAt(at: number): string {
    return matchAt(/[^\n]{0,300}/y, this.#text, at)![0];
  }

  #isNameLine(at: number): boolean {
    const line = this.#lineAt(at);
    return line.includes(".") && this.#text[at - 2] === "\n" && pathInNameLine(line) !== undefined;
  }

  /** Returns the position after the closing tag of the element that opens at `start`. */
  #elementEnd(start: number, limit = Infinity): number | undefined {
    const text = this.#text;
    if (this.#budget < 0) return undefined;
    const name = matchAt(ELEMENT, text, start)![1].toLowerCase();
    const selfClosed = matchAt(/<[^<>]{1,2000}\/>/y, text, start);
    if (selfClosed) return start + selfClosed[0].length;
    const tags = new RegExp(`<(/?)(${name}|script)(?=[\\s>])(?:[^<>\\x60]{0,2000}>)?`, "gi");
    let depth = 0;
    let count = 0;
    for (let at = start, tag; (tag = matchAt(tags, text, at)) && tag.index < limit; count++) {
      at = tags.lastIndex;
      if (tag[1] === "/" && !tag[0].endsWith(">")) continue;
      const isCloser = tag[1] === "/";
      const isQuotedInProse = tag.index > start && text[tag.index - 1] === "`" && text[at] === "`";
      const isInScriptString = !isCloser && name === "script" && depth > 0 && !opensLine(text, tag.index);
      if (isQuotedInProse || isInScriptString) continue;
      if (tag[2].toLowerCase() !== name) at = (isCloser ? undefined : this.#elementEnd(tag.index, limit)) ?? at;
      else if (!tag[0].endsWith("/>")) depth += isCloser ? -1 : 1;
      if (depth === 0) return at;
    }
    this.#budget -= text.length - start + 1000 + 20 * count;
    return undefined;
  }

  #commentEnd(start: number): number | undefined {
    const end = this.#after(/\*\/|\n[ \t]{0,40}\/\*/g, start + 2);
    return end !== undefined && this.#text[end - 1] === "/" ? end : undefined;
  }

  /** Returns the end of a template literal, or undefined if its closing backtick would be part of a fence. */
  #templateEnd(start: number): number | undefined {
    const end = this.#after(/(?<!\\)`/g, start);
    return end !== undefined && this.#text[end] !== "`" ? end : undefined;
  }

  /** Whether a document that starts at `start` is open at `at`, and is closed before another starts. */
  #isInsideDocument(start: number, at: number): boolean {
    if (!DOCUMENT.test(this.#text.slice(start, Math.min(at, start + 500)))) return false;
    const end = this.#after(/<\/html>/gi, start);
    if (end === undefined || end < at || this.#budget < 0) return false;
    this.#budget -= end - start;
    return !DOCUMENT.test(this.#text.slice(at, end));
  }

  #after(pattern: RegExp, start: number): number | undefined {
    if (this.#budget < 0) return undefined;
    if (matchAt(pattern, this.#text, start)) return pattern.lastIndex;
    this.#budget -= this.#text.length - start;
    return undefined;
  }
}
