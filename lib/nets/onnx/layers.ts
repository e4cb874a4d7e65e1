import process from "node:process";
import type { Layers } from "../layers.ts";
import type { Graph } from "./graph.ts";

/** Returns the layers as ONNX operators on maps of the shape `[1, channels, height, width]`. */
export function graphLayers(graph: Graph): Layers<string> {
  const ones = (length: number) => graph.constant({ shape: [1, length, 1, 1], data: new Float32Array(length).fill(1) });
  const square = (x: string) => graph.node("Mul", [x, x]);
  const sumSquares = (x: string, weights: string) =>
    process.env.SUM === "reduce"
      ? graph.node("ReduceSum", [graph.node("Mul", [square(x), weights]), graph.integers([1])])
      : graph.node("Conv", [square(x), weights]);
  return {
    conv({ outputs, inputs, kernel, dilation, weights, bias, relu }) {
      const parameters = [
        graph.constant({ shape: [outputs, inputs, kernel, kernel], data: weights }),
        graph.constant({ shape: [outputs], data: bias }),
      ];
      const pads = Array(4).fill(dilation * ((kernel - 1) >> 1));
      return (x) => {
        const y = graph.node("Conv", [x, ...parameters], { pads, dilations: [dilation, dilation] });
        return relu ? graph.node("Relu", [y]) : y;
      };
    },
    distance(data) {
      const equalWeights = ones(data.length);
      const weights = graph.constant({ shape: [1, data.length, 1, 1], data });
      const unit = (x: string) => {
        const length = graph.node("Sqrt", [sumSquares(x, equalWeights)]);
        return graph.node("Div", [x, graph.node("Add", [length, graph.floats([1e-10])])]);
      };
      return (a, b) => sumSquares(graph.node("Sub", [unit(a), unit(b)]), weights);
    },
    maxPool: (x, width = 2) => graph.node("MaxPool", [x], { kernel_shape: [2, width], strides: [2, width] }),
    maxAround: (x) => graph.node("MaxPool", [x], { kernel_shape: [3, 3], pads: [1, 1, 1, 1] }),
    double: (x) => graph.node("Resize", [x, "", graph.floats([1, 1, 2, 2])], { mode: "linear" }),
    addRelu: (a, b) => graph.node("Relu", [graph.node("Add", [a, b])]),
  };
}
