// Everything that is specific to files stored by earlier versions. It is applied on reading, and no file is rewritten.
import type { RunRecord } from "./records.ts";

/** uieval 0.1 stored a sample's notes as these words, without their codes. */
const NOTES_OF_0_1: Record<string, string> = {
  "resizing lifted white over 1, so the contrast metrics saw an almost black prediction": "darkened",
  "neither image has text, which scores TextJaccard 0": "no_text",
  "both images are flat, which scores PolarityConsistency 0": "flat",
  "transparent pixels counted with their hidden colour": "transparent",
  "EXIF rotation was ignored": "oriented",
};

/** Adds the fields that older versions did not write to a `bench` record or a sample's `meta.json`, in place. */
export function migrateSample(sample: Record<string, unknown>): void {
  const notes = Array.isArray(sample.notes) ? sample.notes : [];
  sample.note_codes ??= notes.flatMap((text) => NOTES_OF_0_1[text] ?? []);
  // Before 0.4 only `reference` had notes, and not for every bug, so without a note the answer is not known.
  if (sample.profiles_differ === undefined) sample.profiles_differ = notes.length > 0 ? true : null;
  sample.refused ??= {};
  sample.weights ??= {};
  sample.version ??= null;
  sample.device ??= null;
}

/** Whether a version of uieval decoded an image format differently from Pillow. Such samples are scored again. */
export function wasMisread(version: string | null, format: string | undefined): boolean {
  return version !== null && version.startsWith("0.1.") && ["gif", "tiff", "avif", "bmp"].includes(format ?? "");
}

/** Returns a function that names a run record's list of items. uieval 0.1 named none, so its records join the first list. */
export function listNamesOf(runRecords: readonly RunRecord[]): (record: RunRecord) => string | undefined {
  const firstName = runRecords.find(({ list }) => list)?.list;
  return ({ list = firstName }) => list;
}

/** uieval 0.1 let a run hold results of different settings. A run written only by 0.1 still opens, with a caveat. */
export function mayMixSettings(runRecords: readonly RunRecord[]): boolean {
  return runRecords.every(({ list }) => list === undefined);
}

/** Completes the settings of an `a2ui-eval` run with the fixed values that uieval 0.1 used and did not record. */
export function migrateA2uiSettings(settings: RunRecord["settings"] = {}): RunRecord["settings"] {
  return { protocol: "0.9", snapshot: "@a2ui/web_core 0.11.0", strict: false, repair_retries: 0, ...settings };
}

/** Returns a stored verdict without `settings_sha256`, which versions before 0.4 wrote. */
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
 * Whether a judge's stored reply must be parsed again. Before 0.4, the first verdict in a reply was taken, even if it was
 * about only a part of the page. Most replies are one flat object, which all versions parse alike, so those are skipped.
 *
 * @param version the version of uieval that stored the reply; undefined if its file has no run record
 */
export function hasOutdatedReading(verdict: StoredVerdict, version: string | undefined): boolean {
  const { raw, parse_mode, swapped, answer_format } = verdict;
  if (raw === "" || version !== undefined && !/^0\.[0-3]\./.test(version)) return false;
  // Only the run record says how a swapped answer was mapped back.
  if (swapped) return version !== undefined;
  if (raw.includes("<") || raw.includes("{", raw.indexOf("{") + 1)) return true;
  return answer_format ? !statesItsValue(verdict) : parse_mode !== "json";
}

/** Whether a reply is a bare JSON object that states the stored value exactly once, with no overall verdict or scale. */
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
 * Returns how a batch job is billed. uieval 0.1 kept no ledger and recorded no ceiling. For its jobs, `estimate` supplies
 * the ceiling, and the cost of replies that are in the store is counted from their records.
 */
export function migrateJob<Ceiling>(
  { ceiling }: { ceiling?: Ceiling },
  estimate: () => Ceiling,
): { ceiling: Ceiling; isBilledFromStore: boolean } {
  return { ceiling: ceiling ?? estimate(), isBilledFromStore: !ceiling };
}
