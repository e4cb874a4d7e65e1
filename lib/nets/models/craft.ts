import { chain, type Filter, type Layers, type Network } from "../layers.ts";
import type { Multiply } from "../cpu/multiply.ts";
import type { Tensors } from "../networks.ts";
import { composeFilters, readFilter, splitFilter } from "./filters.ts";

/** One level of the U-Net: the layers down to its skip connection, and those that merge in the level below. */
interface Level<Map> {
  down(x: Map): Map;
  fromBelow(x: Map): Map;
  fromSkip(x: Map): Map;
  up(x: Map): Map;
}

/**
 * Builds CRAFT (Baek et al. 2019) as EasyOCR runs it, with two exact rearrangements that save work:
 * - The 1x1 convolution of a concatenation is split in two, and the lower level's half runs before the upsampling.
 * - The three convolutions at the bottom have no ReLU between them, so they are composed into one.
 */
export async function craftNetwork(tensors: Tensors, multiply: Multiply): Promise<Network> {
  const base = (slice: number, index: number) => readFilter(tensors, `basenet.slice${slice}`, index);
  const merge = (level: number, below: number) => splitFilter(readFilter(tensors, `upconv${level}.conv`, 0), below);
  const [fromBottom, fromDeepest] = merge(1, 1024);
  const widen = await composeFilters(base(5, 2), fromBottom, multiply);
  const bottom = await composeFilters({ ...base(5, 1), dilation: 6 }, widen, multiply);

  return <Map>(layers: Layers<Map>) => {
    const { conv, maxPool: pool } = layers;
    const level = (number: number, [below, skip]: Filter[], down: ((x: Map) => Map)[]): Level<Map> => ({
      down: chain(down),
      fromBelow: chain(number === 1 ? [layers.maxAround, conv(below)] : [conv(below), layers.double]),
      fromSkip: conv(skip),
      up: conv(readFilter(tensors, `upconv${number}.conv`, 3)),
    });
    const vgg = (slice: number, index: number, relu = true) => conv({ ...base(slice, index), relu });
    const head = [0, 2, 4, 6, 8].map((index) => conv({ ...readFilter(tensors, "conv_cls", index), relu: index < 8 }));
    return uNet(layers, chain(head), [
      level(4, merge(4, 64), [vgg(1, 0), vgg(1, 3), pool, vgg(1, 7), vgg(1, 10)]),
      level(3, merge(3, 128), [pool, vgg(2, 14), vgg(2, 17)]),
      level(2, merge(2, 256), [vgg(3, 20), pool, vgg(3, 24), vgg(3, 27)]),
      level(1, [bottom, fromDeepest], [vgg(4, 30), pool, vgg(4, 34), vgg(4, 37, false)]),
    ]);
  };
}

function uNet<Map>(layers: Layers<Map>, head: (x: Map) => Map, levels: Level<Map>[]) {
  const descend = (x: Map, depth: number): Map => {
    if (depth === levels.length) return x;
    const { down, fromSkip, fromBelow, up } = levels[depth];
    const skip = down(x);
    return up(layers.addRelu(fromSkip(skip), fromBelow(descend(skip, depth + 1))));
  };
  return ([image]: Map[]) => [head(descend(image, 0))];
}
