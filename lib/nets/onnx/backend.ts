import type { Backend } from "../layers.ts";
import { channelCount, type NetImage } from "../networks.ts";
import { Graph } from "./graph.ts";
import { graphLayers } from "./layers.ts";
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
