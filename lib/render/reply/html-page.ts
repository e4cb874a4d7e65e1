// Turns an HTML project into one page, by inlining its style sheets and scripts where the page links them.
import { Buffer } from "node:buffer";
import { posix } from "node:path";
import type { Project } from "./project.ts";
import type { Block } from "./read-reply.ts";

const LINK = /<link\b[^<>]{0,2000}>/gi;
const SCRIPT = /<script\b([^<>]{0,2000})>\s*<\/script>/gi;
const IMPORT = /(\b(?:from|import)[\s(]{0,20})(["'])(\.{0,2}\/[^"'\n]{1,200})\2/g;
/** Bounds the work, since each link is compared with every file. */
const MAX_LINKS = 500;

/** Returns the page with its files inlined. Unnamed blocks replace linked files that the reply does not name. */
export function htmlPage({ entry, css, scripts }: Project): string {
  const styled = css.length > 0 ? withStyles(entry.text, css) : entry.text;
  return scripts.length > 0 ? withScripts(styled, scripts) : styled;
}

function withStyles(page: string, sheets: Block[]): string {
  const placed = new Set<Block>();
  const textOf = (files: Block[]): string =>
    files.filter((file) => !placed.has(file) && placed.add(file)).map(({ text }) => {
      const imported: Block[] = [];
      const rules = replaceSome(text, /@import\s+(?:url\()?["']?([^"'()\s;]{1,200})["']?\)?;/g, (rule, address) => {
        const matches = filesAt(address, sheets);
        imported.push(...matches);
        return matches.length > 0 ? "" : rule;
      });
      return imported.length > 0 ? `${textOf(imported)}\n${rules}` : rules;
    }).join("\n");
  const style = (files: Block[], media?: string) => {
    const css = textOf(files).replace(/<\/style/gi, "<\\/style");
    return css && `<style${media ? ` media="${media}"` : ""}>\n${css}\n</style>`;
  };
  const linked = replaceSome(page, LINK, (tag) => {
    const files = /\bpreload\b/.test(tag) ? [] : filesAt(attribute(tag, "href"), sheets);
    return files.length > 0 ? style(files, attribute(tag, "media")) : tag;
  });
  const rest = sheets.filter((file) => !placed.has(file) && (!file.path || placed.size === 0));
  if (rest.length === 0) return linked;
  const isLocalSheet = (tag: string) => isLocal(attribute(tag, "href"), /\.css$/);
  const replaced = replaceSome(linked, LINK, (tag) => isLocalSheet(tag) ? style(rest) : tag);
  return insert(replaced, replaced.search(/<\/head>/i), style(rest));
}

function withScripts(page: string, scripts: Block[]): string {
  const placed = new Set<Block>();
  const modules = new Map<Block, string>();
  /** Rewrites each import of one of the reply's files to a name in the page's import map. */
  const withImports = (code: string) =>
    replaceSome(code, IMPORT, (statement, keyword, quote, address) => {
      const file = filesAt(address, scripts).at(-1);
      if (file) modules.set(file, `reply/${file.path}`);
      return file ? `${keyword}${quote}${modules.get(file)}${quote}` : statement;
    });
  const script = (files: Block[], type?: string) => {
    const code = files.filter((file) => !placed.has(file) && placed.add(file)).map(({ text }) => text).join("\n");
    type ??= /^import\s/m.test(code) ? "module" : undefined;
    const escaped = code.replace(/<\/script/gi, "<\\/script");
    return code && `<script${type ? ` type="${type}"` : ""}>\n${escaped}\n</script>`;
  };
  let deferred = "";
  let linked = replaceSome(page, SCRIPT, (tag, attributes) => {
    const files = filesAt(attribute(tag, "src"), scripts);
    if (files.length === 0) return tag;
    const inline = script(files, attribute(tag, "type"));
    // An inline script can't be deferred, so it goes to the end of the body.
    if (!/\s(defer|async)\b/i.test(attributes)) return inline;
    deferred += inline;
    return "";
  });
  linked = withImports(linked);
  const imports: Record<string, string> = {};
  for (const [file, name] of modules) {
    const base64 = Buffer.from(withImports(file.text)).toString("base64");
    imports[name] = `data:text/javascript;charset=utf-8;base64,${base64}`;
  }
  const usesNamed = placed.size + modules.size > 0;
  const isForPage = ({ text, language }: Block) => language === "js" && !/\brequire\(|\bmodule\.exports\b/.test(text);
  const rest = scripts.filter((file) => !placed.has(file) && (!file.path || !usesNamed) && isForPage(file));
  if (rest.length > 0) {
    linked = replaceSome(linked, SCRIPT, (tag) => isLocal(attribute(tag, "src"), /\.js$/) ? "" : tag);
    deferred += script(rest);
  }
  const withDeferred = insert(linked, [...linked.matchAll(/<\/body>/gi)].at(-1)?.index ?? -1, deferred);
  const importMap = modules.size > 0 ? `<script type="importmap">${JSON.stringify({ imports })}</script>` : "";
  return insert(withDeferred, withDeferred.search(/<script\b/i), importMap);
}

/** Returns the files that a URL refers to: those with that path, or else those with that name in any folder. */
function filesAt(address: string | undefined, files: Block[]): Block[] {
  if (!isLocal(address, /./)) return [];
  const target = address.replace(/[?#].*/, "").replace(/^[./]*\//, "");
  const exact = files.filter(({ path }) => `/${path}`.endsWith(`/${target}`));
  return exact.length > 0 ? exact : files.filter(({ path }) => path && posix.basename(path) === posix.basename(target));
}

function isLocal(address: string | undefined, ending: RegExp): address is string {
  return address !== undefined && !/^([a-z]+:|\/\/)/i.test(address) && ending.test(address.replace(/[?#].*/, ""));
}

/** Returns the value of an attribute in an opening tag. */
export function attribute(tag: string, name: string): string | undefined {
  const pattern = new RegExp(`\\s${name}\\s*=\\s*(?:"([^"]*)"|'([^'"]*)'|([^\\s"'>]+))`, "i");
  const [, double, single, bare] = pattern.exec(tag) ?? [];
  return double ?? single ?? bare;
}

function replaceSome(text: string, pattern: RegExp, replace: (...match: string[]) => string): string {
  let count = 0;
  return text.replace(pattern, (...match) => count++ < MAX_LINKS ? replace(...match) : match[0]);
}

/** Inserts `addition` at a position, or appends it if the position is -1. */
function insert(page: string, at: number, addition: string): string {
  if (addition === "") return page;
  return at < 0 ? `${page}\n${addition}` : page.slice(0, at) + addition + page.slice(at);
}
