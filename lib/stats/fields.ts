import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import type { Reporter } from "../base/reporter.ts";
import { didYouMean } from "../base/suggest.ts";
import { listNames } from "../base/text.ts";
import { fullRecord, type Item, type LoadedRun } from "./kind.ts";
import { sampleOf } from "./per-id.ts";

/** Extra fields for each id, such as a label or the app that a screenshot came from. */
export type ExtraFields = Map<string, Record<string, unknown>>;

export interface FieldOptions {
  /** The field whose values split the results into groups. */
  groupBy?: string;
  /** The field whose values mark related ids, which intervals and tests then resample together. */
  cluster?: string;
  /** More fields to keep in memory for each item. */
  fields?: string[];
  /** Fields from `--meta`. They override the records' fields. */
  extra?: ExtraFields;
}

type RecordFields = { id: string; meta?: unknown };

/** Warns about ids in `--meta` that match no result. Throws if none matches, since the file is then for other runs. */
export function checkExtraIds(extra: ExtraFields, runs: readonly LoadedRun[], reporter?: Reporter): void {
  // The usual case, a full match, needs no set of ids, because one model's items for an id are adjacent.
  const isFirstOfId = ({ id, model }: Item, i: number, items: Item[]) =>
    model === items[0].model && id !== items[i - 1]?.id;
  const countMatches = ({ items }: LoadedRun) => items.filter(isFirstOfId).filter(({ id }) => extra.has(id)).length;
  if (extra.size > 0 && runs.some((run) => countMatches(run) === extra.size)) return;
  const runIds = new Set(runs.flatMap(({ items }) => items.map(({ id }) => id)));
  const matchedRows = new Set([...runIds].map((id) => extra.get(id)));
  const unmatched = [...extra.keys()].filter((id) => !matchedRows.has(extra.get(id)));
  if (unmatched.length === 0 && extra.size > 0) return;
  const unpadded = new Set([...runIds].map((id) => id.replace(/^0+(?=\d)/, "")));
  const lostZeros = unmatched.some((id) => unpadded.has(id));
  const hint = lostZeros ? ". A spreadsheet drops leading zeros unless the column is text" : "";
  if (unmatched.length === extra.size) {
    const examples = listNames([...runIds], 3);
    throw new ValidationError(`--meta: none of its ids is in these runs, which have ids such as ${examples}${hint}`);
  }
  const count = `${unmatched.length} of its ${extra.size} ids`;
  reporter?.log("warn", `--meta: ${count} did not match a result: ${listNames(unmatched, 5)}${hint}`);
}

/** Looks up a field or dotted path in the extra fields, then in the request's `meta`, then in the record. */
export function fieldValue(record: RecordFields, field: string, extra?: ExtraFields): unknown {
  for (const source of [extra?.get(record.id), record.meta, record]) {
    const value = property(source, field) ?? field.split(".").reduce(property, source);
    if (value !== undefined && value !== null) return value;
  }
  // A spreadsheet's headings may be in another case.
  const columns = [extra?.get(record.id), record.meta].flatMap((source) => Object.entries(source ?? {}));
  return columns.find(([name]) => name.toLowerCase() === field.toLowerCase())?.[1] ?? undefined;
}

/** Returns an item's `group`, `cluster` and `fields`. A candidate without extra fields uses those of its `sample`. */
export function groupingOf(
  record: RecordFields,
  { groupBy, cluster, fields, extra }: FieldOptions,
  sample?: string,
): Partial<Item> | null {
  const values = fields?.map((field) => fieldValue(unshadowed(record, field), field, extra));
  const extraValues = values?.some((value) => value !== undefined) ? { fields: values } : null;
  if (groupBy === undefined && cluster === undefined) return extraValues;
  const grouping: Partial<Item> = extraValues ?? {};
  if (sample !== undefined && extra?.has(sample) && !extra.has(record.id)) record = { ...record, id: sample };
  if (groupBy !== undefined) grouping.group = asText(fieldValue(record, groupBy, extra));
  if (cluster !== undefined) grouping.cluster = asText(fieldValue(record, cluster, extra));
  return grouping;
}

/** A sample's own field wins over a data set's column of the same name, which is then available as `meta.NAME`. */
function unshadowed(record: RecordFields, field: string): RecordFields {
  const [name] = field.split(".");
  const isShadowed = record.meta && "scores" in record && name !== "meta" && Object.hasOwn(record, name);
  return isShadowed ? { ...record, meta: undefined } : record;
}

export function asText(value: unknown): string | undefined {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Throws if no item has the `--group-by` field, or any lacks the `--cluster` field. Warns about look-alike values. */
export function requireFields(
  run: LoadedRun,
  { groupBy: group, cluster, extra, reporter }: FieldOptions & { reporter?: Reporter },
): void {
  const { name, items } = run;
  for (const key of ["group", "cluster"] as const) {
    const values = new Set<string>();
    for (const item of items) if (item[key] !== undefined) values.add(item[key]);
    const normalise = (value: string) => value.normalize("NFKC").toLowerCase().replace(/\.$/, "");
    const [a, b] = [...groupBy(values, normalise).values()].find((spellings) => spellings.length > 1) ?? [];
    if (b !== undefined) reporter?.log("warn", `${a} and ${b} are spelled differently, and so are two ${key}s`);
  }
  for (const [flag, field, key] of [["--group-by", group, "group"], ["--cluster", cluster, "cluster"]] as const) {
    if (field === undefined || items.some((item) => item[key] !== undefined)) continue;
    throw new ValidationError(
      `${flag} ${field}: no record of run ${name} has that field.${otherFields(run, field, extra)}`,
    );
  }
  const lacking = cluster === undefined ? [] : items.filter((item) => item.cluster === undefined).map(({ id }) => id);
  if (lacking.length > 0) {
    throw new ValidationError(
      `--cluster ${cluster}: run ${name} lacks it for ${listNames(lacking, 5)}. Give it with --meta FILE`,
    );
  }
}

const RECORDS_SEARCHED = 200;

/** Returns a hint for a field that a run lacks: the closest name that it has, and the fields that the user supplied. */
export function otherFields(run: LoadedRun, field: string, extra?: ExtraFields): string {
  const records = run.items.slice(0, RECORDS_SEARCHED).map((item) => fullRecord(run, item) as RecordFields);
  const isFilled = ([name, value]: [string, unknown]) => name !== "id" && (value ?? null) !== null;
  const namesIn = (sources: unknown[]) =>
    Object.keys(Object.fromEntries(sources.flatMap((source) => Object.entries(source ?? {}).filter(isFilled))));
  const given = namesIn(records.flatMap(({ id, meta }) => [extra?.get(id), meta]));
  const has = given.length > 0 ? `It has ${listNames(given, 20)}; give others` : "Give it";
  return `${didYouMean(field, [...given, ...namesIn(records)])} ${has} with --meta FILE`;
}

/** Orders groups by name, comparing digits as numbers. The results without a group come first. */
export function compareGroups(a: string | null, b: string | null): number {
  return (a ?? "").localeCompare(b ?? "", "en", { numeric: true });
}

/** Splits items into their groups, in order. */
export function splitByGroup<I extends Item>(items: readonly I[]): [group: string | null, items: I[]][] {
  return [...groupBy(items, ({ group }) => group ?? null)].sort(([a], [b]) => compareGroups(a, b));
}

/** The name of the whole runs in a column of groups. */
export const ALL_GROUPS = "(all)";

export function groupName(group: string | null): string {
  return group ?? "(none)";
}

/** Returns the phrase that names a group in a message, or "" for the whole runs. */
export function inGroup(group?: string | null): string {
  return group === undefined ? "" : ` in the group ${groupName(group)}`;
}

/** The results of one id always share a cluster, because its candidates and repeats are not independent. */
export function clusterOf(item: Item): string {
  return item.cluster ?? sampleOf(item);
}

export function property(source: unknown, key: string): unknown {
  return typeof source === "object" && source !== null && Object.hasOwn(source, key)
    ? (source as Record<string, unknown>)[key]
    : undefined;
}
