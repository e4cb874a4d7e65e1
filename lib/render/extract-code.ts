import { splitFences } from "../base/split-fences.ts";
import { withoutThinking } from "../base/thinking.ts";
import { CodeError } from "./errors.ts";

/** A stretch of code, and the line of the reply on which it starts. */
export interface Snippet {
  text: string;
  line: number;
  /** The name that the reply gives its file, such as `src/App.tsx`. */
  path?: string;
}

export type Code =
  | { language: "html"; text: string; warnings: string[] }
  /** `others` are the reply's other components, which this one may import. */
  | { language: "component"; main: Snippet; others: Snippet[]; css: string; warnings: string[] };

/** What a file's extension says that it holds. */
export type Holds = "html" | "component";

type Language = Holds | "css" | "js";
type Block = Snippet & { language?: Language; isClosed: boolean };

/** Only a reply that repeats itself without end has more, and each is compared with the others. */
const MOST_BLOCKS = 100;

const DOCUMENT = /<!doctype\s+html|<html[\s>]/i;
const STATEMENT =
  /^[ \t]*(import\s+["'{*\w]|export\s+[{*\w]|(async\s+)?function[\s*]+[\w$]*\s*[(<]|(const|let|var)\s+([\w$]+\s*[=:;]|[{[])|class\s+[A-Z]\w*\s+(extends|\{)|(interface|type|enum)\s+[A-Z]\w*\s*[={<]|["']use \w+["']|ReactDOM\.|\(\s*\)\s*=>|\(\s*<)/m;
const TAG = /<(!doctype|!--|\?xml|>|[a-z][\w.:-]*([\s/>]|$))/i;

/**
 * Finds the page or component in a model's reply. A file that `holds` code, and starts as code, is taken whole. Throws a
 * CodeError if there is none.
 */
export function extractCode(reply: string, holds?: Holds): Code {
  const answer = withoutThinking(reply);
  const opening = withoutComments(reply);
  const startsAsCode = opening.search(TAG) === 0 || opening.search(STATEMENT) === 0;
  const opensWithThinking = withoutThinking(opening.slice(0, 40)).trim() === "";
  if (holds && startsAsCode && !opensWithThinking) {
    return assemble([{ text: reply, line: 1, isClosed: true, language: languageOf(reply, holds) }], 0);
  }

  // A fence inside unfenced code is part of that code.
  const isBare = startsAsCode && !opensWithThinking && DOCUMENT.test(opening.slice(0, 200)) && answer === reply;
  if (isBare && isOneDocument(reply)) return assemble([{ text: reply, line: 1, isClosed: true, language: "html" }], 0);
  const blocks = isBare ? [] : fencedBlocks(answer);
  if (!blocks.some(isPageOrComponent)) blocks.unshift(...unfenced(isBare ? answer : prose(answer), holds));
  const ranks = blocks.map((block) => rank(block, blocks));
  const best = ranks.lastIndexOf(ranks.reduce((a, b) => Math.max(a, b), 0));
  if (best >= 0) return assemble(blocks, best);
  const what = reply.trim() === ""
    ? "is empty"
    : answer.trim() === ""
    ? "is all thinking"
    : "holds no HTML page or React component";
  throw new CodeError("no_code", `the reply ${what}`);
}

/** Whether a reply is one HTML document, with no talk and no second page after it. A page may hold an `<html>` too. */
function isOneDocument(reply: string): boolean {
  if (withoutComments(reply.replace(/^\s*<\?xml[^>]*>/, "")).search(DOCUMENT) !== 0) return false;
  const end = reply.search(/<\/html>/i);
  const rest = end < 0 ? "" : reply.slice(end + "</html>".length);
  return reply.trimEnd().endsWith(">") && /^\s*(<|$)/.test(rest) && !DOCUMENT.test(rest) && !rest.includes("```") &&
    (reply.match(/<!doctype\s+html/gi) ?? []).length <= 1;
}

function withoutComments(text: string): string {
  const comment = /\s*(?:\/\/[^\n]*|\/\*[^]*?\*\/|<!--[^]*?-->|\{\/\*[^]*?\*\/\})/y;
  let end = 0;
  while (comment.test(text)) end = comment.lastIndex;
  return text.slice(end).trimStart();
}

function languageOf(text: string, holds?: Holds): Language | undefined {
  const code = withoutComments(text);
  if (code.search(TAG) === 0) {
    if (DOCUMENT.test(code.slice(0, 500))) return "html";
    if (/^[ \t]*export default\b/m.test(code) && holds === "component") return "component";
    const markup = code.replace(/<(script|style)\b[^<>]*>(?!\s*\{\s*[`"'])[^]*?(<\/\1>|$)/gi, "");
    const isJsx = /\sclassName=|\s[\w-]+=\{|^<>|<style>\s*\{|<[A-Z][a-z]*\w*\.[A-Z]/.test(markup) ||
      /^<[A-Z]\w*[a-z]\w*\s*\/>/.test(markup);
    return isJsx || holds === "component" && !/\s(class|style)="|<(script|style)/.test(code) ? "component" : "html";
  }
  const isComponent =
    /\bexport\s+default\b|\bcreateElement\(\s*[A-Z]|\bReact\.createElement\b|\bcreateRoot\(|from\s+["']react["']/.test(
      code,
    ) ||
    /(\breturn|=>|=|\brender\()[\s(]{0,200}<([A-Za-z][\w.]*[\s/>]|>)/.test(code) || /^\(\s*</.test(code);
  const isScript = STATEMENT.test(code) || /\b(document|window)\.\w/.test(code);
  if (isComponent && (isScript || holds) || isScript && holds === "component") return "component";
  if (isScript) return "js";
  return /^[^{}]{1,500}\{[^{}]{0,500}[\w-]\s*:[^{}]/.test(code) && !/^[[{]/.test(code) ? "css" : undefined;
}

function isPageOrComponent({ language }: Block): boolean {
  return language === "html" || language === "component";
}

function fencedBlocks(answer: string): Block[] {
  const segments = splitFences(answer);
  const lines = answer.split(/\r\n?|\n/);
  const blocks: Block[] = [];
  let covered = 0;
  for (const [i, { language: label, text, line }] of segments.slice(0, 2 * MOST_BLOCKS).entries()) {
    if (label === null || line <= covered) continue;
    const block: Block = { text, line, isClosed: i < segments.length - 1, language: languageOf(text) };
    if (!block.language && /^(js|javascript)$/.test(label)) block.language = "js";
    // A page that shows Markdown has fences of its own, inside a script or a text area that is still open.
    if (block.language === "html" && block.isClosed && endsInside(text)) {
      const end = lines.findIndex((one, at) => at >= line && /<\/html>/i.test(one));
      const whole = lines.slice(line, end + 1).join("\n");
      if (end >= 0 && whole.match(/<!doctype/gi)?.length === 1) {
        [block.text, block.line, covered] = [whole.replace(/`{3,}\s*$/, ""), line + 1, end + 2];
      }
    }
    if (!block.language && DOCUMENT.test(text)) blocks.push(...unfenced(text).map((inner) => ({ ...inner, line })));
    else blocks.push(block);
  }
  return blocks;
}

function endsInside(html: string): boolean {
  const last = html.match(/<\/?(script|textarea|pre)\b/gi)?.at(-1);
  return last !== undefined && last[1] !== "/" && !/<\/html>/i.test(html);
}

/** The reply without its CSS and script blocks, line for line. */
function prose(answer: string): string {
  const blocks = splitFences(answer).filter(({ language, text }) => language !== null && languageOf(text));
  const lines = answer.split(/\r\n?|\n/);
  for (const { line, text } of blocks) lines.fill("", line - 1, line - 1 + text.split("\n").length);
  return lines.join("\n").replace(/^[ \t]*`{3,}\w*$/gm, "");
}

/** From the first tag or statement to the last, without the talk around them. */
function unfenced(text: string, holds?: Holds): Block[] {
  const opensLine = text.search(new RegExp(`^[ \\t]*${TAG.source}`, "im"));
  const starts = [
    opensLine,
    text.search(STATEMENT),
    text.search(/(?<!`)(<!doctype\s+html|<html[\s>]|\bexport default (function|\())/i),
  ];
  const inSentence = text.search(/(?<!`)<[a-z][\w-]*(\s+[\w-]+=["'{]|>(?=[^]{0,2000}<\/))/i);
  const start = Math.min(...[...starts, inSentence].filter((at) => at >= 0));
  if (start === Infinity) return [];
  const code = text.slice(start);
  const line = text.slice(0, start).split("\n").length;
  const language = languageOf(code, holds);
  const pages = language === "html"
    ? [...code.matchAll(/(?:<!doctype\s+html|<html[\s>])[^]*?(?:<\/html>(?![`'"])|$)/gi)]
    : [];
  if (pages.length > 1 || /^<!/.test(pages[0]?.[0] ?? "")) {
    return pages.map(([page]) => ({ text: page, line, language, isClosed: false }));
  }
  const lastCode = language === "html" ? code.toLowerCase().lastIndexOf("</html>") : -1;
  const talk = /(?<=[>});])[ \t]*\n\s*(?:[A-Z][a-z']*[,:!]? [A-Za-z`*]|[*#]{1,3} ?[A-Z])/g;
  const afterCode = [...code.matchAll(talk)].slice(-50).find(({ index }) =>
    !/<\/\w+>|\/>|[;{}][ \t]*$/m.test(code.slice(index).replace(/`[^`\n]*`/g, ""))
  );
  const end = lastCode >= 0 ? lastCode + "</html>".length : afterCode?.index;
  return [{ text: code.slice(0, end), line, language, isClosed: false }];
}

/** A whole page or component beats an excerpt, and a finished one beats one that was cut off. */
function rank(block: Block, all: Block[]): number {
  if (!isPageOrComponent(block)) return -1;
  const { text, language, isClosed } = block;
  const isDocument = language === "html" && /<!doctype\s+html|<(html|body)[\s>]/i.test(text);
  const isShell = isDocument &&
    /<body[^<>]*>\s*(<noscript>[^<]*<\/noscript>\s*)?<div id=["']\w+["']>\s*<\/div>\s*(<script[^<>]*>\s*<\/script>\s*)*<\/body>/i
      .test(text) &&
    all.some((other) => other.language === "component");
  const isWhole = language === "html"
    ? isDocument && !isShell || !isDocument && /class=["'][^"']*\bwidget\b/.test(text)
    : /\bexport\s|\b(function|const|class)\s+(App|Widget)\b|\bcreateRoot\(|ReactDOM\.render\(|className=["'][^"']*\bwidget\b/
      .test(text) &&
      /<[A-Za-z>]|createElement/.test(text);
  const isFinished = isDocument && /<html[\s>]/i.test(text) && !isClosed
    ? /<\/html>/i.test(text)
    : isClosed || /^(\}\)?;?|export default \w+;?)$(?![^])/m.test(text.trimEnd());
  // An excerpt of an earlier page, with dots for the rest, is no new version of it.
  const isAbridged = /(<!--|\/\/|\/\*)\s*(\.\.\.|…)|^[ \t]*(\.\.\.|…)[ \t]*$/m.test(text) &&
    all.some((other) => isPageOrComponent(other) && other.text.length > 2 * text.length);
  return (isWhole && !isAbridged ? 2 : 0) + (isFinished ? 1 : 0);
}

function assemble(blocks: Block[], chosen: number): Code {
  const main = blocks[chosen];
  const [css, js] = (["css", "js"] as const).map((language) => companions(blocks, chosen, language));
  if (main.language === "component") {
    const others = blocks.filter((block) =>
      block !== main && (block.language === "component" || block.language === "js")
    );
    return { language: "component", main, others, css, warnings: [] };
  }
  const tail = main.text.slice(main.text.lastIndexOf(">") + 1);
  const isCut = /<\/?([a-z]|$)/i.test(tail) ||
    /^<(script|style)/i.test(main.text.match(/<\/?(script|style)\b/gi)?.at(-1) ?? "");
  const withCss = css &&
    insert(
      main.text,
      /<link\b[^<>]*href=["']?(?![a-z]+:|\/\/)[^"'>\s:]+\.css[^<>]*>/gi,
      /<\/head>/i,
      `<style>\n${css}\n</style>`,
    );
  const page = withCss || main.text;
  const script = `<script${/^import\s/m.test(js) ? ' type="module"' : ""}>\n${
    js.replace(/<\/script/gi, "<\\/script")
  }\n</script>`;
  const text = js
    ? insert(
      page.replace(/<script\b[^<>]*src=["']?(?![a-z]+:|\/\/)[^"'>\s:]+\.js[^<>]*>\s*<\/script>/gi, ""),
      null,
      /<\/body>(?![^]*?<\/body>)/i,
      script,
    )
    : page;
  return { language: "html", text, warnings: isCut ? ["the code ends in the middle of a tag"] : [] };
}

/** The blocks of a language that go with the chosen one: those after it, or else the nearest before it. */
function companions(blocks: Block[], chosen: number, language: Language): string {
  const isVersion = (block: Block) => block.language === blocks[chosen].language && rank(block, blocks) >= 2;
  const groups: Block[][] = [[]];
  let own = 0;
  for (const [i, block] of blocks.entries()) {
    if (i === chosen) own = groups.length;
    if (i === chosen || isVersion(block)) groups.push([]);
    else if (block.language === language) groups.at(-1)!.push(block);
  }
  const squeezed = (text: string) => withoutComments(text).replace(/\s+/g, "");
  const page = squeezed(blocks[chosen].text);
  const nearest = groups.slice(0, own + 1).findLast((group) => group.length > 0) ?? [];
  // What the page already holds is only quoted.
  return nearest.map(({ text }) => text).filter((text) => !page.includes(squeezed(text))).join("\n");
}

/** Puts `addition` in place of the first `reference`, or else before `end`, or else last. */
function insert(page: string, reference: RegExp | null, end: RegExp, addition: string): string {
  let uses = 0;
  const replaced = reference ? page.replace(reference, () => uses++ === 0 ? addition : "") : page;
  if (uses > 0) return replaced;
  return end.test(page) ? page.replace(end, (tag) => addition + tag) : `${page}\n${addition}`;
}
