import { isDeepStrictEqual } from "node:util";
import type { ReportedKind } from "../report/section.ts";
import type { GateField, GateValue } from "../stats/gates/gate.ts";
import { fullRecord, type Measured, type MeasureOptions, shareMeasure, type System } from "../stats/kind.ts";
import { computeGateValue, furtherMeasure, type Quantity, rate, toGateField, total } from "../stats/quantities.ts";
import { CHECK_RUN, type CheckRecord } from "./record.ts";
import { checkSection } from "./report.ts";
import { allRules } from "./rules.ts";
import { type CheckItem, type CheckSummary, checkSummaryText, defaultK, hasPassed } from "./summary.ts";
import { type LoadedCheck, passAtKMeasure, passAtKValue, summariseCheck, toItem, uncheckedNote } from "./summary.ts";

const RULE_PREFIX = "rule.";

/** Counts an item's findings that match. Code that gave no page has no count, since 0 would reward it. */
function countOf(matches: (entry: CheckItem["counts"][number]) => boolean) {
  return ({ passed, error_code, counts }: CheckItem) =>
    passed === null || error_code ? null : counts.filter(matches).reduce((sum, { count }) => sum + count, 0);
}

/** Counts all that the summary calls an error: such findings, a failed step, or code that gave no page. */
function errorsOf(item: CheckItem): number | null {
  if (item.passed === null) return null;
  const findings = countOf(({ severity }) => severity === "error")(item);
  return findings === null ? 1 : findings + Number(item.passedSteps === false);
}

const QUANTITIES: Quantity<CheckItem>[] = [
  rate("pass_rate", "higher", hasPassed),
  rate("steps_pass_rate", "higher", ({ passed, passedSteps }) => passed === null ? null : passedSteps),
  total("total", null, () => true),
  total("passed", "higher", hasPassed),
  total("failed", "lower", ({ passed }) => passed === null ? null : !passed),
  total("unchecked", "lower", ({ passed }) => passed === null),
  total("errors", "lower", errorsOf),
  total("warnings", "lower", countOf(({ severity }) => severity === "warning")),
];

/** The number of findings of one rule, or of all axe-core's rules for `axe`. It is null if the rule was not applied. */
function ruleTotal(name: string): Quantity<CheckItem> {
  const isNamed = (rule: string) => rule === name || rule.startsWith(`${name}:`);
  const count = countOf(({ rule }) => isNamed(rule));
  return total(
    RULE_PREFIX + name,
    "lower",
    (item: CheckItem) => item.rules?.some(isNamed) === false ? null : count(item),
  );
}

function gateValue(field: string, items: readonly CheckItem[]): GateValue {
  if (field.startsWith("pass@")) return passAtKValue(items, Number(field.slice("pass@".length)));
  const quantity = QUANTITIES.find(({ name }) => name === field) ?? ruleTotal(field.slice(RULE_PREFIX.length));
  return computeGateValue(quantity, items);
}

function measures(systems: System<LoadedCheck>[], options: MeasureOptions & { failOnRegression?: boolean }): Measured {
  const caveats = systems.flatMap(({ name, run }) => uncheckedNote(run.items).map((note) => `${name}: ${note}`));
  const chosen = [shareMeasure("pass_rate", "higher", systems, hasPassed)];
  const k = Math.min(...systems.map(({ run }) => defaultK(run.items)));
  if (options.metrics === undefined && !options.failOnRegression && k > 1) {
    chosen.push({ ...passAtKMeasure(systems, k), isSecondary: true });
  }
  const ks = new Set([options.metrics].flat().join().match(/(?<=pass@)[1-9]\d*/gi));
  const further = [...QUANTITIES.slice(1), ...ruleNames().map(ruleTotal)];
  return {
    measures: [...chosen, ...[...ks].map((k) => passAtKMeasure(systems, Number(k)))],
    further: further.map((quantity) => furtherMeasure(quantity, systems.map(({ run }) => run.items))),
    caveats,
    paperNotes: caveats,
  };
}

const ruleNames = () => ["axe", ...allRules().keys()];

const RULE_FIELD: GateField = {
  name: `${RULE_PREFIX}VALUE`,
  isScore: true,
  form: "total",
  // axe-core's list of rules is a shipped file, which only a gate on a rule should have to unpack.
  get words() {
    return ruleNames();
  },
};

/** Lists the settings in which two runs differ, since those would be mistaken for differences between the models. */
function unlike(...runs: LoadedCheck[]): string[] {
  const [a, b] = runs.map(({ runRecords }) => runRecords.at(-1)?.settings ?? {});
  const phrases = {
    viewports: "differ in --viewport",
    rules: "differ in --rules",
    checker: "were checked by different versions of the rules",
    render: "were rendered with different settings",
  };
  return Object.entries(phrases).filter(([name]) => !isDeepStrictEqual(a[name], b[name])).map(([, phrase]) => phrase);
}

/** How `stats` reads a run of `check`. */
export const CHECK: ReportedKind<CheckRecord, LoadedCheck, CheckSummary> = {
  ...CHECK_RUN,
  item: toItem,
  status: ({ passed }) => passed === null ? "failed" : "scored",
  about: ({ runRecords }) => `${runRecords.at(-1)?.settings.model ?? ""}`,
  summarise: summariseCheck,
  summaryText: checkSummaryText,
  gateFields: [...QUANTITIES.map(toGateField), { name: "pass@K" }, RULE_FIELD],
  gateValue,
  measures,
  unlike,
  screenshotHashes: (run, item) => (fullRecord(run, item) as CheckRecord).screenshots.map(({ sha256 }) => sha256),
  report: { content: checkSection, imageColumns: () => [{ from: 0, to: 1 }] },
};
