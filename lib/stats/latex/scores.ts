import { groupBy } from "../../base/group-by.ts";
import { nameSome } from "../../base/text.ts";
import { describeGaps } from "../../run/gaps.ts";
import { groupComparisons, type Leaderboard, notesOf } from "../compare/leaderboard.ts";
import { withBest } from "../compare/tables.ts";
import { clusterOf, groupName } from "../fields.ts";
import { decimalsFor, fixed, range } from "../formats/numbers.ts";
import { freeIfLarge, type Kind, type Measure, type PaperScore } from "../kind.ts";
import { clusteredMean } from "../math/mean.ts";
import { indexClusters, shareOver } from "../math/proportion.ts";
import { hasCandidates, perId } from "../per-id.ts";
import { statisticEstimate } from "../statistics.ts";
import type { Mark, PaperCell, PaperColumn, PaperTable } from "./layout.ts";
import type { Note } from "./table.ts";

/** The whole runs or one of their groups, with each system's scores. */
export interface Part<S extends Leaderboard = Leaderboard> {
  standings: S;
  /** Absent for the whole runs. */
  group?: string | null;
  scores: PaperScore[][];
}

/** The whole runs and then each group. A group's values are let go once it has its scores. */
export function partsOf<S extends Leaderboard>(
  whole: S,
  scoresOf: (part: S, system: number) => PaperScore[],
): Part<S>[] {
  const scored = (part: S) => part.systems.map((_, s) => scoresOf(part, s));
  const parts: Part<S>[] = [{ standings: whole, scores: scored(whole) }];
  for (const part of groupComparisons(whole)) {
    parts.push({ standings: { ...part, measures: whole.measures }, group: part.group, scores: scored(part) });
  }
  return parts;
}

/** A system's mean of each measure, with Wilson's interval for a share and Student's for the rest. */
export function meanScores(kind: Kind, { systems, measures }: Leaderboard, system: number): PaperScore[] {
  const { items } = systems[system].run;
  freeIfLarge(items.length, { full: false });
  const ids = perId(items);
  const clusters = indexClusters(ids.items.map(clusterOf));
  const isMissing = items.map((item) => kind.status(item) === "missing");
  return measures.flatMap(({ values: all, ...measure }) => {
    const values = all[system];
    const estimate = measure.estimateOf
      ? measure.estimateOf(items)
      : measure.statistic
      ? statisticEstimate(measure, items, values)
      : measure.isShare
      ? shareOver(clusters, ids.collapse(values))
      : clusteredMean(ids.collapse(values), clusters);
    const leftOut = values.reduce<number>((count, value, i) => count + Number(value === null && !isMissing[i]), 0);
    return estimate ? { ...measure, estimate, leftOut } : [];
  });
}

type Described = Omit<Measure, "values">;

export function columnOf({ name, title = name, paper, better, isShare }: Described): PaperColumn {
  return { title: (paper?.title ?? title) + (isShare ? " (%)" : ""), group: paper?.group, better };
}

/** Shares are given in percent, and Design2Code's scores times 100. */
export function paperNumbers({ isShare, span, paperScale = 1 }: Described, decimals?: number) {
  const scale = isShare ? 100 : paperScale;
  return { scale, places: decimals ?? (isShare ? 1 : decimalsFor({ span: span * scale })) };
}

/** What a reader must know of a system's score. */
export function marksOf({ standings: { systems, counts }, scores }: Part, system: number, name: string): Mark[] {
  const leftOut = scores[system].find((score) => score.name === name)?.leftOut;
  return [
    ...counts[system].missing > 0 ? ["missing" as const] : [],
    ...leftOut || describeGaps(systems[system].run.gaps) ? ["incomplete" as const] : [],
  ];
}

export function blockTitle({ standings: { groupBy }, group }: Part): string | undefined {
  return groupBy && (group === undefined ? "All" : `${groupBy}: ${groupName(group)}`);
}

export interface ScoreOptions<S extends Leaderboard> {
  /** The systems, from the top. */
  order: number[];
  decimals?: number;
  differs?(part: S, system: number, name: string): boolean;
}

/** A row a system and a column a score, with a block for each part. A lone system has a row for each part. */
export function scoreTable<S extends Leaderboard>(parts: Part<S>[], options: ScoreOptions<S>): PaperTable {
  const { order, decimals, differs } = options;
  const { systems, groupBy: field } = parts[0].standings;
  const named = new Map(parts.flatMap(({ scores }) => scores.flat()).map((score) => [score.name, score]));
  const shown = [...groupBy(named.values(), ({ paper }) => paper?.group).values()].flat();
  const blocks = parts.map((part) => {
    const columns = shown.map((column) => {
      const { scale, places } = paperNumbers(column, decimals);
      const text = (value: number) => fixed(value * scale, places);
      const scores = part.scores.map((own) => own.find(({ name }) => name === column.name)?.estimate);
      const figures = withBest(
        scores.map((one) => one ? { value: one.value, text: text(one.value) } : null),
        column.better,
      );
      return figures.map((figure, s): PaperCell | null => {
        if (!figure) return null;
        const { value, ci } = scores[s]!;
        const isEven = ci && Math.abs(ci[0] + ci[1] - 2 * value) < 1e-9 * column.span && !column.isShare;
        const significant: Mark[] = differs?.(part.standings, s, column.name) ? ["significant"] : [];
        return {
          ...figure,
          interval: isEven ? `±${text(ci[1] - value)}` : range(ci, text),
          marks: [...significant, ...marksOf(part, s, column.name)],
        };
      });
    });
    const rows = order.map((s) => ({
      name: systems[s].name,
      n: part.standings.counts[s].n,
      cells: columns.map((cells) => cells[s]),
    }));
    return { title: blockTitle(part), rows };
  });
  const table = { corner: "Run", columns: shown.map(columnOf), blocks };
  if (systems.length > 1 || !field) return table;
  const [all, ...rows] = blocks.map(({ rows: [row] }, p) => ({
    ...row,
    name: p === 0 ? "All" : groupName(parts[p].group!),
  }));
  return { ...table, corner: field, blocks: [{ rows }, { rows: [all] }] };
}

/** What the marks and the scales of some tables mean, with the counts behind the marks. */
export function scoreNotes([{ standings, scores }]: Part[], missingNote: string | null): Note[] {
  const { systems, counts } = standings;
  const listed = (countOf: (system: number) => number) =>
    systems.flatMap(({ name, run }, s) =>
      countOf(s) > 0
        ? `${countOf(s)} of ${run.items.length}${hasCandidates(run.items) ? " candidates" : ""} for ${name}`
        : []
    );
  const missing = listed((s) => counts[s].missing);
  const leftOut = listed((s) => Math.max(0, ...scores[s].map((score) => score.leftOut)));
  const unfinished = systems.filter(({ run }) => describeGaps(run.gaps)).map(({ name }) => name);
  const incomplete = [
    ...leftOut.length > 0 ? [`Leaves out results with an error or no value (up to ${nameSome(leftOut, 30)}).`] : [],
    ...unfinished.length > 0 ? [`The run is unfinished (${nameSome(unfinished, 30)}).`] : [],
  ];
  const scaled = scores.flat().filter(({ paperScale }) => paperScale);
  const scaledNames = [...new Set(scaled.map((score) => score.paper?.group ?? score.name))];
  const lacks = `${(missingNote ?? "Missing predictions are left out.").slice(0, -1)} (${nameSome(missing, 30)}).`;
  return [
    ...scaled.length > 0 ? [`Multiplied by ${scaled[0].paperScale}: ${scaledNames.join(", ")}.`] : [],
    ...missing.length > 0 ? [{ mark: "missing" as const, text: lacks }] : [],
    ...incomplete.length > 0 ? [{ mark: "incomplete" as const, text: incomplete.join(" ") }] : [],
    ...standings.paperNotes ?? [],
    ...notesOf(standings),
  ];
}

/** Says what a table of scores shows. */
export function scoreKey({ blocks }: PaperTable): string {
  const hasBest = blocks.some(({ rows }) => rows.some(({ cells }) => cells.some((cell) => cell?.best)));
  return `Below each value is its 95% confidence interval.${hasBest ? " The best is in bold." : ""}`;
}
