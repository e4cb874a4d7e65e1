import type { Renderer, RendererOptions } from "./renderer.ts";

/**
 * Starts a renderer, which turns HTML, JSX, TSX or a model's reply into a PNG. The caller must close it.
 *
 * @throws {ValidationError} If an option is invalid, or no browser can be found or started.
 * @example
 * ```ts
 * import { openRenderer } from "uieval";
 *
 * const renderer = await openRenderer({ workers: 1 });
 * const result = await renderer.render({ code: "<h1>Hello</h1>" }).finally(() => renderer.close());
 * console.log(result.error === undefined ? result.width : result.error_code);
 * ```
 */
export async function openRenderer(options: RendererOptions = {}): Promise<Renderer> {
  // Puppeteer is large, so it is loaded only when it is needed.
  return (await import("./renderer.ts")).Renderer.open(options);
}
