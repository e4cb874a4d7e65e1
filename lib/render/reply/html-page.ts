// Makes one page of an HTML project, by putting its style sheets and scripts where the page links them.
import { Buffer } from "node:buffer";
import { posix } from "node:path";
import type { Project } from "./project.ts";
import type { Block } from "./read-reply.ts";

const LINK = /<link\b[^<>]{0,2000}>/gi;
const SCRIPT = /<script\b([^<>]{0,2000})>\s*<\/script>/gi;
const IMPORT = /(\b(?:from|import)[\s(]{0,20})(["'])(\.{0,2}\/[^"'\n]{1,200})\2/g;
/** A page may have any number of links, and each is compared with every file. */
const MAX_LINKS = 500;

/** A block without a name stands for the files that the page links and the reply does not name. */
export function htmlPage({ entry, css, scripts }: Project): string {
  const styled = css.length > 0 ? withStyles(entry.text, css) : entry.text;
  return scripts.length > 0 ? withScripts(styled, scripts) : styled;
}

function withStyles(page: string, sheets: Block[]): string {
  const placed = new Set<Block>();
  const textOf = (files: Block[]): string =>
    files.filter((file) => !placed.has(file) && placed.add(file)).map(({ text }) => {
      const imported: Block[] = [];
      const own = replaceSome(text, /@import\s+(?:url\()?["']?([^"'()\s;]{1,200})["']?\)?;/g, (rule, address) => {
        return imported.length < imported.push(...filesAt(address, sheets)) ? "" : rule;
      });
      return imported.length > 0 ? `${textOf(imported)}\n${own}` : own;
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
  const standsFor = (tag: string) => isLocal(attribute(tag, "href"), /\.css$/);
  const replaced = replaceSome(linked, LINK, (tag) => standsFor(tag) ? style(rest) : tag);
  return insert(replaced, replaced.search(/<\/head>/i), style(rest));
}

function withScripts(page: string, scripts: Block[]): string {
  const placed = new Set<Block>();
  const modules = new Map<Block, string>();
  /** An import of one of the reply's files gets a name that the page's import map answers. */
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
  let last = "";
  let linked = replaceSome(page, SCRIPT, (tag, attributes) => {
    const files = filesAt(attribute(tag, "src"), scripts);
    if (files.length === 0) return tag;
    const inline = script(files, attribute(tag, "type"));
    // An inline script can't be deferred, so it goes to the end of the body.
    if (!/\s(defer|async)\b/i.test(attributes)) return inline;
    last += inline;
    return "";
  });
  linked = withImports(linked);
  const imports: Record<string, string> = {};
  for (const [file, name] of modules) {
    imports[name] = `data:text/javascript;charset=utf-8;base64,${
      Buffer.from(withImports(file.text)).toString("base64")
    }`;
  }
  const usesNamed = placed.size + modules.size > 0;
  const isForPage = ({ text, language }: Block) => language === "js" && !/\brequire\(|\bmodule\.exports\b/.test(text);
  const rest = scripts.filter((file) => !placed.has(file) && (!file.path || !usesNamed) && isForPage(file));
  if (rest.length > 0) {
    linked = replaceSome(linked, SCRIPT, (tag) => isLocal(attribute(tag, "src"), /\.js$/) ? "" : tag);
    last += script(rest);
  }
  const whole = insert(linked, [...linked.matchAll(/<\/body>/gi)].at(-1)?.index ?? -1, last);
  const importMap = modules.size > 0 ? `<script type="importmap">${JSON.stringify({ imports })}</script>` : "";
  return insert(whole, whole.search(/<script\b/i), importMap);
}

/** The files at an address: those with that path, or else with that name in any folder. */
function filesAt(address: string | undefined, files: Block[]): Block[] {
  if (!isLocal(address, /./)) return [];
  const wanted = address.replace(/[?#].*/, "").replace(/^[./]*\//, "");
  const exact = files.filter(({ path }) => `/${path}`.endsWith(`/${wanted}`));
  return exact.length > 0 ? exact : files.filter(({ path }) => path && posix.basename(path) === posix.basename(wanted));
}

function isLocal(address: string | undefined, ending: RegExp): address is string {
  return address !== undefined && !/^([a-z]+:|\/\/)/i.test(address) && ending.test(address.replace(/[?#].*/, ""));
}

/** The value of an attribute in an opening tag. */
export function attribute(tag: string, name: string): string | undefined {
  const [, double, single, bare] =
    new RegExp(`\\s${name}\\s*=\\s*(?:"([^"]*)"|'([^'"]*)'|([^\\s"'>]+))`, "i").exec(tag) ??
      [];
  return double ?? single ?? bare;
}

function replaceSome(text: string, pattern: RegExp, replace: (...match: string[]) => string): string {
  let count = 0;
  return text.replace(pattern, (...match) => count++ < MAX_LINKS ? replace(...match) : match[0]);
}

/** Puts `addition` at a position, or last if that is -1. */
function insert(page: string, at: number, addition: string): string {
  if (addition === "") return page;
  return at < 0 ? `${page}\n${addition}` : page.slice(0, at) + addition + page.slice(at);
}
