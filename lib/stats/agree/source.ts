import type { Measure } from "../kind.ts";
import type { ValueType } from "../values.ts";

/** Cells, each with its id. An id may have several cells, one for each rater. A null cell is a gap. */
export interface Column {
  ids: string[];
  cells: unknown[];
}

/** The notes that go under a table whose source is a metric. */
export interface MetricNotes {
  signature?: string;
  /** How many predictions are missing, and how they count. */
  missing?: string;
  /** On how many samples the profiles differ. */
  profiles?: string;
}

/** Returns the sentence on profiles for each source that is a metric. */
export function metricNotes(metrics: ReadonlyMap<string, MetricNotes>): string[] {
  return [...metrics].flatMap(([name, { profiles }]) => profiles ? `${name}: ${profiles}.` : []);
}

/** The values that a run or a file gives to its ids. */
export interface Ratings extends Column {
  /** The cells' type, if it is known. Otherwise the cells are raw, as they were written. */
  type?: ValueType;
  /** Present for a metric, whose numbers are continuous even if they happen to be whole. */
  metric?: Pick<Measure, "better"> & MetricNotes;
  /** The number of raters, if there are several. */
  raters?: number;
  /** For a panel: each judge's values. `cells` holds the combined values. */
  judges?: Column;
  /** For a judge: the number of calls, and how many of them gave no value. */
  calls?: { total: number; nulls: number };
  /** Whether each cell is the most common of several plain-text answers. */
  isVoted?: boolean;
  /** Each cell's file and line, for messages. */
  where?: string[];
  /** Each cell's value of the `--cluster` field. */
  clusters?: unknown[];
  /** The sample of each extra candidate. Without `--cluster`, a sample's candidates are resampled together. */
  samples?: ReadonlyMap<string, string>;
  caveats?: string[];
}

/** Ratings with their name as the user wrote it. */
export type Source = Ratings & { name: string };
