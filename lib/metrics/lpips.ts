import { Canvas } from "../image/paint/canvas.ts";
import { type Plane, resamplePlane } from "../image/paint/resample.ts";
import { clamp, type RgbImage, unitRow } from "../image/raster.ts";
import type { NetImage } from "../nets/networks.ts";
import { defineMetric } from "./metric.ts";
import { HEAT_COLOURS, heatLevel, heatSide } from "./picture/charts.ts";
import type { Figure } from "./picture/page.ts";
import { section } from "./picture/prose.ts";
import type { Scene } from "./picture/scene.ts";
import { type Block, COLOUR, COLUMN, FONT } from "./picture/theme.ts";
import { type Entry, fixed, table } from "./picture/values.ts";

export const LPIPS = defineMetric({
  name: "lp",
  paperTitle: "LPIPS",
  group: "PerceptualScore",
  alias: "lpips",
  needs: "lpips",
  better: "lower",
  worst: 1,
  best: 0,
  // VGG16 halves the image four times.
  minSide: 16,
  compare: async ({ distanceMaps }) => sumLayers(await distanceMaps()),
  figure: lpipsFigure,
});

const SHIFT = Float32Array.of(-0.030, -0.088, -0.188);
const SCALE = Float32Array.of(0.458, 0.448, 0.450);

/** Applies LPIPS's input scaling. It is designed for values in [-1, 1], but the reference passes [0, 1]. */
export function lpipsInput(image: RgbImage): NetImage {
  const { width, height } = image;
  const data = new Float32Array(width * height * 3);
  const scratch = new Float64Array(width * 3);
  for (let y = 0, to = 0; y < height; y++) {
    const row = unitRow(image, y, scratch);
    for (let i = 0; i < row.length; i += 3) {
      for (let c = 0; c < 3; c++) data[to++] = Math.fround(Math.fround(row[i + c]) - SHIFT[c]) / SCALE[c];
    }
  }
  return { width, height, data };
}

/** `lp`: computes LPIPS 0.1 (Zhang et al. 2018) from the distance maps of its five layers. Lower is better. */
function sumLayers(maps: NetImage[]) {
  const layers = maps.map(({ data }) => {
    let sum = 0;
    for (let i = 0; i < data.length; i++) sum += data[i];
    return sum / data.length;
  });
  return { maps, layers, score: clamp(layers.reduce((sum, layer) => sum + layer), 0, 1) };
}

const LAYERS = ["relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_3"];
/** The distance that gets the hottest colour in a single layer's map. */
const LAYER_RANGE = 0.25;

function lpipsFigure({ maps, layers }: ReturnType<typeof sumLayers>, scene: Scene): Figure {
  const { size } = scene.viewport;
  const { width, height } = scene.details.gt;
  const scaled = maps.map((map, k) =>
    resamplePlane(map, size, { extent: { width: width / 2 ** k, height: height / 2 ** k } })
  );
  const heat = { ...size, data: new Float32Array(size.width * size.height) };
  for (const { data } of scaled) for (let i = 0; i < data.length; i++) heat.data[i] += data[i];
  return {
    question: "How different do the two images look to a VGG16 network (LPIPS)?",
    shows: "and where the two differ",
    side: heatSide(heat, scene, "Distance, summed over the layers", ["0, the same", "0.5", "1 or more"]),
    formula: [
      "d     = Σ weight × (gt − pred)², over a",
      "        layer's normalised channels",
      "score = Σ mean d, over the five layers",
    ],
    values: table([], layers.map((layer, k): Entry => [`mean d at ${LAYERS[k]}`, fixed(layer, 5)])),
    working: "their sum, clipped to [0, 1]",
    chart: section("Layer by layer", layerMaps(scaled), `coloured from 0 to ${LAYER_RANGE}`),
  };
}

function layerMaps(planes: Plane[]): Block {
  const gap = 10;
  const width = (COLUMN + gap) / planes.length - gap;
  const size = { width, height: clamp(Math.round(width * planes[0].height / planes[0].width), 24, 160) };
  return {
    height: size.height + 20,
    draw(canvas, left, top) {
      planes.forEach((plane, k) => {
        const { data } = resamplePlane(plane, size);
        const small = new Canvas(size).map((_, i) => HEAT_COLOURS[heatLevel(data[i] / LAYER_RANGE)]);
        const x = left + k * (width + gap);
        canvas.paste(small, small.bounds, [x, top]);
        FONT.small.draw(canvas, LAYERS[k], [x + width / 2, top + size.height + 13], COLOUR.muted, "centre");
      });
    },
  };
}
