import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { clipped, counted } from "../base/text.ts";
import type { AgreementOptions } from "../stats/agree/agreement.ts";
import { readSources, type SourceOptions } from "../stats/agree/read-sources.ts";
import { compareSystems, type ResampleOptions, systemsOf } from "../stats/compare/compare-runs.ts";
import { groupsOf } from "../stats/compare/groups.ts";
import { leaderboardOf } from "../stats/compare/leaderboard.ts";
import { candidateId, kindOf, type LoadedRun } from "../stats/kind.ts";
import { agreementParts } from "./agreement-section.ts";
import { breakdownBlock } from "./breakdown.ts";
import { comparisonSection } from "./comparison-section.ts";
import { DEFAULT_BAD_PER_METRIC } from "./defaults.ts";
import { Details, type Shared } from "./details.ts";
import { fieldsOf } from "./fields.ts";
import { page } from "./page.ts";
import { block, type Content, facts, markup, notices, tabs } from "./parts.ts";
import { type PictureOptions, Pictures } from "./pictures.ts";
import type { ReportedKind } from "./section.ts";

const MAX_TITLE_NAMES = 3;

export interface PageOptions
  extends ResampleOptions, PictureOptions, Partial<SourceOptions>, Pick<AgreementOptions, "type" | "scale"> {
  /** How many samples each list of worst cases holds. */
  badPerMetric?: number;
  /** Sources as `agree` takes them, for a section on how far they agree. It needs `store`. */
  agree?: readonly string[];
}

/** One page on runs of any kinds. Those of one kind are also set side by side, against the first. */
export async function reportPage(
  kinds: readonly ReportedKind[],
  runs: readonly LoadedRun[],
  options: PageOptions = {},
): Promise<string> {
  const { badPerMetric = DEFAULT_BAD_PER_METRIC } = options;
  if (runs.length === 0) throw new ValidationError("name at least one run to report on");
  const context: Shared = { ...options, badPerMetric, pictures: new Pictures(), details: new Details() };
  // This refuses a field of too many values, or one that the runs were not loaded with.
  groupsOf(systemsOf(runs), options.groupBy);
  const words = metricWords(kinds, runs, options);
  const fields = new Map(runs.map((run) => [run, fieldsOf(run, options)]));
  // Runs come first, since the other sections link to the details that they file.
  const own = runs.map((run, i) => {
    const [kind, key, itemFields] = [kindOf(kinds, run), `run${i}`, fields.get(run)!];
    const metrics = words([run]);
    const breakdown = breakdownBlock(kind, run, itemFields, key, { ...options, metrics });
    const measures = metrics && leaderboardOf(kinds, [run], { ...options, metrics }).measures.map(({ name }) => name);
    context.pictures.startRun();
    const section = kind.report.content(run, key, { ...context, itemFields, breakdown, measures });
    return panel(run.name, run.kind, [section, settingsBlock(kind, run)]);
  });
  const agreement = options.agree?.length ? [await agreementPanel(kinds, runs, context, options)] : [];
  const comparisons = [...groupBy(runs, ({ kind }) => kind)].filter(([, same]) => systemsOf(same).length > 1)
    .map(([kind, same]) => {
      const shown = { details: context.details, fields: fields.get(same[0])! };
      return { kind, ...comparison(kindOf(kinds, { kind }), same, shown, { ...options, metrics: words(same) }) };
    });
  // The page opens on its first tab, which is no place for a refusal.
  const compared = (first: boolean) =>
    comparisons.filter(({ refused }) => first === (runs.length > 1 && !refused))
      .map(({ kind, content }) => panel("Comparison", kind, content));
  const panels = [...compared(true), ...agreement, ...own, ...compared(false)];
  return page({
    title: runs.length > MAX_TITLE_NAMES ? `${runs.length} runs` : runs.map(({ name }) => name).join(" · "),
    body: panels.length > 1 ? tabs("section", "Sections", panels) : panels[0][1],
    templates: context.details.templates(),
    pictures: await context.pictures.encode(options),
  });
}

/**
 * Gives those words of `metrics` that some runs have a measure for, since a report may hold runs of several kinds; or
 * undefined if there is none. Throws a ValidationError for a word that no run has.
 */
function metricWords(kinds: readonly ReportedKind[], runs: readonly LoadedRun[], options: PageOptions) {
  const words = options.metrics === undefined
    ? []
    : [options.metrics].flat().flatMap((list) => list.split(/,(?=.*\S)/));
  const having = words.map((word) => {
    let refusal: unknown;
    const own = runs.filter((run) => {
      try {
        return leaderboardOf(kinds, [run], { ...options, metrics: word });
      } catch (error) {
        if (!(error instanceof ValidationError)) throw error;
        refusal ??= error;
      }
    });
    if (own.length === 0) throw refusal;
    return own;
  });
  return (some: readonly LoadedRun[]) => {
    const known = words.filter((_, i) => some.some((run) => having[i].includes(run)));
    return known.length > 0 ? known : undefined;
  };
}

/** A section under its tab's title. The page's script fills its `nav` with a link to each block. */
function panel(name: string, kind: string, content: Content): [Content, Content] {
  return [markup`<small>${kind}</small> ${name}`, markup`<nav aria-label="In this section"></nav>${content}`];
}

function comparison(
  kind: ReportedKind,
  runs: LoadedRun[],
  shown: Parameters<typeof comparisonSection>[3],
  options: PageOptions,
): { content: Content; refused?: true } {
  try {
    const compared = compareSystems([kind], runs, { ...options, baseline: true });
    return { content: comparisonSection(kind, compared, `compare-${kind.name}`, shown) };
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    options.reporter?.log("warn", `the runs are not set side by side: ${error.message}`);
    return { content: notices([`These runs are not set side by side: ${error.message}`]), refused: true };
  }
}

async function agreementPanel(
  kinds: readonly ReportedKind[],
  runs: readonly LoadedRun[],
  { details }: Shared,
  options: PageOptions,
): Promise<[Content, Content]> {
  const { agree = [], store, seed, resamples, cluster, extra, type, scale } = options;
  if (store === undefined) throw new ValidationError("agree: pass the store that its sources are in");
  const sources = await readSources(kinds, agree, { ...options, store, groupBy: undefined, kind: undefined });
  const items = groupBy(runs.flatMap(({ items }) => items), candidateId);
  const opener = (id: string) => details.opener(id, items.get(id) ?? []);
  const parts = agreementParts(sources, "agreement", opener, { seed, resamples, cluster, extra, type, scale });
  const lead = "On the ids for which both sources have a value. Choose an id to see it in every run.";
  return panel("Agreement", counted(sources.length, "source"), block("Agreement", lead, parts));
}

const MAX_VALUE_CHARS = 400;
/** A report is made to be passed on, so it leaves out addresses and folders. */
const PRIVATE = /(url|base|dir)$/i;

/** What produced a run, as its evaluation files or the latest `run` record of each of its models say. */
function settingsBlock(kind: ReportedKind, run: LoadedRun): Content {
  const latest = [...groupBy(run.runRecords, ({ settings }) => settings.model).values()].map((own) => own.at(-1));
  const all = (latest.length > 0 ? latest : [undefined]).flatMap((plan) => {
    const pinned = {
      ...plan && { version: plan.version, shards: plan.shard.count > 1 ? plan.shard.count : null, ...plan.settings },
      ...kind.provenance?.(run),
    };
    return Object.entries(pinned).flatMap(([name, value]) => flatten(name, value));
  });
  const entries = [...groupBy(all, ([name]) => name)]
    .map(([name, own]): [string, string] => [name, [...new Set(own.map(([, value]) => value))].join(" | ")]);
  return block("Settings", null, entries.length > 0 && markup`<div class="card settings">${facts(entries)}</div>`);
}

function flatten(name: string, value: unknown): [string, string][] {
  if (PRIVATE.test(name) || value === null || value === undefined) return [];
  if (typeof value !== "object") return [[name, clipped(String(value), MAX_VALUE_CHARS)]];
  if (!Array.isArray(value)) {
    return Object.entries(value).flatMap(([key, own]) => flatten(`${name}.${key}`, own));
  }
  const names = value.map((one) => typeof one === "object" ? one?.name : one).join(", ");
  return flatten(name, names.length > MAX_VALUE_CHARS ? counted(value.length, "entry", "entries") : names);
}
