// Matches names, of files or in a column, with a folder's ground truths.
import { isImageName, sampleId } from "./listing.ts";
import { isCodeName, stemOf } from "../render/code-names.ts";
import { finderOf } from "./keys.ts";
import { withoutCandidate } from "./prediction-files.ts";
import type { Namings, TruthFiles } from "./truth-files.ts";

/** One way to tell which ground truth a name stands for. */
export interface NameMatch {
  files: TruthFiles;
  isByDigits: boolean;
  /** The place of a name's ground truth among `files.truths`. */
  find(name: string): number | undefined;
  /** How many ground truths it finds for the names. */
  matched: number;
}

/**
 * Of the ways to read the names, the one that pairs the most ground truths; undefined if there is no way.
 *
 * @param origin where the names are from
 */
export function matchNames(
  { digits, names: named, isFlat }: Namings,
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
  const [byName, byDigits] = [match(named, false), match(digits, true)];
  const ids = named instanceof Error ? [] : named.truths.map(({ id }) => id);

  // Two hashes that share four digits by chance are not one id.
  const areHashes = ids.some((id) => /^[\da-f-]{12,}$/i.test(id) && /[a-f]/i.test(id));
  if (areHashes && byName[0].matched > 0 && (origin !== "folders" || byDigits[0]?.files.caveats.length)) {
    return byName[0];
  }
  // Digits would leave out `2.png` beside `10582.png`, and give the others the ids that their names do.
  const areNumbers = ids.every((id) => /^\d+$/.test(id)) && ids.length > (byDigits[0]?.files.truths.length ?? 0);
  const preferred = areNumbers || isFlat && origin !== "folders" ? [...byName, ...byDigits] : [...byDigits, ...byName];
  return preferred.sort((a, b) => b.matched - a.matched)[0];
}

function fileFinder(ids: string[], isByDigits: boolean): NameMatch["find"] {
  const rows = new Map(ids.map((id, row) => [id.normalize(), row]));
  if (isByDigits) return (name) => rows.get(sampleId(name) ?? "");
  const find = (name: string) => rows.get(name.normalize()) ?? rows.get(withoutCandidate(name).normalize());
  if (!ids.every((id) => /^\d+$/.test(id))) return find;
  // Where every id is a number, a name's only number is its id, however short: `2_pred` beside `10582_pred`.
  const numberIn = (name: string) => /^(?:\D*[._ -])?(\d+)(?:[._ -]\D*)?$/.exec(name)?.[1] ?? "";
  return (name) =>
    find(name) ?? rows.get(sampleId(name) ?? "") ?? rows.get(numberIn(name)) ??
      rows.get(numberIn(withoutCandidate(name)));
}

/** A cell may name a file or its folder, and a spreadsheet or JSON's numbers drop the zeros that an id starts with. */
function cellFinder(ids: string[], isByDigits: boolean): NameMatch["find"] {
  const find = finderOf({ name: "", role: "id", values: ids });
  return (value) => {
    const parts = value.split(/[/\\]/);
    const isFile = isImageName(value) || isCodeName(value);
    const name = !isFile
      ? value
      : /^(image|index)$/.test(stemOf(value))
      ? parts.at(-2) ?? value
      : stemOf(parts.at(-1)!);
    return find(value) ?? find(name) ?? (isByDigits ? find(sampleId(name) ?? "") : undefined);
  };
}
