import { ValidationError } from "../base/errors.ts";
import { checkRenderOptions, parseViewport, type RenderWindow } from "../render/settings.ts";
import type { Fields } from "./sample.ts";

/**
 * Reads the browser window from a sample's `viewport` and `scale` fields. Returns undefined if it has neither; a value
 * without digits, such as `mobile`, is ignored. Throws a ValidationError for an invalid size or scale.
 */
export function parseWindow(fields: Fields, id: string): RenderWindow | undefined {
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
    const problem = error.message.replace(/^--/, "");
    throw new ValidationError(`invalid window for ${id}: ${problem}. Rename the field if it means something else`);
  }
  return { ...viewport && { viewport }, ...scale !== undefined && { scale } };
}
