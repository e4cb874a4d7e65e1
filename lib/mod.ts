export type { Catalog } from "./a2ui/catalog/catalog.ts";
export { readCatalog } from "./a2ui/catalog/read-catalog.ts";
export type { NamedReply } from "./a2ui/read-replies.ts";
export { type Rendered, renderReplies, type RenderRepliesOptions } from "./a2ui/render/render-replies.ts";
export { estimateEval, type EvalEstimate } from "./a2ui/run/estimate-eval.ts";
export type { EvalOptions } from "./a2ui/run/plan-eval.ts";
export { runEval } from "./a2ui/run/run-eval.ts";
export type { EvalSummary, ModelSummary } from "./a2ui/summary/summarise.ts";
export { type ValidateOptions, validateReply, type Validation } from "./a2ui/validate/validate-reply.ts";
export { AuthenticationError, UievalError, ValidationError } from "./base/errors.ts";
export type { LogLevel, Progress, Reporter } from "./base/reporter.ts";
export { VERSION } from "./base/version.ts";
export { bench, type BenchOptions, type BenchResult } from "./bench/bench.ts";
export {
  benchPair,
  openPairScorer,
  type Pair,
  type PairOptions,
  type PairScorer,
} from "./bench/sources/loose-pairs.ts";
export type { SampleResult } from "./bench/result.ts";
export type { ScoringOptions } from "./bench/pool/scorer.ts";
export { check, type CheckOptions } from "./check/check.ts";
export type { CheckResult, Finding, StepResult } from "./check/record.ts";
export type { Step } from "./check/steps.ts";
export type { CheckSummary } from "./check/summary.ts";
export type { AnswerOptions, TypedAnswer } from "./judge/answers/format.ts";
export { parseAnswer } from "./judge/answers/read-answer.ts";
export { type BatchOptions, type BatchRequest, judgeBatch } from "./judge/judge-batch.ts";
export { type Candidate, generate } from "./generate/generate.ts";
export type { GenerateOptions } from "./generate/plan.ts";
export type { ImageFile } from "./image/decode.ts";
export type { Profile } from "./metrics/metric.ts";
export { ALL_METRICS, type MetricName, METRICS, type Scores } from "./metrics/metrics.ts";
export type { RewardParts } from "./metrics/reward/reward.ts";
export type { Device } from "./nets/networks.ts";
export { judge, type JudgeOptions } from "./judge/judge.ts";
export { parseVerdict, type Verdict } from "./judge/parse-verdict.ts";
export type { JudgeResult } from "./judge/record.ts";
export { batchUsageSummary, type UsageSummary } from "./judge/usage-summary.ts";
export { type RebuildOptions, rebuildTables } from "./bench/outputs/analysis.ts";
export type { BenchSummary } from "./bench/summary/summary.ts";
export {
  agree,
  type AgreeOptions,
  type CompareOptions,
  compareRuns,
  type Comparison,
  figure,
  type FigureOptions,
  type LoadOptions,
  loadRuns,
  readRecords,
  readRuns,
  renderComparison,
  reportHtml,
  type ReportOptions,
  type Run,
  type RunSummary,
  type StoreRecord,
  summariseRun,
  summaryLatex,
  summaryMarkdown,
} from "./kinds.ts";
export { BrowserError, CodeError, type ErrorCode } from "./render/errors.ts";
export { openRenderer } from "./render/open.ts";
export type { Renderer, RendererOptions, Rendering, RenderRequest } from "./render/renderer.ts";
export type { PresetName, RenderSettings } from "./render/settings.ts";
export { UnfinishedRunError } from "./run/gaps.ts";
export { serve, type ServeOptions, type Server } from "./serve/serve.ts";
export type { Agreement } from "./stats/agree/agreement.ts";
export { type Difference, groupComparisons } from "./stats/compare/compare-runs.ts";
export { regressions } from "./stats/compare/regressions.ts";
export type { RenderOptions } from "./stats/compare/render-comparison.ts";
export { exportRecords } from "./stats/export.ts";
export type { DrawnFigure } from "./stats/figure/figure.ts";
export { fullRecords } from "./stats/kind.ts";
export { agreementLatex } from "./stats/latex/agreement.ts";
