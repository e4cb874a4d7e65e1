import { clamp } from "../../../image/raster.ts";
import type { Comparisons } from "../../../metrics/comparisons.ts";
import { SSIM_WINDOW } from "../../../metrics/ssim.ts";
import { type Block, stack } from "../page/block.ts";
import { colourBar, histogram } from "../page/charts.ts";
import type { Figure } from "../page/page.ts";
import { section } from "../page/prose.ts";
import { COLOUR, COLUMN, FONT } from "../page/theme.ts";
import { dimensions, type Entry, fixed, table } from "../page/values.ts";
import { Canvas } from "../paint/canvas.ts";
import { along, mix } from "../paint/colour.ts";
import { type Plane, resamplePlane } from "../paint/resample.ts";
import type { Scene } from "../scene.ts";

/** From no difference to the most, ever lighter. */
const HEAT = [0x1b2335, 0x7434c9, 0xd6336c, 0xfb8b24, 0xfdf08a];
/** Few enough that a smooth map makes a small file, and enough that it still looks smooth. */
const HEAT_LEVELS = 64;
const HEAT_COLOURS = Int32Array.from({ length: HEAT_LEVELS + 1 }, (_, level) => along(HEAT, level / HEAT_LEVELS));

/** Up to this height there is room for the plain image above its map. */
const SHORT_VIEW = 360;
const SSIM_TICKS = ["1, the same", "0.5", "0 or less"];
const SSIM_BINS = 33;
const LAYERS = ["relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_3"];
/** The distance that is hottest in the map of one layer. */
const LAYER_RANGE = 0.25;

export function ssimFigure({ map, mean }: Comparisons["ssim"], scene: Scene): Figure {
  if (!map) throw new TypeError("the picture of ssim needs its map");
  const heat = resamplePlane(map, scene.viewport.size, { extent: scene.details.gt, inset: (SSIM_WINDOW - 1) / 2 });
  for (let i = 0; i < heat.data.length; i++) heat.data[i] = 1 - heat.data[i];
  return {
    question: "Do small windows of the two images have the same brightness, contrast and structure?",
    shows: "and where the two differ",
    side: heatSide(heat, scene, "SSIM of each window", SSIM_TICKS),
    formula: [
      "    (2 μx μy + C1) (2 σxy + C2)",
      "s = ─────────────────────────────────",
      "    (μx² + μy² + C1) (σx² + σy² + C2)",
      "score = mean s, over windows and channels",
    ],
    values: table([], [
      ["window", dimensions({ width: SSIM_WINDOW, height: SSIM_WINDOW })],
      ["windows", dimensions(map)],
      ["C1, C2", "0.0001,  0.0009"],
      ["mean s", fixed(mean, 5)],
    ]),
    working: "clipped to [0, 1] and rounded",
    chart: section(
      "Share of windows by SSIM",
      histogram(sharesByLoss(map), { stops: HEAT, ticks: SSIM_TICKS }, (at) => along(HEAT, at * 0.9)),
    ),
  };
}

export function lpipsFigure({ maps, layers }: Comparisons["lp"], scene: Scene): Figure {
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

/** The pair has one map, which is laid over each image in turn to show what each has where they differ. */
function heatSide(heat: Plane, scene: Scene, title: string, ticks: string[]): Figure["side"] {
  const { viewport } = scene;
  return ({ key }) => {
    const view = scene[key].dimmed().map((pixel, i) => {
      const level = levelOf(heat.data[i]);
      return mix(pixel, HEAT_COLOURS[level], Math.min(0.92, 0.3 + 4 * level / HEAT_LEVELS));
    });
    return [
      ...viewport.height <= SHORT_VIEW ? [viewport.show(scene[key].colour())] : [],
      section(title, stack([viewport.show(view), colourBar({ stops: HEAT, ticks })], 8)),
    ];
  };
}

/** The histogram of 1 - SSIM. */
function sharesByLoss({ data }: Plane): number[] {
  const counts = new Uint32Array(SSIM_BINS);
  for (let i = 0; i < data.length; i++) counts[clamp(((1 - data[i]) * SSIM_BINS) | 0, 0, SSIM_BINS - 1)]++;
  return Array.from(counts, (count) => count / data.length);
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
        const small = new Canvas(size).map((_, i) => HEAT_COLOURS[levelOf(data[i] / LAYER_RANGE)]);
        const x = left + k * (width + gap);
        canvas.paste(small, small.bounds, [x, top]);
        FONT.small.draw(canvas, LAYERS[k], [x + width / 2, top + size.height + 13], COLOUR.muted, "centre");
      });
    },
  };
}

function levelOf(heat: number): number {
  return (clamp(heat, 0, 1) * HEAT_LEVELS + 0.5) | 0;
}
