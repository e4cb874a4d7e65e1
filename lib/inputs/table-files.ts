// Finds the files that make up one table: its split, and all of that split's shards.
import { realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { listNames } from "../base/text.ts";
import { stemOf } from "../render/code-names.ts";
import { EVALUATION_FOLDER, isFolder, listFolder } from "./listing.ts";

export interface TableFiles {
  /** The file or folder that the user named. */
  path: string;
  /** The files, in row order. */
  files: string[];
  /** Set if these files may be only part of the data set, so that row numbers may be off. Says why. */
  partialReason?: string;
  /** The split that was chosen among several. */
  split?: string;
}

/** Deep enough for the Hugging Face hub's `default/test/0000.parquet`, with a level to spare. */
const MAX_DEPTH = 3;
const SHARD_OF_COUNT = /^(.*?)[-_.]?(\d+)-of-(\d+)/s;
const NUMBERED_SHARD = /^(?:(?:part|shard|chunk)[-_]?(\d+)\b.*|(\d+)|(.+?)[-_](\d{4,}))$/s;

export function isParquet(name: string): boolean {
  return /\.parquet$/i.test(name);
}

export function isTableName(name: string): boolean {
  return /\.(jsonl?|ndjson|[ct]sv|parquet)$/i.test(name);
}

export function isTableFile(path: string): boolean {
  return isTableName(path) && !isFolder(path);
}

/** Tests whether a file is named like a data set or a shard, as opposed to a log or metadata. */
export function isDataFile(name: string): boolean {
  return isParquet(name) || isTableName(name) && SHARD_OF_COUNT.test(name);
}

/**
 * Finds the table at a path: the file itself, or the files in the folder that pass `accepts`. Returns undefined if there
 * are none. Throws a ValidationError if a shard is missing, or if `split` does not select exactly one of several splits.
 */
export function findTable(path: string, split?: string, accepts = isDataFile): TableFiles | undefined {
  if (!isFolder(path)) return isTableName(path) ? oneFile(path) : undefined;
  const names = namesUnder(path, MAX_DEPTH);
  const sets = groupBy(names.filter((name) => accepts(basename(name))).map(parseShardName), ({ set }) => set);
  if (sets.size === 0) {
    if (!names.some((name) => name.endsWith(".arrow"))) return;
    throw new ValidationError(`${path} holds Arrow files from save_to_disk. Save the data set with to_parquet instead`);
  }
  const name = chooseSet(path, [...sets.keys()], split);
  const shards = sets.get(name)!.sort((a, b) => a.index - b.index);
  requireAllShards(join(path, name), shards);
  const mayLackFirst = shards[0].count === undefined && shards[0].index > 0;
  return {
    path,
    files: shards.map(({ file }) => join(path, file)),
    partialReason: mayLackFirst ? `the shards of ${path} start at ${shards[0].file}, so one may be missing` : undefined,
    split: split !== undefined && isSplit(name, split) ? name : undefined,
  };
}

export function isSameTable(a: TableFiles, b: TableFiles): boolean {
  return a.files.length === b.files.length &&
    a.files.every((file, i) => realpathSync(file) === realpathSync(b.files[i]));
}

function oneFile(path: string): TableFiles {
  const exists = statSync(path, { throwIfNoEntry: false });
  if (!exists) throw new ValidationError(`cannot read ${path}: no such file or folder`);
  const { index, count } = parseShardName(path);
  const isShard = count === undefined ? index > 0 && /^(part\W?\d|0)\d+\b/.test(stemOf(path)) : count > 1;
  return { path, files: [path], partialReason: isShard ? `${path} is one shard of several` : undefined };
}

function namesUnder(folder: string, depth: number): string[] {
  const { folders, others } = listFolder(folder, "the folder");
  const inner = depth === 0 ? [] : folders.filter((name) => name !== EVALUATION_FOLDER && !name.endsWith(".scores"));
  const nested = inner.flatMap((name) => namesUnder(join(folder, name), depth - 1).map((file) => join(name, file)));
  return [...others, ...nested];
}

interface Shard {
  file: string;
  /** The path without the shard number, such as `data/test`. */
  set: string;
  index: number;
  /** The number of shards, if the file name gives it. */
  count?: number;
}

function parseShardName(file: string): Shard {
  const stem = stemOf(file);
  const counted = SHARD_OF_COUNT.exec(stem);
  if (counted) {
    return { file, set: join(dirname(file), counted[1]), index: Number(counted[2]), count: Number(counted[3]) };
  }
  const [isNumbered, part, bare, prefix = "", suffix] = NUMBERED_SHARD.exec(stem) ?? [];
  return { file, set: join(dirname(file), isNumbered ? prefix : stem), index: Number(part ?? bare ?? suffix ?? 0) };
}

function isSplit(set: string, split: string): boolean {
  return `/${set}/`.toLowerCase().includes(`/${split}/`.toLowerCase());
}

function chooseSet(path: string, sets: string[], split?: string): string {
  if (sets.length === 1) return sets[0];
  let fitting = sets;
  if (split !== undefined) fitting = sets.includes(split) ? [split] : sets.filter((set) => isSplit(set, split));
  if (fitting.length === 1) return fitting[0];
  if (fitting.length === 0) throw new ValidationError(`--split ${split}: ${path} has only ${listNames(sets)}`);
  const problem = `${path} holds several splits or tables (${listNames(fitting)})`;
  throw new ValidationError(`${problem}: choose one with --split, or name its file`);
}

function requireAllShards(set: string, shards: Shard[]): void {
  const clash = shards.findIndex(({ index, count }, i) =>
    i > 0 && (index === shards[i - 1].index || count !== shards[0].count)
  );
  if (clash > 0) {
    const files = `${shards[clash - 1].file} and ${shards[clash].file}`;
    throw new ValidationError(`${set} has the shards of two versions (${files}): remove the older ones`);
  }
  const [{ count, index: lowest }] = shards;
  const highest = shards.at(-1)!.index;
  // Most tools number shards from 0, and a few from 1.
  let first = Math.min(lowest, 1);
  if (count !== undefined) first = highest === count ? 1 : 0;
  const total = count ?? highest - first + 1;
  if (shards.length === total) return;
  const present = new Set(shards.map(({ index }) => index));
  const expected = Array.from({ length: Math.min(total, 1000) }, (_, i) => first + i);
  const missing = expected.filter((index) => !present.has(index)).map((index) => `${index}`.padStart(5, "0"));
  const problem = `${set} is incomplete, with ${shards.length} of its ${total} shards`;
  throw new ValidationError(`${problem} (missing: ${listNames(missing)}). Download the rest`);
}
