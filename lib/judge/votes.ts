import { groupBy } from "../base/group-by.ts";
import { combineVotes, type Value } from "../stats/values.ts";
import { type AnswerFormat, buildAnswer, fieldValues, type TypedAnswer } from "./answers/format.ts";
import type { JudgeResult } from "./record.ts";
import { answerText, canonicalAnswer, isParsed } from "./summary/answers.ts";

/** Combines one judge's calls for one request. */
interface Vote {
  /** The most common answer; null for a tie, or if no call voted. */
  majority: string | null;
  /** The share of votes for the most common answer; null if no call voted. */
  agreement: number | null;
  /** Only for typed answers: the mean of numbers, the majority of choices, or each label's majority. */
  combined_value?: TypedAnswer;
  /** Only for typed answers: the share of calls that lack a value for at least one field. */
  null_share?: number;
}

/** Combines all the judges' calls for one request. */
interface PanelVote {
  /** The judges' values, combined in the same way as repeats. For untyped answers, the most common answer. */
  value: TypedAnswer;
  judges: number;
  null_share: number;
}

/** A result, plus its judge's vote if the request was repeated, and the panel's vote if there are several judges. */
export type VotedResult = JudgeResult & Partial<Vote> & { panel?: PanelVote };

/** Describes the results that complete one request. */
export interface Ballot {
  /** The number of calls that each judge makes. */
  calls: number;
  models: string[];
  format?: AnswerFormat;
}

/** Errors and null values don't vote. An untyped reply without a verdict votes "unknown". */
function countVotes(results: readonly JudgeResult[]): Vote {
  const votes = results.filter(({ error, value }) => !error && value !== null)
    .map(({ answer, value = answer }) => answerText(value));
  const [first, second] = [...groupBy(votes, canonicalAnswer).values()].sort((a, b) => b.length - a.length);
  if (!first) return { majority: null, agreement: null };
  return { majority: first.length === second?.length ? null : first[0], agreement: first.length / votes.length };
}

/** Returns the mean agreement over every judge and request that has a vote, or null if none has. */
export function meanAgreement(results: readonly JudgeResult[]): number | null {
  const requests = groupBy(results, ({ model, id }) => JSON.stringify([model, id]));
  const shares = [...requests.values()].flatMap((group) => countVotes(group).agreement ?? []);
  return shares.length > 0 ? shares.reduce((sum, share) => sum + share, 0) / shares.length : null;
}

type Call = Pick<JudgeResult, "model" | "answer" | "value" | "parse_mode" | "error">;

/** Combines the calls for one request: first within each judge, then across judges, so all judges weigh the same. */
function combineByJudge(calls: readonly Call[], vote: (call: Call) => Value | null, labels?: readonly string[]) {
  const combine = (votes: (Value | null)[]) => combineVotes(votes.filter((value) => value !== null), labels);
  return combine([...groupBy(calls, ({ model }) => model).values()].map((group) => combine(group.map(vote))));
}

/** Returns the combined untyped answer to one request. Errors and replies without a verdict don't vote. */
export function panelAnswer(calls: readonly Call[]): string | null {
  const voters = calls.filter(({ error, parse_mode }) => !error && parse_mode !== "none");
  return combineByJudge(voters, ({ answer }) => canonicalAnswer(answer)) as string | null;
}

/** Returns the combined typed answer to one request, field by field. Null values don't vote. */
export function combineCalls(calls: readonly Call[], format: AnswerFormat): TypedAnswer {
  if (calls.length === 1) return buildAnswer(format, fieldValues(format, calls[0].value));
  const values = format.fields.map(({ type }, i) =>
    combineByJudge(
      calls,
      ({ value }) => fieldValues(format, value)[i],
      type.kind === "labels" ? type.options : undefined,
    )
  );
  return buildAnswer(format, values);
}

/** Buffers results until all calls for their request have finished, so that each result can carry the votes. */
export class VoteBuffer {
  readonly #ballot: Ballot;
  readonly #open = new Map<string, JudgeResult[]>();

  constructor(ballot: Ballot) {
    this.#ballot = ballot;
  }

  /** Adds a result, and returns the results that are now ready. A request with a single call gets no vote. */
  add(result: JudgeResult): VotedResult[] {
    const expectedCount = this.#ballot.calls * this.#ballot.models.length;
    if (expectedCount === 1) return [result];
    const group = this.#open.get(result.id) ?? [];
    this.#open.set(result.id, group);
    return group.push(result) === expectedCount ? this.#close(result.id) : [];
  }

  /** Returns every buffered result, for a run that stopped early. */
  rest(): VotedResult[] {
    return [...this.#open.keys()].flatMap((id) => this.#close(id));
  }

  #close(id: string): VotedResult[] {
    const group = this.#open.get(id)!;
    this.#open.delete(id);
    return withVotes(group, this.#ballot);
  }
}

/** Adds the votes to one request's results, sorted by judge and repeat. A call that was never made counts as null. */
export function withVotes(results: JudgeResult[], { calls, models, format }: Ballot): VotedResult[] {
  const combined = (group: JudgeResult[]) => format ? combineCalls(group, format) : panelAnswer(group);
  const nullShare = (group: JudgeResult[], total: number) => (total - group.filter(isParsed).length) / total;
  const judges = models.length;
  const panel = judges > 1 && { value: combined(results), judges, null_share: nullShare(results, calls * judges) };
  return models.flatMap((name) => {
    const group = results.filter(({ model }) => model === name).sort((a, b) => a.repeat - b.repeat);
    const vote = calls > 1 &&
      { ...countVotes(group), ...format && { combined_value: combined(group), null_share: nullShare(group, calls) } };
    return group.map((result) => ({ ...result, ...vote, ...panel && { panel } }));
  });
}
