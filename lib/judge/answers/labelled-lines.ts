import type { Value, ValueType } from "../../stats/values.ts";
import { fieldKey } from "./format.ts";
import { lastMarker } from "./markers.ts";
import { bare, readValue } from "./read-value.ts";

/** `Label: …` at the start of a line or a sentence. */
export interface LabelledLine {
  /** Without Markdown, and without a range such as `(1-5)` after it. */
  label: string;
  /** The top of that range. */
  outOf?: number;
  /** Where what follows the colon starts. */
  start: number;
}

/** How far before a colon its label may start. */
const REACH = 140;
const BEFORE_LABEL = /^[^]*(?:[\n\r]|[.!?][*_]* )/;
const LIST_MARK = /^[\s#>•-]*(?:\d+[.)] )?/;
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
    // A key in quotes is JSON, which has had its turn.
    if (opening === undefined && from > 0 || /["']\s*$/.test(before)) continue;
    const label = bare(before.slice(opening?.length).replace(/[*`]/g, "").replace(LIST_MARK, ""));
    const [range = "", top] = RANGE.exec(label) ?? [];
    lines.push({
      label: bare(label.slice(0, label.length - range.length)),
      outOf: top ? Number(top) : undefined,
      start: previous,
    });
  }
  return lines;
}

const WHOLE = "(?:(?:the|my|final|overall|total|revised|updated|corrected)[ _]){0,3}";
const NOUNS = { number: "", choice: "|choice|winner", labels: "|labels?" };
const ANSWER_LABELS = Object.fromEntries(
  Object.entries(NOUNS).map(([kind, more]) => [kind, new RegExp(`^${WHOLE}(?:answer|score|rating|verdict${more})$`)]),
);
const QUALIFIED = /^(?!.*(?:confiden|certain|max|min(?:imum)? ))(?:\p{L}+[ _-]){1,2}(?:score|rating)$/u;

/**
 * The last line that is labelled as the answer. Failing that, one such as `Similarity score`, if there is only one of its
 * kind: of `Layout score` and `Colour score`, neither is the answer.
 */
export function answerLine(lines: readonly LabelledLine[], { kind }: ValueType): LabelledLine | undefined {
  const qualified = lines.filter(({ label }) => QUALIFIED.test(label));
  return lines.findLast(({ label }) => ANSWER_LABELS[kind].test(label)) ??
    (qualified.every(({ label }) => label === qualified[0].label) ? qualified.at(-1) : undefined);
}

/** The last line that is labelled with a field's name, as `Layout` or `Final layout score` are. */
export function fieldLine(lines: readonly LabelledLine[], name: string): LabelledLine | undefined {
  const keys = new Set(
    ["", "final"].flatMap((before) => ["", "score", "rating"].map((after) => before + fieldKey(name) + after)),
  );
  return lines.findLast(({ label }) => keys.has(fieldKey(label)));
}

/** A remark after the value, as in `4 (good)`, `4 - good` or `4. The layout is close.` */
const REMARK = /^(.{1,100}?)(?: \(| [-–—] |[.;,][*_]* )(.*)$/s;
const HEDGE = /\b(?:or|to|of|not|maybe|perhaps|half|zero|one|two|three|four|five|six|seven|eight|nine|ten)\b/;

/** What follows a line's label, and where that ends. It may stand on the next line; labels may fill a list below. */
export function lineValue(text: string, line: LabelledLine, type: ValueType): { value: Value | null; end: number } {
  const rest = text.slice(line.start);
  const skipped = /^[\s*_]*/.exec(rest)![0];
  const isBelow = skipped.includes("\n");
  const runsOn = type.kind === "labels" && (isBelow || /^[^\n]*,[ \r]?\n/.test(rest));
  // A list ends at the next labelled line or heading.
  const length = rest.slice(skipped.length).search(runsOn ? /\n(?![ \t]{0,8}[-*•] )(?:#|[^\n:]{1,40}:)/ : /[\r\n]/);
  const end = length < 0 ? text.length : line.start + skipped.length + length;
  const given = text.slice(line.start + skipped.length, end);
  if (type.kind === "number" && (line.outOf ?? type.max) !== type.max) return { value: null, end };
  return { value: readValue(given, type) ?? markedOrRemarked(given, type), end };
}

function markedOrRemarked(given: string, type: ValueType): Value | null {
  const marker = lastMarker(given);
  if (marker) return readValue(marker.content, type);
  const [, head, remark] = REMARK.exec(given) ?? [];
  if (head === undefined || type.kind === "labels") return null;
  // A remark that names another value may qualify this one.
  const value = readValue(head, type);
  const words = ` ${remark.replace(/[^\p{L}\p{N}]+/gu, " ")} `;
  const isQualified = type.kind === "number"
    ? /\d/.test(remark) || HEDGE.test(words.split(" ", 3).join(" "))
    : type.options.some((other) => other !== value && words.includes(` ${bare(other)} `));
  return isQualified ? null : value;
}
