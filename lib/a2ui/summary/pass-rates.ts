import { groupBy } from "../../base/group-by.ts";
import { migrateA2uiSettings } from "../../store/migrate.ts";
import type { RunRecord } from "../../store/records.ts";
import { counted, printable } from "../../base/text.ts";
import { percent, range } from "../../stats/formats/numbers.ts";
import { type Table, terminalTable } from "../../stats/formats/table.ts";
import { type Item, type LoadedRun, runCaveats } from "../../stats/kind.ts";
import { describeGaps } from "../../run/gaps.ts";
import { type Interval, rateEstimator } from "../../stats/math/proportion.ts";
import { type A2uiRecord, type Ending, isSettled, MODEL_FAILURES, passed, type Result } from "../record.ts";
import type { PassAtK } from "../../stats/pass-at-k.ts";
import { passAtEachK } from "./pass-at-k.ts";

export type A2uiItem = Item & Pick<A2uiRecord, "model" | "repeat" | "outcome" | "awaits_retry"> & {
  retries?: number;
  /** The run record of the process that stored the result. It is removed once the whole run is loaded. */
  runRecord?: RunRecord;
};
export type LoadedA2ui = LoadedRun<"a2ui", A2uiItem>;

/** Reduces a result to the fields that statistics need. */
export function itemOf({ id, model, repeat, outcome, attempts, awaits_retry }: Result): A2uiItem {
  return {
    id,
    model,
    repeat,
    outcome,
    ...attempts && { retries: attempts.length },
    ...awaits_retry && { awaits_retry },
  };
}

/** Whether a reply passed without a retry. Returns null if its first request ended in a provider or grader error. */
export function passedFirstTry(reply: A2uiItem): boolean | null {
  return reply.retries || reply.awaits_retry ? false : passed(reply);
}

const COUNTS = ["total", "passed", ...MODEL_FAILURES, "provider_errors", "grader_errors"] as const;

/** One model's pass rates, and the number of its results with each outcome. */
export type PassRates = Record<typeof COUNTS[number], number> & {
  model: string;
  /** The share that passed, leaving out provider and grader errors. Null if there are no other results. */
  pass_rate: number | null;
  /** The 95% interval of the pass rate, with each prompt's replies as one cluster. */
  ci: Interval | null;
  /** The number of repair retries. */
  retries: number;
  /** The pass rate if there had been no repair retries. */
  first_try_pass_rate: number | null;
  first_try_ci: Interval | null;
  pass_at_k: PassAtK[];
};

export interface A2uiSummary {
  kind: "a2ui";
  run: string;
  protocol: string;
  /** The package release that the schemas came from. */
  snapshot: string;
  /** Whether `a2ui-eval --resume` has work left: replies that were not reached, or that ended in an error. */
  unfinished: boolean;
  models: PassRates[];
  caveats: string[];
}

export function summariseA2ui(run: LoadedA2ui): A2uiSummary {
  const models = [...groupBy(run.items, ({ model }) => model)].map(([model, replies]) => passRates(model, replies));
  const { protocol, snapshot } = migrateA2uiSettings(run.runRecords.at(-1)?.settings);
  return {
    kind: "a2ui",
    run: run.name,
    protocol: String(protocol),
    snapshot: String(snapshot),
    unfinished: describeGaps(run.gaps) !== null || !run.items.every(isSettled),
    models,
    caveats: [...runCaveats(run), ...awaitingRetry(run.items)],
  };
}

/** Returns a caveat if some invalid replies still have retries due. */
export function awaitingRetry(replies: readonly Ending[]): string[] {
  const { length } = replies.filter(({ awaits_retry }) => awaits_retry);
  if (length === 0) return [];
  return [
    `Provider errors count ${counted(length, "reply", "replies")} with retries left. ` +
    "Only invalid replies are retried, so the pass rate may be too high.",
  ];
}

/** Returns a note that the run is unfinished, if some of its replies ended in an error. */
export function unfinishedNote(errors: number, total: number): string[] {
  if (errors === 0) return [];
  const replies = `${errors} of ${counted(total, "reply", "replies")}`;
  return [`The run is unfinished: errors of a provider or the grader leave ${replies} without an outcome.`];
}

/** Returns the notes to show beside the models' figures. */
export function summaryNotes({ models, caveats = [] }: { models: PassRates[]; caveats?: string[] }): string[] {
  const errors = models.reduce((sum, model) => sum + model.provider_errors + model.grader_errors, 0);
  const total = models.reduce((sum, model) => sum + model.total, 0);
  return [...unfinishedNote(errors, total), ...caveats];
}

export function passRatesText(summary: A2uiSummary): string {
  const run = printable(summary.run);
  if (summary.models.length === 0) return `${run}: no results`;
  const tables = [a2uiTable(summary), retriesTable(summary.models), passAtKTable(summary.models)];
  return [
    printable(`${run}, A2UI ${summary.protocol} (${summary.snapshot})`),
    ...tables.flatMap((table) => table ? terminalTable(table) : []),
    ...summaryNotes(summary).map(printable),
  ].join("\n\n");
}

/** Returns a table with a row for each model. Outcomes that never occurred have no column. */
export function a2uiTable({ models }: A2uiSummary): Table {
  const shown = COUNTS.filter((name, i) => i < 2 || models.some((model) => model[name] > 0));
  return {
    header: [
      "Model",
      "Pass rate",
      "95% CI",
      ...shown.map((name) => name[0].toUpperCase() + name.slice(1).replace("_", " ")),
    ],
    rows: models.map((rates) => [
      rates.model,
      percent(rates.pass_rate),
      range(rates.ci, percent),
      ...shown.map((name) => rates[name]),
    ]),
  };
}

/** Returns a table with a row for each model and k, or undefined if no prompt has two replies. */
export function passAtKTable(models: PassRates[]): Table | undefined {
  if (!models.some(({ pass_at_k }) => pass_at_k.length > 1)) return undefined;
  return {
    header: ["Model", "k", "pass@k", "95% CI", "Prompts"],
    rows: models.flatMap(({ model, pass_at_k }) =>
      pass_at_k.map(({ k, value, ci, prompts }) => [model, k, percent(value), range(ci, percent), prompts])
    ),
  };
}

/** Returns a table of the pass rates before and after retries, or undefined if there were no retries. */
export function retriesTable(models: PassRates[]): Table | undefined {
  if (!models.some(({ retries }) => retries > 0)) return undefined;
  return {
    header: ["Model", "Retries", "Pass rate at first try", "95% CI", "After retries"],
    rows: models.map((
      { model, retries, first_try_pass_rate, first_try_ci, pass_rate },
    ) => [model, retries, percent(first_try_pass_rate), range(first_try_ci, percent), percent(pass_rate)]),
  };
}

export function passRates(model: string, replies: readonly A2uiItem[]): PassRates {
  const byOutcome = groupBy(
    replies,
    ({ outcome, awaits_retry }) => awaits_retry ? "provider_errors" : outcome.replace(/_error$/, "_errors"),
  );
  const counts = COUNTS.map((name) => [name, name === "total" ? replies.length : byOutcome.get(name)?.length ?? 0]);
  const [rate, firstTry] = [passed, passedFirstTry].map(rateEstimator(replies));
  return {
    model,
    ...Object.fromEntries(counts),
    pass_rate: rate?.value ?? null,
    ci: rate?.ci ?? null,
    retries: replies.reduce((sum, { retries = 0 }) => sum + retries, 0),
    first_try_pass_rate: firstTry?.value ?? null,
    first_try_ci: firstTry?.ci ?? null,
    pass_at_k: passAtEachK(replies),
  };
}
