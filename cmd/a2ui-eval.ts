import { type Command, Option } from "commander";
import { DEFAULT_CALL_TIMEOUT, RENDER_DEFAULTS } from "../lib/a2ui/defaults.ts";
import {
  collect,
  graceOption,
  integer,
  jsonOption,
  positive,
  shardOption,
  storeOption,
  subcommand,
} from "./cli/flags.ts";
import { failIfOption, junitOption } from "./cli/gates.ts";
import { addLimitFlags, addMoneyFlags, addProviderFlags } from "./cli/model-flags.ts";
import { browserOption } from "./cli/render-flags.ts";

const REPLIES_HELP = "JSONL of {name, reply, surfaces}, or a single reply; - is stdin";

export function addA2uiEval(program: Command): void {
  const command = subcommand(
    program,
    "a2ui-eval",
    "Test how well models write A2UI: validate, check and grade their replies.",
    [
      "uieval a2ui-eval --model=gemini-3.5-flash-lite --prompt=loginForm",
      "uieval a2ui-eval --protocol 1.0 --strict --runs-per-prompt=5 --repair-retries 2 --dry-run",
      "uieval a2ui-eval --model gpt-6-luna --render --run nightly --resume --fail-if 'pass_rate < 0.8'",
    ],
  )
    .option("--model <name>", "a model to test; repeatable (default: every current model that has a key)", collect)
    .option("--prompt <name>", "a prompt's name, or a prefix of several; repeatable (default: all)", collect)
    .option("--runs-per-prompt <n>", "replies to request for each prompt; 2 or more also give pass@k", integer(1), 1)
    .option(
      "--repair-retries <n>",
      "times to send a model its validation errors and request a fix (default: 0)",
      integer(0, 20),
    )
    .option("--results [dir]", "the output folder (default: results/output-<model> or results/output-combined)")
    .option("--clean-results", "remove the files that earlier runs wrote to the output folder")
    .option("--eval-model <name>", "the grader (default: a mid-priced model of the first provider with a key)")
    .option("--no-grade", "validate and check replies, but skip the grader")
    .option("--render", "save a PNG of each valid reply, and show it to the grader")
    .addOption(browserOption())
    .addOption(widthOption())
    .option("--config <file>", "a JSON file of extra models and rate limits")
    .option("--prompts-file <file>", "custom prompts, or upstream's eval cases, in JSONL, JSON or YAML")
    .option("--system-prompt-file <file>", "text that replaces the default rules in the system prompt")
    .option("--list-models", "list the known models and their limits")
    .option("--list-prompts", "list the prompts")
    .option(
      "--max-tokens <n>",
      "the token limit for a reply (default: 8000, or 16000 for a thinking model)",
      integer(1),
    );
  addProtocolFlags(command, "the version of A2UI to ask for, such as 0.9.1 or 1.0 (default: 0.9)");
  addMoneyFlags(addLimitFlags(addProviderFlags(command, { timeout: DEFAULT_CALL_TIMEOUT })))
    .addOption(storeOption())
    .option("--run <name>", "the run's name in the store (default: a generated name)")
    .option("--resume", "request only what is missing, such as added models, prompts, runs or retries")
    .option("--regrade", "check and grade the run's saved replies again, without generating")
    .addOption(shardOption())
    .addOption(graceOption())
    .addOption(failIfOption("pass_rate < 0.9", "count(outcome == invalid) > 0"))
    .addOption(junitOption())
    .addOption(jsonOption())
    .hook("preSubcommand", refuseParentFlags)
    .action(async (flags) => {
      if (flags.listModels || flags.listPrompts) await (await import("./a2ui-eval/list.ts")).list(flags);
      else await (await import("./a2ui-eval/evaluate.ts")).evaluate(flags);
    });

  const validate = subcommand(command, "validate", "Check saved replies against the protocol; needs no key.", [
    "uieval a2ui-eval validate replies.jsonl",
    "uieval a2ui-eval validate messages.json --protocol 1.0 --strict --fail-if 'invalid > 0'",
  ])
    .argument("<file>", REPLIES_HELP)
    .addOption(failIfOption("valid_rate < 1", "max(warnings) > 3"))
    .addOption(junitOption())
    .action(async (file, flags) => (await import("./a2ui-eval/validate.ts")).validate(file, flags));

  const render = subcommand(
    command,
    "render",
    "Render saved replies as PNGs with the official renderer; needs Chromium.",
    [
      "uieval a2ui-eval render replies.jsonl --out renders",
      "uieval a2ui-eval render messages.json --out . --width 390",
    ],
  )
    .argument("<file>", REPLIES_HELP)
    .requiredOption("--out <dir>", "the folder for the PNGs")
    .option("--pred-name <file>", "write DIR/<name>/<file> instead of DIR/<name>.png")
    .addOption(browserOption())
    .addOption(widthOption())
    .option("--timeout <seconds>", "the time limit for rendering one surface", positive, RENDER_DEFAULTS.timeout)
    .action(async (file, flags) => (await import("./a2ui-eval/render.ts")).render(file, flags));

  for (const child of [validate, render]) {
    addProtocolFlags(child, "require this version of A2UI, such as 0.9.1 or 1.0 (default: detect it)");
  }
}

function addProtocolFlags(command: Command, protocolHelp: string): void {
  command
    .option("--protocol <version>", protocolHelp)
    .option("--strict", "add the SDK's rules: no orphans, a tree at most 50 deep and, before 1.0, calls at most 5 deep")
    .option("--catalog <file>", "a custom catalog of components and functions; repeatable", collect);
}

function widthOption(): Option {
  const option = new Option("--width <pixels>", "the width of each render");
  return option.argParser(integer(100, 4000)).default(RENDER_DEFAULTS.width);
}

/** Refuses a flag before `validate` or `render`, where `a2ui-eval` itself would parse it and then ignore it. */
function refuseParentFlags(command: Command, subcommand: Command): void {
  const misplaced = command.options.find((option) => command.getOptionValueSource(option.attributeName()) === "cli");
  if (misplaced) command.error(`error: ${misplaced.long} must come after ${subcommand.name()}, not before it`);
}
