// Runs a panel of judges, live or in batches, and adds the votes to their results.
import { groupBy } from "../base/group-by.ts";
import { type BatchRunOptions, callInBatches } from "../calls/batch/batch-run.ts";
import type { ModelCalls } from "../calls/call-run.ts";
import { callLive, type CallsEnded, type LiveOptions } from "../calls/live.ts";
import { makeBallot } from "./panel.ts";
import type { Plan, PlanOptions } from "./plan.ts";
import { JudgeRun } from "./run.ts";
import { VoteBuffer, type VotedResult, withVotes } from "./votes.ts";

export interface JudgingEnded extends CallsEnded {
  results: VotedResult[];
  /** The number of calls that have no result. */
  unfinished: number;
}

/** Judges by live calls. `onResult` gets each result once all the calls for its request are in the store. */
export async function judgeLive(
  judges: readonly ModelCalls<Plan, LiveOptions & PlanOptions>[],
  onResult: (result: VotedResult) => Promise<void>,
): Promise<JudgingEnded> {
  const votes = new VoteBuffer(makeBallot(judges));
  const results: VotedResult[] = [];
  const emit = async (ready: VotedResult[]) => {
    results.push(...ready);
    await Promise.all(ready.map((result) => onResult(result)));
  };
  const ended = await callLive(JudgeRun, judges, (result) => emit(votes.add(result)));
  await emit(votes.rest());
  return { ...ended, results, unfinished: countCalls(judges) - results.length };
}

/** Judges by batch jobs. The results are in the order of the requests. */
export async function judgeInBatches(
  judges: readonly ModelCalls<Plan, BatchRunOptions & PlanOptions>[],
): Promise<JudgingEnded & { manifestPath: string }> {
  const ended = await callInBatches(JudgeRun, judges);
  const ballot = makeBallot(judges);
  const byId = groupBy(ended.results, ({ id }) => id);
  const ids = new Set(judges[0].plan.calls.map(({ id }) => id));
  const results = [...ids].flatMap((id) => withVotes(byId.get(id) ?? [], ballot));
  return { ...ended, results, unfinished: countCalls(judges) - results.length };
}

function countCalls(judges: readonly { plan: Plan }[]): number {
  return judges.reduce((sum, { plan }) => sum + plan.calls.length, 0);
}
