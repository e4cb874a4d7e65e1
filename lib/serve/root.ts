import { realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { clipped } from "../base/text.ts";
import { type ImageRead, isPath, readImage, type Source } from "../bench/sources/read-side.ts";
import { pageBeside } from "../inputs/listing.ts";

/** Reads the sides that requests name, from one folder and no other. */
export class Root {
  readonly #folder: string;
  readonly #maxBytes: number;

  /** Throws a ValidationError unless `folder` is one, with the pages' shared `assets` and `packages` in it. */
  static async open(folder: string, maxBytes: number, assets?: string, packages?: string): Promise<Root> {
    if (!(await stat(folder).catch(() => undefined))?.isDirectory()) {
      throw new ValidationError(`--root ${folder}: no such folder`);
    }
    const root = new Root(await realpath(folder), maxBytes);
    for (const [flag, dir] of Object.entries({ assets, packages })) {
      if (dir === undefined || await root.#inside(resolve(dir))) continue;
      throw new ValidationError(`--${flag} ${dir}: no such folder under --root, which is ${root.#folder}`);
    }
    return root;
  }

  private constructor(folder: string, maxBytes: number) {
    [this.#folder, this.#maxBytes] = [folder, maxBytes];
  }

  /** As `readImage`. A path that is absent and one that leads outside fail in the same words, which so tell nothing. */
  async read(source: Source): Promise<ImageRead> {
    if (!isPath(source)) return await readImage(source);
    const failed = (why: string): ImageRead => {
      const path = clipped(source, 300);
      return { path, file: null, sha256: null, error: "failed", reason: `${path}: ${why}` };
    };
    const path = await this.#locate(source);
    const stats = path && await stat(path).catch(() => undefined);
    if (!stats) return failed(`no such file under the server's --root, ${this.#folder}`);
    if (stats.size > this.#maxBytes) return failed(`the file is over --max-body, ${this.#maxBytes / 2 ** 20} MB`);
    return await readImage(path);
  }

  /** A ground truth, with its HTML if that is given or lies beside it. */
  async readTruth(source: Source, page?: Source): Promise<{ gt: ImageRead; gtPage?: ImageRead }> {
    const gt = await this.read(source);
    const beside = isPath(source) && gt.file ? pageBeside(gt.path) : undefined;
    const found = page ?? (beside && await this.#locate(beside));
    return { gt, gtPage: found ? await this.read(found) : undefined };
  }

  /** A file keeps its own name, which tells code from images. Its folder must be inside too: a page loads from there. */
  async #locate(given: string): Promise<string | undefined> {
    const path = resolve(this.#folder, given);
    const [folder, file] = await Promise.all([this.#inside(dirname(path)), this.#inside(path)]);
    return folder && file && join(folder, basename(path));
  }

  /** Where a path really leads, if that is in the root. */
  async #inside(path: string): Promise<string | undefined> {
    const real = await realpath(path).catch(() => undefined);
    return real && join(real, sep).startsWith(join(this.#folder, sep)) ? real : undefined;
  }
}
