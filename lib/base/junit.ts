/** One test. It passed unless it has a `problem`. */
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

/** The start of every report. It distinguishes a report that uieval wrote from any other file. */
export const JUNIT_OPENING = '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="uieval"';

/** Formats a report as JUnit XML, which CI servers read. All text is escaped. */
export function junitXml(suites: readonly TestSuite[]): string {
  const lines = suites.flatMap(({ name, cases }) => [
    `  <testsuite name="${escapeAttribute(name)}" ${countAttributes(cases)} skipped="0" time="0">`,
    ...cases.flatMap((testCase) => caseLines(testCase, name)),
    "  </testsuite>",
  ]);
  const allCases = suites.flatMap(({ cases }) => cases);
  return [`${JUNIT_OPENING} ${countAttributes(allCases)}>`, ...lines, "</testsuites>\n"].join("\n");
}

function caseLines({ name, problem, output }: TestCase, suite: string): string[] {
  const lines = [`    <testcase name="${escapeAttribute(name)}" classname="${escapeAttribute(suite)}" time="0">`];
  if (problem) {
    const { kind, message, details = message } = problem;
    lines.push(`      <${kind} message="${escapeAttribute(message)}">${escapeText(details)}</${kind}>`);
  }
  if (output) lines.push(`      <system-out>${escapeText(output)}</system-out>`);
  return [...lines, "    </testcase>"];
}

function countAttributes(cases: readonly TestCase[]): string {
  const count = (kind: string) => cases.filter(({ problem }) => problem?.kind === kind).length;
  return `tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}"`;
}

/** XML cannot hold most control characters, lone surrogates, U+FFFE or U+FFFF, so they are written as `\uXXXX`. */
function escapeText(raw: string): string {
  return raw
    .replace(/[^\P{Cc}\n\t]|[\p{Cs}\ufffe\uffff]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .replace(/[&<>]/g, characterReference);
}

/** Also escapes line breaks and tabs, which an XML parser would turn into spaces inside an attribute. */
function escapeAttribute(raw: string): string {
  return escapeText(raw).replace(/["\n\t]/g, characterReference);
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

function characterReference(char: string): string {
  return ENTITIES[char] ?? `&#${char.charCodeAt(0)};`;
}
