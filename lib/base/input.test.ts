import { Buffer } from "node:buffer";
import { expect, test } from "bun:test";
import fc from "fast-check";
import { splitLines } from "./input.ts";

/** Yields a few bytes at a time, reusing one buffer. */
function* refilling(bytes, size) {
  const buffer = new Uint8Array(size);
  for (let at = 0; at < bytes.length; at += size) yield buffer.subarray(0, bytes.copy(buffer, 0, at, at + size));
}

test("lines do not depend on chunk boundaries, and a line over the limit is null", async () => {
  const text = fc.string({ unit: fc.constantFrom("\n", "\r", "a", "é", "😀"), maxLength: 60 });
  await fc.assert(
    fc.asyncProperty(text, fc.integer({ min: 1, max: 20 }), fc.nat(20), async (text, size, limit) => {
      const lines = [];
      for await (const line of splitLines(refilling(Buffer.from(text), size), limit)) {
        lines.push({ ...line, bytes: line.bytes?.toString() ?? null });
      }
      const expected = text.split("\n")
        .map((line, i, all) => ({ number: i + 1, bytes: line, ended: i < all.length - 1 }))
        .filter(({ bytes, ended }) => ended || bytes !== "")
        .map((line) => Buffer.byteLength(line.bytes) > limit ? { ...line, bytes: null } : line);
      expect(lines).toEqual(expected);
    }),
    { seed: 1, numRuns: 300 },
  );
});
