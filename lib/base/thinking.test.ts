import { expect, test } from "bun:test";
import fc from "fast-check";
import { withoutThinking } from "./thinking.ts";

const [DRAFT, REAL] = ['{"answer": "yes"}', '{"answer": "no"}'];
const SPELLINGS = [
  ["<think>", "</think>"],
  ["<THINKING>", "</THINKING>"],
  ["<reasoning>", "</reasoning>"],
  ["<thought>", "</thought>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<seed:think>", "</seed:think>"],
  ["<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"],
  ["<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"],
  ["<|channel>thought", "<channel|>"],
  ["<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"],
];

test.each(SPELLINGS)("thinking in %s is removed: complete, opened by the template, or cut off", (open, close) => {
  for (const start of [open, ""]) {
    expect(withoutThinking(`${start}It is 5" wide.\n${DRAFT}${close}${REAL}`)).toBe(`\n${REAL}`);
  }
  expect(withoutThinking(`${open}${DRAFT}`)).toBe("");
  const quoting = `Here:\n${
    JSON.stringify({ rationale: `It shows ${open} and ${close} Text`, items: [close] }, null, 2)
  }`;
  expect(withoutThinking(quoting)).toBe(quoting);
});

test("gpt-oss's channels are recognised without their special tokens", () => {
  expect(withoutThinking(`analysisWe say ${DRAFT}.assistantfinal${REAL}`)).toBe(REAL);
});

test("a tag that is only mentioned is kept", () => {
  for (const text of ["No, it shows <think> as text.", "Yes: </think> is visible."]) {
    expect(withoutThinking(text)).toBe(text);
  }
});

test("any text keeps its lines, and loses nothing unless it has a marker", () => {
  const unit = fc.constantFrom(...SPELLINGS.flat(), "\n", '"', ":", "{", "}", "\\", " ", "A");
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 12 }), (text) => {
      const kept = withoutThinking(text);
      return kept.split("\n").length === text.split("\n").length && (/[<[◁]/.test(text) || kept === text);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each(["a <think>", "a </think> b", ':"', ':"\\"', "<|end|>", "<think></think>", " "])(
  "a long run of %p finishes quickly",
  (piece) => {
    expect(withoutThinking(`${piece.repeat(200_000)}<|end|>`)).not.toEndWith("<|end|>");
  },
);
