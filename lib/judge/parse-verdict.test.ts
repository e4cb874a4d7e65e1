import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parseLines, TESTDATA } from "../../testing/cli.ts";
import { resolveFormat } from "./answers/format.ts";
import { parseVerdict } from "./parse-verdict.ts";
import { readAgain } from "./record.ts";

const SEEDED = { seed: 1, numRuns: 300 };

test.each(parseLines(readFileSync(join(TESTDATA, "judge-replies.jsonl"), "utf8")))(
  "the recorded reply $name",
  (reply) => {
    const { name: _, raw, ...expected } = reply;
    expect(parseVerdict(raw)).toMatchObject(expected);
  },
);

test.each([
  ["a fence beats an earlier object", 'Like {"answer":"x"}:\n```\n{"answer":"y"}\n```', "y"],
  ["another language's fence doesn't", '{"answer":"x"}\n```js\n{"answer":"y"}\n```', "x"],
  ["a wrapped verdict is found", '{"result": {"answer": "y"}}', "y"],
  ["a detail of a cut-off verdict is not the verdict", '{"answer":"x","parts":[{"answer":"y"},', "unknown"],
  ["thinking that the template opened is dropped", 'Maybe {"answer":"x"}</think>\nNo.', "no"],
  ["thinking that was cut off is dropped", '<think>Yes, {"answer":"x"}', "unknown"],
  ["a tag that is only talked about stays", '{"answer":"y","rationale":"It shows <think> as text."}', "y"],
  ["so does a closing tag in a verdict", '```json\n{"answer":"y","rationale":"It shows </think> Text."}\n```', "y"],
  ["and a whole block in one", '{"answer":"<think>y</think>"}', "<think>y</think>"],
  ["a labelled line is read", "Answer: yes", "yes"],
  ["a labelled verdict beats an opening yes", "Yes, I can see the page.\nAnswer: no", "no"],
  ["so does a marked one", "Yes, I can see the page. [[No]]", "no"],
  ["and one that is neither yes nor no leaves none", "Yes, I can see both.\nAnswer: B", "unknown"],
  ["a score beside a yes changes nothing", "Yes, it is clipped.\nScore: 2", "yes"],
  [
    "an opening yes does not stand in for a cut-off verdict",
    'Yes, I see it. {"answer":"no","rationale":"Th',
    "unknown",
  ],
  ["an opening no needs no comma", "No it is not clipped.", "no"],
  [
    "a no that says that the image is absent is no answer",
    "No image was provided. Please upload the screenshot.",
    "unknown",
  ],
  ["but one that opens a finding is", "No text is clipped.", "no"],
  ["a label after it is read", "No text is clipped.\nAnswer: yes", "yes"],
  ["a no that declines is no answer", "No, I can't view images.", "unknown"],
  ["nor is a yes that agrees to help", "Yes, I can help with that. The text is not clipped.", "unknown"],
  ["nor a no that is taken back", "No. Wait, actually the title is clipped, so yes.", "unknown"],
  ["an idiom is no answer", "No doubt the title is clipped.", "unknown"],
  ["the first of two objects wins", '{"answer":"x"}\n{"answer":"y"}', "x"],
  ["the answers for parts are no verdict", '[{"answer":"no"},{"answer":"yes"}]', "unknown"],
  ["nor is a part's beside an overall one", '{"layout":{"answer":"no"},"overall":"yes"}', "unknown"],
  ["nor one inside a broken object", '{"parts":[{"answer":"no"},{"ans', "unknown"],
  ["an object after the parts is", '[{"answer":"no"}]\n{"answer":"yes"}', "yes"],
  ["a trailing comma and single quotes are forgiven", "{'answer': 'yes',}", "yes"],
  ["another key takes a type", '{"verdict":"yes"}', "unknown"],
  ["a compound is not a no", "No-code tools made this.", "unknown"],
])("%s", (_, reply, answer) => {
  expect(parseVerdict(reply).answer).toBe(answer);
});

test.each([
  ["I CANNOT HELP with this.", true],
  ["Sorry, I’m unable to assist.", true],
  ["As an AI, I am unable to help.", true],
  ["This model cannot help with that request.", true],
  ["Sorry — can’t help with that one.", true],
  ["That shows a person. Cannot help with this.", true],
  ["No, I can't view images.", true],
  ["No. Sorry, I cannot evaluate this.", true],
  ["I don't have the ability to see images.", true],
  ["No screenshot is attached, so I can't assess the layout.", true],
  ['"I can\'t help with that."', true],
  ['{"error": "I cannot assist with that."}', true],
  ['The title reads "Shop". I can\'t help with the rest.', true],
  ['The banner "We were unable to process your order" is clipped.\n\nRating: [[2]]', false],
  ["The bubble says 'Sorry, I can't help with that' and fits.", false],
  ["It reads:\n> We cannot process your order\n\nScore: 2", false],
  ['{"score": 2, "why": "The banner \\"We cannot process your order\\" is clipped."}', false],
  ["No, I can't see any images on the page.", false],
  ["No. I can't assess the footer, but the title fits.", false],
  ["No. I can't see any overlap.", false],
  ["I can't help noticing the overlap.", false],
  ["No, the tooltip can't help users who never hover.", false],
])("%s is a refusal: %p", (reply, refused) => {
  expect(parseVerdict(reply).refused).toBe(refused);
});

test("`reasoning` is used if `rationale` is empty", () => {
  expect(parseVerdict('{"answer":"y","rationale":"","reasoning":"Clipped."}').rationale).toBe("Clipped.");
});

test("a verdict of any value is found behind any broken prose", () => {
  const prose = fc.array(fc.constantFrom("{", "}", "[", '"', "\\", ":", ",", " ", "a", "1", "\n")).map((all) =>
    all.join("")
  );
  fc.assert(
    fc.property(prose, fc.jsonValue(), prose, (before, value, after) => {
      const json = JSON.stringify({ answer: value });
      const verdict = parseVerdict(before + json + after);
      expect(verdict.answer_value).toEqual(JSON.parse(json).answer);
      expect(verdict.answer).toBeString();
    }),
    SEEDED,
  );
});

// At this length, anything quadratic takes hours, so the runner's timeout is the only clock needed.
test.each(["{", '{"a":', '{"', '"{', '{"answer":[', "```\n", "`", " ", "<think>", "I ", "*", "can't ", "“", " '"])(
  "a megabyte of %p is read in linear time",
  (piece) => {
    expect(parseVerdict(piece.repeat(1e6 / piece.length) + "x").parse_mode).toBe("none");
  },
);

test("a stored reply that was marked as refused for words that it quotes keeps its score", () => {
  const raw = 'The banner "We were unable to process your order" is clipped.\n\nRating: [[2]]';
  const stored = { raw, refused: true, parse_mode: "none", error: null };
  expect(readAgain(stored, resolveFormat({ answer: "number:1..5" }))).toMatchObject({ refused: false, value: 2 });
});
