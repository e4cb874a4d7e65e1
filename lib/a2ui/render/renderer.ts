import type { CDPSession } from "puppeteer-core";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { listNames, truncate } from "../../base/text.ts";
import { decodeImage } from "../../image/decode.ts";
import { type Browser, evaluate, ScriptError } from "../../render/browser.ts";
import { capture } from "../../render/capture.ts";
import { BrowserError, CodeError } from "../../render/errors.ts";
import { BrowserPool } from "../../render/pool.ts";
import { DEFAULT_FONTS } from "../../render/settings.ts";
import { RENDER_DEFAULTS } from "../defaults.ts";
import type { Surface } from "../validate/surface.ts";
import type { Protocol } from "../versions/protocol.ts";
import { drawableMessages } from "./drawable.ts";
import generated from "./page.generated.json" with { type: "json" };
import { RenderError } from "./renderable.ts";

/** In pixels. No hosted model accepts a taller image. */
export const MAX_HEIGHT = 8000;
const VIEWPORT_HEIGHT = 800;

export interface RenderOptions {
  /** The path of Chromium or Chrome. @default UIEVAL_BROWSER, or an installed browser */
  browser?: string;
  /** The width in pixels. The height follows the content. @default 640 */
  width?: number;
  /** The time limit for one surface, in seconds. @default 30 */
  timeout?: number;
  /** Receives warnings and progress. */
  reporter?: Reporter;
}

/** A tab that has loaded one version's `page.ts`. Surfaces hold no code, so one tab can show them all in turn. */
interface SurfacePage {
  tab: CDPSession;
  tidy?: undefined;
}

interface SurfaceRender {
  png: Uint8Array;
  /** Warnings about the render. */
  notices: { code: "blank_surface" | "stand_in"; message: string }[];
}

/** Renders surfaces with the official renderer of their version. */
export class Renderer {
  readonly #pools = new Map<string, Promise<BrowserPool<SurfacePage>>>();
  readonly #options: RenderOptions;

  /** Starts a browser for the `first` version now, so that a broken browser stops a run before any request is paid for. */
  static async open(options: RenderOptions, first: Protocol): Promise<Renderer> {
    const renderer = new Renderer(options);
    await renderer.#poolFor(first);
    return renderer;
  }

  private constructor(options: RenderOptions) {
    this.#options = options;
  }

  /** Renders a surface of a valid reply. With one browser build, a surface always gives the same pixels. */
  async render(surface: Surface, signal?: AbortSignal): Promise<SurfaceRender> {
    const { timeout = RENDER_DEFAULTS.timeout } = this.#options;
    const { messages, standIns } = drawableMessages(surface);
    const name = `surface ${JSON.stringify(surface.id)}`;
    try {
      const pool = await this.#poolFor(surface.protocol);
      const png = await pool.run(({ tab }) => this.#capture(tab, name, messages), { timeout, signal });
      const notices: SurfaceRender["notices"] = [];
      if (await isBlank(png)) notices.push({ code: "blank_surface", message: `${name} renders blank` });
      if (standIns.length > 0) {
        const message = `the renderer has no ${listNames(standIns)}, so a labelled box stands in for each`;
        notices.push({ code: "stand_in", message });
      }
      return { png, notices };
    } catch (cause) {
      if (!(cause instanceof CodeError || cause instanceof BrowserError)) throw cause;
      throw new RenderError(`${name} could not be drawn: ${truncate(cause.message, 300)}`, { cause });
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#pools.values()].map(async (pool) => (await pool).close()));
  }

  #poolFor({ renderer: { page } }: Protocol): Promise<BrowserPool<SurfacePage>> {
    const { width = RENDER_DEFAULTS.width } = this.#options;
    const setUp = async (browser: Browser): Promise<SurfacePage> => ({ tab: await openPage(browser, page, width) });
    if (!this.#pools.has(page)) {
      this.#pools.set(page, BrowserPool.open(setUp, { ...this.#options, fonts: DEFAULT_FONTS }));
    }
    return this.#pools.get(page)!;
  }

  async #capture(tab: CDPSession, name: string, messages: unknown[]): Promise<Uint8Array> {
    const { width = RENDER_DEFAULTS.width, reporter = SILENT } = this.#options;
    const height = await evaluate(tab, `showSurface(${JSON.stringify(JSON.stringify(messages))})`)
      .catch((error) => {
        throw error instanceof ScriptError ? new CodeError("runtime", error.message) : error;
      }) as number;
    if (height > MAX_HEIGHT) reporter.log("warn", `${name} is ${height} pixels tall, and is cut off at ${MAX_HEIGHT}`);
    const size = { width, height: Math.min(height, MAX_HEIGHT) };
    await resize(tab, width, size.height);
    return (await capture(tab, { x: 0, y: 0, ...size }, size)).png;
  }
}

async function openPage(browser: Browser, page: string, width: number): Promise<CDPSession> {
  const tab = await browser.newTab();
  await resize(tab, width, VIEWPORT_HEIGHT);
  const { frameTree } = await tab.send("Page.getFrameTree");
  const html = `${generated.html}<script>${(generated.scripts as Record<string, string>)[page]}</script>`;
  await tab.send("Page.setDocumentContent", { frameId: frameTree.frame.id, html });
  await evaluate(
    tab,
    `document.readyState === "complete" || new Promise((resolve) => addEventListener("load", resolve))`,
  );
  return tab;
}

/** Whether every pixel is white, the colour of the empty page. */
async function isBlank(png: Uint8Array): Promise<boolean> {
  return (await decodeImage({ name: "the render", bytes: png })).data.every((value) => value === 255);
}

function resize(tab: CDPSession, width: number, height: number): Promise<unknown> {
  return tab.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
}
