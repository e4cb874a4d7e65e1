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
])("%p is read", (text, field, comparison, threshold) => {
  expect(parseGate(text, KINDS)).toMatchObject({ field, comparison, threshold });
});

test.each([
  ["ssim", "expected FIELD OP NUMBER"],
  ["ssim < 0,7", "expected FIELD OP NUMBER"],
  ["ssim => 1", "expected FIELD OP NUMBER"],
  ["accuracy < 1", "there is no field accuracy here. Use one of MarginAsymmetry"],
  ["ssim < 70%", "leave out the %"],
  ["success_rate < -1", "between 0 and 1"],
  ["error_rate > 1", "For a percentage, write %"],
])("%p is refused for bench", (text, message) => {
  expect(() => parseGate(text, [BENCH])).toThrow(message);
});

test("any text is a gate with a finite threshold, or is refused", () => {
  const piece = fc.constantFrom("ssim", "accuracy", "answer.", "<", ">", "=", "!", " ", "9", "e", ".", "-", "%", "\n");
  fc.assert(
    fc.property(fc.string({ unit: piece, maxLength: 8 }), (text) => {
      try {
        return Number.isFinite(parseGate(text, KINDS).threshold);
      } catch (error) {
        return error instanceof ValidationError;
      }
    }),
    { seed: 1, numRuns: 5000 },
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
