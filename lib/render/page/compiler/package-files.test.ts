import { expect, test } from "bun:test";
import { packageFiles } from "./package-files.ts";

test("a package's module may use an import above its statement", () => {
  const text = 'export const doubled = 2 * late;\nimport first from "first";\nimport late from "late";\nfirst;';
  const [script] = packageFiles([{ path: "index.mjs", text }]);
  const exports = {};
  new Function("require", "exports", script)((name) => name === "late" ? 21 : 0, exports);
  expect(exports.doubled).toBe(42);
});
