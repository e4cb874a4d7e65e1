import { groupBy } from "../../base/group-by.ts";
import type { TestCase } from "../../base/junit.ts";
import type { GateResult } from "./check.ts";

const MAX_LISTED = 1000;

/** A test case for each gate, which fails if the gate does for any model or group. */
export function gateCases(results: readonly GateResult[]): TestCase[] {
  return [...groupBy(results, ({ gate }) => gate)].map(([gate, own]) => {
    const failed = own.filter(({ hasFailed }) => hasFailed);
    const output = own.filter(({ hasFailed }) => !hasFailed).map(details).join("\n\n");
    if (failed.length === 0) return { name: gate.text, output };
    const problem = { kind: "failure" as const, message: failed[0].message, details: failed.map(details).join("\n\n") };
    return { name: gate.text, problem, output };
  });
}

function details({ message, offenders, leftOut }: GateResult): string {
  return [message, ...listed("Worst first", offenders), ...listed("Left out", leftOut)].join("\n");
}

function listed(title: string, names: string[]): string[] {
  const rest = names.length > MAX_LISTED ? [`and ${names.length - MAX_LISTED} more`] : [];
  return names.length > 0 ? [`${title}:`, ...[...names.slice(0, MAX_LISTED), ...rest].map((name) => `  ${name}`)] : [];
}
