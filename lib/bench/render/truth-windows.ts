// The window that a ground truth gives to its predictions.
import { type ScreenshotWindow, windowOfScreenshot } from "../../render/screenshot-window.ts";
import { sizeOf } from "../../image/same-pixels.ts";
import { PRESETS, type RenderWindow } from "../../render/settings.ts";

/** The candidates for one ground truth come together. */
const MAX_REMEMBERED = 64;

export interface TruthPicture {
  bytes: Uint8Array;
  sha256: string;
  /** For a ground truth that was code: whether it was drawn as a page. */
  isPage?: boolean;
}

export class TruthWindows {
  readonly #windows = new Map<string, Promise<ScreenshotWindow>>();

  /** Undefined for a file that is no image, which is reported when it is scored. */
  async of({ bytes, sha256, isPage }: TruthPicture, given: RenderWindow): Promise<ScreenshotWindow | undefined> {
    const size = sizeOf(bytes);
    if (!size) return;
    if (isPage !== undefined) {
      // We drew it, so nothing needs working out.
      const { viewport = isPage ? PRESETS.auto.viewport : undefined, scale = 1 } = given;
      return { ...await windowOfScreenshot(bytes, size, { viewport, scale }), shows: isPage ? "screen" : "widget" };
    }
    const key = JSON.stringify([sha256, given]);
    const window = this.#windows.get(key) ?? windowOfScreenshot(bytes, size, given);
    this.#windows.set(key, window);
    if (this.#windows.size > MAX_REMEMBERED) this.#windows.delete(this.#windows.keys().next().value!);
    return await window;
  }
}
