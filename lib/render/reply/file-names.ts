// The ways in which a reply names a file. Every text given to these functions is short, or is cut short here.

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
/** These look like files, and are the names of libraries. */
const LIBRARY = /^(Next|Node|Vue|React|Three|Chart|Alpine|Express|D3|Nuxt|Anime|Moment|P5)\.js$/i;

/** A path without `./` or `/` at its start, if the text is a file's path and nothing else. */
export function asPath(text: string): string | undefined {
  const path = text.trim();
  if (!WHOLE_PATH.test(path)) return undefined;
  const opensBracket = /^[([][^)\]]*$/.test(path);
  return path.slice(opensBracket ? 1 : 0).replace(/^\.?\//, "");
}

/** From a tag's attributes or a fence's info string: `path="a.js"`, `{path=a.js}`, `html:index.html` or `a.js`. */
export function pathInInfo(info: string): string | undefined {
  return info.split(/[\s"'{}=:,]+/).map(asPath).find(Boolean);
}

export function pathInAttributes(attributes: string): string | undefined {
  const values = attributes.matchAll(/\b(?:file_?path|file_?name|path|file|name|title)=["']?([^"'\s]+)/gi);
  return [...values].map(([, value]) => asPath(value)).find(Boolean);
}

/** From a line that is only a name, such as `## App.jsx` or `**File: a.css**`. */
export function pathInNameLine(line: string): string | undefined {
  const path = line.length < 260 ? NAME_LINE.exec(line.trim())?.[1] : undefined;
  return path && asPath(path);
}

/** From a line such as `// src/App.jsx` or `<!-- index.html -->`. */
export function pathInComment(line: string): string | undefined {
  const path = COMMENT.exec(line.slice(0, 260).trim())?.[1];
  return path && !LIBRARY.test(path) ? asPath(path) : undefined;
}

/**
 * The names in the prose before a block, the likeliest first: those of its last line, and then of its last heading. A
 * sentence may name other files too, so the caller takes only a name that suits the block's language.
 */
export function pathsInProse(prose: string): string[] {
  const lines = prose.slice(-600).split("\n").filter((line) => line.trim() !== "");
  const heading = lines.slice(-4).findLast((line) => /^\s*(#|\*\*)/.test(line));
  const namesIn = (line = "") =>
    [...line.replace(/\w+:\/\/\S+/g, "").matchAll(ANY_PATH)].flatMap(([path]) => asPath(path) ?? [])
      .filter((path) => !LIBRARY.test(path));
  const [inLastLine, inHeading] = [namesIn(lines.at(-1)), namesIn(heading)];
  return [...inLastLine.filter((path) => inHeading.includes(path)), ...inLastLine, ...inHeading];
}
