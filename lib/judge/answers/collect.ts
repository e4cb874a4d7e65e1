import type { Value, ValueType } from "../../stats/values.ts";
import { answersOtherQuestion, type Candidate, isBlank } from "./candidate.ts";
import { jsonCandidates } from "./json-candidates.ts";
import { lineContent, lineValue } from "./labelled-lines.ts";
import { type Marker, tagMarkers } from "./markers.ts";
import { type NameReader, statesOtherScale } from "./names.ts";
import { normalise, readStatedValue } from "./read-value.ts";
import type { ParsedReply } from "./reply.ts";

/** What to look for in a reply. */
export interface Target {
  type: ValueType;
  /** Recognises the labels and tags that hold the value. */
  readName: NameReader;
  /** The JSON key that holds the value. Default: `answer`, `score`, `rating` or `verdict`. */
  field?: string;
  /** If true, only verdicts under this field's name count, and unlabelled markers are ignored. */
  isNamed: boolean;
}

/** Returns everything in a reply that looks like a verdict, in reading order. */
export function collectCandidates(reply: ParsedReply, target: Target): Candidate[] {
  const json = reply.blocks.flatMap(([start, block]) =>
    jsonCandidates(block, target.type, target.field)
      .map((candidate): Candidate => ({ ...candidate, form: "json", start, end: start + 1, series: [] }))
  );
  const inner = [...json, ...markerCandidates(reply, target, json)].sort(byStart);
  const all = [...lineCandidates(reply, target, inner), ...inner, ...proseMentions(reply, target)].sort(byStart);
  // Drop a placeholder, or a label above a paragraph, if a real verdict follows it.
  const lastStated = all.findLastIndex(({ isBlank, rank }) => !isBlank && rank !== "part");
  const stated = all.filter(({ isBlank }, i) => !isBlank || i > lastStated);
  return hasOtherScale(reply, target) ? stated.map((candidate) => ({ ...candidate, value: null })) : stated;
}

/** Whether a line such as `Max score: 10` sets another scale. `Max:` alone is ignored, as it may be page text. */
function hasOtherScale({ prose, lines }: ParsedReply, { type, readName }: Target): boolean {
  return lines.some(({ label, valueStart }) =>
    !/^max(?:imum)?(?: value)?$/.test(label) &&
    statesOtherScale(label, prose.slice(valueStart, valueStart + 40), type) && !readName(label)
  );
}

const byStart = (a: { start: number }, b: { start: number }) => a.start - b.start;

const OTHER_SCALE = /^[ *_]{0,8}(?:\/|\(?out of)[ *_]{0,8}(\d+(?:\.\d+)?)/;
const INNER_LABEL = /^ ?(?:final )?(?:answer|score|rating|verdict):/;
const ALTERNATIVE = /^[\s"'*]*(?:or|to|and|[-–/,<>])[\s"'*]*$/;
const MARKER_OPENING = /\[\[|\\boxed|<(?:answer|score|rating|verdict)>/;

function markerCandidates(reply: ParsedReply, { type, readName, isNamed }: Target, json: Candidate[]): Candidate[] {
  const { prose, truncated } = reply;
  const markers = [...isNamed ? [] : reply.markers, ...tagMarkers(prose, reply.elements, readName)].sort(byStart);
  const labels = reply.lines.filter(({ label }) => readName(label));
  const starts = [...markers, ...json, ...labels].map(({ start }) => start).sort((a, b) => a - b);
  let next = 0;
  // If a marker encloses another verdict, as in `<answer>Score: 4</answer>`, only the inner verdict counts.
  const innermost = markers.filter(({ start, end }) => {
    while (starts[next] <= start) next++;
    return !(starts[next] < end);
  });
  const candidates = innermost.flatMap((marker, i): Candidate[] => {
    const { start, end, content, name } = marker;
    const gap = i > 0 ? prose.slice(innermost[i - 1].end, start) : "";
    const isAlternative = !name && gap.length < 12 && ALTERNATIVE.test(gap);
    const value = isAlternative ? null : markerValue(prose, marker, type);
    if (value === null && name && answersOtherQuestion(name, content, type)) return [];
    // Repeated `<score>` tags usually score different parts, so they do not correct each other.
    const series = !name || name.key === "answer" || isNamed ? ["marker"] : [];
    const blank = value === null && isBlank(content, type);
    return [{ form: "marker", start, end, value, rank: name?.rank ?? "plain", series, isBlank: blank }];
  });
  // If the reply was cut off inside a marker, that marker would have been the final verdict, so the value is unknown.
  const tail = candidates.at(-1)?.end ?? 0;
  const offset = truncated && !isNamed ? prose.slice(tail).search(MARKER_OPENING) : -1;
  const start = tail + offset;
  if (offset < 0 || markers.some((marker) => marker.start >= start)) return candidates;
  return [...candidates, { form: "marker", start, end: prose.length, value: null, rank: "plain", series: [] }];
}

function markerValue(prose: string, { content, end }: Marker, type: ValueType): Value | null {
  const outOf = OTHER_SCALE.exec(prose.slice(end, end + 40))?.[1];
  if (type.kind === "number" && Number(outOf ?? type.max) !== type.max) return null;
  return readStatedValue(content.replace(INNER_LABEL, ""), type);
}

/** Reads labelled lines. In `Final answer: [[B]]` the label only passes its rank to the marker or JSON in `inner`. */
function lineCandidates(reply: ParsedReply, { type, readName, isNamed }: Target, inner: Candidate[]): Candidate[] {
  const { prose, truncated } = reply;
  const markers = isNamed ? reply.markers.toSorted(byStart) : [];
  let next = 0;
  let nextMarker = 0;
  return reply.lines.flatMap((line): Candidate[] => {
    const name = readName(line.label);
    if (!name) return [];
    const { content, end } = lineContent(prose, line, type);
    const isOtherScale = type.kind === "number" && (line.outOf ?? type.max) !== type.max;
    let value = lineValue(prose, line, content, type);
    if (truncated && end >= prose.length && mayBeCutShort(value, type, prose)) value = null;

    for (; inner[next]?.start < line.valueStart; next++);
    const first = next;
    if (content.startsWith("[[") && inner[next]?.start < end) value = null;
    for (; value === null && inner[next]?.start < end; next++) {
      const enclosed = inner[next];
      if (enclosed.rank === "plain") enclosed.rank = name.rank;
      if (enclosed.form === "marker") enclosed.series = [...enclosed.series, name.key];
      if (isOtherScale) enclosed.value = null;
    }
    if (next > first) {
      if (!prose.slice(line.start, inner[first].start).includes("\n")) inner[first].start = line.start;
      return [];
    }
    for (; markers[nextMarker]?.start < line.valueStart; nextMarker++);
    const isOnlyMarker = markers[nextMarker]?.start < end && !(markers[nextMarker + 1]?.start < end);
    if (isOnlyMarker) value ??= markerValue(prose, markers[nextMarker], type);

    if (value === null && answersOtherQuestion(name, content, type)) return [];
    const rank = line.isQuoted ? "doubtful" : name.rank;
    const blank = value === null && isBlank(content, type);
    if (isOtherScale) value = null;
    return [{ form: "line", start: line.start, end, value, rank, series: [name.key], isBlank: blank }];
  });
}

const MENTION =
  /\b(?:(?:overall|final)(?: (?:score|rating))?|total:)[\s*_]{1,6}(?!(?<=\n)\d+[.)] )(?:(?:is|of|would be|[=|–—-])[ *_]{1,4})?(\d+(?:\.\d+)?(?: ?(?:\/|out of) ?\d+)?)(?![\w%]| [a-z])/g;

/** Finds prose such as `The overall score is 4`. Prose never gives the value, but it can contradict another verdict. */
function proseMentions({ prose }: ParsedReply, { type, isNamed }: Target): Candidate[] {
  if (isNamed || type.kind !== "number") return [];
  return [...prose.matchAll(MENTION)].map(({ index: start, 0: whole, 1: number }) => {
    const value = readStatedValue(number, type);
    return { form: "line", start, end: start + whole.length, value, rank: "doubtful", series: [] };
  });
}

/** Whether a value at the end of a truncated reply may be incomplete, such as the 8 of 85 or one label of two. */
export function mayBeCutShort(value: Value | null, type: ValueType, text: string): boolean {
  if (type.kind === "number") return /\d\.?$/.test(text.slice(-2));
  if (type.kind === "labels" || typeof value !== "string") return true;
  return type.options.some((other) => other !== value && normalise(other).startsWith(normalise(value)));
}
