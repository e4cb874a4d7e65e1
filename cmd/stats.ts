import { type Command, InvalidArgumentError, Option } from "commander";
import { printable } from "../lib/base/text.ts";
import { DEFAULT_EMBED_MB, MAX_EMBED_MB } from "../lib/report/defaults.ts";
import {
  AGREE_FORMATS,
  AGREE_TABLES,
  COMPARE_FORMATS,
  COMPARE_TABLES,
  EXPORT_FORMATS,
  formatNamed,
  SUMMARY_FORMATS,
  VALUE_KINDS,
} from "../lib/stats/formats/names.ts";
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
const PARTIAL_HELP = "accept a run that lacks shards or samples";
const PRED_NAME_HELP = "the prediction's path inside each sample folder (default: output.png)";
const GT_DIR_HELP = "folder of the ground truths to show, if they have moved or the Python tool scored them";

export function addStats(program: Command): void {
  const stats = subcommand(
    program,
    "stats",
    "List, summarise, export, compare, draw and report runs, and measure agreement.",
    [
      "uieval stats",
      "uieval stats my-run --group-by category --fail-if 'accuracy < 0.9'",
      "uieval stats my-run --metrics layout,ssim --label 'my-run=Ours' --out table.tex",
      "uieval stats --skip_eval --pred_dir predictions",
    ],
  ).argument("[run]", "a name in the store, or a prediction folder; without one, list the runs");
  withAnalysisFlags(withRunFlags(stats))
    .option("--group-by <field>", "also summarise each value of this field separately")
    .addOption(labelOption());
  withOutputFlags(stats, SUMMARY_FORMATS)
    .addOption(decimalsOption())
    .optionsGroup("With --format latex or markdown:")
    .addOption(metricsOption())
    .addOption(judgeOption())
    .addOption(maxColumnsOption())
    .optionsGroup("With --skip_eval:")
    .option("--skip-eval", "rewrite a prediction folder's tables and report from its evaluation files")
    .option("--output-dir <dir>", "folder for those files (default: .analysis beside the evaluation files)")
    .option("--minimal", "skip the report");
  withReportFlags(stats)
    .allowExcessArguments()
    .hook("preSubcommand", passFlagsDown)
    .action(async (run, flags, { args }: Command) => {
      const problem = `'${printable(run ?? "")}' is not export, compare, agree, figure or report`;
      if (args.length > 1) stats.error(`error: stats takes one run, and ${problem}`);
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
    "uieval stats compare a b --label 'a=GPT-4V (direct)' --judge judged-a --judge judged-b --out results.tex",
  ]).argument("[runs...]", `${RUNS_HELP}; one is enough if it has several models`);
  withAnalysisFlags(withRunFlags(command))
    .option("--group-by <field>", "also compare the runs within each value of this field")
    .addOption(metricsOption())
    .addOption(judgeOption())
    .addOption(labelOption())
    .option("--baseline", "compare the first run with each other run, instead of every pair")
    .option("--fail-on-regression", "exit 3 if a run is significantly worse than the first on any metric")
    .addOption(seedOption())
    .option("--resamples <n>", "number of resamples (default: 10000, fewer for large runs)", integer(100, 1e6));
  withOutputFlags(command, COMPARE_FORMATS)
    .addOption(new Option("--table <name>", "print only this table").choices(COMPARE_TABLES))
    .addOption(maxColumnsOption())
    .addOption(decimalsOption())
    .action(async (runs, flags) => (await import("./stats/compare.ts")).compare(runs, flags));
}

function addAgree(stats: Command): void {
  const command = subcommand(stats, "agree", "Measure how far judges, metrics and people's ratings agree.", [
    "uieval stats agree judged ratings.csv:similarity",
    "uieval stats agree judged:layout my-run:ssim ratings.xlsx:first+second+third --cluster app",
    "uieval stats agree model-a:ssim model-b:ssim --preferred votes.csv:winner",
  ]).argument(
    "<sources...>",
    "RUN, RUN:FIELD or FILE:COLUMN (CSV, xlsx or JSONL with an id); A+B combines raters; @NAME picks a judge or rater",
  );
  command
    .addOption(storeOption())
    .option("--kind <kind>", "only runs of this kind, such as judge")
    .option("--partial", PARTIAL_HELP)
    .addOption(failIfOption("spearman < 0.7"))
    .addOption(junitOption())
    .addOption(modeOption());
  withSourceFlags(command)
    .option("--preferred <source>", "people's choices of A or B; measures how often the two sources' scores match them")
    .option("--lower-is-better", "with --preferred, treat lower scores as better (a metric has its own direction)");
  addAnswerFlags(withFieldFlags(command))
    .addOption(seedOption())
    .option("--resamples <n>", "number of resamples (default: 2000, fewer for many ids)", integer(100, 1e6))
    .option("--top <n>", "how many of each pair's largest disagreements to list", integer(0, 1e6), 10);
  withOutputFlags(command, AGREE_FORMATS)
    .addOption(new Option("--table <name>", "print only this table").choices(AGREE_TABLES))
    .action(async (sources, flags) => (await import("./stats/agree.ts")).measureAgreement(sources, flags));
}

function addFigure(stats: Command): void {
  subcommand(stats, "figure", "Draw samples' ground truths beside each run's predictions, as PNG or PDF.", [
    "uieval stats figure baseline candidate --out samples.pdf",
    "uieval stats figure baseline candidate --best 2 --worst 2 --metrics ssim --rank-by candidate --out cases.png",
    "uieval stats figure preds/a preds/b --ids 0003,0017 --label a=Baseline --label b=Ours --transpose --out cases.pdf",
  ]).argument("<runs...>", "names of bench runs in the store, or prediction folders")
    .requiredOption("--out <file>", "the file to write, ending in .png or .pdf")
    .addOption(storeOption())
    .option("--pred-name <path>", PRED_NAME_HELP)
    .option("--gt-dir <dir>", GT_DIR_HELP)
    .option("--partial", PARTIAL_HELP)
    .addOption(browserOption())
    .optionsGroup("Samples (default: 4 at random):")
    .option("--ids <list>", "show these samples, in this order; repeatable", collect)
    .option("--best <n>", "show the n best samples by the first metric", integer(1))
    .option("--worst <n>", "show the n worst samples by the first metric", integer(1))
    .option("--rank-by <run>", "pick the best and worst by this run's scores (default: the mean over the runs)")
    .option("--random <n>", "show n random samples", integer(1))
    .option("--seed <n>", "seed for --random (default: 0)", integer(0, 2 ** 32 - 1))
    .optionsGroup("Scores and layout:")
    .option("--metrics <list>", "the scores under each image (default: reward, else ssim); repeatable", collect)
    .addOption(modeOption())
    .option("--decimals <n>", "decimal places of scores (default: 2, or 3 on a scale of 0 to 1)", integer(0, 15))
    .addOption(labelOption().conflicts("title"))
    .option("--title <text>", "like --label, but by position: give one for each run, in order", collect)
    .option("--transpose", "use a column for each sample and a row for each run")
    .option("--width <inches>", "maximum width (default: 5.5)", positive)
    .option("--dpi <n>", "pixels per inch (default: 300)", integer(50, 1200))
    .action(async (runs, flags) => (await import("./stats/figure.ts")).drawFigure(runs, flags));
}

function addReport(stats: Command): void {
  const command = subcommand(stats, "report", "Write one HTML report for runs of any kinds.", [
    "uieval stats report baseline candidate --out report.html",
    "uieval stats report predictions/ --gt_dir ground-truth/",
    "uieval stats report judged my-run --agree judged --agree my-run:ssim --agree ratings.csv:score",
  ]).argument("[runs...]", `${RUNS_HELP} (default: the latest run)`);
  withReportFlags(withAnalysisFlags(withRunFlags(command)))
    .option("--group-by <field>", "also summarise and compare the runs within each value of this field")
    .addOption(metricsOption())
    .option("--embed <mb>", "megabytes of images to embed in the file", integer(0, MAX_EMBED_MB), DEFAULT_EMBED_MB)
    .option("--out <file>", "the file to write; - is stdout", "uieval-report.html")
    .addOption(seedOption())
    .optionsGroup("Agreement:")
    .option("--agree <source>", "add a section on how far these sources agree, as in stats agree; repeatable", collect);
  withSourceFlags(command)
    .action(async (runs, flags) => (await import("./stats/report.ts")).report(runs, flags));
}

/** Adds the flags that find runs and apply gates to them. */
function withRunFlags(command: Command): Command {
  command
    .addOption(storeOption())
    .option("--run <name>", "a run, by the name given to the command that made it", collect)
    .option("--kind <kind>", "only runs of this kind, such as judge; export also takes run, for the runs' settings")
    .option("--pred-dir <dir>", "a prediction folder")
    .option("--pred-name <path>", PRED_NAME_HELP)
    .option("--eval-dir <dir>", "folder of the evaluation files, if not the prediction folder")
    .option("--partial", PARTIAL_HELP)
    .addOption(failIfOption("ssim < 0.7", "count(ssim < 0.5) > 0"))
    .addOption(junitOption())
    .addOption(modeOption());
  return addAnswerFlags(command);
}

function withFieldFlags(command: Command): Command {
  return command
    .option("--cluster <field>", "treat ids that share this field's value as one cluster in intervals and tests")
    .option("--meta <file>", "extra fields for each id: JSONL, CSV, parquet, or a folder of metadata.json files");
}

function withAnalysisFlags(command: Command): Command {
  return withFieldFlags(command)
    .option("--each-group", "also test --fail-if in each group of --group-by")
    .option("--positive-label <label>", "the positive class for F1 or, without labels, the answer that counts as good")
    .option("--lower-is-better", "treat lower judge scores or label rates as better");
}

/** Adds the flags that say how to read the sources of an agreement. */
function withSourceFlags(command: Command): Command {
  return command
    .addOption(new Option("--type <type>", "the type of the values (default: detected)").choices(VALUE_KINDS))
    .option("--scale <min..max>", "declare that all the numbers are on this scale")
    .option("--rater <column>", "the column that names the rater, in a file with a row for each rating");
}

function withReportFlags(command: Command): Command {
  return command
    .option("--gt-dir <dir>", GT_DIR_HELP)
    .addOption(badPerMetricOption())
    .addOption(catastrophicMinOption());
}

function withOutputFlags(command: Command, formats: readonly string[]): Command {
  return command
    .addOption(formatOption(formats))
    .option("--out <file>", "write this file instead of stdout")
    .addOption(jsonOption().conflicts("format"));
}

const repeatable = (flags: string, help: string) => new Option(flags, `${help}; repeatable`).argParser(collect);
const metricsOption = () => repeatable("--metrics <list>", "only these metrics or groups of metrics, in this order");
const labelOption = () => repeatable("--label <run=text>", "show a run or model under this text instead of its name");
const judgeOption = () => repeatable("--judge <run>", "add the score from this run of judge --bench as a column");
const maxColumnsOption = () =>
  new Option("--max-columns <n>", "in LaTeX, the most metrics side by side; the rest follow below")
    .argParser(integer(1, 100));
const seedOption = () =>
  new Option("--seed <n>", "seed for the resampling").argParser(integer(0, 2 ** 32 - 1)).default(0);

function formatOption(formats: readonly string[]): Option {
  return new Option("--format <format>", `default: by the extension of --out, else ${formats[0]}`).choices(formats)
    .argParser((text) => {
      const format = formatNamed(text, formats);
      if (!format) throw new InvalidArgumentError(`Allowed choices are ${formats.join(", ")}.`);
      return format;
    });
}

/** Passes flags written before a subcommand on to it, as in `stats --store DIR compare …`. */
function passFlagsDown(stats: Command, command: Command): void {
  for (const option of stats.options) {
    const name = option.attributeName();
    if (stats.getOptionValueSource(name) !== "cli") continue;
    const subOption = command.options.find(({ long }) => long === option.long);
    if (!subOption) command.error(`error: stats ${command.name()} has no option ${option.long}`);
    if (subOption.argChoices?.includes(stats.getOptionValue(name)) === false) {
      command.error(`error: stats ${command.name()} ${option.long}: use one of ${subOption.argChoices.join(", ")}`);
    }
    command.setOptionValueWithSource(name, stats.getOptionValue(name), "cli");
  }
}
