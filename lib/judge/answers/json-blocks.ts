import { MAX_JSON_DEPTH } from "../../base/json-lines.ts";
import { parseLooseObject } from "./loose-json.ts";

/** An outermost JSON object, or list of objects, in a reply. It may be broken. */
export interface JsonBlock {
  start: number;
  end: number;
  /** Undefined if it is broken. */
  value?: object;
  /** The object's own keys as they are written, each with the start of the text after its colon. */
  members: [key: string, text: string][];
  /** Whether the text around it shows that it is a piece of larger JSON, whose start was lost. */
  isFragment: boolean;
}

const KEY = String.raw`"(?:[^"\\\n]|\\.){0,200}"|'[^'\n]{0,200}'|“[^”\n]{0,200}”|[a-z_]\w{0,60}`;
/** The brace of a LaTeX command, such as `\boxed{`, opens no object. */
const OPENING = new RegExp(
  String.raw`\{(?<!\\[a-z]{1,12}\{)(?=\s{0,200}(?:(?:${KEY})\s{0,20}:|//))|\[(?=\s{0,200}\{)`,
  "gi",
);
const KEY_AT = new RegExp(String.raw`(${KEY})\s{0,20}:`, "iy");
/** A line that can't go on with JSON: words, Markdown or a fence. */
const PROSE_LINE = /[#*`~<]|-\s|\d+[.)] |\[\[\w{1,20}\]\]|\\boxed|(?!true|false|null)\p{L}/uy;
const AFTER_STRING = /[ \t]{0,40}(?:[,:}\]\r\n]|\/\/|$)/y;
const CLOSING_QUOTES: Record<string, string> = { '"': '"', "'": "'", "“": "”" };
const MAX_MEMBER_CHARS = 120;

/** The blocks of a text, in order. Each character is visited once. */
export function jsonBlocks(text: string): JsonBlock[] {
  const blocks: JsonBlock[] = [];
  OPENING.lastIndex = 0;
  for (let opening; (opening = OPENING.exec(text));) {
    const start = opening.index;
    const { end, members, isComplete } = measure(text, start);
    const isFragment = /["']\s*:\s*$/.test(text.slice(Math.max(0, start - 20), start)) ||
      /^\s*(?:\]|,\s*["{])/.test(text.slice(end, end + 40));
    blocks.push({ start, end, members, isFragment, value: isComplete ? parse(text.slice(start, end)) : undefined });
    OPENING.lastIndex = end;
  }
  return blocks;
}

/** Follows brackets and strings, forgiving what a model gets wrong, until the block closes or prose takes over. */
function measure(text: string, start: number): Pick<JsonBlock, "end" | "members"> & { isComplete: boolean } {
  const members: JsonBlock["members"] = [];
  let [depth, deepest] = [0, 0];
  let mayStartToken = true;
  let previous = "{";
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === " " || char === "\t" || char === "\r") continue;
    if (char === "\n") {
      const isBareKey = "{,".includes(previous) && matchesAt(KEY_AT, text, at + 1);
      if (!isBareKey && matchesAt(PROSE_LINE, text, at + 1)) return { end: at, members, isComplete: false };
      mayStartToken = true;
      continue;
    }
    if (mayStartToken && depth === 1 && text[start] === "{" && matchesAt(KEY_AT, text, at)) {
      const colon = KEY_AT.lastIndex - 1;
      const key = text.slice(at, colon).trimEnd();
      members.push([char in CLOSING_QUOTES ? key.slice(1, -1) : key, text.slice(colon + 1, colon + MAX_MEMBER_CHARS)]);
      [at, previous] = [colon, ":"];
      continue;
    }
    if (mayStartToken && char in CLOSING_QUOTES) at = closingQuote(text, at);
    else if (char === "{" || char === "[") deepest = Math.max(deepest, ++depth);
    else if ((char === "}" || char === "]") && --depth === 0) {
      return { end: at + 1, members, isComplete: deepest <= MAX_JSON_DEPTH };
    }
    mayStartToken = "{[,:".includes(char);
    previous = char;
  }
  return { end: text.length, members, isComplete: false };
}

/** A quote that a word follows is a bare one inside the string. A string that is still open at a fence ends there. */
function closingQuote(text: string, start: number): number {
  const quote = CLOSING_QUOTES[text[start]];
  for (let at = start + 1; at < text.length; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (char === quote && matchesAt(AFTER_STRING, text, at + 1)) return at;
    else if (char === "\n" && text.startsWith("```", at + 1)) return at - 1;
  }
  return text.length;
}

function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

function parse(source: string): object | undefined {
  try {
    return JSON.parse(source);
  } catch {
    return parseLooseObject(source);
  }
}
