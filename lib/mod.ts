export { AuthenticationError, UievalError, ValidationError } from "./base/errors.ts";
export type { LogLevel, Progress, Reporter } from "./base/reporter.ts";
export { VERSION } from "./base/version.ts";
export { bench, type BenchOptions, type BenchResult } from "./bench/bench.ts";
export { benchPair } from "./bench/bench-pair.ts";
export { openPairScorer, type Pair, type PairOptions, type PairScorer } from "./bench/pair-scorer.ts";
export type { SampleResult } from "./bench/sample-result.ts";
export type { ScoringOptions } from "./bench/scoring/scorer.ts";
