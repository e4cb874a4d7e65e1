import { groupBy } from "../../base/group-by.ts";
import { nameSome } from "../../base/text.ts";
import { describeGaps } from "../../run/gaps.ts";
import { groupComparisons, type Leaderboard, notesOf } from "../compare/leaderboard.ts";
import { numberStyle, withBest } from "../compare/tables.ts";
import { clusterOf, groupName } from "../fields.ts";
import { fixed, range } from "../formats/numbers.ts";
import { freeIfLarge, type Kind, type Measure, type PaperScore } from "../kind.ts";
import { clusteredMean } from "../math/mean.ts";
import { indexClusters, shareOver } from "../math/proportion.ts";
import { hasCandidates, perId } from "../per-id.ts";
import { measureValue, statisticEstimate } from "../statistics.ts";
import type { Mark, Note, PaperColumn, PaperTable } from "./layout.ts";

/** The whole runs or one of their groups, with each system's scores. */
export interface Part<S extends Leaderboard = Leaderboard> {
  board: S;
  /** Absent for the whole runs. */
  group?: string | null;
  scores: PaperScore[][];
}

/** Scores the whole runs and then each group. Only a group's scores are kept, so that its values can be freed. */
export function scoredParts<S extends Leaderboard>(
  whole: S,
  scoresOf: (part: S, system: number) => PaperScore[],
): Part<S>[] {
  const scored = (part: S) => part.systems.map((_, s) => scoresOf(part, s));
  const parts: Part<S>[] = [{ board: whole, scores: scored(whole) }];
  for (const part of groupComparisons(whole)) {
    parts.push({ board: { ...part, measures: whole.measures }, group: part.group, scores: scored(part) });
  }
  return parts;
}

/** Scores one system on each measure, with the same values as the terminal's leaderboard and 95% intervals. */
export function meanScores(kind: Kind, { systems, measures }: Leaderboard, system: number): PaperScore[] {
  const { items } = systems[system].run;
  freeIfLarge(items.length, { full: false });
  const ids = perId(items);
  const clusters = indexClusters(ids.items.map(clusterOf));
  const isMissing = items.map((item) => kind.status(item) === "missing");
  const estimateInterval = (measure: MeasureInfo, values: (number | null)[]) => {
    if (measure.estimateOf) return measure.estimateOf(items);
    if (measure.statistic) return statisticEstimate(measure, items, values);
    return measure.isShare ? shareOver(clusters, ids.collapse(values)) : clusteredMean(ids.collapse(values), clusters);
  };
  return measures.flatMap(({ values: { [system]: values }, ...measure }) => {
    const value = measureValue(measure, items, values, ids);
    if (value === null) return [];
    const leftOut = values.reduce<number>((count, value, i) => count + Number(value === null && !isMissing[i]), 0);
    return { ...measure, estimate: { ...estimateInterval(measure, values)!, value }, leftOut };
  });
}

type MeasureInfo = Omit<Measure, "values">;

export function paperColumn({ name, title = name, paper, better, isShare }: MeasureInfo): PaperColumn {
  return { title: (paper?.title ?? title) + (isShare ? " (%)" : ""), group: paper?.group, better };
}

/** Returns the factor and decimal places for a paper: shares are in percent, and Design2Code's scores times 100. */
export function paperNumbers(measure: MeasureInfo, decimals?: number) {
  return measure.isShare ? { scale: 100, places: decimals ?? 1 } : numberStyle(measure, decimals, true);
}

/** Returns the marks for a number that rests on these systems' scores: predictions are missing, or results left out. */
export function scoreMarks({ board: { systems, counts }, scores }: Part, indices: number[], name: string): Mark[] {
  const isIncomplete = (s: number) =>
    scores[s].find((score) => score.name === name)?.leftOut || describeGaps(systems[s].run.gaps);
  const marks: Mark[] = indices.some((s) => counts[s].missing > 0) ? ["missing"] : [];
  return indices.some(isIncomplete) ? [...marks, "incomplete"] : marks;
}

export function blockTitle({ board: { groupBy }, group }: Part): string | undefined {
  return groupBy && (group === undefined ? "All" : `${groupBy}: ${groupName(group)}`);
}

interface ScoreOptions<S extends Leaderboard> {
  /** The systems' indices, from the top row down. */
  order: number[];
  decimals?: number;
  differs?(part: S, system: number, name: string): boolean;
}

/** Builds a block for each part, with a row per system and a column per score. A lone system gets a row per part. */
export function scoreTable<S extends Leaderboard>(parts: Part<S>[], options: ScoreOptions<S>): PaperTable {
  const { order, decimals, differs } = options;
  const { systems, groupBy: field } = parts[0].board;
  const byName = new Map(parts.flatMap(({ scores }) => scores.flat()).map((score) => [score.name, score]));
  const shown = [...groupBy(byName.values(), ({ paper }) => paper?.group).values()].flat();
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
export function scoreNotes([{ board, scores }]: Part[], missingNote?: string): Note[] {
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
  if (missing.length > 0) notes.push({ mark: "missing", text: `${treatment} (${nameSome(missing, 30)}).${modeName}` });

  const leftOut = listCounts((s) => Math.max(0, ...scores[s].map((score) => score.leftOut)));
  const unfinished = systems.filter(({ run }) => describeGaps(run.gaps)).map(({ name }) => name);
  const incomplete = [
    ...leftOut.length > 0 ? [`Leaves out results with an error or no value (up to ${nameSome(leftOut, 30)}).`] : [],
    ...unfinished.length > 0 ? [`The run is unfinished (${nameSome(unfinished, 30)}).`] : [],
  ];
  if (incomplete.length > 0) notes.push({ mark: "incomplete", text: incomplete.join(" ") });
  return [...notes, ...board.paperNotes ?? [], ...notesOf(board)];
}

export function scoreLegend({ blocks }: PaperTable, position: "Below" | "After"): string {
  const hasBest = blocks.some(({ rows }) => rows.some(({ cells }) => cells.some((cell) => cell?.best)));
  return `${position} each value is its 95% confidence interval.${hasBest ? " The best is in bold." : ""}`;
}
