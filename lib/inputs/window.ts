import { ValidationError } from "../base/errors.ts";
import { checkRenderOptions, parseViewport, type RenderWindow } from "../render/settings.ts";
import type { Fields } from "./sample.ts";

/**
 * The window that a sample's `viewport` and `scale` ask for; undefined if it has neither. A word such as `mobile` is
 * only a field. Throws a ValidationError for a size that can't be drawn.
 */
export function windowOf(fields: Fields, id: string): RenderWindow | undefined {
  const given = (name: string) => Object.entries(fields).find(([key]) => key.toLowerCase() === name)?.[1];
  const size = given("viewport") ?? `${given("viewport.width")}x${given("viewport.height")}`;
  const viewport = parseViewport(`${size}`.replace(/^[[(]|[\])]$/g, ""));
  const density = `${given("scale")}`.replace(",", ".").replace(/^@|x$/gi, "");
  const scale = Number.isNaN(Number(density)) ? undefined : Number(density);
  if (viewport === undefined && scale === undefined) return;
  try {
    checkRenderOptions({ viewport, scale });
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    throw new ValidationError(`the window of ${id} can't be drawn: ${error.message.replace(/^--/, "")}`);
  }
  return { ...viewport && { viewport }, ...scale !== undefined && { scale } };
}
