// Detects the language of a piece of code from its content.
import { DOCUMENT } from "./markers.ts";

/** The language that a file's extension implies. */
export type SourceLanguage = "html" | "component";
/** `component` is a React component, and `js` is any other script. */
export type Language = SourceLanguage | "vue" | "css" | "js" | "json";

/** Matches the start of a JavaScript or TypeScript statement. */
export const STATEMENT = String
  .raw`(?:import\s+["'{*\w]|export\s+[{*\w]|(?:async\s+)?function[\s*]+(?:[\w$]+\s*)?[(<]|(?:const|let|var)\s+(?:[\w$]+\s*[=:;]|[{[])|class\s+[A-Z]\w*\s+(?:extends|\{)|(?:interface|type|enum)\s+[A-Z]\w*\s*(?:[={<]|extends)|["']use \w+["']|ReactDOM\.|\(\s*\)\s*=>|\(\s*<)`;
/** Matches the start of markup. */
export const TAG = String.raw`<(?:!doctype|!--|\?xml|>|[a-z][\w.:-]*(?:[\s/>]|$))`;

const HAS_STATEMENT = new RegExp(String.raw`^[ \t]*${STATEMENT}`, "m");
const STARTS_WITH_TAG = new RegExp(`^${TAG}`, "i");

/** Strips leading comments and whitespace. */
export function withoutComments(text: string): string {
  const comment = /\s*(?:\/\/[^\n]*|\/\*[^]*?\*\/|<!--[^]*?-->|\{\/\*[^]*?\*\/\})/y;
  let end = 0;
  while (comment.test(text)) end = comment.lastIndex;
  return text.slice(end).trimStart();
}

/** Detects the language. `holds` decides only for code that is both HTML and JSX, such as `<p>Hi</p>`. */
export function languageOf(text: string, holds?: SourceLanguage): Language | undefined {
  const code = withoutComments(text);
  if (STARTS_WITH_TAG.test(code)) return markupLanguage(code, holds);
  if (/^(\[\s*)?\{\s*"[^"\n]*"\s*:/.test(code)) return "json";
  const isComponent =
    /\bexport\s+default\b|\bcreateElement\(\s*[A-Z]|\bReact\.createElement\b|\bcreateRoot\(|from\s+["']react["']/
      .test(code) || hasJsx(code);
  const isScript = HAS_STATEMENT.test(code) || /\b(document|window)\.\w|\bmodule\.exports\b|^\$\(/.test(code);
  const isStyleSheet = /^@(import|tailwind|theme|charset)\b/.test(code);
  if (isScript && !isStyleSheet) return isComponent ? "component" : "js";
  const hasRule = /^[^{}]{1,500}\{/.test(code) &&
    /\{[^{}]{0,500}[\w-]\s{0,20}:[^{}]|@apply\b/.test(code.slice(0, 1500));
  return isStyleSheet || hasRule && !/^[[{]/.test(code) ? "css" : undefined;
}

export function hasJsx(script: string): boolean {
  return /(\breturn|=>|=|\?|&&|\brender\()[\s(]{0,200}<([A-Za-z][\w.]*[\s/>]|>)|^\(\s*</.test(script);
}

function markupLanguage(code: string, holds?: SourceLanguage): Language {
  if (DOCUMENT.test(code.slice(0, 500))) return "html";
  const markup = code.replace(/<(script|style)\b[^<>]*>(?!\s*\{\s*[`"'])[^]*?(<\/\1>|$)/gi, "").trim();
  const isTemplateAlone = /^<template( lang=\S+)?>/.test(withoutComments(markup)) &&
    (markup.endsWith("</template>") || !markup.includes("</template>"));
  if (isTemplateAlone) return "vue";
  // Ignore code samples, since an HTML page may display JSX as text.
  const tags = markup.replace(/<(pre|code|textarea)\b[^<>]*>[^]*?(<\/\1>|$)/gi, "");
  const isJsx = /\sclassName=|\s[\w-]+=\{|^<>|<style>\s*\{|<[A-Z]\w*\.[A-Z]|^export default\b/m.test(tags) ||
    /^<[A-Z](?=\w*[a-z])\w*\s*\/>/.test(tags);
  const isOnlyHtml = /\s(class|style)=["']|<(script|style|\?xml|!--)|^<svg\b/.test(code);
  return isJsx || holds === "component" && !isOnlyHtml ? "component" : "html";
}

const LABELS: [RegExp, Language[]][] = [
  [/^(html?|svg|xml)$/, ["html"]],
  [/^([cm]?[jt]sx?|javascript|typescript|react)$/, ["js", "component"]],
  [/^(css|s[ac]ss|less|postcss)$/, ["css"]],
  [/^vue$/, ["vue"]],
  [/^json[c5]?$/, ["json"]],
];

/** Returns the languages that a fence label or a file extension can mean. */
export function languagesNamed(label: string): Language[] {
  return LABELS.find(([names]) => names.test(label))?.[1] ?? [];
}

export function languagesOfPath(path: string): Language[] {
  return languagesNamed(path.slice(path.lastIndexOf(".") + 1).toLowerCase());
}
