// The layers for a tile that is larger than the image in it. Each layer that reads a pixel's neighbours first hides
// what lies outside the image, so that the image's border behaves as the edge of a tensor would.
import type { Layers } from "../layers.ts";
import type { Graph } from "../onnx/graph.ts";
import { graphLayers } from "../onnx/layers.ts";
import { lazy } from "../../base/lazy.ts";
import type { Axis, Geometry } from "./tiles.ts";

/** A map of one channel that tells which pixels of a feature map belong to the image. */
interface Mask {
  /** 0 inside the image, and 1 outside it. */
  outside: string;
  inside(): string;
  /** The masks of the pooled maps, by the pool's width. All maps of one size share them. */
  pooled: Map<number, Mask>;
  /** The mask that this one was pooled from. */
  larger?: Mask;
}

export interface MaskedMap extends Geometry {
  value: string;
  mask: Mask;
}

const INPUT_AXIS: Axis = { stride: 1, alignment: 1, reach: 0, length: (input) => input };
const BELOW_ANY_VALUE = -1e30;

/** Wraps the network's inputs. `outside` is 1 for each pixel of the tile that is outside the image, and otherwise 0. */
export function maskInputs(graph: Graph, values: string[], outside: string): MaskedMap[] {
  const mask = makeMask(graph, outside);
  return values.map((value) => ({ value, mask, x: INPUT_AXIS, y: INPUT_AXIS }));
}

function makeMask(graph: Graph, outside: string, larger?: Mask): Mask {
  return { outside, inside: lazy(() => graph.node("Sub", [graph.floats([1]), outside])), pooled: new Map(), larger };
}

export function maskedLayers(graph: Graph): Layers<MaskedMap> {
  const plain = graphLayers(graph);
  const zeroOutside = ({ value, mask }: MaskedMap) => graph.node("Mul", [value, mask.inside()]);
  return {
    conv(filter) {
      const apply = plain.conv(filter);
      const { kernel, dilation } = filter;
      return (map) => {
        if (kernel === 1) return { ...map, value: apply(map.value) };
        if (kernel % 2 === 1) return { ...widen(map, dilation * (kernel - 1) / 2), value: apply(zeroOutside(map)) };
        // An even kernel is not padded, so the pixels that are kept read nothing outside the image.
        const lost = dilation * (kernel - 1);
        const shorten = (axis: Axis): Axis => ({ ...axis, length: (input) => axis.length(input) - lost });
        const { x, y } = widen(map, lost);
        const outside = graph.node("MaxPool", [map.mask.outside], { kernel_shape: [lost + 1, lost + 1] });
        return { value: apply(map.value), mask: makeMask(graph, outside), x: shorten(x), y: shorten(y) };
      };
    },
    distance(weights) {
      const apply = plain.distance(weights);
      return (a, b) => ({ ...join(a, b), value: apply(a.value, b.value) });
    },
    maxPool({ value, mask, x, y }, width = 2) {
      // A block that is partly outside the image is outside it, just as an incomplete block is dropped.
      if (!mask.pooled.has(width)) mask.pooled.set(width, makeMask(graph, plain.maxPool(mask.outside, width), mask));
      return { value: plain.maxPool(value, width), mask: mask.pooled.get(width)!, x: pool(x, width), y: pool(y, 2) };
    },
    maxAround(map) {
      const floor = graph.node("Mul", [map.mask.outside, graph.floats([BELOW_ANY_VALUE])]);
      return { ...widen(map, 1), value: plain.maxAround(graph.node("Add", [map.value, floor])) };
    },
    double(map) {
      // At the border, dividing by the weight of the pixels that are inside equals repeating the last pixel.
      const mask = map.mask.larger!;
      const weight = graph.node("Add", [plain.double(map.mask.inside()), mask.outside]);
      const value = graph.node("Div", [plain.double(zeroOutside(map)), weight]);
      const { x, y } = widen(map, 1);
      return { value, mask, x: double(x), y: double(y) };
    },
    addRelu: (a, b) => ({ ...join(a, b), value: plain.addRelu(a.value, b.value) }),
  };
}

/** Returns the map with the geometry of a layer that reads `pixels` neighbours on each side. */
function widen(map: MaskedMap, pixels: number): MaskedMap {
  const wider = (axis: Axis) => ({ ...axis, reach: axis.reach + pixels * axis.stride });
  return { ...map, x: wider(map.x), y: wider(map.y) };
}

/** Returns the first map with the geometry of a layer that reads both. They are of equal size. */
function join(a: MaskedMap, b: MaskedMap): MaskedMap {
  const both = (first: Axis, second: Axis) => ({
    ...first,
    alignment: Math.max(first.alignment, second.alignment),
    reach: Math.max(first.reach, second.reach),
  });
  return { ...a, x: both(a.x, b.x), y: both(a.y, b.y) };
}

function pool({ stride, alignment, reach, length }: Axis, factor: number): Axis {
  return {
    stride: stride * factor,
    alignment: Math.max(alignment, stride * factor),
    reach,
    length: (input) => Math.floor(length(input) / factor),
  };
}

function double(axis: Axis): Axis {
  return { ...axis, stride: axis.stride / 2, length: (input) => 2 * axis.length(input) };
}
