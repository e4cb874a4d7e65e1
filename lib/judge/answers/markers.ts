import { isPartWord, type Name, type NameReader, wordsOf } from "./names.ts";

export interface Span {
  start: number;
  end: number;
}

/** `[[4]]`, `\boxed{4}`, `[RESULT] 4`, or a tag such as `<answer>4</answer>`. */
export interface Marker extends Span {
  content: string;
  /** Only for a tag. */
  name?: Name;
}

const BRACKETS = /\[\[([^[\]]{0,2000})\]\]/g;
/** A box with more than one level of braces inside has no content. */
const BOX = /\\boxed\{(?:((?:[^{}]|\{[^{}]{0,200}\}){0,200})\}|(?=[^{}]{0,200}\{[^}]{0,200}\}))/g;
const RESULT = /\[result\][ \t:*]{0,8}([^\n[]{0,200})/g;
const TAG = /<(\/?)([\p{L}\p{N}][\p{L}\p{M}\p{N} _&/()-]{0,100}?)(?: [\w-]{1,40}=[^<>]{0,200})?>/gu;

/** The markers of a text in lower case that have no name, in no order. */
export function plainMarkers(text: string): Marker[] {
  const all = (pattern: RegExp, clean: (content: string) => string) =>
    [...text.matchAll(pattern)].map(({ index, 0: whole, 1: content = "" }) => (
      { start: index, end: index + whole.length, content: clean(content) }
    ));
  return [
    ...all(BRACKETS, (content) => content),
    ...all(BOX, (content) => content.replace(/\\(?:text|math)\w*\{([^{}]*)\}/g, "$1").replace(/\\([%_ ])/g, "$1")),
    ...all(RESULT, (content) => content.trim().replace(/^\((.*)\)\.?$/, "$1")),
  ];
}

/** A tag and the one that closes it. */
export interface Element extends Span {
  tag: string;
  hasAttributes: boolean;
  contentStart: number;
  contentEnd: number;
}

/** The elements of a text, by their starts. */
export function elementsOf(text: string): Element[] {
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

/** The elements whose tag names a verdict. One with attributes, such as `<score for="layout">`, is a part's. */
export function tagMarkers(text: string, elements: readonly Element[], readName: NameReader): Marker[] {
  return elements.flatMap(({ tag, hasAttributes, start, end, contentStart, contentEnd }) => {
    const name = readName(tag);
    if (!name) return [];
    const content = text.slice(contentStart, contentEnd);
    return { start, end, content, name: hasAttributes ? { ...name, rank: "part" as const } : name };
  });
}

/** Whether an element is about a part, as `<layout>` and `<criterion>` are. */
export function isPartElement({ tag }: Element): boolean {
  return wordsOf(tag).some(isPartWord);
}
