// Under the `auto` preset, chooses the window and the captured area so that a render is comparable with a screenshot.
import { type Box, CUT_OFF, type Settled } from "./page/protocol.ts";
import type { ScreenshotWindow } from "./screenshot-window.ts";
import { LIMITS, type Viewport, type WholeWindow } from "./settings.ts";

/** The measurements of a page, and the window in which it was loaded. */
export interface Layout extends Settled {
  window: WholeWindow;
}

/** A component counts as fluid if it leaves at most this many pixels of the window's width unused. */
const MAX_MARGINS = 96;
/** A page whose width is within this fraction of the screenshot's is taken to be written in device pixels. */
const WIDTH_TOLERANCE = 0.05;

/**
 * Loads the code in the window that matches the screenshot. Only a loaded page shows whether it is a widget or a full
 * page, so a wrong `isLikelyPage` costs another load. Widgets get the `usual` viewport: the user's, or the preset's.
 */
export async function layOutFor(
  screenshot: ScreenshotWindow,
  { usual, isLikelyPage }: { usual: Viewport; isLikelyPage: boolean },
  load: (window: WholeWindow) => Promise<Layout>,
): Promise<Layout> {
  const { viewport, scale, size, shows, inferred } = screenshot;
  let layout = await load({ viewport: shows !== "widget" || isLikelyPage ? viewport : usual, scale });
  const loadIn = async (window: WholeWindow) => {
    if (JSON.stringify(window) !== JSON.stringify(layout.window)) layout = await load(window);
  };
  // A model that was given the screenshot's size may reasonably write its layout in device pixels.
  const mayUseDevicePixels = scale > 1 && inferred.includes("scale");

  if (!isPage(layout, screenshot)) {
    await loadIn({ viewport: usual, scale });
    const margins = usual.width - (layout.box?.width ?? 0);
    const isFluid = margins >= 0 && margins <= MAX_MARGINS;
    const fitsBetterAtScale1 = ({ width }: Box) => width > size.width / Math.sqrt(scale);
    if (layout.kind !== "page" && isFluid && inferred.includes("viewport")) {
      const width = Math.min(LIMITS.side, viewport.width + Math.round(margins));
      await loadIn({ viewport: { ...usual, width }, scale });
    }
    if (layout.kind !== "page") {
      if (mayUseDevicePixels && layout.box && fitsBetterAtScale1(layout.box)) {
        await loadIn({ viewport: usual, scale: 1 });
      }
      return layout;
    }
  }

  await loadIn({ viewport, scale });
  if (mayUseDevicePixels && Math.abs(layout.page.width / size.width - 1) < WIDTH_TOLERANCE) {
    const inDevicePixels = { width: size.width, height: Math.round(viewport.height * scale) };
    await loadIn({ viewport: inferred.includes("viewport") ? inDevicePixels : viewport, scale: 1 });
    layout.warnings.push("the page is laid out in the screenshot's own pixels, and so is drawn at scale 1");
  }
  const isLong = size.height > layout.window.viewport.height * layout.window.scale + 1;
  const warnings = layout.warnings.filter((warning) => warning !== CUT_OFF);
  const box = scrollableArea(layout, { x: true, y: !isLong });
  // Crop decoration that overflows sideways. The screenshot omits it, and it would shrink the page when resized.
  const shownWidth = Math.max(layout.window.viewport.width, Math.round(size.width / layout.window.scale));
  if (box.width > shownWidth && layout.contentWidth <= shownWidth + 1) box.width = shownWidth;
  else if (box.width > shownWidth) warnings.push(`the page is ${box.width} pixels wide, and its window ${shownWidth}`);
  return { ...layout, kind: "page", box, warnings };
}

/** Whether to capture the full page. A `.widget` is captured alone unless the screenshot has a known screen's size. */
function isPage({ kind, box }: Layout, { shows, size, scale }: ScreenshotWindow): boolean {
  if (kind === "page") return true;
  if (!box || box.width < 1 || box.height < 1 || shows === "widget") return false;
  const coversScreenshot = Math.abs(box.width * scale - size.width) <= scale &&
    Math.abs(box.height * scale - size.height) <= scale;
  return !coversScreenshot && (kind === "root" || shows === "screen");
}

/** Returns the page's box, cropped to the window on each of the given axes that cannot be scrolled. */
export function scrollableArea({ page, isLocked, window }: Layout, axes = { x: true, y: true }): Box {
  const { width, height } = window.viewport;
  return { ...page, ...axes.x && isLocked.x && { width }, ...axes.y && isLocked.y && { height } };
}
