// A reply's blocks as a small project: which are current, which is the entry, and which go with it.
import { posix } from "node:path";
import { pathInComment } from "./file-names.ts";
import { hasJsx, type Language, languageOf, languagesOfPath, withoutComments } from "./language.ts";
import type { Block } from "./read-reply.ts";

const MAX_PARTS = 50;
const MAX_IMPORTS = 200;
/** Configuration, tests, stories, and the files that Next.js puts around or in place of a page. */
const NO_ENTRY =
  /\.(config|test|spec|stories|d)\.\w+$|(^|\/)(__tests__|api)\/|(^|\/)(layout|_app|_document|loading|error|not-found|route|middleware)\.[jt]sx?$/;
const USUAL_ENTRY = /(^|\/)(App|app|page|index|main)\.\w+$/;
const WHOLE = 2;

export interface Project {
  entry: Block;
  /** The current version of every other file. */
  others: Block[];
  /** The style sheets that go with the entry, and the scripts that go with a page. */
  css: Block[];
  scripts: Block[];
}

/** Undefined if no block is a page or a component. */
export function projectOf(found: Block[]): Project | undefined {
  const hasAnswer = found.some((block) => !block.isLoose && canShow(block));
  const all = found.filter((block) => !hasAnswer || !block.isLoose).flatMap(splitAtNames).slice(0, 200);
  const ranks = new Map(all.map((block) => [block, rank(block, all)]));
  const current = currentVersions(all, ranks);
  const entry = entryOf(current, ranks);
  if (!entry) return undefined;
  const isVersion = (block: Block) =>
    block.language === entry.language && ranks.get(block)! >= WHOLE &&
    (entry.language === "html" || !current.includes(block) || !areLinked(block, current));
  const companions = (language: Language) => {
    const unnamed = nearest(all, entry, isVersion, (block) => block.language === language && !block.path);
    return current.filter((block) => block.language === language && (block.path || unnamed.includes(block)));
  };
  const scripts = companions("js").filter(({ path = "" }) => !NO_ENTRY.test(path));
  // A script that exports by default, or has a tag in a string, looks like a component.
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

/** One block may hold several files, each after a comment with its name. They are files only if one loads another. */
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
    const [named, found] = [languagesOfPath(path), languageOf(text)];
    const language = found && named.includes(found) ? found : named[0] ?? "json";
    const part = { ...block, text: text.trimEnd(), line, path, language };
    line += text.split("\n").length - 1;
    return part;
  });
  const isLinked = (part: Block) => parts[0].language === "html" && parts[0].text.includes(`${part.path}"`);
  return parts.some((part) => importedBy(part, parts).length > 0 || isLinked(part)) ? parts : [block];
}

/** A whole page or component beats an excerpt, and a finished one beats one that was cut off. */
function rank(block: Block, all: Block[]): number {
  const { text, language, isClosed } = block;
  // An excerpt of an earlier file, with dots for the rest, is no new version of it.
  const isAbridged = /(<!--|\/\/|\/\*)\s{0,20}(\.\.\.|…)|^[ \t]*(\.\.\.|…)[ \t]*$/m.test(text) &&
    all.some((other) =>
      (block.path && other.path ? other.path === block.path : canShow(other)) && other.text.length > 2 * text.length
    );
  const endsAsScript = /(^|\n)(\}\)?;?|export default \w+;?)$/.test(text.slice(-200));
  const isFinished = language === "html" && /<html[\s>]/i.test(text) && !isClosed
    ? /<\/html>/i.test(text)
    : isClosed || endsAsScript;
  return (isWhole(block, all) && !isAbridged ? WHOLE : 0) + (isFinished ? 1 : 0);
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
 * A later version of a file replaces an earlier one, and takes its name, unless it is an excerpt or was cut off. A block
 * without a name is a version of the component that has the same default export.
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
    // "Add this to styles.css" names the file too, and shares no rule with it.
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

/** The entry is a file that no other imports. Where several are, the last is taken unless another has a usual name. */
function entryOf(files: Block[], ranks: Map<Block, number>): Block | undefined {
  const candidates = files.filter(canShow);
  const mayBeEntry = (file: Block) => !isAuxiliary(file) && !mountsWhatIsAbsent(file, files);
  const imported = new Set<Block>();
  const importers = candidates.filter((file) => mayBeEntry(file) && ranks.get(file)! >= WHOLE);
  for (const file of importers) for (const part of importedBy(file, files)) imported.add(part);
  for (const file of imported) for (const part of importedBy(file, files)) imported.add(part);
  const merits = (file: Block) => [
    Number(ranks.get(file)! >= WHOLE && !isAuxiliary(file)),
    Number(mayBeEntry(file)),
    Number(!imported.has(file)),
    ranks.get(file)!,
    Number(file.path !== undefined && importedBy(file, files).some(canShow)),
    USUAL_ENTRY.test(file.path ?? "") && hasNamedRival(file) ? 100 - file.path!.split("/").length : 0,
    files.indexOf(file),
  ];
  // Beside a later block without a name, a named one is only an earlier version.
  const hasNamedRival = (file: Block) =>
    !candidates.slice(candidates.indexOf(file) + 1).some((later) => !later.path && ranks.get(later)! >= WHOLE);
  const scored = candidates.map((file) => ({ file, merits: merits(file) }));
  scored.sort((a, b) => a.merits.map((merit, i) => merit - b.merits[i]).find(Boolean) ?? 0);
  return scored.at(-1)?.file;
}

function isAuxiliary({ path, text, language }: Block): boolean {
  if (NO_ENTRY.test(path ?? "")) return true;
  return language === "component" && /\bfunction RootLayout\b|from ["'](@testing-library\/|vitest["'])/.test(text);
}

/** A template's `index.js` may import files, such as `./reportWebVitals`, that the reply takes for granted. */
function mountsWhatIsAbsent(file: Block, files: Block[]): boolean {
  if (!/\bcreateRoot\(|ReactDOM\.render\(/.test(file.text)) return false;
  return importsOf(file).some((specifier) =>
    specifier.startsWith(".") && !/\.s?css$/.test(specifier) && !fileNamed(specifier, file, files)
  );
}

function areLinked(file: Block, files: Block[]): boolean {
  return files.some((other) => importedBy(other, files).includes(file));
}

const knownImports = new WeakMap<Block, string[]>();
const knownNames = new WeakMap<Block, Set<string>>();

/** The specifiers that may stand for files of the reply. */
function importsOf(file: Block): string[] {
  if (!knownImports.has(file)) {
    const specifiers = new Set<string>();
    const statement = /\b(?:from|import|require)[\s(]{0,20}["']((?:\.{1,2}|[@~]|src)?\/[^"'\n]{1,200})["']/g;
    for (const [, specifier] of file.language === "html" ? [] : file.text.matchAll(statement)) {
      if (specifiers.add(specifier).size >= MAX_IMPORTS) break;
    }
    knownImports.set(file, [...specifiers]);
  }
  return knownImports.get(file)!;
}

const knownParts = new WeakMap<Block[], Map<Block, Block[]>>();

function importedBy(file: Block, files: Block[]): Block[] {
  const known = knownParts.get(files) ?? new Map<Block, Block[]>();
  knownParts.set(files, known);
  if (!known.has(file)) {
    known.set(
      file,
      importsOf(file).flatMap((specifier) => fileNamed(specifier, file, files) ?? []),
    );
  }
  return known.get(file)!;
}

/** The file that a specifier most likely means: the one with that name, or else the last that declares it. */
function fileNamed(specifier: string, importer: Block, files: Block[]): Block | undefined {
  if (/\.s?css$/.test(specifier)) return undefined;
  const name = nameOf(specifier);
  return files.findLast((file) => file !== importer && namesOf(file).has(name));
}

function nameOf(path: string): string {
  return posix.basename(path.replace(/\.\w+$/, "").replace(/(?<=\w)\/index$/, "")).replace(/\W|_/g, "").toLowerCase();
}

function namesOf(file: Block): Set<string> {
  if (!knownNames.has(file)) {
    const declarations = /^(?:export\s+(?:default\s+)?)?(?:function|const|class)\s+(\w+)/gm;
    const names = file.language === "css" || file.language === "html"
      ? []
      : file.path
      ? [nameOf(file.path)]
      : [...file.text.matchAll(declarations)].map(([, name]) => name.toLowerCase());
    knownNames.set(file, new Set(names));
  }
  return knownNames.get(file)!;
}

/** The wanted blocks between the entry and the next version of it, or else the nearest such group before it. */
function nearest(
  all: Block[],
  entry: Block,
  isVersion: (block: Block) => boolean,
  isWanted: (block: Block) => boolean,
): Block[] {
  const groups: Block[][] = [[]];
  let entryGroup = 0;
  for (const block of all) {
    if (block === entry) entryGroup = groups.length;
    if (block === entry || isVersion(block)) groups.push([]);
    else if (isWanted(block)) groups.at(-1)!.push(block);
  }
  const group = groups.slice(0, entryGroup + 1).findLast((blocks) => blocks.length > 0) ?? [];
  if (group.length === 0) return [];
  // What the entry already holds is only quoted.
  const squeezed = (text: string) => withoutComments(text).replace(/\s+/g, "");
  const code = squeezed(entry.text);
  return group.filter(({ text }) => !code.includes(squeezed(text)));
}
