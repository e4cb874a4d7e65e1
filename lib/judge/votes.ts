import { groupBy } from "../base/group-by.ts";
import { combineVotes } from "../stats/values.ts";
import { combineCalls } from "./answers/combine.ts";
import { type AnswerFormat, answerOf, type TypedAnswer } from "./answers/format.ts";
import type { JudgeResult } from "./record.ts";
import { answerText, canonicalAnswer, isParsed } from "./summary/answers.ts";

/** Of one judge's calls for one request. */
export interface Vote {
  /** The commonest answer; null for a tie, or if no call voted. */
  majority: string | null;
  /** The share of votes for the commonest answer; null if no call voted. */
  agreement: number | null;
  /** Only for typed answers: the mean of numbers, the majority of choices, or each label's majority. */
  combined_value?: TypedAnswer;
  /** Only for typed answers: the share of the calls that gave no value, or not for every field. */
  null_share?: number;
}

/** Of all the judges' calls for one request. */
export interface PanelVote {
  /** The judges' values, combined as repeats are; for plain text, the commonest answer. */
  value: TypedAnswer;
  judges: number;
  null_share: number;
}

/** A result, with its request's vote if that was asked more than once, and the panel's if of several judges. */
export type VotedResult = JudgeResult & Partial<Vote> & { panel?: PanelVote };

/** How many results a whole request has, and how they are read. */
export interface Ballot {
  /** Of each judge. */
  calls: number;
  models: string[];
  format?: AnswerFormat;
}

/** Errors and null values don't vote. Of plain text, a reply without a verdict votes "unknown". */
function voteOf(results: readonly JudgeResult[]): Vote {
  const votes = results.filter(({ error, value }) => !error && value !== null)
    .map(({ answer, value = answer }) => answerText(value));
  const [first, second] = [...groupBy(votes, canonicalAnswer).values()].sort((a, b) => b.length - a.length);
  if (!first) return { majority: null, agreement: null };
  return { majority: first.length === second?.length ? null : first[0], agreement: first.length / votes.length };
}

/** The mean agreement of the requests that have one, each judge's by itself. */
export function meanAgreement(results: readonly JudgeResult[]): number | null {
  const requests = groupBy(results, ({ model, id }) => JSON.stringify([model, id]));
  const shares = [...requests.values()].flatMap((group) => voteOf(group).agreement ?? []);
  return shares.length > 0 ? shares.reduce((sum, share) => sum + share, 0) / shares.length : null;
}

type TextCall = Pick<JudgeResult, "model" | "answer" | "parse_mode" | "error">;

/** The commonest of the judges' commonest answers to one request. Replies without a verdict don't vote. */
export function panelAnswer(calls: readonly TextCall[]): string | null {
  const judges = groupBy(
    calls.filter(({ error, parse_mode }) => !error && parse_mode !== "none"),
    (call) => call.model,
  );
  const answers = [...judges.values()].flatMap((own) =>
    combineVotes(own.map(({ answer }) => canonicalAnswer(answer))) ?? []
  );
  return combineVotes(answers) as string | null;
}

/** Holds results back until their request has all of its calls, so that each can carry the request's votes. */
export class VoteBuffer {
  readonly #ballot: Ballot;
  readonly #open = new Map<string, JudgeResult[]>();

  constructor(ballot: Ballot) {
    this.#ballot = ballot;
  }

  /** Takes a result, and gives those that are now ready. A request that is asked only once has no vote. */
  add(result: JudgeResult): VotedResult[] {
    const whole = this.#ballot.calls * this.#ballot.models.length;
    if (whole === 1) return [result];
    const group = this.#open.get(result.id) ?? [];
    this.#open.set(result.id, group);
    return group.push(result) === whole ? this.#close(result.id) : [];
  }

  /** Gives all that are still held, for a run that stopped early. */
  rest(): VotedResult[] {
    return [...this.#open.keys()].flatMap((id) => this.#close(id));
  }

  #close(id: string): VotedResult[] {
    const group = this.#open.get(id)!;
    this.#open.delete(id);
    return withVotes(group, this.#ballot);
  }
}

/** One request's results, by judge and repeat, each with the votes. A call that was never made counts as a null. */
export function withVotes(results: JudgeResult[], { calls, models, format }: Ballot): VotedResult[] {
  const combined = (own: JudgeResult[]) => format ? answerOf(format, combineCalls(own, format)) : panelAnswer(own);
  const nullShare = (own: JudgeResult[], asked: number) => (asked - own.filter(isParsed).length) / asked;
  const judges = models.length;
  const panel = judges > 1 && { value: combined(results), judges, null_share: nullShare(results, calls * judges) };
  return models.flatMap((name) => {
    const own = results.filter(({ model }) => model === name).sort((a, b) => a.repeat - b.repeat);
    const vote = calls > 1 &&
      { ...voteOf(own), ...format && { combined_value: combined(own), null_share: nullShare(own, calls) } };
    return own.map((result) => ({ ...result, ...vote, ...panel && { panel } }));
  });
}
