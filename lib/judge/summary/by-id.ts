import { groupBy } from "../../base/group-by.ts";
import { counted, nameSome } from "../../base/text.ts";
import { percent } from "../../stats/formats/numbers.ts";
import { combineCalls } from "../answers/combine.ts";
import { type AnswerFormat, answerOf } from "../answers/format.ts";
import { NO_VERDICT } from "../parse-verdict.ts";
import { panelAnswer } from "../votes.ts";
import { isParsed } from "./answers.ts";
import { formatIn, isMissing, type JudgeItem } from "./item.ts";

/** What stands for the model where all the judges are taken together. */
export const PANEL = "panel";

/** A verdict for each id, from all its calls. It is an error only if all of them are. */
export function byId(items: readonly JudgeItem[], model?: string): readonly JudgeItem[] {
  if (model === undefined && items.every(({ repeat }) => repeat === 0)) return items;
  const format = formatIn(items);
  return [...groupBy(items, ({ id }) => id).values()].map((calls) => {
    const replied = calls.find(({ error }) => !error);
    const first = replied ?? calls[0];
    const answer = format ? null : panelAnswer(calls);
    return {
      ...first,
      model: model ?? first.model,
      // A field such as `model` differs among the calls, and then their verdict belongs to none of their groups.
      ...calls.some(({ group }) => group !== first.group) && { group: model ?? "several" },
      repeat: 0,
      swapped: undefined,
      answer: answer ?? NO_VERDICT.answer,
      parse_mode: answer === null ? "none" : "json",
      confidence: 0,
      value: format && answerOf(format, combineCalls(calls, format)),
      calls,
    };
  });
}

/** The panel's verdict for each id. Null for one judge, or if the judges were not asked the same. */
export function panelOf(items: readonly JudgeItem[]): readonly JudgeItem[] | null {
  return hasSeveralJudges(items) && askedOtherwise(items).length === 0 ? byId(items, PANEL) : null;
}

export function hasSeveralJudges(items: readonly JudgeItem[]): boolean {
  return items.some(({ model }) => model !== items[0].model);
}

/** What a reader of the panel's figures should know. */
export function panelCaveats(items: readonly JudgeItem[]): string[] {
  if (!hasSeveralJudges(items)) return [];
  const unlike = askedOtherwise(items);
  if (unlike.length > 0) {
    return [`There is no panel, since the judges had different prompts or images for ${nameSome(unlike, 5)}`];
  }
  const judgesIn = (calls: readonly JudgeItem[]) => new Set(calls.map(({ model }) => model)).size;
  const all = judgesIn(items);
  const short = [...groupBy(items, ({ id }) => id)].filter(([, calls]) => judgesIn(calls) < all).map(([id]) => id);
  return short.length > 0
    ? [`Not every judge was asked about ${counted(short.length, "id")}: ${nameSome(short, 5)}`]
    : [];
}

function askedOtherwise(items: readonly JudgeItem[]): string[] {
  const [first, unlike] = [new Map<string, number | undefined>(), new Set<string>()];
  for (const { id, asked, error } of items) {
    if (error) continue;
    if (!first.has(id)) first.set(id, asked);
    else if (first.get(id) !== asked) unlike.add(id);
  }
  return [...unlike];
}

/** The calls behind some verdicts. */
export function callsOf(items: readonly JudgeItem[]): readonly JudgeItem[] {
  return items[0]?.calls ? items.flatMap(({ calls }) => calls!) : items;
}

/** Says how many calls gave no value, or no verdict where there is no type; undefined if all did. */
export function nullNote(items: readonly JudgeItem[], format?: AnswerFormat): string | undefined {
  const calls = callsOf(items).filter((call) => !isMissing(call));
  const nulls = calls.filter((call) => !isParsed(call)).length;
  if (nulls === 0) return undefined;
  const lacked = format?.isRubric ? "lack a value for some field" : `gave no ${format ? "value" : "verdict"}`;
  return `${nulls} of ${counted(calls.length, "call")} (${percent(nulls / calls.length)}) ${lacked}`;
}
