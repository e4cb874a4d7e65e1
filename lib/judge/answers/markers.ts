/** What a marker holds, and where it ends. */
export interface Marker {
  content: string;
  end: number;
}

/** The last `[[…]]`, `\boxed{…}` or `<answer>…</answer>` of a text in lower case. */
export function lastMarker(text: string): Marker | undefined {
  return [lastBetween(text, "[[", "]]"), lastBox(text), lastTag(text, "answer")]
    .reduce((last, one) => one && (!last || one.end > last.end) ? one : last, undefined);
}

export function lastTag(text: string, name: string): Marker | undefined {
  return lastBetween(text, `<${name}>`, `</${name}>`);
}

function lastBetween(text: string, open: string, close: string): Marker | undefined {
  const lastClose = text.lastIndexOf(close);
  const start = lastClose < 0 ? -1 : text.lastIndexOf(open, lastClose);
  if (start < 0) return undefined;
  const end = text.indexOf(close, start);
  return { content: text.slice(start + open.length, end), end: end + close.length };
}

/** A box holds at most one level of braces, as in `\boxed{\text{A}}`; one with more has no value. */
function lastBox(text: string): Marker | undefined {
  const start = text.lastIndexOf("\\boxed{", text.lastIndexOf("}"));
  if (start < 0 || !text.includes("}", start)) return undefined;
  const [box = "", content = ""] = /^\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}/.exec(text.slice(start, start + 2000)) ?? [];
  return {
    content: content.replace(/\\(?:text|math)\w*\{([^{}]*)\}/g, "$1").replace(/\\([%_ ])/g, "$1"),
    end: start + Math.max(1, box.length),
  };
}
