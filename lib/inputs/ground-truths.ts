// Reads `--gt_dir`, which is a folder of files or a table, and gives the ground truths their ids and fields.
import { join } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { counted } from "../base/text.ts";
import type { Pairing } from "./choose-key.ts";
import { isUnique, rowKey } from "./keys.ts";
import { isFolder } from "./listing.ts";
import { readMetadata } from "./metadata.ts";
import type { InputOptions } from "./sample.ts";
import { type Column, rowFields } from "./table.ts";
import { findTable, isDataFile, isTableFile } from "./table-files.ts";
import { listTruthFiles, type TruthFiles, type TruthFolder } from "./truth-files.ts";
import { chooseIdKey, keyToIds, readTruthTable, tableRowsToTruths, type TruthTable } from "./truth-table.ts";

export type GroundTruths = TruthFolder | TruthTable;

type Options = Omit<InputOptions, "predDir">;

/** Reads the ground truths, whose ids are chosen later, during pairing. Throws a ValidationError if there are none. */
export async function readTruths(options: Options): Promise<GroundTruths> {
  const { gtDir, gtColumn, split } = options;
  if (isTableFile(gtDir)) return await readTruthTable(findTable(gtDir)!, options);

  const isSplitFolder = split !== undefined && isFolder(join(gtDir, split));
  const truthFolder = listTruthFiles(isSplitFolder ? join(gtDir, split) : gtDir);
  const wantsTable = gtColumn !== undefined || split !== undefined && !isSplitFolder;
  if (!wantsTable && !(truthFolder.digits instanceof Error)) return truthFolder;
  // A data set's folder may also hold an image for its README, so a table wins over files that have no numeric ids.
  const hasFiles = !(truthFolder.names instanceof Error) || truthFolder.hasDuplicates;
  const table = findTable(gtDir, split, isDataFile) ??
    (hasFiles && !wantsTable ? undefined : findTable(gtDir, split, (name) => /\.(jsonl|ndjson|[ct]sv)$/i.test(name)));
  if (table) return await readTruthTable(table, options);
  if (gtColumn !== undefined) throw new ValidationError(`--gt-column ${gtColumn}: no table found at ${gtDir}`);
  if (wantsTable) throw new ValidationError(`--split ${split}: ${gtDir} has no folder or table of that name`);
  if (truthFolder.names instanceof Error) throw truthFolder.names;
  return truthFolder;
}

/** Reads the ground truths of a run that is already scored, with the choice of ids that matches the most of `ids`. */
export async function readTruthsForIds(
  options: Options,
  ids: string[],
): Promise<Pick<TruthFiles, "truths" | "caveats">> {
  const source = await readTruths(options);
  const scored = new Set(ids);
  const bestMatch = <T>(choices: T[], idsIn: (choice: T) => string[]) => {
    const known = (choice: T) => idsIn(choice).filter((id) => scored.has(id)).length;
    return choices.sort((a, b) => known(b) - known(a))[0];
  };
  if (!("table" in source)) {
    const truthFolder = [source.digits, source.names].filter((files): files is TruthFiles => !(files instanceof Error));
    return bestMatch(truthFolder, ({ truths }) => truths.map(({ id }) => id));
  }
  const named = source.keys.find(({ name }) => name === options.idColumn?.split(":")[0]);
  const keys = [chooseIdKey(source, named, true), ...source.keys.filter(isUnique), rowKey(source.rowCount)];
  return {
    truths: tableRowsToTruths(source, keyToIds(bestMatch(keys, keyToIds))).filter(({ error }) => !error),
    caveats: [],
  };
}

/** Ground truths whose ids have been chosen. */
export interface TruthSide extends TruthFiles {
  /** Where they were found, for messages. */
  origin: string;
  /** The columns of a folder's metadata, and each ground truth's whole row of it. */
  columns?: Column[];
  values?: Record<string, unknown>[];
}

export function tableTruths(source: TruthTable, { truthKey }: Pairing, { idColumn }: InputOptions): TruthSide {
  const { column, notes, table: { split, files, partialReason: whyPartial } } = source;
  const origin = [`column "${column.name}"`];
  if (split) origin.push(`split "${split}"`);
  if (files.length > 1) origin.push(counted(files.length, "shard"));
  const truths = tableRowsToTruths(source, keyToIds(chooseIdKey(source, truthKey, idColumn !== undefined)));
  const caveats = whyPartial ? [`The ground truths may be only part of their data set: ${whyPartial}`] : [];
  return { truths, origin: origin.join(", "), notes, caveats };
}

/** Adds the fields from a folder's metadata files to its ground truths. */
export async function withMetadata(side: TruthSide, gtDir: string): Promise<TruthSide> {
  const { columns, values, caveats } = await readMetadata(gtDir, side.truths);
  const truths = side.truths.map((truth, row) => ({ ...truth, fields: rowFields(columns, row) }));
  return { ...side, truths, columns, values, caveats: [...side.caveats, ...caveats] };
}
