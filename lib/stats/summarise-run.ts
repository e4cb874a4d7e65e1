import { groupBy } from "../base/group-by.ts";
import { describeGaps } from "../run/gaps.ts";
import { compareGroups } from "./fields.ts";
import { textTable } from "./formats/table.ts";
import type { Kind, LoadedRun } from "./kind.ts";

/** A run's summary and, if it was loaded with `groupBy`, one for each value of that field; null stands for none. */
export type Grouped<Summary> = Summary & { groups?: (Summary & { group: string | null })[] };

export function summariseGroups(kind: Kind, run: LoadedRun, options: object = {}): Grouped<object> {
  const summarise = (part: LoadedRun) => kind.summarise(part, run, options);
  if (run.items.every(({ group }) => group === undefined)) return summarise(run);
  const groups = [...groupBy(run.items, ({ group }) => group ?? null)].sort(([a], [b]) => compareGroups(a, b));
  return { ...summarise(run), groups: groups.map(([group, items]) => ({ group, ...summarise({ ...run, items }) })) };
}

/** The same, for a terminal. */
export function summaryTextOf(kind: Kind, run: LoadedRun, options: object): string {
  const summary = summariseGroups(kind, run, options);
  const groups = (summary.groups ?? []).map((one) => ({ ...one, run: `${run.name}, ${one.group ?? "no group"}` }));
  return [summary, ...groups].map((one) => kind.summaryText(one, options)).join("\n\n");
}

/** A run's line in the list. It holds no mean, since the run may be unfinished. */
export interface RunListing {
  run: string;
  kind: string;
  /** Such as its models. */
  about: string;
  records: number;
  errors: number;
  complete: boolean;
  /** Whether it is not complete, or has calls to a model that ended in an error. */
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
