import { safeName } from "../../base/safe-name.ts";
import type { Surface } from "../validate/surface.ts";
import { UievalError } from "../../base/errors.ts";

/**
 * Returns the surfaces that have a root, each with the suffix of its file name: `.png` for the first, and
 * `.<surface id>.png` for the others.
 */
export function renderableSurfaces(surfaces: Surface[]): { surface: Surface; suffix: string }[] {
  return surfaces
    .filter(({ components }) => components.has("root"))
    .map((surface, i) => ({ surface, suffix: i === 0 ? ".png" : `.${safeName(surface.id)}.png` }));
}

/** One surface could not be rendered. The renderer can still be used for others. */
export class RenderError extends UievalError {
  override name = "RenderError";
}
