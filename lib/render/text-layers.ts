import type { CDPSession } from "puppeteer-core";
import { evaluate } from "./browser.ts";
import { capture } from "./capture.ts";
import { CodeError } from "./errors.ts";
import { shippedFile } from "./libraries.ts";
import type { Box, TextLayer } from "./page/protocol.ts";
import { LIMITS, type Viewport } from "./settings.ts";

/** A layer of non-overlapping text, and a PNG of the page with that layer hidden. */
export interface HiddenLayer {
  texts: TextLayer;
  without: Uint8Array;
}

/** Captures a settled page once for each layer of its text. This restyles the page, so call it last. */
export async function captureLayers(
  tab: CDPSession,
  clip: Box,
  viewport: Viewport,
  scale: number,
): Promise<HiddenLayer[]> {
  const { frameTree } = await tab.send("Page.getFrameTree");
  const { executionContextId: world } = await tab.send("Page.createIsolatedWorld", { frameId: frameTree.frame.id });
  const listing = `${shippedFile("text.js")}; text.layers(${JSON.stringify(clip)}, ${scale}, ${LIMITS.words})`;
  const layers = await evaluate(tab, listing, world) as TextLayer[] | null;
  if (!layers) throw new CodeError("too_large", `the page has over ${LIMITS.words} words`);
  const hidden: HiddenLayer[] = [];
  for (const [i, texts] of layers.entries()) {
    await evaluate(tab, `text.hide(${i})`, world);
    hidden.push({ texts, without: (await capture(tab, clip, viewport)).png });
  }
  return hidden;
}
