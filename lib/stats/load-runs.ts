import { realpathSync, statSync } from "node:fs";
import { ValidationError } from "../base/errors.ts";
import { nameSome } from "../base/text.ts";
import { type PartialOptions, requireFinished } from "../run/gaps.ts";
import { compareItems } from "../run/identity.ts";
import { readRunLogs } from "../run/run-log.ts";
import type { ResultRecord, RunRecord } from "../store/records.ts";
import type { Place, ReadOptions } from "../store/scan.ts";
import { checkExtraIds, type FieldOptions, groupingOf, requireFields } from "./fields.ts";
import { freeIfLarge, type Item, type Kind, kindOf, type LoadedRun } from "./kind.ts";

export interface LoadRunsOptions extends FieldOptions, PartialOptions {
  store: string;
  /** Which run is meant, where runs of several kinds share a name. */
  kind?: string;
  /** Load a run whose results can't share a mean, to get at its records. */
  mixed?: boolean;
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
 * Loads runs by their names in the store, or folders by their paths. A bare name that is both is the store's.
 * Refuses a run that is unfinished (unless `partial`), mixes settings or lacks the fields asked for.
 *
 * @param wanted each a name, or a list of names of which the first that exists is meant
 */
export async function loadNamedRuns(
  kinds: readonly Kind[],
  wanted: readonly (string | string[])[],
  options: LoadRunsOptions,
): Promise<(LoadedRun & { namedAs: string })[]> {
  const inStore = wanted.flat().filter((name) => !(/^\.+$|\//.test(name) && isFolder(name)));
  const stored = inStore.length > 0 ? await readStoredRuns(kinds, options.store, { ...options, run: inStore }) : [];
  freeIfLarge(stored.reduce((count, { items }) => count + items.length, 0));
  const names = wanted.map((one) => [one].flat())
    .map((ways) => ways.find((name) => stored.some((run) => run.name === name) || isFolder(name)) ?? ways.at(-1)!);
  const runs: LoadedRun[] = [];
  for (const name of names) {
    const matches = stored.filter((run) => run.name === name && run.kind === (options.kind ?? run.kind));
    if (matches.length > 1) {
      const found = matches.map(({ kind }) => kind).join(" and ");
      throw new ValidationError(`there are ${found} runs named ${name}: choose one with --kind`);
    }
    if (matches.length === 0 && !isFolder(name)) throw await unknownRun(kinds, name, options);
    if (matches.length === 1) warnOfNamesake(name, kindOf(kinds, matches[0]).folderOf?.(matches[0]), options);
    const run = matches[0] ?? folderRun(kinds, name, options);
    if (run.conflict && !options.mixed) throw new ValidationError(`run ${name}: ${run.conflict}`);
    requireFinished(name, run.gaps, options);
    requireFields(run, options);
    runs.push(run);
  }
  if (options.extra) checkExtraIds(options.extra, runs, options.reporter);
  // Two folders of one name go by their paths.
  return runs.map((run, i) => ({
    ...run,
    name: runs.some((other, j) => other.name === run.name && i !== j) ? names[i] : run.name,
    namedAs: names[i],
  }));
}

/** Whoever types the name of a folder that is in sight means that folder, and must not get another's scores unawares. */
function warnOfNamesake(name: string, scored: unknown, { reporter }: LoadRunsOptions): void {
  if (typeof scored !== "string" || !isFolder(name)) return;
  if (isFolder(scored) && realpathSync(scored) === realpathSync(name)) return;
  reporter?.log("warn", `${name} is the store's run of ${scored}. For the folder of that name here, write ./${name}`);
}

function folderRun(kinds: readonly Kind[], path: string, options: LoadRunsOptions): LoadedRun {
  const run = kinds.find((kind) => kind.readFolder)!.readFolder!(path, options);
  return { ...run, items: run.items.map((item) => ({ ...item, ...groupingOf(item, options) })) };
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

async function unknownRun(
  kinds: readonly Kind[],
  name: string,
  { store, kind }: LoadRunsOptions,
): Promise<ValidationError> {
  const newestFirst = (await readStoredRuns(kinds, store)).map((run) => run.name).reverse();
  const has = newestFirst.length > 0
    ? `which has ${nameSome(newestFirst)}`
    : "which is empty. Name another with --store";
  return new ValidationError(
    `${name} is neither a folder nor a ${kind ? `${kind} ` : ""}run in the store ${store}, ${has}`,
  );
}
