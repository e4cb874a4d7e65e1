// Scores pairs that are given one by one, rather than listed from folders.
import { basename, resolve } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { sampleId } from "../../inputs/listing.ts";
import type { Scores } from "../../metrics/metrics.ts";
import { CodeError } from "../../render/errors.ts";
import { refuseRenderOptions } from "../../render/settings.ts";
import type { Shard } from "../../run/shard.ts";
import type { ItemId } from "../../store/records.ts";
import type { ListedPair } from "../outputs/journal.ts";
import { openScorer, type ScorerSettings, type ScoringOptions } from "../pool/scorer.ts";
import { type SampleResult, whyUnscored } from "../result.ts";
import { type SampleInput, scoreSample } from "../score-sample.ts";
import { type Images, readSides, type Source } from "./read-side.ts";

/** Options for {@linkcode benchPair} and {@linkcode openPairScorer}. */
export interface PairOptions extends ScoringOptions {
  /** The store folder to record the pairs in. Without it, nothing is recorded. */
  store?: string;
  /** The run's name in the store. @default a new, unique name */
  run?: string;
  /** The shard of the run that these pairs belong to. */
  shard?: Shard;
}

/** A pair to score. Each side is the path of an image or of code, a `data:` URI, `{ name, bytes }` or `{ code }`. */
export interface Pair {
  id: string;
  gt: Source;
  pred: Source;
}

/** A pool of workers that score pairs, from {@linkcode openPairScorer}. */
export interface PairScorer {
  settings: ScorerSettings;
  /**
   * Scores a pair. Calls may run concurrently. An absent or unreadable image gives the status `error`, although the
   * store records such a prediction as missing.
   */
  score(pair: Pair): Promise<SampleResult>;
  /** Stops the workers, which would otherwise keep the process alive. */
  close(): Promise<void>;
}

/**
 * Starts workers that keep their networks loaded, to score many pairs.
 *
 * @example Score a pair, then stop the workers
 * ```ts
 * import { openPairScorer } from "uieval";
 *
 * const scorer = await openPairScorer({ metrics: "ssim" });
 * const { scores } = await scorer.score({ id: "1", gt: "gt.png", pred: "pred.png" });
 * await scorer.close();
 * ```
 *
 * @throws {ValidationError} If the options are invalid, or the device cannot be used.
 */
export async function openPairScorer(options: PairOptions = {}): Promise<PairScorer> {
  const run = await openPairRun(options);
  const toItem = options.store === undefined ? (id: string) => ({ id }) : repeatCounter();
  return {
    settings: run.scorer.settings,
    async score({ id, gt, pred }) {
      const result = await run.score({ ...toItem(id), gt, pred });
      if (result.status !== "missing") return result;
      return { ...result, status: "error", reason: whyUnscored(result), fills: null };
    },
    close: () => run.close({ finished: !options.signal?.aborted }),
  };
}

/**
 * Scores one pair in this process, loading only what its metrics need. For many pairs, use {@linkcode openPairScorer}.
 *
 * @example Compare two screenshots
 * ```ts
 * import { benchPair } from "uieval";
 *
 * const { scores } = await benchPair("gt.png", "pred.png", { metrics: "ssim,layout" });
 * ```
 *
 * @param gtImage A path, `-` for stdin, a `data:` URI, `{ name, bytes }` or `{ code }`. So is `predImage`.
 * @throws {CodeError} If the prediction's code fails to render.
 * @throws {ValidationError} If the pair cannot be scored for any other reason.
 */
export async function benchPair(
  gtImage: Source,
  predImage: Source,
  options: Omit<PairOptions, "workers" | "shard"> = {},
): Promise<SampleResult & { scores: Scores }> {
  if (gtImage === "-" && predImage === "-") throw new ValidationError("only one of the two images can come from stdin");
  const sides = await readSides({ gt: gtImage, pred: predImage }, { pipes: true });
  const { gt, pred } = sides;
  const [unreadable] = [gt, pred].flatMap((side) =>
    side?.error ? new ValidationError(`cannot read ${side.reason}`) : []
  );
  // A recorded run counts every pair, so with a store the error is thrown only after the pair is recorded.
  const { store, run: name } = options;
  if (unreadable && store === undefined) throw unreadable;
  if (!unreadable && !gt.code && !pred?.code) refuseRenderOptions(options);

  // Use the id that a folder run would give this ground truth, or else its file name.
  const id = sampleId(basename(gt.path.replace(/\/image\.\w+$/, ""))) ?? basename(gt.path);
  const run = await openPairRun({ ...options, list: "one pair at a time" }, "in_process");
  let result: SampleResult;
  try {
    const pair = `${gt.sha256} ${pred!.isFile || pred!.error ? pred!.path : pred!.sha256}`;
    const repeat = store !== undefined && name !== undefined
      ? (await import("../outputs/run-name.ts")).claimRepeat(store, name, id, pair)
      : 0;
    result = await run.score({ id, repeat, gt: gtImage, pred: predImage }, sides);
  } finally {
    await run.close({ finished: true });
  }
  if (unreadable) throw unreadable;
  if (result.scores) return { ...result, scores: result.scores };
  if (result.error_code) throw new CodeError(result.error_code, whyUnscored(result));
  throw new ValidationError(whyUnscored(result));
}

export interface PairRunOptions extends PairOptions {
  /** All of the run's pairs, if they are known in advance. */
  listed?: ListedPair[];
  /** The name of the list that these pairs extend, if many processes add to one list. */
  list?: string;
  /** Scores the fills of missing predictions. Default: only if there is a store. */
  fills?: boolean;
}

/** Opens a scorer and, if there is a store, the journal for its results. */
export async function openPairRun(options: PairRunOptions, pairs: number | "in_process" = Infinity) {
  const { store, listed, list } = options;
  const scorer = await openScorer(options, pairs);
  // The store's code is imported only if the pairs are recorded.
  const journal = store === undefined ? undefined : await import("../outputs/journal.ts")
    .then(({ openJournal }) =>
      openJournal(store, listed, { settings: { ...scorer.settings }, ...list && { list } }, options)
    )
    .catch(async (error) => {
      await scorer.close();
      throw error;
    });
  const fills = options.fills || journal !== undefined;
  // These pairs have no folder, so their renders are cached in the store, by content.
  const place = store === undefined
    ? undefined
    : (what: string, key: string) =>
      resolve(store, ".renders", key.slice(0, 2), key.slice(2, 32) + (what === "page" ? "-page" : ""));
  return {
    scorer,
    async score(sample: SampleInput, sides?: Images): Promise<SampleResult> {
      const { result } = await scoreSample(sample, scorer, { sides, place, fills });
      journal?.append({ ...result });
      return result;
    },
    async close({ finished }: { finished: boolean }) {
      await scorer.close();
      journal?.close({ finished });
    },
  };
}

/** Returns a function that numbers the repeats of an id, so that each is a separate item. */
export function repeatCounter(): (id: string) => ItemId {
  const seen = new Map<string, number>();
  return (id) => {
    const repeat = seen.get(id);
    seen.set(id, (repeat ?? 0) + 1);
    return { id, repeat };
  };
}
