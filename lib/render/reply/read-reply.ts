// Parses a reply's structure in one pass, and lists its blocks of code.
import { withThinkingMarked } from "../../base/thinking.ts";
import { CodeEnds } from "./code-end.ts";
import { asPath, pathInComment, pathInInfo, pathInNameLine, pathsInProse } from "./file-names.ts";
import { jsonEnd, jsonStrings } from "./json-strings.ts";
import {
  type Language,
  languageOf,
  languagesNamed,
  languagesOfPath,
  type SourceLanguage,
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

/** A piece of code, and the line of the reply on which it starts. */
export interface Snippet {
  text: string;
  line: number;
  /** The file name that the reply gives it, such as `src/App.tsx`. */
  path?: string;
}

export interface Block extends Snippet {
  language: Language;
  /** Whether a closing fence or tag shows that the block was not truncated. */
  isClosed: boolean;
  /** Whether the block is in prose or data, with nothing that marks it as the answer. */
  isLoose: boolean;
}

export interface Reply {
  blocks: Block[];
  /** Whether the reply contains nothing but thinking. */
  isAllThinking: boolean;
}

/** Blocks are compared pairwise, and only a reply that repeats itself endlessly has more. */
const MAX_BLOCKS = 100;
/** The maximum number of candidate blocks, whether or not they turn out to be code. */
const MAX_STRETCHES = 1000;
/** The maximum number of lines and marks of prose to examine. A block of thinking or code is one step. */
const MAX_STEPS = 200_000;
/** Four levels allow for a fenced tool call whose arguments are JSON in a string, with fenced code inside. */
const MAX_DEPTH = 4;

const SPACE = /\s*/y;
const MARKUP_START = new RegExp(TAG, "iy");
const SCRIPT_START = new RegExp(STATEMENT, "y");
const RULE_START = /@(?:import|tailwind)\b|[\w.#:*@][^\n{}]{0,200}\{/y;
const CODE_IN_SENTENCE =
  /<!doctype\s{1,20}html|<html[\s>]|<\?xml |export default (?:function|\()|<[a-z][\w-]{0,40}(?:\s{1,40}[\w-]{1,40}=["'{]|>(?=\s{0,40}<[a-z]|[^<]{0,500}<\/))/iy;
const JSON_START = /(?:\[\s{0,200})?\{\s{0,200}"[^"\n]{0,200}"\s{0,20}:|"(?=<!doctype|<html|```)/iy;
/** Matches the next place in prose where a marker or code may start. It matches inline code whole, to skip it. */
const LANDMARK = /```|`[^`\n]{1,200}`(?!`)|\n|<[a-z!?/|｜]|\{\s{0,200}"|\[[a-z/{]|◁|export default /gi;

/** Lists a reply's blocks. `holds` decides the language only of code that is both HTML and JSX. */
export function readReply(reply: string, holds?: SourceLanguage): Reply {
  const text = withThinkingMarked(reply.replace(/\r\n?/g, "\n"));
  return new Reader(text, { holds, depth: 0, allowance: { stretches: MAX_STRETCHES, steps: MAX_STEPS } }).read();
}

interface Context {
  holds?: SourceLanguage;
  /** The number of blocks or JSON strings that enclose this text. */
  depth: number;
  /** The remaining work allowed, shared with the readers of the enclosing texts. */
  allowance: { stretches: number; steps: number };
  /** The file name and language label that the enclosing text gave to this one. */
  path?: string;
  label?: string;
}

type Stretch = Pick<Block, "path" | "isClosed" | "isLoose"> & { start: number; end: number; label?: string };

class Reader {
  readonly #text: string;
  readonly #context: Context;
  readonly #ends: CodeEnds;
  readonly #wrappers = new Set<string>();
  /** The thinking openers that are known to have no closer. */
  readonly #neverClosed = new Set<string>();
  #blocks: Block[] = [];
  /** The position after the last marker or block. Code that starts exactly there is not loose. */
  #proseStart = 0;
  /** Whether the last thing read was a block. */
  #followsBlock = false;
  #lastUnfenced?: Block;
  #hasThought = false;
  #hasAnswer = false;
  /** The file name that a wrapper has given to the next block. */
  #path?: string;
  /** The wrapper whose attribute set `#path`. The name applies only inside that wrapper. */
  #namingWrapper?: string;
  #counted = { at: 0, line: 1 };

  constructor(text: string, context: Context) {
    this.#text = text;
    this.#context = context;
    this.#path = context.path;
    this.#ends = new CodeEnds(text);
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
      if (next === undefined) continue;
      this.#proseStart = at;
      this.#followsBlock = afterBlock !== undefined;
    }
    return { blocks: this.#blocks.slice(0, MAX_BLOCKS), isAllThinking: this.#hasThought && !this.#hasAnswer };
  }

  // Each `#read…` method returns the position after what it read, or undefined if that does not start at `at`.

  /** Either marker may be absent: a chat template may supply the opener, and the token limit may cut off the closer. */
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
      // Everything so far was thinking, so discard it.
      this.#blocks = [];
      this.#hasThought = true;
      this.#hasAnswer = false;
      this.#path = undefined;
      this.#wrappers.clear();
    }
    return end;
  }

  #readToken(at: number): number | undefined {
    const text = this.#text;
    if (matchAt(TOKEN, text, at)) return TOKEN.lastIndex;
    // `<s>` is a token if it starts the text, unless it is closed on the same line like the HTML element.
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
    // A tool call may put the file name in a separate tag.
    const content = matchAt(/([^<]{1,260})<\//y, text, wrapper.end)?.[1];
    this.#path = wrapper.path ?? (content && asPath(content) || this.#path);
    return wrapper.end;
  }

  /** Reads a fenced block. Models also open fences at the end of a sentence, and put code on a fence's line. */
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
    const mayStartRule = opensLine && matchAt(RULE_START, text, at);
    const isCss = mayStartRule && (isSetOff && this.#wrappers.size > 0 || this.#followsName(at));
    const isInSentence = !/[`"'\\]/.test(text[at - 1] ?? "") && matchAt(CODE_IN_SENTENCE, text, at);
    const isNestedPage = this.#context.depth > 0 && /^<!doctype/i.test(text.slice(at, at + 9));
    const startsCode = opensLine && this.#startsCode(at) || isNamed && this.#isNamedAsModule();
    if (!(startsCode || isCss || isInSentence || isNestedPage)) return undefined;
    const end = Math.max(at + 1, this.#bareEnd(at, text.length));
    const closer = matchAt(CLOSING_TAG, text, this.#afterSpace(end))?.[1].toLowerCase();
    const isClosed = closer !== undefined && this.#wrappers.has(closer);
    const label = isSetOff ? this.#context.label : undefined;
    const previous = this.#blocks.at(-1);
    this.#add({ start: at, end, label, isClosed, isLoose: !isSetOff && !this.#followsName(at) }, at);
    const block = this.#blocks.at(-1);
    if (block === previous) return end;
    // In a reply without fences, a later version of the code is no more loose than the first.
    const isSameKind = previous && previous === this.#lastUnfenced && previous.language === block!.language;
    if (isSameKind && (opensLine || DOCUMENT.test(block!.text))) block!.isLoose &&= previous.isLoose;
    if (!isClosed) this.#lastUnfenced = block;
    return end;
  }

  /** Whether the next block is named as a script, a style sheet or JSON, any of which can start with any text. */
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

  /** Adds a stretch as a block, or adds the blocks nested in it. `opening` is where the preceding prose ends. */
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

  /** Strips end tokens and wrappers' closing tags, which a model may put before its closing fence. */
  #withoutEndMarkers(code: string): string {
    for (let count = 0; count < 20; count++) {
      if (this.#wrappers.size > 0 && code.endsWith("]]>")) code = code.slice(0, -3).trimEnd();
      const last = code.slice(code.lastIndexOf("<"));
      const name = matchAt(CLOSING_TAG, last, 0)?.[1].toLowerCase();
      const isOpenedInCode = name !== undefined && new RegExp(`<${name}[\\s>]`, "i").test(code);
      const isMarker = matchAt(TOKEN, last, 0)?.[0] === last || this.#wrappers.has(name ?? "") && /^[^>]*>$/.test(last);
      if (!isMarker || isOpenedInCode) break;
      code = code.slice(0, -last.length).trimEnd();
    }
    return code;
  }

  #nextLandmark(at: number): number {
    const inlineCode = matchAt(/`[^`\n]{1,200}`(?!`)/y, this.#text, at);
    return matchAt(LANDMARK, this.#text, at + (inlineCode?.[0].length ?? 1))?.index ?? this.#text.length;
  }

  /** Whether a position is at the start of a line, or directly after a marker. */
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

  /** Returns the line number of a position. Positions must not decrease between calls. */
  #lineOf(position: number): number {
    const counted = this.#counted;
    for (; counted.at < position; counted.at++) if (this.#text.charCodeAt(counted.at) === 10) counted.line++;
    return counted.line;
  }
}

/** Picks a block's language. Content identifies a page or a component; a script or CSS must also fit its label. */
function languageOfBlock(text: string, label: string, path?: string, holds?: SourceLanguage): Language | undefined {
  const detected = languageOf(text, holds);
  const [named] = path ? languagesOfPath(path) : languagesNamed(label);
  if (path && named !== "html" && named !== "js" && named !== "vue") return named;
  if (detected === "html" || detected === "vue") {
    return named === "vue" && /<template[\s>]/.test(text) ? "vue" : detected;
  }
  if (detected === "component") return detected;
  if (named === "js") return detected === "json" && !path ? detected : "js";
  if (named === "css" || named === "json") return named;
  if (named === "html") return detected === "json" || !DOCUMENT.test(text) ? detected : undefined;
  return /^(|text|txt|plaintext|code)$/.test(label) ? detected : undefined;
}

/** Whether markup is still escaped like a string literal, so that it would render with `\n` and without its styles. */
function isEscaped(text: string): boolean {
  const [firstLine] = text.slice(0, 400).split(/\n|<(?:script|pre|code|textarea)\b/i);
  return text[0] === "<" && /^[^]*>(\\r)?\\n[ \\nt]*(<|$)|<[a-z][^<>"]*=\\"/i.test(firstLine);
}

/** Removes the indentation of a fence, as in a list item, from its block if every line has it. */
function dedented(text: string, indentation: string): string {
  if (indentation === "") return text;
  const lines = text.split("\n");
  const isIndented = lines.every((line) => line.startsWith(indentation) || line.trim() === "");
  return isIndented ? lines.map((line) => line.slice(indentation.length)).join("\n") : text;
}
