import { stat } from "node:fs/promises";
import { z } from "zod";
import { reasonOf, ValidationError } from "../../base/errors.ts";
import { resolveListedPath, streamJsonLines, userId } from "../../base/json-lines.ts";
import { scalarFields } from "../../inputs/cells.ts";
import { windowOf } from "../../inputs/window.ts";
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

/** Each side as a path, a `data:` URI or code. */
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

/** A line's ground truth, with its page and its window. Its own image wins over its code. */
export function truthOf(
  { viewport, scale, ...line }: z.infer<typeof truthFields>,
  context: z.RefinementCtx,
): Pick<SampleInput, "gt" | "gtPage" | "window"> {
  const gtPage = line.gt_code ? { name: "gt_code", code: line.gt_code } : line.gt_page || undefined;
  const gt = line.gt_image || line.gt || gtPage;
  if (!gt) return refuse(context, "gt_image: missing. Give gt, gt_image or gt_code");
  try {
    return { gt, gtPage, window: windowOf(scalarFields({ viewport, scale }) ?? {}, "this pair") };
  } catch (error) {
    return refuse(context, reasonOf(error));
  }
}

/** A line's prediction. An image that is null or empty is missing. */
export function predictionOf(line: z.infer<typeof predictionFields>, context: z.RefinementCtx): Source | null {
  const given = (["pred_image", "pred", "pred_code"] as const).filter((name) => line[name] !== undefined);
  if (given.length === 0) return refuse(context, "pred_image: missing. Give pred, pred_image or pred_code");
  const filled = given.filter((name) => line[name]);
  if (filled.length > 1) return refuse(context, `${filled.join(" and ")} are both given: keep one`);
  const isCode = (filled[0] ?? given.at(-1)) === "pred_code";
  return isCode ? { name: "pred_code", code: line.pred_code ?? "" } : line.pred_image || line.pred || null;
}

const pairLine = z.object({ id: userId, ...truthFields.shape, ...predictionFields.shape, meta: z.unknown().optional() })
  .transform((line, context) => {
    const truth = truthOf(line, context);
    if (context.issues.length > 0) return z.NEVER;
    return { id: line.id, ...truth, pred: predictionOf(line, context), fields: scalarFields(line.meta) };
  });
export const lineWithId = z.object({ id: userId });

/**
 * Scores the lines `{id, gt, pred}` of a file, or of stdin for `-`. Every line gets one answer, as soon as it
 * has one, and reading waits for `reply`: a slow reader holds the scoring back instead of filling memory.
 */
export async function answerPairs(
  path: string,
  reply: (answer: Answer, result: SampleResult) => Promise<void>,
  options: PairRunOptions = {},
): Promise<void> {
  const { store, signal, shard = WHOLE_RUN } = options;
  const isListable = store !== undefined && path !== "-" && (await stat(path).catch(() => null))?.isFile();
  const pathOf = (side?: Source | null) => isPath(side) ? resolveListedPath(side, path) : undefined;
  const listed: ListedPair[] = [];
  for await (const { item, line } of isListable ? linesOf(path, WHOLE_RUN, repeatCounter()) : []) {
    const { gt, pred } = line.error === undefined && shard.count > 1 ? line.value : {};
    listed.push({ ...item, gt: gt && pathOf(gt), pred: pred ? pathOf(pred) : null });
  }
  const run = await openPairRun({ ...options, listed: isListable ? listed : undefined });
  let finished = false;
  try {
    const lines = linesOf(path, shard, store === undefined && !options.fills ? undefined : repeatCounter());
    await forEachConcurrently(lines, async ({ line, id, item }) => {
      const given: Omit<SampleInput, "id"> = line.error === undefined
        ? line.value
        : { gt: "", pred: null, error: `${line.where}: ${line.error}` };
      const { gt, gtPage, pred } = given;
      const result = await run.score({
        ...given,
        ...item,
        gt: pathOf(gt) ?? gt,
        gtPage: pathOf(gtPage) ?? gtPage,
        pred: pathOf(pred) ?? pred,
      });
      await reply(answerTo(result, id), result);
    }, { limit: run.scorer.concurrency, signal });
    finished = true;
  } finally {
    await run.close({ finished });
  }
}

/** A shard's lines. One without an id is counted under its place in the file. */
async function* linesOf(path: string, { index, count }: Shard, itemOf = (id: string): ItemId => ({ id })) {
  let position = 0;
  for await (const line of streamJsonLines(path, pairLine)) {
    const id = line.error === undefined ? line.value.id : lineWithId.safeParse(line.raw).data?.id ?? null;
    const item = itemOf(id ?? line.where.replace(/.*, /s, ""));
    if (position++ % count === index) yield { line, id, item };
  }
  // A client may well hang up without asking, but an empty file is a failed export.
  if (position === 0 && path !== "-") {
    throw new ValidationError(`${path} holds no pairs: expected lines of {id, gt, pred}`);
  }
}
