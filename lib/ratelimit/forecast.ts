import type { TokenEstimate } from "../providers/tokens.ts";
import type { Usage } from "../providers/usage.ts";

/** How much of its distance to a lower reading a peak keeps. */
const DECAY = 0.9;

/** Corrects estimates by the usage that a model has reported so far, erring high. */
export class Forecast {
  #promptRatio = 0;
  #completion = 0;
  #overCeiling = 1;
  #learned = false;

  /** A call's tokens. Until one has ended there is no telling, so under a token limit the first call runs alone. */
  tokens({ expected, ceiling }: TokenEstimate): number {
    if (!this.#learned) return Infinity;
    return Math.ceil(
      expected.prompt_tokens * this.#promptRatio + Math.min(this.#completion, ceiling.completion_tokens),
    );
  }

  /** The most by which a call has exceeded its ceiling, as a factor: 1, unless a server counts as no other does. */
  get overCeiling(): number {
    return this.#overCeiling;
  }

  learn({ expected, ceiling }: TokenEstimate, usage: Usage): void {
    this.#learned = true;
    this.#promptRatio = peak(this.#promptRatio, usage.prompt_tokens / Math.max(1, expected.prompt_tokens));
    this.#completion = peak(this.#completion, usage.completion_tokens);
    this.#overCeiling = Math.max(
      this.#overCeiling,
      usage.prompt_tokens / ceiling.prompt_tokens,
      usage.completion_tokens / ceiling.completion_tokens,
    );
  }
}

function peak(previous: number, reading: number): number {
  return Math.max(reading, reading + (previous - reading) * DECAY);
}
