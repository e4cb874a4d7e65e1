import { reasonOf } from "../../base/errors.ts";
import { lazy } from "../../base/lazy.ts";
import { loadOrt } from "../../packaging/native.ts";
import type { Tensor } from "../networks.ts";
import { Graph } from "../onnx/graph.ts";
import { FATAL_ONLY } from "../onnx/session.ts";

/** Writes the matrix product of `a` and `b` into `product`. Leading dimensions are a batch, and are broadcast. */
export type Multiply = (a: Tensor, b: Tensor, product: Tensor) => Promise<void>;

/** A dimension that is valid in ONNX, but is not a safe integer in JavaScript. */
const UNSAFE_DIMENSION = 2 ** 53;

/**
 * Returns ONNX Runtime's matrix multiplication on the CPU, which reads and writes the arrays in place.
 *
 * After a successful run, the binding copies each output into a new array, even one that was written in place. It has no
 * option to prevent that, and making and collecting the copies would take an eighth of all scoring time. So the graph's
 * first output is an empty tensor whose shape JavaScript cannot hold: the binding throws on it, before it reaches the product.
 */
export function multiplier(threads: number): Multiply {
  const graph = new Graph();
  const [left, right] = [graph.input(), graph.input()];
  const stop = graph.node("ConstantOfShape", [graph.integers([0, UNSAFE_DIMENSION])]);
  const result = graph.node("MatMul", [left, right]);
  graph.output(stop);
  graph.output(result);
  const open = lazy(async () => {
    const { InferenceSession, Tensor } = await loadOrt();
    const options = { executionProviders: ["cpu"], intraOpNumThreads: threads, logSeverityLevel: FATAL_ONLY } as const;
    const session = await InferenceSession.create(graph.encode(), options);
    return { session, toOrt: ({ data, shape }: Tensor) => new Tensor("float32", data, shape) };
  });
  return async (a, b, product) => {
    const { session, toOrt } = await open();
    try {
      await session.run({ [left]: toOrt(a), [right]: toOrt(b) }, { [stop]: null, [result]: toOrt(product) });
    } catch (error) {
      if (!reasonOf(error).endsWith(`must be an integer, got: ${UNSAFE_DIMENSION}`)) throw error;
    }
  };
}
