import { lazy } from "../../base/lazy.ts";
import type { Backend, Layers } from "../layers.ts";
import { channelCount, type NetImage } from "../networks.ts";
import { Graph } from "./graph.ts";
import type { Session, SessionOpener } from "./session.ts";

const toTensor = (image: NetImage) => ({
  shape: [1, image.height, image.width, channelCount(image)],
  data: image.data,
});

/** Runs a network as one ordinary ONNX graph, which suits a GPU. The first call fixes the number of inputs. */
export function graphBackend(openSession: SessionOpener): Backend {
  return (network) => {
    let session: Promise<Session> | undefined;
    const build = (count: number) => {
      const graph = new Graph();
      const channelsFirst = (input: string) => graph.node("Transpose", [input], { perm: [0, 3, 1, 2] });
      const inputs = Array.from({ length: count }, () => channelsFirst(graph.input()));
      for (const output of network(graphLayers(graph))(inputs)) {
        graph.output(graph.node("Transpose", [output], { perm: [0, 2, 3, 1] }));
      }
      return openSession(graph);
    };
    const run = async (images: NetImage[]) => {
      const inputs = images.map(toTensor);
      const outputs = await (await (session ??= build(images.length))).run(inputs);
      return outputs.map(({ shape: [, height, width], data }) => ({ width, height, data }));
    };
    const runEach = async (images: NetImage[]) => {
      const outputs = [];
      for (const image of images) outputs.push(...await run([image]));
      return outputs;
    };
    return { run, runEach };
  };
}

function graphLayers(graph: Graph): Layers<string> {
  const vector = (...values: number[]) => graph.constant({ shape: [values.length], data: Float32Array.from(values) });
  const channelAxis = lazy(() => graph.integers([1]));
  const sumChannels = (x: string) => graph.node("ReduceSum", [x, channelAxis()]);
  const square = (x: string) => graph.node("Mul", [x, x]);
  const unit = (x: string) =>
    graph.node("Div", [x, graph.node("Add", [graph.node("Sqrt", [sumChannels(square(x))]), vector(1e-10)])]);
  return {
    conv({ outputs, inputs, kernel, dilation, weights, bias, relu }) {
      const parameters = [graph.constant({ shape: [outputs, inputs, kernel, kernel], data: weights }), vector(...bias)];
      const pads = Array(4).fill(dilation * ((kernel - 1) >> 1));
      return (x) => {
        const y = graph.node("Conv", [x, ...parameters], { pads, dilations: [dilation, dilation] });
        return relu ? graph.node("Relu", [y]) : y;
      };
    },
    distance(data) {
      const weights = graph.constant({ shape: [1, data.length, 1, 1], data });
      return (a, b) => sumChannels(graph.node("Mul", [square(graph.node("Sub", [unit(a), unit(b)])), weights]));
    },
    maxPool: (x, width = 2) => graph.node("MaxPool", [x], { kernel_shape: [2, width], strides: [2, width] }),
    maxAround: (x) => graph.node("MaxPool", [x], { kernel_shape: [3, 3], pads: [1, 1, 1, 1] }),
    double: (x) => graph.node("Resize", [x, "", vector(1, 1, 2, 2)], { mode: "linear" }),
    addRelu: (a, b) => graph.node("Relu", [graph.node("Add", [a, b])]),
  };
}
