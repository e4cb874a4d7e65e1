import { ValidationError } from "../../base/errors.ts";
import { SILENT } from "../../base/reporter.ts";
import { listNames } from "../../base/text.ts";
import { keyOf } from "../../run/identity.ts";
import type { ItemId } from "../../store/records.ts";
import type { A2uiRecord } from "../record.ts";
import type { EvalOptions, EvalPlan } from "./plan-eval.ts";
import { isSamePrompt, isSameRequest, type Scope, scopeOf } from "./scope.ts";

/**
 * Compares a command's models, prompts, repeats and retries with those of the stored run. Under `resume` they may grow
 * or change, and anything without a reply may be removed. Removed items are added to the listing's `supersedes`.
 *
 * @throws {ValidationError} For any other change.
 */
export function acceptScopeChanges({ run, listing }: EvalPlan, { resume, reporter = SILENT }: EvalOptions): void {
  const before = scopeOf(run.runRecords.at(-1));
  const now = scopeOf(listing)!;
  if (!before) return;
  const action = resume ? "resume" : "add to";
  const refuse = (changes: string[], hint: string) =>
    new ValidationError(
      `cannot ${action} the run ${run.name}: ${changes.join("; ")}. ${hint}, or choose another --run`,
    );

  const losses = describeLosses(run.replies().map(({ value }) => value), before, now);
  if (losses.length > 0) throw refuse(losses, "Paid replies are never left out of a run, so undo the change");
  const removals = describeRemovals(before, now);
  const changes = [...describeAdditions(before, now), ...removals];
  if (changes.length === 0) return;
  if (!resume) throw refuse(changes, "Pass --resume to request only what is new");
  if (removals.length > 0 && listing.shard.count > 1) throw refuse(removals, "Make that change without --shard");

  reporter.log("warn", `the run ${run.name} changes: ${changes.join("; ")}`);
  const dropped = run.runRecords.flatMap(({ items }) => items).filter((item) => !isInScope(item, now));
  if (removals.length > 0 && dropped.length > 0) {
    listing.supersedes = [...new Map(dropped.map((item) => [keyOf(item), item])).values()];
  }
}

function isInScope({ model = "", id, repeat = 0 }: ItemId, { models, prompts, runsPerPrompt }: Scope): boolean {
  return models.includes(model) && prompts.has(id) && repeat < runsPerPrompt;
}

/** Returns a phrase for each setting that would exclude some of the stored replies. */
function describeLosses(replies: A2uiRecord[], before: Scope, now: Scope): string[] {
  const models = new Set(replies.map(({ model }) => model).filter((model) => !now.models.includes(model)));
  const prompts = new Set(replies.map(({ id }) => id).filter((id) => !now.prompts.has(id)));
  const runs = replies.reduce((max, { repeat }) => Math.max(max, repeat + 1), 0);
  const retries = replies.reduce((max, { attempts = [] }) => Math.max(max, attempts.length), 0);
  return [
    models.size > 0 && `--model lacks ${listNames([...models])}, whose replies it has`,
    prompts.size > 0 && `--prompt or --prompts-file lacks ${listNames([...prompts])}, whose replies it has`,
    runs > now.runsPerPrompt && `${runsChange(before, now)}, but its replies need at least ${runs}`,
    retries > now.repairRetries && `${retriesChange(before, now)}, but its replies need at least ${retries}`,
  ].filter((phrase) => phrase !== false);
}

function describeRemovals(before: Scope, now: Scope): string[] {
  const models = before.models.filter((model) => !now.models.includes(model));
  const prompts = [...before.prompts.keys()].filter((name) => !now.prompts.has(name));
  return [
    models.length > 0 && `--model drops ${listNames(models)}`,
    prompts.length > 0 && `--prompt or --prompts-file drops ${listNames(prompts)}`,
    now.runsPerPrompt < before.runsPerPrompt && runsChange(before, now),
    now.repairRetries < before.repairRetries && retriesChange(before, now),
  ].filter((phrase) => phrase !== false);
}

/** Returns a phrase for each setting that was added to, raised or edited. */
function describeAdditions(before: Scope, now: Scope): string[] {
  const models = now.models.filter((model) => !before.models.includes(model));
  const added: string[] = [], reworded: string[] = [], rechecked: string[] = [];
  for (const [name, prompt] of now.prompts) {
    const old = before.prompts.get(name);
    if (!old) added.push(name);
    else if (!isSameRequest(old, prompt)) reworded.push(name);
    else if (!isSamePrompt(old, prompt)) rechecked.push(name);
  }
  return [
    models.length > 0 && `--model adds ${listNames(models)}`,
    added.length > 0 && `--prompt or --prompts-file adds ${listNames(added)}`,
    reworded.length > 0 && `the request changed for ${listNames(reworded)}`,
    rechecked.length > 0 && `expect or target changed for ${listNames(rechecked)}`,
    now.runsPerPrompt > before.runsPerPrompt && runsChange(before, now),
    now.repairRetries > before.repairRetries && retriesChange(before, now),
  ].filter((phrase) => phrase !== false);
}

function runsChange(before: Scope, now: Scope): string {
  return `--runs-per-prompt was ${before.runsPerPrompt} and is now ${now.runsPerPrompt}`;
}

function retriesChange(before: Scope, now: Scope): string {
  return `--repair-retries was ${before.repairRetries} and is now ${now.repairRetries}`;
}
