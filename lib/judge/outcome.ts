import type { JudgeResult } from "./result.ts";
import type { Vote } from "./votes.ts";

/** A result, with its request's vote if that was asked more than once. */
export type VotedResult = JudgeResult & Partial<Vote>;

/** How a run ended. */
export interface Outcome {
  results: VotedResult[];
  /** The calls that have no result. */
  unfinished: number;
  /** What ended the run early, if anything did. The results so far are saved. */
  stopped?: unknown;
}
