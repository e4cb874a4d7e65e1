import type { Value, ValueType } from "../../stats/values.ts";
import { bare, readStatedValue } from "./read-value.ts";

/** `Label: …` at the start of a line or a sentence. */
export interface LabelledLine {
  /** Without Markdown, and without a range such as `(1-5)` after it. */
  label: string;
  /** The top of that range. */
  outOf?: number;
  /** Whether the label is in quotes, like a key of JSON that has lost its braces. */
  isQuoted: boolean;
  start: number;
  /** Where what follows the colon starts. */
  valueStart: number;
  /** Where the next label that opens a line or a sentence starts. */
  limit: number;
}

/** How far before a colon its label may start. */
const REACH = 140;
const BEFORE_LABEL = /^[^]*(?:\n|[.!?][*_]* |<\/?\w+>)/;
export const LIST_MARK = /^[\s#>•+|-]*(?:\d+[.)] )?/;
const RANGE = /\((?:\d+ ?(?:-|–|to) ?|out of |\/)(\d+)\)$/;

/** Those of a text in lower case, in order. */
export function labelledLines(text: string): LabelledLine[] {
  const lines: LabelledLine[] = [];
  let previous = 0;
  for (const { index } of text.matchAll(/[:：]/g)) {
    const from = Math.max(previous, index - REACH);
    const before = text.slice(from, index);
    const opening = BEFORE_LABEL.exec(before)?.[0];
    previous = index + 1;
    if (opening === undefined && from > 0) continue;
    const start = from + (opening?.length ?? 0);
    const label = bare(text.slice(start, index).replace(/[*`]/g, "").replace(LIST_MARK, ""));
    const [range = "", top] = RANGE.exec(label) ?? [];
    if (lines.length > 0) lines.at(-1)!.limit = start;
    lines.push({
      label: bare(label.slice(0, label.length - range.length)),
      outOf: top ? Number(top) : undefined,
      isQuoted: /["']$/.test(before.trimEnd()),
      start,
      valueStart: previous,
      limit: text.length,
    });
  }
  return lines;
}

/** What follows a line's label, and where that ends. It may stand on the next line; labels may fill a list below. */
export function lineContent(text: string, line: LabelledLine, type: ValueType): { content: string; end: number } {
  const rest = text.slice(line.valueStart, line.limit);
  const skipped = /^[\s*_]*/.exec(rest)![0];
  const isBelow = skipped.includes("\n");
  const runsOn = type.kind === "labels" && (isBelow || /^[^\n]*, ?\n/.test(rest));
  const length = rest.slice(skipped.length).search(runsOn ? /\n#|<\// : /\n|<\//);
  const end = length < 0 ? line.limit : line.valueStart + skipped.length + length;
  return { content: text.slice(line.valueStart + skipped.length, end), end };
}

/** The value in what follows a line's label. */
export function lineValue(text: string, line: LabelledLine, content: string, type: ValueType): Value | null {
  const isBelow = /^[ \t*_]*\n/.test(text.slice(line.valueStart, line.limit));
  // Below a label, `1. The header` and `A. Layout` open a list.
  if (isBelow && /^\w{1,2}[.)] +\S/.test(content)) return null;
  // A list of labels that goes on with `- overlap: …` or `Also: overlap` can't be read to its end.
  const next = text.slice(line.limit, line.limit + 12);
  const goesOn = isBelow ? /^\s*[-*•] /.test(next) : /^\s*(?:also|and|plus)\b/.test(next);
  if (type.kind === "labels" && goesOn) return null;
  return readStatedValue(content, type);
}
