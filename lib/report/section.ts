import type { Kind, LoadedRun } from "../stats/kind.ts";
import type { ResultRecord } from "../store/records.ts";
import type { Context } from "./details.ts";
import type { Content } from "./parts.ts";

/** A column of the side-by-side table: a system's thumbnails from index `from` up to, but not including, `to`. */
export interface PictureColumn {
  /** The heading of a column that is the same for every system and is shown once. Without it, each system gets one. */
  shared?: string;
  from: number;
  to: number;
}

/** How the report shows one kind of run. */
export interface ReportSection<L extends LoadedRun = LoadedRun> {
  /** The content of a run's tab. `key` is unique in the page. */
  content(run: L, key: string, context: Context): Content;
  /** The image columns of the table that sets two runs side by side. */
  pictureColumns(a: L, b: L): PictureColumn[];
}

/** A kind of run that the report can show. */
export interface ReportedKind<
  R extends ResultRecord = ResultRecord,
  L extends LoadedRun = LoadedRun,
  Summary extends object = object,
> extends Kind<R, L, Summary> {
  report: ReportSection<L>;
}
