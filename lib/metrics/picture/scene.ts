import { lazy } from "../../base/lazy.ts";
import { mix } from "../../image/paint/canvas.ts";
import { resampleImage } from "../../image/paint/resample.ts";
import type { Raster } from "../../image/raster.ts";
import type { Compared, Profile } from "../metric.ts";
import { Viewport } from "./viewport.ts";

/** The colours that black and white map to in a dimmed image. */
const DIMMED = { black: 0x0b1120, white: 0x3f4c61 };

export type Scene = ReturnType<typeof createScene>;

/** Prepares what all the pictures of a pair share. Backdrops are cached, so copy one before drawing on it. */
export function createScene(details: Details) {
  const viewport = new Viewport(details.gt);
  const gt = lazyBackdrops(() => details.gt, viewport);
  const pred = lazyBackdrops(() => details.pred, viewport);
  return { details, viewport, gt, pred };
}

function lazyBackdrops(image: () => Raster, { size }: Viewport) {
  const colour = lazy(() => resampleImage(image(), size));
  const luma = (rgb: number) => (77 * (rgb >> 16) + 150 * (rgb >> 8 & 255) + 29 * (rgb & 255)) >> 8;
  const grey = lazy(() => colour().map((rgb) => luma(rgb) * 0x010101));
  const dimmed = lazy(() => grey().map((c) => mix(DIMMED.black, DIMMED.white, (c & 255) / 255)));
  return { colour, grey, dimmed };
}

/** The images and intermediate values from which a pair's pictures are drawn. */
export interface Details {
  profile: Profile;
  gt: Raster;
  /** The prediction, resized to the ground truth's size as the metrics saw it. */
  pred: Raster;
  comparisons: Partial<Record<string, Compared>>;
}
