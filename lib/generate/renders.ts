// The renders that a model is shown: of a ground truth that is code, and of its own last reply.
import { readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { shrinkPng } from "../image/decode.ts";
import { writeAtomic } from "../base/files.ts";
import { lazy } from "../base/lazy.ts";
import { sha256 } from "../base/sha256.ts";
import { type InspectedImage, loadImage } from "../calls/image-file.ts";

import type { DataRow } from "../inputs/data-rows.ts";
import { truthWindow } from "../inputs/truth-window.ts";
import { parseWindow } from "../inputs/window.ts";
import { imagePart } from "../providers/request.ts";
import { codeText, languageFromName } from "../render/code-names.ts";
import { openRenderer } from "../render/open.ts";
import type { Renderer, RendererOptions } from "../render/renderer.ts";
import { forEachConcurrently } from "../run/stop.ts";
import type { Task } from "./tasks.ts";

/** A model's render is shrunk to this many pixels a side, or to its target's size if that is larger. */
const MAX_RENDER_SIDE = 2048;
/** A render is shrunk further while it is larger than this, which every provider accepts. */
const MAX_RENDER_BYTES = 3.5e6;
const RENDERS_AT_ONCE = 16;

export type Feedback = { image: InspectedImage; error?: undefined } | { error: string };
type TruthRender = { image?: InspectedImage; error?: string; gtHash?: string; isPage?: boolean };

/** Renders code as `bench` does. The browser starts when it is first needed. */
export class Renders {
  readonly concurrency = RENDERS_AT_ONCE;
  readonly open: () => Promise<Renderer>;

  readonly #store?: string;
  readonly #signal?: AbortSignal;
  #opened?: Promise<Renderer>;

  /** @param store where the renders are saved; a dry run has none */
  constructor(options: RendererOptions, store?: string, signal?: AbortSignal) {
    this.open = lazy(() => this.#opened = openRenderer({ ...options, takesComponents: true }));
    this.#store = store;
    this.#signal = signal;
  }

  /** Renders ground truths that are code, and returns them by id. */
  async ofTruths(rows: readonly DataRow[]): Promise<Map<string, TruthRender>> {
    const renders = new Map<string, TruthRender>();
    await forEachConcurrently(rows, async ({ id, truth, fields }) => {
      const renderer = await this.open();
      const { path } = truth!;
      const bytes = await readFile(path).catch(() => undefined);
      if (!bytes) return void renders.set(id, { error: `cannot read ${path}` });
      const window = renderer.appliedWindow(fields && parseWindow(fields, id));
      const request = { code: codeText(bytes), holds: languageFromName(path), folder: dirname(resolve(path)), window };
      const rendering = await renderer.render(request, this.#signal);
      if (rendering.error !== undefined) {
        return void renders.set(id, { error: `${path} does not render: ${rendering.error}` });
      }
      renders.set(id, { image: await this.#save(rendering.png), gtHash: sha256(bytes), isPage: rendering.isPage });
    }, { limit: this.concurrency, signal: this.#signal });
    return renders;
  }

  /** Renders a reply in its target's window. Rejects only if the browser fails, which is no fault of the reply. */
  async ofReply({ image, isPage, window: given }: Task, code: string): Promise<Feedback> {
    const renderer = await this.open();
    const window = renderer.appliedWindow(given);
    const target = renderer.followsScreenshot && image ? await loadImage(image) : undefined;
    const screenshot = target && await truthWindow(target.bytes, isPage, renderer.givenWindow(window));
    const rendering = await renderer.render({ code, window, screenshot }, this.#signal);
    if (rendering.error !== undefined) return { error: rendering.error };
    let side = Math.max(MAX_RENDER_SIDE, image?.size?.width ?? 0, image?.size?.height ?? 0);
    let png = Math.max(rendering.width, rendering.height) > side ? await shrinkPng(rendering.png, side) : rendering.png;
    while (png.length > MAX_RENDER_BYTES) png = await shrinkPng(rendering.png, side = Math.floor(side * 0.7));
    return { image: await this.#save(png) };
  }

  async close(): Promise<void> {
    await (await this.#opened?.catch(() => undefined))?.close();
  }

  async #save(png: Uint8Array): Promise<InspectedImage> {
    const hash = sha256(png);
    const path = resolve(join(this.#store ?? "", ".renders", `${hash.slice(0, 32)}.png`));
    if (this.#store !== undefined) await writeAtomic(path, png);
    const { mime, size } = imagePart(png);
    return { path, mime, size, byteLength: png.length, sha256: hash };
  }
}
