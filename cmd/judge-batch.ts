import { type Command, Option } from "commander";
import {
  DEFAULT_OUTPUT_DIR,
  DEFAULT_POLL_INTERVAL_SECONDS,
  DEFAULT_POLL_TIMEOUT_SECONDS,
} from "../lib/calls/defaults.ts";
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

const NOT_WITH_STATUS = ["dryRun", "printExample", "adopt", "abandon"];

export function addJudgeBatch(program: Command): void {
  const command = subcommand(
    program,
    "judge-batch",
    "Judge many requests through a provider's batch API, at half price.",
    [
      "uieval judge-batch --model gpt-6-luna --requests requests.jsonl > verdicts.jsonl",
      "uieval judge-batch --model claude-haiku-5-5 --requests requests.jsonl --no-wait   # repeat while it exits 4",
      "uieval judge-batch --manifest-path nightly.json --status",
    ],
  );
  addRequestFlags(command.optionsGroup("What to ask:"));
  addAnswerFlags(command.optionsGroup("Reading replies:"));
  addModelFlags(command.optionsGroup("Model:"));
  command.optionsGroup("Jobs:")
    .option(
      "--manifest-path <file>",
      "the file that records the jobs (default: one in --output-dir for these requests)",
    )
    .option("--output-dir <dir>", "keep default manifests in DIR/batch", DEFAULT_OUTPUT_DIR)
    .option("--poll-interval <seconds>", "seconds between status checks", positive, DEFAULT_POLL_INTERVAL_SECONDS)
    .option("--poll-timeout <seconds>", "how long to wait for a job", nonNegative, DEFAULT_POLL_TIMEOUT_SECONDS)
    .option("--job-size <n>", "the most requests in one job (default: the provider's limit)", integer(1))
    .option("--no-wait", "collect finished jobs and submit new ones, then exit 4 if any are pending")
    .option("--no-submit", "collect finished jobs, and submit none")
    .addOption(new Option("--status", "show the status of the jobs").conflicts(NOT_WITH_STATUS))
    .addOption(new Option("--cancel", "cancel the running jobs").conflicts([...NOT_WITH_STATUS, "status"]))
    .option("--adopt <job>", "give the provider's id for a job that was submitted but never confirmed")
    .option("--abandon <job>", "discard a job and resubmit its unanswered requests");
  addMoneyFlags(command.optionsGroup("Money:"));
  addRunFlags(command.optionsGroup("Output:"))
    .option("--no-resume", "fail if the manifest already exists")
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
