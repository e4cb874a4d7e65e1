import type { Measure } from "../kind.ts";
import type { ValueType } from "../values.ts";

/** Cells beside their ids. An id may have several, one for each rater. Null is a gap. */
export interface Column {
  ids: string[];
  cells: unknown[];
}

/** What goes under a table of a metric. */
export interface MetricNotes {
  signature?: string;
  /** How many predictions are missing, and how they count. */
  missing?: string;
  /** On how many samples the profiles differ. */
  profiles?: string;
}

/** For each source that is a metric, the sentence on its profiles. */
export function metricNotes(metrics: ReadonlyMap<string, MetricNotes>): string[] {
  return [...metrics].flatMap(([name, { profiles }]) => profiles ? `${name}: ${profiles}.` : []);
}

/** What a run or a file says of its ids. */
export interface Ratings extends Column {
  /** Where it is known. The cells are then values of this type; otherwise they are as they were written. */
  type?: ValueType;
  /** For a metric, whose numbers are never the steps of a scale. */
  metric?: Pick<Measure, "better"> & MetricNotes;
  /** How many people's ratings it holds, if several. */
  raters?: number;
  /** For a panel, whose cells are its combined values: the value of each judge. */
  judges?: Column;
  /** For a judge: its calls, and how many of them gave no value. */
  calls?: { total: number; nulls: number };
  /** Whether each cell is the commonest of several answers in plain text. */
  isVoted?: boolean;
  /** Where a cell is, for messages. */
  where?: string[];
  /** Each cell's value of the `--cluster` field. */
  clusters?: unknown[];
  /** The id of each further candidate. Without `--cluster`, an id's candidates are resampled together. */
  samples?: ReadonlyMap<string, string>;
  caveats?: string[];
}

export interface Source extends Ratings {
  /** As the user wrote it. */
  name: string;
}
