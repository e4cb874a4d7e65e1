import { expect, test } from "bun:test";
import { verdict } from "../../../testing/runs.ts";
import { JUDGE } from "../../judge/kind.ts";
import { checkGates } from "./check.ts";
import { parseGate } from "./parse.ts";
import { pilotsOf } from "./pilots.ts";

function plan(model, ids, total) {
  return { items: [...ids].map((id) => ({ id, model })), sample: total && { picked: ids.length, total } };
}

test("a run is a sample until its whole list has been requested", () => {
  expect(pilotsOf([plan("m", "a", 3), plan("m", "b", 3)])).toEqual([{ model: "m", picked: 2, total: 3 }]);
  expect(pilotsOf([plan("m", "a", 3), plan("m", "xyz")])).toEqual([{ model: "m", picked: 1, total: 3 }]);
  expect(pilotsOf([plan("m", "a", 3), plan("m", "abc")])).toEqual([]);
  expect(pilotsOf([plan("m", "abc"), plan("m", "a", 3)])).toEqual([]);
});

test("a gate that passes on a sample warns, only for the model that was sampled", () => {
  const pilots = pilotsOf([plan("m", "a", 2), plan("n", "ab")]);
  const items = [verdict("a", "yes"), ...["a", "b"].map((id) => verdict(id, "yes", undefined, { model: "n" }))];
  expect(checkGates([parseGate("answer.no > 0", [JUDGE])], JUDGE, items, { pilots })).toMatchObject([
    { hasWarning: true, message: expect.stringContaining("a sample of 1 of 2 requests") },
    { hasWarning: false },
  ]);
});
