import { groupBy } from "../../base/group-by.ts";
import { combineVotes, type Value } from "../../stats/values.ts";
import { type AnswerFormat, fieldValues, type TypedAnswer } from "./format.ts";

export interface Call {
  model: string;
  value?: TypedAnswer;
}

/**
 * One id's value for each field: each judge's calls are combined first and then the judges, so that each judge weighs the
 * same. Nulls don't vote.
 */
export function combineCalls(calls: readonly Call[], format: AnswerFormat): (Value | null)[] {
  if (calls.length === 1) return fieldValues(format, calls[0].value);
  const combine = (rows: (Value | null)[][]) =>
    format.fields.map(({ type }, i) =>
      combineVotes(
        rows.map((row) => row[i]).filter((vote) => vote !== null),
        type.kind === "labels" ? type.options : undefined,
      )
    );
  const judges = [...groupBy(calls, ({ model }) => model).values()];
  return combine(judges.map((own) => combine(own.map(({ value }) => fieldValues(format, value)))));
}
