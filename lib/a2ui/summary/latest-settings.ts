import { listNames } from "../../base/text.ts";
import { itemName } from "../../run/gaps.ts";
import { mayMixSettings } from "../../store/migrate.ts";
import { isRetryDue } from "../record.ts";
import { isSamePrompt, type Scope, scopeOf } from "../run/scope.ts";
import type { A2uiItem, LoadedA2ui } from "./pass-rates.ts";

/**
 * Applies a stored run's latest prompts and `--repair-retries` to all its results. After a kill, or while other shards
 * are behind, some results predate those settings. A result whose prompt has since changed counts as missing.
 */
export function underLatestSettings(run: LoadedA2ui): LoadedA2ui {
  const latest = scopeOf(run.runRecords.at(-1));
  const outdated = new Set(latest ? run.items.filter((item) => isOutdated(item, latest)) : []);
  const names = [...outdated].map(itemName);
  const withRetriesDue = ({ runRecord: _, awaits_retry, ...item }: A2uiItem): A2uiItem => {
    const isDue = latest ? isRetryDue(item.outcome, item.retries ?? 0, latest.repairRetries) : awaits_retry;
    return isDue ? { ...item, awaits_retry: true } : item;
  };
  if (outdated.size > 0 && mayMixSettings(run.runRecords)) {
    const caveat = `This run is not sound: the prompt has changed since the replies to ${listNames(names)}`;
    return { ...run, items: run.items.map(withRetriesDue), caveats: [...run.caveats ?? [], caveat] };
  }
  const items = run.items.filter((item) => !outdated.has(item)).map(withRetriesDue);
  return { ...run, items, gaps: { ...run.gaps, items: [...run.gaps.items, ...names].sort() } };
}

function isOutdated({ id, runRecord, retries = 0 }: A2uiItem, latest: Scope): boolean {
  const oldPrompt = scopeOf(runRecord)?.prompts.get(id);
  const newPrompt = latest.prompts.get(id);
  if (oldPrompt && newPrompt && !isSamePrompt(oldPrompt, newPrompt)) return true;
  return retries > latest.repairRetries;
}
