import { cannyEdges } from "../image/canny.ts";
import { type Component, connectedComponents } from "../image/components.ts";
import { boundsOf, cornersOf, type Raster, type Rect, type Size, toGrey } from "../image/raster.ts";

/** Where an image has content: its thickened edges, less whatever touches the border. */
export interface Layout extends Size {
  /** Together, their runs are the content mask. */
  components: Component[];
  /** Of the whole mask; null if it is empty. */
  bounds: Rect | null;
  /** Top, right, bottom, left. As in the reference, right and bottom count the last pixel of content too. */
  margins: number[];
  /** The components of more than 10 pixels. */
  elements: Component[];
}

/** The raw difference when either image has no content. */
const NO_CONTENT = 5;

export function layoutOf(image: Raster): Layout {
  const { width, height } = image;
  const components = connectedComponents(dilate(cannyEdges(toGrey(image), 100, 200), image), 8)
    .filter(({ left, top, right, bottom }) => left > 0 && top > 0 && right < width && bottom < height);
  const bounds = components.length > 0 ? boundsOf(components.flatMap(cornersOf)) : null;
  const margins = bounds
    ? [bounds.top, width - bounds.right + 1, height - bounds.bottom + 1, bounds.left]
    : [0, 0, 0, 0];
  return { width, height, components, bounds, margins, elements: components.filter(({ area }) => area > 10) };
}

/** `MarginAsymmetry`: how unevenly the four margins moved. Margins that all moved alike score 100. */
export function compareMargins(gt: Layout, pred: Layout) {
  const differences = gt.margins.map((margin, side) => Math.abs(margin - pred.margins[side]));
  const mean = differences.reduce((sum, difference) => sum + difference) / 4;
  const deviation = Math.sqrt(differences.reduce((sum, difference) => sum + (difference - mean) ** 2, 0) / 4);
  const raw = mean < 1e-6 ? 0 : deviation / mean;
  return { gt, pred, differences, mean, deviation, raw, score: 100 * Math.exp(-raw / 0.5) };
}

/** `ContentAspectDiff`: how far apart the aspect ratios of the content's bounds are. */
export function compareContentAspect(gt: Layout, pred: Layout) {
  const aspects = [gt, pred].map(({ bounds: b }) => b && (b.right - b.left) / (b.bottom - b.top));
  const raw = aspects[0] && aspects[1] ? Math.abs(Math.log(aspects[0] / aspects[1])) : NO_CONTENT;
  return { gt, pred, aspects, raw, score: 100 * Math.exp(-raw / 0.05) };
}

/** `AreaRatioDiff`: the reference compares mean over total element area, which is one over the number of elements. */
export function compareAreaRatio(gt: Layout, pred: Layout) {
  const [a, b] = [gt.elements.length, pred.elements.length];
  const raw = a > 0 && b > 0 ? Math.abs(1 / a - 1 / b) : NO_CONTENT;
  return { gt, pred, raw, score: 100 * Math.exp(-raw / 0.05) };
}

/** A mask of the 3x3 squares around some pixels. */
function dilate(pixels: number[], { width, height }: Size): Raster {
  const data = new Uint8Array(width * height);
  for (const pixel of pixels) {
    const x = pixel % width;
    const before = x > 0 ? 1 : 0, after = x < width - 1 ? 1 : 0;
    for (let at = pixel < width ? pixel : pixel - width; at <= pixel + width && at < data.length; at += width) {
      data[at - before] = data[at] = data[at + after] = 1;
    }
  }
  return { width, height, data };
}
