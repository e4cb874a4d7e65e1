import { ValidationError } from "../../base/errors.ts";
import { counted, listNames } from "../../base/text.ts";
import { asText, type FieldOptions, fieldValue } from "../fields.ts";
import type { Clusters } from "../math/bootstrap.ts";
import { combineVotes, type Value } from "../values.ts";
import { canonical, type ValueKind, valuesOf } from "./cells.ts";
import type { Column, Source } from "./source.ts";

/** Values, each with the index of its id in `Join.ids`. An id may have several values. */
export interface Votes {
  places: number[];
  values: Value[];
}

/** A source whose values are aligned with `Join.ids`. */
export interface Joined {
  source: Source;
  /** Each id's value, with raters combined. Undefined if the source lacks the id, and null for a gap. */
  values: (Value | null | undefined)[];
  /** Each rater's values or, without raters, the source's values. */
  votes: Votes;
  /** The values of the individual raters or judges, if the source has several. */
  members?: Votes;
}

export interface Join {
  ids: string[];
  joined: Joined[];
  /** Returns the clusters of the ids at these indices. Throws a ValidationError if an id has none. */
  clustersAt(places: readonly number[]): Clusters;
}

/** Joins sources on their ids, as text. The ids are sorted, so that the order of rows can't change an interval. */
export function join(
  sources: readonly Source[],
  kindOfSource: (source: Source) => ValueKind,
  options: FieldOptions,
): Join {
  const indexOf = new Map<string, number>();
  for (const source of sources) for (const id of source.ids) indexOf.set(id, 0);
  const ids = [...indexOf.keys()].sort();
  ids.forEach((id, index) => indexOf.set(id, index));
  const choices = new Set(
    sources.flatMap(({ type }) => type && type.kind !== "number" ? type.options.map(canonical) : []),
  );

  const joined = sources.map((source): Joined => {
    const votesOf = (column: Column): Votes => {
      const values = valuesOf(source, column, kindOfSource(source), choices);
      const places = column.ids.filter((_, i) => values[i] !== null).map((id) => indexOf.get(id)!);
      return { places, values: values.filter((value) => value !== null) };
    };
    const votes = votesOf(source);
    const values = new Array<Value | null | undefined>(ids.length).fill(undefined);
    for (const id of source.ids) values[indexOf.get(id)!] = null;
    if (source.raters) {
      forEachId([votes], ids.length, (raterValues, index) => {
        const value = combineVotes(raterValues);
        values[index] = Array.isArray(value) ? value.toSorted() : value;
      });
    } else votes.places.forEach((index, i) => values[index] = votes.values[i]);
    const raterVotes = source.raters ? votes : undefined;
    return { source, values, votes, members: source.judges ? votesOf(source.judges) : raterVotes };
  });
  const clusters = options.cluster === undefined
    ? sampleIds(sources, ids)
    : fieldClusters(sources, ids, indexOf, options);
  const clustersAt = (indices: readonly number[]) => {
    if (!clusters) return indices.length;
    const lacking = indices.filter((i) => clusters[i] === undefined).map((i) => ids[i]);
    if (lacking.length === 0) return indices.map((i) => clusters[i]!);
    const problem = `--cluster ${options.cluster}: no source has it for ${listNames(lacking, 5)}`;
    throw new ValidationError(`${problem}. Check its spelling, or give it with --meta FILE`);
  };
  return { ids, joined, clustersAt };
}

/** Calls `take` with the values of each id that has any, in the order of the ids. It is a counting sort. */
export function forEachId(all: Votes[], count: number, take: (values: Value[], index: number) => void): void {
  const starts = new Uint32Array(count + 1);
  for (const { places } of all) for (const index of places) starts[index + 1]++;
  for (let index = 0; index < count; index++) starts[index + 1] += starts[index];
  const sorted = new Array<Value>(starts[count]);
  const next = starts.slice();
  for (const { places, values } of all) places.forEach((index, i) => sorted[next[index]++] = values[i]);
  for (let index = 0; index < count; index++) {
    if (starts[index + 1] > starts[index]) take(sorted.slice(starts[index], starts[index + 1]), index);
  }
}

/** Returns the sample that each id is a candidate of, or undefined if no source has candidates. */
function sampleIds(sources: readonly Source[], ids: string[]): string[] | undefined {
  const samples = new Map(sources.flatMap(({ samples = [] }) => [...samples]));
  return samples.size > 0 ? ids.map((id) => samples.get(id) ?? id) : undefined;
}

/** Returns each id's value of the `--cluster` field: from `--meta` if it is there, else from the sources. */
function fieldClusters(sources: readonly Source[], ids: string[], indexOf: Map<string, number>, options: FieldOptions) {
  const { extra, cluster: field } = options;
  const fromMeta = ids.map((id) => extra?.has(id) ? asText(fieldValue({ id }, field!, extra)) : undefined);
  const clusters = [...fromMeta];
  for (const source of sources) {
    source.clusters?.forEach((value, i) => {
      const index = indexOf.get(source.ids[i])!;
      const cluster = asText(value ?? undefined);
      if (cluster === undefined || fromMeta[index] !== undefined || (clusters[index] ??= cluster) === cluster) return;
      throw new ValidationError(`--cluster ${field}: ${ids[index]} is in both ${clusters[index]} and ${cluster}`);
    });
  }
  return clusters;
}

/** Finds the ids with a value in all the sources and the ids that some source lacks, and counts ids with a gap. */
export function overlap({ ids }: Join, sources: readonly Joined[]) {
  const result = { shared: [] as number[], unmatched: [] as number[], nulls: 0 };
  for (let i = 0; i < ids.length; i++) {
    if (sources.every(({ values }) => values[i] === undefined)) continue;
    if (sources.some(({ values }) => values[i] === undefined)) result.unmatched.push(i);
    else if (sources.some(({ values }) => values[i] === null)) result.nulls++;
    else result.shared.push(i);
  }
  return result;
}

/** Returns a message on how many ids did not match, and the likely cause. */
export function unmatchedText({ ids }: Join, sources: readonly Joined[], unmatched: number[]): string {
  const lacks = sources.flatMap(({ source, values }) => {
    const absent = unmatched.filter((index) => values[index] === undefined).map((index) => ids[index]);
    return absent.length > 0 ? `${source.name} lacks ${absent.length} (${listNames(absent, 5)})` : [];
  });
  const mergesIds = (simplify: (id: string) => string) =>
    new Set(unmatched.map((i) => simplify(ids[i]))).size < unmatched.length;
  const cause = CAUSES.find(([simplify]) => mergesIds(simplify))?.[1];
  return `${counted(unmatched.length, "id")} did not match: ${lacks.join(", and ")}${cause ? `. ${cause}` : ""}`;
}

const CAUSES: [simplify: (id: string) => string, hint: string][] = [
  [
    (id) => id.replace(/^0+(?=\d)|\.0$/g, ""),
    "Ids are matched as text, and a spreadsheet drops leading zeros unless the column is text",
  ],
  [(id) => id.normalize("NFKC").toLowerCase().trim(), "Some differ only in letter case or spaces"],
  [(id) => id.replace(/\.(png|jpe?g|webp|html?)$/i, ""), "Some differ only in a file's extension"],
];
