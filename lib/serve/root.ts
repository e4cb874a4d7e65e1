import { realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { truncate } from "../base/text.ts";
import { type ImageRead, type Images, isPath, readImage, type Source } from "../bench/sources/read-side.ts";
import { pageBeside } from "../inputs/listing.ts";

/** Reads the files that requests name, and refuses any that are outside `--root`. */
export class Root {
  readonly #folder: string;
  readonly #maxBytes: number;

  /** Throws a ValidationError if `folder` is not a folder, or if `assets` or `packages` is outside it. */
  static async open(folder: string, maxBytes: number, assets?: string, packages?: string): Promise<Root> {
    const stats = await stat(folder).catch(() => undefined);
    if (!stats?.isDirectory()) throw new ValidationError(`--root ${folder}: no such folder`);
    const root = new Root(await realpath(folder), maxBytes);
    for (const [flag, dir] of Object.entries({ assets, packages })) {
      if (dir === undefined || await root.#realPathIfInside(resolve(dir))) continue;
      throw new ValidationError(`--${flag} ${dir}: no such folder under --root, which is ${root.#folder}`);
    }
    return root;
  }

  private constructor(folder: string, maxBytes: number) {
    this.#folder = folder;
    this.#maxBytes = maxBytes;
  }

  /** Reads one side of a pair. A file outside the root is reported as absent, so a client can't test for its existence. */
  async read(source: Source): Promise<ImageRead> {
    if (!isPath(source)) return await readImage(source);
    const name = truncate(source, 300);
    const failure = { path: name, file: null, sha256: null, error: "failed" } as const;
    const path = await this.#locate(source);
    const stats = path && await stat(path).catch(() => undefined);
    if (!stats) return { ...failure, reason: `${name}: no such file under the server's --root, ${this.#folder}` };
    if (stats.size <= this.#maxBytes) return await readImage(path);
    return { ...failure, reason: `${name}: the file is over --max-body, ${this.#maxBytes / 2 ** 20} MB` };
  }

  /** Reads a ground truth and its HTML, which is `page` or else the file beside the image, if there is one. */
  async readTruth(source: Source, page?: Source): Promise<Pick<Images, "gt" | "gtPage">> {
    const gt = await this.read(source);
    const besideImage = isPath(source) && gt.file ? pageBeside(gt.path) : undefined;
    const html = page ?? (besideImage && await this.#locate(besideImage));
    return { gt, gtPage: html ? await this.read(html) : undefined };
  }

  /**
   * Returns the path to read, or undefined unless both the file and its folder, which a page can load from, are in the
   * root. A link keeps its name, because the extension distinguishes code from images.
   */
  async #locate(requested: string): Promise<string | undefined> {
    const path = resolve(this.#folder, requested);
    const folder = await this.#realPathIfInside(dirname(path));
    return folder && await this.#realPathIfInside(path) && join(folder, basename(path));
  }

  async #realPathIfInside(path: string): Promise<string | undefined> {
    const real = await realpath(path).catch(() => undefined);
    return real && join(real, sep).startsWith(join(this.#folder, sep)) ? real : undefined;
  }
}
