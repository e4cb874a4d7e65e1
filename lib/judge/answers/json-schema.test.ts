import Ajv from "ajv";
import { expect, test } from "bun:test";
import { resolveSettings } from "../settings.ts";
import { parseAnswer } from "./read-answer.ts";

const schemaOf = (options, model = "gpt-4o") => resolveSettings({ model, structured: true, ...options }).schema;

test.each([
  [{ answer: "choice:A,B,tie" }, { answer: "tie" }, "tie", { answer: "C" }],
  [{ answer: "number:1..5", answerField: "Fit" }, { Fit: 3.5 }, 3.5, { Fit: 6 }],
  [{ answer: "labels:a,b" }, { answer: [] }, [], { answer: ["c"] }],
  [{ rubric: { "Visual fit": "number:0..1", cut: "choice:yes,no" } }, { "Visual fit": 1, cut: "no" }, {
    "Visual fit": 1,
    cut: "no",
  }, { cut: "no" }],
])("under %j, a reply that fits the schema is read", (options, fields, value, wrongFields) => {
  const schema = schemaOf(options);
  const fits = new Ajv().compile(schema);
  const reply = { rationale: 'Score: 2, or {"answer": "A"}.', ...fields };
  expect([fits(reply), fits({ rationale: "", ...wrongFields })]).toEqual([true, false]);
  expect(parseAnswer(JSON.stringify(reply), options)).toEqual(value);
  expect(Object.keys(schema.properties)).toEqual(Object.keys(reply));
});

test("without a type, the schema is that of a plain verdict", () => {
  expect(schemaOf({}).required).toEqual(["rationale", "answer", "confidence"]);
});

test("a rubric's own field named rationale is kept", () => {
  expect(schemaOf({ rubric: { Rationale: "number:1..5" } }).required).toEqual(["reasoning", "Rationale"]);
});

test.each(["claude-haiku-4-5", "ft:gpt-4o:org::id", "vertex/claude-opus-5-5"])(
  "%s is told a range in words",
  (model) => {
    expect(schemaOf({ answer: "number:1..5" }, model).properties.answer).toEqual({
      type: "number",
      description: "From 1 to 5.",
    });
  },
);

test("OpenAI's limit on choices applies only to OpenAI", () => {
  const type = `choice:${Array.from({ length: 251 }, (_, i) => `c${i}`)}`;
  const rubric = { a: type, b: type, c: type, d: type };
  expect(() => schemaOf({ rubric })).toThrow("1004 choices");
  expect(schemaOf({ rubric }, "gemini-3.8-flash").properties.d.enum).toHaveLength(251);
});
