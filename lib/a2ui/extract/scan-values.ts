import { Buffer } from "node:buffer";
import { MAX_JSON_DEPTH } from "../../base/json-lines.ts";

/** A value or a problem at `offset` in a text. `declared` is true if a fence or a tag marks that part as JSON. */
export type Finding =
  & { offset: number; declared: boolean }
  & (
    | { kind: "json"; json: string }
    | { kind: "parsed"; value: unknown }
    | { kind: "bad_json" | "too_deep" | "stray_text"; problem: string }
  );

const TAG = /(?<!`)<\/?a2ui-json>/iy;
/** Matches JSON, even with bare keys, wrong quotes or comments, but not prose such as `{name}` or `[1]`. */
const OPENS_LIKE_JSON = /\{\s*(?:["'“\\]|[\w$]+\s*:|\/[/*]|$)|\[\s*(?:[{"]|\[\s*[[{"]|\/[/*]|$)/y;
const SCALAR_LINE = /(?:null|true|false|-?\d[\d.eE+-]*|"[^\n<]*")$/my;

/** Whether a text, after any whitespace, starts like a JSON object or list. */
export function startsWithJson(text: string): boolean {
  OPENS_LIKE_JSON.lastIndex = text.length - text.trimStart().length;
  return OPENS_LIKE_JSON.test(text);
}

/**
 * Finds everything in a text that starts like a top-level JSON value, in linear time. Where the text is `declared` to
 * be JSON, and between `<a2ui-json>` tags, anything that is not JSON is reported too.
 */
export function* scanValues(text: string, declared: boolean): Generator<Finding> {
  const alwaysDeclared = declared;
  const matchAt = (pattern: RegExp, at: number) => {
    pattern.lastIndex = at;
    return pattern.exec(text)?.[0];
  };
  let atLineStart = true;
  let strayReported = false;
  // A bracket straight after a value, or after its comma, is left over from broken JSON and not part of any prose.
  let afterValue = false;
  // After a value with unbalanced brackets, each later value is scanned only up to the start of the next one.
  let balanced = true;
  // Most values fill a line or the whole text, so `JSON.parse` is tried before counting brackets, until it first fails.
  let guessing = true;
  for (let offset = 0; offset < text.length;) {
    const char = text[offset];
    if (char <= " ") {
      atLineStart ||= char === "\n";
      offset++;
      continue;
    }
    const tag = char === "<" ? matchAt(TAG, offset) : undefined;
    const mustBeJson = declared && atLineStart;
    const isOpener = char === "{" || char === "[";
    let end = offset + 1;
    const mayGuess: boolean = guessing && balanced && mustBeJson && isOpener;
    const guess: ReturnType<typeof guessValue> = mayGuess ? guessValue(text, offset) : undefined;
    guessing &&= !mayGuess || guess !== undefined;
    if (guess) {
      end = guess.end;
      yield { offset, declared, kind: "parsed", value: guess.value };
    } else if (tag) {
      declared = alwaysDeclared || tag[1] !== "/";
      end = offset + tag.length;
    } else if (isOpener && (mustBeJson || matchAt(OPENS_LIKE_JSON, offset))) {
      const extent = findExtent(text, offset, balanced);
      end = extent.end;
      balanced &&= extent.closed;
      yield { offset, declared, ...classify(text.slice(offset, end), extent) };
    } else if (mustBeJson && matchAt(SCALAR_LINE, offset)) {
      end = SCALAR_LINE.lastIndex;
      yield { offset, declared, kind: "json", json: text.slice(offset, end) };
    } else if ((char === "}" || char === "]") && (afterValue || declared && !strayReported)) {
      strayReported = true;
      yield { offset, declared, kind: "bad_json", problem: `a "${char}" closes nothing` };
    } else if (declared && !strayReported) {
      strayReported = true;
      yield { offset, declared, kind: "stray_text", problem: "text that is not JSON stands among the messages" };
    }
    if (end > offset + 1) strayReported = false;
    afterValue = end > offset + 1 ? !tag : afterValue && char === ",";
    atLineStart = tag !== undefined;
    offset = end;
  }
}

/** Parses the line at `start`, or else the rest of the text. Returns undefined if that fails or may nest too deeply. */
function guessValue(text: string, start: number): { value: unknown; end: number } | undefined {
  const lineEnd = text.indexOf("\n", start);
  const end = lineEnd >= 0 && "}]".includes(text[lineEnd - 1]) ? lineEnd : text.length;
  const json = text.slice(start, end);
  let brackets = 0;
  for (const bracket of json.length > 2 * MAX_JSON_DEPTH ? "{[" : "") {
    for (let at = json.indexOf(bracket); at >= 0; at = json.indexOf(bracket, at + 1)) {
      if (++brackets > MAX_JSON_DEPTH) return undefined;
    }
  }
  try {
    return { value: JSON.parse(json), end };
  } catch {
    return undefined;
  }
}

const [SPACE, NEWLINE, QUOTE, BACKSLASH, OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST, OPEN_TAG] = Buffer.from(
  ' \n"\\{}[]<',
);

interface Extent {
  end: number;
  closed: boolean;
  depth: number;
}

/**
 * Finds the bracket that closes the one at `start`, ignoring brackets in strings. A value that is never closed ends
 * at a tag, or where the next message seems to begin: at a bracket that starts a line and follows no `,`, `:` or `[`.
 */
function findExtent(text: string, start: number, pastNextMessage: boolean): Extent {
  let level = 0, depth = 0, at = start;
  let nextMessage: number | undefined;
  let previous = start;
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code <= SPACE) continue;
    if (code === QUOTE) at = stringEnd(text, at);
    else if (code === OPEN_OBJECT || code === OPEN_LIST) {
      if (at > start && text.charCodeAt(at - 1) === NEWLINE && !",:[".includes(text[previous])) nextMessage ??= at;
      if (nextMessage !== undefined && !pastNextMessage) break;
      depth = Math.max(depth, ++level);
    } else if (code === CLOSE_OBJECT || code === CLOSE_LIST) {
      if (--level === 0) return { end: at + 1, closed: true, depth };
    } else if (code === OPEN_TAG) {
      TAG.lastIndex = at;
      if (TAG.test(text)) break;
    }
    previous = at;
  }
  return { end: nextMessage ?? at, closed: false, depth };
}

/** Returns the index of a string's closing quote, or of the line break or end of text that cuts the string off. */
function stringEnd(text: string, start: number): number {
  let at = start + 1;
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE || code === NEWLINE) break;
    if (code === BACKSLASH) at++;
  }
  return at;
}

function classify(json: string, { closed, depth }: Extent) {
  if (!closed) return { kind: "bad_json", problem: "JSON opens and is never closed" } as const;
  if (depth > MAX_JSON_DEPTH) {
    return { kind: "too_deep", problem: `JSON is nested deeper than the limit of ${MAX_JSON_DEPTH} levels` } as const;
  }
  return { kind: "json", json } as const;
}
