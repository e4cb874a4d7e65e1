import type { Rgb } from "./blocks.ts";

const TO_XYZ = [[0.412424, 0.357579, 0.180464], [0.212656, 0.715158, 0.0721856], [0.0193324, 0.119193, 0.950444]];
const D65 = [0.95047, 1, 1.08883];
const DEGREE = Math.PI / 180;

/** Returns the CIEDE2000 difference of two sRGB colours, as the Python package colormath computes it. */
export function colourDifference(first: Rgb, second: Rgb): number {
  const [[l1, a1, b1], [l2, a2, b2]] = [toLab(first), toLab(second)];
  const vividness = (chroma: number) => Math.sqrt(chroma ** 7 / (chroma ** 7 + 25 ** 7));
  const stretch = 1 + (1 - vividness((Math.hypot(a1, b1) + Math.hypot(a2, b2)) / 2)) / 2;
  const [[c1, h1], [c2, h2]] = [[a1 * stretch, b1], [a2 * stretch, b2]].map(([a, b]) => [
    Math.hypot(a, b),
    Math.atan2(b, a) / DEGREE + (b < 0 ? 360 : 0),
  ]);
  // Unlike the standard, colormath lets the mean hue exceed 360.
  const wrap = Math.abs(h1 - h2) > 180 ? 360 : 0;
  const [lightness, chroma, hue] = [(l1 + l2) / 2 - 50, (c1 + c2) / 2, (h1 + h2 + wrap) / 2];
  const wave = (turns: number, phase: number) => Math.cos((turns * hue + phase) * DEGREE);
  const hueWeight = 1 - 0.17 * wave(1, -30) + 0.24 * wave(2, 0) + 0.32 * wave(3, 6) - 0.2 * wave(4, -63);
  const dL = (l2 - l1) / (1 + 0.015 * lightness ** 2 / Math.sqrt(20 + lightness ** 2));
  const dC = (c2 - c1) / (1 + 0.045 * chroma);
  const dH = 2 * Math.sqrt(c1 * c2) * Math.sin((h2 - h1 + wrap) * DEGREE / 2) / (1 + 0.015 * chroma * hueWeight);
  const rotation = -2 * vividness(chroma) * Math.sin(60 * DEGREE * Math.exp(-(((hue - 275) / 25) ** 2)));
  return Math.sqrt(dL ** 2 + dC ** 2 + dH ** 2 + rotation * dC * dH);
}

function toLab(colour: Rgb): number[] {
  const linear = colour.map((byte) => byte / 255).map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
  const [x, y, z] = TO_XYZ.map((row, i) => row.reduce((sum, weight, c) => sum + weight * linear[c], 0) / D65[i])
    .map((t) => t > 216 / 24389 ? Math.cbrt(t) : 7.787 * t + 16 / 116);
  return [116 * y - 16, 500 * (x - y), 200 * (y - z)];
}
