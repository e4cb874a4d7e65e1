import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { counted } from "../../base/text.ts";
import type { Ratings } from "../../stats/agree/source.ts";
import { samplesOfCandidates } from "../../stats/kind.ts";
import { canonicalAnswer } from "../answers/canonical.ts";
import { type AnswerFormat, fieldKey } from "../answers/format.ts";
import { combineById, hasSeveralJudges, panelCaveats, panelVerdicts, underlyingCalls } from "./by-id.ts";
import { isMissing, type JudgeItem, type LoadedJudge, runFormat } from "./item.ts";
import { fieldView } from "./scores.ts";

/**
 * Returns each id's rating by the run's judge or panel, for `stats agree`. Returns undefined if `field` is not `value`,
 * `answer` or a rubric's field. A missing prediction was never judged, so it has no rating.
 */
export function judgeRatings({ name, items }: LoadedJudge, field?: string): Ratings | undefined {
  const format = runFormat(items);
  const index = findField(name, format, field);
  if (index < 0) return undefined;
  const valueOf = format
    ? fieldView(format, index).valueOf
    : ({ answer, parse_mode, error }: JudgeItem) => error || parse_mode === "none" ? null : canonicalAnswer(answer);
  const column = (rows: readonly JudgeItem[]) => ({ ids: rows.map(({ id }) => id), cells: rows.map(valueOf) });
  const isPanel = hasSeveralJudges(items);
  const verdicts = isPanel ? panelVerdicts(items) : combineById(items);
  if (!verdicts) {
    throw new ValidationError(`${name}: ${panelCaveats(items)}. Name one, as in ${name}@${items[0].model}`);
  }
  const calls = underlyingCalls(verdicts);
  const replies = calls.filter(({ error }) => !error);
  const missing = verdicts.filter(isMissing).length;
  const byJudge = () => [...groupBy(items, ({ model }) => model).values()].flatMap((group) => combineById(group));
  const caveats = panelCaveats(items);
  if (missing > 0) caveats.push(`${counted(missing, "prediction")} gave no picture to judge`);
  return {
    ...column(verdicts),
    type: format?.fields[index].type,
    calls: { total: replies.length, nulls: replies.filter((reply) => valueOf(reply) === null).length },
    samples: samplesOfCandidates(verdicts),
    isVoted: !format && calls !== verdicts,
    judges: isPanel ? column(byJudge()) : undefined,
    caveats,
  };
}

/** Returns the index of the field to rate, or -1. Throws if the run has a rubric and no field is named. */
function findField(runName: string, format: AnswerFormat | undefined, field = ""): number {
  const isWholeAnswer = ["", "value", "answer"].includes(field);
  if (!format?.isRubric) return isWholeAnswer ? 0 : -1;
  const keys = format.fields.map(({ name }) => fieldKey(name!));
  const index = keys.findIndex((key) => [key, `value.${key}`].includes(fieldKey(field)));
  if (index >= 0 || !isWholeAnswer) return index;
  const names = format.fields.map(({ name }) => `${runName}:${name}`);
  throw new ValidationError(`${runName} has a rubric, so name one of its fields: ${names.join(", ")}`);
}
