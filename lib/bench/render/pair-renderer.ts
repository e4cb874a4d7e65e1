// Renders the sides of a pair that are code, and caches the images for later runs.
import { join } from "node:path";
import process from "node:process";
import { cacheDir } from "../../base/cache-dir.ts";
import { ValidationError } from "../../base/errors.ts";
import { writeAtomic } from "../../base/files.ts";
import { sha256 } from "../../base/sha256.ts";
import { listNames } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { copyDetector } from "../../image/same-pixels.ts";
import {
  findPageBugs,
  isFailure,
  notesOnFailure,
  type Page,
  pageHash,
  viewFor,
} from "../../metrics/design2code/page.ts";
import { renderPage } from "../../metrics/design2code/render-page.ts";
import { otherProfile, type Profile } from "../../metrics/metric.ts";
import { hashAssets } from "../../render/assets-hash.ts";
import { codeText } from "../../render/code-names.ts";
import { BrowserError } from "../../render/errors.ts";
import { areUnchanged, groundTruthFilter, hashOfFiles, loadFiles, localImageNames } from "../../render/local-files.ts";
import { Renderer, type RendererOptions, type RenderRequest } from "../../render/renderer.ts";
import { truthWindow } from "../../inputs/truth-window.ts";
import type { ScreenshotWindow } from "../../render/screenshot-window.ts";
import type { RenderSettings, RenderWindow } from "../../render/settings.ts";
import type { RenderFacts, Side } from "../result.ts";
import { failedRead, type ImageRead, type Images } from "../sources/read-side.ts";
import { hashRequested } from "../requested-files.ts";
import { type CachedRender, readCachedRender, toCachedRender, writeCachedRender } from "./render-cache.ts";

export interface DrawOptions {
  /** Returns where to cache a render, without the extension. `page` is the render for Design2Code's metrics. */
  place?(what: Side | "page", key: string): string | undefined;
  /** The sample's own window. `--viewport` and `--scale` override it. */
  window?: RenderWindow;
  /** The files that the ground truth's page requested in an earlier run, to rehash if this run does not render it. */
  truthPaths?: string[];
  /** Ignores cached renders. */
  force?: boolean;
}

export interface PairRendererOptions extends RendererOptions {
  /** Set for metrics that read pages. The folder `cache` shares the ground truths' pages between runs. */
  pages?: { profile: Profile; cache: string };
  /** Whether to find the page's image regions, which the reward needs. */
  findsArtwork?: boolean;
}

/** A side whose code has been replaced by its image, or by the reason that rendering failed. */
interface Drawn {
  read: ImageRead;
  kept?: CachedRender;
}

// The candidates for one ground truth arrive together, so small in-memory caches are enough.
const MAX_CACHED_TRUTHS = 16;
const MAX_CACHED_WINDOWS = 64;

export class PairRenderer {
  readonly settings: RenderSettings;
  readonly #renderer: Renderer;
  readonly #options: PairRendererOptions;
  readonly #signal?: AbortSignal;
  readonly #windows = new Map<string, Promise<ScreenshotWindow | undefined>>();
  #hasWarnedOfScale = false;
  readonly #truths = new Map<string, CachedRender>();
  readonly #truthsUnderWay = new Map<string, Promise<CachedRender>>();

  /** @param signal aborts the renders in progress. Samples share renders, so they have no signals of their own. */
  static async open(options: PairRendererOptions, signal?: AbortSignal): Promise<PairRenderer> {
    const { assets: folder, env = process.env } = options;
    const assets = folder === undefined ? undefined : await hashAssets(folder, cacheDir(env));
    return new PairRenderer(await Renderer.open({ ...options, takesComponents: true }), options, assets, signal);
  }

  private constructor(renderer: Renderer, options: PairRendererOptions, assets?: string, signal?: AbortSignal) {
    this.#renderer = renderer;
    this.#options = options;
    this.#signal = signal;
    this.settings = { ...renderer.settings, ...assets && { assets } };
  }

  /** Replaces each side's code with its image, or with the reason that rendering failed. */
  async draw({ gt, pred, gtPage }: Images, options: DrawOptions): Promise<Images> {
    const { pages } = this.#options;
    const window = this.#renderer.appliedWindow(options.window);
    const gtHtml = gt.code ? gt : gtPage ?? gt;
    const truth = await this.#drawSide("gt", gt, { window }, options);
    const { file, render } = truth.read;
    const forbids = file && groundTruthFilter({
      path: gt.path,
      hashes: [gt.sha256, gtHtml.sha256, render?.sha256],
      isShownBy: copyDetector(file.bytes),
    });
    const screenshot = pred?.code && pred.file ? await this.#inferWindow(truth, window) : undefined;
    const [truthPage, prediction] = await Promise.all([
      file && pages && !gt.code
        ? this.#drawSide("gt", gtHtml, { window, findsArtwork: false }, { force: options.force })
        : truth,
      forbids && pred && this.#drawSide("pred", pred, { window, forbids, screenshot }, options),
    ]);
    const truthFiles = truthPage.kept?.files ??
      await loadFiles(options.truthPaths ?? [], this.#renderer.fileAccessFor({ ...gtHtml.code, code: "" }));
    const gt_files = hashOfFiles(truthFiles);
    const gt_window = screenshot?.inferred.length && !gt.code
      ? { viewport: screenshot.viewport, scale: screenshot.scale, in_doubt: screenshot.isInDoubt }
      : undefined;
    if (gt_window?.in_doubt && prediction?.kept?.is_page) this.#warnOfScale(file!.name, gt_window.scale);
    const requested_files = {
      gt: hashRequested(gt, truthPage.kept || options.truthPaths ? gtHtml : gt, truthFiles),
      pred: pred ? hashRequested(pred, pred, prediction?.kept?.files) : undefined,
    };
    const rendering = {
      render: this.settings,
      ...window && { window },
      ...gt_window && { gt_window },
      ...gt_files && { gt_files },
      ...(requested_files.gt || requested_files.pred) && { requested_files },
    };
    const images: Images = { gt: truth.read, pred: prediction?.read ?? pred, gtPage, rendering };
    if (!file || !pages) return images;
    if (!truthPage.kept?.page) return { ...images, gt: failedRead(truth.read, whyNoPage(truthPage.read)) };
    if (pred?.file && !pred.code) return { ...images, pred: failedRead(pred, whyNoPage(pred)) };

    const gtViews = truthPage.kept.page;
    const predViews = prediction?.kept?.page;
    const gtView = gtViews[viewFor(pages.profile, gtViews, predViews)];
    if (isFailure(gtView)) return { ...images, gt: failedRead(truth.read, `${gtHtml.file!.name}: ${gtView.error}`) };
    const hashes = {
      gt_code: gtHtml.sha256,
      gt: pageHash(gtViews),
      pred: predViews ? pageHash(predViews) : null,
      gt_paths: Object.keys(truthFiles).sort(),
    };
    return {
      ...images,
      ...predViews && await this.#applyProfileView(pred!.file!.name, prediction!, gtViews, options),
      pages: { gt: gtViews, pred: predViews },
      rendering: { ...rendering, pages: hashes },
    };
  }

  /** Returns the parts of a sample's window that no option overrides, as its result records them. */
  appliedWindow(window?: RenderWindow): RenderWindow | undefined {
    return this.#renderer.appliedWindow(window);
  }

  close(): Promise<void> {
    return this.#renderer.close();
  }

  /** Infers the window for a prediction from its ground truth's image. A bad image is reported later, by scoring. */
  async #inferWindow({ read, kept }: Drawn, window?: RenderWindow): Promise<ScreenshotWindow | undefined> {
    if (!read.file || !this.#renderer.followsScreenshot) return;
    const given = this.#renderer.givenWindow(window);
    const key = JSON.stringify([read.sha256, given, kept?.is_page]);
    const inferred = this.#windows.get(key) ?? truthWindow(read.file.bytes, kept?.is_page, given);
    setBounded(this.#windows, key, inferred, MAX_CACHED_WINDOWS);
    return await inferred;
  }

  #warnOfScale(name: string, scale: number): void {
    if (this.#hasWarnedOfScale) return;
    this.#hasWarnedOfScale = true;
    this.#options.reporter?.log(
      "warn",
      `the pixel density of ${name} is uncertain; assuming ${scale}. Set it with --scale or a "scale" field for ` +
        "each sample. Other uncertain samples have gt_window.in_doubt set",
    );
  }

  /** Corrects the prediction's result if the profile's view of its page fails but the render does not, or vice versa. */
  async #applyProfileView(name: string, { read, kept }: Drawn, gt: Page, { place }: DrawOptions) {
    const { profile } = this.#options.pages!;
    const page = kept!.page!;
    const view = page[viewFor(profile, gt, page)];
    if (isFailure(view)) {
      const { error, error_code } = view;
      const render = { ...read.render!, error_code };
      const failsUnderBoth = notesOnFailure(otherProfile(profile), gt, page).length > 0;
      const pred: ImageRead = { ...read, file: null, error: "unreadable", reason: `${name}: ${error}`, render };
      return { pred, notes: failsUnderBoth ? [] : findPageBugs(gt, page) };
    }
    if (read.file) return {};
    const { png } = view;
    let { render } = read;
    if (!page.bugs.includes("unloaded")) {
      // A page that repeats itself may be too large to render until the repetition has been cut.
      const base = place?.("page", kept!.key);
      const facts = { sha256: sha256(png), error_code: undefined, warnings: ["it renders only once it has been cut"] };
      if (base) {
        await writeCachedRender(base, { ...facts, key: kept!.key, console: [], unsupported: [], files: {}, png });
      }
      render = { ...render!, ...facts, image: base ? `${base}.png` : null };
    }
    return {
      pred: { ...read, error: undefined, file: { name: `${name}, rendered`, bytes: png }, render } as ImageRead,
    };
  }

  async #drawSide(
    side: Side,
    read: ImageRead,
    overrides: Partial<RenderRequest>,
    options: DrawOptions,
  ): Promise<Drawn> {
    if (!read.code || !read.file) return { read };
    const { name, bytes } = read.file;
    const { findsArtwork, assets } = this.#options;
    const request: RenderRequest = { ...read.code, code: codeText(bytes), findsArtwork, ...overrides };
    // The key leaves out the assets, because a cached render is checked against the files that it loaded.
    const inputs = [read.sha256, request.holds, request.screenshot, this.#renderer.settings];
    const key = sha256(JSON.stringify(request.window ? [...inputs, request.window] : inputs));
    const base = options.place?.(side, key);
    try {
      const stored = base && !options.force
        ? await this.#ifValid(await readCachedRender(base), key, request)
        : undefined;
      const kept = stored ??
        await (side === "gt" ? this.#renderTruth(key, request, options) : this.#render(key, request, true));
      if (base && !stored) await writeCachedRender(base, kept);
      if (base && !stored && !read.isFile) await writeAtomic(`${base}.txt`, bytes);
      const render: RenderFacts = {
        code: read.isFile ? read.path : base ? `${base}.txt` : null,
        image: base && kept.png ? `${base}.png` : null,
        sha256: kept.sha256,
        error_code: kept.error_code,
        warnings: kept.warnings,
        console: kept.console,
        ...kept.is_page && { is_page: true },
        ...kept.unsupported.length > 0 && { unsupported: kept.unsupported },
      };
      const images = side === "pred" ? await localImageNames(kept.files, assets) : [];
      if (images.length > 0) {
        const warning = `the page loaded ${listNames(images, 5)} from its own folder, which is scored as its work`;
        Object.assign(render, { images, warnings: [...kept.warnings, warning] });
      }
      const drawn: ImageRead = kept.png
        ? { ...read, file: { name: `${name}, rendered`, bytes: kept.png }, render, artwork: kept.artwork }
        : { ...read, file: null, error: "unreadable", reason: `${name}: ${kept.error}`, render };
      return { read: drawn, kept };
    } catch (error) {
      if (!(error instanceof BrowserError || error instanceof ValidationError)) throw error;
      return { read: failedRead(read, `${name}: ${error.message}`) };
    }
  }

  /** Renders a ground truth, or takes it from a cache. Concurrent samples share one render. */
  #renderTruth(key: string, request: RenderRequest, { force }: DrawOptions): Promise<CachedRender> {
    const find = async () => {
      const { pages } = this.#options;
      const cached = pages && join(pages.cache, key.slice(0, 2), key.slice(2, 32));
      let kept = await this.#ifValid(this.#truths.get(key), key, request);
      if (!kept && cached && !force) kept = await this.#ifValid(await readCachedRender(cached), key, request);
      if (!kept) {
        kept = await this.#render(key, request, false);
        // An unwritable cache only costs time, and the workers already warn about it.
        if (cached && kept.png) await writeCachedRender(cached, kept).catch(() => {});
      }
      setBounded(this.#truths, key, kept, MAX_CACHED_TRUTHS);
      return kept;
    };
    // The folder is part of the id, because the same code can load different files in another folder.
    const id = JSON.stringify([key, request.folder, request.findsArtwork]);
    const underWay = this.#truthsUnderWay;
    if (!underWay.has(id)) underWay.set(id, find().finally(() => underWay.delete(id)));
    return underWay.get(id)!;
  }

  async #render(key: string, request: RenderRequest, isPrediction: boolean): Promise<CachedRender> {
    const renderer = this.#renderer;
    const signal = this.#signal;
    const isPage = this.#options.pages !== undefined;
    const rendering = isPage
      ? renderPage(renderer, request, { isPrediction, signal })
      : renderer.render(request, signal);
    return toCachedRender(key, await rendering, renderer.timeout, isPage);
  }

  /** Returns the cached render if its code, its settings and every file that it requested are unchanged. */
  async #ifValid(
    kept: CachedRender | undefined,
    key: string,
    request: RenderRequest,
  ): Promise<CachedRender | undefined> {
    if (kept?.key !== key || (kept.timeout ?? Infinity) < this.#renderer.timeout) return;
    if (request.findsArtwork && kept.png && !kept.artwork) return;
    // Extracting a page's text has stricter limits, so a failure there does not mean that a plain render would fail.
    if (this.#options.pages ? kept.page_version !== VERSION : kept.page_version && !kept.png) return;
    return await areUnchanged(kept.files, this.#renderer.fileAccessFor(request)) ? kept : undefined;
  }
}

/** Sets a key, and drops the oldest entry if the map grows beyond `maxSize`. */
function setBounded<Value>(map: Map<string, Value>, key: string, value: Value, maxSize: number): void {
  map.set(key, value);
  if (map.size > maxSize) map.delete(map.keys().next().value!);
}

function whyNoPage(read: ImageRead): string {
  return read.file ? `${read.file.name} is an image, and Design2Code's metrics need its HTML` : read.reason;
}
