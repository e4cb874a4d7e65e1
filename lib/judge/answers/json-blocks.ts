import { MAX_JSON_DEPTH } from "../../base/json-lines.ts";
import { parseLooseObject } from "./loose-json.ts";

/** An outermost JSON object, or list of objects, in a reply. */
export interface JsonBlock {
  start: number;
  end: number;
  /** Undefined if the JSON cannot be parsed. */
  value?: object;
  /** The object's top-level keys as written, each with the first characters after its colon. */
  members: [key: string, text: string][];
  /** Whether the surrounding text shows that the block is part of larger JSON whose start is missing. */
  isFragment: boolean;
}

const KEY = String.raw`"(?:[^"\\\n]|\\.){0,200}"|'[^'\n]{0,200}'|“[^”\n]{0,200}”|[a-z_]\w{0,60}`;
/** Matches the start of a block, but not the brace of a LaTeX command such as `\boxed{`. */
const OPENING = new RegExp(
  String.raw`\{(?<!\\[a-z]{1,12}\{)(?=\s{0,200}(?:(?:${KEY})\s{0,20}:|//))|\[(?=\s{0,200}\{)`,
  "gi",
);
const KEY_AT = new RegExp(String.raw`(${KEY})\s{0,20}:`, "iy");
/** Matches a line that cannot continue JSON: words, Markdown or a code fence. */
const PROSE_LINE = /[#*`~<]|-\s|\d+[.)] |\[\[\w{1,20}\]\]|\\boxed|(?!true|false|null)\p{L}/uy;
const AFTER_STRING = /[ \t]{0,40}(?:[,:}\]\r\n]|\/\/|$)/y;
const CLOSING_QUOTES: Record<string, string> = { '"': '"', "'": "'", "“": "”" };
const MAX_MEMBER_CHARS = 120;

/** Returns the JSON blocks of a text in order, visiting each character once. */
export function jsonBlocks(text: string): JsonBlock[] {
  const blocks: JsonBlock[] = [];
  OPENING.lastIndex = 0;
  for (let opening; (opening = OPENING.exec(text));) {
    const start = opening.index;
    const { end, members, isComplete } = scanBlock(text, start);
    const isFragment = /["']\s*:\s*$/.test(text.slice(Math.max(0, start - 20), start)) ||
      /^\s*(?:\]|,\s*["{])/.test(text.slice(end, end + 40));
    blocks.push({ start, end, members, isFragment, value: isComplete ? parse(text.slice(start, end)) : undefined });
    OPENING.lastIndex = end;
  }
  return blocks;
}

/** Follows brackets and strings, tolerating common mistakes, until the block closes or turns into prose. */
function scanBlock(text: string, start: number): Pick<JsonBlock, "end" | "members"> & { isComplete: boolean } {
  const members: JsonBlock["members"] = [];
  let depth = 0;
  let deepest = 0;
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
      at = colon;
      previous = ":";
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

/** Finds a string's end. A quote followed by a word is taken as unescaped text. A code fence ends an open string. */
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
