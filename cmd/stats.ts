import { type Command, InvalidArgumentError, Option } from "commander";
import { printable } from "../lib/base/text.ts";
import {
  AGREE_TABLES,
  COMPARE_FORMATS,
  COMPARE_TABLES,
  EXPORT_FORMATS,
  formatNamed,
  SUMMARY_FORMATS,
  VALUE_KINDS,
} from "../lib/stats/formats/names.ts";
import { DEFAULT_EMBED_MB, MAX_EMBED_MB } from "../lib/report/defaults.ts";
import { addAnswerFlags } from "./cli/answer-flags.ts";
import {
  badPerMetricOption,
  catastrophicMinOption,
  collect,
  decimalsOption,
  integer,
  jsonOption,
  positive,
  storeOption,
  subcommand,
} from "./cli/flags.ts";
import { failIfOption, junitOption, modeOption } from "./cli/gates.ts";
import { browserOption } from "./cli/render-flags.ts";

const RUNS_HELP = "names in the store, or prediction folders";

export function addStats(program: Command): void {
  const stats = subcommand(
    program,
    "stats",
    "List, summarise, export, compare, draw and report runs, and measure agreement.",
    [
      "uieval stats",
      "uieval stats my-run --group-by category --fail-if 'accuracy < 0.9'",
      "uieval stats my-run --metrics layout,ssim --out table.tex",
      "uieval stats --skip_eval --pred_dir predictions",
    ],
  ).argument("[run]", "a name in the store, or a prediction folder; without one, list the runs");
  withAnalysisFlags(withRunFlags(stats))
    .option("--group-by <field>", "also summarise each value of this field by itself")
    .addOption(formatOption(SUMMARY_FORMATS))
    .option("--out <file>", "write this file instead of stdout")
    .addOption(decimalsOption())
    .addOption(jsonOption().conflicts("format"))
    .optionsGroup("With --format latex:")
    .addOption(metricsOption())
    .addOption(maxColumnsOption())
    .optionsGroup("With --skip_eval:")
    .option("--skip-eval", "rewrite a prediction folder's tables and report from its evaluation files")
    .option("--output-dir <dir>", "where they go (default: .analysis beside the evaluation files)")
    .option("--minimal", "no report");
  withReportFlags(stats)
    .allowExcessArguments()
    .hook("preSubcommand", passFlagsDown)
    .action(async (run, flags, { args }: Command) => {
      if (args.length > 1) {
        stats.error(
          `error: stats takes one run, and '${printable(run)}' is not export, compare, agree, figure or report`,
        );
      }
      await (await import("./stats/summary.ts")).summary(run, flags);
    });
  addExport(stats);
  addCompare(stats);
  addAgree(stats);
  addFigure(stats);
  addReport(stats);
}

function addExport(stats: Command): void {
  const command = subcommand(stats, "export", "Write runs' records as JSONL, CSV or xlsx.", [
    "uieval stats export my-run --format csv > my-run.csv",
    "uieval stats export --kind judge --out verdicts.xlsx",
  ]).argument("[runs...]", `${RUNS_HELP} (default: every run)`);
  withRunFlags(command)
    .addOption(formatOption(EXPORT_FORMATS))
    .option("--out <file>", "write this file instead of stdout")
    .action(async (runs, flags) => (await import("./stats/export.ts")).exportRuns(runs, flags));
}

function addCompare(stats: Command): void {
  const command = subcommand(stats, "compare", "Rank runs, and test their differences on shared ids.", [
    "uieval stats compare baseline candidate --fail-on-regression",
    "uieval stats compare baseline candidate --metrics ssim,layout --meta apps.csv --group-by category",
    "uieval stats compare preds/a preds/b preds/c --table leaderboard --out results.tex",
  ]).argument("[runs...]", `${RUNS_HELP}; one is enough if it has several models`);
  withAnalysisFlags(withRunFlags(command))
    .option("--group-by <field>", "also compare the runs within each value of this field")
    .addOption(metricsOption())
    .option("--baseline", "compare the first with each other, not every pair")
    .option("--fail-on-regression", "exit 3 if a run is worse than the first on any metric, beyond chance")
    .addOption(seedOption())
    .option("--resamples <n>", "how often to resample (default: 10000, fewer for large runs)", integer(100, 1e6))
    .addOption(formatOption(COMPARE_FORMATS))
    .addOption(new Option("--table <name>", "give only this table").choices(COMPARE_TABLES))
    .addOption(maxColumnsOption())
    .option("--out <file>", "write this file instead of stdout")
    .addOption(decimalsOption())
    .addOption(jsonOption().conflicts("format"))
    .action(async (runs, flags) => (await import("./stats/compare.ts")).compare(runs, flags));
}

function addAgree(stats: Command): void {
  const command = subcommand(stats, "agree", "Measure how far judges, metrics and people's ratings agree.", [
    "uieval stats agree judged ratings.csv:similarity",
    "uieval stats agree judged:layout my-run:ssim ratings.xlsx:first+second+third --cluster app",
    "uieval stats agree model-a:ssim model-b:ssim --preferred votes.csv:winner",
  ]).argument(
    "<sources...>",
    "RUN, RUN:FIELD or FILE:COLUMN (CSV, xlsx or JSONL with an id); A+B joins raters' columns, and @NAME picks a judge or rater",
  );
  command
    .addOption(storeOption())
    .option("--kind <kind>", "only runs of this kind, such as judge")
    .option("--partial", "use a run that lacks shards or samples")
    .addOption(failIfOption("spearman < 0.7"))
    .addOption(junitOption())
    .addOption(modeOption());
  withSourceFlags(command)
    .option("--preferred <source>", "people's choices of A or B: how often do the two sources' numbers side with them?")
    .option("--lower-is-better", "with --preferred, for numbers that are not a metric's");
  addAnswerFlags(withFieldFlags(command))
    .addOption(seedOption())
    .option("--resamples <n>", "how often to resample (default: 2000, fewer for many ids)", integer(100, 1e6))
    .option("--top <n>", "how many of each pair's largest disagreements to list", integer(0, 1e6), 10)
    .addOption(new Option("--table <name>", "give only this table").choices(AGREE_TABLES))
    .addOption(formatOption(SUMMARY_FORMATS))
    .option("--out <file>", "write this file instead of stdout")
    .addOption(jsonOption().conflicts("format"))
    .action(async (sources, flags) => (await import("./stats/agree.ts")).agreement(sources, flags));
}

function addFigure(stats: Command): void {
  subcommand(stats, "figure", "Draw samples' ground truths beside each run's predictions, as PNG or PDF.", [
    "uieval stats figure baseline candidate --out samples.pdf",
    "uieval stats figure baseline candidate --best 2 --worst 2 --metrics ssim --rank-by candidate --out cases.png",
    "uieval stats figure preds/a preds/b --ids 0003,0017 --title Baseline --title Ours --transpose --out cases.pdf",
  ]).argument("<runs...>", `${RUNS_HELP}, of bench`)
    .requiredOption("--out <file>", "the file to write, ending in .png or .pdf")
    .addOption(storeOption())
    .option("--pred-name <path>", "the prediction inside each of a folder's sample folders (default: output.png)")
    .option("--gt-dir <dir>", "the ground truths, if the Python tool scored them or they have moved")
    .option("--partial", "use a run that lacks shards or samples")
    .addOption(browserOption())
    .optionsGroup("Samples (default: 4 at random):")
    .option("--ids <list>", "these, in this order; repeats", collect)
    .option("--best <n>", "the best by the first metric", integer(1))
    .option("--worst <n>", "the worst by the first metric", integer(1))
    .option("--rank-by <run>", "the run whose scores choose those (default: the mean over the runs)")
    .option("--random <n>", "drawn at random", integer(1))
    .option("--seed <n>", "the seed of that draw (default: 0)", integer(0, 2 ** 32 - 1))
    .optionsGroup("Scores and layout:")
    .option("--metrics <list>", "the scores under each picture (default: reward, else ssim); repeats", collect)
    .addOption(modeOption())
    .option("--decimals <n>", "how many decimals scores show (default: 2, or 3 on a scale of 0 to 1)", integer(0, 15))
    .option("--title <text>", "a run's heading, in place of its name; give one for each run", collect)
    .option("--transpose", "a column for each sample and a row for each run")
    .option("--width <inches>", "the most that it may be wide (default: 5.5)", positive)
    .option("--dpi <n>", "pixels to the inch (default: 300)", integer(50, 1200))
    .action(async (runs, flags) => (await import("./stats/figure.ts")).drawFigure(runs, flags));
}

function addReport(stats: Command): void {
  const command = subcommand(stats, "report", "Write one HTML file on runs of any kinds.", [
    "uieval stats report baseline candidate --out report.html",
    "uieval stats report predictions/ --gt_dir ground-truth/",
    "uieval stats report judged my-run --agree judged --agree my-run:ssim --agree ratings.csv:score",
  ]).argument("[runs...]", `${RUNS_HELP} (default: the latest run)`);
  withReportFlags(withAnalysisFlags(withRunFlags(command)))
    .option("--group-by <field>", "break the figures down, and compare the runs, within each value of this field")
    .addOption(metricsOption())
    .option("--embed <mb>", "how many MB of pictures the file holds", integer(0, MAX_EMBED_MB), DEFAULT_EMBED_MB)
    .option("--out <file>", "the file to write; - is stdout", "uieval-report.html")
    .addOption(seedOption())
    .optionsGroup("Agreement:")
    .option("--agree <source>", "add how far these sources agree, named as for stats agree; repeats", collect);
  withSourceFlags(command)
    .action(async (runs, flags) => (await import("./stats/report.ts")).report(runs, flags));
}

/** The flags that find runs and gate them. */
function withRunFlags(command: Command): Command {
  command
    .addOption(storeOption())
    .option("--run <name>", "a run, named as for the command that made it", collect)
    .option("--kind <kind>", "only runs of this kind, such as judge; export also takes run, for their settings")
    .option("--pred-dir <dir>", "a prediction folder")
    .option("--pred-name <path>", "the prediction inside each of its sample folders (default: output.png)")
    .option("--eval-dir <dir>", "where its evaluation files are, if elsewhere")
    .option("--partial", "use a run that lacks shards or samples")
    .addOption(failIfOption("ssim < 0.7", "count(ssim < 0.5) > 0"))
    .addOption(junitOption())
    .addOption(modeOption());
  return addAnswerFlags(command);
}

function withFieldFlags(command: Command): Command {
  return command
    .option("--cluster <field>", "treat ids that share this field's value as one cluster in intervals and tests")
    .option(
      "--meta <file>",
      "more fields for each id: JSON lines, CSV, parquet, or a data set's folder with a metadata.json for each",
    );
}

function withAnalysisFlags(command: Command): Command {
  return withFieldFlags(command)
    .option("--each-group", "also test --fail-if in each group of --group-by")
    .option("--positive-label <label>", "the label that F1 is about, or the answer of which more is better")
    .option("--lower-is-better", "of a judge's numbers, or of the shares of its labels");
}

/** The flags that say how to read the sources of an agreement. */
function withSourceFlags(command: Command): Command {
  return command
    .addOption(new Option("--type <type>", "what the values are (default: as they look)").choices(VALUE_KINDS))
    .option("--scale <min..max>", "the one scale that all the numbers are on")
    .option("--rater <column>", "the column that names the rater, in a file with a row for each rating");
}

function withReportFlags(command: Command): Command {
  return command
    .option("--gt-dir <dir>", "the ground truths to show, if the Python tool scored them or they have moved")
    .addOption(badPerMetricOption())
    .addOption(catastrophicMinOption());
}

function metricsOption(): Option {
  return new Option("--metrics <list>", "only these metrics or groups of them, in this order; repeats")
    .argParser(collect);
}

function maxColumnsOption(): Option {
  return new Option("--max-columns <n>", "in LaTeX, the most metrics side by side; the rest follow below")
    .argParser(integer(1, 100));
}

function seedOption(): Option {
  return new Option("--seed <n>", "the seed of the resampling").argParser(integer(0, 2 ** 32 - 1)).default(0);
}

function formatOption(formats: readonly string[]): Option {
  return new Option("--format <format>", `default: by the extension of --out, else ${formats[0]}`).choices(formats)
    .argParser((text) => {
      const format = formatNamed(text, formats);
      if (!format) throw new InvalidArgumentError(`Allowed choices are ${formats.join(", ")}.`);
      return format;
    });
}

/** So that `stats --store DIR compare …` means what it says. */
function passFlagsDown(stats: Command, command: Command): void {
  for (const option of stats.options) {
    const name = option.attributeName();
    if (stats.getOptionValueSource(name) !== "cli") continue;
    const own = command.options.find(({ long }) => long === option.long);
    if (!own) command.error(`error: stats ${command.name()} has no option ${option.long}`);
    if (own.argChoices?.includes(stats.getOptionValue(name)) === false) {
      command.error(`error: stats ${command.name()} takes as ${option.long} one of ${own.argChoices.join(", ")}`);
    }
    command.setOptionValueWithSource(name, stats.getOptionValue(name), "cli");
  }
}
