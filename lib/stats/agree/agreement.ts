import { ValidationError } from "../../base/errors.ts";
import type { FieldOptions } from "../fields.ts";
import { freeIfLarge } from "../kind.ts";
import { type Alpha, alphaStatistics, type Units } from "../math/alpha.ts";
import { bootstrap, type BootstrapOptions } from "../math/bootstrap.ts";
import { commonKind, type ValueKind } from "./cells.ts";
import { forEachId, type Join, join, type Joined, unmatchedText, type Votes } from "./join.ts";
import { type Findings, pairFindings } from "./pair.ts";
import { normaliseSides, preferenceFindings } from "./preference.ts";
import { type AgreementRow, agreementRow, minimumOf } from "./rows.ts";
import { checkScale, hasOnlyIntegers, shareScale } from "./scale.ts";
import type { MetricNotes, Source } from "./source.ts";

export interface AgreementOptions extends BootstrapOptions, FieldOptions {
  /** The type of the values. Default: the judge's answer type, or else detected from the values. */
  type?: ValueKind;
  /** `MIN..MAX`: declares that all the numbers are on this scale. */
  scale?: string;
  /** How many of each pair's largest disagreements to list. @default 10 */
  top?: number;
  /** With `preferred`: whether lower numbers are better. A metric has its own direction. @default false */
  lowerIsBetter?: boolean;
}

export interface SourceCounts {
  source: string;
  ids: number;
  without_value: number;
  /** Null unless the source has several raters. */
  raters: number | null;
  /** For a judge, the number of calls and how many of them gave no value. Null for other sources. */
  calls: number | null;
  null_calls: number | null;
}

/** The result of `agree`. */
export interface Agreement extends Findings {
  sources: SourceCounts[];
  /** Notes on each source that is a metric, by the source's name. */
  metrics: Map<string, MetricNotes>;
}

/** Computes the statistics that suit the sources or, given `preferred`, how often they match people's choices. */
export function computeAgreement(
  sources: Source[],
  preferred: Source | undefined,
  options: AgreementOptions,
): Agreement {
  const { top = 10, scale } = options;
  if (preferred && sources.length !== 2) {
    throw new ValidationError("--preferred needs two sources: A's numbers, then B's");
  }
  if (!preferred && options.lowerIsBetter) throw new ValidationError("--lower-is-better needs --preferred");
  if (sources.length < 2 && !sources[0]?.raters && !sources[0]?.judges) {
    throw new ValidationError("name at least two sources, or one of several raters or judges");
  }
  const kind = commonKind(sources, options.type ?? (preferred || scale !== undefined ? "number" : undefined));
  if (preferred && kind !== "number") throw new ValidationError("--preferred needs two sources of numbers");
  if (sources.length < 2 && kind === "labels") throw new ValidationError("sets have no alpha: name two sources");
  const choices = preferred && normaliseSides(preferred, sources);
  const kindOfSource = (source: Source) => source === choices ? "choice" : kind;
  const all = join(choices ? [...sources, choices] : sources, kindOfSource, options);
  freeIfLarge(all.ids.length);
  const joined = all.joined.slice(0, sources.length);
  if (scale !== undefined) checkScale(scale, joined, all.ids);
  if (all.joined.length > 1 && !all.ids.some((_, i) => countSources(all, i) > 1)) {
    throw new ValidationError(`the sources share no id. ${unmatchedText(all, all.joined, [...all.ids.keys()])}`);
  }

  const pairs = joined.flatMap((a, i) =>
    joined.slice(i + 1).map((b) => ({ a, b, isOneScale: kind !== "number" || scale !== undefined || shareScale(a, b) }))
  );
  const findings = choices ? [preferenceFindings(all, { ...options, top })] : pairs.map(({ a, b, isOneScale }) => {
    const result = pairFindings(all, a, b, { ...options, kind, isOneScale, top });
    freeIfLarge(all.ids.length);
    return result;
  });
  const isOneScale = pairs.every((pair) => pair.isOneScale);
  const alphas = choices || kind === "labels" ? [] : allAlphas(all, kind, isOneScale, options);
  const sourceCaveats = all.joined.flatMap(({ source }) =>
    (source.caveats ?? []).map((text) => `${source.name}: ${text}`)
  );
  return {
    statistics: [...findings.flatMap(({ statistics }) => statistics), ...alphas],
    sources: all.joined.map(sourceCounts),
    metrics: new Map(sources.flatMap(({ name, metric }) => metric ? [[name, metric]] : [])),
    disagreements: findings.flatMap(({ disagreements }) => disagreements),
    caveats: [...new Set([...sourceCaveats, ...findings.flatMap(({ caveats }) => caveats)])],
  };
}

/** Counts the sources that list the id at an index. */
function countSources({ joined }: Join, index: number): number {
  return joined.filter(({ values }) => values[index] !== undefined).length;
}

/** Computes alpha over all sources, counting each rater separately, and then within each source of several raters. */
function allAlphas(all: Join, kind: ValueKind, isOneScale: boolean, options: BootstrapOptions): AgreementRow[] {
  const namesFor = (isOrdinal: boolean): Alpha[] => {
    if (kind === "choice") return ["alpha_nominal"];
    return isOrdinal ? ["alpha_interval", "alpha_ordinal"] : ["alpha_interval"];
  };
  const { joined } = all;
  const within = joined.flatMap(({ source, members, values }) => {
    if (!members) return [];
    const subject = { among: source.name, ids: values.filter((value) => value !== undefined).length };
    return alphaRows(all, [members], namesFor(members.values.every(Number.isInteger)), subject, options);
  });
  if (joined.length < 2) return within;
  const names = namesFor(isOneScale && joined.every(hasOnlyIntegers));
  return [...alphaRows(all, joined.map(({ votes }) => votes), names, { ids: all.ids.length }, options), ...within];
}

function alphaRows(
  all: Join,
  votes: Votes[],
  names: Alpha[],
  { ids, ...about }: { among?: string; ids: number },
  options: BootstrapOptions,
): AgreementRow[] {
  const units: Units = { values: [], starts: [0] };
  const indices: number[] = [];
  const codes = new Map<unknown, number>();
  const codeOf = (value: unknown) =>
    typeof value === "number" ? value : codes.get(value) ?? codes.set(value, codes.size).size - 1;
  forEachId(votes, all.ids.length, (values, index) => {
    if (values.length < 2) return;
    for (const value of values) units.values.push(codeOf(value));
    units.starts.push(units.values.length);
    indices.push(index);
  });
  const estimates = bootstrap<Alpha>(alphaStatistics(units, names), all.clustersAt(indices), minimumOf, options);
  const used = about.among === undefined && indices.length < ids ? new Set(indices) : undefined;
  const unmatched = used ? all.ids.filter((_, i) => !used.has(i) && countSources(all, i) === 1).length : 0;
  const subject = { ...about, n: indices.length, unmatched, without_value: ids - indices.length - unmatched };
  const reason = () => indices.length === 0 ? "no id has two values" : "all the values are the same";
  return names.map((name) => agreementRow(name, estimates[name], subject, reason));
}

function sourceCounts({ source: { name, raters, calls }, values }: Joined): SourceCounts {
  return {
    source: name,
    ids: values.filter((value) => value !== undefined).length,
    without_value: values.filter((value) => value === null).length,
    raters: raters ?? null,
    calls: calls?.total ?? null,
    null_calls: calls?.nulls ?? null,
  };
}
