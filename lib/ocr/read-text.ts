import { cropQuad, cropRect } from "../image/crop.ts";
import { cornersOf, type Point, type Raster, type Rect, toGrey } from "../image/raster.ts";
import type { Networks } from "../nets/networks.ts";
import { detectBoxes } from "./detect.ts";
import { formLines } from "./lines.ts";
import { recognise } from "./recognise.ts";

/** Reads text like EasyOCR 1.7.2's English `readtext`, with default settings, in float32. Tilted lines come last. */
export async function readText(image: Raster, networks: Networks): Promise<Word[]> {
  const { level, tilted } = formLines(await detectBoxes(image, networks));
  // EasyOCR assumes that an array is BGR, but the reference passes it RGB.
  const grey = toGrey(image, "bgr");
  const inside = level.map((line) => clipToImage(image, line)).filter((line) =>
    line.left < line.right && line.top < line.bottom
  );
  const regions = [
    ...inside.map((line) => ({ corners: cornersOf(line), crop: cropRect(grey, line) })),
    ...tilted.map((corners) => ({ corners, crop: cropQuad(grey, corners) })),
  ].filter(({ crop }) => crop.data.length > 0);
  const readings = await recognise(regions.map(({ crop }) => crop), networks);
  return regions.map(({ corners }, i) => [corners, readings[i].text, readings[i].confidence]);
}

function clipToImage({ width, height }: Raster, { left, top, right, bottom }: Rect): Rect {
  return {
    left: Math.max(left, 0),
    top: Math.max(top, 0),
    right: Math.min(right, width),
    bottom: Math.min(bottom, height),
  };
}

/** An OCR result as `ocr.json` stores it: four corners, the text inside them, and the confidence. */
export type Word = [corners: Point[], text: string, confidence: number];
