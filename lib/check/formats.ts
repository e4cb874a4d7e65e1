// Formats results for a terminal, and as JUnit and SARIF for CI servers.
import { isAbsolute, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { groupBy } from "../base/group-by.ts";
import { junitXml, type TestCase } from "../base/junit.ts";
import { sha256 } from "../base/sha256.ts";
import { printable } from "../base/text.ts";
import { VERSION } from "../base/version.ts";
import { itemName } from "../run/gaps.ts";
import type { CheckResult, Finding, StepResult } from "./record.ts";
import { allRules } from "./rules.ts";

/** One thing that is wrong with an item: a finding in all the viewports that have it, a failed step, or an error. */
export interface Problem extends Pick<Finding, "rule" | "severity" | "message"> {
  selector?: string | null;
  /** The findings that it stands for, one for each viewport. */
  findings: Finding[];
}

/** Lists an item's problems, errors first. */
export function problemsOf({ findings, steps, error, error_code, passed }: CheckResult): Problem[] {
  const problems: Problem[] = [];
  if (error !== undefined) {
    const severity = passed === null ? "warning" : "error";
    problems.push({ rule: error_code ?? "unchecked", severity, message: error, findings: [] });
  }
  const failed = steps.findIndex(({ status }) => status === "fail");
  if (failed >= 0) {
    const message = `step ${failed + 1}, ${describeStep(steps[failed])}: ${steps[failed].message}`;
    problems.push({ rule: "steps", severity: "error", message, findings: [] });
  }
  const groups = groupBy(
    findings,
    ({ rule, severity, selector, message }) => [rule, severity, selector, message].join(),
  );
  for (const same of groups.values()) problems.push({ ...same[0], findings: same });
  return problems.sort((a, b) => a.severity.localeCompare(b.severity));
}

export function describeStep({ action, target, value }: StepResult): string {
  return [action, target, value !== undefined && JSON.stringify(value)].filter(Boolean).join(" ");
}

/** Says what is wrong and where. */
export function describeProblem({ message, selector, findings }: Problem): string {
  const where = [selector, findings.map(({ viewport }) => viewport).join(" and ")].filter(Boolean).join(", at ");
  return where ? `${message} (${where})` : message;
}

export function verdictOf({ passed }: Pick<CheckResult, "passed">): string {
  if (passed === null) return "not checked";
  return passed ? "passed" : "failed";
}

const problemLine = (problem: Problem) => `${problem.severity} ${problem.rule}: ${describeProblem(problem)}`;

/** A terminal shows this many problems of one rule for each item. */
const MAX_LINES_PER_RULE = 5;

/** Formats an item for a terminal: its verdict, and a line for each problem. */
export function resultText(result: CheckResult): string {
  const byRule = groupBy(problemsOf(result), ({ severity, rule }) => `${severity} ${rule}`);
  const lines = [...byRule].flatMap(([label, problems]) => {
    const shown = problems.slice(0, MAX_LINES_PER_RULE).map(problemLine);
    const rest = problems.length - shown.length;
    return rest > 0 ? [...shown, `${label}: and ${rest} more`] : shown;
  });
  return [`${itemName(result)}: ${verdictOf(result)}`, ...lines].map(printable).join("\n  ");
}

/** Formats a run as JUnit XML, with a test for each item. `missing` names the items that have no result. */
export function toJunit(run: string, results: CheckResult[], missing: string[]): string {
  const cases = results.map((result): TestCase => {
    const name = itemName(result);
    const lines = problemsOf(result).map(problemLine);
    if (result.passed) return { name, output: lines.join("\n") };
    const kind = result.passed === null ? "error" : "failure";
    return { name, problem: { kind, message: kind === "error" ? result.error! : lines[0], details: lines.join("\n") } };
  });
  const problem = { kind: "error" as const, message: "there is no reply to check yet" };
  return junitXml([{ name: `check: ${run}`, cases: [...cases, ...missing.map((name) => ({ name, problem }))] }]);
}

/** Formats a run as SARIF 2.1.0. A rendered element has no line in the source, so each result points at line 1. */
export function toSarif(results: CheckResult[], missing: string[]): string {
  const descriptions = allRules().set("steps", "A scripted step fails");
  const entries = results.filter(({ passed }) => passed !== null).flatMap((result) =>
    problemsOf(result).map((problem) => ({
      ruleId: problem.rule,
      level: problem.severity,
      // In a message, SARIF reads square brackets as a link.
      message: { text: describeProblem(problem).replace(/[[\]]/g, "\\$&") },
      locations: [{
        physicalLocation: { artifactLocation: { uri: uriOf(result) }, region: { startLine: 1 } },
        logicalLocations: [{ name: problem.selector ?? result.id, kind: "element" }],
      }],
      partialFingerprints: {
        "uieval/v1": sha256([itemName(result), problem.rule, problem.selector ?? problem.message].join()),
      },
    }))
  );
  const rules = [...new Set(entries.map(({ ruleId }) => ruleId))].map((id) => {
    return { id, shortDescription: { text: descriptions.get(id) ?? "The code gives no page to check" } };
  });
  const notifications = [
    ...results.filter(({ passed }) => passed === null).map((result) => `${itemName(result)}: ${result.error}`),
    ...missing.map((name) => `${name}: there is no reply to check yet`),
  ].map((text) => ({ level: "error", message: { text } }));
  const run = {
    tool: { driver: { name: "uieval", version: VERSION, rules } },
    invocations: [{ executionSuccessful: notifications.length === 0, toolExecutionNotifications: notifications }],
    results: entries,
  };
  const $schema = "https://json.schemastore.org/sarif-2.1.0.json";
  return `${JSON.stringify({ $schema, version: "2.1.0", runs: [run] }, null, 2)}\n`;
}

/** Returns an item's file relative to the current folder, as a repository names it, or else the item's id. */
function uriOf({ file, id }: CheckResult): string {
  if (file === undefined) return encodeURIComponent(id.toWellFormed());
  const path = relative(".", file);
  if (path.startsWith("..") || isAbsolute(path)) return pathToFileURL(file).href;
  return path.split(sep).map(encodeURIComponent).join("/");
}
