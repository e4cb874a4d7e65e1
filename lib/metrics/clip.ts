import { rint } from "../base/numbers.ts";
import { rectAt } from "../image/paint/canvas.ts";
import { resampleImage } from "../image/paint/resample.ts";
import { clamp, type Raster } from "../image/raster.ts";
import { resizeBicubic } from "../image/resize-bytes.ts";
import type { NetImage } from "../nets/networks.ts";
import { defineMetric, type Pair } from "./metric.ts";
import type { Figure } from "./picture/page.ts";
import { caption } from "./picture/prose.ts";
import { fixed, table } from "./picture/values.ts";
import { Viewport } from "./picture/viewport.ts";

export const CLIP = defineMetric({
  name: "clip",
  paperTitle: "CLIP",
  group: "PerceptualScore",
  needs: "clip",
  best: 1,
  unrounded: true,
  compare: (pair) => compareEmbeddings(pair, "plain", (side) => pair[side].original),
  figure: (result) => clipFigure(result, "The shorter side is scaled to 224 pixels, and the middle square is kept."),
});

const SIDE = 224;
const MEAN = [0.48145466, 0.4578275, 0.40821073];
const DEVIATION = [0.26862954, 0.26130258, 0.27577711];

/** Applies CLIP's resizing: the shorter side is scaled to 224 pixels, and the centre square is kept. */
export function clipCrop(image: Raster): Raster {
  const shorter = Math.min(image.width, image.height);
  const [width, height] = [image.width, image.height].map((side) => Math.trunc(SIDE * side / shorter));
  const centre = rectAt(rint((width - SIDE) / 2), rint((height - SIDE) / 2), SIDE, SIDE);
  return resizeBicubic(image, { width, height }, centre);
}

export function clipInput({ width, height, data }: Raster): NetImage {
  return { width, height, data: Float32Array.from(data, (byte, i) => (byte / 255 - MEAN[i % 3]) / DEVIATION[i % 3]) };
}

/** Scores the cosine similarity of the two sides' CLIP embeddings. `name` identifies `imageOf` in the cache key. */
export async function compareEmbeddings(pair: Pair, name: string, imageOf: (side: "gt" | "pred") => Raster) {
  const crops: Partial<Record<"gt" | "pred", Raster>> = {};
  const cropOf = (side: "gt" | "pred") => crops[side] ??= clipCrop(imageOf(side));
  const gt = await pair.gt.embed(name, () => clipInput(cropOf("gt")));
  const pred = await pair.pred.embed(name, () => clipInput(cropOf("pred")));
  const dot = (a: number[], b: number[]) => a.reduce((sum, value, i) => sum + value * b[i], 0);
  const product = dot(gt, pred);
  const lengths = [gt, pred].map((embedding) => Math.sqrt(dot(embedding, embedding)));
  // Digits after the sixth differ between processors.
  const score = Number(clamp(product / (lengths[0] * lengths[1]), 0, 1).toFixed(6));
  return { cropOf, product, lengths, score };
}

export function clipFigure(
  { cropOf, product, lengths }: Awaited<ReturnType<typeof compareEmbeddings>>,
  preprocessing: string,
): Figure {
  const viewport = new Viewport({ width: SIDE, height: SIDE });
  return {
    question: "How alike are the two images to CLIP (ViT-B/32)?",
    shows: "as the network sees it",
    comparedAt: `compared at ${SIDE} × ${SIDE}`,
    side: ({ key }) => [viewport.show(resampleImage(cropOf(key), viewport.size)), caption(preprocessing)],
    formula: ["e     = the image's embedding, 512 long", "score = e(gt) · e(pred) / (|e(gt)| |e(pred)|)"],
    values: table([["|e|", fixed(lengths[0]), fixed(lengths[1])]], [["e(gt) · e(pred)", fixed(product)]]),
    working: `${fixed(product, 2)} / (${fixed(lengths[0], 3)} × ${fixed(lengths[1], 3)})`,
  };
}
