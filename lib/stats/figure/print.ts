import { Buffer } from "node:buffer";
import { ValidationError } from "../../base/errors.ts";
import type { Size } from "../../image/raster.ts";
import { type Browser, evaluate } from "../../render/browser.ts";
import { capture } from "../../render/capture.ts";
import { BrowserPool, type PoolOptions } from "../../render/pool.ts";
import { overLimit, SIZE_LIMIT } from "../../render/settings.ts";
import type { FigureFormat } from "../formats/names.ts";
import { INCH } from "./grid.ts";
import sharp from "sharp";

const TIMEOUT_SECONDS = 300;

const MEASURE =
  `Promise.all([document.fonts.ready, ...[...document.images].map((image) => image.decode())]).then(() => {
  const { width, height } = document.querySelector("main").getBoundingClientRect();
  return { width: Math.ceil(width), height: Math.ceil(height) };
})`;

/** Prints a page's `main` element as a PNG, or as a one-page PDF of the same size in which text stays text. */
export async function printPage(
  html: string,
  format: FigureFormat,
  { dpi, browser, reporter, signal }: Pick<PoolOptions, "browser" | "reporter"> & { dpi: number; signal?: AbortSignal },
): Promise<Uint8Array> {
  const openTab = async (browser: Browser) => ({ tab: await browser.newTab(), tidy: undefined });
  const pool = await BrowserPool.open(openTab, { browser, reporter, fonts: "bundled", size: 1 });
  try {
    const printed = await pool.run(async ({ tab }) => {
      const { frameTree } = await tab.send("Page.getFrameTree");
      await tab.send("Page.setDocumentContent", { frameId: frameTree.frame.id, html });
      const size = await evaluate(tab, MEASURE) as Size;
      if (format === "pdf") {
        const paper = { paperWidth: size.width / INCH, paperHeight: (size.height + 1) / INCH, pageRanges: "1" };
        const margins = { marginTop: 0, marginBottom: 0, marginLeft: 0, marginRight: 0 };
        const { data } = await tab.send("Page.printToPDF", { ...paper, ...margins, printBackground: true });
        return Buffer.from(data, "base64");
      }
      if (overLimit(size, dpi / INCH)) return null;
      await tab.send("Emulation.setDeviceMetricsOverride", { ...size, deviceScaleFactor: dpi / INCH, mobile: false });
      return (await capture(tab, { x: 0, y: 0, ...size }, size)).png;
    }, { timeout: TIMEOUT_SECONDS, signal });
    if (!printed) {
      throw new ValidationError(`the PNG would have too many pixels (${SIZE_LIMIT}): lower --dpi, or write a PDF`);
    }
    // Recording the resolution lets a document place the PNG at its size in inches.
    return format === "pdf" ? printed : await sharp(printed).withDensity(dpi).png().toBuffer();
  } finally {
    await pool.close();
  }
}
