import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { resolveFormat } from "../../lib/judge/answers/format.ts";
import { hasSeveralJudges } from "../../lib/judge/summary/by-id.ts";
import { explainMissingField } from "../../lib/judge/summary/gates.ts";
import { runFormat } from "../../lib/judge/summary/item.ts";
import { KINDS, loadRuns, type Run } from "../../lib/kinds.ts";
import { describeGaps } from "../../lib/run/gaps.ts";
import { warnOfStaleJudges } from "../../lib/stats/compare/judge-scores.ts";
import { splitIntoSystems } from "../../lib/stats/compare/leaderboard.ts";
import { COST_FIELDS, isGenerated } from "../../lib/stats/costs.ts";
import { COMPARE_FORMATS, formatOfFile } from "../../lib/stats/formats/names.ts";
import type { Gate } from "../../lib/stats/gates/gate.ts";
import { pilotsOf } from "../../lib/stats/gates/pilots.ts";
import { freeIfLarge, type LoadedRun } from "../../lib/stats/kind.ts";
import type { LoadRunsOptions } from "../../lib/stats/load-runs.ts";
import { readExtraFields } from "../../lib/stats/read-meta.ts";
import { type AnswerFlags, answerOptions } from "../cli/answer-flags.ts";
import type { CommonFlags } from "../cli/flags.ts";
import { type GateFlags, readGates } from "../cli/gates.ts";

/** The flags that the `stats` commands use to find and name runs. */
export interface RunFlags extends AnswerFlags, CommonFlags, GateFlags, Omit<LoadRunsOptions, "reporter"> {
  run?: string[];
  predDir?: string;
  meta?: string;
  lowerIsBetter?: boolean;
  label?: string[];
  judge?: string[];
  failOnRegression?: boolean;
}

/** Collects the runs named by `--run`, by `--pred_dir` (always a folder, never a stored run) and as arguments. */
export function runNames(args: readonly string[], { run = [], predDir }: Pick<RunFlags, "run" | "predDir">): string[] {
  return [...run, ...predDir === undefined ? [] : [predDir.includes("/") ? predDir : `./${predDir}`], ...args];
}

/** Refuses an unknown `--kind` or a bad gate before anything is read. */
export async function checkFlags(flags: RunFlags, extraKinds: string[] = []): Promise<void> {
  const known = [...KINDS.map(({ name }) => name), ...extraKinds];
  if (flags.kind !== undefined && !known.includes(flags.kind)) {
    throw new ValidationError(`--kind ${flags.kind}: expected one of ${known.join(", ")}`);
  }
  if (flags.eachGroup && !(flags.failIf && flags.groupBy)) {
    throw new ValidationError("--each-group needs --fail-if and --group-by");
  }
  await readGates(flags);
}

/** Turns flags into the library's options, reading the files that they name. */
export async function loadOptions<Flags extends RunFlags>(flags: Flags, reporter: Reporter) {
  const answerFormat = await answerOptions(flags);
  resolveFormat(answerFormat);
  const extra = flags.meta === undefined ? undefined : await readExtraFields(flags.meta);
  freeIfLarge(extra?.size ?? 0);
  return { ...flags, rubric: undefined, ...answerFormat, extra, reporter };
}

/** Refuses `--answer` and `--rubric`. Call it when no judge run is named. */
export function refuseJudgeFlags({ answer, answerField, rubric, rubricFile }: AnswerFlags): void {
  if ((answer ?? answerField ?? rubric ?? rubricFile) === undefined) return;
  throw new ValidationError("--answer and --rubric read a judge's replies: name a run of judge or judge-batch");
}

/** Returns the output format. Refuses an `--out` whose extension names a format that this command lacks. */
export function outputFormat<Format extends string>(
  { json, format, out }: { json?: boolean; format?: Format; out?: string },
  formats: readonly Format[],
): Format {
  const name = json ? "json" : format ?? formatOfFile(out, COMPARE_FORMATS);
  if (formats.includes(name as Format)) return name as Format;
  throw new ValidationError(`--out ${out}: this table has no ${name} format. End the name in .txt, .tex or .json`);
}

/** Refuses any of `flags` that was given, unless the format is one of those that use it. */
export function requireFormat(format: string, formats: string[], flags: Record<string, unknown>): void {
  const given = Object.keys(flags).find((name) => flags[name] !== undefined);
  if (!given || formats.includes(format)) return;
  throw new ValidationError(`${given} needs --format ${formats.join(" or ")}, or --out FILE.tex`);
}

/** Loads runs with their `--label` and `--judge`, and returns a function that tests the runs against the gates. */
export async function namedRuns(names: readonly string[], flags: RunFlags, reporter: Reporter) {
  if (flags.evalDir !== undefined && names.length > 1) {
    throw new ValidationError("--eval_dir is for one prediction folder. For several, name their evaluation folders");
  }
  const options = await loadOptions(flags, reporter);
  const runs = await loadRuns(names, options);
  const staleJudges = await warnOfStaleJudges(KINDS, runs, flags.store);
  // Groups and clusters come from the judged runs, so the judge runs need not have those fields.
  const judgeOptions = { ...options, kind: "judge", groupBy: undefined, cluster: undefined, extra: undefined };
  const judges = flags.judge ? await loadRuns(flags.judge, judgeOptions) : [];
  const judgeRuns = [...runs, ...judges].filter((run) => run.kind === "judge");
  if (judgeRuns.length === 0) refuseJudgeFlags(flags);
  if (flags.lowerIsBetter && !judgeRuns.some(({ items }) => runFormat(items))) {
    throw new ValidationError("--lower-is-better is for typed answers");
  }
  const gates = await readGates(flags, runs.map(({ kind }) => kind));
  for (const gate of gates.list) requireJudgeField(gate, runs);
  if (flags.failOnRegression || gates.list.some(({ kinds }) => kinds.includes("judge"))) {
    refuseStaleJudges(runs, staleJudges);
  }
  // Beside runs that have costs, a gate such as `cost_usd` is not meant for `bench` runs of which none has any.
  const hasBenchCosts = runs.some(({ kind, items }) => kind === "bench" && isGenerated(items));
  for (const gate of hasBenchCosts ? [] : gates.list) {
    const isCost = COST_FIELDS.some(({ name }) => name === gate.field);
    if (isCost && gate.kinds.some((kind) => kind !== "bench")) {
      gate.kinds = gate.kinds.filter((kind) => kind !== "bench");
    }
  }
  const enforceGates = () => {
    for (const run of runs) {
      const unfinished = describeGaps(run.gaps);
      const listed = unfinished ? run.runRecords.flatMap(({ items }) => items) : [];
      const models = [...new Set(listed.flatMap(({ model }) => model ?? []))];
      gates.enforce({ ...run, unfinished, pilots: pilotsOf(run.runRecords), models }, reporter, run.name);
    }
  };
  return { runs, judges, labels: parseLabels(flags.label ?? [], runs), options, enforceGates };
}

/** Refuses to gate verdicts on images that have been replaced. The first of several judge runs is a baseline, and may be old. */
function refuseStaleJudges(runs: readonly Run[], problems: ReadonlyMap<LoadedRun, string>): void {
  const judgeRuns = runs.filter(({ kind }) => kind === "judge");
  const stale = judgeRuns.slice(judgeRuns.length > 1 ? 1 : 0).find((run) => problems.has(run));
  if (stale) throw new ValidationError(`no gate can be tested on ${stale.name}: it ${problems.get(stale)}`);
}

/** Parses each `--label NAME=TEXT`. Both parts may contain `=`, so the longest name of a run or model wins. */
function parseLabels(texts: string[], runs: readonly Run[]): Record<string, string> {
  if (texts.length === 0) return {};
  const names = splitIntoSystems(runs).flatMap(({ name, run }) => [name, run.name, run.namedAs ?? name]);
  names.sort((a, b) => b.length - a.length);
  const labels = new Map<string, string>();
  for (const text of texts) {
    const name = names.find((name) => text.startsWith(`${name}=`)) ?? text.split("=")[0];
    if (name === text) throw new ValidationError(`--label ${text}: expected RUN=TEXT`);
    if (labels.has(name)) throw new ValidationError(`--label ${name}: ${name} already has a label`);
    labels.set(name, text.slice(name.length + 1));
  }
  return Object.fromEntries(labels);
}

/** Refuses a gate on a field that none of the judge runs' answer types has, such as a mistyped rubric field. */
function requireJudgeField({ text, field, kinds }: Gate, runs: readonly Run[]): void {
  const problems = runs.filter(({ kind }) => kinds.includes(kind)).map((run) => {
    if (run.kind !== "judge" || run.items.length === 0) return undefined;
    return explainMissingField(field, runFormat(run.items), hasSeveralJudges(run.items) ? 2 : 1);
  });
  if (problems.every(Boolean)) throw new ValidationError(`--fail-if '${text}': ${problems[0]}`);
}
