import type { Size } from "../image/raster.ts";

/** `geo_score`: how well the prediction's own size keeps the ground truth's aspect ratio and area. */
export function compareGeometry(gt: Size, pred: Size) {
  const aspectGap = Math.abs(Math.log((gt.width / gt.height) / (pred.width / pred.height)));
  const areaGap = Math.abs(Math.log((pred.width * pred.height) / (gt.width * gt.height)));
  const score = 100 * (0.6 * Math.exp(-3 * aspectGap) + 0.4 * Math.exp(-3 * areaGap));
  return { gt, pred, aspectGap, areaGap, score };
}
