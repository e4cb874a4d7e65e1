import { expect, test } from "bun:test";
import { Queue } from "./queue.ts";

const MB = 2 ** 20;

test("bytes fill the queue as candidates do, and a release frees its room only once", () => {
  const queue = new Queue(10);
  const [first, second] = [queue.admit(200 * MB), queue.admit(56 * MB)];
  expect([queue.admit(1), second.resize(1, 57 * MB), second.resize(10, 0)]).toEqual([undefined, false, false]);
  first.release();
  first.release();
  expect([queue.candidates, queue.admit(201 * MB), second.resize(10, 256 * MB)]).toEqual([1, undefined, true]);
});
