import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { counted } from "../../base/text.ts";
import type { Ratings } from "../../stats/agree/source.ts";
import { samplesOfCandidates } from "../../stats/kind.ts";
import { canonicalAnswer } from "../answers/canonical.ts";
import { fieldKey } from "../answers/format.ts";
import { byId, callsOf, hasSeveralJudges, panelCaveats, panelOf } from "./by-id.ts";
import { formatIn, isMissing, type JudgeItem, type LoadedJudge } from "./item.ts";
import { viewOf } from "./scores.ts";

/**
 * What a run's judge, or else its panel, says of each id: its value, its answer or a rubric's field. Undefined if `field`
 * is none of those. A prediction that was never judged has no value, since the judge said nothing to agree with.
 */
export function judgeRatings({ name, items }: LoadedJudge, field?: string): Ratings | undefined {
  const format = formatIn(items);
  const isOwn = field === undefined || ["value", "answer"].includes(field);
  const index = format?.isRubric
    ? format.fields.findIndex((one) =>
      [fieldKey(one.name!), `value.${fieldKey(one.name!)}`].includes(fieldKey(field ?? ""))
    )
    : isOwn
    ? 0
    : -1;
  if (index < 0 && isOwn) {
    const names = format!.fields.map((one) => `${name}:${one.name}`);
    throw new ValidationError(`${name} has a rubric, so name one of its fields: ${names.join(", ")}`);
  }
  if (index < 0) return undefined;
  const valueOf = format
    ? viewOf(format, index).valueOf
    : ({ answer, parse_mode, error }: JudgeItem) => error || parse_mode === "none" ? null : canonicalAnswer(answer);
  const column = (verdicts: readonly JudgeItem[]) => ({
    ids: verdicts.map(({ id }) => id),
    cells: verdicts.map(valueOf),
  });
  const isPanel = hasSeveralJudges(items);
  const verdicts = isPanel ? panelOf(items) : byId(items);
  if (!verdicts) {
    throw new ValidationError(`${name}: ${panelCaveats(items)}. Name one, as in ${name}@${items[0].model}`);
  }
  const calls = callsOf(verdicts);
  const missing = verdicts.filter(isMissing).length;
  return {
    ...column(verdicts),
    type: format?.fields[index].type,
    calls: { total: calls.length, nulls: calls.filter((call) => valueOf(call) === null).length },
    samples: samplesOfCandidates(verdicts),
    isVoted: !format && calls !== verdicts,
    judges: isPanel
      ? column([...groupBy(items, ({ model }) => model).values()].flatMap((own) => byId(own)))
      : undefined,
    caveats: [
      ...panelCaveats(items),
      ...missing > 0 ? [`${counted(missing, "prediction")} gave no picture to judge`] : [],
    ],
  };
}
