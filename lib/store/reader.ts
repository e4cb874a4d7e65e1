import { createReadStream } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, reasonOf, ValidationError } from "../base/errors.ts";
import { MAX_TEXT_BYTES } from "../base/input.ts";
import { parseJsonItem } from "../base/json-lines.ts";
import { splitLines } from "../base/lines.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { STORE_VERSION } from "./envelope.ts";
import { type RecordKind, type RecordOf, type StoreRecord, storeRecord } from "./records.ts";

export interface ReadOptions {
  /** Only this run's records. */
  run?: string;
  reporter?: Reporter;
}

/** The latest record of one kind for each `(run, model, id, repeat)`. A store that does not exist is empty. */
export async function readRecords<Kind extends RecordKind>(
  store: string,
  kind: Kind,
  options: ReadOptions = {},
): Promise<RecordOf<Kind>[]> {
  const latest = new Map<string, StoreRecord>();
  for await (const record of scanRecords(store, options)) {
    if (record.kind !== kind) continue;
    const key = JSON.stringify([record.run, record.model, record.id, record.repeat]);
    if (record.at >= (latest.get(key)?.at ?? "")) latest.set(key, record);
  }
  return [...latest.values()] as RecordOf<Kind>[];
}

/** Streams every record, superseded ones too. A torn last line is skipped with a notice; other damage is an error. */
export async function* scanRecords(
  store: string,
  { run, reporter = SILENT }: ReadOptions = {},
): AsyncGenerator<StoreRecord> {
  for (const path of await recordFiles(store)) {
    for await (const { number, bytes, ended } of splitLines(createReadStream(path), MAX_TEXT_BYTES)) {
      const text = bytes?.toString().trim() ?? "too long";
      if (text === "") continue;
      const item = parseJsonItem(`${path}, line ${number}`, text, storeRecord);
      if (item.error === undefined) {
        if (run === undefined || item.value.run === run) yield item.value;
      } else if (!ended && item.raw === undefined) {
        reporter.log("warn", `${item.where} was cut off while it was written, and is skipped`);
      } else throw new ValidationError(`${item.where}: ${newerVersion(item.raw) ?? `not a record: ${item.error}`}`);
    }
  }
}

function newerVersion(raw: unknown): string | undefined {
  const v = Number((raw as { v?: unknown } | null | undefined)?.v);
  return v > STORE_VERSION ? `record version ${v} is newer than this uieval's ${STORE_VERSION}: upgrade it` : undefined;
}

async function recordFiles(store: string): Promise<string[]> {
  try {
    const names = (await readdir(store)).filter((name) => name.endsWith(".jsonl") && !name.startsWith("."));
    return names.sort().map((name) => join(store, name));
  } catch (cause) {
    if (errorCode(cause) === "ENOENT") return [];
    throw new ValidationError(`cannot read the store ${store}: ${reasonOf(cause)}`, { cause });
  }
}
