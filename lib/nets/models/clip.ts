// CLIP's image encoder (Radford et al. 2021): a vision transformer with QuickGELU, using OpenAI's weight names.
import type { NetImage, Tensor, Tensors } from "../networks.ts";
import { Graph } from "../onnx/graph.ts";
import { release, type Session, type SessionOpener } from "../onnx/session.ts";

const HEAD_SIZE = 64;

/**
 * Opens the encoder, and frees `tensors`, which must each have a separate buffer. Each layer is a separate graph, so
 * that only one layer's weights are ever in memory twice.
 */
export async function openClip(
  tensors: Tensors,
  openSession: SessionOpener,
): Promise<(image: NetImage) => Promise<Float32Array>> {
  const taken: Tensor[] = [];
  const take = (name: string) => {
    const tensor = tensors.get(`visual.${name}`)!;
    tensors.delete(`visual.${name}`);
    taken.push(tensor);
    return tensor;
  };
  const stage = async (build: (layers: Layers, x: string) => string) => {
    const graph = new Graph();
    graph.output(build(makeLayers(graph, take), graph.input()));
    const session = await openSession(graph);
    for (const { data } of taken.splice(0)) release(data.buffer);
    return session;
  };

  const patches = take("conv1.weight");
  const positions = take("positional_embedding");
  const [[width, , side], [tokens]] = [patches.shape, positions.shape];
  take("class_embedding").data.forEach((value, i) => positions.data[i] += value);
  const body: Session[] = [
    await stage(({ graph, norm }, x) => {
      const weights = graph.constant({ shape: [width, 3 * side * side], data: patches.data });
      return norm("ln_pre", graph.node("Gemm", [x, weights, graph.constant(positions)], { transB: 1 }));
    }),
  ];
  for (let i = 0; tensors.has(`visual.transformer.resblocks.${i}.ln_1.weight`); i++) {
    body.push(await stage((layers, x) => block(layers, `transformer.resblocks.${i}`, x, tokens, width)));
  }
  const head = await stage(({ graph, norm }, x) =>
    graph.node("MatMul", [norm("ln_post", x), graph.constant(take("proj"))])
  );

  return async (image) => {
    let x = toPatches(image, side);
    for (const session of body) [x] = await session.run([x]);
    return (await head.run([{ shape: [1, width], data: x.data.slice(0, width) }]))[0].data;
  };
}

type Layers = ReturnType<typeof makeLayers>;

function makeLayers(graph: Graph, take: (name: string) => Tensor) {
  const parameters = (prefix: string) => ["weight", "bias"].map((part) => graph.constant(take(prefix + part)));
  return {
    graph,
    norm: (name: string, x: string) => graph.node("LayerNormalization", [x, ...parameters(`${name}.`)]),
    linear: (prefix: string, x: string) => graph.node("Gemm", [x, ...parameters(prefix)], { transB: 1 }),
    times: (x: string, factor: number) =>
      graph.node("Mul", [x, graph.constant({ shape: [1], data: Float32Array.of(factor) })]),
  };
}

function block(
  { graph, norm, linear, times }: Layers,
  name: string,
  input: string,
  tokens: number,
  width: number,
): string {
  const reshape = (x: string, ...shape: number[]) => graph.node("Reshape", [x, graph.integers(shape)]);
  const packed = linear(`${name}.attn.in_proj_`, norm(`${name}.ln_1`, input));
  const [queries, keys, values] = [[1, 0, 2], [1, 2, 0], [1, 0, 2]].map((perm, i) => {
    const projection = graph.node("Slice", [
      packed,
      ...[i * width, (i + 1) * width, 1].map((value) => graph.integers([value])),
    ]);
    return graph.node("Transpose", [reshape(projection, tokens, width / HEAD_SIZE, HEAD_SIZE)], { perm });
  });
  const attention = graph.node("Softmax", [times(graph.node("MatMul", [queries, keys]), HEAD_SIZE ** -0.5)]);
  const attended = graph.node("Transpose", [graph.node("MatMul", [attention, values])], { perm: [1, 0, 2] });
  const x = graph.node("Add", [input, linear(`${name}.attn.out_proj.`, reshape(attended, tokens, width))]);
  const wide = linear(`${name}.mlp.c_fc.`, norm(`${name}.ln_2`, x));
  const active = graph.node("Mul", [wide, graph.node("Sigmoid", [times(wide, 1.702)])]);
  return graph.node("Add", [x, linear(`${name}.mlp.c_proj.`, active)]);
}

/** Returns a row of zeros for the class token, followed by a row for each patch, channel by channel. */
function toPatches({ width, height, data: pixels }: NetImage, side: number): Tensor {
  const [across, area] = [width / side, side * side];
  const shape = [1 + across * height / side, 3 * area];
  const data = new Float32Array(shape[0] * shape[1]);
  for (let y = 0, from = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const at = (1 + Math.floor(y / side) * across + Math.floor(x / side)) * shape[1] + y % side * side + x % side;
      for (let c = 0; c < 3; c++) data[at + c * area] = pixels[from++];
    }
  }
  return { shape, data };
}
