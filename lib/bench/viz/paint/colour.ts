import { clamp } from "../../../image/raster.ts";

/** 0xRRGGBB. */
export type Colour = number;

export function rgb(red: number, green: number, blue: number): Colour {
  return red << 16 | green << 8 | blue;
}

/** A level of grey in [0, 1]. */
export function grey(level: number): Colour {
  return Math.round(clamp(level, 0, 1) * 255) * 0x010101;
}

/** `under`, covered by `share` (0 to 1) of `over`. */
export function mix(under: Colour, over: Colour, share: number): Colour {
  const weight = (share * 256 + 0.5) | 0;
  // Red and blue lie far enough apart to be weighed in one product.
  const redBlue = Math.imul(under & 0xff00ff, 256 - weight) + Math.imul(over & 0xff00ff, weight);
  const green = (under & 0xff00) * (256 - weight) + (over & 0xff00) * weight;
  return (redBlue >>> 8 & 0xff00ff) | (green >>> 8 & 0xff00);
}

/** The colour at `share` (0 to 1) of the way along evenly spaced stops. */
export function along(stops: readonly Colour[], share: number): Colour {
  const position = clamp(share, 0, 1) * (stops.length - 1);
  const before = Math.min(Math.floor(position), stops.length - 2);
  return mix(stops[before], stops[before + 1], position - before);
}
