// Decides whether `--gt_dir` is a folder of files or a table.
import { join } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { isUnique, rowKey } from "./keys.ts";
import { isFolder } from "./listing.ts";
import type { InputOptions } from "./sample.ts";
import { findTable, isDataFile, isTableFile } from "./table-files.ts";
import { listTruthFiles, type Namings, type TruthFiles } from "./truth-files.ts";
import { idKeyOf, idsOf, readTruthTable, truthsOf, type TruthTable } from "./truth-table.ts";

export type GroundTruths = Namings | TruthTable;

type Options = Omit<InputOptions, "predDir">;

/** Reads the ground truths. Their ids are settled only when they are paired. Throws a ValidationError if there are none. */
export async function readTruths(options: Options): Promise<GroundTruths> {
  const { gtDir, gtColumn, split } = options;
  if (isTableFile(gtDir)) return await readTruthTable(findTable(gtDir)!, options);

  const isSplitFolder = split !== undefined && isFolder(join(gtDir, split));
  const namings = listTruthFiles(isSplitFolder ? join(gtDir, split) : gtDir);
  const wantsTable = gtColumn !== undefined || split !== undefined && !isSplitFolder;
  if (!wantsTable && !(namings.digits instanceof Error)) return namings;
  // A data set's folder may also hold a picture for its README, so a table comes before files that have no ids.
  const hasFiles = !(namings.names instanceof Error) || namings.hasDuplicates;
  const table = findTable(gtDir, split, isDataFile) ??
    (hasFiles && !wantsTable ? undefined : findTable(gtDir, split, (name) => /\.(jsonl|ndjson|[ct]sv)$/i.test(name)));
  if (table) return await readTruthTable(table, options);
  if (gtColumn !== undefined) {
    throw new ValidationError(`--gt-column ${gtColumn}: ${gtDir} is not a table, and holds none`);
  }
  if (wantsTable) throw new ValidationError(`--split ${split}: ${gtDir} has no folder or table of that name`);
  if (namings.names instanceof Error) throw namings.names;
  return namings;
}

/** The ground truths for scores that are there already, under the ids that fit theirs best. */
export async function truthsWithIds(options: Options, ids: string[]): Promise<Pick<TruthFiles, "truths" | "caveats">> {
  const found = await readTruths(options);
  const scored = new Set(ids);
  const mostKnown = <T>(ways: T[], idsIn: (way: T) => string[]) => {
    const known = (way: T) => idsIn(way).filter((id) => scored.has(id)).length;
    return ways.sort((a, b) => known(b) - known(a))[0];
  };
  if (!("table" in found)) {
    const namings = [found.digits, found.names].filter((one): one is TruthFiles => !(one instanceof Error));
    return mostKnown(namings, ({ truths }) => truths.map(({ id }) => id));
  }
  const named = found.keys.find(({ name }) => name === options.idColumn?.split(":")[0]);
  const keys = [idKeyOf(found, named, true), ...found.keys.filter(isUnique), rowKey(found.rowCount)];
  return { truths: truthsOf(found, idsOf(mostKnown(keys, idsOf))).filter(({ error }) => !error), caveats: [] };
}
