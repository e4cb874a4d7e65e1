import { clamp, type RgbImage, unitRow } from "../image/raster.ts";
import type { NetImage } from "../nets/networks.ts";

const SHIFT = Float32Array.of(-0.030, -0.088, -0.188);
const SCALE = Float32Array.of(0.458, 0.448, 0.450);

/** LPIPS's input scaling. It is meant for [-1, 1], but the reference hands it [0, 1]. */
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

/** `lp`: LPIPS 0.1 (Zhang et al. 2018) from the distance maps of its five layers. Lower is better. */
export function sumLayers(maps: NetImage[]) {
  const layers = maps.map(({ data }) => {
    let sum = 0;
    for (let i = 0; i < data.length; i++) sum += data[i];
    return sum / data.length;
  });
  return { maps, layers, score: clamp(layers.reduce((sum, layer) => sum + layer), 0, 1) };
}
