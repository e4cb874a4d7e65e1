import { ValidationError } from "../base/errors.ts";
import { checkItem } from "../base/json-lines.ts";
import type { BatchJobOptions } from "../calls/batch/batch-run.ts";
import { asKeyError } from "../calls/call.ts";
import { BudgetError } from "../run/ledger.ts";
import { judgeInBatches } from "./call-judges.ts";
import { planRun } from "./plan.ts";
import { type JudgeResult, judgeResult } from "./record.ts";
import { requestLine, toRequests } from "./requests.ts";
import type { JudgeModelOptions } from "./settings.ts";

/** One request of a batch: one or more images, and the exact prompt. Any other field is returned under the result's `meta`. */
export type BatchRequest =
  & { id: string | number; prompt: string; [field: string]: unknown }
  & ({ image_path: string } | { images: string[] });

/** Options for {@link judgeBatch}. Only `model` is required. */
export interface BatchOptions extends BatchJobOptions, JudgeModelOptions {}

/**
 * Judges many requests through the provider's batch API, at about half the price of live calls. Calling it again with the
 * same requests collects the same jobs, and submits only the requests that they left unanswered.
 *
 * @returns A result for every id. `error` is set for a missing image, a failed job or a running one (`batch_pending`).
 * @throws {ValidationError} For a bad argument, a repeated id, or a manifest that doesn't match the requests.
 * @throws {AuthenticationError} If the key is missing or rejected.
 *
 * @example
 * ```ts
 * import { judgeBatch } from "uieval";
 *
 * const results = await judgeBatch([{ id: "a", image_path: "a.png", prompt: "Aligned?" }], { model: "gpt-6-luna" });
 * ```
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
  const { results, pending, stopped, manifestPath } = await judgeInBatches([{ plan, options: once }]);
  if (stopped !== undefined && !(stopped instanceof BudgetError)) throw asKeyError(stopped);
  const error = pending > 0
    ? { code: "batch_pending", message: `its job has not ended: call again to continue from ${manifestPath}` }
    : { code: "not_submitted", message: stopped?.message ?? "submitting was turned off" };
  const finished = new Map(results.map((result) => [result.id, result]));
  return Object.fromEntries(
    plan.calls.map((call) => [call.id, finished.get(call.id) ?? judgeResult(call, { error })]),
  );
}
