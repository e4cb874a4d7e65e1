// Where code ends. A marker ends it only outside its elements, comments and template literals.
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

/** Only a reply that repeats itself without end has more marks: a whole element is one. */
const MAX_STEPS = 200_000;
const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
const ELEMENT = /<([a-z][\w:-]{0,40})(?=[\s>])/iy;
const DOCUMENT_HERE = new RegExp(DOCUMENT.source, "iy");
const IN_FENCE = /```+|~~~+|<(?:script|textarea|pre)[\s>]|^[ \t]{0,40}\/\*/gim;
const IN_BARE_CODE = /```+|~~~+|`|<[a-z!/|｜]|[[◁](?=[a-z/])|\/\*|\n(?=[^\s<])/gi;
/** A line that starts as a sentence, a heading or an item of a list does. */
const TALK = /[A-Z][a-z'’]{0,30}(?:[,:!.]? [\w`*"(]|[.!:](?:\n|$))|[^\0-\x7f]|#{1,6} |\*\*\S|[*-] \S|\d{1,2}\. |---/y;
const LAST_LINE_OF_SCRIPT = /(?:^|\n)(?:\}\)?;?|\);|export default (?:\w+;?|[^\n]*[;}]))[ \t]*\n\s*\n$/;

export interface Surroundings {
  /** The names of the wrappers that are open. */
  wrappers: ReadonlySet<string>;
  /** Whether a chat template may have opened a block of thinking that has not been closed yet. */
  mayBeThinking: boolean;
}

/** Finds the ends of the blocks in one reply, in time that is linear in its length. */
export class CodeEnds {
  readonly #text: string;
  /** How many more characters may be searched in vain for closing tags. */
  #budget: number;
  /** How many more marks may be looked at. After that, code runs as far as it may. */
  #steps = MAX_STEPS;

  constructor(text: string) {
    this.#text = text;
    this.#budget = 4 * text.length + 2_000_000;
  }

  /** Where a fenced block's code ends, and where the reply goes on after its closing fence, if it has one. */
  ofFenced(start: number, run: string): { end: number; next?: number } {
    const text = this.#text;
    let nested = 0;
    for (let at = start, found; (found = matchAt(IN_FENCE, text, at));) {
      if (this.#steps-- < 0) break;
      at = found.index + found[0].length;
      const fence = fenceAt(text, found.index);
      if (!fence) {
        const isTag = found[0].startsWith("<");
        at = (isTag ? this.#elementEnd(found.index) : this.#commentEnd(at - 2)) ?? at;
      } else if (fence.run[0] !== run[0] || fence.run.length < run.length) continue;
      else if (fence.opensLine && /^[\w+#-]+([\s:{]|$)/.test(fence.rest)) {
        // Either the page shows Markdown, or the model has left its last fence open.
        if (!this.#isInsideDocument(start, found.index)) return { end: found.index };
        nested++;
      } else if (fence.opensLine || endsLine(text, at) && !/[*/] $/.test(text.slice(found.index - 2, found.index))) {
        if (nested-- === 0) return { end: found.index, next: at };
      }
    }
    return { end: text.length };
  }

  /** Where code without a closing fence ends: at a marker, at talk, or at `limit`. */
  ofBare(start: number, limit: number, isMarkup: boolean, around: Surroundings): number {
    const text = this.#text;
    const unclosed = new Set<string>();
    /** The code's own tags that look like markers, whose closers are its own too. */
    const ownTags = new Map<string, number>();
    let talk: number | undefined;
    let [isAfterDocument, openDocuments] = [false, 0];
    for (let at = start, found; (found = matchAt(IN_BARE_CODE, text, at)) && found.index < limit;) {
      if (this.#steps-- < 0) return limit;
      const [mark, here] = [found[0], found.index];
      at = here + mark.length;
      if (mark === "\n") {
        if (this.#isNameLine(at)) return talk ?? here;
        if (!matchAt(TALK, text, at)) {
          if (!isMarkup && /[;{}]\s*$/.test(this.#lineAt(at))) talk = undefined;
          continue;
        }
        const before = text.slice(Math.max(start, at - 400), at);
        if (!isMarkup && LAST_LINE_OF_SCRIPT.test(before)) return here;
        // Inside an open element, text is the page's own unless it is set well apart.
        const mayEnd = unclosed.size > 0 ? /<\/\w+>[ \t]*\n[ \t]*\n$/ : /(?<!<br ?\/?)[>});]\s*$/;
        if (mayEnd.test(before)) talk ??= here;
      } else if (mark === "`") {
        const inline = matchAt(/[^`\n]{1,200}`(?!`)/y, text, at);
        if (talk !== undefined && inline) at += inline[0].length;
        else if (!isMarkup) at = this.#templateEnd(at) ?? at;
      } else if (mark === "/*") {
        if (!isMarkup && opensLine(text, here)) at = this.#commentEnd(here) ?? at;
      } else if (here > start && this.#isMarker(here, isMarkup, around, ownTags)) return talk ?? here;
      else if (mark[0] !== "<") continue;
      else if (!isMarkup) {
        if (mark === "</") talk = undefined;
        const name = matchAt(ELEMENT, text, here)?.[1].toLowerCase();
        if (name) ownTags.set(name, (ownTags.get(name) ?? 0) + 1);
        if (name === "pre") at = this.#elementEnd(here, limit) ?? at;
      } else {
        if (here > start && matchAt(DOCUMENT_HERE, text, here)) {
          const followsTag = text.slice(Math.max(start, here - 400), here).trimEnd().endsWith(">");
          if (isAfterDocument || !followsTag) return talk ?? here;
        }
        talk = undefined;
        at = this.#afterMarkup(here, limit, unclosed, ownTags) ?? at;
        // What follows a script that was cut off is script.
        if (unclosed.has("script")) isMarkup = false;
        const closesDocument = text.slice(at - 7, at).toLowerCase() === "</html>";
        if (matchAt(/<html[\s>]/iy, text, here)) openDocuments++;
        if (!closesDocument || --openDocuments > 0) continue;
        openDocuments = 0;
        isAfterDocument = true;
        unclosed.clear();
        if (!matchAt(/\s*<[a-z!/]/iy, text, at)) return at;
      }
    }
    return talk ?? limit;
  }

  /** Steps over a comment, a whole element or a closing tag, and notes an element that is never closed. */
  #afterMarkup(at: number, limit: number, unclosed: Set<string>, ownTags: Map<string, number>): number | undefined {
    if (this.#text.startsWith("<!--", at)) return this.#after(/-->/g, at);
    const name = matchAt(ELEMENT, this.#text, at)?.[1].toLowerCase();
    if (name === undefined) return at + (matchAt(CLOSING_TAG, this.#text, at)?.[0].length ?? 1);
    if (VOID.test(name)) return undefined;
    const end = unclosed.has(name) ? undefined : this.#elementEnd(at, limit);
    if (end !== undefined) return end;
    unclosed.add(name);
    ownTags.set(name, (ownTags.get(name) ?? 0) + 1);
    return undefined;
  }

  #isMarker(at: number, isMarkup: boolean, around: Surroundings, ownTags: Map<string, number>): boolean {
    const text = this.#text;
    const fence = fenceAt(text, at);
    if (fence) {
      const endsSentence = fence.run[0] === "`" && /^\w*\s*$/.test(fence.rest) &&
        !/[*/] $/.test(text.slice(at - 2, at));
      return fence.opensLine && (fence.run[0] === "`" || /^\w*\s*$/.test(fence.rest)) || endsSentence;
    }
    const closed = matchAt(CLOSING_TAG, text, at);
    const name = closed?.[1].toLowerCase() ?? "";
    if (ownTags.get(name)) {
      ownTags.set(name, ownTags.get(name)! - 1);
      return false;
    }
    const isQuoted = (length: number) => /["'`]/.test(text[at - 1]) && text[at + length] === text[at - 1];
    const closer = matchAt(THINKING_CLOSER, text, at)?.[0];
    if (closer && around.mayBeThinking) {
      return !isQuoted(closer.length) && (opensLine(text, at) || /^[\n<`A-Z]/.test(text[at + closer.length] ?? "\n"));
    }
    if (closed && around.wrappers.has(name)) return !isQuoted(closed[0].length);
    const token = matchAt(TOKEN, text, at)?.[0] ?? (isWrapperName(name) ? closed![0] : undefined);
    if (token) {
      const followsCode = /(^|\n)(\};?|export default \w+;?)\n*$|<\/\w+>\n*$/.test(
        text.slice(Math.max(0, at - 80), at),
      );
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

  /** The position after the closing tag of the element that opens at `start`. */
  #elementEnd(start: number, limit = Infinity): number | undefined {
    const text = this.#text;
    if (this.#budget < 0) return undefined;
    const name = matchAt(ELEMENT, text, start)![1].toLowerCase();
    const selfClosed = matchAt(/<[^<>]{1,2000}\/>/y, text, start);
    if (selfClosed) return start + selfClosed[0].length;
    const tags = new RegExp(`<(/?)(${name}|script)(?=[\\s>])(?:[^<>\\x60]{0,2000}>)?`, "gi");
    let [depth, at, count] = [0, start, 0];
    for (let tag; (tag = matchAt(tags, text, at)) && tag.index < limit; count++) {
      at = tags.lastIndex;
      if (tag[1] === "/" && !tag[0].endsWith(">")) continue;
      const [isCloser, before] = [tag[1] === "/", tag.index > start ? text[tag.index - 1] : ""];
      // Prose quotes either tag in backticks, and a script has opening tags in its strings.
      if (
        before === "`" && text[at] === "`" || !isCloser && name === "script" && depth > 0 && !opensLine(text, tag.index)
      ) {
        continue;
      }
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

  /** A backtick whose partner would be part of a fence opens no template literal. */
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
