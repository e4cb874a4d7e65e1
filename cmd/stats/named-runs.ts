import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { resolveFormat } from "../../lib/judge/answers/format.ts";
import { hasSeveralJudges } from "../../lib/judge/summary/by-id.ts";
import { whyNoField } from "../../lib/judge/summary/gates.ts";
import { formatIn } from "../../lib/judge/summary/item.ts";
import { KINDS, type LoadOptions, loadRuns, type Run } from "../../lib/kinds.ts";
import { describeGaps } from "../../lib/run/gaps.ts";
import { COMPARE_FORMATS, formatOfFile, SUMMARY_FORMATS, type SummaryFormat } from "../../lib/stats/formats/names.ts";
import type { Gate } from "../../lib/stats/gates/gate.ts";
import { pilotsOf } from "../../lib/stats/gates/pilots.ts";
import { freeIfLarge } from "../../lib/stats/kind.ts";
import { readExtraFields } from "../../lib/stats/read-meta.ts";
import { type AnswerFlags, answerOptions } from "../cli/answer-flags.ts";
import type { CommonFlags } from "../cli/flags.ts";
import { type GateFlags, readGates } from "../cli/gates.ts";

/** The flags with which every `stats` command finds its runs. */
export interface RunFlags extends AnswerFlags, CommonFlags, GateFlags {
  store: string;
  run?: string[];
  kind?: string;
  predDir?: string;
  predName?: string;
  evalDir?: string;
  partial?: boolean;
  cluster?: string;
  groupBy?: string;
  meta?: string;
  lowerIsBetter?: boolean;
}

/** The runs that a command names: as arguments, by `--run` and by `--pred_dir`, which is always a folder. */
export function runNames(args: readonly string[], { run = [], predDir }: Pick<RunFlags, "run" | "predDir">): string[] {
  return [...run, ...predDir === undefined ? [] : [predDir.includes("/") ? predDir : `./${predDir}`], ...args];
}

/** Refuses an unknown `--kind` or a bad gate, before anything is read. `also` are further kinds. */
export async function checkFlags(flags: RunFlags, also: string[] = []): Promise<void> {
  const known = [...KINDS.map(({ name }) => name), ...also];
  if (flags.kind !== undefined && !known.includes(flags.kind)) {
    throw new ValidationError(`--kind ${flags.kind}: expected one of ${known.join(", ")}`);
  }
  if (flags.eachGroup && !(flags.failIf && flags.groupBy)) {
    throw new ValidationError("--each-group needs --fail-if and --group-by");
  }
  await readGates(flags);
}

/** The library's options for these flags, with the files that they name read. */
export async function loadOptions<Flags extends RunFlags>(flags: Flags, reporter: Reporter) {
  const reading = await answerOptions(flags);
  resolveFormat(reading);
  const extra = flags.meta === undefined ? undefined : await readExtraFields(flags.meta);
  freeIfLarge(extra?.size ?? 0);
  return { ...flags, rubric: undefined, ...reading, extra, reporter };
}

/** Refuses the flags that read a judge's replies again, where no judge's run is named. */
export function refuseJudgeFlags({ answer, answerField, rubric, rubricFile }: AnswerFlags): void {
  if ((answer ?? answerField ?? rubric ?? rubricFile) === undefined) return;
  throw new ValidationError("--answer and --rubric read a judge's replies: name a run of judge or judge-batch");
}

/** The format of a summary or an agreement. A file that is named for one that only `compare` has is refused. */
export function summaryFormat(
  { json, format, out }: { json?: boolean; format?: SummaryFormat; out?: string },
): SummaryFormat {
  const named = json ? "json" : format ?? formatOfFile(out, COMPARE_FORMATS);
  const found = SUMMARY_FORMATS.find((one) => one === named);
  if (found) return found;
  throw new ValidationError(`--out ${out}: this table has no ${named} format. End the name in .txt, .tex or .json`);
}

/** Refuses those of some flags that were given, since only LaTeX obeys them. */
export function refuseUnlessLatex(format: string, flags: Record<string, unknown>): void {
  const given = Object.keys(flags).find((name) => flags[name] !== undefined);
  if (given && format !== "latex") throw new ValidationError(`${given} needs --format latex, or --out FILE.tex`);
}

/** Loads runs, with the function that tests each against the gates. A gate that fits none of them is refused. */
export async function namedRuns(
  names: readonly string[],
  flags: RunFlags & Omit<LoadOptions, "rubric">,
  reporter: Reporter,
) {
  if (flags.evalDir !== undefined && names.length > 1) {
    throw new ValidationError(
      "--eval_dir is for one prediction folder. For several, name the evaluation folders themselves",
    );
  }
  const options = await loadOptions(flags, reporter);
  const runs = await loadRuns(names, options);
  if (!runs.some(({ kind }) => kind === "judge")) refuseJudgeFlags(flags);
  const formats = runs.flatMap((run) => run.kind === "judge" ? formatIn(run.items) ?? [] : []);
  if (flags.lowerIsBetter && formats.length === 0) throw new ValidationError("--lower-is-better is for typed answers");
  const gates = await readGates(flags, runs.map(({ kind }) => kind));
  for (const gate of gates.list) requireJudgeField(gate, runs);
  const enforceGates = () => {
    for (const run of runs) {
      const unfinished = describeGaps(run.gaps);
      const planned = unfinished
        ? run.runRecords.flatMap(({ items }) => items.flatMap(({ model }) => model ?? []))
        : [];
      gates.enforce(
        { ...run, unfinished, pilots: pilotsOf(run.runRecords), models: [...new Set(planned)] },
        reporter,
        run.name,
      );
    }
  };
  return { runs, options, enforceGates };
}

/** Refuses a gate on a field that the type of no named run has, such as a rubric's field that is mistyped. */
function requireJudgeField({ text, field, kinds }: Gate, runs: readonly Run[]): void {
  const problems = runs.filter(({ kind }) => kinds.includes(kind)).map((run) =>
    run.kind === "judge" && run.items.length > 0
      ? whyNoField(field, formatIn(run.items), hasSeveralJudges(run.items) ? 2 : 1)
      : undefined
  );
  if (problems.every(Boolean)) throw new ValidationError(`--fail-if '${text}': ${problems[0]}`);
}
