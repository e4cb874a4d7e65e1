// Tracks which gates a command has tested, and writes them to `--junit` however the command ends.
import { open, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { ValidationError } from "../../lib/base/errors.ts";
import { groupBy } from "../../lib/base/group-by.ts";
import { JUNIT_OPENING, junitXml, type TestCase, type TestSuite } from "../../lib/base/junit.ts";

export const REGRESSION_GATE = "--fail-on-regression";

interface Flags extends Record<string, unknown> {
  failIf?: string[];
  failOnRegression?: boolean;
  junit?: string;
}

/** With any of these flags, a command only prints information and tests no gate. */
const INFO_FLAGS = ["dryRun", "printExample", "status", "cancel", "listModels", "listPrompts"];
/** The flags that name other files, which the JUnit report must not overwrite. */
const INPUT_FLAGS = ["requests", "pairs", "meta", "promptFile", "promptsFile", "rubricFile"];
const OUTPUT_FLAGS = ["out", "summary", "manifestPath"];

const recorded: { run?: string; cases: TestCase[] }[] = [];

/** Records test cases under a run's name, or under the command's if there is no run. */
export function recordCases(cases: TestCase[], run?: string): void {
  if (cases.length > 0) recorded.push({ run, cases });
}

export interface GateReport {
  /** The gates that have no result yet. */
  untested(): string[];
  /** Writes `--junit`, if it was given. `reason` explains any untested gate. */
  write(reason: string, { isBadUsage }: { isBadUsage: boolean }): Promise<void>;
}

/** Starts the report of a command's gates, or returns undefined if it has none. Refuses an unusable `--junit`. */
export async function openGateReport(command: string, flags: Flags, args: string[]): Promise<GateReport | undefined> {
  const { failIf = [], failOnRegression, junit: path } = flags;
  const gates = [...failOnRegression ? [REGRESSION_GATE] : [], ...failIf];
  const infoFlag = INFO_FLAGS.find((name) => flags[name]);
  const untested = () => gates.filter((gate) => !recorded.some(({ cases }) => cases.some(({ name }) => name === gate)));
  if (path === undefined) return gates.length > 0 && !infoFlag ? { untested, write: async () => {} } : undefined;

  if (gates.length === 0) throw new ValidationError("--junit reports gates: pass --fail-if");
  if (infoFlag) throw new ValidationError(`--junit does not go with ${flagName(infoFlag)}, which tests no gate`);
  const isSame = (other: unknown) => typeof other === "string" && other !== "-" && resolve(other) === resolve(path);
  if ([...[...INPUT_FLAGS, ...OUTPUT_FLAGS].map((name) => flags[name]), ...args].some(isSame)) {
    throw new ValidationError(`--junit ${path}: the command uses that file for something else. Choose another`);
  }
  const send = await (await import("./destination.ts")).openDestination("--junit", path);
  const xml = (reason: string) => junitXml(testSuites(command, untested(), reason));
  const existing = await existingContent(path);
  // Overwrite an earlier report now, so that a killed process does not leave a stale pass behind.
  if (existing === "report") await send(xml("the command did not finish"));
  return {
    untested,
    async write(reason, { isBadUsage }) {
      if (!isBadUsage || existing !== "other") await send(xml(reason));
    },
  };
}

function testSuites(command: string, untested: string[], reason: string): TestSuite[] {
  const problem = { kind: "error" as const, message: `not tested: ${reason}` };
  const entries = [...recorded, ...untested.map((name) => ({ run: undefined, cases: [{ name, problem }] }))];
  const suites = groupBy(entries, ({ run }) => run === undefined ? command : `${command}: ${run}`);
  return [...suites].map(([name, entries]) => ({ name, cases: entries.flatMap(({ cases }) => cases) }));
}

/** Returns whether a file is empty, holds an earlier report, or holds something else. A stream counts as empty. */
async function existingContent(path: string): Promise<"nothing" | "report" | "other"> {
  const isStream = path === "-" || /^\/(dev|proc)\//.test(path);
  const stats = isStream ? null : await stat(path).catch(() => null);
  if (!stats?.isFile() || stats.size === 0) return "nothing";
  const file = await open(path).catch(() => null);
  if (!file) return "other";
  const { buffer } = await file.read(new Uint8Array(JUNIT_OPENING.length), 0, JUNIT_OPENING.length, 0)
    .finally(() => file.close());
  return new TextDecoder().decode(buffer) === JUNIT_OPENING ? "report" : "other";
}

function flagName(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
