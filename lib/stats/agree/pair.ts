import { ValidationError } from "../../base/errors.ts";
import { counted, listNames } from "../../base/text.ts";
import { bootstrap, type BootstrapOptions, type Statistics } from "../math/bootstrap.ts";
import { choiceStatistics, setStatistics } from "../math/categories.ts";
import { midRanks, numberStatistics, rankLevels } from "../math/correlation.ts";
import { distance, type Value, valueText } from "../values.ts";
import { canonical, type ValueKind } from "./cells.ts";
import { type Join, type Joined, overlap, unmatchedText } from "./join.ts";
import { type AgreementRow, agreementRow, type Disagreement, largest, minimumOf, type Statistic } from "./rows.ts";
import { sourceRange } from "./scale.ts";

export interface Findings {
  statistics: AgreementRow[];
  disagreements: Disagreement[];
  caveats: string[];
}

export interface PairOptions extends BootstrapOptions {
  kind: ValueKind;
  isOneScale: boolean;
  top: number;
}

/** Computes the statistics of two sources, on the ids for which both have a value. */
export function pairFindings(all: Join, a: Joined, b: Joined, options: PairOptions): Findings {
  const { kind, isOneScale, top } = options;
  const { shared, unmatched, nulls } = overlap(all, [a, b]);
  const [x, y] = [a, b].map(({ values }) => shared.map((i) => values[i]!));
  const names = { a: a.source.name, b: b.source.name };
  const hasMetric = a.source.metric || b.source.metric;
  const isOrdinal = isOneScale && !hasMetric && x.every(Number.isInteger) && y.every(Number.isInteger);
  const [statistics, shown] = statisticsFor(kind, x, y, isOrdinal);
  const estimates = bootstrap<Statistic>(statistics, all.clustersAt(shared), minimumOf, options);
  const reason = () => {
    if (shared.length < 2) return shared.length === 0 ? "no id has a value in both" : "only one id has a value in both";
    if (kind === "labels") return "neither gives any label";
    const constant = [names.a, names.b].filter((_, i) =>
      [x, y][i].every((value, _, [first]) => distance(value, first) === 0)
    );
    return `${constant.join(" and ")} ${constant.length > 1 ? "are" : "is"} constant`;
  };
  const subject = { ...names, n: shared.length, unmatched: unmatched.length, without_value: nulls };

  const byRank = kind === "number" && !isOneScale;
  const isInverse = byRank && (estimates.spearman?.value ?? 0) < 0;
  const [p, q] = byRank ? [percentiles(x as number[]), percentiles(y as number[], isInverse)] : [x, y];
  const gaps = p.map((value, i) => Math.round(distance(value, q[i]) * 1e10) / 1e10);
  const disagreements = largest(gaps, top).map((i): Disagreement => {
    const values = { value_a: originalSpelling(x[i], a, b), value_b: originalSpelling(y[i], b, a) };
    return { ...names, id: all.ids[shared[i]], ...values, difference: gaps[i], ...byRank && { by_rank: true } };
  });
  const caveats = [
    ...unmatched.length > 0 ? [unmatchedText(all, [a, b], unmatched)] : [],
    ...kind === "number" ? scaleCaveats(a, b, isOneScale, isOrdinal) : nameCaveats(a, b),
    ...kind === "labels" ? emptySetCaveats(x as string[][], y as string[][], estimates.jaccard?.value) : [],
  ];
  return {
    statistics: shown.map((name) => agreementRow(name, estimates[name], subject, reason)),
    disagreements,
    caveats,
  };
}

/** Returns the function that computes statistics for this type of value, and the names of those to show. */
function statisticsFor(kind: ValueKind, x: Value[], y: Value[], isOrdinal: boolean): [Statistics, Statistic[]] {
  if (kind === "choice") return [choiceStatistics(x as string[], y as string[]), ["accuracy", "kappa"]];
  if (kind === "labels") return [setStatistics(x as string[][], y as string[][]), ["f1_micro", "f1_macro", "jaccard"]];
  const ordinal: Statistic[] = isOrdinal ? ["accuracy", "kappa_quadratic"] : [];
  return [numberStatistics(x as number[], y as number[]), ["pearson", "spearman", "kendall", ...ordinal]];
}

function percentiles(values: number[], isInverse = false): number[] {
  const { codes, distinct } = rankLevels(values);
  const totals = new Float64Array(distinct.length);
  for (const code of codes) totals[code]++;
  const ranks = midRanks(totals).map((rank) => (rank - 0.5) / values.length);
  return Array.from(codes, (code) => isInverse ? 1 - ranks[code] : ranks[code]);
}

/** Spells a normalised choice as the judge's answer type does. */
function originalSpelling(value: Value, ...sources: Joined[]): Value {
  if (typeof value === "number") return value;
  const options = sources.flatMap(({ source: { type } }) => type && type.kind !== "number" ? type.options : []);
  const spell = (name: string) => options.find((option) => canonical(option) === name) ?? name;
  return typeof value === "string" ? spell(value) : value.map(spell);
}

function scaleCaveats(a: Joined, b: Joined, isOneScale: boolean, isOrdinal: boolean): string[] {
  if (a.votes.values.length === 0 || b.votes.values.length === 0) return [];
  const withRange = (side: Joined) => `${side.source.name} (${sourceRange(side).map(valueText).join(" to ")})`;
  const both = `${withRange(a)} and ${withRange(b)}`;
  if (!isOneScale) {
    return [`${both} seem to be on different scales, which lowers alpha but no correlation. If not, pass --scale`];
  }
  const [lowerTop, higherTop] = [a, b].map((side) => sourceRange(side)[1]).sort((p, q) => p - q);
  const isDoubtful = isOrdinal && higherTop >= 1.75 * lowerTop && higherTop > 5;
  return isDoubtful ? [`Accuracy, kappa and alpha take ${both} to be on one scale`] : [];
}

/** Warns about choices that only one source uses, which are often misspellings. Throws if the sources share none. */
function nameCaveats(a: Joined, b: Joined): string[] {
  const [inA, inB] = [a, b].map(({ source: { type }, votes }) =>
    new Set(type && type.kind !== "number" ? type.options.map(canonical) : votes.values.flat() as string[])
  );
  const onlyA = [...inA].filter((name) => !inB.has(name));
  const onlyB = [...inB].filter((name) => !inA.has(name));
  const has = ({ source }: Joined, names: string[]) => `only ${source.name} has ${listNames(names, 5)}`;
  if (onlyA.length === inA.size && inA.size > 1 && inB.size > 1) {
    throw new ValidationError(`the sources share no value: ${has(a, onlyA)}, and ${has(b, onlyB)}. Spell them alike`);
  }
  const warn = (side: Joined, names: string[]) => !side.source.type && names.length > 0 ? [has(side, names)] : [];
  const warnings = [...warn(a, onlyA), ...warn(b, onlyB)];
  return warnings.length > 0 ? [`Of ${a.source.name} and ${b.source.name}, ${warnings.join(", and ")}`] : [];
}

function emptySetCaveats(x: string[][], y: string[][], jaccard?: number): string[] {
  const empty = x.filter((labels, i) => labels.length + y[i].length === 0).length;
  if (empty === 0 || jaccard === undefined) return [];
  const convention = `Jaccard counts ${counted(empty, "id")} with two empty sets as 0, as scikit-learn does`;
  return [`${convention}. Counted as 1, it would be ${(jaccard + empty / x.length).toFixed(3)}`];
}
