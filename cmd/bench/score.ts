import process from "node:process";
import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { counted } from "../../lib/base/text.ts";
import type { BenchResult } from "../../lib/bench/bench.ts";
import { benchPair } from "../../lib/bench/sources/loose-pairs.ts";
import type { SampleOutcome } from "../../lib/bench/summary/modes.ts";
import { ALL_METRICS, evaluationOfFailure, metricDefinitions, toEvaluation } from "../../lib/metrics/metrics.ts";
import { describeGaps } from "../../lib/run/gaps.ts";
import { shardName, takeShard, WHOLE_RUN } from "../../lib/run/shard.ts";
import type { Item } from "../../lib/stats/kind.ts";
import type { BenchFlags } from "../bench.ts";
import { consoleReporter } from "../cli/console.ts";
import { type Gates, readGates } from "../cli/gates.ts";
import { announceInterruption, interruption } from "../cli/interrupt.ts";
import { print, printJson, setExit } from "../cli/output.ts";
import { deviceOf, warnOfDepartures } from "../cli/scoring-flags.ts";
import type { BenchItem } from "../../lib/bench/summary/summary.ts";
import { CodeError } from "../../lib/render/errors.ts";
import { withProtocol } from "../../lib/bench/protocols.ts";
import { renderWarnings } from "../../lib/bench/outputs/answer.ts";
import { tableDecimals } from "../../lib/bench/defaults.ts";

/** `--gt_dir` and `--pred_dir`: scores the folders and prints the summary. */
export async function scoreFolders(flags: BenchFlags & { gtDir: string; predDir: string }): Promise<void> {
  const { options, gates } = await prepare(flags);
  // Imported here so that scoring a single pair, which scripts do in a loop, starts faster.
  const { bench } = await import("../../lib/bench/bench.ts");
  const signal = interruption();
  announceInterruption(signal, flags.grace, options.reporter);
  await printFolderResult(await bench({ ...options, signal }), flags, { gates, reporter: options.reporter, signal });
}

/** Prints a run's summary, sets the exit status and tests the gates. */
export async function printFolderResult(
  { summary, samples, complete, gaps }: BenchResult,
  flags: BenchFlags,
  { gates, reporter, signal }: { gates: Gates; reporter: Reporter; signal: AbortSignal },
): Promise<void> {
  const { benchSummaryText } = await import("../../lib/bench/summary/summary-text.ts");
  const wasStopped = signal.aborted && !complete;
  const { shard } = flags;
  if (shard && shard.count > 1) summary.caveats.push(`These means cover only shard ${shardName(shard)}`);
  await (flags.json ? printJson(summary) : print(benchSummaryText(summary, { decimals: tableDecimals(flags) })));
  if (!complete) setExit("incomplete");
  gates.enforce({ kind: "bench", items: samples, unfinished: describeGaps(gaps), wasStopped }, reporter);
}

/** `--dry-run`: prints the samples as `--pairs` lines. */
export async function listPairs(flags: BenchFlags & { gtDir: string; predDir: string }): Promise<void> {
  const { options } = await prepare(flags);
  const { listSamples, toPairLine } = await import("../../lib/bench/sources/folders.ts");
  const { samples } = await listSamples(options);
  for (const sample of takeShard(samples, flags.shard ?? WHOLE_RUN)) await printJson(toPairLine(sample));
}

/** `--pairs`: prints each line's result as it finishes. */
export async function scorePairs(flags: BenchFlags & { pairs: string }): Promise<void> {
  if (flags.shard && flags.store && !flags.run) {
    throw new ValidationError("--shard with --store needs --run, so that all shards record the same run");
  }
  const { options, gates } = await prepare(flags);
  const { answerPairs } = await import("../../lib/bench/sources/pair-lines.ts");
  const samples: (Item & SampleOutcome & Pick<BenchItem, "isCode" | "error_code" | "blocked">)[] = [];
  const { profile } = withProtocol(flags);
  const counts = { differing: 0, total: 0 };
  const signal = interruption();
  try {
    await answerPairs(flags.pairs, (answer, result) => {
      const { id, repeat, status, scores, fills, renders, error_code } = result;
      if ("error" in answer || answer.refused || error_code === "unsupported") setExit("incomplete");
      if (flags.failIf) {
        const blocked = renders?.pred?.unsupported;
        samples.push({ id, repeat, status, scores, fills, isCode: renders?.pred !== undefined, error_code, blocked });
      }
      if (scores) counts.total++;
      if (scores && result.profiles_differ) counts.differing++;
      return printJson(answer);
    }, { ...options, fills: flags.failIf !== undefined, signal });
  } finally {
    // After a signal, a client that keeps the pipe open would keep this process alive.
    if (flags.pairs === "-") process.stdin.destroy();
  }
  if (counts.differing > 0) {
    const other = profile === "reference" ? "corrected" : "reference";
    const share = `${counts.differing} of ${counted(counts.total, "pair")}`;
    options.reporter.log("info", `The profiles differ on ${share}; --profile ${other} gives the other scores`);
  }
  gates.enforce({ kind: "bench", items: samples, wasStopped: signal.aborted }, options.reporter);
}

/** `--gt_image` and `--pred_image`: prints the pair's `evaluation.json`, without an id. */
export async function scoreOne(flags: BenchFlags & { gtImage: string; predImage: string }): Promise<void> {
  const { options, gates } = await prepare(flags);
  const { metrics } = withProtocol(flags).selection;
  const result = await benchPair(flags.gtImage, flags.predImage, options).catch(async (error) => {
    if (error instanceof CodeError) {
      const scores = evaluationOfFailure(metricDefinitions(metrics));
      await print(JSON.stringify({ ...scores, error: error.message, error_code: error.code }, null, 2));
    }
    throw error;
  });
  await print(JSON.stringify(toEvaluation(result, flags.jsonOnly ? metrics : undefined), null, 2));
  if (!flags.jsonOnly) {
    for (const warning of renderWarnings(result)) options.reporter.log("warn", warning);
    const hint = result.profile === "reference"
      ? "--profile corrected fixes that"
      : "--profile reference keeps that bug";
    for (const note of result.notes) options.reporter.log("info", `Note: ${note}; ${hint}`);
  }
  for (const refusal of Object.values(result.refused)) {
    options.reporter.log("error", `${flags.gtImage}: ${refusal}`);
    setExit("incomplete");
  }
  gates.enforce({ kind: "bench", items: [result] }, options.reporter);
}

/** Checks the gates, and converts the flags to library options. Only `device` and `reporter` need converting. */
export async function prepare<Flags extends BenchFlags>(flags: Flags) {
  const { metrics } = withProtocol(flags).selection;
  const reporter = consoleReporter(flags.logLevel);
  warnOfDepartures(flags, reporter);
  const gates = await readGates(flags, ["bench"]);
  const gate = gates.list.find(({ field }) =>
    ALL_METRICS.some(({ name }) => name === field.split(".")[0] && !metrics.includes(name))
  );
  if (gate) throw new ValidationError(`--fail-if '${gate.text}': that metric is not in --metrics`);
  return { gates, options: { ...flags as Omit<Flags, "device">, device: deviceOf(flags), reporter } };
}
