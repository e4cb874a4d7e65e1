import { expect, test } from "bun:test";
import { compareText, isUnreadable } from "./text.ts";

const word = (
  width,
  height,
  text,
  confidence,
) => [[[0, 0], [width, 0], [width, height], [0, height]], text, confidence];

test("an icon that OCR misreads without confidence is not text", () => {
  const icon = word(51, 48, "88", 0.37);
  expect(isUnreadable([icon, word(36, 48, "0", 0.2)])).toBe(false);
  expect(compareText([icon], [], "corrected").score).toBe(100);
  expect(compareText([icon], [word(51, 48, "8g", 0.3)], "corrected").score).toBe(100);
});

test("a word of two characters that OCR cannot read is text, even if it is slanted", () => {
  const slanted = [[[0, 40], [45, -5], [75, 25], [30, 70]], "B2", 0.24];
  for (const line of [word(64, 42, "B2", 0.24), slanted]) {
    expect(compareText([line], [], "corrected").score).toBe(0);
    expect(compareText([line], [line], "corrected").score).toBeCloseTo(100);
  }
});
