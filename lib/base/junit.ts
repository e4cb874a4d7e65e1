/** One test, which passed unless it has a `problem`. */
export interface TestCase {
  name: string;
  /** A `failure` is a test that ran and failed. An `error` is one that could not run. */
  problem?: { kind: "failure" | "error"; message: string; details?: string };
  output?: string;
}

export interface TestSuite {
  name: string;
  cases: TestCase[];
}

/** What every report starts with, by which one of ours is told from another file. */
export const JUNIT_OPENING = '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="uieval"';

/** A report in JUnit's XML format, as CI servers read it. Any text is safe in it. */
export function junitXml(suites: readonly TestSuite[]): string {
  const lines = suites.flatMap(({ name, cases }) => [
    `  <testsuite name="${attribute(name)}" ${countsOf(cases)} skipped="0" time="0">`,
    ...cases.flatMap((testCase) => caseLines(testCase, name)),
    "  </testsuite>",
  ]);
  return [`${JUNIT_OPENING} ${countsOf(suites.flatMap(({ cases }) => cases))}>`, ...lines, "</testsuites>\n"].join(
    "\n",
  );
}

function caseLines({ name, problem, output }: TestCase, suite: string): string[] {
  const lines = [`    <testcase name="${attribute(name)}" classname="${attribute(suite)}" time="0">`];
  if (problem) {
    const { kind, message, details = message } = problem;
    lines.push(`      <${kind} message="${attribute(message)}">${text(details)}</${kind}>`);
  }
  if (output) lines.push(`      <system-out>${text(output)}</system-out>`);
  return [...lines, "    </testcase>"];
}

function countsOf(cases: readonly TestCase[]): string {
  const count = (kind: string) => cases.filter(({ problem }) => problem?.kind === kind).length;
  return `tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}"`;
}

/** XML has no way to hold most control characters, lone surrogates, U+FFFE or U+FFFF, so they are spelled out. */
function text(raw: string): string {
  return raw
    .replace(/[^\P{Cc}\n\t]|[\p{Cs}\ufffe\uffff]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .replace(/[&<>]/g, reference);
}

/** A parser would turn an attribute's own line breaks and tabs into spaces. */
function attribute(raw: string): string {
  return text(raw).replace(/["\n\t]/g, reference);
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

function reference(char: string): string {
  return ENTITIES[char] ?? `&#${char.charCodeAt(0)};`;
}
