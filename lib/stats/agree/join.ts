import { ValidationError } from "../../base/errors.ts";
import { counted, nameSome } from "../../base/text.ts";
import { type FieldOptions, fieldValue } from "../fields.ts";
import type { Clusters } from "../math/bootstrap.ts";
import { combineVotes, type Value } from "../values.ts";
import { canonical, type ValueKind, valuesOf } from "./cells.ts";
import type { Column, Source } from "./source.ts";

/** Values beside the places of their ids. A place may have several. */
export interface Votes {
  places: number[];
  values: Value[];
}

/** A source whose values lie at the places of the ids of all sources. */
export interface Joined {
  source: Source;
  /** Its raters' values are combined. Undefined where it lacks the id, and null where it has no value for it. */
  values: (Value | null | undefined)[];
  /** Each rater's value, or else the source's own. */
  votes: Votes;
  /** Those of the raters or the judges that it is made of, if it is of several. */
  members?: Votes;
}

export interface Join {
  ids: string[];
  joined: Joined[];
  /** The clusters of the ids at some places. Throws a ValidationError if one has none. */
  clustersAt(places: readonly number[]): Clusters;
}

/** Joins sources on their ids, as text. The ids are sorted, so that the order of a file's rows changes no interval. */
export function join(sources: readonly Source[], kindOf: (source: Source) => ValueKind, options: FieldOptions): Join {
  const placeOf = new Map<string, number>();
  for (const source of sources) for (const id of source.ids) placeOf.set(id, 0);
  const ids = [...placeOf.keys()].sort();
  ids.forEach((id, place) => placeOf.set(id, place));
  const choices = new Set(
    sources.flatMap(({ type }) => type && type.kind !== "number" ? type.options.map(canonical) : []),
  );

  const joined = sources.map((source): Joined => {
    const votesOf = (column: Column): Votes => {
      const values = valuesOf(source, column, kindOf(source), choices);
      const places = column.ids.filter((_, i) => values[i] !== null).map((id) => placeOf.get(id)!);
      return { places, values: values.filter((value) => value !== null) };
    };
    const votes = votesOf(source);
    const values = new Array<Value | null | undefined>(ids.length).fill(undefined);
    for (const id of source.ids) values[placeOf.get(id)!] = null;
    if (source.raters) {
      forEachPlace([votes], ids.length, (own, place) => {
        const value = combineVotes(own);
        values[place] = Array.isArray(value) ? value.toSorted() : value;
      });
    } else votes.places.forEach((place, i) => values[place] = votes.values[i]);
    return {
      source,
      values,
      votes,
      members: source.judges ? votesOf(source.judges) : source.raters ? votes : undefined,
    };
  });
  const clusters = options.cluster === undefined ? samplesOf(sources, ids) : clustersOf(sources, ids, placeOf, options);
  const clustersAt = (places: readonly number[]) => {
    if (!clusters) return places.length;
    const lacking = places.filter((place) => clusters[place] === undefined).map((place) => ids[place]);
    if (lacking.length === 0) return places.map((place) => clusters[place]!);
    throw new ValidationError(
      `--cluster ${options.cluster}: no source has it for ${
        nameSome(lacking, 5)
      }. Check its spelling, or give it with --meta FILE`,
    );
  };
  return { ids, joined, clustersAt };
}

/** Hands over the values at each place that has any, in the order of the places. */
export function forEachPlace(all: Votes[], count: number, take: (values: Value[], place: number) => void): void {
  const starts = new Uint32Array(count + 1);
  for (const { places } of all) for (const place of places) starts[place + 1]++;
  for (let place = 0; place < count; place++) starts[place + 1] += starts[place];
  const [sorted, next] = [new Array<Value>(starts[count]), starts.slice()];
  for (const { places, values } of all) places.forEach((place, i) => sorted[next[place]++] = values[i]);
  for (let place = 0; place < count; place++) {
    if (starts[place + 1] > starts[place]) take(sorted.slice(starts[place], starts[place + 1]), place);
  }
}

/** The id that each is a candidate of; undefined if no source has candidates. */
function samplesOf(sources: readonly Source[], ids: string[]): string[] | undefined {
  const samples = new Map(sources.flatMap(({ samples = [] }) => [...samples]));
  return samples.size > 0 ? ids.map((id) => samples.get(id) ?? id) : undefined;
}

function clustersOf(sources: readonly Source[], ids: string[], placeOf: Map<string, number>, options: FieldOptions) {
  const text = (value: unknown) =>
    typeof value === "string" ? value : JSON.stringify(value ?? undefined) as string | undefined;
  const given = ids.map((id) =>
    options.extra?.has(id) ? text(fieldValue({ id }, options.cluster!, options.extra)) : undefined
  );
  const clusters = [...given];
  for (const source of sources) {
    source.clusters?.forEach((value, i) => {
      const [place, cluster] = [placeOf.get(source.ids[i])!, text(value)];
      if (cluster === undefined || given[place] !== undefined || (clusters[place] ??= cluster) === cluster) return;
      throw new ValidationError(
        `--cluster ${options.cluster}: ${ids[place]} is in both ${clusters[place]} and ${cluster}`,
      );
    });
  }
  return clusters;
}

/** The places at which all these sources have a value, and what is left out of the rest that any of them has. */
export function overlap({ ids }: Join, sources: readonly Joined[]) {
  const [shared, unmatched]: number[][] = [[], []];
  let nulls = 0;
  for (let place = 0; place < ids.length; place++) {
    let [listed, valued] = [0, 0];
    for (let i = 0; i < sources.length; i++) {
      const value = sources[i].values[place];
      if (value !== undefined) listed++;
      if (value !== undefined && value !== null) valued++;
    }
    if (valued === sources.length) shared.push(place);
    else if (listed === sources.length) nulls++;
    else if (listed > 0) unmatched.push(place);
  }
  return { shared, unmatched, nulls };
}

/** Says how many ids did not match, and the likely cause. */
export function unmatchedText({ ids }: Join, sources: readonly Joined[], unmatched: number[]): string {
  const lacks = sources.flatMap(({ source, values }) => {
    const own = unmatched.filter((place) => values[place] === undefined).map((place) => ids[place]);
    return own.length > 0 ? `${source.name} lacks ${own.length} (${nameSome(own, 5)})` : [];
  });
  const [, cause] =
    CAUSES.find(([simplified]) => new Set(unmatched.map((place) => simplified(ids[place]))).size < unmatched.length) ??
      [];
  return `${counted(unmatched.length, "id")} did not match: ${lacks.join(", and ")}${cause ? `. ${cause}` : ""}`;
}

const CAUSES: [simplified: (id: string) => string, string][] = [
  [
    (id) => id.replace(/^0+(?=\d)|\.0$/g, ""),
    "Ids are matched as text, and a spreadsheet drops leading zeros unless the column is text",
  ],
  [(id) => id.normalize("NFKC").toLowerCase().trim(), "Some differ only in letter case or spaces"],
  [(id) => id.replace(/\.(png|jpe?g|webp|html?)$/i, ""), "Some differ only in a file's extension"],
];
