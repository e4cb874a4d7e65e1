// All that uieval knows about what its earlier versions stored. It is applied on reading, and no file is rewritten.
import type { RunRecord } from "./records.ts";

/** uieval 0.1 stored a sample's notes as these words, without their codes. */
const NOTES_OF_0_1: Record<string, string> = {
  "resizing lifted white over 1, so the contrast metrics saw an almost black prediction": "darkened",
  "neither image has text, which scores TextJaccard 0": "no_text",
  "both images are flat, which scores PolarityConsistency 0": "flat",
  "transparent pixels counted with their hidden colour": "transparent",
  "EXIF rotation was ignored": "oriented",
};

/** Gives a `bench` record, or a sample's `meta.json`, the fields that its version did not write. It changes its argument. */
export function migrateSample(sample: Record<string, unknown>): void {
  const notes = Array.isArray(sample.notes) ? sample.notes : [];
  sample.note_codes ??= notes.flatMap((text) => NOTES_OF_0_1[text] ?? []);
  // Before 0.4 only `reference` had notes, and not for every bug, so a sample without one says nothing.
  if (sample.profiles_differ === undefined) sample.profiles_differ = notes.length > 0 ? true : null;
  sample.refused ??= {};
  sample.weights ??= {};
  sample.version ??= null;
  sample.device ??= null;
}

/** Whether a version of uieval read an image format otherwise than Pillow, or not at all. Its scores are then redone. */
export function wasMisread(version: string | null, format: string | undefined): boolean {
  return version !== null && version.startsWith("0.1.") && ["gif", "tiff", "avif", "bmp"].includes(format ?? "");
}

/** Gives the name of each run record's list of items. uieval 0.1 named none, so its records join the first named list. */
export function listNamesOf(runRecords: readonly RunRecord[]): (record: RunRecord) => string | undefined {
  const firstName = runRecords.find(({ list }) => list)?.list;
  return ({ list = firstName }) => list;
}

/** uieval 0.1 let a run hold results of different settings. A run that only it wrote opens all the same, with a caveat. */
export function mayMixSettings(runRecords: readonly RunRecord[]): boolean {
  return runRecords.every(({ list }) => list === undefined);
}

/** The settings of an `a2ui-eval` run, with the values that held for those that uieval 0.1 did not record. */
export function migrateA2uiSettings(settings: RunRecord["settings"] = {}): RunRecord["settings"] {
  return { protocol: "0.9", snapshot: "@a2ui/web_core 0.11.0", strict: false, repair_retries: 0, ...settings };
}

/** A judge's stored verdict, without the hash of its settings that versions before 0.4 wrote. */
export function migrateVerdict<R extends object>(record: R): R {
  const { settings_sha256: _, ...verdict } = record as R & { settings_sha256?: string };
  return verdict as R;
}

interface StoredVerdict {
  raw: string;
  parse_mode: string;
  swapped?: boolean;
  value?: unknown;
  answer_format?: { field?: string; rubric?: object };
}

/**
 * Whether a judge's stored reply must be read again. Before 0.4, the first verdict in a reply decided, even a part's.
 * Most replies are one flat object, which every version reads alike, and sparing those keeps a large run quick to open.
 *
 * @param version that of the uieval that stored it; undefined if its file has no run record
 */
export function hasOutdatedReading(verdict: StoredVerdict, version: string | undefined): boolean {
  const { raw, parse_mode, swapped, answer_format } = verdict;
  if (raw === "" || version !== undefined && !/^0\.[0-3]\./.test(version)) return false;
  // Only the run record says how a swapped answer was mapped back.
  if (swapped) return version !== undefined;
  if (raw.includes("<") || raw.includes("{", raw.indexOf("{") + 1)) return true;
  return answer_format ? !statesItsValue(verdict) : parse_mode !== "json";
}

/** Whether a reply is only a JSON object that has the stored value once, as it is, and no overall verdict or scale beside it. */
function statesItsValue({ raw, value, answer_format: { field, rubric } = {} }: StoredVerdict): boolean {
  const source = raw.startsWith("```json") && raw.endsWith("```") ? raw.slice(7, -3) : raw;
  let object: Record<string, unknown>;
  try {
    object = JSON.parse(source);
  } catch {
    return false;
  }
  if (object === null || !value && value !== 0) return false;
  const keys = Object.keys(object);
  if (keys.some((key) => /overall|final|max|out_?of|scale|range|[^a-z_]/.test(key))) return false;
  const name = field ?? ["answer", "score", "rating", "verdict"].find((key) => keys.includes(key));
  const stated = rubric ? Object.entries(value) : [[name, value]];
  return stated.every(([key, stored]) =>
    object[key as string] === stored && source.indexOf(`"${key}"`) === source.lastIndexOf(`"${key}"`)
  );
}

/**
 * How a batch job is billed. uieval 0.1 kept no ledger and recorded no ceiling, so `estimate` stands in for the ceiling,
 * and the replies that have reached the store are counted from there.
 */
export function migrateJob<Ceiling>(
  { ceiling }: { ceiling?: Ceiling },
  estimate: () => Ceiling,
): { ceiling: Ceiling; isBilledFromStore: boolean } {
  return { ceiling: ceiling ?? estimate(), isBilledFromStore: !ceiling };
}
