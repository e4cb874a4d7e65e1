import { CodeError } from "./errors.ts";
import { htmlPage } from "./reply/html-page.ts";
import type { SourceLanguage } from "./reply/language.ts";
import { type Project, projectOf } from "./reply/project.ts";
import { type Block, readReply, type Snippet } from "./reply/read-reply.ts";
import { svgPage } from "./reply/svg-page.ts";

export type { Snippet, SourceLanguage };

export type Code =
  | { language: "html"; text: string; warnings: string[] }
  /**
   * `main` is the entry file, `others` are the scripts, components and JSON files that it may import, and `css` is all
   * the style sheets joined. A Vue single-file component has a path that ends in `.vue`.
   */
  | { language: "component"; main: Snippet; others: Snippet[]; css: string; warnings: string[] };

/**
 * Extracts the page or component from a model's reply or a file, without repairing it. `holds` decides the language
 * only for markup that is valid as both HTML and JSX. Throws a CodeError if there is no code.
 */
export function extractCode(reply: string, holds?: SourceLanguage): Code {
  const { blocks, isAllThinking } = readReply(reply, holds);
  const project = projectOf(blocks);
  if (project) return project.entry.language === "html" ? toPage(project, reply) : toComponent(project);
  if (reply.trim() === "") throw new CodeError("no_code", "the reply is empty");
  if (isAllThinking) throw new CodeError("no_code", "the reply is all thinking");
  throw new CodeError("no_code", "the reply holds no HTML page or React component");
}

function toPage(project: Project, reply: string): Code {
  const code = project.entry.text;
  const page = htmlPage(project);
  const isVerbatim = page === reply.replace(/\r\n?/g, "\n").trim();
  const text = svgPage(page) ?? (isVerbatim ? reply : page);
  const isTruncated = /<\/?([a-z]|$)/i.test(code.slice(code.lastIndexOf(">") + 1)) ||
    /^<(script|style)/i.test(code.match(/<\/?(script|style)\b/gi)?.at(-1) ?? "");
  return { language: "html", text, warnings: isTruncated ? ["the code ends in the middle of a tag"] : [] };
}

function toComponent({ entry, others, css }: Project): Code {
  const modules = others.filter(({ language }) => language !== "html" && language !== "css");
  return {
    language: "component",
    main: toSnippet(entry, "App.vue"),
    others: modules.map((file, i) => toSnippet(file, `Component${i + 1}.vue`)),
    css: css.map(({ text }) => text).join("\n"),
    warnings: [],
  };
}

function toSnippet({ text, line, language, path }: Block, vueName: string): Snippet {
  if (language === "vue") return { text, line, path: path?.endsWith(".vue") ? path : vueName };
  return path === undefined ? { text, line } : { text, line, path };
}
