import { type Command, Option } from "commander";
import { ValidationError } from "../lib/base/errors.ts";
import { WORKER_COMMAND } from "../lib/bench/defaults.ts";
import { GPU_COMMAND } from "../lib/nets/networks.ts";
import type { Shard } from "../lib/run/shard.ts";
import {
  badPerMetricOption,
  catastrophicMinOption,
  collect,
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
import { addGenerationFlags, type GenerationFlags, MODEL_HELP, refuseJobFlags } from "./cli/generate-flags.ts";
import { addProviderFlags } from "./cli/model-flags.ts";
import { DEFAULT_TIMEOUT_SECONDS } from "../lib/generate/defaults.ts";
import { refuseRenderOptions, type RenderOptions } from "../lib/render/settings.ts";
import { addRenderFlags } from "./cli/render-flags.ts";
import { addScoringFlags, type ScoringFlags } from "./cli/scoring-flags.ts";
import { gtColumnOption, idColumnOption, predColumnOption, splitOption, type TableFlags } from "./cli/table-flags.ts";

export interface BenchFlags
  extends
    CommonFlags,
    GateFlags,
    ReportFlags,
    ScoringFlags,
    RenderOptions,
    TableFlags,
    Omit<GenerationFlags, "env" | "grace"> {
  model?: string[];
  callTimeout?: number;
  predRun?: string;
  round?: number;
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
  "predRun",
  "model",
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
const NOT_FOR_GENERATED = ["predDir", "predName", "predColumn", "skipEval", "out", "runName"];
const NOT_FOR_ONE_PAIR = [...FOLDER_FLAGS, "pairs", "shard"];

function option(flags: string, description: string, conflicts: string[]): Option {
  return new Option(flags, description).conflicts(conflicts);
}

export function addBench(program: Command): void {
  const command = subcommand(
    program,
    "bench",
    "Score predicted UIs (screenshots or code) against their ground truths, with 12 image metrics by default.",
    [
      "uieval bench --gt_dir data --model gpt-6-luna --model my-finetune@http://localhost:8000/v1 --max-cost 20",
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
    .addOption(option("--gt-image <file>", "a single ground truth: an image or a code file", NOT_FOR_ONE_PAIR))
    .addOption(option("--pred-image <file>", "the prediction to compare with --gt-image", NOT_FOR_ONE_PAIR))
    .option("--gt-dir <dir>", "the ground truths: a folder of images, pages or sample folders, a table, or a data set")
    .option("--pred-dir <dir>", "the predictions: a folder of images, code or sample folders, or a table of replies")
    .addOption(
      option("--model <name>", `generate the predictions, and compare models if repeated: ${MODEL_HELP}`, [
        ...NOT_FOR_GENERATED,
        "predRun",
        "shard",
        "outputDir",
      ]).argParser(collect),
    ).addOption(option("--pred-run <run>", "score the replies of a generate run", [...NOT_FOR_GENERATED, "dryRun"]))
    .option("--round <n>", "with --pred-run, score up to this round of revision (default: the last)", integer(0))
    .option("--pred-name <path>", "the prediction file in each sample folder; * is a wildcard (default: output.png)")
    .addOption(gtColumnOption())
    .addOption(predColumnOption())
    .addOption(idColumnOption())
    .addOption(splitOption())
    .addOption(
      option("--dry-run", "print the samples as --pairs lines or, with --model, the cost; score nothing", [
        "skipEval",
        "failIf",
      ]),
    )
    .option("--expect <n>", "fail unless there are exactly n ground truths", integer(1))
    .addOption(
      option(
        "--pairs <file>",
        "score JSON lines of {id, gt or gt_code, pred or pred_code} and print each result as it finishes; - is stdin",
        FOLDER_FLAGS,
      ),
    )
    .addOption(shardOption());
  addScoringFlags(command, "all")
    .option("--force", "rescore samples even if their stored scores are up to date")
    .addOption(
      option("--skip-eval", "rebuild the tables and the report from stored scores", ["force", "shard", "protocol"]),
    )
    .optionsGroup("Output:")
    .option("--minimal", "skip the metrics' pictures and the HTML report")
    .addOption(badPerMetricOption())
    .addOption(catastrophicMinOption())
    .option(
      "--eval-dir <dir>",
      "folder for the per-sample files (default: beside the predictions; uieval-results for generated ones)",
    )
    .option("--output-dir <dir>", "folder for the tables and the report (default: .analysis in --eval-dir)")
    .option("--out <dir>", "write all output to a run directory in this folder, as widget2code-bench 1.1.0 does")
    .option("--run-name <name>", "name of the run directory (default: the predictions' name and the time)")
    .addOption(
      option("--json-only", "for a single pair, print only the requested metrics, without notes", NOT_FOR_ONE_PAIR),
    )
    .addOption(decimalsOption())
    .addOption(jsonOption())
    .addOption(storeOption())
    .option("--run <name>", "name of the run in the store (default: the prediction folder's name)")
    .addOption(failIfOption("ssim < 0.7", "min(ssim) < 0.5").conflicts("shard"))
    .addOption(junitOption())
    .addOption(modeOption())
    .addOption(new Option("--bad-workers <n>", "ignored").hideHelp());
  addRenderFlags(command);
  const generalFlags = command.options.length;
  addGenerationFlags(command, "With --model:");
  addProviderFlags(command, { timeout: DEFAULT_TIMEOUT_SECONDS, timeoutFlag: "--call-timeout" });
  command.action((flags: BenchFlags) => {
    const isGiven = (option: Option) => command.getOptionValueSource(option.attributeName()) === "cli";
    const modelFlag = command.options.slice(generalFlags).find(isGiven);
    if (modelFlag && !flags.model) throw new ValidationError(`${modelFlag.long} needs --model`);
    refuseJobFlags(flags, command);
    return dispatch(flags, command);
  });

  program.command(WORKER_COMMAND, { hidden: true }).action(() =>
    import("../lib/bench/pool/bench-worker.ts").then(() => {})
  );
  program.command(GPU_COMMAND, { hidden: true }).action(() => import("../lib/nets/gpu/gpu-worker.ts").then(() => {}));
}

async function dispatch(flags: BenchFlags, command: Command): Promise<void> {
  const { gtImage, predImage, pairs, gtDir, predDir } = flags;
  // Single pairs and --pairs are recorded only on request, or a reward loop would fill a store that nobody reads.
  const isRecorded = command.getOptionValueSource("store") === "cli" || flags.run !== undefined;
  const pairFlags = { ...flags, store: isRecorded ? flags.store : undefined };
  if (gtImage && predImage) return (await import("./bench/score.ts")).scoreOne({ ...pairFlags, gtImage, predImage });
  if (gtImage || predImage) throw new ValidationError("scoring a single pair needs both --gt_image and --pred_image");
  if (pairs) return (await import("./bench/score.ts")).scorePairs({ ...pairFlags, pairs });
  if (flags.round !== undefined && flags.predRun === undefined) throw new ValidationError("--round needs --pred_run");
  const { model, predRun } = flags;
  if (model || predRun !== undefined) {
    if (!gtDir) throw new ValidationError(`${model ? "--model" : "--pred_run"} needs --gt_dir`);
    const { scoreModels, scoreRun } = await import("./bench/generated.ts");
    const complete = { ...flags, gtDir, store: flags.store! };
    return model ? scoreModels({ ...complete, model }) : scoreRun({ ...complete, predRun: predRun! });
  }
  if (flags.skipEval && predDir) {
    refuseRenderOptions(flags, "--skip_eval renders nothing");
    return (await import("./bench/skip-eval.ts")).skipEval({ ...flags, predDir });
  }
  if (flags.skipEval) throw new ValidationError("--skip_eval needs --pred_dir");
  if (gtDir && predDir) {
    const { listPairs, scoreFolders } = await import("./bench/score.ts");
    return (flags.dryRun ? listPairs : scoreFolders)({ ...flags, gtDir, predDir });
  }
  throw new ValidationError(
    "nothing to score: pass --gt_dir with --pred_dir or --model, --gt_image and --pred_image, or --pairs",
  );
}
