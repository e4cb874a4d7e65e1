import { MAX_JSON_DEPTH } from "../base/json-lines.ts";

type Span = [start: number, end: number];

/**
 * Finds the first complete JSON object with an `answer` key, whatever prose, quotes or broken JSON surround it.
 *
 * Runs in linear time. A scan marks every bracket outside a string, so a second scan can only start inside a
 * string of the first. The two then disagree about every quote, so no third scan can cover the same text.
 */
export function findAnswerObject(text: string): Span | undefined {
  const visited = new Uint8Array(text.length);
  for (let start = text.indexOf("{"); start >= 0; start = text.indexOf("{", start + 1)) {
    const span = visited[start] ? undefined : scan(text, start, visited);
    if (span) return span;
  }
  return undefined;
}

const SCALAR = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

interface Frame {
  start: number;
  closer: "}" | "]";
  /** Levels of nesting, including this frame. */
  height: number;
  hasAnswer: boolean;
  /** Whether an enclosing object also has an `answer`, which makes this object only a detail of that verdict. */
  shadowed: boolean;
}

/** Follows JSON's grammar from `start` until it fails. Returns the earliest object with an `answer` that closed. */
function scan(text: string, start: number, visited: Uint8Array): Span | undefined {
  const stack: Frame[] = [];
  let earliest: Span | undefined;
  let expected: "value" | "key" | "colon" | "comma" = "value";
  let previous = "";
  for (let at = start; at >= 0 && at < text.length;) {
    const char = text[at];
    const frame = stack.at(-1);
    if (" \t\r\n".includes(char)) {
      at++;
      continue;
    }
    const mayClose = expected === "comma" || previous === "{" || previous === "[";
    previous = char;
    if (frame && mayClose && char === frame.closer) {
      stack.pop();
      at++;
      const isVerdict = frame.hasAnswer && !frame.shadowed && frame.height <= MAX_JSON_DEPTH;
      if (isVerdict && (!earliest || frame.start < earliest[0])) earliest = [frame.start, at];
      const parent = stack.at(-1);
      if (!parent) return earliest;
      parent.height = Math.max(parent.height, frame.height + 1);
      expected = "comma";
    } else if (expected === "value" && (char === "{" || char === "[")) {
      visited[at] = 1;
      const shadowed = frame !== undefined && (frame.shadowed || frame.hasAnswer);
      stack.push({ start: at++, closer: char === "{" ? "}" : "]", height: 1, hasAnswer: false, shadowed });
      expected = char === "{" ? "key" : "value";
    } else if (expected === "value") {
      at = char === '"' ? stringEnd(text, at) : matchEnd(SCALAR, text, at);
      expected = "comma";
    } else if (expected === "key" && char === '"') {
      const end = stringEnd(text, at);
      frame!.hasAnswer ||= end > 0 && text.slice(at, end) === '"answer"';
      at = end;
      expected = "colon";
    } else if ((expected === "colon" && char === ":") || (expected === "comma" && char === ",")) {
      at++;
      expected = char === "," && frame!.closer === "}" ? "key" : "value";
    } else break;
  }
  return earliest;
}

/** Returns the end offset of the string that opens at `start`, or -1 if it is not a valid JSON string. */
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
