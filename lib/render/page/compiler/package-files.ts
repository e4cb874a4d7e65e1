import { transform } from "sucrase";
import { withPlainCalls } from "./plain-calls.ts";

/** Patches Sucrase's `export { default as x } from`, which misses that a CommonJS module is its own default. */
const RE_EXPORT = "get: () => obj[importedName]";
const WITH_DEFAULT = 'get: () => importedName === "default" && !obj.__esModule ? obj : obj[importedName]';
const IMPORT_LINE = /^var (_[\w$]+) = require\([^()]+\);(?: var (_[\w$]+) = _interopRequire\w+\(\1\);)?$/gm;

/** Converts the ES modules of a user's package to CommonJS. A file that does not parse throws when it is imported. */
export function packageFiles(files: { path: string; text: string }[]): string[] {
  return files.map(({ path, text }) => {
    try {
      const typed = /\.tsx?$/.test(path) ? ["typescript" as const] : [];
      const jsx = path.endsWith("x") ? ["jsx" as const] : [];
      const options = { jsxRuntime: "automatic", production: true, disableESTransforms: true } as const;
      const { code } = transform(text, { ...options, transforms: [...typed, ...jsx, "imports"] });
      return withPlainCalls(withImportsHoisted(code)).replace(RE_EXPORT, WITH_DEFAULT);
    } catch (error) {
      return `throw new SyntaxError(${JSON.stringify(`${path}: ${error}`)});`;
    }
  });
}

/** Hoists imports that are used above their statement. ES modules allow that, but Sucrase leaves them in place. */
function withImportsHoisted(script: string): string {
  let hoisted = "";
  const rest = script.replace(IMPORT_LINE, (line: string, module: string, interop: string | undefined, at: number) => {
    if (script.lastIndexOf(`${interop ?? module}.`, at) < 0) return line;
    hoisted += line;
    return "";
  });
  return rest.replace(/^"use strict";(Object\.defineProperty\(exports, [^;]*;)?/, (start) => start + hoisted);
}
