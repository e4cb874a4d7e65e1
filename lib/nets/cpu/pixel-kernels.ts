import { type Body, int, type Value, vec, VECTOR_BYTES } from "../../base/wasm.ts";

// Each kernel processes `count` pixels of `bytes` bytes each. `sources` is a table of the addresses to read, grouped by
// output pixel, and `targets` is a table of the addresses to write.

function addressAt(table: Value, index: Value, perItem = 1, item = 0): Value {
  return int.load(int.add(table, int.mul(index, int.of(perItem * 4))), item * 4);
}

/** Returns a kernel that combines `taps` pixels channel by channel. */
function channelwise(taps: number, combine: (...vectors: Value[]) => Value) {
  return (body: Body, sources: Value, targets: Value, count: Value, bytes: Value) =>
    body.loop(count, 1, (i) => {
      const from = Array.from({ length: taps }, (_, tap) => addressAt(sources, i, taps, tap));
      body.mapVectors(bytes, from, [addressAt(targets, i)], (vectors) => [combine(...vectors)]);
    });
}

/** Sums `term` over all channels, and returns the sum in every lane. */
function sumChannels(body: Body, bytes: Value, addresses: Value[], term: (...vectors: Value[]) => Value): Value {
  const sum = body.vec(vec.of(0));
  body.loop(bytes, VECTOR_BYTES, (offset) => {
    body.assign(sum, vec.add(sum, term(...addresses.map((address) => body.vec(vec.load(int.add(address, offset)))))));
  });
  const pairs = body.vec(vec.add(sum, vec.shuffle(sum, [2, 3, 0, 1])));
  return vec.add(pairs, vec.shuffle(pairs, [1, 0, 3, 2]));
}

export const PIXEL_KERNELS = {
  maxOf4: channelwise(4, vec.max),
  maxOf9: channelwise(9, vec.max),
  addRelu: channelwise(2, (a, b) => vec.max(vec.add(a, b), vec.of(0))),
  /** Bilinear 2x upsampling, from the nearest pixel, its two neighbours and the diagonal pixel. */
  interpolate: channelwise(
    4,
    (near, beside, below, far) =>
      vec.add(
        vec.mul(near, vec.of(9 / 16)),
        vec.mul(vec.add(beside, below), vec.of(3 / 16)),
        vec.mul(far, vec.of(1 / 16)),
      ),
  ),

  /** Copies pixels into consecutive memory at `out`. */
  gather(body: Body, sources: Value, count: Value, bytes: Value, out: Value) {
    body.loop(
      count,
      1,
      (i) => body.mapVectors(bytes, [addressAt(sources, i)], [int.add(out, int.mul(i, bytes))], (x) => x),
    );
  },

  /** Copies each row of `products` to `offset` in its pixel, adding `bias` and clamping below at `floor`. */
  scatter(
    body: Body,
    products: Value,
    targets: Value,
    count: Value,
    bytes: Value,
    offset: Value,
    bias: Value,
    floor: Value,
  ) {
    const least = body.vec(vec.load(floor));
    body.loop(count, 1, (i) => {
      const sources = [int.add(products, int.mul(i, bytes)), int.add(bias, offset)];
      const target = int.add(addressAt(targets, i), offset);
      body.mapVectors(bytes, sources, [target], (terms) => [vec.max(vec.add(...terms), least)]);
    });
  },

  /** Computes LPIPS's distance between two pixels. */
  distance(body: Body, sources: Value, targets: Value, count: Value, bytes: Value, weights: Value) {
    body.loop(count, 1, (i) => {
      const pixels = [0, 1].map((tap) => body.int(addressAt(sources, i, 2, tap)));
      const scales = pixels.map((pixel) => {
        const norm = vec.sqrt(sumChannels(body, bytes, [pixel], (x) => vec.mul(x, x)));
        return body.vec(vec.div(vec.of(1), vec.add(norm, vec.of(1e-10))));
      });
      const distance = sumChannels(body, bytes, [...pixels, weights], (a, b, weight) => {
        const gap = body.vec(vec.sub(vec.mul(a, scales[0]), vec.mul(b, scales[1])));
        return vec.mul(gap, gap, weight);
      });
      body.store(addressAt(targets, i), distance);
    });
  },
};
