import { ValidationError } from "../../base/errors.ts";
import type { Reporter } from "../../base/reporter.ts";
import type { A2uiRecord } from "../../store/a2ui-record.ts";
import { scanStore } from "../../store/scan-store.ts";
import { type EvalSettings, evalSettings } from "./settings.ts";

/** What the store holds of a run. Replies and their costs are keyed by {@link itemKey}. */
export interface SavedRun {
  settings: EvalSettings;
  replies: Map<string, A2uiRecord>;
  spentUsd: Map<string, number>;
}

export function itemKey({ model, id, repeat }: { model: string; id: string; repeat: number }): string {
  return JSON.stringify([model, id, repeat]);
}

/** Null if the store has no run of this name. */
export async function readSavedRun(store: string, run: string, reporter: Reporter): Promise<SavedRun | null> {
  const saved = { replies: new Map<string, A2uiRecord>(), spentUsd: new Map<string, number>() };
  let start: { at: string; settings: unknown } | undefined;
  for await (const [record] of scanStore(store, { run, reporter })) {
    const kind = record.kind === "run" ? record.of : record.kind;
    if (kind !== "a2ui") throw new ValidationError(`the run ${run} is a ${kind} run: choose another name with --run`);
    if (record.kind === "run" && record.at >= (start?.at ?? "")) start = record;
    if (record.kind !== "a2ui") continue;
    const key = itemKey(record);
    saved.spentUsd.set(key, (saved.spentUsd.get(key) ?? 0) + (record.spent_usd ?? 0));
    if (record.at >= (saved.replies.get(key)?.at ?? "")) saved.replies.set(key, record);
  }
  if (!start) return null;
  const settings = evalSettings.safeParse(start.settings);
  if (settings.success) return { ...saved, settings: settings.data };
  throw new ValidationError(`the run ${run} has settings that this uieval cannot read: choose another --run`);
}
