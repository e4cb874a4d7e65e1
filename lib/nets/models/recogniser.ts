import { type Backend, chain, type Layers } from "../layers.ts";
import { channelCount, type NetImage, type Tensors } from "../networks.ts";
import { Graph } from "../onnx/graph.ts";
import type { Session, SessionOpener } from "../onnx/session.ts";
import { readFilter, tensorNamed } from "./filters.ts";

const HIDDEN = 256;
/** The positions of ONNX's gates (i, o, f, c) in PyTorch's order (i, f, g, o). */
const GATE_ORDER = [0, 3, 1, 2];
/** Limits the memory used by a page with many lines. */
const MAX_BATCH_SIZE = 64;

/** Opens EasyOCR's `english_g2`: a small VGG, two bidirectional LSTMs along the columns, and a linear classifier. */
export async function openRecogniser(tensors: Tensors, backend: Backend, openSession: SessionOpener) {
  const features = backend(<Map>(layers: Layers<Map>) => {
    const conv = (index: number) => layers.conv(readFilter(tensors, "FeatureExtraction.ConvNet", index));
    const pool = layers.maxPool;
    const flatten = (x: Map) => layers.maxPool(x, 1);
    const net = chain([conv(0), pool, conv(3), pool, conv(6), conv(8), flatten, conv(11), conv(14), flatten, conv(18)]);
    return ([crop]: Map[]) => [net(crop)];
  });
  const sequence = await openSession(sequenceGraph(tensors));

  return async (crops: NetImage[]): Promise<Float32Array[]> => {
    const logits: Float32Array[] = [];
    const byWidth = [...crops.keys()].sort((a, b) => crops[a].width - crops[b].width);
    while (byWidth.length > 0) {
      const indices = byWidth.splice(0, MAX_BATCH_SIZE);
      const maps = await features.runEach(indices.map((i) => crops[i]));
      for (let start = 0, end = 0; start < maps.length; start = end) {
        while (maps[end]?.width === maps[start].width) end++;
        (await classify(sequence, maps.slice(start, end))).forEach((steps, i) => logits[indices[start + i]] = steps);
      }
    }
    return logits;
  };
}

/** Returns each map's logits, column by column. The maps must be of equal size. */
async function classify(sequence: Session, maps: NetImage[]): Promise<Float32Array[]> {
  const size = maps[0].data.length;
  const data = new Float32Array(maps.length * size);
  maps.forEach((map, i) => data.set(map.data, i * size));
  const shape = [maps.length, maps[0].height, maps[0].width, channelCount(maps[0])];
  const [logits] = await sequence.run([{ shape, data }]);
  const logitsPerMap = logits.data.length / maps.length;
  return maps.map((_, i) => logits.data.slice(i * logitsPerMap, (i + 1) * logitsPerMap));
}

/** Builds the graph that maps `[crops, rows, steps, channels]` to `[crops, steps, classes]`. */
function sequenceGraph(tensors: Tensors): Graph {
  const graph = new Graph();
  const swap = (x: string, perm: number[]) => graph.node("Transpose", [x], { perm });
  const linear = (x: string, name: string) => {
    const [weight, bias] = ["weight", "bias"].map((part) => graph.constant(tensorNamed(tensors, `${name}.${part}`)));
    return graph.node("Add", [graph.node("MatMul", [x, swap(weight, [1, 0])]), bias]);
  };
  let x = swap(graph.node("ReduceMean", [graph.input()], { axes: [1], keepdims: 0 }), [1, 0, 2]);
  for (const name of ["SequenceModeling.0", "SequenceModeling.1"]) {
    const [w, r, b] = [["weight_ih"], ["weight_hh"], ["bias_ih", "bias_hh"]].map((parts) =>
      graph.constant(bothDirections(tensors, `${name}.rnn`, parts))
    );
    const states = graph.node("LSTM", [x, w, r, b], { direction: "bidirectional", hidden_size: HIDDEN });
    x = linear(graph.node("Reshape", [swap(states, [0, 2, 1, 3]), graph.integers([0, 0, -1])]), `${name}.linear`);
  }
  graph.output(swap(linear(x, "Prediction"), [1, 0, 2]));
  return graph;
}

/** Stacks an LSTM's forward and backward tensors in ONNX's layout. */
function bothDirections(tensors: Tensors, prefix: string, parts: string[]) {
  const stacked = ["", "_reverse"].flatMap((direction) =>
    parts.map((part) => tensorNamed(tensors, `${prefix}.${part}_l0${direction}`))
  );
  const gate = stacked[0].data.length / 4;
  const gates = stacked.flatMap(({ data }) => GATE_ORDER.map((k) => data.subarray(k * gate, (k + 1) * gate)));
  const data = new Float32Array(gates.length * gate);
  gates.forEach((values, i) => data.set(values, i * gate));
  const [rows, ...columns] = stacked[0].shape;
  return { shape: [2, rows * parts.length, ...columns], data };
}
