import { type Size, sizeName } from "../image/raster.ts";
import { DETECTOR_SIDE } from "../ocr/detect.ts";
import { SSIM_WINDOW } from "./ssim.ts";
import type { Metric } from "./table.ts";

export const MAX_NETWORK_PIXELS = 4096 * 4096;
/** VGG16 halves the image four times. */
const LPIPS_SIDE = 16;

/** Why a metric cannot score a ground truth of this size, if it cannot. */
export function sizeRefusal({ name, needs }: Metric, size: Size): string | undefined {
  const { width, height } = size;
  const refuse = (need: string) => `${name} needs ${need}, but the ground truth is ${sizeName(size)}`;
  if (needs && width * height > MAX_NETWORK_PIXELS) return refuse(`at most ${MAX_NETWORK_PIXELS} pixels (4096x4096)`);
  const minSide = needs === "ocr"
    ? Math.ceil(Math.max(width, height) / DETECTOR_SIDE)
    : (needs === "lpips" ? LPIPS_SIDE : name === "ssim" ? SSIM_WINDOW : 1);
  return Math.min(width, height) < minSide ? refuse(`at least ${minSide} pixels a side`) : undefined;
}
