import { chain, type Layers, type Network } from "../layers.ts";
import type { Tensors } from "../networks.ts";
import { readFilter } from "./filters.ts";
import linear from "./lpips-linear.json" with { type: "json" };

const VGG16_BLOCKS = [[0, 2], [5, 7], [10, 12, 14], [17, 19, 21], [24, 26, 28]];

/** Builds LPIPS 0.1 on VGG16. For each input after the first, it outputs five maps of the distance from the first. */
export function lpipsNetwork(tensors: Tensors): Network {
  return <Map>(layers: Layers<Map>) => {
    const blocks = VGG16_BLOCKS.map((indices, k) => ({
      features: chain(indices.map((index) => layers.conv(readFilter(tensors, "features", index)))),
      distance: layers.distance(Float32Array.from(linear.layers[k])),
    }));
    return compareBlocks(layers, blocks);
  };
}

// This is a separate function so that the returned closure does not keep the checkpoint in memory.
function compareBlocks<Map>(layers: Layers<Map>, blocks: { features(x: Map): Map; distance(a: Map, b: Map): Map }[]) {
  return (inputs: Map[]) => {
    const distances = inputs.slice(1).map((): Map[] => []);
    blocks.reduce((maps, { features, distance }, k) => {
      const [first, ...others] = maps.map((x) => features(k === 0 ? x : layers.maxPool(x)));
      others.forEach((other, i) => distances[i].push(distance(first, other)));
      return [first, ...others];
    }, inputs);
    return distances.flat();
  };
}
