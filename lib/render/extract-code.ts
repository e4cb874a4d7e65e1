import { CodeError } from "./errors.ts";
import { htmlPage } from "./reply/html-page.ts";
import type { Holds } from "./reply/language.ts";
import { type Project, projectOf } from "./reply/project.ts";
import { type Block, readReply, type Snippet } from "./reply/read-reply.ts";
import { svgPage } from "./reply/svg-page.ts";

export type { Holds, Snippet };

export type Code =
  | { language: "html"; text: string; warnings: string[] }
  /**
   * `main` is the entry. `others` are the reply's other scripts, components and JSON files, which it may import. `css` is
   * all its style sheets. A Vue single-file component has a path that ends in `.vue`.
   */
  | { language: "component"; main: Snippet; others: Snippet[]; css: string; warnings: string[] };

/**
 * Finds the page or component in a model's reply, or in a file, and never repairs it. What a file `holds` decides only for
 * markup that is both HTML and JSX. Throws a CodeError if there is no code.
 */
export function extractCode(reply: string, holds?: Holds): Code {
  const { blocks, isAllThinking } = readReply(reply, holds);
  const project = projectOf(blocks);
  if (project) return project.entry.language === "html" ? pageOf(project, reply) : componentOf(project);
  const what = reply.trim() === ""
    ? "is empty"
    : isAllThinking
    ? "is all thinking"
    : "holds no HTML page or React component";
  throw new CodeError("no_code", `the reply ${what}`);
}

function pageOf(project: Project, reply: string): Code {
  const code = project.entry.text;
  const page = htmlPage(project);
  const isVerbatim = page === reply.replace(/\r\n?/g, "\n").trim();
  const text = svgPage(page) ?? (isVerbatim ? reply : page);
  const isCut = /<\/?([a-z]|$)/i.test(code.slice(code.lastIndexOf(">") + 1)) ||
    /^<(script|style)/i.test(code.match(/<\/?(script|style)\b/gi)?.at(-1) ?? "");
  return { language: "html", text, warnings: isCut ? ["the code ends in the middle of a tag"] : [] };
}

function componentOf({ entry, others, css }: Project): Code {
  const modules = others.filter(({ language }) => language !== "html" && language !== "css");
  return {
    language: "component",
    main: snippetOf(entry, "App.vue"),
    others: modules.map((file, i) => snippetOf(file, `Component${i + 1}.vue`)),
    css: css.map(({ text }) => text).join("\n"),
    warnings: [],
  };
}

function snippetOf({ text, line, language, path }: Block, vueName: string): Snippet {
  if (language === "vue") return { text, line, path: path?.endsWith(".vue") ? path : vueName };
  return path === undefined ? { text, line } : { text, line, path };
}
