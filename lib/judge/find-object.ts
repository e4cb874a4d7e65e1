import { MAX_JSON_DEPTH } from "../base/json-lines.ts";

/** Tests a key as it is written, without its quotes. */
type KeyTest = (key: string) => boolean;

type Span = [start: number, end: number];

/**
 * Where the first whole JSON object with such a key is, whatever prose, quotes or broken JSON surround it.
 *
 * Linear in the text: a scan settles every brace that it meets outside a string, so a new one starts only inside the
 * strings of another. Those two disagree about every quote from then on, which leaves no place for a third.
 */
export function findObject(text: string, isWanted: KeyTest): Span | undefined {
  const settled = new Uint8Array(text.length);
  for (let start = text.indexOf("{"); start >= 0; start = text.indexOf("{", start + 1)) {
    const span = settled[start] ? undefined : scan(text, start, settled, isWanted);
    if (span) return span;
  }
  return undefined;
}

const SCALAR = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

interface Frame {
  start: number;
  closer: "}" | "]";
  /** Levels of nesting, itself included. */
  height: number;
  hasAnswer: boolean;
  /** Inside an object that has an answer of its own, so at most a detail of the verdict. */
  shadowed: boolean;
}

/**
 * Follows JSON's grammar from `start` for as long as it holds. Gives the span of the earliest wanted object that closed
 * meanwhile.
 */
function scan(
  text: string,
  start: number,
  settled: Uint8Array,
  isWanted: KeyTest,
): Span | undefined {
  const stack: Frame[] = [];
  let found: Span | undefined;
  let expected: "value" | "key" | "colon" | "comma" = "value";
  let mayClose = false;
  for (let at = start; at >= 0 && at < text.length;) {
    const char = text[at];
    const frame = stack.at(-1);
    if (" \t\r\n".includes(char)) {
      at++;
      continue;
    }
    if (frame && mayClose && char === frame.closer) {
      stack.pop();
      at++;
      const isVerdict = frame.hasAnswer && !frame.shadowed && frame.height <= MAX_JSON_DEPTH;
      if (isVerdict && (!found || frame.start < found[0])) found = [frame.start, at];
      const parent = stack.at(-1);
      if (!parent) return found;
      parent.height = Math.max(parent.height, frame.height + 1);
      expected = "comma";
    } else if (expected === "value" && (char === "{" || char === "[")) {
      settled[at] = 1;
      const shadowed = frame !== undefined && (frame.shadowed || frame.hasAnswer);
      stack.push({ start: at++, closer: char === "{" ? "}" : "]", height: 1, hasAnswer: false, shadowed });
      [expected, mayClose] = [char === "{" ? "key" : "value", true];
    } else if (expected === "value") {
      at = char === '"' ? stringEnd(text, at) : matchEnd(SCALAR, text, at);
      [expected, mayClose] = ["comma", true];
    } else if (expected === "key" && char === '"') {
      const end = stringEnd(text, at);
      frame!.hasAnswer ||= end > 0 && isWanted(text.slice(at + 1, end - 1));
      at = end;
      [expected, mayClose] = ["colon", false];
    } else if ((expected === "colon" && char === ":") || (expected === "comma" && char === ",")) {
      at++;
      [expected, mayClose] = [char === "," && frame!.closer === "}" ? "key" : "value", false];
    } else break;
  }
  return found;
}

/** Where the string that opens at `start` ends, or -1 if it is not a JSON string. */
function stringEnd(text: string, start: number): number {
  for (let at = start + 1; at >= 0 && text.charCodeAt(at) >= 0x20;) {
    if (text[at] === '"') return at + 1;
    at = text[at] === "\\" ? matchEnd(ESCAPE, text, at) : at + 1;
  }
  return -1;
}

function matchEnd(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : -1;
}
