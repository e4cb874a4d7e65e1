import { ValidationError } from "../../base/errors.ts";
import { checkItem } from "../../base/json-lines.ts";
import { BudgetError } from "../../run/ledger.ts";
import { asKeyError } from "../judge.ts";
import { planRun } from "../plan.ts";
import { errorResult, type JudgeResult } from "../record.ts";
import { requestLine, toRequests } from "../requests.ts";
import { type BatchOptions, batchRun } from "./batch-run.ts";

/** One item of a batch: an image or several, and the exact prompt. Any other field comes back under `meta`. */
export type BatchRequest =
  & { id: string | number; prompt: string; [field: string]: unknown }
  & ({ image_path: string } | { images: string[] });

/**
 * Judges requests by the provider's batch API, at about half the price, and gives a result for every id. Calling it
 * again with the same requests collects the same jobs and submits only what they left unanswered. A request with a
 * missing image, or whose job failed or is still running (`batch_pending`), has a result with an `error`.
 *
 * @throws {ValidationError} For a bad argument, a repeated id, or a manifest that doesn't match.
 * @throws {AuthenticationError} If the key is missing or refused.
 *
 * @example
 * const results = await judgeBatch([{ id: "a", image_path: "a.png", prompt: "Aligned?" }], { model: "gpt-6-luna" });
 */
export async function judgeBatch(
  requests: readonly BatchRequest[],
  options: BatchOptions,
): Promise<Record<string, JudgeResult>> {
  if (!Array.isArray(requests)) throw new ValidationError("requests: expected a list");
  const lines = requests.map((request, i) => {
    const line = checkItem(`requests[${i}]`, request, requestLine);
    if (line.error !== undefined) throw new ValidationError(`${line.where}: ${line.error}`);
    return line;
  });
  // Results are keyed by id, which leaves no room for repeats.
  const once = { ...options, repeat: 1, swap: false };
  const plan = await planRun({ requests: toRequests(lines) }, once);
  const { results, pending, stopped, manifestPath } = await batchRun([{ plan, options: once }]);
  if (stopped !== undefined && !(stopped instanceof BudgetError)) throw asKeyError(stopped);
  const lacking = pending > 0
    ? { code: "batch_pending", message: `its job has not ended: call again to go on from ${manifestPath}` }
    : { code: "not_submitted", message: stopped?.message ?? "submitting was turned off" };
  const finished = new Map(results.map((result) => [result.id, result]));
  return Object.fromEntries(
    plan.tasks.map((task) => [task.request.id, finished.get(task.request.id) ?? errorResult(task, lacking)]),
  );
}
