// Under `auto`, finds the window in which code is drawn, and what is captured, to be compared with a screenshot.
import { type Box, CUT_OFF, type Settled } from "./page/protocol.ts";
import type { ScreenshotWindow } from "./screenshot-window.ts";
import { LIMITS, type Viewport, type WholeWindow } from "./settings.ts";

/** Code that has been loaded in a window. */
export interface Layout extends Settled {
  window: WholeWindow;
}

/** A component is fluid if it leaves no more of the window's width than margins would. */
const MAX_MARGINS = 96;
/** A page is laid out in a screenshot's own pixels if its width is this near the screenshot's. */
const WIDTH_TOLERANCE = 0.05;

/**
 * Loads code until it is in the right window. Only the loaded page tells what it is, so a wrong guess loads it twice.
 *
 * @param usual the viewport for a widget: the one that was given, or else the preset's
 * @param isLikelyPage whether the code looks like a whole page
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
  // A model that is told the screenshot's size may write in its pixels, and is not wrong to.
  const mayUseDevicePixels = scale > 1 && inferred.includes("scale");

  if (!isPage(layout, screenshot)) {
    await loadIn({ viewport: usual, scale });
    const margins = usual.width - (layout.box?.width ?? 0);
    const isFluid = margins >= 0 && margins <= MAX_MARGINS;
    const isNearerAtOne = ({ width }: Box) => width > size.width / Math.sqrt(scale);
    if (layout.kind !== "page" && isFluid && inferred.includes("viewport")) {
      const width = Math.min(LIMITS.side, viewport.width + Math.round(margins));
      await loadIn({ viewport: { ...usual, width }, scale });
    }
    if (layout.kind !== "page") {
      if (!mayUseDevicePixels || !layout.box || !isNearerAtOne(layout.box)) return layout;
      await loadIn({ viewport: usual, scale: 1 });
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
  const box = reachable(layout, { x: true, y: !isLong });
  // Decoration that sticks out at the side is not in the screenshot, and is no reason to squeeze the page.
  const shownWidth = Math.max(layout.window.viewport.width, Math.round(size.width / layout.window.scale));
  if (box.width > shownWidth && layout.contentWidth <= shownWidth + 1) box.width = shownWidth;
  else if (box.width > shownWidth) warnings.push(`the page is ${box.width} pixels wide, and its window ${shownWidth}`);
  return { ...layout, kind: "page", box, warnings };
}

/** Whether code is drawn as a page. A `.widget` says that it is none, which only the size of a known screen overrules. */
function isPage({ kind, box }: Layout, { shows, size, scale }: ScreenshotWindow): boolean {
  if (kind === "page") return true;
  if (!box || box.width < 1 || box.height < 1 || shows === "widget") return false;
  const isAllOfIt = Math.abs(box.width * scale - size.width) <= scale &&
    Math.abs(box.height * scale - size.height) <= scale;
  return !isAllOfIt && (kind === "root" || shows === "screen");
}

/** The page, less what lies past an edge of the window where it can't be scrolled. */
export function reachable({ page, isLocked, window }: Layout, axes = { x: true, y: true }): Box {
  const { width, height } = window.viewport;
  return { ...page, ...axes.x && isLocked.x && { width }, ...axes.y && isLocked.y && { height } };
}
