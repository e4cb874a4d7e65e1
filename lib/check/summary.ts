import { groupBy } from "../base/group-by.ts";
import { counted, printable } from "../base/text.ts";
import type { ErrorCode } from "../render/errors.ts";
import { percent, range } from "../stats/formats/numbers.ts";
import { type Table, terminalTable } from "../stats/formats/table.ts";
import { type Item, type LoadedRun, runCaveats } from "../stats/kind.ts";
import { type Interval, rateEstimator } from "../stats/math/proportion.ts";
import { definePassAtK, type PassAtK } from "../stats/pass-at-k.ts";
import type { CheckRecord, CheckResult, Finding } from "./record.ts";

/** A result, reduced to what statistics need. */
export interface CheckItem extends Item, Pick<CheckRecord, "passed" | "error_code" | "meta" | "rules"> {
  /** The number of findings of each rule and severity. */
  counts: (Pick<Finding, "rule" | "severity"> & { count: number })[];
  /** Whether all its steps passed; null if it has none. */
  passedSteps: boolean | null;
}

export type LoadedCheck = LoadedRun<"check", CheckItem>;

/** The figures of a `check` run, as `stats RUN --json` prints them. */
export interface CheckSummary {
  kind: "check";
  run: string;
  /** `total` is `passed` + `failed` + `unchecked`. An item is unchecked if it has no result through no fault of its code. */
  total: number;
  passed: number;
  failed: number;
  unchecked: number;
  /** The share of the checked items that passed, with the same weight for each id, and its 95% interval. */
  pass_rate: number | null;
  ci: Interval | null;
  pass_at_k: PassAtK[];
  /** For each rule and severity: the number of findings, and of items that have any. The most common comes first. */
  rules: (Pick<Finding, "rule" | "severity"> & { items: number; findings: number })[];
  /** How many items failed a step, apart from those that have an error code. */
  failed_steps: number;
  /** How many items ended with each error code. */
  error_codes: Partial<Record<ErrorCode, number>>;
  caveats: string[];
}

export const hasPassed = ({ passed }: CheckItem) => passed;
export const { passAtEachK, defaultK, passAtKMeasure, passAtKValue } = definePassAtK(hasPassed);

export function toItem(
  { id, repeat, passed, error_code, meta, findings, steps, rules }: CheckResult & Pick<CheckRecord, "rules">,
): CheckItem {
  const counts = [...groupBy(findings, ({ rule, severity }) => `${rule} ${severity}`).values()]
    .map((same) => ({ rule: same[0].rule, severity: same[0].severity, count: same.length }));
  const passedSteps = steps.length > 0 ? steps.every(({ status }) => status === "pass") : null;
  return { id, repeat, passed, error_code, counts, passedSteps, rules, ...meta && { meta } };
}

export function summariseCheck(run: LoadedCheck): CheckSummary {
  const { items } = run;
  const checked = items.filter(({ passed }) => passed !== null);
  const passed = checked.filter(hasPassed).length;
  const rate = rateEstimator(items)(hasPassed);
  const byRule = groupBy(checked.flatMap(({ counts }) => counts), ({ rule, severity }) => `${rule} ${severity}`);
  const rules = [...byRule.values()].map((same) => {
    const [{ rule, severity }] = same;
    return { rule, severity, items: same.length, findings: same.reduce((sum, { count }) => sum + count, 0) };
  });
  const byCode = groupBy(items.filter(({ error_code }) => error_code), ({ error_code }) => error_code);
  return {
    kind: "check",
    run: run.name,
    total: items.length,
    passed,
    failed: checked.length - passed,
    unchecked: items.length - checked.length,
    pass_rate: rate?.value ?? null,
    ci: rate?.ci ?? null,
    pass_at_k: passAtEachK(items),
    rules: rules.sort((a, b) => b.items - a.items || (a.rule + a.severity < b.rule + b.severity ? -1 : 1)),
    failed_steps: checked.filter(({ passedSteps, error_code }) => passedSteps === false && !error_code).length,
    error_codes: Object.fromEntries([...byCode].map(([code, same]) => [code, same.length])),
    caveats: [...runCaveats(run), ...uncheckedNote(items)],
  };
}

/** Returns a caveat if some items could not be checked. */
export function uncheckedNote(items: readonly CheckItem[]): string[] {
  const unchecked = items.filter(({ passed }) => passed === null);
  if (unchecked.length === 0) return [];
  const lacking = unchecked.filter(({ error_code }) => error_code === "unsupported").length;
  const reason = lacking > 0 ? `, ${lacking} for want of a library. It may be too high` : "";
  return [
    `The pass rate leaves out ${unchecked.length} of ${
      counted(items.length, "item")
    } that could not be checked${reason}.`,
  ];
}

/** Lists why items failed or got warnings: the rules, the steps, and code that gave no page. */
export function causesTable({ rules, failed_steps, error_codes }: CheckSummary): Table {
  const codes = Object.entries(error_codes).filter(([code]) => code !== "unsupported");
  return {
    header: ["Cause", "Severity", "Items", "Findings"],
    rows: [
      ...rules.map(({ rule, severity, items, findings }) => [rule, severity, items, findings]),
      ...failed_steps > 0 ? [["steps", "error", failed_steps, ""]] : [],
      ...codes.map(([code, count]) => [code, "error", count, ""]),
    ],
    textColumns: 2,
  };
}

export function passAtKTable({ pass_at_k }: CheckSummary): Table {
  const rows = pass_at_k.map(({ k, value, ci, prompts }) => [k, percent(value), range(ci, percent), prompts]);
  return { header: ["k", "pass@k", "95% CI", "Ids"], rows: rows.length > 1 ? rows : [] };
}

export function checkSummaryText(summary: CheckSummary): string {
  const { run, passed, failed, pass_rate, ci, caveats } = summary;
  const rate = pass_rate === null ? "" : `. Pass rate ${percent(pass_rate)}, 95% CI ${range(ci, percent)}`;
  const tables = [causesTable(summary), passAtKTable(summary)].filter(({ rows }) => rows.length > 0);
  return [
    printable(`${run}: ${passed} of ${counted(passed + failed, "item")} passed${rate}`),
    ...tables.map((table) => terminalTable(table)),
    ...caveats.map(printable),
  ].join("\n\n");
}
