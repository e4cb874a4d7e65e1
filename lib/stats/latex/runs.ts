import { groupBy } from "../../base/group-by.ts";
import { chooseMetrics } from "../choose-metrics.ts";
import { type ComparisonOf, findingOf } from "../compare/compare-runs.ts";
import { ALPHA } from "../compare/differences.ts";
import { labelledSignatures, leaderboardOf, type LeaderboardOptions } from "../compare/leaderboard.ts";
import {
  baselineName,
  differsFromBaseline,
  layoutOf,
  NO_CLEAR_DIFFERENCE,
  pValue,
  sharedMeanNotes,
  signed,
} from "../compare/tables.ts";
import type { CompareTable } from "../formats/names.ts";
import { intervalOf, range } from "../formats/numbers.ts";
import { markdownTable, markdownText } from "../formats/table.ts";
import { type Kind, kindOf, type LoadedRun } from "../kind.ts";
import type { Mark, Note, PaperCell, PaperColumn, PaperRow, PaperTable } from "./layout.ts";
import { columnTitle } from "./layout.ts";
import type { Part } from "./scores.ts";
import {
  blockTitle,
  meanScores,
  paperColumn,
  paperNumbers,
  scoredParts,
  scoreLegend,
  scoreMarks,
  scoreNotes,
  scoreTable,
} from "./scores.ts";
import { type LatexOptions, latexTables } from "./table.ts";

/** Formats one run for a paper. It has a row for each model or, with one model and `groupBy`, for each group. */
export function runPaperTable(
  kinds: readonly Kind[],
  run: LoadedRun,
  format: "latex" | "markdown",
  options: LatexOptions & LeaderboardOptions = {},
): string {
  const kind = kindOf(kinds, run);
  const { paperScores } = kind;
  const whole = leaderboardOf(kinds, [run], paperScores ? { ...options, metrics: undefined } : options);
  const parts = scoredParts(
    whole,
    (part, s) => paperScores?.(part.systems[s].run, run, options) ?? meanScores(kind, part, s),
  );
  if (paperScores && options.metrics !== undefined) {
    const offered = new Map(parts[0].scores.flat().map((score) => [score.name, score]));
    const names = chooseMetrics([...offered.values()], options.metrics).map(({ name }) => name);
    for (const part of parts) {
      part.scores = part.scores.map((scores) => names.flatMap((name) => scores.filter((score) => score.name === name)));
    }
  }
  const table = scoreTable(parts, { ...options, order: [...whole.systems.keys()] });
  const missingNote = paperScores ? "Missing predictions are left out, unless the heading says otherwise." : undefined;
  const notes = [scoreLegend(table, format === "latex" ? "Below" : "After"), ...scoreNotes(parts, missingNote)];
  const signatures = labelledSignatures(whole);
  if (format === "latex") return latexTables([table], { ...options, notes, signatures });
  return paperMarkdown(table, [...notes, ...signatures.map((parts) => parts.join(": "))]);
}

const MARKDOWN_MARKS: Record<Mark, string> = { significant: "*", missing: "†", incomplete: "‡" };

/** Markdown has no spanning cells, so a column's group and a block's title are repeated in each heading and row. */
function paperMarkdown({ corner, columns, blocks }: PaperTable, notes: Note[]): string {
  const markdownCell = (cell: PaperCell | null) => {
    if (!cell) return "";
    const suffix = `${cell.marks?.map((mark) => MARKDOWN_MARKS[mark]).join("") ?? ""} ${cell.interval ?? ""}`.trimEnd();
    return cell.best ? { bold: cell.text, suffix } : cell.text + suffix;
  };
  const rows = blocks.flatMap(({ title, rows }) =>
    rows.map(({ name, n, cells }) => [title ? `${title}; ${name}` : name, `${n}`, ...cells.map(markdownCell)])
  );
  const lines = notes.map((note) => typeof note === "string" ? note : `${MARKDOWN_MARKS[note.mark]} ${note.text}`);
  const table = markdownTable([[corner, "n", ...columns.map(fullTitle)], ...rows]);
  return [table, ...lines.map(markdownText)].join("\n\n") + "\n";
}

function fullTitle(column: PaperColumn): string {
  return (column.group ? `${column.group}: ` : "") + columnTitle(column);
}

/** Formats a comparison as LaTeX. In the leaderboard, `*` marks a significant difference from the first run. */
export function comparisonLatex(
  kind: Kind,
  comparison: ComparisonOf,
  { table: only, decimals, maxColumns }: LatexOptions & { table?: CompareTable },
): string {
  const { groups, measures, differences } = comparison;
  const parts = scoredParts(comparison, (part, s) => meanScores(kind, part, s));
  const tables: PaperTable[] = [];
  const notes: Note[] = [];
  if (only !== "differences") {
    tables.push(scoreTable(parts, { order: layoutOf(comparison).order, decimals, differs: differsFromBaseline }));
    notes.push(scoreLegend(tables[0], "Below"));
  }
  if (only !== "leaderboard") {
    tables.push(paperDifferences(parts, decimals));
    const how = measures.some(({ statistic }) => statistic) ? "taken" : "means";
    notes.push(`Differences are ${how} over the ids that both runs have, with paired bootstrap intervals.`);
    notes.push(...sharedMeanNotes(comparison, (measure) => paperNumbers(measure, decimals)));
  }
  const baseline = baselineName(comparison);
  const from =
    { leaderboard: baseline, differences: "zero", both: `${baseline} (a difference, from zero)` }[only ?? "both"];
  const family = groups ? "the whole runs, and separately over all the groups" : `${differences.length} tests`;
  const correction = groups || differences.length > 1 ? `, Holm-corrected over ${family}` : "";
  const text = `Differs from ${from} at p < ${ALPHA} (paired permutation test${correction}).`;
  notes.push({ mark: "significant", text }, ...scoreNotes(parts));
  return latexTables(tables, { notes, maxColumns, signatures: labelledSignatures(comparison) });
}

/** Builds a block for each pair with a row for each measure or, if there is one measure, a row for each pair. */
function paperDifferences(parts: Part<ComparisonOf>[], decimals?: number): PaperTable {
  const { systems, measures } = parts[0].board;
  const blocks = parts.flatMap((part) => {
    const rows = part.board.differences.map((row): PaperRow & { pair: string } => {
      const measure = measures.find(({ name }) => name === row.metric)!;
      const { scale, places } = paperNumbers(measure, decimals);
      const amount = (value: number) => signed(value * scale, places).text;
      const finding = findingOf(row, measures);
      const sides = [row.a, row.b].map((side) => systems.findIndex(({ name }) => name === side));
      const marks: Mark[] = [...finding ? ["significant" as const] : [], ...scoreMarks(part, sides, row.metric)];
      const interval = range(intervalOf(row), amount);
      const cells = [
        { text: amount(row.diff), marks },
        interval ? { text: interval } : null,
        pValue(row.p),
        pValue(row.p_holm),
        { text: finding ? finding[0].toUpperCase() + finding.slice(1) : NO_CLEAR_DIFFERENCE },
      ];
      return { pair: `${row.b} − ${row.a}`, name: fullTitle(paperColumn(measure)), n: row.n, cells };
    });
    if (measures.length === 1) {
      return { title: blockTitle(part), rows: rows.map((row) => ({ ...row, name: row.pair })) };
    }
    return [...groupBy(rows, ({ pair }) => pair)]
      .map(([pair, rows]) => ({ title: [blockTitle(part), pair].filter(Boolean).join("; "), rows }));
  });
  const group = measures.length === 1 ? `Difference in ${columnTitle(paperColumn(measures[0]))}` : "Difference";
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
