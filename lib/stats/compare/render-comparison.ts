import { ValidationError } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import { csvLine } from "../export.ts";
import { ALL_GROUPS, groupName } from "../fields.ts";
import type { CompareFormat, CompareTable } from "../formats/names.ts";
import { numberStyle } from "../formats/numbers.ts";
import type { Table } from "../formats/table.ts";
import {
  BEST_MARK,
  githubTable,
  isBest,
  isSignificant,
  markdownText,
  plainRows,
  terminalTable,
  transposed,
} from "../formats/table.ts";
import { xlsx } from "../formats/xlsx.ts";
import type { Kind } from "../kind.ts";
import { comparisonLatex } from "../latex/runs.ts";
import type { LatexOptions } from "../latex/table.ts";
import { hasAnyValue } from "../per-id.ts";
import type { ComparisonOf } from "./compare-runs.ts";
import { ALPHA } from "./differences.ts";
import { labelledSignatures, leaderboardNotes } from "./leaderboard.ts";
import { ROUNDS_LEGEND, roundTables } from "./rounds.ts";
import {
  baselineName,
  differenceRows,
  differenceTable,
  leaderboardLayout,
  leaderboardTable,
  sharedMeanNotes,
  withGroups,
} from "./tables.ts";

/** Options of `renderComparison`. */
export interface RenderOptions extends LatexOptions {
  /** Only this table. Default: all, but only the leaderboard in CSV and only the differences in JSON. */
  table?: CompareTable;
}

/** With more columns than this, the terminal's leaderboard is turned to have a row for each metric. */
const MAX_TERMINAL_COLUMNS = 6;

export async function formatComparison(
  kind: Kind,
  comparison: ComparisonOf,
  format: CompareFormat,
  options: RenderOptions = {},
): Promise<string | Uint8Array> {
  const { table: only } = options;
  const { rounds } = comparison;
  if (only === "rounds" && !rounds) {
    throw new ValidationError("--table rounds: none of these runs has scores for several rounds (see --revise)");
  }
  if (format === "latex") return comparisonLatex(kind, comparison, options);
  if (format === "table" || format === "markdown") return comparisonText(comparison, format, options);
  const sheets = {
    leaderboard() {
      const layout = leaderboardLayout(comparison);
      return plainRows(withGroups(comparison, (group) => leaderboardTable(comparison, undefined, layout, group)));
    },
    differences: () => plainRows(withGroups(comparison, (group) => differenceRows({ ...comparison, ...group }))),
    rounds: () => rounds ? [Object.keys(rounds.rows[0]), ...rounds.rows.map((row) => Object.values(row))] : [],
  };
  if (format === "csv") return sheets[only ?? "leaderboard"]().map(csvLine).join("");
  if (format === "json") {
    if (only === "rounds") return JSON.stringify(rounds!.rows) + "\n";
    const rows = only === "leaderboard" ? leaderboardJson(comparison, sheets[only]()) : differencesJson(comparison);
    return JSON.stringify(rows) + "\n";
  }
  const signatures = comparison.signatures?.map((signature, i) => [comparison.systems[i].name, signature]);
  const notes = comparisonNotes(comparison).map((note) => [note]);
  const tables = Object.entries(sheets).flatMap(([name, rows]) =>
    name === (only ?? name) ? { name, rows: rows() } : []
  );
  return await xlsx([
    ...tables.filter(({ rows }) => rows.length > 0),
    ...signatures ? [{ name: "signatures", rows: [["run", "signature"], ...signatures] }] : [],
    ...notes.length > 0 ? [{ name: "notes", rows: [["note"], ...notes] }] : [],
  ]);
}

/** Returns the notes that go under a comparison's tables, for the formats that have no place for them. */
export function comparisonNotes(comparison: ComparisonOf): string[] {
  const roundNotes = comparison.rounds?.notes ?? [];
  return [...modeNotes(comparison), ...sharedMeanNotes(comparison), ...roundNotes, ...leaderboardNotes(comparison)];
}

function modeNotes({ mode, modeNote }: ComparisonOf): string[] {
  return modeNote ? [`${modeNote} This is --mode ${mode}.`] : [];
}

/** Returns the JSON fields that count a whole run's samples with differing profiles or unsupported features. */
function runCounts({ systems, profiles, lacks }: ComparisonOf, run: unknown) {
  const s = systems.findIndex(({ name }) => name === run);
  return { profiles_differ: profiles?.[s].differ ?? undefined, unsupported: lacks?.[s].unsupported || undefined };
}

function leaderboardJson(comparison: ComparisonOf, [header, ...rows]: unknown[][]): object[] {
  const keys = header.map((field) => `${field}`.replace(/ [↑↓]$/, ""));
  // The last column is headed `errors` in a spreadsheet, and its JSON key is `failed`.
  if (header.at(-1) === "errors") keys[keys.length - 1] = "failed";
  return rows.map((cells) => Object.fromEntries(cells.map((cell, i) => [keys[i], cell])))
    .map((row) => (row.group ?? ALL_GROUPS) === ALL_GROUPS ? { ...row, ...runCounts(comparison, row.run) } : row);
}

function differencesJson(comparison: ComparisonOf): object[] {
  const differences = comparison.differences.map((row) => {
    const { profiles_differ: profiles_differ_a, unsupported: unsupported_a } = runCounts(comparison, row.a);
    const { profiles_differ: profiles_differ_b, unsupported: unsupported_b } = runCounts(comparison, row.b);
    return { ...row, profiles_differ_a, profiles_differ_b, unsupported_a, unsupported_b };
  });
  if (!comparison.groups) return differences;
  return [{ group: ALL_GROUPS, differences }, ...comparison.groups]
    .flatMap(({ group, differences }) => differences.map((row) => ({ group: groupName(group), ...row })));
}

function comparisonText(comparison: ComparisonOf, format: "table" | "markdown", options: RenderOptions): string {
  const { table: only, decimals } = options;
  const isMarkdown = format === "markdown";
  const measures = comparison.measures.filter(({ values }) => values.some(hasAnyValue));
  const shown = { ...comparison, measures, costs: comparison.costs.filter(({ values }) => values.some(hasAnyValue)) };
  const shows = (table: CompareTable) => table === (only ?? table);
  const tables: Table[] = [];
  const notes: string[] = [];
  if (shows("leaderboard")) {
    const layout = leaderboardLayout(comparison);
    tables.push(withGroups(shown, (group) => {
      const table = leaderboardTable(shown, decimals, layout, group, isMarkdown);
      return !isMarkdown && table.header.length > MAX_TERMINAL_COLUMNS ? transposed(table, "Metric") : table;
    }));
    const cells = tables[0].rows.flat();
    if (!isMarkdown && cells.some(isBest)) notes.push(`${BEST_MARK} marks the best mean.`);
    if (cells.some(isSignificant)) notes.push(`* marks a significant difference from ${baselineName(comparison)}.`);
  }
  notes.push(...modeNotes(comparison));
  if (shows("differences")) {
    tables.push(withGroups(shown, (group) => differenceTable({ ...shown, ...group }, decimals, isMarkdown)));
    const difference = measures.some(({ statistic }) => statistic) ? "difference" : "mean difference";
    notes.push(`B - A is the ${difference} on shared ids. B is better or worse where p (Holm) is under ${ALPHA}.`);
    notes.push(...sharedMeanNotes(comparison, (measure) => numberStyle(measure, decimals, isMarkdown)));
    if (comparison.groups) {
      notes.push("The groups' p-values are corrected together, apart from those of the whole runs.");
    }
  }
  if (comparison.rounds && shows("rounds")) {
    tables.push(
      ...roundTables(comparison.rounds, decimals, isMarkdown).map((table) => isMarkdown ? table : transposed(table)),
    );
    notes.push(ROUNDS_LEGEND, ...comparison.rounds.notes);
  }
  const scaled = isMarkdown ? comparison.measures.filter(({ paperScale }) => paperScale) : [];
  if (scaled.length > 0) {
    notes.push(`Multiplied by ${scaled[0].paperScale}: ${scaled.map(({ name }) => name).join(", ")}.`);
  }
  if (isMarkdown) notes.push(...comparison.paperNotes ?? []);
  notes.push(...leaderboardNotes(comparison), ...labelledSignatures(comparison).map((parts) => parts.join(": ")));
  const blocks = isMarkdown
    ? [...tables.map(githubTable), ...notes.map(markdownText)]
    : [...tables.map(terminalTable), notes.map(printable).join("\n")];
  return blocks.join("\n\n").trimEnd() + "\n";
}
