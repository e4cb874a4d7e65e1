import { readFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { ValidationError } from "../base/errors.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { forEachConcurrently } from "../run/stop.ts";
import type { ImageSource } from "../stats/kind.ts";
import { DEFAULT_EMBED_MB, MAX_EMBED_MB } from "./defaults.ts";
import type { ImageFile, ReducedCopy } from "./image-file.ts";
import { dataUrl, inspectImage, linkTo, NOT_AVAILABLE, reduce, shrinkToFit } from "./image-file.ts";
import type { PageImage } from "./page-image.ts";
import { type Markup, markup } from "./parts.ts";

export interface ImageOptions {
  /**
   * How many MB of images to embed in the page, from 0 to 300.
   * @default 12
   */
  embed?: number;
  /** Where the page will be saved. Given this, the page links to the image files that it does not embed in full. */
  path?: string;
  /** Receives progress and notices. */
  reporter?: Reporter;
  /** Stops the encoding of images. */
  signal?: AbortSignal;
}

/** The share of the budget that is reserved for the metrics' pictures. It is larger when the images need less. */
const PICTURE_SHARE = { min: 1 / 4, max: 1 / 2 };
/** The images share the rest of the budget by weight. A featured image has this weight, and any other has 1. */
const FEATURED_WEIGHT = 8;
/** A copy with fewer bytes than this for each unit of weight shows too little to be worth embedding. */
const MIN_COPY_BYTES = 1500;
/** Decoding takes most of the time, so it has a budget too. This limits only the images that can be linked instead. */
const DECODED_PIXELS_PER_BYTE = 80;

interface Entry {
  /** Its index in the page's list of images. */
  index: number;
  /** Files that hold this same image. The first that is still intact is used. */
  sources: ImageSource[];
  /** How many images its run had added before it. */
  order: number;
  weight: number;
}

type ReadableEntry = Entry & { file: ImageFile; link?: string };

/**
 * Collects a report's images, and embeds them within a budget. An image that fits its share of the budget is embedded
 * unchanged. A larger one is embedded as a reduced copy and linked. When the budget runs out, the rest are only linked.
 */
export class Images {
  readonly #entries = new Map<string, Entry>();
  readonly #pictures: { path: string; index: number; rank: number }[] = [];
  #count = 0;
  #countInRun = 0;

  /** Call this before adding a run's images, so that every run's first images are embedded before any run's last. */
  startRun(): void {
    this.#countInRun = 0;
  }

  /**
   * Returns an `img` element, which the page's script fills in. A featured image gets a larger share of the budget.
   * Files that have the same `sharedAs` name and the same hash are treated as one image.
   */
  add(source: ImageSource, alt: string, options: { isFeatured?: boolean; sharedAs?: string } = {}): Markup {
    const key = source.sha256 ? `${source.sha256} ${options.sharedAs ?? source.path}` : source.path;
    const entry = this.#entries.get(key) ?? { index: this.#count++, sources: [], order: Infinity, weight: 1 };
    this.#entries.set(key, entry);
    if (!entry.sources.some(({ path }) => path === source.path)) entry.sources.push(source);
    entry.order = Math.min(entry.order, this.#countInRun++);
    if (options.isFeatured) entry.weight = FEATURED_WEIGHT;
    return markup`<img data-image="${entry.index}" alt="${alt}">`;
  }

  /** Adds a metric's picture and returns its index. Pictures are never reduced, and the lowest ranks are embedded first. */
  addPicture(path: string, rank: number): number {
    this.#pictures.push({ path, index: this.#count, rank });
    return this.#count++;
  }

  /** Returns the page's list of images. */
  async encode({ embed = DEFAULT_EMBED_MB, path, reporter = SILENT, signal }: ImageOptions): Promise<PageImage[]> {
    if (!(embed >= 0 && embed <= MAX_EMBED_MB)) {
      throw new ValidationError(`embed: expected 0 to ${MAX_EMBED_MB} MB, not ${embed}`);
    }
    const budget = embed * 1e6;
    const results = new Array<PageImage>(this.#count);
    const onlyLinked = (link?: string): PageImage => link ? { link } : { absent: "Left out to keep this file small" };
    /** Runs `work` on each entry. It fails only if the entry's file is damaged, or was removed a moment ago. */
    const forEach = <T extends { index: number }>(entries: Iterable<T>, work: (entry: T) => Promise<unknown>) =>
      forEachConcurrently(entries, async (entry) => {
        await work(entry).catch(() => results[entry.index] = { absent: NOT_AVAILABLE });
      }, { limit: Math.min(2 * availableParallelism(), 8), signal });
    const embedUnchanged = (entries: { index: number; file: ImageFile }[]) =>
      forEach(entries, async ({ index, file }) => results[index] = { data: dataUrl(await readFile(file.path)) });

    const readable: ReadableEntry[] = [];
    await forEach(this.#entries.values(), async (entry) => {
      let file: ImageFile | string = NOT_AVAILABLE;
      for (const source of entry.sources) if (typeof file === "string") file = await inspectImage(source);
      if (typeof file === "string") return results[entry.index] = { absent: file };
      const link = file.isWebFormat ? linkTo(file.path, path) : undefined;
      results[entry.index] = onlyLinked(link);
      readable.push({ ...entry, file, link });
    });
    readable.sort((a, b) => b.weight - a.weight || a.order - b.order || a.index - b.index);

    const pictures = this.#pictures.toSorted((a, b) => a.rank - b.rank);
    for (const picture of pictures) results[picture.index] = onlyLinked(linkTo(picture.path, path));
    /** Embeds the next pictures for as long as they fit in `room`, and returns how many bytes that took. */
    const embedPictures = async (room: number) => {
      let used = 0;
      while (pictures.length > 0 && used < room) {
        const file = await inspectImage(pictures[0]);
        if (typeof file !== "string" && used + file.bytes > room) break;
        const { index } = pictures.shift()!;
        if (typeof file === "string") results[index] = { absent: file };
        else if (file.isWebFormat) {
          await embedUnchanged([{ index, file }]);
          used += file.bytes;
        }
      }
      return used;
    };
    const spare = budget - sum(readable, ({ file }) => file.bytes);
    const reserved = Math.max(budget * PICTURE_SHARE.min, Math.min(budget * PICTURE_SHARE.max, spare));
    let remaining = budget - await embedPictures(reserved);

    const { unchanged, reduced, bytesPerWeight } = allocate(readable, remaining);
    const embedded = unchanged.length + reduced.length;
    if (embedded < readable.length && embed > 0) {
      const count = `${embedded} of ${readable.length} images`;
      reporter.log("info", `The report embeds ${count}. For more, run stats report with a higher --embed`);
    }
    await embedUnchanged(unchanged);
    remaining -= sum(unchanged, ({ file }) => file.bytes);

    const copies: (ReadableEntry & { copy: ReducedCopy })[] = [];
    const progress = reduced.length > 0 ? reporter.progress("report images", reduced.length) : undefined;
    await forEach(reduced, async (entry) => {
      const copy = await reduce(entry.file, entry.weight * bytesPerWeight).finally(() => progress?.advance());
      copies.push({ ...entry, copy });
    }).finally(() => progress?.finish());
    // Plain images usually make up for busy ones, and then no copy has to be made twice.
    const isOverBudget = sum(copies, ({ copy }) => copy.bytes.length) > bytesPerWeight * sum(reduced, weightOf);
    await forEach(copies, async ({ index, file, link, weight, copy }) => {
      const { bytes } = isOverBudget ? await shrinkToFit(copy, file, weight * bytesPerWeight) : copy;
      results[index] = { data: dataUrl(bytes), size: [file.width, file.height], link };
      remaining -= bytes.length;
    });

    await embedPictures(remaining);
    return results;
  }
}

const weightOf = ({ weight }: Entry) => weight;

function sum<T>(entries: readonly T[], amount: (entry: T) => number): number {
  return entries.reduce((total, entry) => total + amount(entry), 0);
}

/** Decides which images to embed unchanged and which to reduce, given the images in order of priority. */
function allocate(entries: ReadableEntry[], budget: number) {
  let bytesLeft = budget;
  let pixelsLeft = budget * DECODED_PIXELS_PER_BYTE;
  const affordable = entries.filter(({ file, weight }) => {
    bytesLeft -= Math.min(file.bytes, weight * MIN_COPY_BYTES);
    return bytesLeft >= 0;
  });
  // Start with the smallest files, because each that is smaller than its share leaves more for the others.
  let totalWeight = sum(affordable, weightOf);
  const unchanged = new Set<ReadableEntry>();
  for (const entry of affordable.toSorted((a, b) => a.file.bytes / a.weight - b.file.bytes / b.weight)) {
    if (!entry.file.isWebFormat || entry.file.bytes > entry.weight * budget / totalWeight) continue;
    unchanged.add(entry);
    budget -= entry.file.bytes;
    totalWeight -= entry.weight;
  }
  const reduced = affordable.filter((entry) => !unchanged.has(entry)).filter(({ file, link }) => {
    pixelsLeft -= file.width * file.height;
    return pixelsLeft >= 0 || !link;
  });
  return { unchanged: [...unchanged], reduced, bytesPerWeight: budget / totalWeight };
}
