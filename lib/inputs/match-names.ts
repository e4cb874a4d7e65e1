// Matches file names, folder names or a column's values with the ground truths in a folder.
import { isImageName, sampleId } from "./listing.ts";
import { isCodeName, stemOf, withoutCandidate } from "../render/code-names.ts";
import { type RowFinder, rowFinder } from "./keys.ts";
import type { TruthFiles, TruthFolder } from "./truth-files.ts";

/** One way to match names with ground truths: by whole name, or by the digits in the name. */
export interface NameMatch {
  files: TruthFiles;
  isByDigits: boolean;
  /** Returns the index in `files.truths` for a name. */
  find: RowFinder;
  /** How many ground truths were matched. */
  matched: number;
}

/** Returns the way of matching `names` that pairs the most ground truths, or undefined if neither way is usable. */
export function matchNames(
  { digits, names: named, isFlat }: TruthFolder,
  names: readonly string[],
  origin: "folders" | "files" | "table",
): NameMatch | undefined {
  const match = (files: TruthFiles | Error, isByDigits: boolean): NameMatch[] => {
    if (files instanceof Error) return [];
    const ids = files.truths.map(({ id }) => id);
    const find = origin === "table" ? cellFinder(ids, isByDigits) : fileFinder(ids, isByDigits);
    const matched = new Set(names.map(find).filter((row) => row !== undefined)).size;
    return [{ files, isByDigits, find, matched }];
  };
  const byName = match(named, false);
  const byDigits = match(digits, true);
  const ids = named instanceof Error ? [] : named.truths.map(({ id }) => id);

  // Two hashes that share four digits by chance are not the same id.
  const areHashes = ids.some((id) => /^[\da-f-]{12,}$/i.test(id) && /[a-f]/i.test(id));
  const digitsSkipFiles = Boolean(byDigits[0]?.files.caveats.length);
  if (areHashes && byName[0].matched > 0 && (origin !== "folders" || digitsSkipFiles)) return byName[0];
  // Matching by digits would skip `2.png` beside `10582.png`, and give the other files the same ids as their names do.
  const areNumbers = ids.every((id) => /^\d+$/.test(id)) && ids.length > (byDigits[0]?.files.truths.length ?? 0);
  const preferred = areNumbers || isFlat && origin !== "folders" ? [...byName, ...byDigits] : [...byDigits, ...byName];
  return preferred.sort((a, b) => b.matched - a.matched)[0];
}

function fileFinder(ids: string[], isByDigits: boolean): RowFinder {
  const rows = new Map(ids.map((id, row) => [id.normalize(), row]));
  if (isByDigits) return (name) => rows.get(sampleId(name) ?? "");
  const find = (name: string) => rows.get(name.normalize()) ?? rows.get(withoutCandidate(name).normalize());
  if (!ids.every((id) => /^\d+$/.test(id))) return find;
  // If every id is a number, the only number in a name is its id, however short: `2_pred` beside `10582_pred`.
  const numberIn = (name: string) => /^(?:\D*[._ -])?(\d+)(?:[._ -]\D*)?$/.exec(name)?.[1] ?? "";
  return (name) =>
    find(name) ?? rows.get(sampleId(name) ?? "") ?? rows.get(numberIn(name)) ??
      rows.get(numberIn(withoutCandidate(name)));
}

/** A cell may be the path of a ground truth, or an id whose leading zeros a spreadsheet or JSON has dropped. */
function cellFinder(ids: string[], isByDigits: boolean): RowFinder {
  const find = rowFinder({ values: ids });
  return (value) => {
    let name = value;
    if (isImageName(value) || isCodeName(value)) {
      const parts = value.split(/[/\\]/);
      const isNamedByFolder = /^(image|index)$/.test(stemOf(value));
      name = isNamedByFolder ? parts.at(-2) ?? value : stemOf(parts.at(-1)!);
    }
    return find(value) ?? find(name) ?? (isByDigits ? find(sampleId(name) ?? "") : undefined);
  };
}
