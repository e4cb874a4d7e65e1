// Turns the sides of a pair that are code into images, and keeps them for the next run.
import { join } from "node:path";
import process from "node:process";
import { cacheDir } from "../../base/cache-dir.ts";
import { ValidationError } from "../../base/errors.ts";
import { writeAtomic } from "../../base/files.ts";
import { sha256 } from "../../base/sha256.ts";
import { nameSome } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { copyDetector } from "../../image/same-pixels.ts";
import { bugsOf, isFailure, notesOnFailure, type Page, pageHash, viewFor } from "../../metrics/design2code/page.ts";
import { renderPage } from "../../metrics/design2code/render-page.ts";
import { otherProfile, type Profile } from "../../metrics/metric.ts";
import { hashAssets } from "../../render/assets-hash.ts";
import { codeText } from "../../render/code-names.ts";
import { BrowserError } from "../../render/errors.ts";
import { areUnchanged, forbidding, hashOfFiles, loadFiles, ownImages } from "../../render/local-files.ts";
import { Renderer, type RendererOptions, type RenderRequest } from "../../render/renderer.ts";
import type { ScreenshotWindow } from "../../render/screenshot-window.ts";
import type { RenderSettings, RenderWindow } from "../../render/settings.ts";
import type { RenderFacts, Side } from "../result.ts";
import { failedRead, type ImageRead, type Images } from "../sources/read-side.ts";
import { type Kept, readKept, toKeep, writeKept } from "./kept-renders.ts";
import { TruthWindows } from "./truth-windows.ts";

export interface DrawOptions {
  /** Where a side's render, or the reference's render of the prediction, is kept, less its extension. Default: nowhere. */
  place?(what: Side | "page", key: string): string | undefined;
  /** The sample's own window. A flag overrides it. */
  window?: RenderWindow;
  /** What the ground truth's page asked for in an earlier run, to be hashed again if this run does not draw it. */
  truthPaths?: string[];
  /** Render again what is kept. */
  force?: boolean;
}

export interface RendersOptions extends RendererOptions {
  /** Given for metrics that read pages. `cache` keeps the ground truths' for other models' runs. */
  pages?: { profile: Profile; cache: string };
  /** For the reward. */
  findsArtwork?: boolean;
}

/** A side with its picture, or the reason that it has none, in place of its code. */
interface Drawn {
  read: ImageRead;
  kept?: Kept;
}

/** The candidates for one ground truth come together, so a few of those are remembered. */
const MAX_REMEMBERED = 16;

export class Renders {
  readonly settings: RenderSettings;
  readonly #renderer: Renderer;
  readonly #options: RendersOptions;
  readonly #signal?: AbortSignal;
  readonly #windows = new TruthWindows();
  #hasSaidDoubt = false;
  readonly #truths = new Map<string, Kept>();
  readonly #truthsUnderWay = new Map<string, Promise<Kept>>();

  /** @param signal gives up on the renders under way. No sample has a signal of its own, since samples share renders. */
  static async open(options: RendersOptions, signal?: AbortSignal): Promise<Renders> {
    const { assets: folder, env = process.env } = options;
    const assets = folder === undefined ? undefined : await hashAssets(folder, cacheDir(env));
    return new Renders(await Renderer.open({ ...options, takesComponents: true }), options, assets, signal);
  }

  private constructor(renderer: Renderer, options: RendersOptions, assets?: string, signal?: AbortSignal) {
    [this.#renderer, this.#options, this.#signal] = [renderer, options, signal];
    this.settings = { ...renderer.settings, ...assets && { assets } };
  }

  /** The pair with a picture, or the reason that there is none, in place of each side's code. */
  async draw({ gt, pred, gtPage }: Images, how: DrawOptions): Promise<Images> {
    const { pages } = this.#options;
    const window = this.#renderer.appliedWindow(how.window);
    const gtHtml = gt.code ? gt : gtPage ?? gt;
    const truth = await this.#drawSide("gt", gt, { window }, how);
    const { file, render } = truth.read;
    const forbids = file && forbidding({
      path: gt.path,
      hashes: [gt.sha256, gtHtml.sha256, render?.sha256],
      isShownBy: copyDetector(file.bytes),
    });
    const screenshot = pred?.code && pred.file ? await this.#windowOf(truth, window) : undefined;
    const [truthPage, prediction] = await Promise.all([
      file && pages && !gt.code
        ? this.#drawSide("gt", gtHtml, { window, findsArtwork: false }, { force: how.force })
        : truth,
      forbids && pred && this.#drawSide("pred", pred, { window, forbids, screenshot }, how),
    ]);
    const truthFiles = truthPage.kept?.files ??
      await loadFiles(how.truthPaths ?? [], this.#renderer.accessOf({ ...gtHtml.code, code: "" }));
    const gt_files = hashOfFiles(truthFiles);
    const gt_window = screenshot?.inferred.length && !gt.code
      ? { viewport: screenshot.viewport, scale: screenshot.scale, in_doubt: screenshot.isInDoubt }
      : undefined;
    if (gt_window?.in_doubt && prediction?.kept?.is_page) this.#sayDoubt(file!.name, gt_window.scale);
    const rendering = {
      render: this.settings,
      ...window && { window },
      ...gt_window && { gt_window },
      ...gt_files && { gt_files },
    };
    const images: Images = { gt: truth.read, pred: prediction?.read ?? pred, gtPage, rendering };
    if (!file || !pages) return images;
    if (!truthPage.kept?.page) return { ...images, gt: failedRead(truth.read, whyNoPage(truthPage.read)) };
    if (pred?.file && !pred.code) return { ...images, pred: failedRead(pred, whyNoPage(pred)) };

    const [gtViews, predViews] = [truthPage.kept.page, prediction?.kept?.page];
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
      ...predViews && await this.#inView(pred!.file!.name, prediction!, gtViews, how),
      pages: { gt: gtViews, pred: predViews },
      rendering: { ...rendering, pages: hashes },
    };
  }

  close(): Promise<void> {
    return this.#renderer.close();
  }

  async #windowOf({ read, kept }: Drawn, window?: RenderWindow): Promise<ScreenshotWindow | undefined> {
    if (!read.file || !this.#renderer.followsScreenshot) return;
    const picture = { bytes: read.file.bytes, sha256: read.sha256, isPage: kept?.is_page };
    return await this.#windows.of(picture, this.#renderer.givenWindow(window));
  }

  #sayDoubt(name: string, scale: number): void {
    if (this.#hasSaidDoubt) return;
    this.#hasSaidDoubt = true;
    this.#options.reporter?.log(
      "warn",
      `the pixel density of ${name} is in doubt, and is taken as ${scale}. Set it with --scale, or with a scale for ` +
        "each sample. Other such samples have in_doubt in their gt_window",
    );
  }

  /** The prediction, where the profile's view of its page fails though its render does not, or the reverse. */
  async #inView(name: string, { read, kept }: Drawn, gt: Page, { place }: DrawOptions): Promise<Partial<Images>> {
    const { profile } = this.#options.pages!;
    const page = kept!.page!;
    const view = page[viewFor(profile, gt, page)];
    if (isFailure(view)) {
      const { error, error_code } = view;
      const render = { ...read.render!, error_code };
      const failsUnderBoth = notesOnFailure(otherProfile(profile), gt, page).length > 0;
      return {
        pred: { ...read, file: null, error: "unreadable", reason: `${name}: ${error}`, render },
        notes: failsUnderBoth ? [] : bugsOf(gt, page),
      };
    }
    if (read.file) return {};
    const { png } = view;
    let { render } = read;
    if (!page.bugs.includes("unloaded")) {
      // A page that repeats itself may be too large until it has been cut.
      const base = place?.("page", kept!.key);
      const facts = { sha256: sha256(png), error_code: undefined, warnings: ["it renders only once it has been cut"] };
      if (base) await writeKept(base, { ...facts, key: kept!.key, console: [], unsupported: [], files: {}, png });
      render = { ...render!, ...facts, image: base ? `${base}.png` : null };
    }
    return {
      pred: { ...read, error: undefined, file: { name: `${name}, rendered`, bytes: png }, render } as ImageRead,
    };
  }

  async #drawSide(side: Side, read: ImageRead, more: Partial<RenderRequest>, how: DrawOptions): Promise<Drawn> {
    if (!read.code || !read.file) return { read };
    const { name, bytes } = read.file;
    const { findsArtwork, assets } = this.#options;
    const request: RenderRequest = { ...read.code, code: codeText(bytes), findsArtwork, ...more };
    // The assets are not in the key, since a render is checked against the very files that it loaded.
    const inputs = [read.sha256, request.holds, request.screenshot, this.#renderer.settings];
    const key = sha256(JSON.stringify(request.window ? [...inputs, request.window] : inputs));
    const base = how.place?.(side, key);
    try {
      const stored = base && !how.force ? await this.#ifValid(await readKept(base), key, request) : undefined;
      const kept = stored ?? await (side === "gt" ? this.#truth(key, request, how) : this.#render(key, request, true));
      if (base && !stored) await writeKept(base, kept);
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
      const images = side === "pred" ? await ownImages(kept.files, assets) : [];
      if (images.length > 0) {
        const warning = `the page loaded ${nameSome(images, 5)} from its own folder, which is scored as its work`;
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

  /** A ground truth's render, which the samples that need it at the same time share. */
  #truth(key: string, request: RenderRequest, { force }: DrawOptions): Promise<Kept> {
    const find = async () => {
      const { pages } = this.#options;
      const cached = pages && join(pages.cache, key.slice(0, 2), key.slice(2, 32));
      let kept = await this.#ifValid(this.#truths.get(key), key, request);
      if (!kept && cached && !force) kept = await this.#ifValid(await readKept(cached), key, request);
      if (!kept) {
        kept = await this.#render(key, request, false);
        // A cache that can't be written costs only time, and the workers say so.
        if (cached && kept.png) await writeKept(cached, kept).catch(() => {});
      }
      this.#truths.set(key, kept);
      if (this.#truths.size > MAX_REMEMBERED) this.#truths.delete(this.#truths.keys().next().value!);
      return kept;
    };
    // The same code loads other files in another folder.
    const id = JSON.stringify([key, request.folder, request.findsArtwork]);
    const underWay = this.#truthsUnderWay;
    if (!underWay.has(id)) underWay.set(id, find().finally(() => underWay.delete(id)));
    return underWay.get(id)!;
  }

  async #render(key: string, request: RenderRequest, isPrediction: boolean): Promise<Kept> {
    const [renderer, signal] = [this.#renderer, this.#signal];
    const isPage = this.#options.pages !== undefined;
    const rendering = isPage
      ? renderPage(renderer, request, { isPrediction, signal })
      : renderer.render(request, signal);
    return toKeep(key, await rendering, renderer.timeout, isPage);
  }

  /** A render is valid while its code, its settings and every file that it asked for are the same. */
  async #ifValid(kept: Kept | undefined, key: string, request: RenderRequest): Promise<Kept | undefined> {
    if (kept?.key !== key || (kept.timeout ?? Infinity) < this.#renderer.timeout) return;
    if (request.findsArtwork && kept.png && !kept.artwork) return;
    // Looking for a page's text has limits of its own, so such a failure says nothing of a plain render.
    if (this.#options.pages ? kept.page_version !== VERSION : kept.page_version && !kept.png) return;
    return await areUnchanged(kept.files, this.#renderer.accessOf(request)) ? kept : undefined;
  }
}

function whyNoPage(read: ImageRead): string {
  return read.file ? `${read.file.name} is an image, and Design2Code's metrics need its HTML` : read.reason;
}
