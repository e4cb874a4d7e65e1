import { groupBy } from "../base/group-by.ts";
import { counted, printable } from "../base/text.ts";
import { costLines, type CostSummary, summariseCosts } from "../stats/costs.ts";
import { type Item, type LoadedRun, type PaidRound, runCaveats } from "../stats/kind.ts";

/** One call, without its reply's text. */
export interface GenerateItem extends Item, PaidRound {
  /** The error's code, if the call failed. */
  error: string | null;
  /** Whether the call is in the run's last round. */
  isLast?: boolean;
}

export type LoadedGenerate = LoadedRun<"generate", GenerateItem>;

/** The summary of a `generate` run, as `stats RUN --json` prints it. */
export interface GenerateSummary extends CostSummary {
  kind: "generate";
  run: string;
  model: string;
  ids: number;
  candidates: number;
  /** How many rounds each candidate should have, counting the first attempt. */
  rounds: number;
  replies: number;
  errors: number;
  caveats: string[];
}

/** Combines the calls of each candidate into one item, whose `rounds` are its replies. */
export function candidatesOf(items: readonly GenerateItem[]): GenerateItem[] {
  return [...groupBy(items, ({ id, repeat }) => `${repeat} ${id}`).values()].map((calls) => {
    const rounds = calls.filter(({ error }) => !error);
    const error = calls.find(({ error }) => error)?.error ?? null;
    return { ...calls[0], calls, rounds, error, isUnfinished: error !== null || !rounds.at(-1)?.isLast };
  });
}

export function lastRound({ runRecords }: LoadedRun): number {
  return Number(runRecords.at(-1)?.settings.revise ?? 0);
}

export function summariseGeneration(run: LoadedGenerate): GenerateSummary {
  const candidates = candidatesOf(run.items);
  const errors = run.items.filter(({ error }) => error).length;
  return {
    kind: "generate",
    run: run.name,
    model: String(run.runRecords.at(-1)?.settings.model ?? run.items[0]?.model),
    ids: new Set(run.items.map(({ id }) => id)).size,
    candidates: candidates.length,
    rounds: lastRound(run) + 1,
    replies: run.items.length - errors,
    errors,
    ...summariseCosts(candidates),
    caveats: runCaveats(run),
  };
}

export function generateSummaryText(summary: GenerateSummary): string {
  const { run, model, ids, candidates, rounds, replies, errors, caveats } = summary;
  const size = `${counted(candidates, "candidate")} for ${counted(ids, "id")}, in ${counted(rounds, "round")}`;
  const calls = `${counted(replies, "reply", "replies")}, ${counted(errors, "error")}`;
  return [`${run}: ${size} (${model}): ${calls}`, ...costLines(summary), ...caveats].map(printable).join("\n");
}
