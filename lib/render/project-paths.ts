// Finds which of a reply's files an import means. Models name their files loosely, or not at all.
import { posix } from "node:path";
import type { Snippet } from "./extract-code.ts";

const PROJECT_PREFIX = /^(\.\.?(\/|$)|[@~#]\/|\/|src\/|@(?=(components|lib|hooks|utils)\/))/;

/** Whether an import is of a file in the project, and not of a package. */
export function isProjectPath(specifier: string): boolean {
  return PROJECT_PREFIX.test(specifier);
}

/** An import's path from the project's root, as far as that can be told. */
export function pathFromRoot(specifier: string, importer: Snippet): string {
  const path = specifier.startsWith(".")
    ? posix.join(posix.dirname(importer.path ?? "."), specifier)
    : specifier.replace(PROJECT_PREFIX, "");
  return path.replace(/^(\.\.\/)+/, "");
}

/** A path without what may differ between two spellings of it. */
export function keyOf(path: string): string {
  return `/${posix.normalize(path.replaceAll("\\", "/"))}`.replace(/\.([mc]?[jt]sx?|vue|json)$/, "")
    .replace(/\/(index|\.)?$/, "").replace(/^\/+(@\/|src\/)?/, "/").replace(/[-_]/g, "").toLowerCase();
}

/** Of several versions of a file, the last is meant. A file never imports itself. */
export function fileByPath(specifier: string, importer: Snippet, files: Snippet[]): Snippet | undefined {
  const path = pathFromRoot(specifier, importer);
  const key = keyOf(path);
  const named = files.filter((file) => file !== importer && file.path !== undefined);
  const exact = named.findLast((file) =>
    [path, `src/${path}`].some((whole) => file.path === whole || file.path!.replace(/\.\w+$/, "") === whole)
  );
  // A package's name, such as `recharts`, is a file's only where it has folders, as `components/Header` has.
  if (!isProjectPath(specifier)) return specifier.includes("/") ? exact : undefined;
  return exact ?? named.findLast((file) => keyOf(file.path!) === key) ??
    named.findLast((file) => key !== "" && keyOf(file.path!).endsWith(key));
}

/**
 * The file that has an import's last name, or declares it, or exports all the `names` that are imported.
 *
 * @param files those that may be meant
 */
export function fileByName(specifier: string, names: string[], files: Snippet[]): Snippet | undefined {
  const name = posix.basename(keyOf(specifier)).replace(/\W/g, "");
  if (name === "") return;
  const declares = new RegExp(`\\b(function|const|class)\\s+${name}\\b|^\\s*//[^\\n]*\\b${name}\\.[jt]sx?\\b`, "i");
  return files.findLast(({ path }) => path !== undefined && posix.basename(keyOf(path)) === name) ??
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
