import { ValidationError } from "../base/errors.ts";
import type { Reporter } from "../base/reporter.ts";
import { didYouMean } from "../base/suggest.ts";
import { nameSome } from "../base/text.ts";
import { fullRecord, type Item, type LoadedRun } from "./kind.ts";
import { sampleOf } from "./per-id.ts";

/** Extra fields for each id, such as a label or the app that a screenshot came from. */
export type ExtraFields = Map<string, Record<string, unknown>>;

export interface FieldOptions {
  groupBy?: string;
  cluster?: string;
  /** Further fields to hold of each item. */
  fields?: string[];
  /** They outrank the records' own fields. */
  extra?: ExtraFields;
}

interface Fielded {
  id: string;
  meta?: unknown;
}

/** Warns of the ids that match no result. If none matches, the file is for other runs, and that is refused. */
export function checkExtraIds(extra: ExtraFields, runs: readonly LoadedRun[], reporter?: Reporter): void {
  // The usual case needs no set of ids, since one model's items of an id lie together.
  const matchesAll = ({ items }: LoadedRun) =>
    extra.size === items.reduce(
      (count, { id, model }, i) => count + Number(model === items[0].model && id !== items[i - 1]?.id && extra.has(id)),
      0,
    );
  if (extra.size > 0 && runs.some(matchesAll)) return;
  const held = new Set(runs.flatMap(({ items }) => items.map(({ id }) => id)));
  const found = new Set([...held].map((id) => extra.get(id)));
  const unmatched = [...extra.keys()].filter((id) => !found.has(extra.get(id)));
  if (unmatched.length === 0 && extra.size > 0) return;
  const unpadded = new Set([...held].map((id) => id.replace(/^0+(?=\d)/, "")));
  const hint = unmatched.some((id) => unpadded.has(id))
    ? ". A spreadsheet drops leading zeros unless the column is text"
    : "";
  if (unmatched.length === extra.size) {
    throw new ValidationError(
      `--meta: none of its ids is in these runs, which have ids such as ${nameSome([...held], 3)}${hint}`,
    );
  }
  reporter?.log(
    "warn",
    `--meta: ${unmatched.length} of its ${extra.size} ids did not match a result: ${nameSome(unmatched, 5)}${hint}`,
  );
}

/** A field, or a dotted path, from the extra fields, else the request's own (`meta`), else the record. */
export function fieldValue(record: Fielded, field: string, extra?: ExtraFields): unknown {
  for (const source of [extra?.get(record.id), record.meta, record]) {
    const value = own(source, field) ?? field.split(".").reduce(own, source);
    if (value !== undefined && value !== null) return value;
  }
  // A spreadsheet's headings may be in another case.
  const columns = [extra?.get(record.id), record.meta].flatMap((source) => Object.entries(source ?? {}));
  return columns.find(([name]) => name.toLowerCase() === field.toLowerCase())?.[1] ?? undefined;
}

/** An item's `group`, `cluster` and `fields`. A candidate with no extra fields of its own is grouped by those of its `sample`. */
export function groupingOf(
  record: Fielded,
  { groupBy, cluster, fields, extra }: FieldOptions,
  sample?: string,
): Partial<Item> | null {
  const held = fields?.map((field) => fieldValue(unshadowed(record, field), field, extra));
  const further = held?.some((value) => value !== undefined) ? { fields: held } : null;
  if (groupBy === undefined && cluster === undefined) return further;
  const grouping: Partial<Item> = further ?? {};
  if (sample !== undefined && extra?.has(sample) && !extra.has(record.id)) record = { ...record, id: sample };
  if (groupBy !== undefined) grouping.group = asText(fieldValue(record, groupBy, extra));
  if (cluster !== undefined) grouping.cluster = asText(fieldValue(record, cluster, extra));
  return grouping;
}

/** A data set's column never stands in for a scored sample's own field of the same name. It is `meta.NAME` then. */
function unshadowed(record: Fielded, field: string): Fielded {
  const [name] = field.split(".");
  const isShadowed = record.meta && "scores" in record && name !== "meta" && Object.hasOwn(record, name);
  return isShadowed ? { ...record, meta: undefined } : record;
}

function asText(value: unknown): string | undefined {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Refuses a `--group-by` field that no item has, and a `--cluster` field that any lacks. Warns of values that look alike. */
export function requireFields(
  run: LoadedRun,
  { groupBy, cluster, extra, reporter }: FieldOptions & { reporter?: Reporter },
): void {
  const { name, items } = run;
  for (const key of ["group", "cluster"] as const) {
    const spellings = new Map<string, string>();
    const spelling = (value: string) => value.normalize("NFKC").toLowerCase().replace(/\.$/, "");
    const values = new Set<string>();
    for (const item of items) if (item[key] !== undefined) values.add(item[key]);
    const twin = [...values].find((value) => spellings.has(spelling(value)) || !spellings.set(spelling(value), value));
    if (twin !== undefined) {
      reporter?.log(
        "warn",
        `${spellings.get(spelling(twin))} and ${twin} are spelled differently, and so are two ${key}s`,
      );
    }
  }
  for (const [flag, field, key] of [["--group-by", groupBy, "group"], ["--cluster", cluster, "cluster"]] as const) {
    if (field === undefined || items.some((item) => item[key] !== undefined)) continue;
    throw new ValidationError(
      `${flag} ${field}: no record of run ${name} has that field.${otherFields(run, field, extra)}`,
    );
  }
  const lacking = cluster === undefined ? [] : items.filter((item) => item.cluster === undefined).map(({ id }) => id);
  if (lacking.length > 0) {
    throw new ValidationError(
      `--cluster ${cluster}: run ${name} lacks it for ${nameSome(lacking, 5)}. Give it with --meta FILE`,
    );
  }
}

const RECORDS_SEARCHED = 200;

/** For a field that a run lacks: the nearest that it has, and those that the user gave it. */
export function otherFields(run: LoadedRun, field: string, extra?: ExtraFields): string {
  const records = run.items.slice(0, RECORDS_SEARCHED).map((item) => fullRecord(run, item) as Fielded);
  const namesIn = (sources: unknown[]) => [
    ...new Set(
      sources.flatMap((source) =>
        Object.entries(source ?? {}).flatMap(([name, value]) => name === "id" || (value ?? null) === null ? [] : name)
      ),
    ),
  ];
  const given = namesIn(records.flatMap(({ id, meta }) => [extra?.get(id), meta]));
  const has = given.length > 0 ? `It has ${nameSome(given, 20)}; give others` : "Give it";
  return `${didYouMean(field, [...given, ...namesIn(records)])} ${has} with --meta FILE`;
}

/** Orders groups by name, with numbers as numbers, after the results that have none. */
export function compareGroups(a: string | null, b: string | null): number {
  return (a ?? "").localeCompare(b ?? "", "en", { numeric: true });
}

/** What stands for the whole runs in a column of groups. */
export const ALL_GROUPS = "(all)";

export function groupName(group: string | null): string {
  return group ?? "(none)";
}

/** Results of one id always share a cluster: its candidates, and repeats of a request, are not independent. */
export function clusterOf(item: Item): string {
  return item.cluster ?? sampleOf(item);
}

function own(source: unknown, key: string): unknown {
  return typeof source === "object" && source !== null && Object.hasOwn(source, key)
    ? (source as Record<string, unknown>)[key]
    : undefined;
}
