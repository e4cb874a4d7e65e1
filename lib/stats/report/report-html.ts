import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { nameSome } from "../../base/name-some.ts";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { DEFAULT_MODE } from "../bench/modes.ts";
import { type CompareOptions, compareRuns } from "../compare/compare-runs.ts";
import { entrantsOf } from "../compare/entrants.ts";
import type { Run } from "../runs/run.ts";
import type { Context } from "./context.ts";
import { REPORT_DEFAULTS } from "./defaults.ts";
import { Details } from "./details.ts";
import { type Content, markup } from "./markup.ts";
import { page } from "./page.ts";
import { notices, tabs } from "./parts.ts";
import { Pictures } from "./pictures.ts";
import { a2uiSection } from "./sections/a2ui-section.ts";
import { benchSection } from "./sections/bench-section.ts";
import { comparisonSection } from "./sections/comparison-section.ts";
import { judgeSection } from "./sections/judge-section.ts";

export interface ReportOptions extends CompareOptions {
  /** How many samples each list of worst cases holds. */
  badPerMetric?: number;
  /** On how many lists a sample must be to count as bad on many. */
  catastrophicMin?: number;
  /** The path of each id's ground truth, where the run does not say or they have moved. */
  groundTruths?: ReadonlyMap<string, string>;
  reporter?: Reporter;
  signal?: AbortSignal;
}

/** One self-contained page on runs of any kinds. Those of one kind are also set side by side, against the first. */
export async function reportHtml(runs: readonly Run[], options: ReportOptions = {}): Promise<string> {
  const { badPerMetric = REPORT_DEFAULTS.badPerMetric, catastrophicMin = REPORT_DEFAULTS.catastrophicMin } = options;
  const context: Context = {
    ...options,
    badPerMetric,
    catastrophicMin,
    pictures: new Pictures(),
    details: new Details(),
  };
  // Runs come first, since a comparison links to the details that they file.
  const own = runs.map((
    run,
    i,
  ): [Content, Content] => [markup`${run.name} <small>${run.kind}</small>`, runSection(run, `run${i}`, context)]);
  const compared = [...groupBy(runs, ({ kind }) => kind)].filter(([, same]) => entrantsOf(same).length > 1)
    .map((
      [kind, same],
    ): [Content, Content] => [markup`Comparison <small>${kind}</small>`, comparison(same, context, options)]);
  const panels = runs.length > 1 ? [...compared, ...own] : [...own, ...compared];
  return page({
    title: nameSome(runs.map(({ name }) => name), 4),
    body: panels.length > 1 ? tabs("section", "Sections", panels) : panels[0][1],
    templates: context.details.templates(),
    pictures: await context.pictures.encode(options.reporter ?? SILENT, options.signal),
  });
}

function runSection(run: Run, key: string, context: Context): Content {
  if (run.kind === "bench") return benchSection(run, key, context);
  return run.kind === "judge" ? judgeSection(run, context) : a2uiSection(run, key, context);
}

function comparison(runs: Run[], context: Context, options: ReportOptions): Content {
  const [{ kind }] = runs;
  try {
    const compared = compareRuns(runs, { ...options, baseline: true });
    const mode = kind === "bench" && compared.measures.some(({ name }) => name === "success_rate");
    if (mode) compared.caveats.push(`Missing predictions are counted by the ${options.mode ?? DEFAULT_MODE} mode`);
    return comparisonSection(compared, `compare-${kind}`, context);
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    options.reporter?.log("warn", `the runs are not set side by side: ${error.message}`);
    return notices([error.message]);
  }
}
