import process from "node:process";
import { ValidationError } from "../../lib/base/errors.ts";
import { answerPairs } from "../../lib/bench/answer-pairs.ts";
import type { Outcome } from "../../lib/stats/bench/modes.ts";
import type { BenchFlags } from "../bench.ts";
import { setExit } from "../cli/exit.ts";
import { enforceGates } from "../cli/gates.ts";
import { interruption } from "../cli/interrupt.ts";
import { printJson } from "../cli/output.ts";
import { scoringOptions } from "./scoring-options.ts";

/** `--pairs`: prints an answer to each line as it finishes. */
export async function pairs(flags: BenchFlags & { pairs: string }): Promise<void> {
  if (flags.shard && flags.store && !flags.run) {
    throw new ValidationError("shards need --run to join one run in the store");
  }
  const options = scoringOptions(flags);
  const samples: Outcome[] = [];
  try {
    await answerPairs(flags.pairs, (answer, result) => {
      if ("error" in answer || answer.refused) setExit("incomplete");
      if (flags.failIf) {
        samples.push({ status: result?.status ?? "error", scores: result?.scores ?? null, fills: null });
      }
      return printJson(answer);
    }, { ...options, signal: interruption() });
  } finally {
    // After a signal, a client that still holds its end of the pipe would keep this process alive.
    if (flags.pairs === "-") process.stdin.destroy();
  }
  await enforceGates(flags, { kind: "bench", samples }, options.reporter);
}
