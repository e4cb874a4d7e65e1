import { csvLine } from "../export.ts";
import type { CompareFormat, CompareTable } from "../formats/names.ts";
import { decimalsFor, fixed, measureTitle } from "../formats/numbers.ts";
import {
  type Figure,
  githubTable,
  latexTable,
  markdownText,
  plainRows,
  type Table,
  terminalTable,
  transposed,
} from "../formats/table.ts";
import { mean } from "../math/describe.ts";
import { ALPHA, type ComparisonOf, findingOf } from "./compare-runs.ts";
import { printable } from "../../base/text.ts";

export interface RenderOptions {
  /** Only this table. Default: both, but the leaderboard alone in CSV, which holds one. */
  table?: CompareTable;
  decimals?: number;
}

const KEY = `diff is b - a on shared ids, with its 95% interval. b is better or worse where p_holm is under ${ALPHA}.`;

/** A comparison in the given format. JSON is the list of differences, unless the leaderboard is asked for. */
export async function renderComparison(
  comparison: ComparisonOf,
  format: CompareFormat,
  { table: only, decimals }: RenderOptions = {},
): Promise<string | Uint8Array> {
  const scaled = format === "latex" || format === "markdown"
    ? comparison.measures.filter(({ paperScale }) => paperScale)
    : [];
  if (scaled.length > 0) comparison = forPaper(comparison);
  const board = leaderboard(comparison, decimals);
  if (format === "json") {
    return JSON.stringify(only === "leaderboard" ? leaderboardJson(board) : comparison.differences) + "\n";
  }
  const tables = Object.entries({
    leaderboard: format === "table" && board.header.length > 6 ? transposed(board) : board,
    differences: differenceTable(comparison, decimals),
  }).filter(([name]) => name === (only ?? name));
  if (format === "csv") return plainRows(tables[0][1]).map(csvLine).join("");
  if (format === "xlsx") {
    const { xlsx } = await import("../formats/xlsx.ts");
    const signed = comparison.signatures?.map((signature, i) => [comparison.entrants[i].name, signature]);
    return xlsx([
      ...tables.map(([name, table]) => ({ name, rows: plainRows(table) })),
      ...signed ? [{ name: "signatures", rows: [["run", "signature"], ...signed] }] : [],
    ]);
  }
  const render = { table: terminalTable, markdown: githubTable, latex: latexTable }[format];
  const notes = [
    ...comparison.modeNote ? [comparison.modeNote] : [],
    ...only === "leaderboard" ? [] : [KEY],
    ...scaled.length > 0
      ? [`Multiplied by ${scaled[0].paperScale}: ${scaled.map(({ name }) => name).join(", ")}.`]
      : [],
    ...signatureLines(comparison),
  ];
  const asNote = { table: String, markdown: markdownText, latex: (note: string) => `% ${note}` }[format];
  return [...tables.map(([, table]) => render(table)), ...notes.map((note) => asNote(note))].join("\n\n") + "\n";
}

/** One line if all are the same, and else one for each system. */
function signatureLines({ signatures = [], entrants }: ComparisonOf): string[] {
  if (new Set(signatures).size === 1) return [printable(`Signature: ${signatures[0]}`)];
  return signatures.map((signature, i) => printable(`Signature of ${entrants[i].name}: ${signature}`));
}

function forPaper(comparison: ComparisonOf): ComparisonOf {
  const { measures, differences } = comparison;
  const times = (scale = 1) => <T extends number | null>(value: T) => (value === null ? null : value * scale) as T;
  return {
    ...comparison,
    measures: measures.map((measure) => {
      const scale = times(measure.paperScale);
      return { ...measure, span: scale(measure.span), values: measure.values.map((own) => own.map(scale)) };
    }),
    differences: differences.map((row) => {
      const scale = times(measures.find(({ name }) => name === row.metric)!.paperScale);
      return { ...row, diff: scale(row.diff), ci_low: scale(row.ci_low), ci_high: scale(row.ci_high) };
    }),
  };
}

/** A row a system, with its means over its own results, ordered by mean rank. What they lack is counted at the end. */
export function leaderboard({ entrants, counts, measures }: ComparisonOf, decimals?: number): Table {
  const lacks = (["missing", "failed"] as const).filter((name) => counts.some((own) => own[name] > 0));
  const columns = measures.map((measure) => {
    const means = measure.values.map((own) => mean(own.filter((value) => value !== null)));
    const sign = measure.better === "lower" ? -1 : 1;
    const ahead = means.map((own) => means.filter((other) => Number.isNaN(own) || sign * other > sign * own).length);
    return { measure, means, ahead: measure.better ? ahead : ahead.map(() => 0) };
  });
  const rankSum = (i: number) =>
    columns.reduce((sum, { measure, ahead }) => sum + (measure.isSecondary ? 0 : ahead[i]), 0);
  const rows = [...entrants.keys()].sort((i, j) => rankSum(i) - rankSum(j)).map((i) => [
    entrants[i].name,
    counts[i].n,
    ...columns.map(({ measure, means, ahead }) => {
      const best = ahead[i] === 0 && ahead.some((count) => count > 0);
      return Number.isNaN(means[i]) ? null : { ...figure(means[i], decimals ?? decimalsFor(measure)), best };
    }),
    ...lacks.map((name) => counts[i][name]),
  ]);
  return { header: ["run", "n", ...measures.map(measureTitle), ...lacks], rows };
}

function leaderboardJson(board: Table): object[] {
  const [header, ...rows] = plainRows(board);
  return rows.map((row) => Object.fromEntries(row.map((cell, i) => [`${header[i]}`.replace(/ [↑↓]$/, ""), cell])));
}

/** A row for each pair and measure. */
function differenceTable({ differences, measures }: ComparisonOf, decimals?: number): Table {
  const rows = differences.map((row) => {
    const places = decimals ?? decimalsFor(measures.find(({ name }) => name === row.metric)!);
    const amounts = [row.diff, row.ci_low, row.ci_high].map((value) => value === null ? null : signed(value, places));
    return [row.a, row.b, row.metric, row.n, ...amounts, pValue(row.p), pValue(row.p_holm), findingOf(row, measures)];
  });
  return {
    header: ["a", "b", "metric", "n", "diff", "ci_low", "ci_high", "p", "p_holm", "b is"],
    rows,
    textColumns: 3,
  };
}

export function signed(value: number, decimals: number): Figure {
  const text = fixed(value, decimals);
  return { value, text: Number(text) > 0 ? `+${text}` : text };
}

export function pValue(value: number): Figure {
  return { value, text: value < 1e-4 ? "<0.0001" : fixed(value, 4) };
}

function figure(value: number, decimals: number): Figure {
  return { value, text: fixed(value, decimals) };
}
