import { expect, test } from "bun:test";
import fc from "fast-check";
import { missingSample, reply, sample, times, verdict } from "../../../testing/runs.ts";
import { ValidationError } from "../../base/errors.ts";
import { BENCH } from "../../bench/kind.ts";
import { KINDS } from "../../kinds.ts";
import { kindOf } from "../kind.ts";
import { checkGates } from "./check.ts";
import { parseGate } from "./parse.ts";

function check(text, results, mode = "zero", options = {}) {
  const kind = kindOf(KINDS, results);
  const found = checkGates([parseGate(text, [kind])], kind, results.items, { mode, ...options });
  const messages = (test) => found.filter(test).map(({ message }) => message);
  return { failures: messages(({ hasFailed }) => hasFailed), warnings: messages(({ hasWarning }) => hasWarning) };
}
const failures = (...args) => check(...args).failures;

test.each([
  ["SSIM<.7", "ssim", "<", 0.7],
  [" lpips >= 2e-1 ", "lp", ">=", 0.2],
  ["textjaccard <= 50", "TextJaccard", "<=", 50],
  ["pass_rate < 0.57", "pass_rate", "<", 0.57],
  ["pass_rate < 57", "pass_rate", "<", 0.57],
  ["pass_rate < 1.1", "pass_rate", "<", 1.1],
  ["error_rate > 0.5%", "error_rate", ">", 0.005],
  ["answer.Not Sure = 0", "answer.not sure", "==", 0],
  ["MIN( lpips ) > .5", "lp", ">", 0.5],
  ["count(ssim<0.5)>=2", "ssim", ">=", 2],
  ["count(answer.winner == 'A') > 5%", "answer.winner.a", ">", 0.05],
  ["count(answer == 1) > 0", "answer.1", ">", 0],
  ["metrics.ssim.median < 0.5", "ssim.q2", "<", 0.5],
  ["panel.mean.layout < 3", "panel.value.layout", "<", 3],
  ["pass_at_k.5 < 80", "pass@5", "<", 0.8],
  ["kappa < -0.2", "kappa", "<", -0.2],
])("%p is read", (text, field, comparison, threshold) => {
  expect(parseGate(text, KINDS)).toMatchObject({ field, comparison, threshold });
});

test.each([
  ["ssim", "expected FIELD OP NUMBER"],
  ["ssim < 0,7", "expected FIELD OP NUMBER"],
  ["ssim => 1", "expected FIELD OP NUMBER"],
  ["accuracy < 1", "there is no field accuracy here. Use one of MarginAsymmetry"],
  ["min(rewad) < 1", "Did you mean reward?"],
  ["cuont(ssim < 1) > 0", "Did you mean count?"],
  ["count(ssim) > 0", "count takes one condition"],
  ["count(ssim < 0.5)", "count(FIELD OP NUMBER) > 0"],
  ["min(ssim < 0.5) > 0", "expected FIELD OP NUMBER"],
  ["count(ssim < 0.5) > 0.05", "write a percentage"],
  ["count(ssim < 0.5) < 0", "never under 0"],
  ["count(ssim == high) > 0", "high is not a number"],
  ["min(ssim.q2) < 1", "not for single items"],
  ["ssim < 0.5 or lp > 0.5", "repeat --fail-if"],
  ["ssim < 70%", "leave out the %"],
  ["success_rate < -1", "between 0 and 1"],
  ["error_rate > 1", "For a percentage, write %"],
])("%p is refused for bench", (text, message) => {
  expect(() => parseGate(text, [BENCH])).toThrow(message);
});

test("any text is a gate with finite thresholds, or is refused", () => {
  const piece = fc.constantFrom(
    ...["ssim", "accuracy", "answer", "answer.", "<", ">", "=", "!", " ", "9", "e", ".", "-", "%", "\n"],
    ...["min(", "count(", "(", ")", ")>0", "<1", "==yes", "panel.", "$&", "@"],
  );
  fc.assert(
    fc.property(fc.string({ unit: piece, maxLength: 8 }), (text) => {
      try {
        const { threshold, counts, kinds } = parseGate(text, KINDS);
        return Number.isFinite(threshold + (counts?.threshold ?? 0)) && kinds.length > 0;
      } catch (error) {
        return error instanceof ValidationError;
      }
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test("a gate on items, however it is spaced, fails just when plain arithmetic says so", () => {
  const operators = {
    "<": (a, b) => a < b,
    "<=": (a, b) => a <= b,
    ">": (a, b) => a > b,
    ">=": (a, b) => a >= b,
    "==": (a, b) => a === b,
    "!=": (a, b) => a !== b,
  };
  const [operator, eighth] = [fc.constantFrom(...Object.keys(operators)), fc.nat(8).map((n) => n / 8)];
  const parts = fc.record({
    scores: fc.array(fc.option(eighth), { minLength: 1, maxLength: 6 }),
    name: fc.constantFrom("min", "max", "count"),
    inner: operator,
    outer: operator,
    bound: eighth,
    most: fc.integer({ min: 1, max: 4 }),
    gap: fc.constantFrom("", " ", "  "),
  });
  fc.assert(
    fc.property(parts, ({ scores, name, inner, outer, bound, most, gap }) => {
      const items = scores.map((score, i) => score === null ? missingSample(`${i}`) : sample(`${i}`, score));
      const values = scores.map((score) => score ?? 0);
      const [words, holds] = name === "count"
        ? [
          ["count(", "ssim", inner, bound, ")", outer, most],
          operators[outer](values.filter((value) => operators[inner](value, bound)).length, most),
        ]
        : [[`${name}(`, "ssim", ")", inner, bound], operators[inner](Math[name](...values), bound)];
      const expected = holds || scores.every((score) => score === null);
      expect(failures(words.join(gap), { kind: "bench", items }).length).toBe(Number(expected));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("a mean that equals the threshold but for rounding is not under it", () => {
  const results = { kind: "bench", items: times(3, (i) => sample(`${i}`, 0.7)) };
  expect([failures("ssim < 0.7", results).length, failures("ssim <= 0.7", results).length]).toEqual([0, 1]);
});

test("missing predictions count by the mode", () => {
  const results = { kind: "bench", items: [sample("1", 1), missingSample("2")] };
  expect(["raw", "black", "white", "zero"].map((mode) => failures("lp >= 0", results, mode)[0].match(/is ([\d.]+)/)[1]))
    .toEqual(["0", "0.45", "0.4", "0.5"]);
});

test("a gate on what was not measured fails", () => {
  expect(failures("lp > 1", { kind: "bench", items: [sample("1", 1, { scores: { ssim: 1 } })] })[0]).toContain(
    "no lp",
  );
  expect(failures("accuracy < 0", { kind: "judge", items: [verdict("1", "yes")] })[0]).toContain("no accuracy");
  expect(failures("pass_rate < 0", { kind: "a2ui", items: [] })[0]).toContain("no pass_rate");
});

test("errors count only in the error rate, and each model is tested by itself", () => {
  const verdicts = [verdict("1", "No", false), verdict("2", "yes", "no"), verdict("3", "", "no", { error: {} })];
  for (const text of ["answer.no != 0.5", "answer.false != 0.5", "accuracy != 0.5", "error_rate < 0.33"]) {
    expect(failures(text, { kind: "judge", items: verdicts })).toEqual([]);
  }
  const replies = [reply("1", "passed"), reply("2", "provider_error"), reply("1", "invalid", { model: "weak" })];
  expect(failures("pass_rate < 1", { kind: "a2ui", items: replies }))
    .toEqual(["gate 'pass_rate < 1' failed: pass_rate is 0 for weak"]);
});

test("a gate that passes on only some of the items says so", () => {
  const items = [verdict("1", "yes", "yes"), verdict("2", "", "no", { error: {} })];
  expect(check("accuracy < 1", { kind: "judge", items }).warnings).toEqual([
    expect.stringContaining("leaves out 1 of 2"),
  ]);
  expect(check("error_rate > 0.9", { kind: "judge", items })).toEqual({ failures: [], warnings: [] });
});

const bench = (...items) => ({ kind: "bench", items });
const judged = (...items) => ({ kind: "judge", items });
const asked = (...items) => ({ kind: "a2ui", items });
const broken = (id) => sample(id, 0, { status: "error", scores: null });
const unread = (id, fields) => verdict(id, "unknown", undefined, { parse_mode: "none", ...fields });

test("a gate on items names them worst first, and each candidate is an item", () => {
  const run = bench(sample("a", 1), sample("a", 0.25, { repeat: 1 }), sample("b", 0.5), missingSample("c"));
  expect(failures("min(ssim) < 0.6", run)).toEqual([
    "gate 'min(ssim) < 0.6' failed: min(ssim) is 0 in mode zero. Worst first: c (0, missing), a#2 (0.25), b (0.5)",
  ]);
  expect(failures("max(lp) > 0.4", run, "raw")[0]).toEndWith("1 of 4 results: c. Worst first: a#2 (0.75), b (0.5)");
  expect(failures("count(ssim >= 0.5) < 3", run)[0]).toEndWith("Worst first: c (0, missing), a#2 (0.25)");
  expect(failures("count(ssim < 0.3) > 40%", run)[0]).toContain("is 50% in mode zero");
  expect(failures("median(ssim) < 0.6", run)[0]).toContain("median(ssim) is 0.5 ");
});

test.each([
  ["min(ssim) < 0.5", bench(sample("a", 1), broken("b")), "leaves out 1 of 2 results: b"],
  ["count(lp > 50) > 0", bench(sample("a", 0)), "they lie between 0 and 1"],
  ["max(ssim) > 0.99", bench(sample("a", 0.5), missingSample("b")), "1 missing prediction counted as 0: b"],
  [
    "ssim < 0.4",
    bench(sample("a", 1), { ...missingSample("b"), error_code: "unsupported", blocked: ["three"] }),
    "1 sample failed to render because of a missing library: b",
  ],
  ["answer.yes > 0", judged(verdict("a", "no"), unread("b")), "1 of 2 replies gave no verdict"],
  ["count(answer == yes) > 0", judged(verdict("a", "no"), verdict("b", "maybe")), "the answers are no, maybe"],
  ["answer.ys > 0", judged(verdict("a", "Yes")), "no reply has the answer ys; the answers are yes"],
  ["min(passed) < 1", asked(reply("a", "passed"), reply("b", "provider_error")), "leaves out 1 of 2 results: b"],
  ["invalid > 0", asked(reply("a", "passed"), reply("b", "truncated")), "1 reply is empty or cut off"],
])("%p passes with a warning", (text, run, note) => {
  expect(check(text, run)).toEqual({ failures: [], warnings: [expect.stringContaining(note)] });
});

test("a gate on yes passes without a warning when every reply says no", () => {
  expect(check("answer.yes > 0", judged(verdict("a", "No")))).toEqual({ failures: [], warnings: [] });
});

test.each([
  ["answer.yes > 0", judged(unread("a", { refused: true }), unread("b", { truncated: true }))],
  ["count(answer == yes) > 0", judged(verdict("a", ""), verdict("b", "no", undefined, { refused: true }))],
  ["kappa < -0.5", judged(unread("a", { meta: { label: "yes" } }), unread("b", { meta: { label: "no" } }))],
  ["missing > 0", judged(verdict("a", "", undefined, { error: { code: "timeout" } }))],
  ["cost_usd > 5", judged(verdict("a", "no", undefined, { cost_usd: 1 }), verdict("b", "no"))],
  ["count(ssim < 0.5) > 0", bench(broken("a"))],
  ["count(ssim < 0.5) > 3", bench(missingSample("a"))],
  ["errors > 0", bench()],
  ["count(outcome == invalid) > 0", asked(reply("a", "empty"), reply("b", "provider_error"))],
  ["retries > 0", asked(reply("a", "provider_error"))],
])("%p fails where it measured nothing", (text, run) => {
  expect(failures(text, run)).toEqual([expect.stringMatching(/there is no .* to test/)]);
});

test("a gate fails if every prediction is missing, even in black or white mode", () => {
  expect(failures("ssim < 0.1", bench(missingSample("a")), "white")[0]).toContain("no sample was scored");
});

test("a model with no result fails, and an unfinished run gets a note", () => {
  expect(check("pass_rate < 1", asked(reply("a", "passed")), "zero", { models: ["m", "idle"], unfinished: "no b" }))
    .toEqual({
      failures: [expect.stringContaining("no pass_rate for idle to test (there are no results")],
      warnings: [expect.stringContaining("for m (the run is incomplete: no b)")],
    });
});

test("groups that would fail are named, and fail under eachGroup", () => {
  const run = judged(verdict("a", "no", undefined, { group: "x" }), unread("b", { group: "y" }));
  expect(check("answer.yes > 0", run).warnings[0]).toContain("would fail in 1 group, which --each-group tests: y");
  expect(failures("answer.yes > 0", run, "zero", { eachGroup: true }))
    .toEqual([expect.stringContaining("no answer.yes for m in the group y")]);
});
