import { expect, test } from "bun:test";
import { hasOutdatedReading } from "../store/migrate.ts";
import { resolveFormat } from "./answers/format.ts";
import { readAgain } from "./record.ts";

const FIVE = { answer: "number:1..5" };
const RUBRIC = { rubric: { layout: "number:1..5", text: "number:1..5" } };

// Each value is the one that 0.3.0 stored, or a wrong one that it may have.
test.each([
  ['{"score": 4, "rationale": "Close overall."}', FIVE, 4, false],
  ['```json\n{"rating": 4}\n```', FIVE, 4, false],
  ['{"layout": 2, "text": 3}', RUBRIC, { layout: 2, text: 3 }, false],
  ['{"score": 2, "overall_score": 4}', FIVE, 2, true],
  ['{"score": 4, "max_score": 10}', FIVE, 4, true],
  ['{"score": 4, "out_of": 10}', FIVE, 4, true],
  ['{"score": 4, "scale": "1-10"}', FIVE, 4, true],
  ["Text in the screenshot:\nOverall rating: 4.5\n\nScore: 2", FIVE, 4.5, true],
  ["No, I can't view images.", { answer: "choice:yes,no" }, "no", true],
  ['{"score": 2, "score": 4}', FIVE, 4, true],
  ['{"score": 2}\nScore: 4', FIVE, 2, true],
  ['[{"score": 2}]', FIVE, 2, true],
  ['{"score": 4,}', FIVE, null, true],
  ['{"note": "[[4]]"}', FIVE, 4, true],
  ['{"layout": 2, "text": "3 (fair)"}', RUBRIC, { layout: 2, text: null }, true],
])("%j, stored by 0.3.0, is spared a new reading only if that gives the same", (raw, options, value, isChanged) => {
  const stored = {
    raw,
    value,
    answer_format: options,
    parse_mode: "none",
    truncated: false,
    refused: false,
    error: null,
  };
  expect(Bun.deepEquals(readAgain(stored, resolveFormat(options)).value, value)).toBe(!isChanged);
  expect([hasOutdatedReading(stored, "0.3.0"), hasOutdatedReading(stored, "0.4.0")]).toEqual([isChanged, false]);
});

test("a typed reply keeps its rationale, although it has no answer key", () => {
  const stored = { raw: '{"rationale": "Close.", "score": 94}', parse_mode: "none", error: null };
  expect(readAgain(stored, resolveFormat({ answer: "number:0..100" }))).toMatchObject({
    value: 94,
    rationale: "Close.",
  });
});
