// Pairs that are given one by one, and have no folder.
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

export interface PairOptions extends ScoringOptions {
  /** The store to record the pairs in. Default: none, and nothing is written. */
  store?: string;
  /** The run's name there. Default: a fresh one. */
  run?: string;
  /** The part of that run which these pairs are. */
  shard?: Shard;
}

/** Each side is the path of an image or of code, a `data:` URI, an image file's bytes, or `{ code }`. */
export interface Pair {
  id: string;
  gt: Source;
  pred: Source;
}

export interface PairScorer {
  settings: ScorerSettings;
  /**
   * Any number of calls may be under way.
   * An image that is absent or unreadable gives the status `error`. The store counts such a prediction as missing.
   */
  score(pair: Pair): Promise<SampleResult>;
  /** Ends the workers, which otherwise keep the process alive. */
  close(): Promise<void>;
}

/** Starts workers that keep their networks loaded, and score pairs for as long as they come. */
export async function openPairScorer(options: PairOptions = {}): Promise<PairScorer> {
  const run = await openPairRun(options);
  const itemOf = options.store === undefined ? (id: string) => ({ id }) : repeatCounter();
  return {
    settings: run.scorer.settings,
    async score({ id, gt, pred }) {
      const result = await run.score({ ...itemOf(id), gt, pred });
      return result.status === "missing"
        ? { ...result, status: "error", reason: whyUnscored(result), fills: null }
        : result;
    },
    close: () => run.close({ finished: !options.signal?.aborted }),
  };
}

/**
 * Scores one pair in this process, loading only what its metrics need. For many, use `openPairScorer`.
 * A prediction whose code gives no picture is a CodeError, and any other pair that can't be scored a ValidationError.
 *
 * @param gtImage a path, `-` for stdin, a `data:` URI, an image file's bytes or `{ code }`; `predImage` likewise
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
  // A run counts every pair, so one that is recorded fails only after that.
  const { store, run: name } = options;
  if (unreadable && store === undefined) throw unreadable;
  if (!unreadable && !gt.code && !pred?.code) refuseRenderOptions(options);

  // The id that a run over folders would give this ground truth, else its name.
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
  throw result.error_code
    ? new CodeError(result.error_code, whyUnscored(result))
    : new ValidationError(whyUnscored(result));
}

export interface PairRunOptions extends PairOptions {
  /** All the run's pairs, where they are known ahead. */
  listed?: ListedPair[];
  /** Names the list that they add to, where that is spread over many processes. */
  list?: string;
  /** Score the fills of missing predictions. Default: only for the store. */
  fills?: boolean;
}

/** A scorer, and the journal that its results go to. */
export async function openPairRun(options: PairRunOptions, pairs: number | "in_process" = Infinity) {
  const { store, listed, list } = options;
  const scorer = await openScorer(options, pairs);
  // The store's code is loaded only for pairs that are to be recorded.
  const journal = store === undefined ? undefined : await import("../outputs/journal.ts")
    .then(({ openJournal }) =>
      openJournal(store, listed, { settings: { ...scorer.settings }, ...list && { list } }, options)
    )
    .catch(async (error) => {
      await scorer.close();
      throw error;
    });
  const fills = options.fills || journal !== undefined;
  // Loose pairs have no folder, so their renders are kept in the store, by content.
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

/** Gives a function that makes each listing of an id an item of its own. */
export function repeatCounter(): (id: string) => ItemId {
  const seen = new Map<string, number>();
  return (id) => {
    const repeat = seen.get(id);
    seen.set(id, (repeat ?? 0) + 1);
    return { id, repeat };
  };
}
