import { differences } from "../../run/identity.ts";
import { type RunRecord, timeOf } from "../../store/records.ts";
import { A2UI_RUN, isRetryDue, SET_BY } from "../record.ts";
import type { EvalItem, EvalOptions, EvalPlan } from "./plan-eval.ts";
import { acceptScopeChanges } from "./scope-changes.ts";
import { isSamePrompt, isSameRequest, isSameWording, scopeOf } from "./scope.ts";

/**
 * Sets `saved`, `update` or `earlier` on each of a plan's items, from the records that `plan.run` has read.
 *
 * @throws {ValidationError} If results of different settings would share a mean, or paid replies would be left out.
 */
export function attachSavedReplies(plan: EvalPlan, options: EvalOptions): void {
  const { run, listing, items } = plan;
  const { resume, regrade } = options;
  if (!regrade) {
    const isRegradable = (setting: string) => setting === SET_BY.grader || setting === SET_BY.render_width;
    run.reconcile(listing, {
      hint: ({ settings }) => settings.length > 0 && settings.every(isRegradable) ? "pass --regrade" : undefined,
    });
    acceptScopeChanges(plan, options);
  }
  if (!resume && !regrade) run.warnOfRepeats(items);
  const isJudgedAlike = sameJudgingTest(plan);
  for (const item of items) {
    const { saved, update } = findSaved(item, plan, options, isJudgedAlike);
    if (resume || regrade) Object.assign(item, { saved, update });
    else if (!update && typeof saved?.reply === "string") item.earlier = saved;
  }
}

/** Finds an item's latest reply to its current request, even if a reply to another wording was stored later. */
function findSaved(
  item: EvalItem,
  { run, settings }: EvalPlan,
  { regrade }: EvalOptions,
  isJudgedAlike: (runRecord?: RunRecord) => boolean,
): Pick<EvalItem, "saved" | "update"> {
  const { prompt } = item.task;
  // A regrade may correct the list of existing surfaces, and check the same replies against the new list.
  const isSame = regrade ? isSameWording : isSameRequest;
  const storedPrompt = (runRecord?: RunRecord) => scopeOf(runRecord)?.prompts.get(item.id);
  const latest = run.replies(item)
    .filter(({ value, runRecord }) => {
      const stored = storedPrompt(runRecord);
      return stored ? isSame(stored, prompt) : value.prompt === prompt.prompt;
    })
    .sort((a, b) => timeOf(a.value) - timeOf(b.value))
    .at(-1);
  const current = run.saved(item);
  if (!latest) return { saved: current?.outcome === "provider_error" ? current : undefined };

  const saved = latest.value;
  const oldPrompt = storedPrompt(latest.runRecord);
  if (regrade || !oldPrompt || oldPrompt.target !== prompt.target || !isJudgedAlike(latest.runRecord)) {
    return { saved, update: "regrade" };
  }
  const isDue = isRetryDue(saved.outcome, saved.attempts?.length ?? 0, settings.repair_retries);
  const isUpToDate = saved === current && isSamePrompt(oldPrompt, prompt) && isDue === (saved.awaits_retry ?? false);
  return isUpToDate ? { saved } : { saved, update: "recheck" };
}

/** Returns a test of whether a run record has the plan's grader and rules. A reply that a regrade skipped may not. */
function sameJudgingTest({ settings }: EvalPlan): (runRecord?: RunRecord) => boolean {
  const pinned = A2UI_RUN.pinned(settings);
  const answers = new Map<RunRecord | undefined, boolean>();
  return (runRecord) => {
    if (runRecord && !answers.has(runRecord)) {
      answers.set(runRecord, differences(A2UI_RUN.pinned(runRecord.settings), pinned).length === 0);
    }
    return answers.get(runRecord) ?? false;
  };
}
