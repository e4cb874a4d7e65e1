import { MAX_JSON_DEPTH } from "../../base/json-lines.ts";

/** What stands at `offset` in a text. `declared` tells whether the place was marked as holding JSON. */
export type Finding =
  & { offset: number; declared: boolean }
  & (
    | { kind: "json"; json: string }
    | { kind: "parsed"; value: unknown }
    | { kind: "bad_json" | "too_deep" | "stray_text"; problem: string }
  );

const TAG = /(?<!`)<\/?a2ui-json>/iy;
/** Sets JSON apart from prose such as `{name}` or `[1]`, while catching its broken kin: bare keys, quotes, comments. */
const OPENS_LIKE_JSON = /\{\s*(?:["'“\\]|[\w$]+\s*:|\/[/*]|$)|\[\s*(?:[{"]|\[\s*[[{"]|\/[/*]|$)/y;
const SCALAR_LINE = /(?:null|true|false|-?\d[\d.eE+-]*|"[^\n<]*")$/my;

/** Whether the first thing in a text opens like JSON. */
export function startsWithJson(text: string): boolean {
  OPENS_LIKE_JSON.lastIndex = text.length - text.trimStart().length;
  return OPENS_LIKE_JSON.test(text);
}

/**
 * Finds whatever opens like a top-level JSON value in a text, and how far it runs. Where JSON is
 * `declared`, as it also is between `<a2ui-json>` tags, anything else is reported too. Takes linear time.
 */
export function* scanValues(text: string, declared: boolean): Generator<Finding> {
  const alwaysDeclared = declared;
  const matchAt = (pattern: RegExp, at: number) => (pattern.lastIndex = at, pattern.exec(text)?.[0]);
  let lineIsFresh = true;
  let strayReported = false;
  // A bracket straight after a value, or after its comma, is left over from broken JSON and not part of any prose.
  let afterValue = false;
  // Once brackets have failed to balance, no later value is followed past the start of the next one.
  let balanced = true;
  // Most values fill a line or the whole text. Parsing that is quicker than following brackets, until it once fails.
  let guessing = true;
  for (let offset = 0; offset < text.length;) {
    const char = text[offset];
    if (char <= " ") {
      lineIsFresh ||= char === "\n";
      offset++;
      continue;
    }
    const tag = char === "<" ? matchAt(TAG, offset) : undefined;
    const mustBeJson = declared && lineIsFresh;
    let end = offset + 1;
    const mayGuess: boolean = guessing && balanced && mustBeJson && (char === "{" || char === "[");
    const guess: ReturnType<typeof guessValue> = mayGuess ? guessValue(text, offset) : undefined;
    guessing &&= !mayGuess || guess !== undefined;
    if (guess) {
      end = guess.end;
      yield { offset, declared, kind: "parsed", value: guess.value };
    } else if (tag) {
      declared = alwaysDeclared || tag[1] !== "/";
      end = offset + tag.length;
    } else if ((char === "{" || char === "[") && (mustBeJson || matchAt(OPENS_LIKE_JSON, offset))) {
      const extent = measure(text, offset, balanced);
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
    lineIsFresh = tag !== undefined;
    offset = end;
  }
}

/** The value that fills the line at `start`, or else the rest of the text, if it has too few brackets to be too deep. */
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

const [SPACE, NEWLINE, QUOTE, BACKSLASH, OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST, OPEN_TAG] = [
  ...' \n"\\{}[]<',
]
  .map((char) => char.charCodeAt(0));

interface Extent {
  end: number;
  closed: boolean;
  depth: number;
}

/**
 * Follows brackets, outside strings, from the one at `start` to its partner. A value that never closes ends at a tag,
 * or where the next message seems to begin: at a bracket that starts a line and continues nothing.
 */
function measure(text: string, start: number, pastNextMessage: boolean): Extent {
  let [level, depth, at] = [0, 0, start];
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
    } else if (code === OPEN_TAG && (TAG.lastIndex = at, TAG.test(text))) break;
    previous = at;
  }
  return { end: nextMessage ?? at, closed: false, depth };
}

/** The index of a string's closing quote, or of the line break or end that cuts it off. */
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
