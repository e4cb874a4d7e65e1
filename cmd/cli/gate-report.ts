// Keeps track of which gates a command has tested, and writes them to `--junit` however the command ends.
import { open, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { ValidationError } from "../../lib/base/errors.ts";
import { JUNIT_OPENING, junitXml, type TestCase, type TestSuite } from "../../lib/base/junit.ts";

export const REGRESSION_GATE = "--fail-on-regression";

interface Flags extends Record<string, unknown> {
  failIf?: string[];
  failOnRegression?: boolean;
  junit?: string;
}

/** With one of these a command only shows something, and tests no gate. */
const ONLY_SHOWING = ["dryRun", "printExample", "status", "cancel", "listModels", "listPrompts"];
/** The flags that name another file, which the report must not replace. */
const FILE_FLAGS = [
  "out",
  "summary",
  "requests",
  "pairs",
  "meta",
  "promptFile",
  "promptsFile",
  "rubricFile",
  "manifestPath",
];

const recorded: { run?: string; cases: TestCase[] }[] = [];

/** Notes the results of gates, for a run by its name or else for the command. */
export function recordCases(cases: TestCase[], run?: string): void {
  if (cases.length > 0) recorded.push({ run, cases });
}

export interface GateReport {
  /** The gates that have no result yet. */
  untested(): string[];
  /** Writes `--junit`, if it was given. `reason` says why any gate is untested. */
  write(reason: string, { isBadUsage }: { isBadUsage: boolean }): Promise<void>;
}

/** Starts the report of a command's gates; undefined if it tests none. Refuses a `--junit` that can't be obeyed. */
export async function openGateReport(command: string, flags: Flags, args: string[]): Promise<GateReport | undefined> {
  const { failIf = [], failOnRegression, junit: path } = flags;
  const gates = [...failOnRegression ? [REGRESSION_GATE] : [], ...failIf];
  const showing = ONLY_SHOWING.find((name) => flags[name]);
  const untested = () => gates.filter((gate) => !recorded.some(({ cases }) => cases.some(({ name }) => name === gate)));
  if (path === undefined) return gates.length > 0 && !showing ? { untested, write: async () => {} } : undefined;

  if (gates.length === 0) throw new ValidationError("--junit reports gates: pass --fail-if");
  if (showing) throw new ValidationError(`--junit does not go with ${flagOf(showing)}, which tests no gate`);
  const isSame = (other: unknown) => typeof other === "string" && other !== "-" && resolve(other) === resolve(path);
  if ([...FILE_FLAGS.map((name) => flags[name]), ...args].some(isSame)) {
    throw new ValidationError(`--junit ${path}: the command uses that file for something else. Choose another`);
  }
  const send = await (await import("./destination.ts")).openDestination("--junit", path);
  const xml = (reason: string) => junitXml(suitesOf(command, untested(), reason));
  const holds = await contentOf(path);
  // An earlier report must not stand for this run if the process is killed.
  if (holds === "report") await send(xml("the command did not finish"));
  return {
    untested,
    async write(reason, { isBadUsage }) {
      if (!isBadUsage || holds !== "other") await send(xml(reason));
    },
  };
}

function suitesOf(command: string, untested: string[], reason: string): TestSuite[] {
  const problem = { kind: "error" as const, message: `not tested: ${reason}` };
  const suites = new Map<string, TestCase[]>();
  for (const { run, cases } of [...recorded, { run: undefined, cases: untested.map((name) => ({ name, problem })) }]) {
    const name = run === undefined ? command : `${command}: ${run}`;
    if (cases.length > 0) suites.set(name, [...suites.get(name) ?? [], ...cases]);
  }
  return [...suites].map(([name, cases]) => ({ name, cases }));
}

/** What a regular file holds. A device or a pipe holds nothing. */
async function contentOf(path: string): Promise<"nothing" | "report" | "other"> {
  const found = path === "-" || /^\/(dev|proc)\//.test(path) ? null : await stat(path).catch(() => null);
  if (!found?.isFile() || found.size === 0) return "nothing";
  const file = await open(path).catch(() => null);
  if (!file) return "other";
  const { buffer } = await file.read(new Uint8Array(JUNIT_OPENING.length), 0, JUNIT_OPENING.length, 0)
    .finally(() => file.close());
  return new TextDecoder().decode(buffer) === JUNIT_OPENING ? "report" : "other";
}

function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
