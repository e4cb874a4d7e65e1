import { chain, type Engine, type Layers } from "../layers.ts";
import { channelCount, type NetImage, type Tensors } from "../networks.ts";
import { Graph } from "../onnx/graph.ts";
import type { Session } from "../onnx/session.ts";
import { readFilter, tensorNamed } from "./filters.ts";
import { runSideBySide } from "./side-by-side.ts";

const HIDDEN = 256;
/** The positions of ONNX's gates (i, o, f, c) in PyTorch's order (i, f, g, o). */
const GATE_ORDER = [0, 3, 1, 2];
/** These limit the memory used by a page with many lines: the crops at a time, and the steps of a batch, padded. */
const MAX_BATCH_SIZE = 64;
const MAX_BATCH_STEPS = 8192;
const INT32 = 6;

/** Opens EasyOCR's `english_g2`: a small VGG, two bidirectional LSTMs along the columns, and a linear classifier. */
export async function openRecogniser(tensors: Tensors, { backend, openSession, isGpu }: Engine) {
  const features = backend("recognise")(<Map>(layers: Layers<Map>) => {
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
      const maps = await runSideBySide(indices.map((i) => crops[i]), async (wide) => (await features([wide]))[0]);
      for (let start = 0, end = 1; start < maps.length; start = end++) {
        // On a GPU, a step takes as long for one crop as for many, so crops of different widths share a batch.
        const canJoin = ({ width }: NetImage) =>
          (isGpu || width === maps[start].width) && (end - start + 1) * width <= MAX_BATCH_STEPS;
        while (end < maps.length && canJoin(maps[end])) end++;
        (await classify(sequence, maps.slice(start, end))).forEach((steps, i) => logits[indices[start + i]] = steps);
      }
    }
    return logits;
  };
}

/** Returns each map's logits, column by column. The maps must be in ascending order of width. */
async function classify(sequence: Session, maps: NetImage[]): Promise<Float32Array[]> {
  const { width: steps, height: rows } = maps.at(-1)!;
  const channels = channelCount(maps[0]);
  const data = new Float32Array(maps.length * rows * steps * channels);
  for (const [i, map] of maps.entries()) {
    const rowLength = map.width * channels;
    for (let row = 0; row < rows; row++) {
      data.set(map.data.subarray(row * rowLength, (row + 1) * rowLength), (i * rows + row) * steps * channels);
    }
  }
  const lengths = { shape: [maps.length], data: Float32Array.from(maps, ({ width }) => width) };
  const [logits] = await sequence.run([{ shape: [maps.length, rows, steps, channels], data }, lengths]);
  const classes = logits.shape[2];
  return maps.map(({ width }, i) => logits.data.slice(i * steps * classes, (i * steps + width) * classes));
}

/** Builds the graph that maps `[crops, rows, steps, channels]` and each crop's length to `[crops, steps, classes]`. */
function sequenceGraph(tensors: Tensors): Graph {
  const graph = new Graph();
  const swap = (x: string, perm: number[]) => graph.node("Transpose", [x], { perm });
  const linear = (x: string, name: string) => {
    const [weight, bias] = ["weight", "bias"].map((part) => graph.constant(tensorNamed(tensors, `${name}.${part}`)));
    return graph.node("Add", [graph.node("MatMul", [x, swap(weight, [1, 0])]), bias]);
  };
  let x = swap(graph.node("ReduceMean", [graph.input()], { axes: [1], keepdims: 0 }), [1, 0, 2]);
  const lengths = graph.node("Cast", [graph.input()], { to: INT32 });
  for (const name of ["SequenceModeling.0", "SequenceModeling.1"]) {
    const [w, r, b] = [["weight_ih"], ["weight_hh"], ["bias_ih", "bias_hh"]].map((parts) =>
      graph.constant(bothDirections(tensors, `${name}.rnn`, parts))
    );
    const states = graph.node("LSTM", [x, w, r, b, lengths], { direction: "bidirectional", hidden_size: HIDDEN });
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
