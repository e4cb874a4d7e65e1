import { extname } from "node:path";

export const EXPORT_FORMATS = ["jsonl", "csv", "xlsx"] as const;
export type ExportFormat = typeof EXPORT_FORMATS[number];

export const COMPARE_FORMATS = ["table", "markdown", "csv", "latex", "xlsx", "json"] as const;
export type CompareFormat = typeof COMPARE_FORMATS[number];

export const AGREE_FORMATS = ["table", "latex", "json"] as const;
export const SUMMARY_FORMATS = ["table", "markdown", "latex", "json"] as const;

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

/** Returns the format with this name or a common short form of it, such as `md`. */
export function formatNamed<Format extends string>(name: string, formats: readonly Format[]): Format | undefined {
  return formats.find((format) => format === (ALIASES.get(name.toLowerCase()) ?? name.toLowerCase()));
}

/** Returns the format that a file's extension names, or else the first format. */
export function formatOfFile<Format extends string>(path: string | undefined, formats: readonly Format[]): Format {
  return formatNamed(extname(path ?? "").slice(1), formats) ?? formats[0];
}
