import { printable } from "../../base/text.ts";
import { csvLine } from "../export.ts";
import { ALL_GROUPS, groupName } from "../fields.ts";
import type { CompareFormat, CompareTable } from "../formats/names.ts";
import { decimalsFor } from "../formats/numbers.ts";
import {
  githubTable,
  isBest,
  markdownText,
  plainRows,
  type Table,
  terminalTable,
  transposed,
} from "../formats/table.ts";
import type { Kind } from "../kind.ts";
import { comparisonLatex } from "../latex/runs.ts";
import type { LatexOptions } from "../latex/table.ts";
import { ALPHA, type ComparisonOf, type Difference } from "./compare-runs.ts";
import { notesOf, signaturesOf } from "./leaderboard.ts";
import { differenceSheet, differenceTable, layoutOf, leaderboard, sharedMeanNotes, withGroups } from "./tables.ts";

export { leaderboard, pValue, signed } from "./tables.ts";

export interface RenderOptions extends LatexOptions {
  /** Only this table. Default: both, but the leaderboard alone in CSV, which holds one. */
  table?: CompareTable;
}

/** Beyond so many columns, a terminal's leaderboard has a row a metric. */
const MAX_TERMINAL_COLUMNS = 6;

/** A comparison in the given format. JSON is the list of differences, unless the leaderboard is asked for. */
export async function formatComparison(
  kind: Kind,
  comparison: ComparisonOf,
  format: CompareFormat,
  options: RenderOptions = {},
): Promise<string | Uint8Array> {
  const { table: only } = options;
  if (format === "latex") return comparisonLatex(kind, comparison, options);
  if (format === "table" || format === "markdown") return forPeople(comparison, format, options);
  const sheets = {
    leaderboard() {
      const layout = layoutOf(comparison);
      return plainRows(withGroups(comparison, (group) => leaderboard(comparison, undefined, layout, group)));
    },
    differences: () => plainRows(withGroups(comparison, (group) => differenceSheet({ ...comparison, ...group }))),
  };
  if (format === "csv") return sheets[only ?? "leaderboard"]().map(csvLine).join("");
  if (format === "json") {
    if (only !== "leaderboard") return JSON.stringify(differencesJson(comparison)) + "\n";
    const [header, ...rows] = sheets.leaderboard();
    const keys = header.map((field) => `${field}`.replace(/ [↑↓]$/, ""));
    const objects = rows.map((row) => Object.fromEntries(row.map((cell, i) => [keys[i], cell])));
    const withCount = (row: typeof objects[number]) =>
      (row.group ?? ALL_GROUPS) === ALL_GROUPS
        ? { ...row, profiles_differ: differIn(comparison, row.run), unsupported: unsupportedIn(comparison, row.run) }
        : row;
    return JSON.stringify(objects.map(withCount)) + "\n";
  }
  const { xlsx } = await import("../formats/xlsx.ts");
  const signed = comparison.signatures?.map((signature, i) => [comparison.systems[i].name, signature]);
  const notes = comparisonNotes(comparison).map((note) => [note]);
  return xlsx([
    ...Object.entries(sheets).flatMap(([name, rows]) => name === (only ?? name) ? { name, rows: rows() } : []),
    ...signed ? [{ name: "signatures", rows: [["run", "signature"], ...signed] }] : [],
    ...notes.length > 0 ? [{ name: "notes", rows: [["note"], ...notes] }] : [],
  ]);
}

/** The notes under a comparison's tables, for the formats that have no place for them. */
export function comparisonNotes(comparison: ComparisonOf): string[] {
  return [...sharedMeanNotes(comparison), ...notesOf(comparison)];
}

/** On how many of a whole run's samples the profiles differ; undefined if that is not known. */
function differIn({ systems, profiles }: ComparisonOf, run: unknown): number | undefined {
  return profiles?.[systems.findIndex(({ name }) => name === run)].differ ?? undefined;
}

/** How many of a whole run's items need what uieval lacks; undefined if none does. */
function unsupportedIn({ systems, lacks }: ComparisonOf, run: unknown): number | undefined {
  return lacks?.[systems.findIndex(({ name }) => name === run)].unsupported || undefined;
}

function differencesJson(comparison: ComparisonOf): object[] {
  const { groups } = comparison;
  const differences = comparison.differences.map((row) => ({
    ...row,
    profiles_differ_a: differIn(comparison, row.a),
    profiles_differ_b: differIn(comparison, row.b),
    unsupported_a: unsupportedIn(comparison, row.a),
    unsupported_b: unsupportedIn(comparison, row.b),
  }));
  if (!groups) return differences;
  return [{ group: ALL_GROUPS, differences }, ...groups]
    .flatMap(({ group, differences }) => differences.map((row) => ({ group: groupName(group), ...row })));
}

function forPeople(
  comparison: ComparisonOf,
  format: "table" | "markdown",
  { table: only, decimals }: RenderOptions,
): string {
  const scaled = format === "table" ? [] : comparison.measures.filter(({ paperScale }) => paperScale);
  if (scaled.length > 0) comparison = forPaper(comparison);
  const measures = comparison.measures.filter(({ values }) => values.some((own) => own.some((one) => one !== null)));
  const [shown, layout] = [{ ...comparison, measures }, layoutOf(comparison)];
  const upright = (board: Table) =>
    format === "table" && board.header.length > MAX_TERMINAL_COLUMNS ? transposed(board, "Metric") : board;
  const board = only !== "differences" &&
    withGroups(shown, (group) => upright(leaderboard(shown, decimals, layout, group)));
  const tests = only !== "leaderboard" &&
    withGroups(shown, (group) => differenceTable({ ...shown, ...group }, decimals));
  const difference = measures.some(({ statistic }) => statistic) ? "difference" : "mean difference";
  const notes = [
    board && format === "table" && board.rows.some((row) => row.some(isBest)) && "* marks the best mean.",
    comparison.modeNote,
    tests && `B - A is the ${difference} on shared ids. B is better or worse where p (Holm) is under ${ALPHA}.`,
    ...tests ? sharedMeanNotes(comparison, (one) => ({ scale: 1, places: decimals ?? decimalsFor(one) })) : [],
    tests && comparison.groups && "The groups' p-values are corrected together, apart from those of the whole runs.",
    scaled.length > 0 && `Multiplied by ${scaled[0].paperScale}: ${scaled.map(({ name }) => name).join(", ")}.`,
    ...notesOf(comparison),
    ...signaturesOf(comparison).map((parts) => parts.join(": ")),
  ].filter((note) => typeof note === "string");
  const [render, escape, gap] = format === "table"
    ? [terminalTable, printable, "\n"]
    : [githubTable, markdownText, "\n\n"];
  const tables = [board, tests].filter((table) => table !== false).map(render);
  return [...tables, notes.map(escape).join(gap)].join("\n\n").trimEnd() + "\n";
}

function forPaper(comparison: ComparisonOf): ComparisonOf {
  const { measures, differences } = comparison;
  const times = (scale = 1) => <T extends number | null>(value: T) => (value === null ? null : value * scale) as T;
  const scaledRows = (rows: Difference[]) =>
    rows.map((row) => {
      const scale = times(measures.find(({ name }) => name === row.metric)!.paperScale);
      const shared_means = row.shared_means?.map(scale) as Difference["shared_means"];
      return { ...row, diff: scale(row.diff), ci_low: scale(row.ci_low), ci_high: scale(row.ci_high), shared_means };
    });
  return {
    ...comparison,
    measures: measures.map((measure) => {
      const scale = times(measure.paperScale);
      return { ...measure, span: scale(measure.span), values: measure.values.map((own) => own.map(scale)) };
    }),
    differences: scaledRows(differences),
    groups: comparison.groups?.map((group) => ({ ...group, differences: scaledRows(group.differences) })),
  };
}
