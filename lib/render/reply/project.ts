// Treats a reply's blocks as a small project: picks the current version of each file, the entry, and its companions.
import { posix } from "node:path";
import { pathInComment } from "./file-names.ts";
import { hasJsx, type Language, languageOf, languagesOfPath, withoutComments } from "./language.ts";
import type { Block } from "./read-reply.ts";

const MAX_PARTS = 50;
const MAX_IMPORTS = 200;
/** Files that are never the entry: configuration, tests, stories, and Next.js's layouts and special files. */
const NEVER_ENTRY =
  /\.(config|test|spec|stories|d)\.\w+$|(^|\/)(__tests__|api)\/|(^|\/)(layout|_app|_document|loading|error|not-found|route|middleware)\.[jt]sx?$/;
const USUAL_ENTRY = /(^|\/)(App|app|page|index|main)\.\w+$/;
/** The minimum rank of a complete page or component. */
const WHOLE_RANK = 2;

export interface Project {
  entry: Block;
  /** The current version of every other file. */
  others: Block[];
  /** The style sheets that belong to the entry. `scripts` are those that belong to an HTML entry. */
  css: Block[];
  scripts: Block[];
}

/** Returns undefined if no block is a page or a component. */
export function projectOf(blocks: Block[]): Project | undefined {
  const hasAnswer = blocks.some((block) => !block.isLoose && canShow(block));
  const all = blocks.filter((block) => !hasAnswer || !block.isLoose).flatMap(splitAtNames).slice(0, 200);
  const ranks = new Map(all.map((block) => [block, rank(block, all)]));
  const current = currentVersions(all, ranks);
  const entry = entryOf(current, ranks);
  if (!entry) return undefined;
  const isVersion = (block: Block) =>
    block.language === entry.language && ranks.get(block)! >= WHOLE_RANK &&
    (entry.language === "html" || !current.includes(block) || !areLinked(block, current));
  const companions = (language: Language) => {
    const unnamed = nearest(all, entry, isVersion, (block) => block.language === language && !block.path);
    return current.filter((block) => block.language === language && (block.path || unnamed.includes(block)));
  };
  const scripts = companions("js").filter(({ path = "" }) => !NEVER_ENTRY.test(path));
  // A plain script is misdetected as a component if it has a default export, or a tag in a string.
  if (entry.language === "html") {
    scripts.push(...current.filter((file) => file.language === "component" && isPlainJs(file)));
  }
  return { entry, others: current.filter((block) => block !== entry), css: companions("css"), scripts };
}

function canShow({ language }: Block): boolean {
  return language === "html" || language === "component" || language === "vue";
}

function isPlainJs({ path = "", text }: Block): boolean {
  return /\.m?js$/.test(path) && !/\bReact|["']react["'-]|\sclassName=["{]/.test(text);
}

/** Splits a block at comments that name files, but only if one of those files loads another. */
function splitAtNames(block: Block): Block[] {
  if (!block.path || !pathInComment(block.text.slice(0, 300).split("\n")[0])) return [block];
  const starts: { at: number; path: string }[] = [];
  for (const { index, 0: comment } of block.text.matchAll(/^(?:\/[/*]|<!--)[^\n]{0,200}\.[^\n]{0,60}$/gm)) {
    const path = pathInComment(comment);
    if (path && starts.push({ at: index, path }) > MAX_PARTS) return [block];
  }
  if (starts.length < 2) return [block];
  let line = block.line;
  const parts = starts.map(({ at, path }, i) => {
    const text = block.text.slice(at, starts[i + 1]?.at);
    const named = languagesOfPath(path);
    const detected = languageOf(text);
    const language = detected && named.includes(detected) ? detected : named[0] ?? "json";
    const part = { ...block, text: text.trimEnd(), line, path, language };
    line += text.split("\n").length - 1;
    return part;
  });
  const isLinked = (part: Block) => parts[0].language === "html" && parts[0].text.includes(`${part.path}"`);
  return parts.some((part) => importedBy(part, parts).length > 0 || isLinked(part)) ? parts : [block];
}

/** Ranks a block: a whole page or component beats an excerpt, and a finished one beats a truncated one. */
function rank(block: Block, all: Block[]): number {
  const { text, language, isClosed } = block;
  // An excerpt of another block, with an ellipsis for the rest, is not a new version of it.
  const isAbridged = /(<!--|\/\/|\/\*)\s{0,20}(\.\.\.|…)|^[ \t]*(\.\.\.|…)[ \t]*$/m.test(text) &&
    all.some((other) =>
      (block.path && other.path ? other.path === block.path : canShow(other)) && other.text.length > 2 * text.length
    );
  const endsAsScript = /(^|\n)(\}\)?;?|export default \w+;?)$/.test(text.slice(-200));
  const isFinished = language === "html" && /<html[\s>]/i.test(text) && !isClosed
    ? /<\/html>/i.test(text)
    : isClosed || endsAsScript;
  return (isWhole(block, all) && !isAbridged ? WHOLE_RANK : 0) + (isFinished ? 1 : 0);
}

function isWhole({ text, language }: Block, all: Block[]): boolean {
  if (language === "component") {
    const isNamedOrMounted =
      /\bexport\s|\b(function|const|class)\s+(App|Widget)\b|\bcreateRoot\(|ReactDOM\.render\(|className=["'][^"']*\bwidget\b/;
    return isNamedOrMounted.test(text) && (hasJsx(text) || /<\/|\/>|createElement/.test(text));
  }
  if (language !== "html") return true;
  if (!/<!doctype\s+html|<(html|body)[\s>]/i.test(text)) return /class=["'][^"']*\bwidget\b/.test(text);
  const body = text.slice(Math.max(0, text.search(/<body/i))).slice(0, 4000).replace(/<!--[^]*?-->/g, "");
  const isShell =
    /^<body[^<>]*>\s*(<noscript>[^<]*<\/noscript>\s*)?<div id=["']\w+["']>\s*<\/div>\s*(<script[^<>]*>\s*<\/script>\s*)*<\/body>/i;
  const isMounted = (other: Block) => other.language === "vue" || other.language === "component" && hasJsx(other.text);
  return !(isShell.test(body) && all.some(isMounted));
}

/**
 * Keeps the current version of each file. A later version replaces an earlier one and inherits its name, unless it is
 * an excerpt or truncated. An unnamed block is a version of the component that has the same default export.
 */
function currentVersions(all: Block[], ranks: Map<Block, number>): Block[] {
  const current: Block[] = [];
  const exported = new Map(all.map((block) => [block, defaultExport(block)]));
  for (const block of all) {
    const earlier = current.findLast((other) =>
      block.path && other.path
        ? block.path === other.path
        : exported.get(block) !== undefined && exported.get(block) === exported.get(other)
    );
    // "Add this to styles.css" names the same file, but adds to it. Detect that by a selector that the file lacks.
    const addsRules = earlier && block.language === "css" && !earlier.text.includes(firstSelector(block.text));
    if (earlier && !addsRules) {
      if (ranks.get(block)! < ranks.get(earlier)!) continue;
      current.splice(current.indexOf(earlier), 1);
      block.path ??= earlier.path;
    }
    current.push(block);
  }
  return current;
}

function firstSelector(css: string): string {
  return withoutComments(css).slice(0, 200).split("{")[0].trim();
}

function defaultExport({ text, language }: Block): string | undefined {
  if (language !== "component") return undefined;
  return /\bexport\s+default\s+(?:async\s+)?(?:function\s+|class\s+)?(?!React\b)([A-Z]\w*)/.exec(text)?.[1];
}

/** Picks the entry: a file that no other imports. Of several, prefers a usual name, and then the last. */
function entryOf(files: Block[], ranks: Map<Block, number>): Block | undefined {
  const candidates = files.filter(canShow);
  const mayBeEntry = (file: Block) => !isAuxiliary(file) && !mountsMissingFiles(file, files);
  const imported = new Set<Block>();
  const importers = candidates.filter((file) => mayBeEntry(file) && ranks.get(file)! >= WHOLE_RANK);
  for (const file of importers) for (const part of importedBy(file, files)) imported.add(part);
  for (const file of imported) for (const part of importedBy(file, files)) imported.add(part);
  // Compared in order, so each criterion only breaks ties in the earlier ones.
  const merits = (file: Block) => [
    Number(ranks.get(file)! >= WHOLE_RANK && !isAuxiliary(file)),
    Number(mayBeEntry(file)),
    Number(!imported.has(file)),
    ranks.get(file)!,
    Number(file.path !== undefined && importedBy(file, files).some(canShow)),
    USUAL_ENTRY.test(file.path ?? "") && hasNoLaterVersion(file) ? 100 - file.path!.split("/").length : 0,
    files.indexOf(file),
  ];
  // If a whole unnamed block comes later, the named one is only an earlier version.
  const hasNoLaterVersion = (file: Block) =>
    !candidates.slice(candidates.indexOf(file) + 1).some((later) => !later.path && ranks.get(later)! >= WHOLE_RANK);
  const scored = candidates.map((file) => ({ file, merits: merits(file) }));
  scored.sort((a, b) => a.merits.map((merit, i) => merit - b.merits[i]).find(Boolean) ?? 0);
  return scored.at(-1)?.file;
}

function isAuxiliary({ path, text, language }: Block): boolean {
  if (NEVER_ENTRY.test(path ?? "")) return true;
  return language === "component" && /\bfunction RootLayout\b|from ["'](@testing-library\/|vitest["'])/.test(text);
}

/** Whether a mounting script imports files that the reply omits, such as a template's `./reportWebVitals`. */
function mountsMissingFiles(file: Block, files: Block[]): boolean {
  if (!/\bcreateRoot\(|ReactDOM\.render\(/.test(file.text)) return false;
  return importsOf(file).some((specifier) =>
    specifier.startsWith(".") && !/\.s?css$/.test(specifier) && !fileNamed(specifier, file, files)
  );
}

function areLinked(file: Block, files: Block[]): boolean {
  return files.some((other) => importedBy(other, files).includes(file));
}

/** Caches a function's result for each object that it is called with. */
function memoized<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key)!;
  };
}

/** Lists a file's import specifiers that may refer to other files of the reply. */
const importsOf = memoized((file: Block): string[] => {
  const specifiers = new Set<string>();
  const statement = /\b(?:from|import|require)[\s(]{0,20}["']((?:\.{1,2}|[@~]|src)?\/[^"'\n]{1,200})["']/g;
  for (const [, specifier] of file.language === "html" ? [] : file.text.matchAll(statement)) {
    if (specifiers.add(specifier).size >= MAX_IMPORTS) break;
  }
  return [...specifiers];
});

const importResolver = memoized((files: Block[]) =>
  memoized((file: Block) => importsOf(file).flatMap((specifier) => fileNamed(specifier, file, files) ?? []))
);

/** Returns those of `files` that `file` imports. */
function importedBy(file: Block, files: Block[]): Block[] {
  return importResolver(files)(file);
}

/** Returns the last file that has the specifier's name or, being unnamed, declares it. */
function fileNamed(specifier: string, importer: Block, files: Block[]): Block | undefined {
  if (/\.s?css$/.test(specifier)) return undefined;
  const name = nameOf(specifier);
  return files.findLast((file) => file !== importer && namesOf(file).has(name));
}

function nameOf(path: string): string {
  return posix.basename(path.replace(/\.\w+$/, "").replace(/(?<=\w)\/index$/, "")).replace(/\W|_/g, "").toLowerCase();
}

const namesOf = memoized((file: Block): Set<string> => {
  if (file.language === "css" || file.language === "html") return new Set();
  if (file.path) return new Set([nameOf(file.path)]);
  const declarations = file.text.matchAll(/^(?:export\s+(?:default\s+)?)?(?:function|const|class)\s+(\w+)/gm);
  return new Set([...declarations].map(([, name]) => name.toLowerCase()));
});

/** Returns the matching blocks between the entry and its next version, or else the nearest such group before it. */
function nearest(
  all: Block[],
  entry: Block,
  isVersion: (block: Block) => boolean,
  matches: (block: Block) => boolean,
): Block[] {
  const groups: Block[][] = [[]];
  let entryGroup = 0;
  for (const block of all) {
    if (block === entry) entryGroup = groups.length;
    if (block === entry || isVersion(block)) groups.push([]);
    else if (matches(block)) groups.at(-1)!.push(block);
  }
  const group = groups.slice(0, entryGroup + 1).findLast((blocks) => blocks.length > 0) ?? [];
  if (group.length === 0) return [];
  // A block that the entry already contains is only a quotation from it.
  const squeezed = (text: string) => withoutComments(text).replace(/\s+/g, "");
  const code = squeezed(entry.text);
  return group.filter(({ text }) => !code.includes(squeezed(text)));
}
