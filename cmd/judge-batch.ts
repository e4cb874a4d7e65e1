import { type Command, Option } from "commander";
import {
  DEFAULT_OUTPUT_DIR,
  DEFAULT_POLL_INTERVAL_SECONDS,
  DEFAULT_POLL_TIMEOUT_SECONDS,
} from "../lib/judge/defaults.ts";
import { addAnswerFlags } from "./cli/answer-flags.ts";
import { integer, jsonOption, nonNegative, positive, subcommand } from "./cli/flags.ts";
import { failIfOption, junitOption, modeOption, positiveLabelOption } from "./cli/gates.ts";
import { addMoneyFlags } from "./cli/model-flags.ts";
import { addModelFlags, addRequestFlags, addRunFlags, type JudgingFlags } from "./judge/flags.ts";

export interface JudgeBatchFlags extends JudgingFlags {
  manifestPath?: string;
  outputDir: string;
  pollInterval: number;
  pollTimeout: number;
  wait: boolean;
  submit: boolean;
  jobSize?: number;
  status?: boolean;
  cancel?: boolean;
  json?: boolean;
  adopt?: string;
  abandon?: string;
}

const NOT_WHILE_LOOKING = ["dryRun", "printExample", "adopt", "abandon"];

export function addJudgeBatch(program: Command): void {
  const command = subcommand(program, "judge-batch", "Judge many requests by a provider's batch API, at half price.", [
    "uieval judge-batch --model gpt-6-luna --requests requests.jsonl > verdicts.jsonl",
    "uieval judge-batch --model claude-haiku-5-5 --requests requests.jsonl --no-wait   # again until it isn't exit 4",
    "uieval judge-batch --manifest-path nightly.json --status",
  ]);
  addRequestFlags(command.optionsGroup("What to ask:"));
  addAnswerFlags(command.optionsGroup("Reading replies:"));
  addModelFlags(command.optionsGroup("Model:"));
  command.optionsGroup("Jobs:")
    .option("--manifest-path <file>", "where job ids are kept (default: in --output-dir, named for the requests)")
    .option("--output-dir <dir>", "manifests go in its batch/", DEFAULT_OUTPUT_DIR)
    .option("--poll-interval <seconds>", "between looks at a job", positive, DEFAULT_POLL_INTERVAL_SECONDS)
    .option("--poll-timeout <seconds>", "how long to wait for a job", nonNegative, DEFAULT_POLL_TIMEOUT_SECONDS)
    .option("--job-size <n>", "the most requests in one job (default: the provider's limit)", integer(1))
    .option("--no-wait", "collect what has ended, submit what is due, and exit 4 if jobs are pending")
    .option("--no-submit", "only collect")
    .addOption(new Option("--status", "show how the jobs are doing").conflicts(NOT_WHILE_LOOKING))
    .addOption(new Option("--cancel", "cancel the running jobs").conflicts([...NOT_WHILE_LOOKING, "status"]))
    .option("--adopt <job>", "the provider's id for a job whose creation is in doubt")
    .option("--abandon <job>", "give up on a job, and buy again what it has not brought");
  addMoneyFlags(command.optionsGroup("Money:"));
  addRunFlags(command.optionsGroup("Output:"))
    .option("--no-resume", "refuse a manifest that exists")
    .addOption(jsonOption())
    .addOption(failIfOption("answer.no > 0", "min(value) < 3"))
    .addOption(junitOption())
    .addOption(positiveLabelOption())
    .addOption(modeOption())
    .action(async (flags: JudgeBatchFlags) =>
      flags.status || flags.cancel
        ? (await import("./judge/jobs.ts")).jobs(flags)
        : (await import("./judge/run.ts")).batch(flags)
    );
}
