// The one reader of a reply's structure. It goes through the reply once, and lists the blocks of code that it finds.
import { withThinkingMarked } from "../../base/thinking.ts";
import { CodeEnds } from "./code-end.ts";
import { asPath, pathInComment, pathInInfo, pathInNameLine, pathsInProse } from "./file-names.ts";
import { jsonEnd, jsonStrings } from "./json-strings.ts";
import {
  type Holds,
  type Language,
  languageOf,
  languagesNamed,
  languagesOfPath,
  STATEMENT,
  TAG,
  withoutComments,
} from "./language.ts";
import {
  CLOSER_OF,
  CLOSING_TAG,
  DOCUMENT,
  fenceAt,
  matchAt,
  opensLine,
  THINKING_CLOSER,
  THINKING_OPENER,
  TOKEN,
  wrapperAt,
} from "./markers.ts";

/** A stretch of code, and the line of the reply on which it starts. */
export interface Snippet {
  text: string;
  line: number;
  /** The name that the reply gives its file, such as `src/App.tsx`. */
  path?: string;
}

export interface Block extends Snippet {
  language: Language;
  /** Whether a closing fence or tag shows that it was not cut off. */
  isClosed: boolean;
  /** Whether it was found among prose or data, where nothing sets it off as the answer. */
  isLoose: boolean;
}

export interface Reply {
  blocks: Block[];
  /** Whether it holds thinking and nothing else. */
  isAllThinking: boolean;
}

/** Only a reply that repeats itself without end has more, and each is compared with the others. */
const MAX_BLOCKS = 100;
/** How many stretches are looked at, whether or not they turn out to be code. */
const MAX_STRETCHES = 1000;
/** How many lines and marks of prose are looked at. Thinking and code are each one. */
const MAX_STEPS = 200_000;
/** A tool call in a fence, whose arguments are JSON in a string, whose code is fenced, has four levels. */
const MAX_DEPTH = 4;

const SPACE = /\s*/y;
const MARKUP_START = new RegExp(TAG, "iy");
const SCRIPT_START = new RegExp(STATEMENT, "y");
const RULE_START = /@(?:import|tailwind)\b|[\w.#:*@][^\n{}]{0,200}\{/y;
const CODE_IN_SENTENCE =
  /<!doctype\s{1,20}html|<html[\s>]|<\?xml |export default (?:function|\()|<[a-z][\w-]{0,40}(?:\s{1,40}[\w-]{1,40}=["'{]|>(?=\s{0,40}<[a-z]|[^<]{0,500}<\/))/iy;
const JSON_START = /(?:\[\s{0,200})?\{\s{0,200}"[^"\n]{0,200}"\s{0,20}:|"(?=<!doctype|<html|```)/iy;
/** In prose, the next place at which something may start. Inline code is stepped over. */
const LANDMARK = /```|`[^`\n]{1,200}`(?!`)|\n|<[a-z!?/|｜]|\{\s{0,200}"|\[[a-z/{]|◁|export default /gi;

/** `holds` decides only the language of code that could be either. */
export function readReply(reply: string, holds?: Holds): Reply {
  const text = withThinkingMarked(reply.replace(/\r\n?/g, "\n"));
  return new Reader(text, { holds, depth: 0, allowance: { stretches: MAX_STRETCHES, steps: MAX_STEPS } }).read();
}

interface Context {
  holds?: Holds;
  /** How many blocks or strings this text is inside. */
  depth: number;
  /** Shared with the readers of those. */
  allowance: { stretches: number; steps: number };
  /** The name and the label that the text has been given from outside. */
  path?: string;
  label?: string;
}

type Stretch = Pick<Block, "path" | "isClosed" | "isLoose"> & { start: number; end: number; label?: string };

class Reader {
  readonly #text: string;
  readonly #context: Context;
  readonly #ends: CodeEnds;
  readonly #wrappers = new Set<string>();
  /** The openers of thinking that are known to have no closer. */
  readonly #neverClosed = new Set<string>();
  #blocks: Block[] = [];
  /** Where the prose since the last marker or block starts. Code that starts right there is not loose. */
  #proseStart = 0;
  /** Whether the last thing read was a block. */
  #followsBlock = false;
  #lastUnfenced?: Block;
  #hasThought = false;
  #hasAnswer = false;
  /** The name that a wrapper has given to the next block. */
  #path?: string;
  /** The wrapper that gave it in an attribute, and so only to what it holds. */
  #namingWrapper?: string;
  #counted = { at: 0, line: 1 };

  constructor(text: string, context: Context) {
    [this.#text, this.#context, this.#path, this.#ends] = [text, context, context.path, new CodeEnds(text)];
  }

  read(): Reply {
    const text = this.#text;
    let at = this.#proseStart = this.#afterSpace(0);
    const { allowance } = this.#context;
    while (at < text.length && this.#blocks.length < MAX_BLOCKS && allowance.stretches > 0 && allowance.steps-- > 0) {
      const afterMarker = this.#readThinking(at) ?? this.#readToken(at) ?? this.#readWrapper(at);
      const afterBlock = afterMarker === undefined
        ? this.#readFenced(at) ?? this.#readJson(at) ?? this.#readBare(at)
        : undefined;
      this.#hasAnswer ||= afterMarker === undefined;
      const next = afterMarker ?? afterBlock;
      at = this.#afterSpace(next ?? this.#nextLandmark(at));
      if (next !== undefined) [this.#proseStart, this.#followsBlock] = [at, afterBlock !== undefined];
    }
    return { blocks: this.#blocks.slice(0, MAX_BLOCKS), isAllThinking: this.#hasThought && !this.#hasAnswer };
  }

  // Each of the `read` methods gives the position after what it has read, or undefined if that does not start at `at`.

  /** A chat template may have opened the first block of thinking, and the budget may have cut off the last. */
  #readThinking(at: number): number | undefined {
    const text = this.#text;
    const opener = matchAt(THINKING_OPENER, text, at)?.[0].toLowerCase();
    if (opener) {
      const closer = CLOSER_OF.get(opener)!;
      const isClosed = !this.#neverClosed.has(opener) && matchAt(closer, text, at + opener.length) !== null;
      if (!isClosed) this.#neverClosed.add(opener);
      if (!isClosed && !this.#opensLine(at)) return undefined;
      this.#hasThought = true;
      return isClosed ? closer.lastIndex : text.length;
    }
    const closer = matchAt(THINKING_CLOSER, text, at)?.[0];
    if (!closer) return undefined;
    const end = at + closer.length;
    const isInSentence = !this.#opensLine(at) && /^( [a-z]|[.,"'])/.test(text.slice(end, end + 2));
    if (!this.#hasThought && !isInSentence) {
      [this.#blocks, this.#hasThought, this.#hasAnswer, this.#path] = [[], true, false, undefined];
      this.#wrappers.clear();
    }
    return end;
  }

  #readToken(at: number): number | undefined {
    const text = this.#text;
    if (matchAt(TOKEN, text, at)) return TOKEN.lastIndex;
    // As a token, `<s>` opens the text. As an element, it is soon closed.
    const isStartToken = at === 0 && text.startsWith("<s>") && !/^<s>[^<\n]*<\/s>/.test(text);
    return isStartToken ? 3 : undefined;
  }

  #readWrapper(at: number): number | undefined {
    const text = this.#text;
    if (text[at] !== "<") return undefined;
    if (text.startsWith("<![CDATA[", at)) return at + "<![CDATA[".length;
    const closed = matchAt(CLOSING_TAG, text, at);
    if (closed) {
      const name = closed[1].toLowerCase();
      if (name === this.#namingWrapper) this.#path = this.#namingWrapper = undefined;
      return this.#wrappers.delete(name) ? at + closed[0].length : undefined;
    }
    const wrapper = wrapperAt(text, at, this.#wrappers.size > 0);
    if (!wrapper) return undefined;
    if (wrapper.path) this.#namingWrapper = wrapper.name;
    this.#wrappers.add(wrapper.name);
    // A tool call may give the file's name a tag of its own.
    const content = matchAt(/([^<]{1,260})<\//y, text, wrapper.end)?.[1];
    this.#path = wrapper.path ?? (content && asPath(content) || this.#path);
    return wrapper.end;
  }

  /** As models write them, a block may also open at the end of a sentence, or have code on its fences' lines. */
  #readFenced(at: number): number | undefined {
    const text = this.#text;
    const fence = fenceAt(text, at);
    if (!fence) return undefined;
    const { run, rest } = fence;
    const [, label, more] = /^[ \t]*([\w+#-]*)([^]*)/.exec(rest)!;
    const isInfo = !/[<`;]|=>|^[ \t]*\{[ \t]*"/.test(more) && !matchAt(SCRIPT_START, rest.trimStart(), 0);
    if (!this.#opensLine(at) && !(isInfo && /^\w+(\s*$|[:{]| \w+=)/.test(rest))) return at + run.length;
    const labelEnd = languagesNamed(label.toLowerCase()).length > 0 ? rest.length - more.length : 0;
    const start = at + run.length + (isInfo ? rest.length : labelEnd);
    const closing = rest.indexOf(run);
    if (closing >= 0 && !/^\s*(<|$)/.test(rest.slice(closing + run.length))) return at + 2 * run.length + closing;
    const { end: limit, next } = this.#ends.ofFenced(start, run);
    const end = next === undefined ? this.#bareEnd(this.#afterSpace(start), limit) : limit;
    const path = isInfo ? pathInInfo(rest) : undefined;
    const isClosed = next !== undefined;
    this.#add({ start, end, label: label.toLowerCase(), path, isClosed, isLoose: false }, at);
    return next ?? Math.max(start, end);
  }

  #readJson(at: number): number | undefined {
    if (!matchAt(JSON_START, this.#text, at) || this.#text[at] === '"' && at !== this.#proseStart) return undefined;
    const end = jsonEnd(this.#text, at);
    this.#add({ start: at, end, label: "json", isClosed: true, isLoose: true }, at);
    return end;
  }

  #readBare(at: number): number | undefined {
    const text = this.#text;
    const isSetOff = at === this.#proseStart && !this.#followsBlock;
    const opensLine = this.#opensLine(at);
    const isNamed = isSetOff && (this.#path ?? this.#context.label) !== undefined;
    const startsCode = opensLine && this.#startsCode(at) || isNamed && this.#isNamedAsModule() ||
      opensLine && matchAt(RULE_START, text, at) && (isSetOff && this.#wrappers.size > 0 || this.#followsName(at)) ||
      !/[`"'\\]/.test(text[at - 1] ?? "") && matchAt(CODE_IN_SENTENCE, text, at) ||
      this.#context.depth > 0 && /^<!doctype/i.test(text.slice(at, at + 9));
    if (!startsCode) return undefined;
    const end = Math.max(at + 1, this.#bareEnd(at, text.length));
    const closer = matchAt(CLOSING_TAG, text, this.#afterSpace(end))?.[1].toLowerCase();
    const isClosed = closer !== undefined && this.#wrappers.has(closer);
    const label = isSetOff ? this.#context.label : undefined;
    const previous = this.#blocks.at(-1);
    this.#add({ start: at, end, label, isClosed, isLoose: !isSetOff && !this.#followsName(at) }, at);
    const block = this.#blocks.at(-1);
    if (block === previous) return end;
    // In a reply that uses no fences, a later version is set off no better than the first.
    const isSameKind = previous && previous === this.#lastUnfenced && previous.language === block!.language;
    if (isSameKind && (opensLine || DOCUMENT.test(block!.text))) block!.isLoose &&= previous.isLoose;
    if (!isClosed) this.#lastUnfenced = block;
    return end;
  }

  /** Whether the next block has been named as a script, a style sheet or data, which may start in any way. */
  #isNamedAsModule(): boolean {
    const [language] = this.#path ? languagesOfPath(this.#path) : languagesNamed(this.#context.label ?? "");
    return ["js", "css", "json"].includes(language) && !this.#wrappers.has("path") && !this.#wrappers.has("parameter");
  }

  #followsName(at: number): boolean {
    const prose = this.#text.slice(Math.max(this.#proseStart, at - 300), at).trimEnd();
    return pathInNameLine(prose.slice(prose.lastIndexOf("\n") + 1)) !== undefined;
  }

  #startsCode(at: number): boolean {
    const text = this.#text;
    if (matchAt(MARKUP_START, text, at) || matchAt(SCRIPT_START, text, at)) return true;
    if (!/^\{?\/[/*]/.test(text.slice(at, at + 3)) || this.#context.allowance.stretches-- <= 0) return false;
    const code = withoutComments(text.slice(at, at + 20_000));
    return matchAt(MARKUP_START, code, 0) !== null || matchAt(SCRIPT_START, code, 0) !== null;
  }

  #bareEnd(start: number, limit: number): number {
    const isMarkup = this.#text[start] === "<";
    const mayBeThinking = !this.#hasThought && this.#context.depth === 0;
    return this.#ends.ofBare(start, limit, isMarkup, { wrappers: this.#wrappers, mayBeThinking });
  }

  /** Adds a stretch as a block, or else the blocks that are inside it. `opening` is where the prose before it ends. */
  #add({ start, end, label = "", isClosed, isLoose, ...stretch }: Stretch, opening: number): void {
    this.#context.allowance.stretches--;
    let text = this.#text.slice(start, end);
    const heading = /^\s*([^\n]*)/.exec(text)!;
    const headingPath = pathInNameLine(heading[1]);
    if (headingPath) text = text.slice(heading[0].length);
    const line = this.#lineOf(Math.min(end, this.#afterSpace(end - text.length)));
    text = this.#withoutEndMarkers(dedented(text, this.#indentationAt(opening)).trim());
    let path = stretch.path ?? this.#path ?? headingPath ?? pathInComment(text.slice(0, 300).split("\n")[0]);
    this.#path = undefined;

    const isWrapped = wrapperAt(text, 0) !== undefined || /^(```|~~~)/.test(text);
    const language = isWrapped ? undefined : languageOfBlock(text, label, path, this.#context.holds);
    path ??= pathsInProse(this.#text.slice(Math.max(this.#proseStart, opening - 600), opening))
      .find((name) => language && languagesOfPath(name).includes(language));
    if (language === "json" && !path?.endsWith(".json")) {
      for (const string of jsonStrings(text)) {
        const label = languagesNamed(string.key).length > 0 ? string.key : undefined;
        const inner = this.#readInner(string.text, { path: string.path, label });
        this.#blocks.push(...inner.map((block) => ({ ...block, line, isClosed: true, isLoose: !block.path })));
        if (this.#context.allowance.stretches-- <= 0) break;
      }
    } else if (language) {
      if (!isEscaped(text)) this.#blocks.push({ text, line, path, language, isClosed, isLoose });
    } else if (isWrapped || /^(|md|markdown|text|html|[jt]sx)$/.test(label) || DOCUMENT.test(text)) {
      if (start === opening) return;
      const inner = this.#readInner(text, { path });
      this.#blocks.push(...inner.map((block) => ({ ...block, line: line + block.line - 1 })));
    }
  }

  #readInner(text: string, given: Pick<Context, "path" | "label">): Block[] {
    const depth = this.#context.depth + 1;
    return depth > MAX_DEPTH ? [] : new Reader(text, { ...this.#context, ...given, depth }).read().blocks;
  }

  /** A model may put its end token, or the end of a wrapper that it opened outside, before its closing fence. */
  #withoutEndMarkers(code: string): string {
    for (let count = 0; count < 20; count++) {
      if (this.#wrappers.size > 0 && code.endsWith("]]>")) code = code.slice(0, -3).trimEnd();
      const last = code.slice(code.lastIndexOf("<"));
      const name = matchAt(CLOSING_TAG, last, 0)?.[1].toLowerCase();
      const isOwn = name !== undefined && new RegExp(`<${name}[\\s>]`, "i").test(code);
      const isMarker = matchAt(TOKEN, last, 0)?.[0] === last || this.#wrappers.has(name ?? "") && /^[^>]*>$/.test(last);
      if (!isMarker || isOwn) break;
      code = code.slice(0, -last.length).trimEnd();
    }
    return code;
  }

  #nextLandmark(at: number): number {
    const inlineCode = matchAt(/`[^`\n]{1,200}`(?!`)/y, this.#text, at);
    return matchAt(LANDMARK, this.#text, at + (inlineCode?.[0].length ?? 1))?.index ?? this.#text.length;
  }

  /** A line also opens right after a marker. */
  #opensLine(at: number): boolean {
    return at === this.#proseStart || opensLine(this.#text, at);
  }

  #indentationAt(at: number): string {
    const isFence = fenceAt(this.#text, at) !== undefined;
    return isFence && /\n([ \t]+)$/.exec(this.#text.slice(Math.max(0, at - 40), at))?.[1] || "";
  }

  #afterSpace(at: number): number {
    return at + (matchAt(SPACE, this.#text, at)?.[0].length ?? 0);
  }

  /** Positions must be asked for in order. */
  #lineOf(position: number): number {
    const counted = this.#counted;
    for (; counted.at < position; counted.at++) if (this.#text.charCodeAt(counted.at) === 10) counted.line++;
    return counted.line;
  }
}

/** The content decides on a page or a component, whatever its label. A script or a style sheet must not be labelled otherwise. */
function languageOfBlock(text: string, label: string, path?: string, holds?: Holds): Language | undefined {
  const found = languageOf(text, holds);
  const [named] = path ? languagesOfPath(path) : languagesNamed(label);
  if (path && named !== "html" && named !== "js" && named !== "vue") return named;
  if (found === "html" || found === "vue") return named === "vue" && /<template[\s>]/.test(text) ? "vue" : found;
  if (found === "component") return found;
  if (named === "js") return found === "json" && !path ? found : "js";
  if (named === "css" || named === "json") return named;
  if (named === "html") return found === "json" || !DOCUMENT.test(text) ? found : undefined;
  return /^(|text|txt|plaintext|code)$/.test(label) ? found : undefined;
}

/** Whether markup is still written as a string is, so that its picture would show `\n` and lack its styles. */
function isEscaped(text: string): boolean {
  const [firstLine] = text.slice(0, 400).split(/\n|<(?:script|pre|code|textarea)\b/i);
  return text[0] === "<" && /^[^]*>(\\r)?\\n[ \\nt]*(<|$)|<[a-z][^<>"]*=\\"/i.test(firstLine);
}

/** The block of an indented fence, as in a list, loses that indentation if all its lines have it. */
function dedented(text: string, indentation: string): string {
  if (indentation === "") return text;
  const lines = text.split("\n");
  const isIndented = lines.every((line) => line.startsWith(indentation) || line.trim() === "");
  return isIndented ? lines.map((line) => line.slice(indentation.length)).join("\n") : text;
}
