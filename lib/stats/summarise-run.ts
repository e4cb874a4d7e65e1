import { describeGaps } from "../run/gaps.ts";
import { splitByGroup } from "./fields.ts";
import { textTable } from "./formats/table.ts";
import type { Kind, LoadedRun, MeasureOptions } from "./kind.ts";

/** A run's summary and, if the run was loaded with `groupBy`, each group's summary. A null group lacks the field. */
export type Grouped<Summary> = Summary & { groups?: (Summary & { group: string | null })[] };

export function summariseGroups(kind: Kind, run: LoadedRun, options: MeasureOptions = {}): Grouped<object> {
  const summarise = (part: LoadedRun) => kind.summarise(part, run, options);
  if (run.items.every(({ group }) => group === undefined)) return summarise(run);
  const groups = splitByGroup(run.items).map(([group, items]) => ({ group, ...summarise({ ...run, items }) }));
  return { ...summarise(run), groups };
}

/** Formats the summary of a run and of each of its groups for a terminal. */
export function runSummaryText(kind: Kind, run: LoadedRun, options: MeasureOptions & { decimals?: number }): string {
  const summary = summariseGroups(kind, run, options);
  const groups = (summary.groups ?? []).map((part) => ({ ...part, run: `${run.name}, ${part.group ?? "no group"}` }));
  return [summary, ...groups].map((part) => kind.summaryText(part, options)).join("\n\n");
}

/** A row in the list of runs. It has no means, because the run may be unfinished. */
export interface RunListing {
  run: string;
  kind: string;
  /** A few words that describe the run, such as its models. */
  about: string;
  records: number;
  errors: number;
  complete: boolean;
  /** Whether the run is incomplete, or some of its calls to a model ended in an error. */
  unfinished: boolean;
  missing_shards: string[];
  missing_items: string[];
  updated: string | null;
}

export function listRun(kind: Kind, run: LoadedRun): RunListing {
  const errors = run.items.filter((item) => kind.status(item) === "failed").length;
  const complete = !run.conflict && describeGaps(run.gaps) === null;
  return {
    run: run.name,
    kind: run.kind,
    about: kind.about?.(run) ?? [...new Set(run.items.map(({ model }) => model))].join(", "),
    records: run.items.length,
    errors,
    complete,
    unfinished: !complete || kind.paid !== undefined && errors > 0,
    missing_shards: run.gaps.shards,
    missing_items: run.gaps.items,
    updated: run.updated,
  };
}

export function listingText(listings: RunListing[]): string {
  const rows = listings.map((listing) => [
    listing.run,
    listing.kind,
    listing.about,
    listing.updated?.slice(0, 16).replace("T", " ") ?? "",
    !listing.complete ? "incomplete" : listing.unfinished ? "unfinished" : "complete",
    String(listing.records),
    String(listing.errors),
  ]);
  const header = ["Run", "Kind", "Profile or models", "Updated (UTC)", "State", "Records", "Errors"];
  return textTable([header, ...rows], { textColumns: 5 });
}
