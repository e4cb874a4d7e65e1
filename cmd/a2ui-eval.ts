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
    .option("--model <name>", "a model to test; repeats (default: every current model that has a key)", collect)
    .option("--prompt <name>", "a prompt's name, or the start of several; repeats (default: all)", collect)
    .option("--runs-per-prompt <n>", "how often to ask each prompt; 2 or more give pass@k", integer(1), 1)
    .option(
      "--repair-retries <n>",
      "how often to show a model its validation errors and ask again (default: 0)",
      integer(0, 20),
    )
    .option("--results [dir]", "the folder for files (default: results/output-<model> or results/output-combined)")
    .option("--clean-results", "first remove the files that earlier runs wrote there")
    .option("--eval-model <name>", "the grader (default: a mid-priced model of the first provider with a key)")
    .option("--no-grade", "validate and check replies, but ask no grader")
    .option("--render", "save a picture of each valid reply, and show it to the grader")
    .addOption(browserOption())
    .addOption(widthOption())
    .option("--config <file>", "JSON with your own models and limits")
    .option("--prompts-file <file>", "your own prompts, or upstream's cases, in JSONL, JSON or YAML")
    .option("--system-prompt-file <file>", "your own rules, to follow the schemas in place of ours")
    .option("--list-models", "list the known models and their limits")
    .option("--list-prompts", "list the prompts")
    .option("--max-tokens <n>", "the budget for a reply (default: 8000, or 16000 for a model that thinks)", integer(1));
  addProtocolFlags(command, "the version of A2UI to ask for, such as 0.9.1 or 1.0 (default: 0.9)");
  addMoneyFlags(addLimitFlags(addProviderFlags(command, { timeout: DEFAULT_CALL_TIMEOUT })))
    .addOption(storeOption())
    .option("--run <name>", "the run's name in the store (default: a fresh one)")
    .option("--resume", "request only what the run lacks, such as added models, prompts, runs or retries")
    .option("--regrade", "check and grade the run's saved replies again, without generating")
    .addOption(shardOption())
    .addOption(graceOption())
    .addOption(failIfOption("pass_rate < 0.9", "count(outcome == invalid) > 0"))
    .addOption(junitOption())
    .addOption(jsonOption())
    .hook("preSubcommand", refuseOwnFlags)
    .action(async (flags) => {
      if (flags.listModels || flags.listPrompts) await (await import("./a2ui-eval/list.ts")).list(flags);
      else await (await import("./a2ui-eval/evaluate.ts")).evaluate(flags);
    });

  const validate = subcommand(command, "validate", "Check saved replies against the protocol; needs no key.", [
    "uieval a2ui-eval validate replies.jsonl",
    "uieval a2ui-eval validate messages.json --protocol 1.0 --strict --fail-if 'invalid > 0'",
  ])
    .argument("<file>", "lines {name, reply, surfaces}, or one reply's messages; - is stdin")
    .addOption(failIfOption("valid_rate < 1", "max(warnings) > 3"))
    .addOption(junitOption())
    .addOption(new Option("--lines <i/n>").hideHelp())
    .action(async (file, flags) => (await import("./a2ui-eval/validate.ts")).validate(file, flags));

  const render = subcommand(
    command,
    "render",
    "Draw saved replies as PNGs with the official renderer; needs Chromium.",
    [
      "uieval a2ui-eval render replies.jsonl --out renders",
      "uieval a2ui-eval render messages.json --out . --width 390",
    ],
  )
    .argument("<file>", "lines {name, reply, surfaces}, or one reply's messages; - is stdin")
    .requiredOption("--out <dir>", "the folder for the PNGs")
    .option("--pred-name <file>", "write DIR/<name>/<file>, as bench --pred_dir reads, and not DIR/<name>.png")
    .addOption(browserOption())
    .addOption(widthOption())
    .option("--timeout <seconds>", "how long one surface may take", positive, RENDER_DEFAULTS.timeout)
    .action(async (file, flags) => (await import("./a2ui-eval/render.ts")).render(file, flags));

  for (const each of [validate, render]) {
    addProtocolFlags(each, "require this version of A2UI, such as 0.9.1 or 1.0 (default: the messages say)");
  }
}

function addProtocolFlags(command: Command, protocolHelp: string): void {
  command
    .option("--protocol <version>", protocolHelp)
    .option("--strict", "add the SDK's rules: no orphans, a tree at most 50 deep and, before 1.0, calls at most 5 deep")
    .option("--catalog <file>", "your own catalog of components and functions; repeats", collect);
}

function widthOption(): Option {
  return new Option("--width <pixels>", "the width of a picture").argParser(integer(100, 4000)).default(
    RENDER_DEFAULTS.width,
  );
}

/** A flag before `validate` or `render` would be taken for the run's, and silently ignored. */
function refuseOwnFlags(command: Command, subcommand: Command): void {
  const given = command.options.find((option) => command.getOptionValueSource(option.attributeName()) === "cli");
  if (given) command.error(`error: ${given.long} stands before ${subcommand.name()}, whose flags come after it`);
}
