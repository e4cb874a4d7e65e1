import { Buffer } from "node:buffer";
import { expect, test } from "bun:test";
import fc from "fast-check";
import { safeName } from "./safe-name.ts";

test("ordinary names stay as they are, and changed names stay distinct", () => {
  for (const name of ["gemini-2.5-flash-lite", "007", "my form (2)", "表单"]) expect(safeName(name)).toBe(name);
  expect(new Set(["a/b", "a:b", "a_b"].map(safeName)).size).toBe(3);
});

test("any name becomes one short, visible part of a path", () => {
  const names = fc.oneof(
    fc.string({ unit: "binary", size: "large" }),
    fc.string({ unit: fc.constantFrom(".", "/", "\\", "-", "a") }),
  );
  fc.assert(
    fc.property(names, (name) => {
      expect(safeName(name)).toMatch(/^(?![.])[^/\\\p{Cc}]+$/u);
      expect(Buffer.byteLength(safeName(name))).toBeLessThan(120);
    }),
    { seed: 1, numRuns: 500 },
  );
});
