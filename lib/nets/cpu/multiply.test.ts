import { expect, test } from "bun:test";
import { multiplier } from "./multiply.ts";

const multiply = multiplier(1);
const tensor = (shape, values) => ({ shape, data: Float32Array.from(values) });

test("the product is written in place, and leading dimensions are broadcast", async () => {
  const memory = new Float32Array(6).fill(-1);
  const product = { shape: [2, 2, 1], data: memory.subarray(1, 5) };
  await multiply(tensor([2, 2], [1, 2, 3, 4]), tensor([2, 2, 1], [1, 0, 10, 100]), product);
  expect([...memory]).toEqual([-1, 1, 3, 210, 430, -1]);
});

test.each([
  ["operands that don't match", [3, 1], [1, 1]],
  ["a product of the wrong shape", [2, 1], [2, 1]],
])("ONNX Runtime's error about %s is not swallowed", async (_, rightShape, productShape) => {
  const ones = (shape) => tensor(shape, Array(shape[0] * shape[1]).fill(1));
  await expect(multiply(ones([1, 2]), ones(rightShape), ones(productShape))).rejects.toThrow(/MatMul/);
});
