// Reads and scores the JSON lines of `--pairs`.
import { stat } from "node:fs/promises";
import { z } from "zod";
import { reasonOf, ValidationError } from "../../base/errors.ts";
import { resolveListedPath, streamJsonLines, userId } from "../../base/json-lines.ts";
import { scalarFields } from "../../inputs/cells.ts";
import { parseWindow } from "../../inputs/window.ts";
import { type Shard, WHOLE_RUN } from "../../run/shard.ts";
import { forEachConcurrently } from "../../run/stop.ts";
import type { ItemId } from "../../store/records.ts";
import { type Answer, answerTo } from "../outputs/answer.ts";
import type { ListedPair } from "../outputs/journal.ts";
import { openPairRun, type PairRunOptions, repeatCounter } from "./loose-pairs.ts";
import type { SampleResult } from "../result.ts";
import type { SampleInput } from "../score-sample.ts";
import { isPath, type Source } from "./read-side.ts";

const side = z.string().nullish();

/** A line's fields for the ground truth, which is a path, a `data:` URI or code. */
export const truthFields = z.object({
  gt: side,
  gt_image: side,
  gt_code: side,
  gt_page: side,
  viewport: z.unknown().optional(),
  scale: z.unknown().optional(),
});
export const predictionFields = z.object({ pred: side, pred_image: side, pred_code: side });

function refuse(context: z.RefinementCtx, message: string): never {
  context.addIssue({ code: "custom", message });
  return z.NEVER;
}

/** Returns a line's ground truth, page and window. If it has both an image and code, the code is the page. */
export function parseTruth(
  { viewport, scale, ...line }: z.infer<typeof truthFields>,
  context: z.RefinementCtx,
): Pick<SampleInput, "gt" | "gtPage" | "window"> {
  const gtPage = line.gt_code ? { name: "gt_code", code: line.gt_code } : line.gt_page || undefined;
  const gt = line.gt_image || line.gt || gtPage;
  if (!gt) return refuse(context, "gt_image: missing. Provide gt, gt_image or gt_code");
  try {
    return { gt, gtPage, window: parseWindow(scalarFields({ viewport, scale }) ?? {}, "this pair") };
  } catch (error) {
    return refuse(context, reasonOf(error));
  }
}

/** Returns a line's prediction, or null if its image is null or empty. */
export function parsePrediction(line: z.infer<typeof predictionFields>, context: z.RefinementCtx): Source | null {
  const given = (["pred_image", "pred", "pred_code"] as const).filter((name) => line[name] !== undefined);
  if (given.length === 0) return refuse(context, "pred_image: missing. Provide pred, pred_image or pred_code");
  const filled = given.filter((name) => line[name]);
  if (filled.length > 1) return refuse(context, `${filled.join(" and ")} are both given: keep one`);
  const isCode = (filled[0] ?? given.at(-1)) === "pred_code";
  return isCode ? { name: "pred_code", code: line.pred_code ?? "" } : line.pred_image || line.pred || null;
}

const pairLine = z.object({ id: userId, ...truthFields.shape, ...predictionFields.shape, meta: z.unknown().optional() })
  .transform((line, context) => {
    const truth = parseTruth(line, context);
    if (context.issues.length > 0) return z.NEVER;
    return { id: line.id, ...truth, pred: parsePrediction(line, context), fields: scalarFields(line.meta) };
  });
export const lineWithId = z.object({ id: userId });

/**
 * Scores the lines `{id, gt, pred}` of a file, or of stdin for `-`, and calls `reply` as each finishes. Reading waits for
 * `reply`, so a slow consumer slows the scoring instead of filling memory.
 */
export async function answerPairs(
  path: string,
  reply: (answer: Answer, result: SampleResult) => Promise<void>,
  options: PairRunOptions = {},
): Promise<void> {
  const { store, signal, shard = WHOLE_RUN } = options;
  const isListable = store !== undefined && path !== "-" && (await stat(path).catch(() => null))?.isFile();
  const resolvePath = (side?: Source | null) => isPath(side) ? resolveListedPath(side, path) : undefined;
  const listed: ListedPair[] = [];
  for await (const { item, line } of isListable ? readLines(path, WHOLE_RUN, repeatCounter()) : []) {
    const { gt, pred } = line.error === undefined && shard.count > 1 ? line.value : {};
    listed.push({ ...item, gt: gt && resolvePath(gt), pred: pred ? resolvePath(pred) : null });
  }
  const run = await openPairRun({ ...options, listed: isListable ? listed : undefined });
  let finished = false;
  try {
    const lines = readLines(path, shard, store === undefined && !options.fills ? undefined : repeatCounter());
    await forEachConcurrently(lines, async ({ line, id, item }) => {
      const sample: Omit<SampleInput, "id"> = line.error === undefined
        ? line.value
        : { gt: "", pred: null, error: `${line.where}: ${line.error}` };
      const { gt, gtPage, pred } = sample;
      const sides = {
        gt: resolvePath(gt) ?? gt,
        gtPage: resolvePath(gtPage) ?? gtPage,
        pred: resolvePath(pred) ?? pred,
      };
      const result = await run.score({ ...sample, ...item, ...sides });
      await reply(answerTo(result, id), result);
    }, { limit: run.scorer.concurrency, signal });
    finished = true;
  } finally {
    await run.close({ finished });
  }
}

/** Yields a shard's lines. A line without an id is recorded under its position in the file. */
async function* readLines(path: string, { index, count }: Shard, toItem = (id: string): ItemId => ({ id })) {
  let position = 0;
  for await (const line of streamJsonLines(path, pairLine)) {
    const id = line.error === undefined ? line.value.id : lineWithId.safeParse(line.raw).data?.id ?? null;
    const item = toItem(id ?? line.where.replace(/.*, /s, ""));
    if (position++ % count === index) yield { line, id, item };
  }
  // A client may close stdin without sending anything, but an empty file suggests a failed export.
  if (position === 0 && path !== "-") {
    throw new ValidationError(`${path} holds no pairs: expected lines of {id, gt, pred}`);
  }
}
