import { type Command, Option } from "commander";
import { ValidationError } from "../lib/base/errors.ts";
import { WORKER_COMMAND } from "../lib/bench/defaults.ts";
import type { Shard } from "../lib/run/shard.ts";
import {
  badPerMetricOption,
  catastrophicMinOption,
  type CommonFlags,
  decimalsOption,
  integer,
  jsonOption,
  type ReportFlags,
  shardOption,
  storeOption,
  subcommand,
} from "./cli/flags.ts";
import { failIfOption, type GateFlags, junitOption, modeOption } from "./cli/gates.ts";
import { refuseRenderOptions, type RenderOptions } from "../lib/render/settings.ts";
import { addRenderFlags } from "./cli/render-flags.ts";
import { addScoringFlags, type ScoringFlags } from "./cli/scoring-flags.ts";
import { gtColumnOption, idColumnOption, predColumnOption, splitOption, type TableFlags } from "./cli/table-flags.ts";

export interface BenchFlags extends CommonFlags, GateFlags, ReportFlags, ScoringFlags, RenderOptions, TableFlags {
  dryRun?: boolean;
  out?: string;
  runName?: string;
  jsonOnly?: boolean;
  gtImage?: string;
  predImage?: string;
  pairs?: string;
  gtDir?: string;
  predDir?: string;
  predName?: string;
  evalDir?: string;
  outputDir?: string;
  expect?: number;
  force?: boolean;
  skipEval?: boolean;
  minimal?: boolean;
  decimals?: number;
  json?: boolean;
  shard?: Shard;
  store?: string;
  run?: string;
}

const FOLDER_FLAGS = [
  "gtDir",
  "predDir",
  "predName",
  "evalDir",
  "outputDir",
  "expect",
  "skipEval",
  "out",
  "runName",
  "gtColumn",
  "predColumn",
  "idColumn",
  "split",
  "dryRun",
];
const NOT_FOR_ONE_PAIR = [...FOLDER_FLAGS, "pairs", "shard"];

export function addBench(program: Command): void {
  const command = subcommand(
    program,
    "bench",
    "Score predictions, as screenshots or as code, against their ground truths with twelve image metrics, CLIP or Design2Code's five.",
    [
      "uieval bench --gt_image gt.png --pred_image reply.md",
      "uieval bench --gt_image gt.png --pred_image pred.png",
      "uieval bench --gt_dir gt --pred_dir predictions",
      "uieval bench --gt_dir testset --pred_dir predictions --protocol design2code",
      "uieval bench --gt_dir data.parquet --pred_dir replies.jsonl --out runs",
      "uieval bench --gt_dir data --split test --pred_dir replies.csv --pred-column response --dry-run",
      "uieval bench --gt_dir gt --pred_dir predictions --metrics fast --minimal --fail-if 'ssim < 0.7'",
      `echo '{"id": 1, "gt": "gt.png", "pred_code": "<h1>Hello</h1>"}' | uieval bench --pairs -`,
    ],
  )
    .optionsGroup("What to score:")
    .addOption(new Option("--gt-image <file>", "one ground truth, as an image or code").conflicts(NOT_FOR_ONE_PAIR))
    .addOption(new Option("--pred-image <file>", "its prediction").conflicts(NOT_FOR_ONE_PAIR))
    .option(
      "--gt-dir <dir>",
      "ground truths: flat images or pages, folders as image_0001/image.png, a table, or a data set's folder",
    )
    .option(
      "--pred-dir <dir>",
      "predictions: flat images or code, folders as image_0001/output.png, or a table of replies",
    )
    .option(
      "--pred-name <path>",
      "the prediction inside each folder; * matches several, or flat files (default: output.png)",
    )
    .addOption(gtColumnOption())
    .addOption(predColumnOption())
    .addOption(idColumnOption())
    .addOption(splitOption())
    .addOption(
      new Option("--dry-run", "print the samples as --pairs lines, and score nothing").conflicts([
        "skipEval",
        "failIf",
      ]),
    )
    .option("--expect <n>", "stop unless there are this many ground truths", integer(1))
    .addOption(
      new Option(
        "--pairs <file>",
        "JSON lines {id, gt or gt_code, pred or pred_code}, each answered as it finishes; - is stdin",
      )
        .conflicts(FOLDER_FLAGS),
    )
    .addOption(shardOption());
  addScoringFlags(command, "all")
    .option("--force", "score samples again even if their files are up to date")
    .addOption(
      new Option("--skip-eval", "only rewrite the tables, from the evaluation files").conflicts([
        "force",
        "shard",
        "protocol",
      ]),
    )
    .optionsGroup("Output:")
    .option("--minimal", "no pictures and no report")
    .addOption(badPerMetricOption())
    .addOption(catastrophicMinOption())
    .option("--eval-dir <dir>", "where the per-sample files go (default: among the predictions)")
    .option("--output-dir <dir>", "where the tables go (default: .analysis beside the per-sample files)")
    .option(
      "--out <dir>",
      "write one run directory here, as widget2code-bench 1.1.0 does, and nothing among the predictions",
    )
    .option("--run-name <name>", "that directory's name (default: the predictions' name and the time)")
    .addOption(
      new Option("--json-only", "for one pair, print only the metrics asked for, and no notes").conflicts(
        NOT_FOR_ONE_PAIR,
      ),
    )
    .addOption(decimalsOption())
    .addOption(jsonOption())
    .addOption(storeOption())
    .option("--run <name>", "the run's name in the store (default: the prediction folder's)")
    .addOption(failIfOption("ssim < 0.7", "min(ssim) < 0.5").conflicts("shard"))
    .addOption(junitOption())
    .addOption(modeOption())
    .addOption(new Option("--bad-workers <n>", "ignored").hideHelp());
  addRenderFlags(command).action(dispatch);

  program.command(WORKER_COMMAND, { hidden: true }).action(() =>
    import("../lib/bench/pool/bench-worker.ts").then(() => {})
  );
}

async function dispatch(flags: BenchFlags, command: Command): Promise<void> {
  const { gtImage, predImage, pairs, gtDir, predDir } = flags;
  // Loose pairs are recorded only on request: a reward loop would fill a store that nobody reads.
  const recorded = command.getOptionValueSource("store") === "cli" || flags.run !== undefined;
  const loose = { ...flags, store: recorded ? flags.store : undefined };
  if (gtImage && predImage) return (await import("./bench/score.ts")).scoreOne({ ...loose, gtImage, predImage });
  if (gtImage || predImage) throw new ValidationError("one pair needs both --gt_image and --pred_image");
  if (pairs) return (await import("./bench/score.ts")).scorePairs({ ...loose, pairs });
  if (flags.skipEval && predDir) {
    refuseRenderOptions(flags, "--skip_eval renders nothing");
    return (await import("./bench/skip-eval.ts")).skipEval({ ...flags, predDir });
  }
  if (flags.skipEval) throw new ValidationError("--skip_eval needs --pred_dir");
  if (gtDir && predDir) {
    const { listPairs, scoreFolders } = await import("./bench/score.ts");
    return (flags.dryRun ? listPairs : scoreFolders)({ ...flags, gtDir, predDir });
  }
  throw new ValidationError("give --gt_dir and --pred_dir, or --gt_image and --pred_image, or --pairs. See --help");
}
