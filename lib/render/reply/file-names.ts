// Finds the file names in a reply. The texts passed to these functions are short, or are truncated here.

const EXTENSION = "(?:html?|css|s[ac]ss|less|[cm]?[jt]sx?|vue|json|svg|md|txt|py|sh|ya?ml|toml)";
const PATH = String.raw`[\w@.~/[(-][\w@.~/[\]()+$-]{0,200}\.${EXTENSION}(?![\w/-]|\.\w)`;
const ANY_PATH = new RegExp(String.raw`(?<![\w@.~/-])${PATH}`, "gi");
const WHOLE_PATH = new RegExp(`^${PATH}$`, "i");
const NAME_LINE = new RegExp(
  String.raw`^[#*=\x60_ -]{0,12}(?:\d{1,2}[.)] )?[*\x60]{0,3}(?:(?:file ?name|file|path)\W{1,6})?` +
    String.raw`(${PATH})[*=\x60_: -]{0,12}$`,
  "i",
);
const COMMENT = new RegExp(
  String.raw`^(?://|/\*+|<!--|\{/\*)[ =*-]{0,40}(?:(?:file ?name|file ?path|file|path):? {0,4})?(${PATH})(?=$|[\s*:-])`,
  "i",
);
/** Library names that look like file names. */
const LIBRARY = /^(Next|Node|Vue|React|Three|Chart|Alpine|Express|D3|Nuxt|Anime|Moment|P5)\.js$/i;

/** Returns the text without a leading `./` or `/` if it is exactly a file path, or else undefined. */
export function asPath(text: string): string | undefined {
  const path = text.trim();
  if (!WHOLE_PATH.test(path)) return undefined;
  const opensBracket = /^[([][^)\]]*$/.test(path);
  return path.slice(opensBracket ? 1 : 0).replace(/^\.?\//, "");
}

/** Finds a path in a fence's info string: `path="a.js"`, `{path=a.js}`, `html:index.html` or `a.js`. */
export function pathInInfo(info: string): string | undefined {
  return info.split(/[\s"'{}=:,]+/).map(asPath).find(Boolean);
}

export function pathInAttributes(attributes: string): string | undefined {
  const values = attributes.matchAll(/\b(?:file_?path|file_?name|path|file|name|title)=["']?([^"'\s]+)/gi);
  return [...values].map(([, value]) => asPath(value)).find(Boolean);
}

/** Reads a line that contains only a file name, such as `## App.jsx` or `**File: a.css**`. */
export function pathInNameLine(line: string): string | undefined {
  const path = line.length < 260 ? NAME_LINE.exec(line.trim())?.[1] : undefined;
  return path && asPath(path);
}

/** Reads a comment that names a file, such as `// src/App.jsx` or `<!-- index.html -->`. */
export function pathInComment(line: string): string | undefined {
  const path = COMMENT.exec(line.slice(0, 260).trim())?.[1];
  return path && !LIBRARY.test(path) ? asPath(path) : undefined;
}

/**
 * Lists the file names in the prose before a block, most likely first: from its last line, then from its last heading.
 * A sentence may name other files too, so the caller takes only a name that suits the block's language.
 */
export function pathsInProse(prose: string): string[] {
  const lines = prose.slice(-600).split("\n").filter((line) => line.trim() !== "");
  const heading = lines.slice(-4).findLast((line) => /^\s*(#|\*\*)/.test(line));
  const namesIn = (line = "") =>
    [...line.replace(/\w+:\/\/\S+/g, "").matchAll(ANY_PATH)].flatMap(([path]) => asPath(path) ?? [])
      .filter((path) => !LIBRARY.test(path));
  const inLastLine = namesIn(lines.at(-1));
  const inHeading = namesIn(heading);
  return [...inLastLine.filter((path) => inHeading.includes(path)), ...inLastLine, ...inHeading];
}
