import { appendFileSync, existsSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import { reasonOf, UievalError, ValidationError } from "../../base/errors.ts";
import { removeIfEmpty, sweepDrafts, writeAtomic } from "../../base/files.ts";
import { groupBy } from "../../base/group-by.ts";
import { type Shard, WHOLE_RUN } from "../../run/shard.ts";
import type { Result } from "../record.ts";
import { safeName } from "../../base/safe-name.ts";

export interface RenderFile {
  /** The end of the file's name, such as `.png`. */
  suffix: string;
  png: Uint8Array;
}

type ItemId = Pick<Result, "model" | "id" | "repeat">;

/** A run's output folder. Shards share it: each writes a separate summary and log, and its items under `details/`. */
export class ResultsFolder {
  readonly logPath: string;
  readonly #dir: string;
  readonly #summary: string;
  readonly #files: FileList;
  /** The files that earlier runs wrote, by item. */
  readonly #earlierFiles: Map<string, { path: string }[]>;

  /** Creates the folder. With `clean`, removes the files that earlier runs wrote. Throws if it cannot be written. */
  static async open(
    dir: string,
    { shard = WHOLE_RUN, clean = false }: { shard?: Shard; clean?: boolean },
  ): Promise<ResultsFolder> {
    try {
      await mkdir(dir, { recursive: true });
      await sweepDrafts(dir);
      await sweepDrafts(join(dir, "details"), { recursive: true });
      return new ResultsFolder(dir, shard, clean);
    } catch (cause) {
      throw new ValidationError(
        `cannot keep results in ${dir}: ${reasonOf(cause)}. Choose another folder with --results`,
        { cause },
      );
    }
  }

  private constructor(dir: string, { index, count }: Shard, clean: boolean) {
    const tag = count === 1 ? "" : `.shard-${index}-of-${count}`;
    const log = `output${tag}.log`;
    this.#dir = dir;
    this.#summary = `summary${tag}.md`;
    this.logPath = join(dir, log);
    this.#files = new FileList(dir, tag);
    const isForeign = (path: string) =>
      existsSync(join(dir, path)) && !this.#files.entries().some((file) => file.path === path);
    if (isForeign(this.#summary)) throw new Error(`it has a ${this.#summary} that uieval did not write`);
    const isLogForeign = isForeign(log);
    if (clean) this.#files.clean({ everyShard: count === 1 });
    this.#earlierFiles = groupBy(this.#files.entries(), ({ owner }) => owner);
    this.#files.add(this.#summary);
    if (!isLogForeign) this.#files.add(log);
    // Until this run writes its summary, an earlier run's summary would be mistaken for it.
    this.#files.remove(this.#summary);
  }

  /** Returns the absolute path of one of an item's files. */
  pathOf(item: ItemId, suffix: string): string {
    return resolve(this.#dir, itemStem(item) + suffix);
  }

  /** Writes an item's raw reply, its result with the messages, and its renders. Removes the item's outdated files. */
  async writeItem(result: Result, messages: unknown[], renders: RenderFile[]): Promise<void> {
    const { kind: _kind, reply, ...fields } = result;
    const stem = itemStem(result);
    const files = new Map<string, string | Uint8Array>(renders.map(({ suffix, png }) => [stem + suffix, png]));
    if (typeof reply === "string") files.set(`${stem}.txt`, reply);
    files.set(`${stem}.json`, JSON.stringify({ ...fields, messages }, null, 2) + "\n");
    for (const [path, data] of files) {
      this.#files.add(path, stem);
      await writeAtomic(join(this.#dir, path), data);
    }
    for (const { path } of this.#earlierFiles.get(stem) ?? []) if (!files.has(path)) this.#files.remove(path);
  }

  writeSummary(markdown: string): Promise<void> {
    return writeAtomic(join(this.#dir, this.#summary), markdown);
  }
}

/** Returns the path of an item's files, without a suffix. File names count repeats from 1. */
function itemStem({ model, id, repeat }: ItemId): string {
  return `details/${safeName(model)}/${safeName(id)}.${repeat + 1}`;
}

const LIST_NAME = /^\.uieval-files(\.shard-\d+-of-\d+)?$/;
/** A listed path that doesn't match is ignored, so that an edited list cannot make uieval delete other files. */
const RESULT_PATH =
  /^(summary(\.shard-\d+-of-\d+)?\.md|output(\.shard-\d+-of-\d+)?\.log|details\/[^/.][^/]*\/[^/]+\.(txt|json|png))$/;

/**
 * Tracks the files that uieval has written in a results folder, by relative path, with the item that each belongs to.
 * A file is listed before it is written, so a kill leaves none unlisted. Each shard appends to a separate list file.
 */
class FileList {
  readonly #dir: string;
  readonly #name: string;
  readonly #lists = new Map<string, Map<string, string>>();

  /** `tag` is empty, or names a shard as `.shard-0-of-4`. The folder must exist. */
  constructor(dir: string, tag: string) {
    this.#dir = dir;
    this.#name = `.uieval-files${tag}`;
    for (const name of readdirSync(dir).filter((name) => LIST_NAME.test(name))) {
      const lines = readFileSync(join(dir, name), "utf8").split("\n").map((line) => line.split("\t"));
      const listed = lines.filter(([path]) => RESULT_PATH.test(path));
      this.#lists.set(name, new Map(listed.map(([path, owner = ""]) => [path, owner])));
    }
  }

  /** Lists the files of all shards. */
  entries(): { path: string; owner: string }[] {
    return [...this.#lists.values()].flatMap((list) => [...list].map(([path, owner]) => ({ path, owner })));
  }

  add(path: string, owner = ""): void {
    const shardFiles = this.#lists.get(this.#name) ?? new Map();
    if (shardFiles.has(path)) return;
    const list = join(this.#dir, this.#name);
    try {
      // The line break comes first, in case a kill left the previous line unfinished.
      appendFileSync(list, `\n${path}\t${owner}`);
    } catch (cause) {
      throw new UievalError(`cannot write ${list}: ${reasonOf(cause)}`, { cause });
    }
    this.#lists.set(this.#name, shardFiles.set(path, owner));
  }

  /** Removes a listed file, unless a symbolic link puts it outside the folder. */
  remove(path: string): void {
    const file = join(this.#dir, path);
    if (existsSync(file) && (realpathSync(dirname(file)) + sep).startsWith(realpathSync(this.#dir) + sep)) rmSync(file);
  }

  /** Removes the listed files. A shard removes only those in its list, since other shards may be running. */
  clean({ everyShard }: { everyShard: boolean }): void {
    for (const [name, list] of this.#lists) {
      if (!everyShard && name !== this.#name) continue;
      const paths = [...list.keys()];
      for (const path of paths) this.remove(path);
      const folders = everyShard ? paths.filter((path) => path.includes("/")).map(dirname) : [];
      for (const folder of new Set(folders)) removeIfEmpty(join(this.#dir, folder));
      rmSync(join(this.#dir, name));
      this.#lists.delete(name);
    }
  }
}
