import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "bun:test";
import fc from "fast-check";
import { WEIGHTS } from "../../../testing/cli.ts";
import { torchCheckpoint } from "../../../testing/torch-checkpoint.ts";
import { containsVgg16, loadTensors, readCheckpoint } from "./load-tensors.ts";

const SEED = { seed: 7, numRuns: 200 };
const tensor = fc.array(fc.integer({ min: 1, max: 4 }), { maxLength: 4 }).chain((shape) => {
  const length = shape.reduce((a, b) => a * b, 1);
  return fc.float32Array({ minLength: length, maxLength: length, noNaN: true }).map((data) => ({ shape, data }));
});
const tensors = fc.dictionary(fc.stringMatching(/^[a-z.]{1,9}$/), tensor, { minKeys: 1, maxKeys: 4 })
  .map((byName) => new Map(Object.entries(byName)));
const form = fc.constantFrom("legacy", "zip");

test("the safetensors prefix holds the published convolutions", () => {
  expect(containsVgg16(join(WEIGHTS, "model.safetensors"))).toBe(true);
});

test("the legacy stream loses its module prefix and its counters", () => {
  const craft = loadTensors({ name: "craft", path: join(WEIGHTS, "craft_mlt_25k.pth") });
  expect(craft.size).toBe(134);
  expect(craft.get("basenet.slice1.0.weight").shape).toEqual([64, 3, 3, 3]);
  expect([...craft.keys()].filter((name) => name.includes("num_batches_tracked"))).toEqual([]);
});

test("views into one storage of the zip form are read at their own offsets", () => {
  const english = loadTensors({ name: "english_g2", path: join(WEIGHTS, "english_g2.pth") });
  const hash = [...english.values()].reduce((hash, { data }) => hash.update(data), createHash("sha256"));
  // Taken with Python's own pickle and zipfile.
  expect(hash.digest("hex")).toBe("4ca94dc20c1151e6be21a49a801829fc685d6ddab370d4999c652dfd6b026b11");
});

test("tensors survive either of PyTorch's forms, at any alignment", () => {
  fc.assert(
    fc.property(tensors, form, (saved, form) => {
      expect(readCheckpoint(torchCheckpoint(saved, form))).toEqual(saved);
    }),
    SEED,
  );
});

test("a checkpoint cut short anywhere is refused", () => {
  fc.assert(
    fc.property(tensors, form, fc.nat(), (saved, form, cut) => {
      const bytes = torchCheckpoint(saved, form);
      expect(() => readCheckpoint(bytes.subarray(0, cut % bytes.length))).toThrow();
    }),
    SEED,
  );
});

test("a pickle may not name other globals or use other opcodes", () => {
  const bytes = torchCheckpoint(new Map(), "legacy").toString("latin1");
  const edited = (from, to) => () => readCheckpoint(Buffer.from(bytes.replace(from, to), "latin1"));
  expect(edited("collections\nOrderedDict", "argparse\nNamespace")).toThrow("names argparse.Namespace");
  expect(edited("tR", "t\x81")).toThrow("opcode 0x81");
});

test("a web page saved in a checkpoint's place is reported as not being a checkpoint", () => {
  expect(() => readCheckpoint(Buffer.from("<!doctype html><title>Sign in</title>"))).toThrow("neither a safetensors");
});
