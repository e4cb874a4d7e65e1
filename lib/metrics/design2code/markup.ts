// Parses and writes HTML like Beautiful Soup 4.12 with Python 3.11's `html.parser`. A browser parses HTML differently,
// and the difference matters because Design2Code's reference renders the rewritten HTML.
import { decodeHTML, decodeHTMLStrict } from "entities/decode";
import { UievalError } from "../../base/errors.ts";

export interface Element {
  name: string;
  attributes: Map<string, string>;
  children: Node[];
}

/** A text node. With `around`, the content of a comment or a declaration, and its two delimiters. */
export interface Text {
  text: string;
  around?: readonly [string, string];
}

export type Node = Element | Text;

export const COMMENT = ["<!--", "-->"] as const;
const MAX_DEPTH = 2000;

const VOID = new Set(
  ("area base basefont bgsound br col command embed frame hr image img input isindex keygen link menuitem meta nextid " +
    "param source spacer track wbr").split(" "),
);
const RAW = /^(script|style)$/;

const SPECIAL = /[<&]/g;
const TAG_NAME = /[a-z][^\t\n\r\f />\0]*/iy;
const SEPARATOR = /(?:\s|\/(?!>))*/y;
const ATTRIBUTE = /(?<=['"\s/])([^\s/>][^\s/=>]*)(?:\s*=+\s*(?:'([^']*)'|"([^"]*)"|(?!['"])([^>\s]*)))?/y;
const END_TAG = /<\/\s+([a-z][\w.:-]*)\s*>|<\/([a-z][^\t\n\r\f />\0]*)/iy;
const NUMERIC = /&#(?:\d+|x[\da-f]+)(?=[^\da-f])/iy;
const NAMED = /&[a-z][a-z\d.-]*(?=[^a-z\d])/iy;

/** Parses a document into an element with an empty name. Throws a UievalError if the tags are nested too deeply. */
export function parse(html: string): Element {
  const tree = new TreeBuilder();
  const matchAt = (pattern: RegExp, from: number) => (pattern.lastIndex = from, pattern.exec(html));
  const lastClose = html.lastIndexOf(">");
  const absent = new Set<string>();
  /** Finds the next match of `end`. A pattern that failed once is not searched for again. */
  const find = (end: RegExp, from: number) => {
    const match = absent.has(end.source) ? null : matchAt(end, from);
    if (!match) absent.add(end.source);
    return match;
  };

  // Each of the next three functions returns the position after what it read, or undefined if that is unterminated.
  const delimited = (from: number, end: RegExp, around: Text["around"]) => {
    const match = find(end, from);
    if (match) tree.flush().text(html.slice(from, match.index)).flush(around);
    return match ? match.index + match[0].length : undefined;
  };
  const startTag = (start: number) => {
    const [name] = matchAt(TAG_NAME, start + 1)!;
    const attributes = new Map<string, string>();
    let at = start + 1 + name.length;
    for (;;) {
      at += matchAt(SEPARATOR, at)![0].length;
      const [whole, key, ...values] = matchAt(ATTRIBUTE, at) ?? [];
      if (!whole) break;
      attributes.set(key.toLowerCase(), decodeHTML(values.find((value) => value !== undefined) ?? ""));
      at += whole.length;
    }
    const [tag, closesItself] = [name.toLowerCase(), html.startsWith("/>", at)];
    if (!closesItself && html[at] !== ">") return undefined;
    tree.open(tag, attributes, closesItself);
    if (closesItself || !RAW.test(tag)) return at + (closesItself ? 2 : 1);
    const end = find(new RegExp(`</\\s*${tag}\\s*>`, "gi"), at);
    if (end) tree.text(html.slice(at + 1, end.index));
    return end?.index ?? html.length;
  };
  const markup = (at: number) => {
    const opens = (text: string) => html.slice(at, at + text.length).toLowerCase() === text;
    if (at > lastClose) return undefined;
    if (matchAt(TAG_NAME, at + 1)) return startTag(at);
    if (opens("</>")) return at + 3;
    const end = matchAt(END_TAG, at);
    if (end) return tree.close((end[1] ?? end[2]).toLowerCase()), html.indexOf(">", at) + 1;
    if (opens("<!--")) return delimited(at + 4, /--\s*>/g, COMMENT);
    if (opens("<?")) return delimited(at + 2, />/g, ["<?", ">"]);
    if (opens("<![cdata[")) return delimited(at + 9, /\]\s*\]\s*>/g, ["<![CDATA[", "]]>"]);
    if (opens("<![")) return delimited(at + 3, /\]\s*>/g, ["<?", "?>"]);
    if (opens("<!doctype")) return delimited(at + (opens("<!doctype>") ? 9 : 10), />/g, ["<!DOCTYPE ", ">\n"]);
    return delimited(at + 2, />/g, COMMENT);
  };

  // Python's parser stops at the first construct that it cannot finish, and resumes from there only once.
  let hasStopped = false;
  for (let at = 0; at < html.length;) {
    const next = matchAt(SPECIAL, at)?.index ?? html.length;
    tree.text(html.slice(at, next));
    at = next;
    const reference = (matchAt(NUMERIC, at) ?? matchAt(NAMED, at))?.[0];
    if (reference) {
      const character = decodeHTMLStrict(`${reference};`);
      tree.text(character === `${reference};` ? reference : character);
      at += reference.length + Number(html[at + reference.length] === ";");
    } else if (html.startsWith("&#", at)) {
      const end: number = hasStopped || !html.includes(";", at) ? html.length : at + 2;
      tree.text(html.slice(at, end));
      [at, hasStopped] = [end, true];
    } else if (/^<[a-z/!?]/i.test(html.slice(at, at + 2))) {
      const end = markup(at);
      const until = end ?? (at > lastClose ? Math.max(at + 1, html.indexOf("<", at + 1)) : html.indexOf(">", at) + 1);
      if (end === undefined) tree.text(html.slice(at, until));
      hasStopped ||= end === undefined;
      at = until;
    } else if (at === html.length - 2 && /^&[a-z]/i.test(html.slice(at))) at++;
    else tree.text(html.charAt(at++));
  }
  return tree.flush().root;
}

/** Builds the tree. No tag implicitly closes another, and an end tag closes everything opened inside its element. */
class TreeBuilder {
  readonly root: Element = { name: "", attributes: new Map(), children: [] };
  readonly #open = [this.root];
  /** Each void tag such as `<br>` absorbs one later end tag of that name, so a `<br/>` after it stays open. */
  readonly #endsToIgnore = new Map<string, number>();
  #text = "";

  text(text: string): this {
    this.#text += text;
    return this;
  }

  flush(around?: Text["around"]): this {
    const isBlank = /^[ \t\n\r\f]+$/.test(this.#text) &&
      !this.#open.some(({ name }) => name === "pre" || name === "textarea");
    const text = !isBlank ? this.#text : this.#text.includes("\n") ? "\n" : " ";
    if (text || around) this.#open.at(-1)!.children.push({ text, around });
    this.#text = "";
    return this;
  }

  open(name: string, attributes: Element["attributes"], closesItself: boolean): void {
    const element = { name, attributes, children: [] };
    if (attributes.has("class")) attributes.set("class", attributes.get("class")!.trim().split(/\s+/).join(" "));
    this.flush().#open.at(-1)!.children.push(element);
    if (VOID.has(name) && !closesItself) {
      return void this.#endsToIgnore.set(name, (this.#endsToIgnore.get(name) ?? 0) + 1);
    }
    if (this.#open.push(element) > MAX_DEPTH) throw new UievalError(`its tags are nested over ${MAX_DEPTH} deep`);
    if (closesItself) this.close(name);
  }

  close(name: string): void {
    const toIgnore = this.#endsToIgnore.get(name);
    if (toIgnore) return void this.#endsToIgnore.set(name, toIgnore - 1);
    const depth = this.flush().#open.findLastIndex((element) => element.name === name);
    if (depth > 0) this.#open.length = depth;
  }
}

export function isElement(node: Node): node is Element {
  return "name" in node;
}

/** Lists an element's descendants in source order. */
export function elementsIn({ children }: Element, descendants: Element[] = []): Element[] {
  for (const child of children.filter(isElement)) {
    descendants.push(child);
    elementsIn(child, descendants);
  }
  return descendants;
}

export function serialise(node: Node, parent = ""): string {
  if (!isElement(node)) return node.around?.join(node.text) ?? (RAW.test(parent) ? node.text : escapeText(node.text));
  const { name, children } = node;
  let inside = "";
  for (const child of children) inside += serialise(child, name);
  if (name === "") return inside;
  return VOID.has(name) && children.length === 0
    ? `<${startTagContent(node)}/>`
    : `<${startTagContent(node)}>${inside}</${name}>`;
}

/** Returns the text between the angle brackets of an element's start tag. */
export function startTagContent({ name, attributes }: Element): string {
  const pairs = [...attributes.keys()].sort().map((key) => {
    const value = escapeText(attributes.get(key)!);
    return value.includes('"') && !value.includes("'")
      ? ` ${key}='${value}'`
      : ` ${key}="${value.replaceAll('"', "&quot;")}"`;
  });
  return name + pairs.join("");
}

function escapeText(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
