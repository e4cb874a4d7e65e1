import { ValidationError } from "../../base/errors.ts";
import { counted, nameSome } from "../../base/text.ts";
import { bootstrap, type BootstrapOptions, type Statistics } from "../math/bootstrap.ts";
import { choiceStatistics, setStatistics } from "../math/categories.ts";
import { levelsOf, midRanks, numberStatistics } from "../math/correlation.ts";
import { distance, type Value, valueText } from "../values.ts";
import { canonical, type ValueKind } from "./cells.ts";
import { type Join, type Joined, overlap, unmatchedText } from "./join.ts";
import { type AgreementRow, type Disagreement, largest, leastOf, rowOf, type Statistic } from "./rows.ts";
import { rangeOf } from "./scale.ts";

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

/** The statistics of two sources, on the ids for which both have a value. */
export function pairFindings(all: Join, a: Joined, b: Joined, options: PairOptions): Findings {
  const { kind, isOneScale, top } = options;
  const { shared, unmatched, nulls } = overlap(all, [a, b]);
  const [x, y] = [a, b].map(({ values }) => shared.map((place) => values[place]!));
  const names = { a: a.source.name, b: b.source.name };
  const isWhole = isOneScale && !a.source.metric && !b.source.metric &&
    [x, y].every((own) => own.every(Number.isInteger));
  const [statistics, wanted] = kernelOf(kind, x, y, isWhole);
  const estimates = bootstrap(statistics, all.clustersAt(shared), leastOf, options);
  const reason = () => {
    if (shared.length < 2) return shared.length === 0 ? "no id has a value in both" : "only one id has a value in both";
    const constant = [x, y].flatMap((own, i) =>
      own.every((value) => distance(value, own[0]) === 0) ? [names.a, names.b][i] : []
    );
    if (kind === "labels") return "neither gives any label";
    return `${constant.join(" and ")} ${constant.length > 1 ? "are" : "is"} constant`;
  };
  const subject = { ...names, n: shared.length, unmatched: unmatched.length, without_value: nulls };

  const byRank = kind === "number" && !isOneScale;
  const isInverse = byRank && (estimates.spearman?.value ?? 0) < 0;
  const [p, q] = byRank ? [percentiles(x as number[]), percentiles(y as number[], isInverse)] : [x, y];
  const gaps = p.map((value, i) => Math.round(distance(value, q[i]) * 1e10) / 1e10);
  return {
    statistics: wanted.map((name) => rowOf(name, estimates[name], subject, reason)),
    disagreements: largest(gaps, top).map((i) => ({
      ...{ ...names, id: all.ids[shared[i]], value_a: spelled(x[i], a, b), value_b: spelled(y[i], b, a) },
      ...{ difference: gaps[i], ...byRank && { by_rank: true as const } },
    })),
    caveats: [
      ...unmatched.length > 0 ? [unmatchedText(all, [a, b], unmatched)] : [],
      ...kind === "number" ? scaleCaveats(a, b, { isOneScale, isWhole }) : nameCaveats(a, b),
      ...kind === "labels" ? emptySetCaveats(x as string[][], y as string[][], estimates.jaccard?.value) : [],
    ],
  };
}

function kernelOf(kind: ValueKind, x: Value[], y: Value[], isWhole: boolean): [Statistics<Statistic>, Statistic[]] {
  const [statistics, wanted]: [Statistics, Statistic[]] = kind === "number"
    ? [numberStatistics(x as number[], y as number[]), ["pearson", "spearman", "kendall"]]
    : kind === "choice"
    ? [choiceStatistics(x as string[], y as string[]), ["accuracy", "kappa"]]
    : [setStatistics(x as string[][], y as string[][]), ["f1_micro", "f1_macro", "jaccard"]];
  return [statistics, kind === "number" && isWhole ? [...wanted, "accuracy", "kappa_quadratic"] : wanted];
}

function percentiles(values: number[], isInverse = false): number[] {
  const { codes, distinct } = levelsOf(values);
  const totals = new Float64Array(distinct.length);
  for (const code of codes) totals[code]++;
  const ranks = midRanks(totals).map((rank) => (rank - 0.5) / values.length);
  return Array.from(codes, (code) => isInverse ? 1 - ranks[code] : ranks[code]);
}

/** A choice as a judge's type spells it. */
function spelled(value: Value, ...sources: Joined[]): Value {
  if (typeof value === "number") return value;
  const options = sources.flatMap(({ source: { type } }) => type && type.kind !== "number" ? type.options : []);
  const spell = (name: string) => options.find((option) => canonical(option) === name) ?? name;
  return typeof value === "string" ? spell(value) : value.map(spell);
}

function scaleCaveats(
  a: Joined,
  b: Joined,
  { isOneScale, isWhole }: { isOneScale: boolean; isWhole: boolean },
): string[] {
  if (a.votes.values.length === 0 || b.votes.values.length === 0) return [];
  const both = [a, b].map((one) => `${one.source.name} (${rangeOf(one).map(valueText).join(" to ")})`).join(" and ");
  if (!isOneScale) {
    return [`${both} seem to be on different scales, which lowers alpha but no correlation. If not, pass --scale`];
  }
  const [less, more] = [a, b].map((one) => rangeOf(one)[1]).sort((p, q) => p - q);
  return isWhole && more >= 1.75 * less && more > 5
    ? [`Accuracy, kappa and alpha take ${both} to be on one scale`]
    : [];
}

/** Names that only one side uses are often one name spelled two ways. If none is shared, that is refused. */
function nameCaveats(a: Joined, b: Joined): string[] {
  const [inA, inB] = [a, b].map(({ source: { type }, votes }) =>
    new Set(type && type.kind !== "number" ? type.options.map(canonical) : new Set(votes.values.flat() as string[]))
  );
  const [onlyA, onlyB] = [[...inA].filter((name) => !inB.has(name)), [...inB].filter((name) => !inA.has(name))];
  const has = ({ source }: Joined, names: string[]) => `only ${source.name} has ${nameSome(names, 5)}`;
  if (onlyA.length === inA.size && inA.size > 1 && inB.size > 1) {
    throw new ValidationError(`the sources share no value: ${has(a, onlyA)}, and ${has(b, onlyB)}. Spell them alike`);
  }
  const odd = [...a.source.type ? [] : [[a, onlyA] as const], ...b.source.type ? [] : [[b, onlyB] as const]]
    .filter(([, names]) => names.length > 0).map(([one, names]) => has(one, names));
  return odd.length > 0 ? [`Of ${a.source.name} and ${b.source.name}, ${odd.join(", and ")}`] : [];
}

function emptySetCaveats(x: string[][], y: string[][], jaccard?: number): string[] {
  const empty = x.filter((own, i) => own.length + y[i].length === 0).length;
  if (empty === 0 || jaccard === undefined) return [];
  return [
    `Jaccard counts ${counted(empty, "id")} with two empty sets as 0, as scikit-learn does. ` +
    `Counted as 1, it would be ${(jaccard + empty / x.length).toFixed(3)}`,
  ];
}
