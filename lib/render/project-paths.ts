// Resolves imports to a reply's files. Models name their files loosely, or not at all.
import { posix } from "node:path";
import type { Snippet } from "./extract-code.ts";

const PROJECT_PREFIX = /^(\.\.?(\/|$)|[@~#]\/|\/|src\/|@(?=(components|lib|hooks|utils)\/))/;

/** Whether an import refers to a file of the project, as opposed to a package. */
export function isProjectPath(specifier: string): boolean {
  return PROJECT_PREFIX.test(specifier);
}

/** Returns an import's path relative to the project's root, as far as that can be known. */
export function pathFromRoot(specifier: string, importer: Snippet): string {
  const path = specifier.startsWith(".")
    ? posix.join(posix.dirname(importer.path ?? "."), specifier)
    : specifier.replace(PROJECT_PREFIX, "");
  return path.replace(/^(\.\.\/)+/, "");
}

/** Normalises a path for comparison: drops the extension, `index`, `src/`, letter case, hyphens and underscores. */
export function pathKey(path: string): string {
  return `/${posix.normalize(path.replaceAll("\\", "/"))}`.replace(/\.([mc]?[jt]sx?|vue|json)$/, "")
    .replace(/\/(index|\.)?$/, "").replace(/^\/+(@\/|src\/)?/, "/").replace(/[-_]/g, "").toLowerCase();
}

/** Finds the file at an import's path, other than the importer. The last version of a file wins. */
export function fileByPath(specifier: string, importer: Snippet, files: Snippet[]): Snippet | undefined {
  const path = pathFromRoot(specifier, importer);
  const key = pathKey(path);
  const named = files.filter((file) => file !== importer && file.path !== undefined);
  const exact = named.findLast((file) =>
    [path, `src/${path}`].some((candidate) => file.path === candidate || file.path!.replace(/\.\w+$/, "") === candidate)
  );
  // A bare specifier refers to a file only if it has a folder: `components/Header` can, and `recharts` cannot.
  if (!isProjectPath(specifier)) return specifier.includes("/") ? exact : undefined;
  return exact ?? named.findLast((file) => pathKey(file.path!) === key) ??
    named.findLast((file) => key !== "" && pathKey(file.path!).endsWith(key));
}

/** Finds the file that is named like an import's last segment, exports all its `names`, or declares that segment. */
export function fileByName(specifier: string, names: string[], files: Snippet[]): Snippet | undefined {
  const name = posix.basename(pathKey(specifier)).replace(/\W/g, "");
  if (name === "") return;
  const declares = new RegExp(`\\b(function|const|class)\\s+${name}\\b|^\\s*//[^\\n]*\\b${name}\\.[jt]sx?\\b`, "i");
  return files.findLast(({ path }) => path !== undefined && posix.basename(pathKey(path)) === name) ??
    fileExporting(names, files) ?? files.findLast(({ text }) => declares.test(text));
}

export function fileExporting(names: string[], files: Snippet[]): Snippet | undefined {
  const patterns = names.map((name) => name.replaceAll("$", "\\$")).map((name) =>
    new RegExp(
      `\\bexport\\s+((default\\s+)?((async\\s+)?function|const|let|class|enum|type|interface|default)\\s+|\\{[^{}]{0,2000}\\b)${name}\\b`,
    )
  );
  return names.length === 0 ? undefined : files.findLast(({ text }) => patterns.every((pattern) => pattern.test(text)));
}
