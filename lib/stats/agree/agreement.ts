import { ValidationError } from "../../base/errors.ts";
import type { FieldOptions } from "../fields.ts";
import { freeIfLarge } from "../kind.ts";
import { type Alpha, alphaStatistics, type Units } from "../math/alpha.ts";
import { bootstrap, type BootstrapOptions } from "../math/bootstrap.ts";
import { commonKind, type ValueKind } from "./cells.ts";
import { forEachPlace, type Join, join, type Joined, overlap, unmatchedText, type Votes } from "./join.ts";
import { type Findings, pairFindings } from "./pair.ts";
import { asSides, preferenceFindings } from "./preference.ts";
import { type AgreementRow, leastOf, rowOf } from "./rows.ts";
import { checkScale, isWhole, shareScale } from "./scale.ts";
import type { MetricNotes, Source } from "./source.ts";

export interface AgreementOptions extends BootstrapOptions, FieldOptions {
  /** What the values are. Default: as a judge's type says, or else as they look. */
  type?: ValueKind;
  /** `MIN..MAX`: the one scale that all the numbers are on. */
  scale?: string;
  /** How many of each pair's largest disagreements to list. Default 10. */
  top?: number;
  /** With people's preferences, for numbers that are not a metric's. */
  lowerIsBetter?: boolean;
}

export interface SourceCounts {
  source: string;
  ids: number;
  without_value: number;
  /** Null unless it is of several people. */
  raters: number | null;
  /** Null unless it is a judge: its calls, and those of them that gave no value. */
  calls: number | null;
  null_calls: number | null;
}

export interface Agreement extends Findings {
  sources: SourceCounts[];
  /** By source, for those that are a metric. */
  metrics: Map<string, MetricNotes>;
}

/** The statistics that fit some sources' values; or, given people's choices between two sources, how often those side with them. */
export function agreementOf(sources: Source[], preferred: Source | undefined, options: AgreementOptions): Agreement {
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
  const choices = preferred && asSides(preferred, sources);
  const all = join(
    choices ? [...sources, choices] : sources,
    (source) => source === choices ? "choice" : kind,
    options,
  );
  freeIfLarge(all.ids.length);
  const joined = all.joined.slice(0, sources.length);
  if (scale !== undefined) checkScale(scale, joined, all.ids);
  const { unmatched } = overlap(all, all.joined);
  const isListed = (place: number) => all.joined.filter(({ values }) => values[place] !== undefined).length > 1;
  if (all.joined.length > 1 && !all.ids.some((_, place) => isListed(place))) {
    throw new ValidationError(`the sources share no id. ${unmatchedText(all, all.joined, unmatched)}`);
  }

  const pairs = joined.flatMap((a, i) =>
    joined.slice(i + 1).map((b) => ({ a, b, isOneScale: kind !== "number" || scale !== undefined || shareScale(a, b) }))
  );
  const findings = choices ? [preferenceFindings(all, { ...options, top })] : pairs.map(({ a, b, isOneScale }) => {
    const found = pairFindings(all, a, b, { ...options, kind, isOneScale, top });
    freeIfLarge(all.ids.length);
    return found;
  });
  const alphas = choices || kind === "labels"
    ? []
    : allAlphas(all, kind, pairs.every((pair) => pair.isOneScale), options);
  return {
    statistics: [...findings.flatMap(({ statistics }) => statistics), ...alphas],
    sources: all.joined.map(countsOf),
    metrics: new Map(sources.flatMap(({ name, metric }) => metric ? [[name, metric]] : [])),
    disagreements: findings.flatMap(({ disagreements }) => disagreements),
    caveats: [
      ...new Set([
        ...all.joined.flatMap(({ source }) => (source.caveats ?? []).map((caveat) => `${source.name}: ${caveat}`)),
        ...findings.flatMap(({ caveats }) => caveats),
      ]),
    ],
  };
}

/** Of all the sources, each rater being one; and then of the raters or judges within each source that has several. */
function allAlphas(all: Join, kind: ValueKind, isOneScale: boolean, options: BootstrapOptions): AgreementRow[] {
  const namesFor = (isOrdinal: boolean): Alpha[] =>
    kind === "choice" ? ["alpha_nominal"] : isOrdinal ? ["alpha_interval", "alpha_ordinal"] : ["alpha_interval"];
  const { joined } = all;
  const within = joined.flatMap(({ source, members, values }) => {
    if (!members) return [];
    const ids = values.filter((value) => value !== undefined).length;
    return alphaRows(
      all,
      [members],
      namesFor(members.values.every(Number.isInteger)),
      { among: source.name, ids },
      options,
    );
  });
  if (joined.length < 2) return within;
  const isAlone = (place: number) => joined.filter(({ values }) => values[place] !== undefined).length === 1;
  const names = namesFor(isOneScale && joined.every(isWhole));
  return [
    ...alphaRows(all, joined.map(({ votes }) => votes), names, { ids: all.ids.length, isAlone }, options),
    ...within,
  ];
}

function alphaRows(
  all: Join,
  votes: Votes[],
  names: Alpha[],
  { ids, isAlone, ...about }: { among?: string; ids: number; isAlone?(place: number): boolean },
  options: BootstrapOptions,
): AgreementRow[] {
  const [units, places, codes]: [Units, number[], Map<unknown, number>] = [{ values: [], starts: [0] }, [], new Map()];
  const codeOf = (value: unknown) =>
    typeof value === "number" ? value : codes.get(value) ?? codes.set(value, codes.size).size - 1;
  forEachPlace(votes, all.ids.length, (values, place) => {
    if (values.length < 2) return;
    for (const value of values) units.values.push(codeOf(value));
    units.starts.push(units.values.length);
    places.push(place);
  });
  const estimates = bootstrap<Alpha>(alphaStatistics(units, names), all.clustersAt(places), leastOf, options);
  const used = new Set(isAlone && places.length < ids ? places : []);
  const unmatched = isAlone && places.length < ids
    ? all.ids.filter((_, place) => !used.has(place) && isAlone(place)).length
    : 0;
  const subject = { ...about, n: places.length, unmatched, without_value: ids - places.length - unmatched };
  const reason = () => places.length === 0 ? "no id has two values" : "all the values are the same";
  return names.map((name) => rowOf(name, estimates[name], subject, reason));
}

function countsOf({ source: { name, raters, calls }, values }: Joined): SourceCounts {
  return {
    source: name,
    ids: values.filter((value) => value !== undefined).length,
    without_value: values.filter((value) => value === null).length,
    raters: raters ?? null,
    calls: calls?.total ?? null,
    null_calls: calls?.nulls ?? null,
  };
}
