import { Buffer } from "node:buffer";
import { join, resolve } from "node:path";
import { expect, test } from "bun:test";
import fc from "fast-check";
import { z } from "zod";
import { scratch } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";
import { ValidationError } from "./errors.ts";
import { MAX_JSON_DEPTH, readJsonLines, resolveListedPath, streamJsonLines, userId } from "./json-lines.ts";

const schema = z.looseObject({ id: userId });
const file = (content) => put(join(scratch(), "in.jsonl"), content);
const valuesIn = async (path) => (await readJsonLines(path, schema)).map(({ value }) => value);
const stream = (...chunks) => Array.fromAsync(streamJsonLines("in", schema, chunks.map((chunk) => Buffer.from(chunk))));

test("items read the same in every layout, line ending and encoding", async () => {
  const layouts = [
    (items) => items.map((item) => JSON.stringify(item)).join("\n"),
    (items) => items.map((item) => `\n  ${JSON.stringify(item)}\t\n`).join(""),
    (items) => JSON.stringify(items),
    (items) => `\n${JSON.stringify(items, null, 2)}\n`,
  ];
  const encodings = [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text}`),
    (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  ];
  const item = fc.record({ id: fc.string({ unit: "binary", minLength: 1 }), text: fc.string({ unit: "grapheme" }) });
  const choices = [layouts, ["\n", "\r\n"], encodings].map((options) => fc.constantFrom(...options));
  const path = file("");
  await fc.assert(
    fc.asyncProperty(fc.array(item), ...choices, async (items, layOut, ending, encode) => {
      expect(await valuesIn(put(path, encode(layOut(items).replaceAll("\n", ending))))).toEqual(items);
    }),
    { seed: 1 },
  );
});

test("any bytes give values or errors that say where, and nothing else is thrown", async () => {
  const piece = fc.oneof(fc.uint8Array({ maxLength: 4 }), fc.constantFrom("\n", "[", "]", "{", "}", '"id":', "1", ","));
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { maxLength: 30 }), async (pieces) => {
      const items = await stream(...pieces).catch((error) => (expect(error).toBeInstanceOf(ValidationError), []));
      for (const item of items) {
        expect([item.where.slice(0, 2), "value" in item !== "error" in item]).toEqual(["in", true]);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a bad line is named by its number, and the lines after it are still read", async () => {
  expect(await stream('{"id": 1}\n\n{"id": \n{}\n', [0xff, 10], '{"id": "007"}')).toMatchObject([
    { where: "in, line 1", value: { id: "1" } },
    { where: "in, line 3", error: expect.stringContaining("not valid JSON") },
    { where: "in, line 4", error: expect.stringContaining("id: ") },
    { where: "in, line 5", error: expect.stringContaining("not UTF-8") },
    { where: "in, line 6", value: { id: "007" } },
  ]);
});

test("an item is yielded as soon as its line ends", async () => {
  const neverEnding = (async function* () {
    yield Buffer.from('{"id": 1}\n{"id"');
    await new Promise(() => {});
  })();
  expect((await streamJsonLines("-", schema, neverEnding).next()).value).toMatchObject({ where: "stdin, line 1" });
});

test("an id that would lose digits, deep nesting and a missing file are refused by name", async () => {
  await expect(valuesIn(file('{"id": 12345678901234567890}'))).rejects.toThrow(/line 1: id: .*put it in quotes/);
  const deep = `{"id": 1, "x": ${"[".repeat(MAX_JSON_DEPTH)}${"]".repeat(MAX_JSON_DEPTH)}}`;
  await expect(valuesIn(file(deep))).rejects.toThrow("nested deeper");
  await expect(valuesIn(file('[{"id": 1}, {"id": null}]'))).rejects.toThrow("item 2: id: ");
  await expect(valuesIn("nowhere.jsonl")).rejects.toThrow("cannot read nowhere.jsonl: no such file or folder");
});

test("a listed path is looked for beside its list, and then in the working folder", () => {
  const dir = scratch();
  const list = join(dir, "list.jsonl");
  expect(resolveListedPath("package.json", list)).toBe(resolve("package.json"));
  put(join(dir, "package.json"), "");
  expect(resolveListedPath("package.json", list)).toBe(join(dir, "package.json"));
  expect(resolveListedPath("absent.png", list)).toBe(join(dir, "absent.png"));
});
