import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import fc from "fast-check";
import { scratch } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";
import { verdict } from "../../testing/runs.ts";
import { SILENT } from "../base/reporter.ts";
import { readRecords } from "../kinds.ts";
import { recordAt, scanStore } from "../store/scan.ts";
import { StoreWriter } from "../store/writer.ts";

const stamped = (id, fields = {}) => ({ v: 1, ...verdict(id, "yes"), run: "r", at: "2026-01-01T00:00:00Z", ...fields });
const linesOf = (records) => records.map((record) => JSON.stringify(record) + "\n").join("");

async function rereadAll(store, options) {
  return (await Array.fromAsync(scanStore(store, new Map(), options))).flat().map(([, place]) => recordAt(place));
}

function storeWith(content) {
  const store = scratch();
  put(join(store, "a.jsonl"), content);
  return store;
}

test("whatever is written is read back, by its run's name and again from its place", async () => {
  const text = fc.string({ unit: "binary" });
  const dir = scratch();
  let stores = 0;
  await fc.assert(
    fc.asyncProperty(text, fc.uniqueArray(text), fc.constantFrom(1, 20_000), async (run, ids, length) => {
      const store = join(dir, `${stores++}`);
      const records = ids.map((id) => verdict(id, "yes", "no", { raw: id.repeat(length) }));
      for (const name of [run, `${run}2`]) {
        const writer = new StoreWriter(store, name);
        for (const record of records) writer.append(record);
        writer.close();
      }
      const expected = records.map((record) => ({ ...record, v: 1, run, at: expect.any(String) }));
      expect(await readRecords(store, "judge", { run })).toEqual(expected);
      expect(await rereadAll(store, { run })).toEqual(expected);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test("each writer has a file of its own", () => {
  const store = scratch();
  for (let i = 0; i < 20; i++) new StoreWriter(store, "r").close();
  expect(readdirSync(store)).toHaveLength(20);
});

test("the latest record wins by its time, then by its place, for each run, model, id and repeat", async () => {
  const store = storeWith(linesOf([stamped("1", { answer: "late", at: "2026-01-01T00:00:01Z" }), stamped("2")]));
  const others = [{ run: "s" }, { model: "n" }, { repeat: 1 }].map((fields) => stamped("1", fields));
  put(join(store, "b.jsonl"), linesOf([stamped("1"), stamped("2", { answer: "last" }), ...others]));
  expect((await readRecords(store, "judge")).map(({ answer }) => answer)).toEqual([
    "late",
    "last",
    "yes",
    "yes",
    "yes",
  ]);
});

test("a file cut off at any byte gives its whole records, and a notice of the torn one", async () => {
  const whole = readFileSync(put(join(scratch(), "whole"), linesOf([stamped("é"), stamped("😀")])));
  const ends = [whole.indexOf("\n"), whole.length - 1];
  const store = scratch();
  for (let size = 0; size <= whole.length; size++) {
    put(join(store, "a.jsonl"), whole.subarray(0, size));
    const notices = [];
    const records = await readRecords(store, "judge", {
      reporter: { ...SILENT, log: (_, text) => notices.push(text) },
    });
    expect(records).toHaveLength(ends.filter((end) => end <= size).length);
    const clean = size === 0 || ends.includes(size) || ends.includes(size - 1);
    expect(notices).toEqual(clean ? [] : [expect.stringMatching(/a\.jsonl, line \d was cut off/)]);
  }
});

test("unknown fields are kept, at any depth", async () => {
  const record = stamped("1", { novel: [1], error: { code: "c", message: "m", novel: true } });
  expect(await readRecords(storeWith(linesOf([record])), "judge")).toEqual([record]);
});

test("a byte order mark, CRLF, blank lines, hidden files and other files do no harm", async () => {
  const store = storeWith(`\ufeff${linesOf([stamped("1"), stamped("2")]).replaceAll("\n", "\r\n\r\n")}`);
  for (const name of ["._a.jsonl", "notes.txt"]) appendFileSync(join(store, name), "junk\njunk\n");
  expect((await rereadAll(store)).map(({ id }) => id)).toEqual(["1", "2"]);
});

test.each([
  ["a newer version", linesOf([stamped("1", { v: 2 })]), /line 1: record version 2 is newer.*upgrade uieval/],
  ["damage before the last line", `{"v":\n${linesOf([stamped("1")])}`, /line 1: not valid JSON\. Remove the line/],
  ["a wrong field", linesOf([stamped("1"), stamped("2", { confidence: "high" })]), /line 2: not a record \(confidence/],
  ["a line that is no object", "null\n", /line 1: not a record/],
])("%s is refused with its file and line", async (_, content, message) => {
  await expect(readRecords(storeWith(content), "judge")).rejects.toThrow(message);
});

test("a store that does not exist is empty, and one that can't be written names the flag", async () => {
  expect(await readRecords(join(scratch(), "none"), "bench")).toEqual([]);
  expect(() => new StoreWriter(put(join(scratch(), "file"), ""), "r")).toThrow(/cannot write the store .*--store/);
});
