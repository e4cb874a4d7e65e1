import { groupBy } from "../../base/group-by.ts";
import { chooseMetrics } from "../choose-metrics.ts";
import { ALPHA, type ComparisonOf, findingOf } from "../compare/compare-runs.ts";
import { leaderboardOf, type LeaderboardOptions, signaturesOf } from "../compare/leaderboard.ts";
import { layoutOf, pValue, sharedMeanNotes, signed } from "../compare/tables.ts";
import type { CompareTable } from "../formats/names.ts";
import { intervalOf, range } from "../formats/numbers.ts";
import type { Kind, LoadedRun } from "../kind.ts";
import { type Mark, type PaperRow, type PaperTable, titleOf } from "./layout.ts";
import {
  blockTitle,
  columnOf,
  marksOf,
  meanScores,
  paperNumbers,
  type Part,
  partsOf,
  scoreKey,
  scoreNotes,
  scoreTable,
} from "./scores.ts";
import { type LatexOptions, latexTables, type Note } from "./table.ts";

/** One run for a paper: a row for each of its models, or for each group if it has one model and was loaded with `groupBy`. */
export function runLatex(kind: Kind, run: LoadedRun, options: LatexOptions & LeaderboardOptions = {}): string {
  const { paperScores } = kind;
  const whole = leaderboardOf([kind], [run], paperScores ? { ...options, metrics: undefined } : options);
  let parts = partsOf(
    whole,
    (part, s) => paperScores?.(part.systems[s].run, run, options) ?? meanScores(kind, part, s),
  );
  if (paperScores && options.metrics !== undefined) {
    const offered = new Map(parts[0].scores.flat().map((score) => [score.name, score]));
    const names = chooseMetrics([...offered.values()], options.metrics).map(({ name }) => name);
    parts = parts.map((part) => ({
      ...part,
      scores: part.scores.map((own) => names.flatMap((name) => own.filter((score) => score.name === name))),
    }));
  }
  const table = scoreTable(parts, { ...options, order: [...whole.systems.keys()] });
  const notes = [
    scoreKey(table),
    ...scoreNotes(
      parts,
      paperScores ? "Missing predictions are left out, unless the heading says otherwise." : whole.modeNote,
    ),
  ];
  return latexTables([table], { ...options, notes, signatures: signaturesOf(whole) });
}

/** A comparison for a paper. In the leaderboard, a star marks a difference from the first run. */
export function comparisonLatex(
  kind: Kind,
  comparison: ComparisonOf,
  { table: only, decimals, maxColumns }: LatexOptions & { table?: CompareTable },
): string {
  const { systems, groups, modeNote, isByModel } = comparison;
  const parts = partsOf(comparison, (part, s) => meanScores(kind, part, s));
  const differs = ({ differences }: ComparisonOf, s: number, name: string) =>
    differences.some(({ a, b, metric, p_holm }) =>
      (isByModel || a === systems[0].name) && b === systems[s].name && metric === name && p_holm < ALPHA
    );
  const board = only !== "differences" && scoreTable(parts, { order: layoutOf(comparison).order, decimals, differs });
  const tests = only !== "leaderboard" && differenceTable(parts, decimals);
  const baseline = isByModel ? `its baseline in ${systems[0].run.name}` : systems[0].name;
  const from = !board ? "zero" : tests ? `${baseline} (a difference, from zero)` : baseline;
  const family = groups
    ? "the whole runs, and separately over all the groups"
    : `${comparison.differences.length} tests`;
  const how = comparison.measures.some(({ statistic }) => statistic) ? "taken" : "means";
  const notes: Note[] = [
    ...board ? [scoreKey(board)] : [],
    ...tests ? [`Differences are ${how} over the ids that both runs have, with paired bootstrap intervals.`] : [],
    ...tests ? sharedMeanNotes(comparison, (measure) => paperNumbers(measure, decimals)) : [],
    {
      mark: "significant",
      text: `Differs from ${from} at p < ${ALPHA} (paired permutation test${
        groups || comparison.differences.length > 1 ? `, Holm-corrected over ${family}` : ""
      }).`,
    },
    ...scoreNotes(parts, modeNote),
  ];
  const tables = [board, tests].filter((table) => table !== false);
  return latexTables(tables, { notes, maxColumns, signatures: signaturesOf(comparison) });
}

/** A block for each pair and a row for each measure; with one measure, a row for each pair. */
function differenceTable(parts: Part<ComparisonOf>[], decimals?: number): PaperTable {
  const { systems, measures } = parts[0].standings;
  const blocks = parts.flatMap((part) => {
    const rows = part.standings.differences.map((row): PaperRow & { pair: string } => {
      const measure = measures.find(({ name }) => name === row.metric)!;
      const { scale, places } = paperNumbers(measure, decimals);
      const amount = (value: number) => signed(value * scale, places).text;
      const finding = findingOf(row, measures);
      const own = [row.a, row.b].flatMap((side) =>
        marksOf(part, systems.findIndex(({ name }) => name === side), row.metric)
      );
      const marks = (["significant", "missing", "incomplete"] as Mark[])
        .filter((mark) => mark === "significant" ? finding : own.includes(mark));
      const interval = range(intervalOf(row), amount);
      const cells = [
        { text: amount(row.diff), marks },
        interval ? { text: interval } : null,
        pValue(row.p),
        pValue(row.p_holm),
      ];
      const column = columnOf(measure);
      const name = (column.group ? `${column.group}: ` : "") + titleOf(column);
      return { pair: `${row.b} − ${row.a}`, name, n: row.n, cells: [...cells, { text: finding ?? "" }] };
    });
    if (measures.length === 1) {
      return { title: blockTitle(part), rows: rows.map((row) => ({ ...row, name: row.pair })) };
    }
    return [...groupBy(rows, ({ pair }) => pair)]
      .map(([pair, rows]) => ({ title: [blockTitle(part), pair].filter(Boolean).join("; "), rows }));
  });
  const group = measures.length === 1 ? `Difference in ${titleOf(columnOf(measures[0]))}` : "Difference";
  return {
    corner: measures.length === 1 ? "Runs" : "Metric",
    columns: [
      ...["Mean", "95% CI"].map((title) => ({ title, group })),
      ...["Raw", "Holm"].map((title) => ({ title, group: "p-value" })),
      { title: "Finding" },
    ],
    isWhole: true,
    blocks: blocks.filter(({ rows }) => rows.length > 0),
  };
}
