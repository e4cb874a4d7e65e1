import { UievalError } from "../../base/errors.ts";

/** A surface could not be drawn; the renderer goes on working. */
export class RenderError extends UievalError {
  override name = "RenderError";
}
