import { ValidationError } from "../../base/errors.ts";
import { SILENT } from "../../base/reporter.ts";
import { differences } from "../../run/identity.ts";
import { A2UI_RUN, isSettled, resultOf } from "../record.ts";
import { type EvalSummary, summariseEval } from "../summary/summarise.ts";
import type { EvalOptions, EvalPlan } from "./plan-eval.ts";
import { isSamePrompt, scopeOf } from "./scope.ts";
import { parseSettings } from "./settings.ts";

/**
 * Returns the stored summary of a resumed run that was made with another release of the schemas, and undefined for any
 * other run. This build cannot check such replies again or add to them, so nothing is requested or recorded.
 *
 * @throws {ValidationError} If the command would add to such a run or change it.
 */
export function summaryOfOlderSnapshot(plan: EvalPlan, options: EvalOptions): EvalSummary | undefined {
  const { run, items, settings } = plan;
  const runRecord = run.runRecords.at(-1);
  const stored = parseSettings(runRecord);
  if (stored?.protocol !== settings.protocol || stored.snapshot === settings.snapshot) return undefined;

  // The hashes of the catalog and the system prompt cover the schemas, so they differ whatever the flags are.
  const { snapshot, catalog_sha256, system_prompt_sha256 } = stored;
  const requested = { ...settings, snapshot, catalog_sha256, system_prompt_sha256 };
  const { prompts } = scopeOf(runRecord)!;
  const results = items.flatMap((item) => run.reply(item) ?? []).filter(isSettled).map(resultOf);
  const hasSameSettings = differences(A2UI_RUN.pinned(stored), A2UI_RUN.pinned(requested)).length === 0;
  const hasSameCounts = stored.repair_retries === requested.repair_retries &&
    stored.runs_per_prompt === requested.runs_per_prompt && stored.models.length === requested.models.length;
  const hasSamePrompts = prompts.size === requested.prompts.length &&
    requested.prompts.every((prompt) => prompts.has(prompt.name) && isSamePrompt(prompts.get(prompt.name)!, prompt));
  const isUnchanged = hasSameSettings && hasSameCounts && hasSamePrompts;

  const difference =
    `was made with the schemas of ${snapshot}, and A2UI ${stored.protocol} now follows ${settings.snapshot}`;
  if (!options.resume || !isUnchanged || results.length < items.length) {
    throw new ValidationError(
      `cannot add to the run ${run.name}: it ${difference}. \`uieval stats ${run.name}\` still gives its figures. ` +
        `Continue it with uieval ${runRecord!.version}, or choose another --run`,
    );
  }
  const { reporter = SILENT } = options;
  reporter.log("warn", `the run ${run.name} ${difference}. It is complete, so these are its stored figures`);
  return summariseEval({ ...plan, settings: stored }, results);
}
