import { Buffer } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { open, readdir } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { errorCode, reasonOf, UievalError, ValidationError } from "../base/errors.ts";
import { lineBatches, MAX_TEXT_BYTES } from "../base/input.ts";
import { parseJsonItem } from "../base/json-lines.ts";
import { lazy } from "../base/lazy.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { collectGarbage } from "../packaging/collect-garbage.ts";
import { migrateSample } from "./migrate.ts";
import { envelope, type ResultRecord, type RunRecord, runRecord, STORE_VERSION } from "./records.ts";

export interface ReadOptions {
  /** Only the records of this run, or of these. */
  run?: string | readonly string[];
  reporter?: Reporter;
}

/** The position of a record in its file. Files are only appended to, so it stays valid. */
export interface Place {
  path: string;
  offset: number;
  length: number;
}

/** Matches the start of a line as uieval writes it, so that other runs' records can be skipped without parsing them. */
const OPENING = new RegExp(`^\\{"v":${STORE_VERSION},"kind":"\\w+","run":"([^"\\\\]*)"`);
const CHUNK_BYTES = 2 ** 18;
const CHUNKS_BETWEEN_COLLECTIONS = 32;

/**
 * Streams every record in batches, including superseded records and unknown fields. A store that does not exist is empty.
 * `schemas` validate the results of each kind. A last line that was cut off is skipped with a warning. Any other damage,
 * or a record from a newer version, throws a ValidationError.
 */
export async function* scanStore(
  store: string,
  schemas: ReadonlyMap<string, z.ZodType>,
  { run, reporter = SILENT }: ReadOptions = {},
): AsyncGenerator<[RunRecord | ResultRecord, Place][]> {
  // Compiled, a schema checks a record in a fraction of the time.
  const compiled = new Map([...schemas].map(([kind, schema]) => [kind, lazy(() => z.compile(schema))]));
  const schemaOf = (kind: unknown) => kind === "run" ? runRecord : compiled.get(kind as string)?.() ?? envelope;
  const runs = run === undefined ? null : new Set([run].flat());
  const isUnwanted = (name: unknown) => runs !== null && typeof name === "string" && !runs.has(name);
  let chunks = 0;
  for (const path of await recordFiles(store)) {
    let nextOffset = 0;
    let tornLine: number | undefined;
    try {
      for await (const batch of lineBatches(chunksOf(path), MAX_TEXT_BYTES)) {
        const records: [RunRecord | ResultRecord, Place][] = [];
        for (const { number, bytes } of batch) {
          if (bytes === null) throw damage(path, number, `over the limit of ${MAX_TEXT_BYTES / 2 ** 20} MB`);
          const place = { path, offset: nextOffset, length: bytes.length };
          nextOffset += bytes.length + 1;
          const text = bytes.toString().trim();
          if (text === "" || runs && isUnwanted(OPENING.exec(text)?.[1])) continue;
          if (tornLine !== undefined) throw damage(path, tornLine, "not valid JSON");
          const record = parseRecord(text, schemaOf, path, number);
          if (record === null) tornLine = number;
          else if (!isUnwanted(record.run)) records.push([record, place]);
        }
        yield records;
        if (++chunks % CHUNKS_BETWEEN_COLLECTIONS === 0) collectGarbage();
      }
    } catch (cause) {
      throw cause instanceof UievalError ? cause : unreadable(path, cause);
    }
    if (tornLine) reporter.log("warn", `${path}, line ${tornLine} was cut off while it was written, and is skipped`);
  }
}

/** Reads again the record that a scan found at this place. */
export function recordAt({ path, offset, length }: Place): ResultRecord {
  const bytes = Buffer.allocUnsafe(length);
  // Opened each time, since a run of thousands of shards has more files than a process may hold open.
  const file = openSync(path, "r");
  try {
    readSync(file, bytes, 0, length, offset);
  } finally {
    closeSync(file);
  }
  return JSON.parse(bytes.toString().trim());
}

/** Reads a file in chunks, reusing one buffer. A stream would allocate a new buffer for each chunk. */
async function* chunksOf(path: string): AsyncGenerator<Uint8Array> {
  const file = await open(path);
  try {
    const buffer = new Uint8Array(Math.min((await file.stat()).size + 1, CHUNK_BYTES));
    for (let size; (size = (await file.read(buffer, 0, buffer.length)).bytesRead) > 0;) yield buffer.subarray(0, size);
  } finally {
    await file.close();
  }
}

/** Parses and validates one line. Returns null if it is not JSON. */
function parseRecord(
  text: string,
  schemaOf: (kind: unknown) => z.ZodType,
  path: string,
  line: number,
): ResultRecord | null {
  let raw: { v?: unknown; kind?: unknown } | null;
  try {
    raw = JSON.parse(text);
  } catch {
    return null;
  }
  // The raw object is returned, because the schema's output would drop the unknown fields of nested objects.
  const schema = schemaOf(raw?.kind);
  const version = raw?.v;
  if (raw?.kind === "bench") migrateSample(raw);
  if (z.validate(schema, raw)) return raw as ResultRecord;
  if (Number(version) > STORE_VERSION) {
    throw new ValidationError(
      `${path}, line ${line}: record version ${version} is newer than this uieval's ${STORE_VERSION}: upgrade uieval`,
    );
  }
  throw damage(path, line, `not a record (${parseJsonItem(path, text, schema).error})`);
}

async function recordFiles(store: string): Promise<string[]> {
  try {
    const names = (await readdir(store)).filter((name) => name.endsWith(".jsonl") && !name.startsWith("."));
    return names.sort().map((name) => join(store, name));
  } catch (cause) {
    if (errorCode(cause) === "ENOENT") return [];
    throw unreadable(`the store ${store}`, cause);
  }
}

function damage(path: string, line: number, problem: string): ValidationError {
  return new ValidationError(`${path}, line ${line}: ${problem}. Remove the line, or move the file out of the store`);
}

function unreadable(what: string, cause: unknown): ValidationError {
  return new ValidationError(`cannot read ${what}: ${reasonOf(cause)}`, { cause });
}
