// Builds the tables for a paper from runs and comparisons.
import { groupBy } from "../../base/group-by.ts";
import { listNames } from "../../base/text.ts";
import { describeGaps } from "../../run/gaps.ts";
import { chooseMetrics } from "../choose-metrics.ts";
import { type ComparisonOf, describeFinding } from "../compare/compare-runs.ts";
import { ALPHA } from "../compare/differences.ts";
import type { Leaderboard, LeaderboardOptions } from "../compare/leaderboard.ts";
import { buildLeaderboard, groupComparisons, labelledSignatures, leaderboardNotes } from "../compare/leaderboard.ts";
import { COST_SO_FAR, type MeasureInfo, roundLines, type Rounds, ROUNDS_LEGEND, roundsOf } from "../compare/rounds.ts";
import {
  baselineName,
  differsFromBaseline,
  leaderboardLayout,
  NO_CLEAR_DIFFERENCE,
  pValue,
  sharedMeanNotes,
  withBest,
} from "../compare/tables.ts";
import { groupName } from "../fields.ts";
import type { CompareTable } from "../formats/names.ts";
import { fixed, intervalOf, numberStyle, range, signed } from "../formats/numbers.ts";
import { markdownTable, markdownText } from "../formats/table.ts";
import { type Kind, kindOf, type LoadedRun, type PaperScore } from "../kind.ts";
import { hasCandidates } from "../per-id.ts";
import type { Mark, Note, PaperCell, PaperColumn, PaperRow, PaperTable } from "./layout.ts";
import { columnTitle } from "./layout.ts";
import { meanScores } from "./scores.ts";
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
  const whole = buildLeaderboard(kinds, [run], paperScores ? { ...options, metrics: undefined } : options);
  const scoreSystem = (part: Leaderboard, s: number) =>
    paperScores?.(part.systems[s].run, run, options) ?? scoresAndCosts(kind, part, s);
  const parts = scoredParts(whole, scoreSystem);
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
  const rounds = roundsOf(kind, whole.systems, options, whole.measures);
  const tables = rounds ? [table, paperRounds(rounds, options.decimals)] : [table];
  if (rounds) notes.push(ROUNDS_LEGEND, ...rounds.notes);
  if (format === "latex") return latexTables(tables, { ...options, notes, signatures });
  return paperMarkdown(tables, [...notes, ...signatures.map((parts) => parts.join(": "))]);
}

const MARKDOWN_MARKS: Record<Mark, string> = { significant: "*", missing: "†", incomplete: "‡" };

/** Markdown has no spanning cells, so a column's group and a block's title are repeated in each heading and row. */
function paperMarkdown(tables: PaperTable[], notes: Note[]): string {
  const markdownCell = (cell: PaperCell | null) => {
    if (!cell) return "";
    const suffix = `${cell.marks?.map((mark) => MARKDOWN_MARKS[mark]).join("") ?? ""} ${cell.interval ?? ""}`.trimEnd();
    return cell.best ? { bold: cell.text, suffix } : cell.text + suffix;
  };
  const texts = tables.map(({ corner, columns, blocks }) => {
    const rows = blocks.flatMap(({ title, rows }) =>
      rows.map(({ name, n, cells }) => [title ? `${title}; ${name}` : name, `${n}`, ...cells.map(markdownCell)])
    );
    return markdownTable([[corner, "n", ...columns.map(fullTitle)], ...rows]);
  });
  const lines = notes.map((note) => typeof note === "string" ? note : `${MARKDOWN_MARKS[note.mark]} ${note.text}`);
  return [...texts, ...lines.map(markdownText)].join("\n\n") + "\n";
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
  const { groups, measures, differences, rounds } = comparison;
  const shows = (table: CompareTable) => table === (only ?? table);
  const parts = scoredParts(comparison, (part, s) => scoresAndCosts(kind, part, s));
  const tables: PaperTable[] = [];
  const notes: Note[] = [];
  if (shows("leaderboard")) {
    tables.push(
      scoreTable(parts, { order: leaderboardLayout(comparison).order, decimals, differs: differsFromBaseline }),
    );
    notes.push(scoreLegend(tables[0], "Below"));
  }
  if (shows("differences")) {
    tables.push(paperDifferences(parts, decimals));
    const how = measures.some(({ statistic }) => statistic) ? "taken" : "means";
    notes.push(`Differences are ${how} over the ids that both runs have, with paired bootstrap intervals.`);
    notes.push(...sharedMeanNotes(comparison, (measure) => paperNumbers(measure, decimals)));
  }
  const baseline = baselineName(comparison);
  const from = only === "differences" ? "zero" : baseline + (only ? "" : " (a difference, from zero)");
  const family = groups ? "the whole runs, and separately over all the groups" : `${differences.length} tests`;
  const correction = groups || differences.length > 1 ? `, Holm-corrected over ${family}` : "";
  const text = `Differs from ${from} at p < ${ALPHA} (paired permutation test${correction}).`;
  if (only !== "rounds") notes.push({ mark: "significant", text }, ...scoreNotes(parts));
  if (rounds && shows("rounds")) {
    tables.push(paperRounds(rounds, decimals));
    notes.push(ROUNDS_LEGEND, ...rounds.notes);
    if (only) notes.push(...scoreNotes(parts));
  }
  return latexTables(tables, { notes, maxColumns, signatures: labelledSignatures(comparison) });
}

/** Scores a system on each measure, and then on each cost column. Those are not tested, so they get no interval. */
function scoresAndCosts(kind: Kind, board: Leaderboard, system: number): PaperScore[] {
  const costs = meanScores(kind, { ...board, measures: board.costs }, system);
  return [
    ...meanScores(kind, board, system),
    ...costs.map((cost) => ({ ...cost, estimate: { ...cost.estimate, ci: null } })),
  ];
}

/** Builds a block for each system, with a row for each round and each gain. */
function paperRounds(rounds: Rounds, decimals?: number): PaperTable {
  const blocks = roundLines(rounds, (measure) => paperNumbers(measure, decimals)).map(([title, lines]) => ({
    title,
    rows: lines.map(({ cells, ...line }): PaperRow => ({
      ...line,
      cells: cells.map((cell) => cell && { ...cell, marks: cell.isSignificant ? ["significant"] : [] }),
    })),
  }));
  return { corner: "Round", columns: [...rounds.measures.map(paperColumn), { title: COST_SO_FAR }], blocks };
}

/** Builds a block for each pair with a row for each measure or, if there is one measure, a row for each pair. */
function paperDifferences(parts: Part<ComparisonOf>[], decimals?: number): PaperTable {
  const { systems, measures } = parts[0].board;
  const blocks = parts.flatMap((part) => {
    const rows = part.board.differences.map((row): PaperRow & { pair: string } => {
      const measure = measures.find(({ name }) => name === row.metric)!;
      const { scale, places } = paperNumbers(measure, decimals);
      const amount = (value: number) => signed(value * scale, places).text;
      const finding = describeFinding(row, measures);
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

/** The whole runs or one of their groups, with each system's scores. */
interface Part<S extends Leaderboard = Leaderboard> {
  board: S;
  /** Absent for the whole runs. */
  group?: string | null;
  scores: PaperScore[][];
}

/** Scores the whole runs and then each group. Only a group's scores are kept, so that its values can be freed. */
function scoredParts<S extends Leaderboard>(
  whole: S,
  scoresOf: (part: S, system: number) => PaperScore[],
): Part<S>[] {
  const scored = (part: S) => part.systems.map((_, s) => scoresOf(part, s));
  const parts: Part<S>[] = [{ board: whole, scores: scored(whole) }];
  for (const part of groupComparisons(whole)) {
    parts.push({
      board: { ...part, measures: whole.measures, costs: whole.costs },
      group: part.group,
      scores: scored(part),
    });
  }
  return parts;
}

function paperColumn({ name, title = name, paper, better, isShare }: MeasureInfo): PaperColumn {
  return { title: (paper?.title ?? title) + (isShare ? " (%)" : ""), group: paper?.group, better };
}

/** Returns the factor and decimal places for a paper: shares are in percent, and Design2Code's scores times 100. */
export function paperNumbers(measure: MeasureInfo, decimals?: number) {
  return measure.isShare ? { scale: 100, places: decimals ?? 1 } : numberStyle(measure, decimals, true);
}

/** Returns the marks for a number that rests on these systems' scores: predictions are missing, or results left out. */
function scoreMarks({ board: { systems, counts, costs }, scores }: Part, indices: number[], name: string): Mark[] {
  const isIncomplete = (s: number) =>
    scores[s].find((score) => score.name === name)?.leftOut || describeGaps(systems[s].run.gaps);
  const isCost = costs.some((cost) => cost.name === name);
  const marks: Mark[] = !isCost && indices.some((s) => counts[s].missing > 0) ? ["missing"] : [];
  return indices.some(isIncomplete) ? [...marks, "incomplete"] : marks;
}

function blockTitle({ board: { groupBy }, group }: Part): string | undefined {
  return groupBy && (group === undefined ? "All" : `${groupBy}: ${groupName(group)}`);
}

interface ScoreOptions<S extends Leaderboard> {
  /** The systems' indices, from the top row down. */
  order: number[];
  decimals?: number;
  differs?(part: S, system: number, name: string): boolean;
}

/** Builds a block for each part, with a row per system and a column per score. A lone system gets a row per part. */
function scoreTable<S extends Leaderboard>(parts: Part<S>[], options: ScoreOptions<S>): PaperTable {
  const { order, decimals, differs } = options;
  const { systems, groupBy: field } = parts[0].board;
  const byName = new Map(parts.flatMap(({ scores }) => scores.flat()).map((score) => [score.name, score]));
  // The cost columns come last and in their order, even if the first system lacks some.
  const costIndex = ({ name }: PaperScore) => parts[0].board.costs.findIndex((cost) => cost.name === name);
  const sorted = [...byName.values()].sort((a, b) => costIndex(a) - costIndex(b));
  const shown = [...groupBy(sorted, ({ paper }) => paper?.group).values()].flat();
  const blocks = parts.map((part) => {
    const columns = shown.map((column) => {
      const { scale, places } = paperNumbers(column, decimals);
      const text = (value: number) => fixed(value * scale, places);
      const cells = part.scores.map((scores, s) => {
        const estimate = scores.find(({ name }) => name === column.name)?.estimate;
        if (!estimate) return null;
        const { value, ci } = estimate;
        const isSymmetric = ci && Math.abs(ci[0] + ci[1] - 2 * value) < 1e-9 * column.span && !column.isShare;
        const marks = scoreMarks(part, [s], column.name);
        if (differs?.(part.board, s, column.name)) marks.unshift("significant");
        return { value, text: text(value), interval: isSymmetric ? `±${text(ci[1] - value)}` : range(ci, text), marks };
      });
      return withBest(cells, column.better);
    });
    const rows = order.map((s) => ({
      name: systems[s].name,
      n: part.board.counts[s].n,
      cells: columns.map((cells) => cells[s]),
    }));
    return { title: blockTitle(part), rows };
  });
  const table = { corner: "Run", columns: shown.map(paperColumn), blocks };
  if (systems.length > 1 || !field) return table;
  const [all, ...rows] = blocks.map(({ rows }, p) => ({
    ...rows[0],
    name: p > 0 ? groupName(parts[p].group!) : "All",
  }));
  return { ...table, corner: field, blocks: [{ rows }, { rows: [all] }] };
}

/** Explains a table's marks and scales, with the counts behind the marks. `missingNote` replaces the mode's note. */
function scoreNotes([{ board, scores }]: Part[], missingNote?: string): Note[] {
  const { systems, counts, mode, modeNote } = board;
  const listCounts = (countOf: (system: number) => number) =>
    systems.flatMap(({ name, run }, s) => {
      const unit = hasCandidates(run.items) ? " candidates" : "";
      return countOf(s) > 0 ? `${countOf(s)} of ${run.items.length}${unit} for ${name}` : [];
    });
  const notes: Note[] = [];
  const scaled = scores.flat().filter(({ paperScale }) => paperScale);
  const scaledNames = [...new Set(scaled.map((score) => score.paper?.group ?? score.name))];
  if (scaled.length > 0) notes.push(`Multiplied by ${scaled[0].paperScale}: ${scaledNames.join(", ")}.`);

  const missing = listCounts((s) => counts[s].missing);
  const treatment = (missingNote ?? modeNote ?? "Missing predictions are left out.").slice(0, -1);
  const modeName = mode && !missingNote ? ` Mode: ${mode}.` : "";
  if (missing.length > 0) notes.push({ mark: "missing", text: `${treatment} (${listNames(missing, 30)}).${modeName}` });

  const leftOut = listCounts((s) => Math.max(0, ...scores[s].map((score) => score.leftOut)));
  const unfinished = systems.filter(({ run }) => describeGaps(run.gaps)).map(({ name }) => name);
  const incomplete = [
    ...leftOut.length > 0 ? [`Leaves out results with an error or no value (up to ${listNames(leftOut, 30)}).`] : [],
    ...unfinished.length > 0 ? [`The run is unfinished (${listNames(unfinished, 30)}).`] : [],
  ];
  if (incomplete.length > 0) notes.push({ mark: "incomplete", text: incomplete.join(" ") });
  return [...notes, ...board.paperNotes ?? [], ...leaderboardNotes(board)];
}

function scoreLegend({ blocks }: PaperTable, position: "Below" | "After"): string {
  const hasBest = blocks.some(({ rows }) => rows.some(({ cells }) => cells.some((cell) => cell?.best)));
  return `${position} each value is its 95% confidence interval.${hasBest ? " The best is in bold." : ""}`;
}
