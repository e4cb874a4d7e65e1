const TOKEN = /\s*("(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*'|[{}[\]:,]|[\w.+-]+)/gy;
const PYTHON_WORDS = new Map([["True", "true"], ["False", "false"], ["None", "null"]]);
/** A regular expression may run out of stack on a longer string. */
const MAX_CHARS = 20_000;

/**
 * Parses a flat object with harmless mistakes: a trailing comma, Python's quotes and keywords, an unknown escape such
 * as `\$`, or a line break in a string. Returns undefined for anything else, and never fills in missing text.
 */
export function parseLooseObject(source: string): object | undefined {
  if (source.length > MAX_CHARS || source[0] !== "{") return undefined;
  const tokens = [...source.matchAll(TOKEN)];
  const last = tokens.at(-1)!;
  if (last.index + last[0].length < source.length) return undefined;
  const texts = tokens.map(([, text]) => text);
  if (texts.includes("{", 1)) return undefined;
  const isTrailingComma = (i: number) =>
    texts[i] === "," && "}]".includes(texts[i + 1]) && !"{[".includes(texts[i - 1]);
  const strict = texts.filter((_, i) => !isTrailingComma(i))
    .map((text) => /^["']/.test(text) ? strictString(text) : PYTHON_WORDS.get(text) ?? text);
  try {
    return JSON.parse(strict.join(" "));
  } catch {
    return undefined;
  }
}

function strictString(quoted: string): string {
  const content = quoted.slice(1, -1).replace(
    /(\\(?:["\\/bfnrt]|u[\da-fA-F]{4}))|\\([^])|["\t\r\n]/g,
    (match, valid?: string, escaped?: string) => valid ?? JSON.stringify(escaped ?? match).slice(1, -1),
  );
  return `"${content}"`;
}
