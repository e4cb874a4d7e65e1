import { differences } from "../../run/identity.ts";
import { type RunRecord, timeOf } from "../../store/records.ts";
import { A2UI_RUN, isRetryDue, SET_BY } from "../record.ts";
import type { EvalItem, EvalOptions, EvalPlan } from "./plan-eval.ts";
import { acceptScopeChanges } from "./scope-changes.ts";
import { isSamePrompt, isSameRequest, isSameWording, scopeOf } from "./scope.ts";

/**
 * Gives a plan's items what the run has of them, as it was last read.
 *
 * @throws {ValidationError} If results of different settings would share a mean, or paid replies would be left out.
 */
export function takeUpSaved(plan: EvalPlan, options: EvalOptions): void {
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
  const isJudgedAlike = judgedAlikeTest(plan);
  for (const item of items) {
    const { saved, update } = findSaved(item, plan, options, isJudgedAlike);
    if (resume || regrade) Object.assign(item, { saved, update });
    else if (!update && typeof saved?.reply === "string") item.earlier = saved;
  }
}

/** An item's latest reply to its request as that now stands, even if a reply to another wording came after it. */
function findSaved(
  item: EvalItem,
  { run, settings }: EvalPlan,
  { regrade }: EvalOptions,
  isJudgedAlike: (runRecord?: RunRecord) => boolean,
): Pick<EvalItem, "saved" | "update"> {
  const { prompt } = item.task;
  // A regrade may correct the list of surfaces that exist, to check the replies against it.
  const fits = regrade ? isSameWording : isSameRequest;
  const promptOf = (runRecord?: RunRecord) => scopeOf(runRecord)?.prompts.get(item.id);
  const latest = run.replies(item)
    .filter(({ value, runRecord }) =>
      promptOf(runRecord) ? fits(promptOf(runRecord)!, prompt) : value.prompt === prompt.prompt
    )
    .sort((a, b) => timeOf(a.value) - timeOf(b.value))
    .at(-1);
  const current = run.saved(item);
  if (!latest) return { saved: current?.outcome === "provider_error" ? current : undefined };

  const saved = latest.value;
  const then = promptOf(latest.runRecord);
  if (regrade || !then || then.target !== prompt.target || !isJudgedAlike(latest.runRecord)) {
    return { saved, update: "regrade" };
  }
  const isDue = isRetryDue(saved.outcome, saved.attempts?.length ?? 0, settings.repair_retries);
  const isUpToDate = saved === current && isSamePrompt(then, prompt) && isDue === (saved.awaits_retry ?? false);
  return isUpToDate ? { saved } : { saved, update: "recheck" };
}

/** Tests whether a run record has the plan's grader and rules. It may not, if a regrade has passed a reply by. */
function judgedAlikeTest({ settings }: EvalPlan): (runRecord?: RunRecord) => boolean {
  const pinned = A2UI_RUN.pinned(settings);
  const answers = new Map<RunRecord | undefined, boolean>();
  return (runRecord) => {
    if (runRecord && !answers.has(runRecord)) {
      answers.set(runRecord, differences(A2UI_RUN.pinned(runRecord.settings), pinned).length === 0);
    }
    return answers.get(runRecord) ?? false;
  };
}
