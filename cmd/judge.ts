import { type Command, Option } from "commander";
import type { Shard } from "../lib/run/shard.ts";
import { addAnswerFlags } from "./cli/answer-flags.ts";
import { collect, shardOption, subcommand } from "./cli/flags.ts";
import { failIfOption, junitOption, modeOption, positiveLabelOption } from "./cli/gates.ts";
import { addLimitFlags, addMoneyFlags, type LimitFlags } from "./cli/model-flags.ts";
import { addModelFlags, addRequestFlags, addRunFlags, type JudgingFlags } from "./judge/flags.ts";

export interface JudgeFlags extends JudgingFlags, LimitFlags {
  shard?: Shard;
}

export function addJudge(program: Command): void {
  const command = subcommand(
    program,
    "judge",
    "Ask a vision model to judge screenshots. Your prompt is sent verbatim.",
    [
      "uieval judge --model gpt-6-luna --image page.png --prompt 'Is any text clipped? Answer yes or no.'",
      "uieval judge --model claude-haiku-5-5 --images shots --prompt-file prompt.txt --fail-if 'answer.yes > 0'",
      "uieval judge --model gemini-3.8-flash --requests requests.jsonl --run nightly --resume --rpm 500 --max-cost 20",
      "uieval judge --model gpt-6-luna --model claude-haiku-5-5 --bench my-run --example similarity --max-cost 5",
    ],
  );
  command.optionsGroup("What to ask:").addOption(
    new Option("--image <file>", "judge one image; repeat the flag to send several in one request").argParser(collect)
      .conflicts(["requests", "images", "shard", "sample"]),
  );
  addRequestFlags(command).addOption(shardOption());
  addAnswerFlags(command.optionsGroup("Reading replies:"));
  addModelFlags(command.optionsGroup("Model:"));
  addMoneyFlags(addLimitFlags(command.optionsGroup("Limits:")));
  addRunFlags(command.optionsGroup("Output:"))
    .addOption(failIfOption("answer.no > 0", "min(value) < 3").conflicts("shard"))
    .addOption(junitOption())
    .addOption(positiveLabelOption())
    .addOption(modeOption())
    .action(async (flags: JudgeFlags) => (await import("./judge/run.ts")).live(flags));
}
