// The gain of each round of revision. Each round is measured and tested as if it were a separate run.
import { groupBy } from "../../base/group-by.ts";
import { counted, listNames } from "../../base/text.ts";
import { costValue, furtherCosts, MEAN_COST, usdDecimals } from "../costs.ts";
import { fixed, intervalOf, measureTitle, numberStyle, range, signed } from "../formats/numbers.ts";
import type { NumberCell, Table } from "../formats/table.ts";
import { candidateId, type Kind, type Measure, type MeasureOptions, type System } from "../kind.ts";
import { hasAnyValue } from "../per-id.ts";
import { measureValue, resultsById } from "../statistics.ts";
import { ALPHA, correctedOver, defaultResamples, testPair } from "./differences.ts";

/** One metric in one round of one system. The gain's fields are null in round 0. */
export interface RoundRow {
  run: string;
  round: number;
  metric: string;
  /** The number of ids that `mean` covers. */
  n: number;
  mean: number | null;
  /** A candidate's mean cost up to and including this round. Null if it is unknown for any. */
  mean_cost_usd: number | null;
  /** The number of ids that have a value in this round and the one before, and their mean difference. */
  n_paired: number | null;
  gain: number | null;
  ci_low: number | null;
  ci_high: number | null;
  p: number | null;
  /** `p` after Holm's correction over the system's rounds and metrics. */
  p_holm: number | null;
}

export type MeasureInfo = Omit<Measure, "values">;

export interface Rounds {
  rows: RoundRow[];
  measures: MeasureInfo[];
  notes: string[];
}

type RoundKind = Pick<Kind, "measures" | "status" | "atRound">;
type RoundOptions = MeasureOptions & { seed?: number; resamples?: number };

/**
 * Measures the rounds of each system that has several. Returns undefined if none has.
 *
 * @param chosen the measures that `options.metrics` selects
 */
export function roundsOf(
  kind: RoundKind,
  systems: readonly System[],
  options: RoundOptions,
  chosen: readonly Measure[] = [],
): Rounds | undefined {
  const names = options.metrics === undefined ? undefined : chosen.map(({ name }) => name);
  const measureAll = (options: RoundOptions, names?: string[]) =>
    kind.atRound ? systems.flatMap((system) => systemRounds(kind, system, options, names) ?? []) : [];
  let all = measureAll(options, names);
  // A rate is offered only for a system in which it is below 1, but then the others must show it too.
  const offered = [...new Set(all.flatMap(({ measures }) => measures.map(({ name }) => name)))];
  if (all.some(({ measures }) => measures.length < offered.length)) {
    all = measureAll({ ...options, metrics: offered }, offered);
  }
  const rows = all.flatMap(({ rows }) => rows);
  if (rows.length === 0) return;
  const measures = new Map(all.flatMap(({ measures }) => measures).map((measure) => [measure.name, measure]));
  return { rows, measures: [...measures.values()], notes: [...new Set(all.flatMap(({ notes }) => notes))] };
}

function systemRounds(kind: RoundKind, { name, run }: System, options: RoundOptions, names?: string[]) {
  const count = run.items.reduce((most, { rounds }) => Math.max(most, rounds?.length ?? 0), 0);
  if (count < 2) return;
  const systems = Array.from({ length: count }, (_, round): System => {
    const items = round < count - 1 ? run.items.map((item) => kind.atRound!(item, round)) : run.items;
    return { name: `${round}`, run: { ...run, items } };
  });
  const { measures: usual, further = [], mode } = kind.measures(systems, options);
  const costNames = furtherCosts(systems).map(({ name }) => name);
  const named = names?.filter((name) => !costNames.includes(name)).flatMap((name) =>
    usual.find((measure) => measure.name === name) ?? further.find((measure) => measure.name === name)?.measure() ?? []
  );
  const measures = [...new Set([...named ?? usual, ...usual.filter(({ isRequired }) => isRequired)])]
    .filter(({ values }) => values.some(hasAnyValue));

  const hasFailed = systems.map(({ run }) => run.items.map((item) => kind.status(item) === "failed"));
  const resamplingOf = (clusters: number) => ({
    seed: options.seed ?? 0,
    resamples: options.resamples ?? defaultResamples(clusters),
  });
  const gains = systems.slice(1).flatMap((_, before) => {
    // Drop a failed candidate from both rounds, or its id would be compared on different candidates.
    const isDropped = (i: number) => hasFailed[before][i] || hasFailed[before + 1][i];
    const drop = (values: (number | null)[]) => values.map((value, i) => isDropped(i) ? null : value);
    const paired = measures.map((measure) => ({ ...measure, values: measure.values.map(drop) }));
    return testPair({ systems, measures: paired }, [before, before + 1], resamplingOf).rows;
  });
  const corrected = gains.map(correctedOver(gains));

  const rows = systems.flatMap(({ run: { items } }, round) => {
    const mean_cost_usd = costValue(MEAN_COST, items)!.value;
    return measures.map((measure): RoundRow => {
      const values = measure.values[round];
      const { n: n_paired = null, diff: gain = null, ci_low = null, ci_high = null, p = null, p_holm = null } =
        corrected.find(({ b, metric }) => b === `${round}` && metric === measure.name) ?? {};
      const level = { n: resultsById(items, values).size, mean: measureValue(measure, items, values), mean_cost_usd };
      return { run: name, round, metric: measure.name, ...level, n_paired, gain, ci_low, ci_high, p, p_holm };
    });
  });
  const errors = hasFailed.flatMap((failed, round) => {
    const ids = run.items.filter((_, i) => failed[i]).map(candidateId);
    const leftOut = `${counted(ids.length, "candidate")} that could not be evaluated: ${listNames(ids, 5)}`;
    return ids.length > 0 ? `${name}: round ${round} and its gains leave out ${leftOut}.` : [];
  });
  const notes = [...mode ? [mode.note.replace(/\.$/, " in every round.")] : [], ...errors];
  return { rows, measures: measures.map(({ values: _, ...info }) => info), notes };
}

/** A round's means, or its gains. The last cell is the cost so far. */
export interface RoundLine {
  name: string;
  n: number;
  cells: (NumberCell & { interval?: string } | null)[];
}

export const COST_SO_FAR = "Cost so far ($)";
export const ROUNDS_LEGEND = "A gain is a round minus the round before, on the ids that have a value in both. " +
  `It has a * if p is under ${ALPHA}, Holm-corrected over that run's gains.`;

/** Formats each system's rounds: a line of means for each, followed by a line of gains for each but the first. */
export function roundLines(
  { rows, measures }: Omit<Rounds, "notes">,
  styleOf: (measure: MeasureInfo) => { scale: number; places: number },
): [run: string, lines: RoundLine[]][] {
  const costPlaces = usdDecimals(rows.map(({ mean_cost_usd }) => mean_cost_usd));
  const linesOf = (ofRound: RoundRow[]): RoundLine[] => {
    const [{ round, mean_cost_usd: cost }] = ofRound;
    const columns = measures.map((measure) => {
      const row = ofRound.find(({ metric }) => metric === measure.name);
      const { scale, places } = styleOf(measure);
      const amount = (value: number) => signed(value * scale, places).text;
      if (!row || row.mean === null) return { mean: null, gain: null };
      const mean = { value: row.mean, text: fixed(row.mean * scale, places) };
      if (row.gain === null) return { mean, gain: null };
      const test = { interval: range(intervalOf(row), amount), isSignificant: row.p_holm! < ALPHA };
      return { mean, gain: { value: row.gain, text: amount(row.gain), ...test } };
    });
    const costCell = cost === null ? null : { value: cost, text: fixed(cost, costPlaces) };
    const most = (field: "n" | "n_paired") => Math.max(...ofRound.map((row) => row[field] ?? 0));
    const means = { name: `Round ${round}`, n: most("n"), cells: [...columns.map(({ mean }) => mean), costCell] };
    const gains = { name: "Gain", n: most("n_paired"), cells: [...columns.map(({ gain }) => gain), null] };
    return round > 0 ? [means, gains] : [means];
  };
  return [...groupBy(rows, ({ run }) => run)]
    .map(([run, ofRun]) => [run, [...groupBy(ofRun, ({ round }) => round).values()].flatMap(linesOf)]);
}

/** Builds a table for each system, headed by its name, with a column for each measure. */
export function roundTables(rounds: Omit<Rounds, "notes">, decimals?: number, isForPaper = false): Table[] {
  return roundLines(rounds, (measure) => numberStyle(measure, decimals, isForPaper)).map(([run, lines]) => ({
    header: [run, "n", ...rounds.measures.map(measureTitle), COST_SO_FAR],
    rows: lines.flatMap(({ name, n, cells }) => {
      const intervals = cells.map((cell) => cell?.interval || null);
      return [[name, n, ...cells], ...intervals.some(Boolean) ? [["95% CI", null, ...intervals]] : []];
    }),
  }));
}
