import { statSync } from "node:fs";
import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { counted, listNames } from "../../base/text.ts";
import { warnOfStaleJudges } from "../compare/judge-scores.ts";
import { otherFields } from "../fields.ts";
import { findField } from "../gates/parse.ts";
import type { Item, Kind, LoadedRun, MeasureOptions } from "../kind.ts";
import { candidateId, freeIfLarge, kindOf, runCaveats, samplesOfCandidates } from "../kind.ts";
import { loadNamedRuns, type LoadRunsOptions, UnknownRunError } from "../load-runs.ts";
import { combineVotes } from "../values.ts";
import { readRatings } from "./read-ratings.ts";
import type { Column, Ratings, Source } from "./source.ts";

export interface SourceOptions extends LoadRunsOptions, MeasureOptions {
  /** The column that names the rater, in a file with a row for each rating. */
  rater?: string;
  /** An answer type or rubric with which to parse a judge's replies again. */
  answer?: string;
  rubric?: Record<string, string>;
}

const MAX_SOURCES = 32;
const TABLE_FILE = /^(.*?\.(?:[ct]sv|xlsx?|jsonl?|ndjson))(?::|$)/i;

/** Reads each `RUN`, `RUN:FIELD` or `FILE:COLUMN`, with any `@MODEL` or `@RATER`. Names may contain `:` or `@`. */
export async function readSources(
  kinds: readonly Kind[],
  names: readonly string[],
  options: SourceOptions,
): Promise<Source[]> {
  if (names.length > MAX_SOURCES) throw new ValidationError(`name at most ${MAX_SOURCES} sources`);
  const pathOf = new Map(names.map((name) => [name, possibleNames(name).find(isFile)]));
  const byPath = groupBy([...pathOf.keys()].filter((name) => pathOf.get(name)), (name) => pathOf.get(name)!);
  const byName = new Map<string, Ratings>();
  for (const [path, fileSources] of byPath) {
    const ratings = await readRatings(path, fileSources.map((name) => name.slice(path.length + 1)), options);
    fileSources.forEach((name, i) => byName.set(name, ratings[i]));
    freeIfLarge(ratings[0].ids.length);
  }
  if (options.rater !== undefined && byPath.size === 0) throw new ValidationError("--rater needs a file of ratings");

  const runSources = [...pathOf.keys()].filter((name) => !byName.has(name));
  const fields = [...new Set([options.cluster, ...runSources.flatMap(possibleFields)])].filter((field) =>
    field !== undefined
  );
  const explainMissingFile = (error: unknown): never => {
    const path = error instanceof UnknownRunError && TABLE_FILE.exec(runSources[error.index])?.[1];
    throw path ? new ValidationError(`cannot read ${path}: no such file`) : error;
  };
  const loadOptions = { ...options, cluster: undefined, fields };
  const runs = runSources.length === 0
    ? []
    : await loadNamedRuns(kinds, runSources.map(possibleNames), loadOptions).catch(explainMissingFile);
  if ((options.answer ?? options.rubric) !== undefined && !runs.some((run) => kindOf(kinds, run).ratings)) {
    throw new ValidationError("--answer and --rubric read a judge's replies. For a file's values, use --type");
  }
  await warnOfStaleJudges(kinds, runs, options.store);
  runs.forEach((run, i) => {
    const ratings = runRatings(kindOf(kinds, run), run, runSources[i].slice(run.namedAs!.length), {
      ...options,
      fields,
    });
    byName.set(runSources[i], { ...ratings, caveats: [...runCaveats(run), ...ratings.caveats ?? []] });
    // Free the run's memory. A run that is named twice has a separate entry in `runs` for each use.
    run.items = [];
    run.runRecords = [];
    freeIfLarge(ratings.ids.length);
  });
  return names.map((name) => ({ name, ...byName.get(name)! }));
}

/** Returns the source itself and its text before each `:` or `@`, longest first. */
function possibleNames(source: string): string[] {
  return [source, ...[...source.matchAll(/(?<=.)[:@]/g)].map(({ index }) => source.slice(0, index)).reverse()];
}

/** Returns every part that could be the field, since the run's name is not known until the store has been read. */
function possibleFields(source: string): string[] {
  return [...source.matchAll(/:/g)].flatMap(({ index }) => possibleNames(source.slice(index + 1)));
}

function isFile(path: string): boolean {
  try {
    return path === "-" || !statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** @param suffix the text after the run's name: empty, `:FIELD`, `@MODEL` or `:FIELD@MODEL` */
function runRatings(kind: Kind, whole: LoadedRun, suffix: string, options: SourceOptions): Ratings {
  const models = [...new Set(whole.items.map(({ model }) => model))].filter((model) => model !== undefined);
  const model = models.find((name) => suffix.endsWith(`@${name}`));
  const selector = model === undefined ? suffix : suffix.slice(0, -model.length - 1);
  const unknownModel = () =>
    new ValidationError(`${whole.name}${suffix}: the run has no such model. It has ${listNames(models) || "none"}`);
  if (selector.startsWith("@")) throw unknownModel();
  const field = selector.slice(1) || undefined;
  const run = model === undefined ? whole : { ...whole, items: whole.items.filter((item) => item.model === model) };
  const valueOf = (item: Item, name = field) => item.fields?.[options.fields!.indexOf(name!)];
  const isRecordField = run.items.some((item) => valueOf(item) !== undefined);
  let ratings = kind.ratings ? kind.ratings(run, field) : metricRatings(kind, run, field, isRecordField, options);
  if (isRecordField) ratings ??= columnById(run.items, (item) => valueOf(item), `${run.name}:${field}`);
  if (!ratings) {
    if (field?.includes("@")) throw unknownModel();
    const hint = otherFields(run, field ?? "", options.extra);
    throw new ValidationError(`the run ${run.name} has no field ${field}.${hint}`);
  }
  if (options.cluster === undefined) return { ...ratings, samples: samplesOfCandidates(run.items) };
  const clusters = new Map(run.items.map((item) => [candidateId(item), valueOf(item, options.cluster)]));
  return { ...ratings, clusters: ratings.ids.map((id) => clusters.get(id)) };
}

/** Reads a run's measure as ratings. Returns undefined if the field is not a measure but the records have it. */
function metricRatings(
  kind: Kind,
  run: LoadedRun,
  field: string | undefined,
  isRecordField: boolean,
  options: MeasureOptions,
): Ratings | undefined {
  const { measures, mode, signatures, profiles } = kind.measures([{ name: run.name, run }], options);
  const gateField = field === undefined ? undefined : findField(field, kind);
  const measure = field === undefined && measures.length === 1
    ? measures[0]
    : measures.find(({ name }) => name.toLowerCase() === (gateField?.name ?? field)?.toLowerCase());
  // A column named like a metric must not be mistaken for that metric when the run did not compute it.
  const isMetricName = gateField && !gateField.form && !gateField.isChoice;
  if (!measure && isRecordField && !isMetricName) return undefined;
  if (!measure) {
    const opening = field ? `the run ${run.name} has no ${field}. Write` : "write";
    const names = measures.map(({ name }) => name).join(", ");
    throw new ValidationError(`${opening} ${run.name}:FIELD with one of ${names}`);
  }
  const firstModel = run.items[0]?.model;
  if (run.items.some(({ model }) => model !== firstModel)) {
    throw new ValidationError(`the run ${run.name} has several models: name one, as in ${run.name}@${firstModel}`);
  }
  const missing = run.items.filter((item) => kind.status(item) === "missing").length;
  const note = mode && `${counted(missing, "prediction is", "predictions are")} missing. ${mode.note}`;
  const caveats = note ? [note] : [];
  if (run.items.some((item) => candidateId(item) !== item.id)) {
    caveats.push("A plain id means its first candidate, and the others are ID#2, ID#3 and so on. Each counts in n");
  }
  const metric = { better: measure.better, signature: signatures?.[0], missing: note, profiles: profiles?.[0].note };
  return { ...columnById(run.items, (_, i) => measure.values[0][i], run.name), metric, caveats };
}

/** Builds a cell for each id: the mean of its numbers, or else the value that all its results share. */
function columnById(items: readonly Item[], cellOf: (item: Item, index: number) => unknown, name: string): Column {
  const cells = items.map((item, i) => cellOf(item, i) ?? null);
  const hasOnePerId = items.every(({ model, repeat }) => model === items[0].model && (model === undefined || !repeat));
  if (hasOnePerId) return { ids: items.map(candidateId), cells };
  const byId = groupBy(items.keys(), (i) => candidateId(items[i]));
  const combined = [...byId].map(([id, indices]) => {
    const values = indices.map((i) => cells[i]).filter((cell) => cell !== null);
    if (values.every((cell) => typeof cell === "number")) return combineVotes(values);
    if (values.every((cell) => JSON.stringify(cell) === JSON.stringify(values[0]))) return values[0];
    throw new ValidationError(`${name} differs among the results of ${id}`);
  });
  return { ids: [...byId.keys()], cells: combined };
}
