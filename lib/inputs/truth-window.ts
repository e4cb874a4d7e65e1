import { readImageSize } from "../image/same-pixels.ts";
import { inferWindow, type ScreenshotWindow } from "../render/screenshot-window.ts";
import { PRESETS, type RenderWindow } from "../render/settings.ts";

/**
 * Returns the window in which to render predictions of a ground truth, or undefined if its image can't be read.
 *
 * @param isPage set if the image is our own render of the ground truth's code: whether that was rendered as a page
 * @param given the parts of the window that the user has set
 */
export async function truthWindow(
  bytes: Uint8Array,
  isPage: boolean | undefined,
  given: RenderWindow,
): Promise<ScreenshotWindow | undefined> {
  const size = readImageSize(bytes);
  if (!size) return;
  if (isPage === undefined) return await inferWindow(bytes, size, given);
  const { viewport = isPage ? PRESETS.auto.viewport : undefined, scale = 1 } = given;
  return { ...await inferWindow(bytes, size, { viewport, scale }), shows: isPage ? "screen" : "widget" };
}
