import { type Command, Option } from "commander";
import type { CheckOptions } from "../lib/check/check.ts";
import { DEFAULT_TIMEOUT_SECONDS, FONT_SETS, type Viewport } from "../lib/render/settings.ts";
import { collect, type CommonFlags, graceOption, integer, positive, shardOption } from "./cli/flags.ts";
import { storeOption, subcommand } from "./cli/flags.ts";
import { failIfOption, type GateFlags, junitOption } from "./cli/gates.ts";
import { browserOption, viewport } from "./cli/render-flags.ts";
import { predColumnOption, splitOption } from "./cli/table-flags.ts";

const FORMATS = ["text", "jsonl", "junit", "sarif"] as const;

export interface CheckFlags extends CommonFlags, GateFlags, CheckOptions {
  predRun?: string;
  viewport?: Viewport[];
  format?: typeof FORMATS[number];
  store: string;
  grace: number;
}

export function addCheck(program: Command): void {
  const addViewport = (text: string, earlier: Viewport[] = []) => [...earlier, viewport(text)];
  subcommand(
    program,
    "check",
    "Test pages that have no ground truth: accessibility, layout, script errors and scripted steps; needs Chromium.",
    [
      "uieval check page.html",
      "uieval check dist --steps steps.yaml --fail-if 'pass_rate < 1' --format sarif > check.sarif",
      "uieval check --pred_run my-model --tasks tasks.jsonl",
    ],
  )
    .argument("[inputs...]", "code or reply files, folders of them, a built site, or tables of {id, code}; - for stdin")
    .addOption(
      new Option("--pred-run <run>", "check the replies of this generate run")
        .conflicts(["predColumn", "idColumn", "split"]),
    )
    .option("--viewport <WxH>", "window size; repeatable (default: 1280x720 and 375x667)", addViewport)
    .option("--steps <file>", "JSON or YAML: a list of {action, target, value} for all items, or a list for each id")
    .option("--tasks <file>", "a table with each id's steps, and fields for a judge's template such as a checklist")
    .option("--rules <list>", "the rules to apply, as in overflow,axe, or to skip, as in -axe:color-contrast", collect)
    .option("--out <dir>", "folder for the screenshots (default: uieval-results/RUN/check)")
    .addOption(
      new Option("--format <name>", "what to print (default: text on a terminal, or else jsonl)").choices(FORMATS),
    )
    .addOption(failIfOption("pass_rate < 1", "rule.overflow > 0"))
    .addOption(junitOption())
    .addOption(predColumnOption())
    .option("--id-column <name>", "the id column; @row is the row number, from 0")
    .addOption(splitOption())
    .optionsGroup("The run:")
    .addOption(storeOption())
    .option("--run <name>", "the run's name in the store (default: that of --pred-run, or a new name)")
    .addOption(shardOption())
    .option("--workers <n>", "number of browsers to run (default: one per core, at most 8)", integer(1, 256))
    .addOption(graceOption())
    .optionsGroup("Rendering code:")
    .option("--preflight", "apply Tailwind's base styles to every component")
    .option("--assets <dir>", "let every page load files from this folder")
    .option("--packages <dir>", "resolve imports and CDN URLs from this node_modules folder")
    .option(
      "--timeout <seconds>",
      `time limit for each viewport of an item, and for its steps (default: ${DEFAULT_TIMEOUT_SECONDS})`,
      positive,
    )
    .addOption(
      new Option("--fonts <set>", "use uieval's bundled fonts or the system's (default: bundled)").choices(FONT_SETS),
    )
    .addOption(browserOption())
    .action(async (inputs, flags) => (await import("./check/run.ts")).runCheck(inputs, flags));
}
