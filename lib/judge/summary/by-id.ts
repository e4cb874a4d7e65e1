import { groupBy } from "../../base/group-by.ts";
import { counted, listNames } from "../../base/text.ts";
import { percent } from "../../stats/formats/numbers.ts";
import { hasCandidates } from "../../stats/per-id.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { NO_VERDICT } from "../parse-verdict.ts";
import { combineCalls, panelAnswer } from "../votes.ts";
import { hasVerdict, isParsed } from "./answers.ts";
import { hasFailed, type JudgeItem, runFormat } from "./item.ts";

/** The model name given to the combined verdicts of all the judges. */
export const PANEL = "panel";

/** Combines each id's calls into one verdict, named for `model` if given. It is an error only if every call is. */
export function combineById(items: readonly JudgeItem[], model?: string): readonly JudgeItem[] {
  if (model === undefined && items.every(({ repeat }) => repeat === 0)) return items;
  const format = runFormat(items);
  return [...groupBy(items, ({ id }) => id).values()].map((calls) => {
    const first = calls.find(({ error }) => !error) ?? calls[0];
    const answer = format ? null : panelAnswer(calls);
    return {
      ...first,
      model: model ?? first.model,
      // When grouping by a field such as `model`, the calls are in different groups, so the verdict needs its own.
      ...calls.some(({ group }) => group !== first.group) && { group: model ?? "several" },
      repeat: 0,
      swapped: undefined,
      answer: answer ?? NO_VERDICT.answer,
      parse_mode: answer === null ? "none" : "json",
      confidence: 0,
      value: format && combineCalls(calls, format),
      calls,
    };
  });
}

/** Returns the panel's verdict for each id. Null for a single judge, or if the judges had different inputs. */
export function panelVerdicts(items: readonly JudgeItem[]): readonly JudgeItem[] | null {
  return hasSeveralJudges(items) && idsWithDifferentInputs(items).length === 0 ? combineById(items, PANEL) : null;
}

export function hasSeveralJudges(items: readonly JudgeItem[]): boolean {
  return items.some(({ model }) => model !== items[0].model);
}

/** Returns the warnings to show next to a panel's figures. */
export function panelCaveats(items: readonly JudgeItem[]): string[] {
  if (!hasSeveralJudges(items)) return [];
  const differing = idsWithDifferentInputs(items);
  if (differing.length > 0) {
    return [`There is no panel, since the judges had different prompts or images for ${listNames(differing, 5)}`];
  }
  const countJudges = (calls: readonly JudgeItem[]) => new Set(calls.map(({ model }) => model)).size;
  const total = countJudges(items);
  const ids = [...groupBy(items, ({ id }) => id)].filter(([, calls]) => countJudges(calls) < total).map(([id]) => id);
  return ids.length > 0 ? [`Not every judge was asked about ${counted(ids.length, "id")}: ${listNames(ids, 5)}`] : [];
}

function idsWithDifferentInputs(items: readonly JudgeItem[]): string[] {
  const firstHashes = new Map<string, number | undefined>();
  const differing = new Set<string>();
  for (const { id, inputsHash: asked, error } of items) {
    if (error) continue;
    if (!firstHashes.has(id)) firstHashes.set(id, asked);
    else if (firstHashes.get(id) !== asked) differing.add(id);
  }
  return [...differing];
}

/** Returns the calls that the verdicts were combined from, or the verdicts themselves if they are single calls. */
export function underlyingCalls(items: readonly JudgeItem[]): readonly JudgeItem[] {
  return items[0]?.calls ? items.flatMap(({ calls }) => calls!) : items;
}

/** Returns a note that counts the replies without a typed value, if there are any. */
export function nullNotes(items: readonly JudgeItem[], format: AnswerFormat): string[] {
  const replies = underlyingCalls(items).filter(({ error }) => !error);
  const nulls = replies.filter((reply) => !isParsed(reply)).length;
  if (nulls === 0) return [];
  const problem = format.isRubric ? "lack a value for some field" : "gave no value";
  // With candidates, `null_rate` weighs ids equally, so a share of the replies would contradict it.
  const share = hasCandidates(items) ? "" : ` (${percent(nulls / replies.length)})`;
  return [`${nulls} of ${counted(replies.length, "reply", "replies")}${share} ${problem}`];
}

/** Returns notes on the combined verdicts that lack a call: it ended in an error, or one order of a swap has no value. */
export function partialVoteNotes(verdicts: readonly JudgeItem[]): string[] {
  const failed = verdicts.flatMap(({ error, calls = [] }) => error ? [] : calls.filter(hasFailed));
  const oneOrder = verdicts.filter(({ value = null, calls = [] }) => {
    const orders = new Set(calls.filter(hasVerdict).map(({ swapped }) => swapped));
    return value !== null && orders.size === 1 && !orders.has(undefined);
  });
  const names = (items: JudgeItem[]) => listNames([...new Set(items.map(({ id }) => id))], 5);
  return [
    failed.length > 0 &&
    `${counted(failed.length, "call")} ended in an error, so only the other calls count for ${names(failed)}`,
    oneOrder.length > 0 &&
    `Only one order of the images gave a value for ${counted(oneOrder.length, "id")}: ${names(oneOrder)}`,
  ].filter((note) => note !== false);
}

/** Returns a note that names the replies without a verdict, if there are any. */
export function unreadNotes(items: readonly JudgeItem[]): string[] {
  const replies = underlyingCalls(items).filter(({ error }) => !error);
  const unread = replies.filter((reply) => !hasVerdict(reply));
  if (unread.length === 0) return [];
  const ids = listNames([...new Set(unread.map(({ id }) => id))], 5);
  const share = `${unread.length} of ${counted(replies.length, "reply", "replies")}`;
  return [`${share} gave no verdict, and ${unread.length === 1 ? "is" : "are"} left out of every answer: ${ids}`];
}
