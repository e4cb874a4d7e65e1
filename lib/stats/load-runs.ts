import { realpathSync } from "node:fs";
import { ValidationError } from "../base/errors.ts";
import { listNames } from "../base/text.ts";
import { isFolder } from "../inputs/listing.ts";
import { type PartialOptions, requireFinished } from "../run/gaps.ts";
import { compareItems } from "../run/identity.ts";
import { readRunLogs } from "../run/run-log.ts";
import type { ResultRecord, RunRecord } from "../store/records.ts";
import type { Place, ReadOptions } from "../store/scan.ts";
import { checkExtraIds, type FieldOptions, groupingOf, requireFields } from "./fields.ts";
import { type FolderPaths, freeIfLarge, type Item, type Kind, kindOf, type LoadedRun } from "./kind.ts";

export interface LoadRunsOptions extends FieldOptions, PartialOptions, FolderPaths {
  /** The store's folder. */
  store: string;
  /** The kind of run to load, if runs of several kinds share a name. */
  kind?: string;
  /** Load a run even if it mixes results of different settings, to read its records. @default false */
  mixed?: boolean;
}

/** Thrown for a name that is neither a stored run nor a folder. `index` is its position among the requested names. */
export class UnknownRunError extends ValidationError {
  constructor(message: string, readonly index: number) {
    super(message);
  }
}

/** Reads the store's runs, oldest first. Runs of different kinds may share a name. */
export async function readStoredRuns(
  kinds: readonly Kind[],
  store: string,
  options: ReadOptions & FieldOptions = {},
): Promise<LoadedRun[]> {
  const toItem = (
    record: ResultRecord,
    { kind, place, runRecord }: { kind: Kind; place: Place; runRecord?: RunRecord },
  ): Item => {
    const item = kind.item(record, options, runRecord);
    return Object.assign(item, { place }, groupingOf(record, options, item.sample));
  };
  const logs = await readRunLogs(store, kinds, toItem, options);
  return logs.sort((a, b) => a.updated - b.updated).map((log) => {
    const { entries, ...rest } = log.current();
    log.release();
    freeIfLarge(entries.length, { full: false });
    const items = entries.map(({ value }) => value).sort(compareItems);
    const run = { kind: log.kind.name, name: log.name, items, updated: new Date(log.updated).toISOString(), ...rest };
    return kindOf(kinds, run).complete?.(run) ?? run;
  });
}

/**
 * Loads runs by their names in the store, or folders by their paths. A bare name that is both means the stored run.
 * Refuses a run that is unfinished (unless `partial`), mixes settings or lacks the requested fields.
 *
 * @param requested for each run, its name or a list of possible names, of which the first that exists is used
 */
export async function loadNamedRuns(
  kinds: readonly Kind[],
  requested: readonly (string | string[])[],
  options: LoadRunsOptions,
): Promise<LoadedRun[]> {
  const inStore = requested.flat().filter((name) => !(/^\.+$|\//.test(name) && isFolder(name)));
  const stored = inStore.length > 0 ? await readStoredRuns(kinds, options.store, { ...options, run: inStore }) : [];
  freeIfLarge(stored.reduce((count, { items }) => count + items.length, 0));
  const exists = (name: string) => stored.some((run) => run.name === name) || isFolder(name);
  const names = requested.map((name) => [name].flat()).map((choices) => choices.find(exists) ?? choices.at(-1)!);
  const runs: LoadedRun[] = [];
  for (const name of names) {
    const named = stored.filter((run) => run.name === name && run.kind === (options.kind ?? run.kind));
    const matches = named.length > 1 ? named.filter((run) => !kindOf(kinds, run).yieldsName) : named;
    if (matches.length > 1) {
      const kindNames = matches.map(({ kind }) => kind).join(" and ");
      throw new ValidationError(`there are ${kindNames} runs named ${name}: choose one with --kind`);
    }
    if (matches.length === 0 && !isFolder(name)) {
      throw new UnknownRunError(await describeUnknownRun(kinds, name, options), runs.length);
    }
    if (matches.length === 1) warnIfOtherFolder(name, kindOf(kinds, matches[0]).folderOf?.(matches[0]), options);
    const run = matches[0] ?? folderRun(kinds, name, options);
    if (run.conflict && !options.mixed) throw new ValidationError(`run ${name}: ${run.conflict}`);
    requireFinished(name, run.gaps, options);
    requireFields(run, options);
    runs.push(run);
  }
  if (options.extra) checkExtraIds(options.extra, runs, options.reporter);
  // Folders that share a name are told apart by their paths.
  const sharesName = (i: number) => runs.some((other, j) => other.name === runs[i].name && i !== j);
  return runs.map((run, i) => ({ ...run, name: sharesName(i) ? names[i] : run.name, namedAs: names[i] }));
}

/** Warns if `name` is a folder here, but the stored run of that name scored a different folder. */
function warnIfOtherFolder(name: string, scored: unknown, { reporter }: LoadRunsOptions): void {
  if (typeof scored !== "string" || !isFolder(name)) return;
  if (isFolder(scored) && realpathSync(scored) === realpathSync(name)) return;
  reporter?.log("warn", `${name} is the store's run of ${scored}. For the folder of that name here, write ./${name}`);
}

function folderRun(kinds: readonly Kind[], path: string, options: LoadRunsOptions): LoadedRun {
  const run = kinds.find((kind) => kind.readFolder)!.readFolder!(path, options);
  return { ...run, items: run.items.map((item) => ({ ...item, ...groupingOf(item, options) })) };
}

async function describeUnknownRun(kinds: readonly Kind[], name: string, { store, kind }: LoadRunsOptions) {
  const newestFirst = [...new Set((await readStoredRuns(kinds, store)).map((run) => run.name).reverse())];
  const contents = newestFirst.length > 0 ? `has ${listNames(newestFirst)}` : "is empty. Name another with --store";
  return `${name} is neither a folder nor a ${kind ? `${kind} ` : ""}run in the store ${store}, which ${contents}`;
}
