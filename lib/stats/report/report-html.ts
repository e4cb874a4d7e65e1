import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { type Reporter, SILENT } from "../../base/reporter.ts";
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
import { settingsBlock } from "./sections/settings-block.ts";

const MAX_TITLE_NAMES = 3;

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
  if (runs.length === 0) throw new ValidationError("name at least one run to report on");
  const context: Context = {
    ...options,
    badPerMetric,
    catastrophicMin,
    pictures: new Pictures(),
    details: new Details(),
  };
  // Runs come first, since a comparison links to the details that they file.
  const own = runs.map((run, i) => panel(run.name, run.kind, runSection(run, `run${i}`, context)));
  const comparisons = [...groupBy(runs, ({ kind }) => kind)].filter(([, same]) => entrantsOf(same).length > 1)
    .map(([kind, same]) => ({ kind, ...comparison(same, context, options) }));
  // The page opens on its first tab, which is no place for a refusal.
  const compared = (first: boolean) =>
    comparisons.filter(({ refused }) => first === (runs.length > 1 && !refused))
      .map(({ kind, content }) => panel("Comparison", kind, content));
  const panels = [...compared(true), ...own, ...compared(false)];
  return page({
    title: runs.length > MAX_TITLE_NAMES ? `${runs.length} runs` : runs.map(({ name }) => name).join(" · "),
    body: panels.length > 1 ? tabs("section", "Sections", panels) : panels[0][1],
    templates: context.details.templates(),
    pictures: await context.pictures.encode(options.reporter ?? SILENT, options.signal),
  });
}

/** A section under its tab's title. The page's script fills its `nav` with a link to each block. */
function panel(name: string, kind: Run["kind"], content: Content): [Content, Content] {
  return [markup`<small>${kind}</small> ${name}`, markup`<nav aria-label="In this section"></nav>${content}`];
}

function runSection(run: Run, key: string, context: Context): Content {
  const results = run.kind === "bench"
    ? benchSection(run, key, context)
    : run.kind === "judge"
    ? judgeSection(run, context)
    : a2uiSection(run, key, context);
  return [results, settingsBlock(run)];
}

function comparison(runs: Run[], context: Context, options: ReportOptions): { content: Content; refused?: true } {
  const [{ kind }] = runs;
  try {
    const compared = compareRuns(runs, { ...options, baseline: true });
    return { content: comparisonSection(compared, `compare-${kind}`, context) };
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    options.reporter?.log("warn", `the runs are not set side by side: ${error.message}`);
    return { content: notices([`These runs are not set side by side: ${error.message}`]), refused: true };
  }
}
