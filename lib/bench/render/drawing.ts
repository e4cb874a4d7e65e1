// Sets up the renderers that a run needs. The browser and its driver are loaded only when the first code appears.
import { join } from "node:path";
import { cacheDir } from "../../base/cache-dir.ts";
import { ValidationError } from "../../base/errors.ts";
import type { Profile } from "../../metrics/metric.ts";
import { metricDefinitions, type MetricName } from "../../metrics/metrics.ts";
import { checkRenderOptions } from "../../render/settings.ts";
import { joinRequested } from "../requested-files.ts";
import { failedRead, type ImageRead, type Images } from "../sources/read-side.ts";
import type { DrawOptions, PairRenderer, PairRendererOptions } from "./pair-renderer.ts";

export interface Drawing {
  /** Starts the browser if it is not running. Throws a ValidationError if no usable browser is found. */
  renders(): Promise<PairRenderer>;
  /** Renders the sides that are code. Failures are reported in the result. */
  draw(images: Images, options?: DrawOptions): Promise<Images>;
  close(): Promise<void>;
}

/** The options of the main renderer and, if Design2Code's metrics need different ones, of a second renderer. */
type DrawingPlan = [PairRendererOptions, PairRendererOptions?];

/** Plans the renderers so that choosing one metric never changes another's image. Validates the render options. */
export function planDrawing(
  options: PairRendererOptions,
  metrics: readonly MetricName[],
  profile: Profile,
): DrawingPlan {
  const definitions = metricDefinitions(metrics);
  const pageMetrics = definitions.filter(({ readsPages }) => readsPages).length;
  const main = { ...options, findsArtwork: definitions.some(({ readsArtwork }) => readsArtwork) };
  const pages: PairRendererOptions = {
    ...options,
    preset: options.preset ?? "design2code",
    pages: { profile, cache: join(cacheDir(options.env), "pages") },
  };
  const isOneRenderer = pageMetrics === definitions.length || options.preset === "design2code";
  let plan: DrawingPlan = [main];
  if (pageMetrics > 0) plan = isOneRenderer ? [{ ...main, ...pages }] : [main, pages];
  checkRenderOptions(plan[0]);
  return plan;
}

export function openDrawing([first, second]: DrawingPlan, signal?: AbortSignal): Drawing {
  const main = lazyDrawing(first, signal);
  if (!second) return main;
  // `--preflight` applies to the main preset's components, and the design2code preset does not take it.
  const preflight = second.preset === "design2code" ? undefined : second.preflight;
  const pages = lazyDrawing({ ...second, preflight }, signal);
  return {
    renders: main.renders,
    async draw(images, drawOptions = {}) {
      const place: DrawOptions["place"] = (what, key) => what === "pred" ? drawOptions.place?.("page", key) : undefined;
      const [mainImages, page] = await Promise.all([
        main.draw(images, drawOptions),
        pages.draw(images, { ...drawOptions, place }),
      ]);
      return joinRenders(mainImages, page);
    },
    close: async () => void await Promise.all([main.close(), pages.close()]),
  };
}

/**
 * Merges a sample's main render with its render for Design2Code's metrics. If the prediction fails in only one, the
 * other's metrics are still computed, so that neither set of metrics affects the other.
 */
function joinRenders(main: Images, pages: Images): Images {
  if (main.gt.error || main.pred?.error === "failed") return main;
  if (pages.gt.error || pages.pred?.error === "failed") return { ...pages, rendering: main.rendering };
  const { gt_files, pages: hashes } = pages.rendering ?? {};
  const requested_files = joinRequested(main.rendering?.requested_files, pages.rendering?.requested_files);
  const rendering = { ...main.rendering, gt_files, requested_files, pages: hashes };
  const joined = { ...main, pages: pages.pages, rendering };
  if (!main.pred || !pages.pred || !main.pred.error === !pages.pred.error) return { ...joined, notes: pages.notes };

  const [rendered, failed] = main.pred.error ? [pages.pred, main.pred] : [main.pred, pages.pred];
  const affected = main.pred.error ? "the metrics other than Design2Code's" : "Design2Code's metrics";
  const warning = `${affected} count at their worst: ${failed.error && failed.reason}`;
  const { error_code, unsupported } = failed.render!;
  const render = { ...rendered.render!, error_code, unsupported, warnings: [...rendered.render!.warnings, warning] };
  return { ...joined, pred: { ...rendered, render }, failedFor: main.pred.error ? "images" : "pages" };
}

function lazyDrawing(options: PairRendererOptions, signal?: AbortSignal): Drawing {
  let opening: Promise<PairRenderer> | undefined;
  const renders = () =>
    opening ??= import("./pair-renderer.ts").then(({ PairRenderer }) => PairRenderer.open(options, signal)).catch(
      (error) => {
        opening = undefined;
        throw error;
      },
    );
  return {
    renders,
    async draw(images, drawOptions = {}) {
      if (!images.gt.code && !images.pred?.code && !options.pages) return images;
      const renderer = await renders().catch((error) =>
        error instanceof ValidationError ? error : Promise.reject(error)
      );
      if (!(renderer instanceof Error)) return renderer.draw(images, drawOptions);
      const failed = <Read extends ImageRead | null>(read: Read) =>
        read?.file && (read.code || options.pages) ? failedRead(read, `${read.file.name}: ${renderer.message}`) : read;
      return { gt: failed(images.gt), pred: failed(images.pred) };
    },
    close: async () => await (await opening?.catch(() => undefined))?.close(),
  };
}
