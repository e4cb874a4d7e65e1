import { readFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { ValidationError } from "../base/errors.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { forEachConcurrently } from "../run/stop.ts";
import type { ImageSource } from "../stats/kind.ts";
import type { Picture } from "./client/pictures.ts";
import { DEFAULT_EMBED_MB, MAX_EMBED_MB } from "./defaults.ts";
import { type Markup, markup } from "./parts.ts";
import {
  type Copy,
  dataUrl,
  fitted,
  inspect,
  linkTo,
  NOT_AVAILABLE,
  type PictureFile,
  reducedCopy,
} from "./picture-file.ts";

export interface PictureOptions {
  /** How many MB of pictures the page holds. Default 12. */
  embed?: number;
  /** Where the page will be saved. Given that, it links to the files of the pictures that it does not hold whole. */
  path?: string;
  reporter?: Reporter;
  signal?: AbortSignal;
}

/** The part of the budget that is for optional pictures: the more, the less the others need. */
const OPTIONAL_PART = { least: 1 / 4, most: 1 / 2 };
/** How many shares of the rest a featured picture gets, where any other gets one. */
const FEATURED_SHARES = 8;
/** A copy of fewer bytes shows too little. */
const MIN_SHARE_BYTES = 1500;
/** Decoding is what takes the time, so there is a budget for that too, for files that a link can stand in for. */
const DECODED_PIXELS_PER_BYTE = 80;

/** `turn` is how early in its run it was shown. */
type Entry = ImageSource & { index: number; turn: number; shares: number };
type Found = Entry & { file: PictureFile; link?: string };

/**
 * A report's pictures, within a budget. One that fits its share is embedded as it is, and any other as a reduced copy with
 * a link to its file. Those for which there is no room only have the link.
 */
export class Pictures {
  readonly #entries = new Map<string, Entry>();
  readonly #optional: { path: string; index: number; rank: number }[] = [];
  #count = 0;
  #turn = 0;

  /** Each run's first pictures get room before any run's later ones. */
  startRun(): void {
    this.#turn = 0;
  }

  /** An `img` that the page's script fills in. */
  show(source: ImageSource, alt: string, { featured = false } = {}): Markup {
    const key = `${source.sha256 ?? ""} ${source.path}`;
    const entry = this.#entries.get(key) ?? { ...source, index: this.#count++, turn: Infinity, shares: 1 };
    entry.turn = Math.min(entry.turn, this.#turn++);
    this.#entries.set(key, entry);
    if (featured) entry.shares = FEATURED_SHARES;
    return markup`<img data-picture="${entry.index}" alt="${alt}">`;
  }

  /** The index of a picture that is no use when reduced. Those of lowest `rank` are embedded while there is room. */
  optional(path: string, rank: number): number {
    this.#optional.push({ path, index: this.#count, rank });
    return this.#count++;
  }

  async encode({ embed = DEFAULT_EMBED_MB, path, reporter = SILENT, signal }: PictureOptions): Promise<Picture[]> {
    if (!(embed >= 0 && embed <= MAX_EMBED_MB)) {
      throw new ValidationError(`embed: expected 0 to ${MAX_EMBED_MB} MB, not ${embed}`);
    }
    const pictures = new Array<Picture>(this.#count);
    const leftOut = (link?: string): Picture => link ? { link } : { absent: "Left out to keep this file small" };
    /** A file that fails now has been damaged or removed. */
    const forEach = <T extends { index: number }>(all: Iterable<T>, work: (one: T) => Promise<unknown>) =>
      forEachConcurrently(all, async (one) => {
        await work(one).catch(() => pictures[one.index] = { absent: NOT_AVAILABLE });
      }, { limit: Math.min(2 * availableParallelism(), 8), signal });

    const found: Found[] = [];
    await forEach(this.#entries.values(), async (entry) => {
      const file = await inspect(entry);
      if (typeof file === "string") return pictures[entry.index] = { absent: file };
      const link = file.isForWeb ? linkTo(file.path, path) : undefined;
      pictures[entry.index] = leftOut(link);
      found.push({ ...entry, file, link });
    });
    found.sort((a, b) => b.shares - a.shares || a.turn - b.turn || a.index - b.index);

    const budget = embed * 1e6;
    const spare = budget - sum(found, ({ file }) => file.bytes);
    let room = Math.max(budget * OPTIONAL_PART.least, Math.min(budget * OPTIONAL_PART.most, spare));
    const optional: Pick<Found, "index" | "file">[] = [];
    for (const one of this.#optional.toSorted((a, b) => a.rank - b.rank)) {
      const file = room > 0 ? await inspect(one) : null;
      pictures[one.index] = typeof file === "string" ? { absent: file } : leftOut(linkTo(one.path, path));
      if (typeof file !== "string" && file?.isForWeb && (room -= file.bytes) >= 0) {
        optional.push({ ...one, file });
      }
    }

    const { whole, reduced, share } = plan(found, budget - sum(optional, ({ file }) => file.bytes));
    const without = found.length - whole.length - reduced.length;
    if (without > 0 && embed > 0) {
      const count = `${found.length - without} of the ${found.length} images`;
      reporter.log("info", `The report holds ${count}. To send it with more, use stats report with a higher --embed`);
    }
    await forEach([...optional, ...whole], async ({ index, file }) => {
      pictures[index] = { data: dataUrl(await readFile(file.path)) };
    });
    if (reduced.length === 0) return pictures;

    const copies: (Found & { copy: Copy })[] = [];
    const progress = reporter.progress("report pictures", reduced.length);
    await forEach(reduced, async (one) => {
      copies.push({ ...one, copy: await reducedCopy(one.file, one.shares * share).finally(() => progress.advance()) });
    }).finally(() => progress.finish());
    // Plain pictures mostly make up for busy ones, and then none needs a second try.
    const isOver = sum(copies, ({ copy }) => copy.bytes.length) > share * sum(reduced, ({ shares }) => shares);
    await forEach(copies, async ({ index, file, link, shares, copy }) => {
      const { bytes } = isOver ? await fitted(copy, file, shares * share) : copy;
      pictures[index] = { data: dataUrl(bytes), size: [file.width, file.height], link };
    });
    return pictures;
  }
}

function sum<T>(all: readonly T[], amountOf: (one: T) => number): number {
  return all.reduce((total, one) => total + amountOf(one), 0);
}

/** Of pictures in order of need, those to embed as they are and those to reduce, with the bytes of one share. */
function plan(wanted: Found[], budget: number): { whole: Found[]; reduced: Found[]; share: number } {
  let [bytes, pixels] = [budget, budget * DECODED_PIXELS_PER_BYTE];
  const chosen = wanted.filter(({ file, shares }) => (bytes -= Math.min(file.bytes, shares * MIN_SHARE_BYTES)) >= 0);
  // Each file that fits in its shares leaves more for the others.
  let shares = sum(chosen, (one) => one.shares);
  const whole = new Set<Found>();
  for (const one of chosen.toSorted((a, b) => a.file.bytes / a.shares - b.file.bytes / b.shares)) {
    if (!one.file.isForWeb || one.file.bytes > one.shares * budget / shares) continue;
    whole.add(one);
    budget -= one.file.bytes;
    shares -= one.shares;
  }
  const reduced = chosen.filter((one) => !whole.has(one)).filter(({ file, link }) =>
    (pixels -= file.width * file.height) >= 0 || !link
  );
  return { whole: [...whole], reduced, share: budget / shares };
}
