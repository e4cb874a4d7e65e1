// Turns the sides of a pair that are code into images, and keeps them for the next run.
import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UievalError, ValidationError } from "../../base/errors.ts";
import { writeAtomic } from "../../base/files.ts";
import { sha256 } from "../../base/sha256.ts";
import { VERSION } from "../../base/version.ts";
import type { Page, Profile } from "../../metrics/metric.ts";
import { pageHash } from "../../metrics/scorer.ts";
import { whitePage } from "../../render/capture.ts";
import { codeText, stemOf } from "../../render/code-names.ts";
import { BrowserError } from "../../render/errors.ts";
import { readLocalFile } from "../../render/local-files.ts";
import { Renderer, type RendererOptions, type RenderRequest } from "../../render/renderer.ts";
import type { RenderSettings, RenderWindow } from "../../render/settings.ts";
import type { RenderFacts, Side } from "../result.ts";
import { type Kept, readKept, toKeep, writeKept } from "./kept-renders.ts";
import { type PageRendering, renderPage } from "./pages.ts";
import { failedRead, type ImageRead, type Images } from "../sources/read-side.ts";

export interface DrawOptions {
  /** Where a side's render, or the prediction's page, is kept, less its extension. Default: nowhere. */
  place?(what: Side | "page", key: string): string;
  /** The sample's own window. A flag overrides it. */
  window?: RenderWindow;
  /** Render again what is kept. */
  force?: boolean;
}

export interface RendersOptions extends RendererOptions {
  /** Given for metrics that read pages. `cache` keeps the ground truths' for other models' runs. */
  pages?: { profile: Profile; cache: string };
  /** For the reward. */
  findsArtwork?: boolean;
}

/** One picture to make of a side's code. */
interface Job {
  side: Side;
  read: ImageRead;
  more?: Partial<RenderRequest>;
  isPage?: boolean;
}

/** The candidates for one ground truth come together, so a few of those are remembered. */
const MOST_REMEMBERED = 16;

export class Renders {
  readonly #renderer: Renderer;
  readonly #pages: RendersOptions["pages"];
  readonly #findsArtwork?: boolean;
  readonly #signal?: AbortSignal;
  readonly #truths = new Map<string, Kept>();

  /** @param signal gives up on the renders under way */
  static async open(options: RendersOptions, signal?: AbortSignal): Promise<Renders> {
    return new Renders(await Renderer.open({ ...options, takesComponents: true }), options, signal);
  }

  private constructor(renderer: Renderer, { pages, findsArtwork }: RendersOptions, signal?: AbortSignal) {
    [this.#renderer, this.#pages, this.#findsArtwork, this.#signal] = [renderer, pages, findsArtwork, signal];
  }

  get settings(): RenderSettings {
    return this.#renderer.settings;
  }

  /** The pair with a picture, or the reason that there is none, in place of each side's code. */
  async draw({ gt, pred, gtPage }: Images, options: DrawOptions): Promise<Images> {
    const [truth, source] = [await this.#drawSide({ side: "gt", read: gt }, options), gt.code ? gt : gtPage];
    const images: Images = { gt: truth, pred, gtPage, rendering: { render: this.settings } };
    if (!truth.file || !pred?.code && !this.#pages) return images;
    const more = { forbids: givesAway(truth), pageWidth: await widthOf(truth.file.bytes) };
    if (pred) images.pred = await this.#drawSide({ side: "pred", read: pred, more }, options);
    if (!this.#pages) return images;

    const [gtDrawn, predDrawn] = await Promise.all([
      this.#drawPage({ side: "gt", read: source ?? gt }, options),
      images.pred?.file ? this.#drawPage({ side: "pred", read: pred!, more }, options) : undefined,
    ]);
    if (typeof gtDrawn === "string") return { ...images, gt: failedRead(truth, gtDrawn) };
    if (typeof predDrawn === "string") return { ...images, pred: failedRead(images.pred!, predDrawn) };
    // A page that repeats itself may be too large until it has been cut.
    const { file, render } = images.pred ?? {};
    if (file && render?.error_code && predDrawn && !predDrawn.notes.includes("unloaded")) {
      const { png, image } = predDrawn;
      const facts = {
        ...render,
        image,
        sha256: sha256(png),
        error_code: undefined,
        warnings: ["it renders only once it has been cut"],
      };
      images.pred = { ...images.pred!, file: { ...file, bytes: png }, render: facts } as ImageRead;
    }
    const hashes = { gt_code: source!.sha256, gt: pageHash(gtDrawn), pred: predDrawn ? pageHash(predDrawn) : null };
    return { ...images, pages: { gt: gtDrawn, pred: predDrawn }, rendering: { ...images.rendering, pages: hashes } };
  }

  close(): Promise<void> {
    return this.#renderer.close();
  }

  async #drawSide(job: Job, options: DrawOptions): Promise<ImageRead> {
    const { read } = job;
    if (!read.code || !read.file) return read;
    const { name, bytes } = read.file;
    try {
      const { kept, base, isNew } = await this.#keep(job, options);
      const { sha256: hash, error_code, warnings, console } = kept;
      const isInline = !read.isFile;
      if (base && isNew && isInline) await writeAtomic(`${base}.txt`, bytes);
      const code = !isInline ? read.path : base ? `${base}.txt` : null;
      const render: RenderFacts = {
        code,
        image: base && kept.png ? `${base}.png` : null,
        sha256: hash,
        error_code,
        warnings,
        console,
      };
      const png = kept.png ?? await this.#standIn(job, kept);
      return png
        ? { ...read, file: { name: `${name}, rendered`, bytes: png }, render, artwork: kept.artwork }
        : { ...read, file: null, error: "unreadable", reason: `${name}: ${kept.error}`, render };
    } catch (error) {
      if (!(error instanceof BrowserError || error instanceof ValidationError)) throw error;
      return failedRead(read, `${name}: ${error.message}`);
    }
  }

  /** A side's page, or why it has none. */
  async #drawPage(job: Job, options: DrawOptions): Promise<Page & { image: string | null } | string> {
    const { read } = job;
    if (!read.file) return read.reason;
    if (!read.code) return `${read.file.name} is an image, and Design2Code's metrics need its HTML`;
    try {
      const { kept, base } = await this.#keep({ ...job, isPage: true }, options);
      if (kept.png) {
        return {
          png: kept.png,
          blocks: kept.blocks ?? [],
          notes: kept.notes ?? [],
          image: base ? `${base}.png` : null,
        };
      }
      const png = await this.#standIn(job, kept);
      return png ? { png, blocks: [], notes: ["unloaded"], image: null } : `${read.file.name}: ${kept.error}`;
    } catch (error) {
      if (!(error instanceof UievalError)) throw error;
      return `${read.file.name}: ${error.message}`;
    }
  }

  /** Design2Code scores a prediction that fails to load as a white picture. */
  #standIn({ side }: Job, { error_code }: Kept): Promise<Uint8Array> | undefined {
    const isCopied = this.#pages?.profile === "reference" && this.settings.preset === "design2code";
    return isCopied && side === "pred" && error_code !== "no_code" && error_code !== "syntax" ? whitePage() : undefined;
  }

  /** A job's render: the one that is kept, or else a new one, which then is. */
  async #keep(job: Job, { place, force }: DrawOptions) {
    const { side, read, more, isPage } = job;
    const request = {
      ...read.code,
      ...more,
      code: codeText(read.file!.bytes),
      findsArtwork: !isPage && this.#findsArtwork,
    };
    const variant = isPage ? [side, this.#pages!.profile, VERSION] : [];
    const key = sha256(JSON.stringify([read.sha256, request.holds, request.pageWidth, this.settings, ...variant]));
    const base = !isPage ? place?.(side, key) : side === "pred" ? place?.("page", key) : undefined;
    const shared = side === "gt" && this.#pages
      ? join(this.#pages.cache, key.slice(0, 2), key.slice(2, 32))
      : undefined;
    const keptAt = async (path?: string) =>
      path && !force ? await this.#ifCurrent(await readKept(path), key, request) : undefined;
    const stored = await keptAt(base);
    let kept = stored ?? await this.#ifCurrent(this.#truths.get(key), key, request) ?? await keptAt(shared);
    if (!kept) {
      kept = toKeep(key, await this.#render(job, request), this.#renderer.timeout);
      // A cache that can't be written costs only time, and the workers say so.
      if (shared && kept.png) await writeKept(shared, kept).catch(() => {});
    }
    if (side === "gt") this.#truths.set(key, kept);
    if (this.#truths.size > MOST_REMEMBERED) this.#truths.delete(this.#truths.keys().next().value!);
    if (base && !stored) await writeKept(base, kept);
    return { kept, base, isNew: !stored };
  }

  async #render({ side, isPage }: Job, request: RenderRequest): Promise<PageRendering> {
    const renderer = this.#renderer;
    if (!isPage) return await renderer.render(request, this.#signal);
    const files = {};
    const page = await renderPage(
      renderer.read(request),
      side === "pred",
      this.#pages!.profile,
      async (code, findsText) => {
        const rendering = await renderer.render({ ...request, code, findsText }, this.#signal);
        Object.assign(files, rendering.files);
        return rendering;
      },
    );
    return { ...page, files };
  }

  /** A render stands while its code, its settings and every file that it asked for are the same. */
  async #ifCurrent(kept: Kept | undefined, key: string, request: RenderRequest): Promise<Kept | undefined> {
    if (kept?.key !== key || (kept.timeout ?? Infinity) < this.#renderer.timeout) return;
    if (request.findsArtwork && kept.png && !kept.artwork) return;
    for (const [path, hash] of Object.entries(kept.files)) {
      if (((await readLocalFile(path, this.#renderer.accessOf(request)))?.sha256 ?? null) !== hash) return;
    }
    return kept;
  }
}

/** Tells the files that would hand a prediction its ground truth: any copy of it, and its other forms beside it. */
function givesAway({ path, sha256: own, render }: ImageRead): RenderRequest["forbids"] {
  let folder: string | undefined;
  try {
    folder = realpathSync(dirname(path));
  } catch { /* It came as bytes. */ }
  return (other, hash) =>
    hash === own || hash === render?.sha256 ||
    dirname(other) === folder &&
      (stemOf(other) === stemOf(path) && !/\.(css|m?js)$/i.test(other) || basename(other) === "metadata.json");
}

async function widthOf(image: Uint8Array): Promise<number | undefined> {
  const { imageSize } = await import("image-size");
  try {
    return imageSize(image).width;
  } catch {
    // Scoring will say what is wrong with it.
    return undefined;
  }
}
