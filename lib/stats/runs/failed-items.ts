import { passed } from "../a2ui/outcomes.ts";
import type { Item, Run } from "./run.ts";

/** The items that could not be evaluated, which count neither for nor against a run. */
export function failedItems(run: Run): Item[] {
  if (run.kind === "bench") return run.items.filter(({ status }) => status === "error");
  return run.kind === "judge" ? run.items.filter(({ error }) => error) : run.items.filter((r) => passed(r) === null);
}
