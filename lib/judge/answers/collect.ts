import type { Value, ValueType } from "../../stats/values.ts";
import { type Candidate, isAside, isBlank } from "./candidate.ts";
import { jsonCandidates } from "./json-candidates.ts";
import { lineContent, lineValue } from "./labelled-lines.ts";
import { type Marker, tagMarkers } from "./markers.ts";
import type { NameReader } from "./names.ts";
import { bare, readStatedValue } from "./read-value.ts";
import type { Reply } from "./reply.ts";
import { statesOtherScale } from "./scale.ts";

/** What to look for in a reply. */
export interface Target {
  type: ValueType;
  /** Knows the labels and tags that count. */
  readName: NameReader;
  /** The JSON key that counts. Default: the usual ones. */
  field?: string;
  /** Whether it is one named field, so that markers and other verdicts without that name don't count. */
  isNamed: boolean;
}

/** Everything in a reply that has the form of a verdict, in order. */
export function collectCandidates(reply: Reply, target: Target): Candidate[] {
  const json = reply.blocks.flatMap(([start, block]) =>
    jsonCandidates(block, target.type, target.field)
      .map((found): Candidate => ({ ...found, form: "json", start, end: start + 1, series: [] }))
  );
  const inner = [...json, ...markerCandidates(reply, target, json)].sort(byStart);
  const all = [...lineCandidates(reply, target, inner), ...inner, ...mentions(reply, target)].sort(byStart);
  // A placeholder, or a label over a paragraph, gives way to a verdict that follows.
  const lastStated = all.findLastIndex(({ isBlank, rank }) => !isBlank && rank !== "part");
  const stated = all.filter(({ isBlank }, i) => !isBlank || i > lastStated);
  return hasOtherScale(reply, target) ? stated.map((candidate) => ({ ...candidate, value: null })) : stated;
}

/** Whether a line such as `Max score: 10` puts the reply's scores on another scale. A bare `Max:` may be the page's text. */
function hasOtherScale({ prose, lines }: Reply, { type, readName }: Target): boolean {
  return lines.some(({ label, valueStart }) =>
    !/^max(?:imum)?(?: value)?$/.test(label) &&
    statesOtherScale(label, prose.slice(valueStart, valueStart + 40), type) && !readName(label)
  );
}

const byStart = (a: { start: number }, b: { start: number }) => a.start - b.start;

const OTHER_SCALE = /^[ *_]{0,8}(?:\/|\(?out of)[ *_]{0,8}(\d+(?:\.\d+)?)/;
const INNER_LABEL = /^ ?(?:final )?(?:answer|score|rating|verdict):/;
const ALTERNATIVE = /^[\s"'*]*(?:or|to|and|[-–/,<>])[\s"'*]*$/;

function markerCandidates(reply: Reply, { type, readName, isNamed }: Target, json: Candidate[]): Candidate[] {
  const { prose, truncated } = reply;
  const markers = [...isNamed ? [] : reply.markers, ...tagMarkers(prose, reply.elements, readName)].sort(byStart);
  const labels = reply.lines.filter(({ label }) => readName(label));
  const starts = [...markers, ...json, ...labels].map(({ start }) => start).sort((a, b) => a - b);
  let next = 0;
  // A marker around another verdict, as in `<answer>Score: 4</answer>`, leaves it to that one.
  const innermost = markers.filter(({ start, end }) => {
    while (starts[next] <= start) next++;
    return !(starts[next] < end);
  });
  const candidates = innermost.flatMap((marker, i): Candidate[] => {
    const { start, end, content, name } = marker;
    const gap = i > 0 ? prose.slice(innermost[i - 1].end, start) : "";
    const isAlternative = !name && gap.length < 12 && ALTERNATIVE.test(gap);
    const value = isAlternative ? null : markerValue(prose, marker, type);
    if (value === null && name && isAside(name, content, type)) return [];
    // Several `<score>` tags are more often the scores of parts than second thoughts.
    const series = !name || name.key === "answer" || isNamed ? ["marker"] : [];
    const blank = value === null && isBlank(content, type);
    return [{ form: "marker", start, end, value, rank: name?.rank ?? "plain", series, isBlank: blank }];
  });
  // The budget ran out in a marker that would have had the last word.
  const tail = candidates.at(-1)?.end ?? 0;
  const cut = truncated && !isNamed ? prose.slice(tail).search(/\[\[|\\boxed|<(?:answer|score|rating|verdict)>/) : -1;
  const isOpen = cut >= 0 && !markers.some(({ start }) => start >= tail + cut);
  if (!isOpen) return candidates;
  return [...candidates, {
    form: "marker",
    start: tail + cut,
    end: prose.length,
    value: null,
    rank: "plain",
    series: [],
  }];
}

function markerValue(prose: string, { content, end }: Marker, type: ValueType): Value | null {
  const outOf = OTHER_SCALE.exec(prose.slice(end, end + 40))?.[1];
  if (type.kind === "number" && Number(outOf ?? type.max) !== type.max) return null;
  return readStatedValue(content.replace(INNER_LABEL, ""), type);
}

/** A label whose value is a marker or JSON, as in `Final answer: [[B]]`, gives that its rank and adds no candidate. */
function lineCandidates(reply: Reply, { type, readName, isNamed }: Target, inner: Candidate[]): Candidate[] {
  const { prose, truncated } = reply;
  const markers = isNamed ? reply.markers.toSorted(byStart) : [];
  let [next, nextMarker] = [0, 0];
  return reply.lines.flatMap((line): Candidate[] => {
    const name = readName(line.label);
    if (!name) return [];
    const { content, end } = lineContent(prose, line, type);
    const isOtherScale = type.kind === "number" && (line.outOf ?? type.max) !== type.max;
    let value = lineValue(prose, line, content, type);
    if (truncated && end >= prose.length && mayGoOn(value, type, prose)) value = null;

    for (; inner[next]?.start < line.valueStart; next++);
    const first = next;
    if (content.startsWith("[[") && inner[next]?.start < end) value = null;
    for (; value === null && inner[next]?.start < end; next++) {
      const held = inner[next];
      if (held.rank === "plain") held.rank = name.rank;
      if (held.form === "marker") held.series = [...held.series, name.key];
      if (isOtherScale) held.value = null;
    }
    if (next > first) {
      if (!prose.slice(line.start, inner[first].start).includes("\n")) inner[first].start = line.start;
      return [];
    }
    for (; markers[nextMarker]?.start < line.valueStart; nextMarker++);
    const isOnlyMarker = markers[nextMarker]?.start < end && !(markers[nextMarker + 1]?.start < end);
    if (isOnlyMarker) value ??= markerValue(prose, markers[nextMarker], type);

    if (value === null && isAside(name, content, type)) return [];
    return [{
      form: "line",
      start: line.start,
      end,
      value: isOtherScale ? null : value,
      rank: line.isQuoted ? "doubtful" : name.rank,
      series: [name.key],
      isBlank: value === null && isBlank(content, type),
    }];
  });
}

const MENTION =
  /\b(?:(?:overall|final)(?: (?:score|rating))?|total:)[\s*_]{1,6}(?!(?<=\n)\d+[.)] )(?:(?:is|of|would be|[=|–—-])[ *_]{1,4})?(\d+(?:\.\d+)?(?: ?(?:\/|out of) ?\d+)?)(?![\w%]| [a-z])/g;

/** `The overall score is 4` is never taken, being prose, but it shows that another number is not the verdict. */
function mentions({ prose }: Reply, { type, isNamed }: Target): Candidate[] {
  if (isNamed || type.kind !== "number") return [];
  return [...prose.matchAll(MENTION)].map(({ index, 0: whole, 1: number }) => (
    {
      form: "line",
      start: index,
      end: index + whole.length,
      value: readStatedValue(number, type),
      rank: "doubtful",
      series: [],
    }
  ));
}

/** Whether a value at the end of a reply that was cut off may be the start of another: 8 of 85, or one label of two. */
export function mayGoOn(value: Value | null, type: ValueType, text: string): boolean {
  if (type.kind === "number") return /\d\.?$/.test(text.slice(-2));
  if (type.kind === "labels" || typeof value !== "string") return true;
  return type.options.some((other) => other !== value && bare(other).startsWith(bare(value)));
}
