import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";
import type { CDPSession, Protocol } from "puppeteer-core";
import type { Box } from "./page/protocol.ts";
import type { Viewport } from "./settings.ts";

const PNG_HEADER_BYTES = 33;

/** A PNG text chunk that marks an image as written by uieval, and so as safe to overwrite. */
const MARK = (() => {
  const chunk = Buffer.from("\0\0\0\x0ftEXtSoftware\0uieval\0\0\0\0", "latin1");
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
})();

function addMark(png: Uint8Array): Uint8Array {
  return Buffer.concat([png.subarray(0, PNG_HEADER_BYTES), MARK, png.subarray(PNG_HEADER_BYTES)]);
}

export function isWrittenByUieval(png: Uint8Array): boolean {
  return MARK.equals(png.subarray(PNG_HEADER_BYTES, PNG_HEADER_BYTES + MARK.length));
}

export interface Screenshot extends Viewport {
  png: Uint8Array;
}

/** Rounds a box outwards to whole pixels, as Playwright does. */
export function roundOutwards({ x, y, width, height }: Box): Box {
  const [left, top] = [x, y].map((edge) => Math.floor(edge + 1e-3));
  return { x: left, y: top, width: Math.ceil(x + width - 1e-3) - left, height: Math.ceil(y + height - 1e-3) - top };
}

export function isInView(clip: Box, viewport: Viewport): boolean {
  return clip.x + clip.width <= viewport.width && clip.y + clip.height <= viewport.height;
}

/** Takes a screenshot of part of a tab's page. */
export function capture(tab: CDPSession, clip: Box, viewport: Viewport): Promise<Screenshot> {
  return captureWindow(tab, { clip: { ...clip, scale: 1 }, captureBeyondViewport: !isInView(clip, viewport) });
}

/** Takes a screenshot of what a tab's window shows, unless `options` name another area. */
export async function captureWindow(
  tab: CDPSession,
  options?: Protocol.Page.CaptureScreenshotRequest,
): Promise<Screenshot> {
  const { data } = await tab.send("Page.captureScreenshot", { ...options, optimizeForSpeed: true });
  const png = Buffer.from(data, "base64");
  return { png: addMark(png), width: png.readUInt32BE(16), height: png.readUInt32BE(20) };
}

export const WHITE_PAGE = { width: 1280, height: 960 };

/** Returns the white PNG that Design2Code uses for a page that fails to render. */
export async function whitePage(): Promise<Uint8Array> {
  const { default: sharp } = await import("sharp");
  return addMark(await sharp({ create: { ...WHITE_PAGE, channels: 3, background: "white" } }).png().toBuffer());
}

export async function isOneColour(png: Uint8Array): Promise<boolean> {
  const { default: sharp } = await import("sharp");
  const { data, info } = await sharp(png, { limitInputPixels: false }).raw().toBuffer({ resolveWithObject: true });
  // Every pixel equals the next one.
  return data.subarray(info.channels).equals(data.subarray(0, -info.channels));
}
