import { ValidationError } from "../base/errors.ts";
import type { FieldOptions } from "../stats/fields.ts";
import type { Kind, LoadedRun, PaperScore } from "../stats/kind.ts";
import type { ResultRecord } from "../store/records.ts";
import type { Details } from "./details.ts";
import type { Field } from "./fields.ts";
import type { Images } from "./images.ts";
import type { Content } from "./parts.ts";

/** What a kind needs to build one run's tab. It also carries the caller's other options, such as `mode`. */
export interface SectionContext extends FieldOptions {
  /** A prefix for element ids, which no other tab uses. */
  key: string;
  images: Images;
  details: Details;
  badPerMetric: number;
  seed?: number;
  /** The fields that the run's items can be filtered and grouped by. */
  itemFields: Field[];
  /** The finished "Breakdown" block, which the kind places among its other blocks. */
  breakdown: Content;
  /** The finished "Rounds" block, if the run has scores for several rounds. */
  rounds: Content;
  /** The measures that `--metrics` selects, in its order. Undefined if it selects none for this run. */
  measureNames?: string[];
  /** Returns the first system's means with their intervals, from the function that the LaTeX tables use. */
  means(): PaperScore[];
}

/** A column of the side-by-side table, which shows an item's thumbnails from index `from` up to but excluding `to`. */
export interface ImageColumn {
  /** The heading, if the images are the same for every system. Without it, each system gets a column. */
  shared?: string;
  from: number;
  to: number;
}

/** How the report shows one kind of run. */
export interface ReportSection<L extends LoadedRun = LoadedRun> {
  /** Builds the content of a run's tab. */
  content(run: L, context: SectionContext): Content;
  /** Returns the image columns of the table that shows two runs side by side. */
  imageColumns(a: L, b: L): ImageColumn[];
}

/** A kind of run that the report can show. */
export interface ReportedKind<
  R extends ResultRecord = ResultRecord,
  L extends LoadedRun = LoadedRun,
  Summary extends object = object,
> extends Kind<R, L, Summary> {
  report: ReportSection<L>;
}

/** Returns a ValidationError instead of throwing it, so that one refused block does not cost the whole report. */
export function catchRefusal<T>(compute: () => T): T | ValidationError {
  try {
    return compute();
  } catch (error) {
    if (error instanceof ValidationError) return error;
    throw error;
  }
}
