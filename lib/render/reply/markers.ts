// Recognises what surrounds code in a reply: thinking, special tokens, wrapper tags and fences.
import { escapeMarker, FRAMING, MARKERS } from "../../base/thinking.ts";
import { pathInAttributes } from "./file-names.ts";

/** Matches a sticky pattern at a position, or searches with a global pattern from that position. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

export const THINKING_OPENER = new RegExp(MARKERS.map(([open]) => escapeMarker(open)).join("|"), "iy");
export const THINKING_CLOSER = new RegExp(MARKERS.map(([, close]) => escapeMarker(close)).join("|"), "iy");
/** Maps each opener, in lower case, to a pattern that finds its closer. */
export const CLOSER_OF = new Map(MARKERS.map(([open, close]) => [open, new RegExp(escapeMarker(close), "gi")]));

/** Matches a special token that a decoder may leave in its output, with the role that follows it. */
export const TOKEN = new RegExp(
  String.raw`(?:<\|im_start\|>|<start_of_turn>|<\|start_header_id\|>)(?:assistant|model|user|system)|${FRAMING}|` +
    String
      .raw`<[|｜][\w▁:/ -]{1,40}(?:[|｜]>|>)|<\w{1,20}\|>|</s>|<(?:[be]os|pad|(?:start|end)_of_turn|seed:[be]os)>|` +
    String.raw`\[(?:/?INST|EOS|TOOL_CALLS)\]`,
  "iy",
);

/** Matches the start of a complete HTML document. */
export const DOCUMENT = /<!doctype\s{1,20}html|<html[\s>]/i;

const ELEMENTS = new Set(
  (`a abbr address area article aside audio b base bdi bdo big blockquote body br button canvas caption center cite col
  colgroup data datalist dd del details dfn dialog div dl dt em embed fieldset figcaption figure font footer form frame
  frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe img input ins kbd label legend li link main map mark
  marquee math menu meta meter nav noscript object ol optgroup option p picture pre progress q rp rt ruby s samp script
  search section select slot small source span strike strong style sub summary sup svg table tbody td template textarea
  tfoot th thead time title tr track tt u ul var video wbr code output`).split(/\s+/),
);
/** These tags are always wrappers. Any other non-HTML tag is a wrapper if it names a file or contains a whole file. */
const WRAPPER_NAME =
  /^(answer|final|solution|response|result|(ant|bolt)?artifact|boltaction|files?|explanation|plan|analysis|refusal|invoke|parameter|function|codeproject|(lov|dyad)-\w+|[a-z]+_\w+)$/;
const OPENING_TAG = /<([a-z][\w:-]{0,40})((?:[\s=](?:"[^"\n]{0,300}"|[^<>"]){0,600})?)>/iy;
const OPENS_A_FILE =
  /\s{0,200}(?:```|~~~|<!\[CDATA\[|<!doctype\s|<html[\s>]|<\?xml|import\s+[\w{*"']|export\s+\w|["']use client)/iy;
export const CLOSING_TAG = /<\/([a-z][\w:-]{0,40})>/iy;

export interface Wrapper {
  /** The tag name, in lower case. */
  name: string;
  path?: string;
  /** The position after the opening tag. */
  end: number;
}

export function isWrapperName(name: string): boolean {
  return WRAPPER_NAME.test(name);
}

/** Whether a fence, a document or a module starts here. */
export function opensAFile(text: string, at: number): boolean {
  return matchAt(OPENS_A_FILE, text, at) !== null;
}

/** Parses the opening tag at a position if it wraps code, as `<answer>` and `<file path="a.js">` do. */
export function wrapperAt(text: string, at: number, isInWrapper = false): Wrapper | undefined {
  const [tag, given, attributes] = matchAt(OPENING_TAG, text, at) ?? [];
  if (!tag || /\/$|=\{|\s(class|className|style)=/.test(attributes)) return undefined;
  const name = given.toLowerCase();
  const end = at + tag.length;
  if (name === "code" || name === "output") {
    const holdsCode = opensAFile(text, end) || /^\s*<(div|svg|style|section|main)\b/.test(text.slice(end, end + 80));
    return holdsCode ? { name, end } : undefined;
  }
  if (ELEMENTS.has(name)) return undefined;
  // Inside a tool call, these are its arguments. Elsewhere they are more likely SVG or a page's custom elements.
  if (isInWrapper && attributes === "" && (name === "path" || name === "content")) return { name, end };
  const path = pathInAttributes(attributes);
  return path || isWrapperName(name) || opensAFile(text, end) ? { name, path, end } : undefined;
}

export interface Fence {
  /** The run of backticks or tildes. */
  run: string;
  /** The rest of the line. */
  rest: string;
  opensLine: boolean;
}

const FENCE = /(```+|~~~+)([^\n]{0,300})/y;

export function fenceAt(text: string, at: number): Fence | undefined {
  const [, run, rest] = matchAt(FENCE, text, at) ?? [];
  return run === undefined ? undefined : { run, rest, opensLine: opensLine(text, at) };
}

/** Whether only indentation precedes a position on its line. */
export function opensLine(text: string, at: number): boolean {
  let before = at - 1;
  while (before > at - 80 && (text[before] === " " || text[before] === "\t")) before--;
  return before < 0 || text[before] === "\n";
}

/** Whether the line ends at a position, or continues with a token, a wrapper tag or a fence. */
export function endsLine(text: string, position: number): boolean {
  const at = position + matchAt(/[ \t]{0,80}/y, text, position)![0].length;
  if (at >= text.length || text[at] === "\n" || text.startsWith("```", at)) return true;
  if (matchAt(TOKEN, text, at) || matchAt(THINKING_CLOSER, text, at) || wrapperAt(text, at)) return true;
  const closed = matchAt(CLOSING_TAG, text, at)?.[1].toLowerCase();
  return closed !== undefined && (!ELEMENTS.has(closed) || closed === "code" || closed === "output");
}
