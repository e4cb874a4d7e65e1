import { groupBy } from "../../base/group-by.ts";
import { migrateA2uiSettings } from "../../store/migrate.ts";
import { counted, printable } from "../../base/text.ts";
import { percent, range } from "../../stats/formats/numbers.ts";
import { type Table, terminalTable } from "../../stats/formats/table.ts";
import { caveatsOf, type Item, type LoadedRun } from "../../stats/kind.ts";
import { type Interval, ratesOf } from "../../stats/math/proportion.ts";
import { type A2uiRecord, MODEL_FAILURES, passed, type Result } from "../record.ts";
import { passAtEachK, type PassAtK } from "./pass-at-k.ts";

export type A2uiItem = Item & Pick<A2uiRecord, "model" | "repeat" | "outcome" | "awaits_retry"> & { retries?: number };
export type LoadedA2ui = LoadedRun<"a2ui", A2uiItem>;

/** What statistics need of a result. */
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

/** Whether it passed without being asked for again; null as for {@link passed}, unless its first reply had failed. */
export function passedFirstTry(reply: A2uiItem): boolean | null {
  return reply.retries ? false : passed(reply);
}

const COUNTS = ["total", "passed", ...MODEL_FAILURES, "provider_errors", "grader_errors"] as const;

/** One model's results: how many there are, and how many ended in each way. */
export type PassRates = Record<typeof COUNTS[number], number> & {
  model: string;
  /** Of the results that are not errors of the provider or the grader; null if there are none. */
  pass_rate: number | null;
  /** Its 95% interval, with a prompt's runs as one cluster. */
  ci: Interval | null;
  /** How often a reply was asked for again with its errors, and the pass rate without that. */
  retries: number;
  first_try_pass_rate: number | null;
  first_try_ci: Interval | null;
  pass_at_k: PassAtK[];
};

export interface A2uiSummary {
  kind: "a2ui";
  run: string;
  protocol: string;
  models: PassRates[];
  caveats: string[];
}

export function summariseA2ui(run: LoadedA2ui): A2uiSummary {
  const models = [...groupBy(run.items, ({ model }) => model)].map(([model, own]) => passRates(model, own));
  const protocol = String(migrateA2uiSettings(run.plans.at(-1)?.settings).protocol);
  return { kind: "a2ui", run: run.name, protocol, models, caveats: [...caveatsOf(run), ...awaitingRetry(run.items)] };
}

/** A caveat, if some replies are counted as invalid before their retries. */
export function awaitingRetry(replies: readonly Pick<A2uiItem, "awaits_retry">[]): string[] {
  const { length } = replies.filter(({ awaits_retry }) => awaits_retry);
  return length > 0 ? [`Incomplete: Invalid counts ${counted(length, "reply", "replies")} with retries left.`] : [];
}

export function passRatesText(summary: A2uiSummary): string {
  const run = printable(summary.run);
  if (summary.models.length === 0) return `${run}: no results`;
  const tables = [a2uiTable(summary), retriesTable(summary.models), passAtKTable(summary.models)];
  return [
    `${run}, A2UI ${printable(summary.protocol)}`,
    ...tables.flatMap((table) => table ? terminalTable(table) : []),
    ...summary.caveats.map(printable),
  ].join("\n\n");
}

/** A row a model, without the outcomes that never came up. */
export function a2uiTable({ models }: A2uiSummary): Table {
  const shown = COUNTS.filter((name, i) => i < 2 || models.some((model) => model[name] > 0));
  return {
    header: [
      "Model",
      "Pass rate",
      "95% CI",
      ...shown.map((name) => name[0].toUpperCase() + name.slice(1).replace("_", " ")),
    ],
    rows: models.map((one) => [one.model, percent(one.pass_rate), range(one.ci, percent), ...shown.map((n) => one[n])]),
  };
}

/** A row for each model and k; none where no prompt was asked twice. */
export function passAtKTable(models: PassRates[]): Table | undefined {
  if (!models.some(({ pass_at_k }) => pass_at_k.length > 1)) return undefined;
  return {
    header: ["Model", "k", "pass@k", "95% CI", "Prompts"],
    rows: models.flatMap(({ model, pass_at_k }) =>
      pass_at_k.map(({ k, value, ci, prompts }) => [model, k, percent(value), range(ci, percent), prompts])
    ),
  };
}

/** None where nothing was asked for again. */
export function retriesTable(models: PassRates[]): Table | undefined {
  if (!models.some(({ retries }) => retries > 0)) return undefined;
  return {
    header: ["Model", "Retries", "Pass rate at first try", "95% CI", "After retries"],
    rows: models.map((
      one,
    ) => [
      one.model,
      one.retries,
      percent(one.first_try_pass_rate),
      range(one.first_try_ci, percent),
      percent(one.pass_rate),
    ]),
  };
}

export function passRates(model: string, replies: readonly A2uiItem[]): PassRates {
  const byOutcome = groupBy(replies, ({ outcome }) => outcome.replace(/_error$/, "_errors"));
  const counts = COUNTS.map((name) => [name, name === "total" ? replies.length : byOutcome.get(name)?.length ?? 0]);
  const [rate, firstTry] = [passed, passedFirstTry].map(ratesOf(replies));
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
