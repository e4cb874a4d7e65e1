import { type Canvas, type Colour, gradientAt, mix, rectAt } from "../../image/paint/canvas.ts";
import { clamp, type Point, type Rect } from "../../image/raster.ts";
import type { Plane } from "../../image/paint/resample.ts";
import type { Figure } from "./page.ts";
import { section } from "./prose.ts";
import type { Scene } from "./scene.ts";
import { type Block, COLOUR, COLUMN, FONT, SIDES, stack } from "./theme.ts";
import { drawPill, PILL_HEIGHT, pillWidth } from "./viewport.ts";

/** A colour gradient with evenly spaced labels. */
export interface Axis {
  stops: readonly Colour[];
  ticks: string[];
}

/** A named position along an axis, from 0 to 1. */
export interface Marker {
  name: string;
  at: number;
}

/** A height from 0 to 1, and its label. */
type Gridline = [height: number, label: string];

/** The space to the left of a plot, for the labels of its gridlines. */
const GUTTER = 44;
const PLOT_WIDTH = COLUMN - GUTTER;
const PLOT_HEIGHT = 128;
const PILL_ROW = PILL_HEIGHT + 4;

/** Draws an axis on its own, as the legend of a heat map. */
export function colourBar({ stops, ticks }: Axis, indent = 0): Block {
  const width = COLUMN - indent;
  return {
    height: 27,
    draw(canvas, left, top) {
      const bar = rectAt(left + indent, top, width, 9);
      for (let x = 0; x < width; x++) canvas.fill(rectAt(bar.left + x, top, 1, 9), gradientAt(stops, x / (width - 1)));
      canvas.outline(bar, COLOUR.line);
      ticks.forEach((tick, i) => {
        let align: "left" | "centre" | "right" = i === 0 ? "left" : "centre";
        if (i === ticks.length - 1) align = "right";
        FONT.small.draw(canvas, tick, [bar.left + width * i / (ticks.length - 1), top + 21], COLOUR.muted, align);
      });
    },
  };
}

/** Plots each bin's share of pixels, on a square-root scale so that the background does not flatten the other bins. */
export function histogram(shares: number[], axis: Axis, colourAt: (at: number) => Colour, markers: Marker[] = []) {
  const grid = [0.01, 0.1, 0.5, 1].map((share): Gridline => [Math.sqrt(share), `${share * 100}%`]);
  const chart = plot(grid, markers.length > 0 ? PILL_ROW : 6, (canvas, area) => {
    drawMarkers(canvas, area, markers);
    drawBars(canvas, area, shares.map(Math.sqrt), colourAt);
  });
  return stack([chart, colourBar(axis, GUTTER)], 3);
}

/** Plots two cumulative histograms. The area between the curves is their earth mover's distance. */
export function cumulativeCurves(histograms: number[][], axis: Axis): Block {
  const chart = plot([[0.5, "50%"], [1, "100%"]], 6, (canvas, { left, bottom }) => {
    const curves = histograms.map((shares) => {
      let sum = 0;
      const steps = shares.flatMap((share, bin): Point[] => {
        const y = bottom - Math.round((sum += share) * PLOT_HEIGHT);
        return [bin, bin + 1].map((edge) => [left + Math.round(PLOT_WIDTH * edge / shares.length), y]);
      });
      return [[left, bottom] as Point, ...steps];
    });
    canvas.fillShape([[...curves[0], ...curves[1].toReversed()]], COLOUR.difference, 0.25);
    // The first curve is thicker, so that it still shows where the two coincide.
    curves.forEach((curve, i) => canvas.stroke(curve, SIDES[i].colour, i === 0 ? 4 : 2));
  });
  return stack([chart, colourBar(axis, GUTTER)], 3);
}

/** Plots a bar for each value, on a scale from 0 to `top`, and a line at their mean. */
export function barChart(values: number[], mean: number | null, top: number, colour: Colour): Block {
  return plot([[0.5, `${top / 2}`], [1, `${top}`]], 6, (canvas, area) => {
    const narrowed = { ...area, right: Math.min(area.right, area.left + values.length * 44) };
    drawBars(canvas, narrowed, values.map((value) => value / top), () => mix(COLOUR.card, colour, 0.8));
    if (mean !== null) {
      canvas.fill(rectAt(area.left, area.bottom - mean / top * PLOT_HEIGHT - 1, PLOT_WIDTH, 2), COLOUR.ink);
    }
  });
}

function plot(grid: Gridline[], headroom: number, drawData: (canvas: Canvas, area: Rect) => void): Block {
  return {
    height: headroom + PLOT_HEIGHT + 1,
    draw(canvas, left, top) {
      const area = rectAt(left + GUTTER, top + headroom, PLOT_WIDTH, PLOT_HEIGHT);
      for (const [height, label] of grid) {
        const y = area.bottom - height * PLOT_HEIGHT;
        canvas.fill(rectAt(area.left, y, PLOT_WIDTH, 1), COLOUR.line);
        FONT.small.draw(canvas, label, [area.left - 7, y], COLOUR.muted, "right");
      }
      canvas.fill(rectAt(area.left, area.bottom, PLOT_WIDTH, 1), COLOUR.faint);
      drawData(canvas, area);
    },
  };
}

function drawBars(canvas: Canvas, area: Rect, heights: number[], colourAt: (at: number) => Colour): void {
  const pitch = (area.right - area.left) / heights.length;
  const gap = Math.min(Math.floor(pitch / 5), 6);
  heights.forEach((height, i) => {
    if (height === 0) return;
    const top = area.bottom - Math.max(1, height * PLOT_HEIGHT);
    const left = area.left + i * pitch;
    canvas.fill({ ...area, left, top, right: left + Math.max(1, pitch - gap) }, colourAt((i + 0.5) / heights.length));
  });
}

/** Draws a vertical line and a label for each marker. Labels are shifted sideways so that they never overlap. */
function drawMarkers(canvas: Canvas, area: Rect, markers: Marker[]): void {
  const inOrder = markers.toSorted((a, b) => a.at - b.at);
  const widths = inOrder.map(({ name }) => pillWidth(name));
  let nextLeft = area.left;
  let remainingWidth = widths.reduce((sum, width) => sum + width + 3, -3);
  inOrder.forEach(({ name, at }, i) => {
    const x = clamp(area.left + at * PLOT_WIDTH, area.left + 1, area.right - 1);
    const left = clamp(x - widths[i] / 2, nextLeft, area.right - remainingWidth);
    canvas.fill(rectAt(x - 1, area.top - 6, 2, PLOT_HEIGHT + 6), COLOUR.ink);
    drawPill(canvas, name, rectAt(left, area.top - PILL_ROW, widths[i], PILL_HEIGHT), COLOUR.ink);
    nextLeft = left + widths[i] + 3;
    remainingWidth -= widths[i] + 3;
  });
}

export const GREY_AXIS: Axis = { stops: [0x000000, 0xffffff], ticks: ["0", "0.25", "0.5", "0.75", "1"] };
export const GREY_BINS = 64;

/** The heat map's gradient, from no difference (dark) to the greatest difference (light). */
export const HEAT = [0x1b2335, 0x7434c9, 0xd6336c, 0xfb8b24, 0xfdf08a];
/** Few enough levels to keep the PNG small, and enough for the map to look smooth. */
const HEAT_LEVELS = 64;
export const HEAT_COLOURS = new Int32Array(HEAT_LEVELS + 1).map((_, level) => gradientAt(HEAT, level / HEAT_LEVELS));

/** An image up to this height leaves room to show the plain image above its heat map. */
const MAX_HEIGHT_FOR_BOTH = 360;

/** Overlays the pair's single heat map on each image, to show what each contains where the two differ. */
export function heatSide(heat: Plane, scene: Scene, title: string, ticks: string[]): Figure["side"] {
  const { viewport } = scene;
  return ({ key }) => {
    const view = scene[key].dimmed().map((pixel, i) => {
      const level = heatLevel(heat.data[i]);
      return mix(pixel, HEAT_COLOURS[level], Math.min(0.92, 0.3 + 4 * level / HEAT_LEVELS));
    });
    return [
      ...viewport.height <= MAX_HEIGHT_FOR_BOTH ? [viewport.show(scene[key].colour())] : [],
      section(title, stack([viewport.show(view), colourBar({ stops: HEAT, ticks })], 8)),
    ];
  };
}

export function heatLevel(heat: number): number {
  return (clamp(heat, 0, 1) * HEAT_LEVELS + 0.5) | 0;
}
