import { ValidationError } from "../base/errors.ts";
import { checkRenderOptions, parseViewport, type RenderWindow } from "../render/settings.ts";
import type { Fields } from "./sample.ts";

/**
 * The window that a sample's `viewport` and `scale` ask for; undefined if it has neither. A word such as `mobile` is
 * only a field. Throws a ValidationError for a size that can't be read or drawn.
 */
export function windowOf(fields: Fields, id: string): RenderWindow | undefined {
  const given = (name: string) => {
    const text = `${Object.entries(fields).find(([key]) => key.toLowerCase() === name)?.[1]}`.normalize("NFKC");
    return /\d/.test(text) ? text : undefined;
  };
  const size = given("viewport") ??
    (given("viewport.width") && `${given("viewport.width")}x${given("viewport.height")}`);
  const density = given("scale");
  if (size === undefined && density === undefined) return;
  const viewport = size === undefined ? undefined : parseViewport(size.replace(/^[[(]|[\])]$/g, ""));
  const scale = density === undefined ? undefined : Number(density.replace(",", ".").replace(/^@|x$/gi, ""));
  try {
    if (size !== undefined && !viewport) throw new ValidationError(`viewport ${size}: expected a size such as 390x844`);
    if (Number.isNaN(scale)) throw new ValidationError(`scale ${density}: expected a number`);
    checkRenderOptions({ viewport, scale });
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    throw new ValidationError(
      `the window of ${id} can't be drawn: ${
        error.message.replace(/^--/, "")
      }. Rename the field if it means something else`,
    );
  }
  return { ...viewport && { viewport }, ...scale !== undefined && { scale } };
}
