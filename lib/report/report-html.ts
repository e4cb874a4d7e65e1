import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { lazy } from "../base/lazy.ts";
import { counted, truncate } from "../base/text.ts";
import type { AgreementOptions } from "../stats/agree/agreement.ts";
import type { SourceOptions } from "../stats/agree/read-sources.ts";
import { type ResampleOptions, splitIntoSystems } from "../stats/compare/compare-runs.ts";
import { findGroups } from "../stats/compare/groups.ts";
import { judgeScores } from "../stats/compare/judge-scores.ts";
import { buildLeaderboard, withLabels } from "../stats/compare/leaderboard.ts";
import { roundsOf } from "../stats/compare/rounds.ts";
import { kindOf, type LoadedRun } from "../stats/kind.ts";
import { agreementSection } from "./agreement-section.ts";
import { boundedMeans, breakdownBlock } from "./breakdown.ts";
import { comparisonSections } from "./comparison-section.ts";
import { DEFAULT_BAD_PER_METRIC } from "./defaults.ts";
import { Details } from "./details.ts";
import { findFields } from "./fields.ts";
import { type ImageOptions, Images } from "./images.ts";
import { htmlDocument } from "./page.ts";
import { block, type Content, facts, markup, type Tab, tabsIfSeveral } from "./parts.ts";
import { roundsBlock } from "./rounds.ts";
import { catchRefusal, type ReportedKind } from "./section.ts";

const MAX_TITLE_NAMES = 3;
const MAX_SETTING_CHARS = 400;
/** A report is made to be shared, so it leaves out the settings that hold URLs and folders. */
const PRIVATE_SETTING = /(url|base|dir)$/i;

export interface ReportPageOptions
  extends ResampleOptions, ImageOptions, Partial<SourceOptions>, Pick<AgreementOptions, "type" | "scale"> {
  /**
   * How many items each list of worst cases holds.
   * @default 20
   */
  badPerMetric?: number;
  /** Adds a tab on how well these sources agree. They are named as for `agree`, and `store` must be given too. */
  agree?: readonly string[];
}

/** Returns the HTML report on runs of any kinds. Runs of the same kind are also compared with the first of them. */
export async function reportPage(
  kinds: readonly ReportedKind[],
  runs: readonly LoadedRun[],
  options: ReportPageOptions = {},
): Promise<string> {
  const { badPerMetric = DEFAULT_BAD_PER_METRIC, agree = [] } = options;
  if (runs.length === 0) throw new ValidationError("name at least one run to report on");
  // This throws if `groupBy` has too many values, or if the runs were not loaded with it.
  findGroups(splitIntoSystems(runs), options.groupBy);
  // Labels and judges' columns name several runs, so they apply only to comparisons.
  const runOptions = { ...options, labels: undefined, judges: undefined };
  checkLabelsAndJudges(kinds, runs, options);
  const metricsFor = metricSelector(kinds, runs, runOptions);
  const fieldsByRun = new Map(runs.map((run) => [run, findFields(run, options)]));
  const images = new Images();
  const details = new Details();

  // The runs' tabs are built first, because the other tabs open the details that these add.
  const runTabs = runs.map((run, i) => {
    const kind = kindOf(kinds, run);
    const key = `run${i}`;
    const itemFields = fieldsByRun.get(run)!;
    const metrics = metricsFor([run]);
    const leaderboard = lazy(() => buildLeaderboard(kinds, [run], { ...runOptions, metrics }));
    images.startRun();
    const content = kind.report.content(run, {
      ...options,
      key,
      images,
      details,
      badPerMetric,
      itemFields,
      breakdown: breakdownBlock(kind, run, { key, fields: itemFields, leaderboard }),
      rounds: roundsBlock(
        roundsOf(kind, [{ name: run.name, run }], { ...runOptions, metrics }, metrics && leaderboard().measures),
      ),
      measureNames: metrics && leaderboard().measures.map(({ name }) => name),
      means: () => boundedMeans(kind, leaderboard(), 0),
    });
    const [label = run.name] = Object.entries(options.labels ?? {})
      .flatMap(([key, text]) => key === run.name || key === run.namedAs ? text : []);
    return sectionTab(label, run.kind, [content, settingsBlock(kind, run)]);
  });
  if (agree.length > 0) {
    const content = await agreementSection(kinds, runs, details, options);
    runTabs.unshift(sectionTab("Agreement", counted(agree.length, "source"), content));
  }

  const leadingTabs: Tab[] = [];
  const trailingTabs: Tab[] = [];
  for (const [name, sameKind] of groupBy(runs, ({ kind }) => kind)) {
    const context = { kinds, details, fieldsByRun, options: { ...options, metrics: metricsFor(sameKind) } };
    for (const { content, isRefused } of comparisonSections(kindOf(kinds, sameKind[0]), sameKind, context)) {
      // The page opens on its first tab, which should be neither a refusal nor a comparison within a single run.
      (runs.length > 1 && !isRefused ? leadingTabs : trailingTabs).push(sectionTab("Comparison", name, content));
    }
  }
  const title = runs.length > MAX_TITLE_NAMES ? `${runs.length} runs` : runs.map(({ name }) => name).join(" · ");
  const body = tabsIfSeveral("section", "Sections", [...leadingTabs, ...runTabs, ...trailingTabs]);
  return htmlDocument(title, body, details.templates(), await images.encode(options));
}

/** Refuses a bad label or judge run. Left to the comparisons, the mistake would only drop them from the report. */
function checkLabelsAndJudges(
  kinds: readonly ReportedKind[],
  runs: readonly LoadedRun[],
  options: ReportPageOptions,
): void {
  const { labels, judges = [] } = options;
  if (labels && Object.keys(labels).length > 0) {
    const systems = [...groupBy(runs, ({ kind }) => kind).values()]
      .flatMap((sameKind) => kindOf(kinds, sameKind[0]).systems?.(sameKind, {}) ?? splitIntoSystems(sameKind));
    withLabels(systems, labels);
  }
  if (judges.length === 0) return;
  const judged = runs.filter((run) => kindOf(kinds, run).figure);
  if (judged.length < 2) {
    throw new ValidationError(
      "--judge adds a column to a comparison of bench runs. For one run, name its judge's run too",
    );
  }
  judgeScores(kinds, splitIntoSystems(judged), judges, options);
}

/**
 * A report can hold runs of several kinds, and `metrics` may name measures of any of them. This returns a function that
 * gives the names that apply to some runs, or undefined if none does. Throws a ValidationError if a name fits no run.
 */
function metricSelector(kinds: readonly ReportedKind[], runs: readonly LoadedRun[], options: ReportPageOptions) {
  const names = [options.metrics ?? []].flat().flatMap((list) => list.split(/,(?=.*\S)/));
  const runsByName = names.map((metrics) => {
    const attempts = runs.map((run) => catchRefusal(() => buildLeaderboard(kinds, [run], { ...options, metrics })));
    const accepting = runs.filter((_, i) => !(attempts[i] instanceof ValidationError));
    if (accepting.length === 0) throw attempts[0];
    return accepting;
  });
  return (selected: readonly LoadedRun[]) => {
    const applicable = names.filter((_, i) => selected.some((run) => runsByName[i].includes(run)));
    return applicable.length > 0 ? applicable : undefined;
  };
}

/** Returns a top-level tab. The page's script fills its `nav` with a link to each block. */
function sectionTab(title: string, subtitle: string, content: Content): Tab {
  return [markup`<small>${subtitle}</small> ${title}`, markup`<nav aria-label="In this section"></nav>${content}`];
}

/** Lists what produced a run, from its evaluation files or from the latest run record of each of its models. */
function settingsBlock(kind: ReportedKind, run: LoadedRun): Content {
  const latestByModel = new Map(run.runRecords.map((record) => [record.settings.model, record]));
  const recorded = [...latestByModel.values()].map(({ version, shard, settings }) => {
    return { version, shards: shard.count > 1 ? shard.count : null, ...settings };
  });
  const entries = (recorded.length > 0 ? recorded : [{}])
    .flatMap((settings) => Object.entries({ ...settings, ...kind.provenance?.(run) }))
    .flatMap(([name, value]) => flattenSetting(name, value));
  const list = facts(
    [...groupBy(entries, ([name]) => name)]
      .map(([name, same]) => [name, [...new Set(same.map(([, value]) => value))].join(" | ")]),
  );
  return block("Settings", null, list && markup`<div class="card settings">${list}</div>`);
}

function flattenSetting(name: string, value: unknown): [name: string, text: string][] {
  if (PRIVATE_SETTING.test(name) || value === null || value === undefined) return [];
  if (typeof value !== "object") return [[name, truncate(String(value), MAX_SETTING_CHARS)]];
  if (!Array.isArray(value)) {
    return Object.entries(value).flatMap(([key, nested]) => flattenSetting(`${name}.${key}`, nested));
  }
  const names = value.map((entry) => typeof entry === "object" ? entry?.name : entry).join(", ");
  return [[name, names.length > MAX_SETTING_CHARS ? counted(value.length, "entry", "entries") : names]];
}
