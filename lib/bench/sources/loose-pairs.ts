import { basename, resolve } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import type { Scores } from "../../metrics/metrics.ts";
import type { Shard } from "../../run/shard.ts";
import type { ItemId } from "../../store/records.ts";
import type { BenchJournal, ListedPair } from "../outputs/journal.ts";
import { sampleId, type SampleResult } from "../result.ts";
import { evaluate, NO_PREDICTION, resultOf } from "../score-sample.ts";
import { readPair, type Source } from "./read-side.ts";
import { openScorer, type Scorer, type ScorerSettings, type ScoringOptions } from "../pool/scorer.ts";
import { CodeError } from "../../render/errors.ts";
import { refuseRenderOptions } from "../../render/settings.ts";
import type { DrawOptions } from "../render/renders.ts";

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
  /** How many calls of `score` to have under way for every worker to be busy. More simply wait their turn. */
  lanes: number;
  /** An image that is absent or unreadable gives the status `error`. The store counts such a prediction as missing. */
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
    lanes: run.scorer.concurrency,
    async score({ id, gt, pred }) {
      const result = await run.score(itemOf(id), gt, pred);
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
  const pair = await readPair(gtImage, predImage, undefined, { pipes: true });
  const { gt, pred } = pair;
  for (const image of [gt, pred]) if (image?.error) throw new ValidationError(`cannot read ${image.reason}`);

  if (!gt.code && !pred?.code) refuseRenderOptions(options);
  const scorer = await openScorer(options, "in_process");
  // The id that a run over folders would give this ground truth, else its name.
  const id = sampleId(basename(gt.path.replace(/\/image\.\w+$/, ""))) ?? basename(gt.path);
  const images = await scorer.draw(pair, { place: placeIn(options) }).finally(() => scorer.close());
  const { result } = await evaluate(scorer, id, images);
  if (result.error_code && !result.scores) throw new CodeError(result.error_code, whyUnscored(result));
  if (!result.scores) throw new ValidationError(whyUnscored(result));
  const journal = await openPairJournal(options, scorer);
  journal?.append({ ...result });
  journal?.close();
  return { ...result, scores: result.scores };
}

export interface PairRunOptions extends PairOptions {
  /** All the run's pairs, where they are known ahead. */
  listed?: ListedPair[];
  /** Score the fills of missing predictions. Default: only for the store. */
  fills?: boolean;
}

/** A scorer, and the journal that its results go to. */
export async function openPairRun(options: PairRunOptions) {
  const scorer = await openScorer(options, Infinity);
  const journal = await openPairJournal(options, scorer).catch(async (error) => {
    await scorer.close();
    throw error;
  });
  const fills = options.fills || journal !== undefined;
  const record = ({ repeat }: ItemId, result: SampleResult) => {
    journal?.append({ ...result, repeat });
    return result;
  };
  return {
    scorer,
    async score(item: ItemId, gtImage: Source, predImage: Source | null, gtPage?: Source) {
      const images = await scorer.draw(await readPair(gtImage, predImage, gtPage), { place: placeIn(options) });
      return record(item, (await evaluate(scorer, item.id, images, { fills })).result);
    },
    /** Counts an item that names no pair. */
    fail: (item: ItemId, reason: string) =>
      record(item, resultOf(scorer, item.id, NO_IMAGES, { status: "error", reason })),
    async close({ finished }: { finished: boolean }) {
      await scorer.close();
      journal?.close({ finished });
    },
  };
}

/** Loose pairs have no folder, so their renders are kept in the store, by content. */
function placeIn({ store }: PairOptions): DrawOptions["place"] {
  return store === undefined ? undefined : (_, key) => resolve(store, ".renders", key.slice(0, 2), key.slice(2, 32));
}

const NO_IMAGES = { gt_image: "", pred_image: null, gt_sha256: null, pred_sha256: null };

/** Gives a function that makes each listing of an id an item of its own. */
export function repeatCounter(): (id: string) => ItemId {
  const seen = new Map<string, number>();
  return (id) => {
    const repeat = seen.get(id);
    seen.set(id, (repeat ?? 0) + 1);
    return { id, repeat };
  };
}

export function whyUnscored({ status, reason }: SampleResult): string {
  return status === "missing" && reason !== NO_PREDICTION ? `prediction ${reason}` : `${reason}`;
}

/** The store's code is loaded only for pairs that are to be recorded. */
async function openPairJournal(options: PairRunOptions, { settings }: Scorer): Promise<BenchJournal | undefined> {
  if (options.store === undefined) return;
  return (await import("../outputs/journal.ts")).openJournal(
    options.store,
    options.listed,
    { settings: { ...settings } },
    options,
  );
}
