import type { Value, ValueType } from "../../stats/values.ts";
import { normalise, readStatedValue } from "./read-value.ts";

/** `Label: …` at the start of a line or a sentence. */
export interface LabelledLine {
  /** The label without Markdown or a trailing range such as `(1-5)`. */
  label: string;
  /** The upper end of the trailing range, if there was one. */
  outOf?: number;
  /** Whether the label is in quotes, like a JSON key whose braces are missing. */
  isQuoted: boolean;
  start: number;
  /** The offset just after the colon. */
  valueStart: number;
  /** The offset of the next labelled line, or the end of the text. */
  limit: number;
}

const MAX_LABEL_CHARS = 140;
const BEFORE_LABEL = /^[^]*(?:\n|[.!?][*_]* |<\/?\w+>)/;
export const LIST_MARK = /^[\s#>•+|-]*(?:\d+[.)] )?/;
const RANGE = /\((?:\d+ ?(?:-|–|to) ?|out of |\/)(\d+)\)$/;

/** Returns the labelled lines of a lower-case text, in order. */
export function labelledLines(text: string): LabelledLine[] {
  const lines: LabelledLine[] = [];
  let previous = 0;
  for (const { index } of text.matchAll(/[:：]/g)) {
    const from = Math.max(previous, index - MAX_LABEL_CHARS);
    const before = text.slice(from, index);
    const opening = BEFORE_LABEL.exec(before)?.[0];
    previous = index + 1;
    if (opening === undefined && from > 0) continue;
    const start = from + (opening?.length ?? 0);
    const label = normalise(text.slice(start, index).replace(/[*`]/g, "").replace(LIST_MARK, ""));
    const [range = "", top] = RANGE.exec(label) ?? [];
    if (lines.length > 0) lines.at(-1)!.limit = start;
    lines.push({
      label: normalise(label.slice(0, label.length - range.length)),
      outOf: top ? Number(top) : undefined,
      isQuoted: /["']$/.test(before.trimEnd()),
      start,
      valueStart: previous,
      limit: text.length,
    });
  }
  return lines;
}

/** Returns the text after a label and its end offset. It may be on the next line or, for labels, in a list below. */
export function lineContent(text: string, line: LabelledLine, type: ValueType): { content: string; end: number } {
  const rest = text.slice(line.valueStart, line.limit);
  const skipped = /^[\s*_]*/.exec(rest)![0];
  const isBelow = skipped.includes("\n");
  const spansLines = type.kind === "labels" && (isBelow || /^[^\n]*, ?\n/.test(rest));
  const length = rest.slice(skipped.length).search(spansLines ? /\n#|<\// : /\n|<\//);
  const end = length < 0 ? line.limit : line.valueStart + skipped.length + length;
  return { content: text.slice(line.valueStart + skipped.length, end), end };
}

/** Reads the value from a labelled line's `content`. Returns null if it is not a clear value of the type. */
export function lineValue(text: string, line: LabelledLine, content: string, type: ValueType): Value | null {
  const isBelow = /^[ \t*_]*\n/.test(text.slice(line.valueStart, line.limit));
  // Below a label, `1. The header` and `A. Layout` start a list and are not values.
  if (isBelow && /^\w{1,2}[.)] +\S/.test(content)) return null;
  // A list of labels that continues with `- overlap: …` or `Also: overlap` cannot be read completely.
  const next = text.slice(line.limit, line.limit + 12);
  const continues = isBelow ? /^\s*[-*•] /.test(next) : /^\s*(?:also|and|plus)\b/.test(next);
  if (type.kind === "labels" && continues) return null;
  return readStatedValue(content, type);
}
