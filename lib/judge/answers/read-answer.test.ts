import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import fc from "fast-check";
import { parseLines, TESTDATA } from "../../../testing/cli.ts";
import { resolveFormat } from "./format.ts";
import { parseAnswer } from "./read-answer.ts";

const [FIVE, HUNDRED, SIDES, FAULTS] = [
  "number:1..5",
  "number:0..100",
  "choice:A,B,tie",
  "labels:clipped,overlap,low_contrast",
];
const SEEDED = { seed: 1, numRuns: 300 };

const casesIn = (name) => parseLines(readFileSync(join(TESTDATA, name), "utf8"));

test.each([...casesIn("judge-scores.jsonl"), ...casesIn("judge-verdicts.jsonl")])(
  "$answer: $raw",
  ({ answer, raw, value }) => {
    expect(parseAnswer(raw, { answer })).toEqual(value);
  },
);

test.each([
  // JSON
  [FIVE, '{"Score": 4}', 4],
  [FIVE, '{"score": 2, "answer": 4}', 4],
  [FIVE, '{"answer": null, "score": 4}', null],
  [FIVE, '{"score": 4, "checks": [{"answer": "yes"}]}', 4],
  [FIVE, '{"result": {"rating": "4/5"}}', 4],
  [FIVE, '{"layout": {"score": 2}, "colour": {"score": 5}}', null],
  [FIVE, 'Like {"score": 1}:\n```json\n{"score": 3}\n```', 3],
  [FIVE, '{"score": true}', null],
  [FIVE, '{"score": [4]}', null],
  [FIVE, '{"score": ""}', null],
  [FIVE, '{\n"score": 4,\n"rationale": "cut', null],
  [FIVE, '{"rationale": "fine"}\n[[2]]', 2],
  ["choice:yes,no", '{"verdict": true}', "yes"],
  ["choice:1,2", '{"answer": 2}', "2"],
  // Markers
  [FIVE, "\\boxed{2} or <ANSWER> 3 </ANSWER>", 3],
  [FIVE, "<answer>[[4]]</answer>", 4],
  [FIVE, "[[4]]\nScore: 2", null],
  [FIVE, "[[4]] then [[6]]\nScore: 2", null],
  [FIVE, "\\boxed{\\frac{4}{5}}\nScore: 2", null],
  [SIDES, "$\\boxed{\\text{B}}$", "B"],
  [FAULTS, "[[overlap, CLIPPED]]", ["clipped", "overlap"]],
  // Labelled lines
  [FIVE, "Score: 2\r\n## Final score: **4 out of 5**.\r\n", 4],
  [FIVE, "- __Rating__: 3", 3],
  [FIVE, "**Score:**\n\n4\n\nIt is close.", 4],
  [FIVE, "It is close. Score: 4", 4],
  [FIVE, "Score: 4\nConfidence score: 5", 4],
  [FIVE, "Confidence: 5", null],
  [FIVE, "Score: 4\nScore: unsure", null],
  [FIVE, "Score: 4 (good)", 4],
  [FIVE, "Score: 4 (out of 10)", null],
  [FIVE, "Score: 4 (out of ten)", null],
  [FIVE, "Score (1-5): 4", 4],
  [FIVE, "Score (1-10): 4", null],
  [FIVE, "Rating: 4 out of 5 stars", 4],
  [FIVE, "Score: 4, as it is close", 4],
  [FIVE, "Score: 4, maybe 5", null],
  [FIVE, "Score: 3 or 4", null],
  [FIVE, "Score: 3 - 4", null],
  [FIVE, "Score: 3,5", null],
  [FIVE, "I would give it a score: 4", null],
  [FIVE, "Layout score: 2\nColour score: 5", null],
  [HUNDRED, "Similarity score: 85%", 85],
  [HUNDRED, "Score: 4/5", null],
  [SIDES, "Answer: A button is missing", null],
  [SIDES, "Answer: A - or B", null],
  [FAULTS, "Answer:\n- overlap\n- clipped\n\nRationale: both show", ["clipped", "overlap"]],
  [FAULTS, "Answer: clipped,\noverlap", ["clipped", "overlap"]],
  [FAULTS, "Labels: clipped and low_contrast.", ["clipped", "low_contrast"]],
  // The whole reply
  [FIVE, " **4.** ", 4],
  [FIVE, "4%", null],
  [FIVE, "4 5", null],
  [FIVE, "0x4", null],
  [FIVE, "<think>[[4]]", null],
  ["number:-2..2", "−1.5", -1.5],
  [FAULTS, "[]", []],
  [FAULTS, "None.", []],
  [FAULTS, "none, clipped", null],
  [FAULTS, "", null],
  [FAULTS, ",", null],
])("%s: %j", (answer, raw, value) => {
  expect(parseAnswer(raw, { answer })).toEqual(value);
});

test.each([
  ['[{"layout":5},{"layout":1}]', null],
  ['{"header": {"layout": 5}, "footer": {"layout": 1}}', null],
  ['{"parts": [{"layout": 5, "text": 5}], "layout": 2, "text": 3}', { layout: 2, text: 3 }],
  ['{"parts": {"nav": {"layout": 5}}, "layout": 2, "te', null],
  ["{'layout': 2, 'text': 3,}", { layout: 2, text: 3 }],
  ['The format is {"layout": 1, "text": 1}.\n{"layout": 2, "text": 3}', { layout: 2, text: 3 }],
  ['{"layout": 1, "text": 1}\nFinal answer:\n{"layout": 2, "text": 3}', { layout: 2, text: 3 }],
  ['{"layout": 1, "text": 3}\nLayout: 2', { layout: null, text: 3 }],
  ["### Layout\nOff.\nScore: 2\n### Text\nFine.\nScore: 3\n### Overall\nScore: 5", { layout: 2, text: 3 }],
  ["Layout: the grid is off.\nText: it is fine.\n\nLayout: 2\nText: 3", { layout: 2, text: 3 }],
  ["Layout: 1\nText: 3\nWait, that is harsh.\nLayout: 2", { layout: 2, text: 3 }],
  ["Final layout score: 2\nLayout: 1", { layout: 2, text: null }],
  ["### Header\nLayout: 5\nText: 5\n### Footer\nLayout: 1\nText: 1", null],
  ["### Header\nLayout: 5\nText: 5\n### Overall\nLayout: 2\nText: 3", { layout: 2, text: 3 }],
  ["### Image A\nLayout: 5\n### Image B\nLayout: 1", null],
  ['{"layout": 2, "text": 3, "scale": 4}', { layout: 2, text: 3 }],
  ['{"layout": {"score": 2, "max": 10}, "text": {"score": 3, "max": 5}}', { layout: null, text: 3 }],
  ["- Layout: 2\n- Text: 3", { layout: 2, text: 3 }],
])("the rubric in %j", (raw, value) => {
  expect(parseAnswer(raw, { rubric: { layout: FIVE, text: FIVE } })).toEqual(value);
});

test("a value that the budget may have cut short is null", () => {
  const cut = (raw, answer) => parseAnswer(raw, { answer, truncated: true });
  expect(["Score: 8", "8", "[[20]], or rather [[3", "Score: 85\nIt is", "[[85]]"].map((raw) => cut(raw, HUNDRED)))
    .toEqual([null, null, null, 85, 85]);
  expect([cut("A", SIDES), cut("A", "choice:A,AB"), cut("clipped", FAULTS)]).toEqual(["A", null, null]);
});

test("--answer-field takes the place of the usual fields, and labels a line too", () => {
  const read = (raw) => parseAnswer(raw, { answer: FIVE, answerField: "layout" });
  expect(['{"score": 1, "layout": 3}', '{\n"score": 1\n}', "Layout: 3\nScore: 5"].map(read)).toEqual([3, null, 3]);
});

test("a rubric's fields are read each by its type, from one object or from lines", () => {
  const read = (raw) => parseAnswer(raw, { rubric: { text_match: FIVE, winner: SIDES } });
  expect([
    '{"Text match": {"score": 4, "why": "close"}, "winner": "b"}',
    '{"scores": {"text_match": 4}, "winner": "B"}',
    "**Text match:** 4/5\n2. Winner: [[B]]",
    "<text_match>4</text_match><winner>b</winner>",
  ].map(read)).toEqual(Array(4).fill({ text_match: 4, winner: "B" }));
  expect(read('{"text_match": 9, "winner": "A"}\nText match: 4')).toEqual({ text_match: null, winner: "A" });
  expect(read('{"text_match": 3}\n{"text_match": 4, "winner": "A"}')).toEqual({ text_match: null, winner: "A" });
  expect(read("4")).toBeNull();
});

test.each([
  [{ answer: "number:5..1" }, "MIN under MAX"],
  [{ answer: "number:1-5" }, "MIN..MAX"],
  [{ answer: "number:1...5" }, "MIN..MAX"],
  [{ answer: "score:1..5" }, "expected choice"],
  [{ answer: "choice:A" }, "expected 2 to 256"],
  [{ answer: "choice:A,a" }, "twice"],
  [{ answer: "labels:a,,b" }, "none of them empty"],
  [{ answer: "labels:a,None" }, "empty set"],
  [{ answerField: "score" }, "needs --answer"],
  [{ answer: FIVE, rubric: { a: FIVE } }, "remove --answer"],
  [{ rubric: { "a b": FIVE, A_B: FIVE } }, "twice"],
  [{ rubric: { "a.b": FIVE } }, "short name"],
  [{ rubric: {} }, "1 to 64 fields"],
])("%j is refused", (options, message) => {
  expect(() => resolveFormat(options)).toThrow(message);
});

test("a number is read in every form if it is in range, and in none if it is not, whatever prose comes first", () => {
  const forms = [
    (n) => `{"score": ${n}}`,
    (n) => `{"answer": "${n}"}`,
    (n) => `[[${n}]]`,
    (n) => `\\boxed{${n}}`,
    (n) => `**Score:** ${n}.`,
  ];
  const prose = fc.stringMatching(/^[a-z0-9 ,.\n]{0,40}$/);
  fc.assert(
    fc.property(fc.integer({ min: -300, max: 1300 }), fc.constantFrom(...forms), prose, (tenths, form, before) => {
      const number = tenths / 10;
      expect(parseAnswer(`${before}\n${form(number)}`, { answer: HUNDRED })).toBe(
        number >= 0 && number <= 100 ? number : null,
      );
    }),
    SEEDED,
  );
});

test("any reply gives null or a value of the type", () => {
  const pieces = [
    "[[",
    "]]",
    "\\boxed{",
    "{",
    "}",
    '"score"',
    '"',
    ":",
    "Score",
    "\n",
    " ",
    "4",
    "7",
    "/",
    "*",
    ",",
    "A",
    "clipped",
    "<answer>",
    "</answer>",
    "\\",
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 14 }), (parts) => {
      const [number, choice, labels] = [FIVE, SIDES, FAULTS].map((answer) => parseAnswer(parts.join(""), { answer }));
      expect([null, 4]).toContain(number);
      expect([null, "A"]).toContain(choice);
      expect(["null", "[]", '["clipped"]']).toContain(JSON.stringify(labels));
    }),
    SEEDED,
  );
});

test("a reply that repeats itself for 100,000 times is still read", () => {
  for (const piece of ["[[", ":", "\\boxed{", "<answer>", "* ", '{"a":', "score: ,"]) {
    expect(parseAnswer(`${piece.repeat(100_000)}\nScore: 4`, { answer: FIVE })).toBe(4);
  }
});
