import type { Name, NameReader } from "./names.ts";
import { isPartWord, splitWords } from "./words.ts";

interface Span {
  start: number;
  end: number;
}

/** `[[4]]`, `\boxed{4}`, `[RESULT] 4`, or a tag such as `<answer>4</answer>`. */
export interface Marker extends Span {
  content: string;
  /** The meaning of the tag's name. Other markers have no name. */
  name?: Name;
}

const BRACKETS = /\[\[([^[\]]{0,2000})\]\]/g;
/** Matches `\boxed{…}`. If braces are nested more than one level deep, the content is not captured. */
const BOX = /\\boxed\{(?:((?:[^{}]|\{[^{}]{0,200}\}){0,200})\}|(?=[^{}]{0,200}\{[^}]{0,200}\}))/g;
const RESULT = /\[result\][ \t:*]{0,8}([^\n[]{0,200})/g;
const TAG = /<(\/?)([\p{L}\p{N}][\p{L}\p{M}\p{N} _&/()-]{0,100}?)(?: [\w-]{1,40}=[^<>]{0,200})?>/gu;

/** Returns the markers other than tags in a lower-case text. They are not sorted. */
export function plainMarkers(text: string): Marker[] {
  const findAll = (pattern: RegExp, clean: (content: string) => string) =>
    [...text.matchAll(pattern)].map(({ index, 0: whole, 1: content = "" }) => (
      { start: index, end: index + whole.length, content: clean(content) }
    ));
  return [
    ...findAll(BRACKETS, (content) => content),
    ...findAll(BOX, (content) => content.replace(/\\(?:text|math)\w*\{([^{}]*)\}/g, "$1").replace(/\\([%_ ])/g, "$1")),
    ...findAll(RESULT, (content) => content.trim().replace(/^\((.*)\)\.?$/, "$1")),
  ];
}

/** An XML-style element: an opening tag, its content and the closing tag. */
export interface Element extends Span {
  tag: string;
  hasAttributes: boolean;
  contentStart: number;
  contentEnd: number;
}

/** Returns the elements of a text, sorted by start offset. */
export function findElements(text: string): Element[] {
  const open = new Map<string, RegExpExecArray>();
  const elements: Element[] = [];
  for (const match of text.matchAll(TAG)) {
    const [whole, slash, tag] = match;
    const opening = open.get(tag);
    if (!slash) open.set(tag, match);
    else if (opening) {
      open.delete(tag);
      elements.push({
        tag,
        hasAttributes: opening[0].includes("="),
        start: opening.index,
        contentStart: opening.index + opening[0].length,
        contentEnd: match.index,
        end: match.index + whole.length,
      });
    }
  }
  return elements.sort((a, b) => a.start - b.start);
}

/** Returns the elements whose tag names a verdict. A tag with attributes (`<score for="layout">`) scores a part. */
export function tagMarkers(text: string, elements: readonly Element[], readName: NameReader): Marker[] {
  return elements.flatMap(({ tag, hasAttributes, start, end, contentStart, contentEnd }) => {
    const name = readName(tag);
    if (!name) return [];
    const content = text.slice(contentStart, contentEnd);
    return { start, end, content, name: hasAttributes ? { ...name, rank: "part" as const } : name };
  });
}

/** Whether an element is about one part of the UI, such as `<layout>` or `<criterion>`. */
export function isPartElement({ tag }: Element): boolean {
  return splitWords(tag).some(isPartWord);
}
