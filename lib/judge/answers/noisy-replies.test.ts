import { expect, test } from "bun:test";
import fc from "fast-check";
import { parseVerdict } from "../parse-verdict.ts";
import { parseAnswer } from "./read-answer.ts";

/** Each takes the value, and the word for it: `score` or `answer`. */
const VERDICTS = [
  (v, k) => `{"${k}": "${v}"}`,
  (v, k) => `\`\`\`json\n{\n  "rationale": "It shows [[2]] and {\\"${k}\\": 1}.",\n  "${k}": "${v}"\n}\n\`\`\``,
  (v, k) => `{'${k}': '${v}',}`,
  (v, k) => `${k}: ${v}`,
  (v, k) => `**Final ${k}:** ${v}`,
  (v) => `Overall: ${v}`,
  (v, k) => `## Conclusion\n${k}: ${v}`,
  (v) => `[[${v}]]`,
  (v) => `So I would say \\boxed{${v}}.`,
  (v) => `<answer>${v}</answer>`,
  (v) => `[RESULT] ${v}`,
];

/** Each takes two other values, and the word. */
const NOISE = [
  // Parts' scores
  (a, b, k) => `[{"name": "nav", "${k}": "${a}"}, {"name": "hero", "${k}": "${b}"}]`,
  (a, b, k) => `{"layout": {"${k}": "${a}"}, "text": {"${k}": "${b}"}}`,
  (a, _, k) => `{"checks": [{"${k}": "${a}"}]}`,
  (a, b, k) => `Layout: {"${k}": "${a}"}\nText: {"${k}": "${b}"}`,
  (a, b, k) => `### Layout\n${k}: ${a}\n### Text\n${k}: ${b}`,
  (a, b, k) => `### Clarity\nIt is busy.\n\n${k}: ${a}\n\n### Polish\nIt is neat.\n\n${k}: ${b}`,
  (a, b, k) => `**Spacing**\nReason: tight.\n${k}: ${a}\n**Icons**\nReason: fine.\n${k}: ${b}`,
  (a, b, k) => `Header\n${k}: ${a}\nFooter\n${k}: ${b}`,
  (a, b, k) => `1. Layout: off. ${k}: ${a}\n2. Colour: close. ${k}: ${b}`,
  (a, b) => `- Layout: [[${a}]]\n- Colour: [[${b}]]`,
  (a, b) => `Layout score: ${a}\nColour score: ${b}`,
  (a, _, k) => `<layout><${k}>${a}</${k}></layout>`,
  // Echoed formats and quoted text
  (a, _, k) => `The format is {"${k}": "${a}"}.`,
  (a) => `I should write it like this: [[${a}]].`,
  (a, _, k) => `For example:\nFinal ${k}: ${a}`,
  (_a, _b, k) => `{"${k}": <value>}`,
  (a, _, k) => `The card reads:\n${k}: ${a}`,
  (a) => `The page has a link [[${a}]] in its footer.`,
  (a, _, k) => `<think>Final ${k}: ${a}</think>`,
  // Broken JSON
  (a, b, k) => `{"parts": {"layout": {"${k}": "${a}"}, "text": {"${k}": "${b}"}},}`,
  (a, _, k) => `{"parts": [{"name": "layout", "${k}": "${a}"}, {"name": "text", "sco`,
  (a, _, k) => `{"parts": [{"${k}": "${a}"},`,
  (a, _, k) => `{"note": "the "Buy" button", "layout": {"${k}": "${a}"}}`,
  (a, b, k) => `{"note": "one\n${k}: ${a}\ntwo", "layout": {"${k}": "${b}"}}`,
  () => 'On a 13" screen, the rule .nav { is broken.',
];

test.each([
  ["number:1..5", "score", [1, 2, 3, 4, 5]],
  ["choice:A,B,tie", "answer", ["A", "B", "tie"]],
])("under %s, a verdict among parts, echoes and broken JSON is read as itself or as null", (answer, key, values) => {
  const noise = fc.array(fc.tuple(fc.constantFrom(...NOISE), fc.nat(), fc.nat()), { maxLength: 3 });
  const parts = [fc.constantFrom(...values), fc.constantFrom(...VERDICTS), noise, noise, fc.constantFrom("\n", "\n\n")];
  const numRuns = 2000;
  let read = 0;
  fc.assert(
    fc.property(...parts, (value, form, before, after, separator) => {
      const others = values.filter((other) => other !== value);
      const written = (pieces) =>
        pieces.map(([write, i, j]) => write(others[i % others.length], others[j % others.length], key));
      const reply = [...written(before), form(value, key), ...written(after)].join(separator);
      const found = parseAnswer(reply, { answer });
      expect(found ?? value, reply).toBe(value);
      read += Number(found !== null);
    }),
    { seed: 1, numRuns },
  );
  // Null for everything would be safe, and useless.
  expect(read / numRuns).toBeGreaterThan(0.5);
});

test.each(VERDICTS.map((form) => form("yes", "answer")))("%j is yes, with a type and without", (reply) => {
  expect([parseVerdict(reply).answer, parseAnswer(reply, { answer: "choice:yes,no" })]).toEqual(["yes", "yes"]);
});

test.each(["Yes", "**no**", "> No", '"Yes"', "(No)", "- yes"])("a type keeps a %j that opens a reply", (opening) => {
  const endings = [
    "",
    ".",
    "!",
    "… it fits",
    ", it fits",
    " - it fits",
    " (see the title)",
    " it fits",
    "\n\nIt fits.",
  ];
  const expected = /yes/i.test(opening) ? "yes" : "no";
  for (const reply of endings.map((ending) => opening + ending)) {
    expect([parseVerdict(reply).answer, parseAnswer(reply, { answer: "choice:yes,no" })], reply).toEqual([
      expected,
      expected,
    ]);
  }
});

// At this length, anything quadratic takes minutes, so the runner's timeout is the only clock needed.
test.each([
  "[[1]] ",
  "score: 1. ",
  "### a\nscore: 1\n",
  '{"score":1}',
  "{'a':'",
  "<a><answer>1</answer>",
  "a score: 1\n",
  "yes. ",
  "\n",
  " ",
  "*",
  "\\boxed{{",
])("a reply of nothing but %j is read in linear time", (piece) => {
  const reply = `Answer:${piece.repeat(200_000 / piece.length)}x`;
  expect(parseAnswer(reply, { answer: "number:2..5" })).toBeNull();
  expect(parseAnswer(reply, { answer: "choice:left,right" })).toBeNull();
});
