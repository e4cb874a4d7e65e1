import { missingSample, sample } from "./runs.ts";

/** One round's bill: `usd` dollars, with a million tokens in and 100,000 out for each. Null is an unknown price. */
export function paid(usd, fields = {}) {
  const usage = {
    prompt_tokens: Math.round((usd ?? 0.001) * 1e6),
    completion_tokens: Math.round((usd ?? 0.001) * 1e5),
  };
  return { usage, cost_usd: usd, truncated: false, refused: false, ...fields };
}

/** Builds a generated sample from each round's outcome (a share of the best score, "missing" or "error") and bill. */
export function revised(id, outcomes, bills, fields = {}) {
  const results = outcomes.map((outcome) => {
    if (outcome === "missing") return { ...missingSample(id), error_code: "syntax" };
    return sample(id, Number(outcome), outcome === "error" ? { status: "error", scores: null } : {});
  });
  const rounds = results.map(({ status, scores, fills, error_code }, round) =>
    round < outcomes.length - 1 ? { ...bills[round], status, scores, fills, error_code } : bills[round]
  );
  return { ...results.at(-1), isCode: true, rounds, ...fields };
}
