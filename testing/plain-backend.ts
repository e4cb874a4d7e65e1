// The definition that the CPU's backend and the GPU's must meet: a network as one plain ONNX graph, on whole images.
import { channelCount } from "../lib/nets/networks.ts";
import { Graph } from "../lib/nets/onnx/graph.ts";
import { graphLayers } from "../lib/nets/onnx/layers.ts";
import { sessionsOn } from "../lib/nets/onnx/session.ts";

export function plainBackend(network) {
  let session;
  const build = (count) => {
    const graph = new Graph();
    const inputs = Array.from(
      { length: count },
      () => graph.node("Transpose", [graph.input()], { perm: [0, 3, 1, 2] }),
    );
    for (const output of network(graphLayers(graph))(inputs)) {
      graph.output(graph.node("Transpose", [output], { perm: [0, 2, 3, 1] }));
    }
    return sessionsOn({ kind: "cpu" }, 1)(graph);
  };
  return async (images) => {
    const inputs = images.map((image) => ({
      shape: [1, image.height, image.width, channelCount(image)],
      data: image.data,
    }));
    const outputs = await (await (session ??= build(images.length))).run(inputs);
    return outputs.map(({ shape: [, height, width], data }) => ({ width, height, data }));
  };
}
