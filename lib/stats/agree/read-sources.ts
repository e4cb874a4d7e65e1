import { statSync } from "node:fs";
import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { counted, nameSome } from "../../base/text.ts";
import { otherFields } from "../fields.ts";
import { findField } from "../gates/fields.ts";
import {
  candidateId,
  caveatsOf,
  freeIfLarge,
  type Item,
  type Kind,
  kindOf,
  type LoadedRun,
  samplesOfCandidates,
} from "../kind.ts";
import { loadNamedRuns, type LoadRunsOptions } from "../load-runs.ts";
import { combineVotes } from "../values.ts";
import { readRatings } from "./read-ratings.ts";
import type { Column, Ratings, Source } from "./source.ts";

export interface SourceOptions extends LoadRunsOptions {
  /** The column that names the rater, in a file with a row for each rating. */
  rater?: string;
  /** They read a judge's replies again. */
  answer?: string;
  rubric?: Record<string, string>;
}

const MAX_SOURCES = 32;
const TABLE_FILE = /^(.*?\.(?:[ct]sv|xlsx?|jsonl?|ndjson))(?::|$)/i;

/** Reads each `RUN`, `RUN:FIELD` or `FILE:COLUMN`, which may end in `@MODEL` or `@RATER`. Any part may hold `:` or `@`. */
export async function readSources(
  kinds: readonly Kind[],
  names: readonly string[],
  options: SourceOptions,
): Promise<Source[]> {
  if (names.length > MAX_SOURCES) throw new ValidationError(`name at most ${MAX_SOURCES} sources`);
  const files = new Map(names.map((name) => [name, startsOf(name).find(isFile)]));
  const ofFiles = groupBy([...files].filter(([, path]) => path), ([, path]) => path!);
  const read = new Map<string, Ratings>();
  for (const [path, own] of ofFiles) {
    const ratings = await readRatings(path, own.map(([name]) => name.slice(path.length + 1)), options);
    own.forEach(([name], i) => read.set(name, ratings[i]));
    freeIfLarge(ratings[0].ids.length);
  }
  if (options.rater !== undefined && ofFiles.size === 0) throw new ValidationError("--rater needs a file of ratings");

  const ofRuns = [...files.keys()].filter((name) => !read.has(name));
  const fields = [...new Set([options.cluster, ...ofRuns.flatMap(fieldsIn)])].filter((field) => field !== undefined);
  const runs = ofRuns.length === 0 ? [] : await loadNamedRuns(kinds, ofRuns.map(startsOf), {
    ...options,
    cluster: undefined,
    fields,
  }).catch((error) => {
    const absent = ofRuns.map((name) => TABLE_FILE.exec(name)?.[1]).find((path) =>
      path && error.message.startsWith(path)
    );
    throw absent ? new ValidationError(`cannot read ${absent}: no such file`) : error;
  });
  if ((options.answer ?? options.rubric) !== undefined && !runs.some((run) => kindOf(kinds, run).ratings)) {
    throw new ValidationError("--answer and --rubric read a judge's replies. For a file's values, use --type");
  }
  // Each run is let go once its column has been taken. One that is named twice is loaded once, and listed twice.
  runs.forEach((run, i) => {
    const ratings = runRatings(kindOf(kinds, run), run, ofRuns[i].slice(run.namedAs.length), { ...options, fields });
    read.set(ofRuns[i], { ...ratings, caveats: [...caveatsOf(run), ...ratings.caveats ?? []] });
    run.items = [];
    run.runRecords = [];
    freeIfLarge(ratings.ids.length);
  });
  return names.map((name) => ({ name, ...read.get(name)! }));
}

/** The name itself, and what stands before each `:` or `@`, the longest first. */
function startsOf(name: string): string[] {
  return [name, ...[...name.matchAll(/(?<=.)[:@]/g)].map(({ index }) => name.slice(0, index)).reverse()];
}

/** Whatever may be the field, since where the run's name ends is known only once the store has been read. */
function fieldsIn(name: string): string[] {
  return [...name.matchAll(/:/g)].flatMap(({ index }) => startsOf(name.slice(index + 1)));
}

function isFile(path: string): boolean {
  try {
    return path === "-" || !statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** @param rest empty, `:FIELD`, `@MODEL` or `:FIELD@MODEL` */
function runRatings(
  kind: Kind,
  whole: LoadedRun,
  rest: string,
  options: SourceOptions & { fields: string[] },
): Ratings {
  const models = [...new Set(whole.items.map(({ model }) => model))].filter((model) => model !== undefined);
  const model = models.find((one) => rest.endsWith(`@${one}`));
  const selector = model === undefined ? rest : rest.slice(0, -model.length - 1);
  const noModel = () =>
    new ValidationError(`${whole.name}${rest}: the run has no such model. It has ${nameSome(models) || "none"}`);
  if (selector.startsWith("@")) throw noModel();
  const field = selector.slice(1) || undefined;
  const run = model === undefined ? whole : { ...whole, items: whole.items.filter((item) => item.model === model) };
  const held = (name?: string) => (item: Item) => item.fields?.[options.fields.indexOf(name!)];
  const isHeld = run.items.some((item) => held(field)(item) !== undefined);
  const ratings = kind.ratings?.(run, field) ??
    (kind.ratings ? undefined : measured(kind, run, field, isHeld, options)) ??
    (isHeld ? perId(run.items, held(field), `${run.name}:${field}`) : undefined);
  if (!ratings) {
    if (field?.includes("@")) throw noModel();
    throw new ValidationError(
      `the run ${run.name} has no field ${field}.${otherFields(run, field ?? "", options.extra)}`,
    );
  }
  if (options.cluster === undefined) return { ...ratings, samples: samplesOfCandidates(run.items) };
  const clusters = new Map(run.items.map((item) => [candidateId(item), held(options.cluster)(item)]));
  return { ...ratings, clusters: ratings.ids.map((id) => clusters.get(id)) };
}

/** One of the measures that a kind's runs are compared on. Undefined if the field is none, and `isHeld` by the records. */
function measured(kind: Kind, run: LoadedRun, field: string | undefined, isHeld: boolean, options: object) {
  const { measures, mode, signatures, profiles } = kind.measures([{ name: run.name, run }], options);
  const gated = field === undefined ? undefined : findField(field, kind);
  const measure = field === undefined && measures.length === 1
    ? measures[0]
    : measures.find(({ name }) => name.toLowerCase() === (gated?.name ?? field)?.toLowerCase());
  // A column that is named like a metric must not pass for it where the run did not compute it.
  const isMetric = gated && !gated.form && !gated.isChoice;
  if (!measure && isHeld && !isMetric) return undefined;
  if (!measure) {
    const known = measures.map(({ name }) => name).join(", ");
    throw new ValidationError(
      `${field ? `the run ${run.name} has no ${field}. Write` : "write"} ${run.name}:FIELD with one of ${known}`,
    );
  }
  if (run.items.some(({ model }) => model !== run.items[0].model)) {
    throw new ValidationError(
      `the run ${run.name} has several models: name one, as in ${run.name}@${run.items[0].model}`,
    );
  }
  const missing = run.items.filter((item) => kind.status(item) === "missing").length;
  const note = mode && `${counted(missing, "prediction is", "predictions are")} missing. ${mode.note}`;
  const hasCandidates = run.items.some((item) => candidateId(item) !== item.id);
  return {
    ...perId(run.items, (_, i) => measure.values[0][i], run.name),
    metric: { better: measure.better, signature: signatures?.[0], missing: note, profiles: profiles?.[0].note },
    caveats: [
      ...note ? [note] : [],
      ...hasCandidates
        ? ["An id stands for its first candidate, and the others are ID#2, ID#3 and so on. Each counts in n"]
        : [],
    ],
  };
}

/** A cell for each id: the mean of its numbers, or else what all its results have. */
function perId(items: readonly Item[], cellOf: (item: Item, index: number) => unknown, name: string): Column {
  const column: Column = { ids: [], cells: [] };
  const given = new Map<string, unknown[]>();
  // Most runs have one result an id.
  const isOnce = items.every(({ model, repeat }) => model === items[0].model && (model === undefined || !repeat));
  items.forEach((item, i) => {
    const [id, cell] = [candidateId(item), cellOf(item, i) ?? null];
    if (isOnce) column.ids.push(id), column.cells.push(cell);
    else (given.get(id) ?? given.set(id, []).get(id)!).push(...cell === null ? [] : [cell]);
  });
  for (const [id, own] of given) {
    const areNumbers = own.every((cell) => typeof cell === "number");
    if (!areNumbers && own.some((cell) => JSON.stringify(cell) !== JSON.stringify(own[0]))) {
      throw new ValidationError(`${name} differs among the results of ${id}`);
    }
    column.ids.push(id);
    column.cells.push(areNumbers ? combineVotes(own) : own[0]);
  }
  return column;
}
