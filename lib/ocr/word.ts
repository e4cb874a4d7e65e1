import type { Point } from "../image/raster.ts";

/** Four corners, the text inside them and its confidence, as `ocr.json` holds them. */
export type Word = [corners: Point[], text: string, confidence: number];
