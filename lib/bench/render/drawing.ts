// Which renderers a run needs. A browser is started, and its driver loaded, only for the first side that is code.
import { join } from "node:path";
import { cacheDir } from "../../base/cache-dir.ts";
import { ValidationError } from "../../base/errors.ts";
import type { Profile } from "../../metrics/metric.ts";
import { definitionsOf, type MetricName } from "../../metrics/metrics.ts";
import { checkRenderOptions } from "../../render/settings.ts";
import { failedRead, type ImageRead, type Images } from "../sources/read-side.ts";
import { joinRenders } from "./join-renders.ts";
import type { DrawOptions, Renders, RendersOptions } from "./renders.ts";

export interface Drawing {
  /** Starts the browser, unless it runs. Throws a ValidationError if there is none that works. */
  renders(): Promise<Renders>;
  /** Renders the sides that are code. Whatever goes wrong with that is in the result. */
  draw(images: Images, options?: DrawOptions): Promise<Images>;
  close(): Promise<void>;
}

/** The renderer of a sample's picture and, if Design2Code's metrics need another, of its page. */
type DrawingPlan = [RendersOptions, RendersOptions?];

/** No metric decides how another's picture is drawn. Throws a ValidationError for bad options. */
export function planDrawing(options: RendersOptions, metrics: readonly MetricName[], profile: Profile): DrawingPlan {
  const definitions = definitionsOf(metrics);
  const pageMetrics = definitions.filter(({ readsPages }) => readsPages).length;
  const pictures = { ...options, findsArtwork: definitions.some(({ readsArtwork }) => readsArtwork) };
  const pages: RendersOptions = {
    ...options,
    preset: options.preset ?? "design2code",
    pages: { profile, cache: join(cacheDir(options.env), "pages") },
  };
  const isOneRenderer = pageMetrics === definitions.length || options.preset === "design2code";
  const plan: DrawingPlan = pageMetrics === 0
    ? [pictures]
    : isOneRenderer
    ? [{ ...pictures, ...pages }]
    : [pictures, pages];
  checkRenderOptions(plan[0]);
  return plan;
}

export function openDrawing([first, second]: DrawingPlan, signal?: AbortSignal): Drawing {
  const pictures = lazyDrawing(first, signal);
  if (!second) return pictures;
  // `--preflight` is for the components of the other preset, and Design2Code's has none.
  const pages = lazyDrawing(
    { ...second, preflight: second.preset === "design2code" ? undefined : second.preflight },
    signal,
  );
  return {
    renders: pictures.renders,
    async draw(images, how = {}) {
      const place: DrawOptions["place"] = (what, key) => what === "pred" ? how.place?.("page", key) : undefined;
      const [picture, page] = await Promise.all([pictures.draw(images, how), pages.draw(images, { ...how, place })]);
      return joinRenders(picture, page);
    },
    close: async () => void await Promise.all([pictures.close(), pages.close()]),
  };
}

function lazyDrawing(options: RendersOptions, signal?: AbortSignal): Drawing {
  let opening: Promise<Renders> | undefined;
  const renders = () =>
    opening ??= import("./renders.ts").then(({ Renders }) => Renders.open(options, signal)).catch((error) => {
      opening = undefined;
      throw error;
    });
  return {
    renders,
    async draw(images, how = {}) {
      if (!images.gt.code && !images.pred?.code && !options.pages) return images;
      const opened = await renders().catch((error) => error instanceof ValidationError ? error : Promise.reject(error));
      if (!(opened instanceof Error)) return opened.draw(images, how);
      const failed = <Read extends ImageRead | null>(read: Read) =>
        read?.file && (read.code || options.pages) ? failedRead(read, `${read.file.name}: ${opened.message}`) : read;
      return { gt: failed(images.gt), pred: failed(images.pred) };
    },
    close: async () => await (await opening?.catch(() => undefined))?.close(),
  };
}
