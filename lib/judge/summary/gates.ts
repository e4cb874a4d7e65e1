import { ValidationError } from "../../base/errors.ts";
import { counted, nameSome } from "../../base/text.ts";
import { POOLED } from "../../stats/gates.ts";
import { type GateField, gateMean, type GateOptions, type GateValue, share } from "../../stats/kind.ts";
import { setStatistics } from "../../stats/math/categories.ts";
import { idWeights } from "../../stats/per-id.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { canonicalAnswer, isCorrect, isParsed } from "./answers.ts";
import { byId, callsOf, nullNote } from "./by-id.ts";
import { formatIn, isMissing, type JudgeItem } from "./item.ts";
import { allScores, labelledPairs, type Score, viewOf } from "./scores.ts";

const ANSWER = "answer.";
const SET_STATISTICS = ["f1_micro", "f1_macro"] as const;
const OF_CALLS = ["success_rate", "error_rate", "null_rate"];

/** A rubric's field follows a dot. */
const perField = (
  name: string,
  isScore?: boolean,
) => [{ name, isScore }, { name: `${name}.VALUE`, isScore, isHidden: true }];

export const GATE_FIELDS: GateField[] = [
  ...perField("accuracy"),
  { name: `${ANSWER}VALUE` },
  ...["value", "mae"].flatMap((name) => perField(name, true)),
  ...["jaccard", ...SET_STATISTICS].flatMap((name) => perField(name)),
  { name: "null_rate" },
  { name: "success_rate" },
];

/** Throws a ValidationError for a field that a run of this format could never have, before anything is paid for. */
export function checkGateField(gated: string, format: AnswerFormat | undefined, judges: number): void {
  const field = gated.startsWith(POOLED) ? gated.slice(POOLED.length) : gated;
  if (field !== gated && judges < 2) throw new ValidationError(`--fail-if: ${gated} needs several --model`);
  const known = format ? [...allScores(format), ...setFields(format)].map(({ name }) => name) : [];
  if (OF_CALLS.includes(field) || known.some((name) => name.toLowerCase() === field)) return;
  if (format) throw new ValidationError(`--fail-if: ${format.text} has no ${field}. Use one of ${nameSome(known, 20)}`);
  if (field !== "accuracy" && !field.startsWith(ANSWER)) {
    throw new ValidationError(`--fail-if: ${field} needs a typed answer: pass --answer or --rubric`);
  }
}

/** A missing prediction counts as whatever brings the gate nearest to failing, unless the mode is `raw`. */
export function gateValue(
  field: string,
  items: readonly JudgeItem[],
  options: GateOptions & MissingOptions,
): GateValue {
  const format = formatIn(items);
  if (field === "success_rate") return share(callsOf(items), ({ error }) => !error);
  if (field === "null_rate") return share(callsOf(items), (call) => !isParsed(call));
  const verdicts = format ? byId(items) : items;
  const score = format ? allScores(format).find(({ name }) => name.toLowerCase() === field) : textScore(field);
  const fills = score && !score.isOfJudge && fillsMissing(verdicts, options);
  const worst = score?.range[options.failsWhen === "high" ? 1 : 0];
  const { value, n } = score
    ? gateMean(verdicts, (one) => fills && isMissing(one) ? worst! : score.of(one))
    : format && setFields(format).find(({ name }) => name.toLowerCase() === field)?.of(verdicts) ||
      { value: null, n: 0 };
  const notes = [
    (format || items[0]?.calls) && nullNote(items, format),
    fills && `${counted(verdicts.filter(isMissing).length, "missing prediction")} counted as ${worst}`,
  ];
  return { value, n, ...format && { total: verdicts.length }, note: notes.filter(Boolean).join("; ") || undefined };
}

export interface MissingOptions {
  /** `raw` leaves missing predictions out. Default: `zero`, which counts them at their worst. */
  mode?: string;
}

/** Whether there are missing predictions that count at their worst. */
export function fillsMissing(items: readonly JudgeItem[], { mode = "zero" }: MissingOptions): boolean {
  if (mode === "raw" || !items.some(isMissing)) return false;
  if (mode !== "zero") throw new ValidationError(`--mode ${mode}: no judge saw a ${mode} image. Use zero or raw`);
  return true;
}

/** `accuracy` or `answer.VALUE`, of verdicts in plain text. */
export function textScore(name: string): Score | undefined {
  const range: Score["range"] = [0, 1];
  if (name === "accuracy") {
    const of = (one: JudgeItem) => isCorrect(one) === null ? null : Number(isCorrect(one));
    return { name, statistic: name, range, better: "higher", isOfJudge: true, of };
  }
  if (!name.startsWith(ANSWER)) return undefined;
  const option = canonicalAnswer(name.slice(ANSWER.length));
  const of = ({ answer, error }: JudgeItem) => error ? null : Number(canonicalAnswer(answer) === option);
  return { name, statistic: "answer", option, range, better: null, isOfJudge: false, of };
}

/** The two that are no mean over ids. */
function setFields(format: AnswerFormat): { name: string; of(verdicts: readonly JudgeItem[]): GateValue }[] {
  return format.fields.flatMap(({ type }, index) =>
    (type.kind === "labels" ? SET_STATISTICS : []).map((statistic) => ({
      name: viewOf(format, index).nameOf(statistic),
      of(verdicts: readonly JudgeItem[]) {
        const { both, values, labels } = labelledPairs<string[]>(verdicts, viewOf(format, index));
        const value = setStatistics(values, labels)(idWeights(both).weights)[statistic];
        return { value: Number.isNaN(value) ? null : value, n: values.length };
      },
    }))
  );
}
