import { lazy } from "../../base/lazy.ts";
import type { Tensor } from "../networks.ts";
import { Graph } from "../onnx/graph.ts";
import { release, sessionsOn } from "../onnx/session.ts";

/** Writes the matrix product of `a` and `b` into `product`. Leading dimensions are a batch, and are broadcast. */
export type Multiply = (a: Tensor, b: Tensor, product: Tensor) => Promise<void>;

/** Returns ONNX Runtime's matrix multiplication on the CPU, which reads and writes the arrays in place. */
export function multiplier(threads: number): Multiply {
  const session = lazy(() => {
    const graph = new Graph();
    graph.output(graph.node("MatMul", [graph.input(), graph.input()]));
    return sessionsOn({ kind: "cpu" }, threads)(graph);
  });
  return async (a, b, product) => {
    const [{ data: { buffer } }] = await (await session()).run([a, b], [product]);
    // The binding also returns a copy. Left to the garbage collector, these copies add up to hundreds of megabytes.
    if (buffer !== product.data.buffer) release(buffer);
  };
}
