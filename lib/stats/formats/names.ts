import { extname } from "node:path";

export const EXPORT_FORMATS = ["jsonl", "csv", "xlsx"] as const;
export type ExportFormat = typeof EXPORT_FORMATS[number];

export const COMPARE_FORMATS = ["table", "markdown", "csv", "latex", "xlsx", "json"] as const;
export type CompareFormat = typeof COMPARE_FORMATS[number];

/** Of a summary and of an agreement. */
export const SUMMARY_FORMATS = ["table", "latex", "json"] as const;
export type SummaryFormat = typeof SUMMARY_FORMATS[number];

export const FIGURE_FORMATS = ["png", "pdf"] as const;
export type FigureFormat = typeof FIGURE_FORMATS[number];

export const COMPARE_TABLES = ["leaderboard", "differences"] as const;
export type CompareTable = typeof COMPARE_TABLES[number];

export const AGREE_TABLES = ["statistics", "sources", "disagreements"] as const;
export type AgreeTable = typeof AGREE_TABLES[number];

export const VALUE_KINDS = ["number", "choice", "labels"] as const;

const ALIASES = new Map(
  Object.entries({ md: "markdown", tex: "latex", txt: "table", text: "table", ndjson: "jsonl" }),
);

/** The format that a name or a usual short form of it stands for. */
export function formatNamed<Format extends string>(name: string, formats: readonly Format[]): Format | undefined {
  return formats.find((format) => format === (ALIASES.get(name.toLowerCase()) ?? name.toLowerCase()));
}

/** The format that a file's extension shows; otherwise the first. */
export function formatOfFile<Format extends string>(path: string | undefined, formats: readonly Format[]): Format {
  return formatNamed(extname(path ?? "").slice(1), formats) ?? formats[0];
}
