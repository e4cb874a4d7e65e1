import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { userId } from "../base/json-lines.ts";
import { readRows } from "../base/rows.ts";
import { listNames } from "../base/text.ts";
import { findKeys, isUnique, rowKey } from "../inputs/keys.ts";
import { isFolder, sampleId } from "../inputs/listing.ts";
import { METADATA, type MetadataRow, metadataRows } from "../inputs/metadata.ts";
import { readTable, rowFields, withoutContent } from "../inputs/table.ts";
import { findTable, isParquet, type TableFiles } from "../inputs/table-files.ts";
import { chooseIdKey, keyToIds } from "../inputs/truth-table.ts";
import type { ExtraFields } from "./fields.ts";

const metaRow = z.preprocess((row, context) => {
  if (typeof row === "object" && row !== null && !Array.isArray(row) && !("id" in row)) {
    const fields = listNames(Object.keys(row), 20) || "none";
    context.addIssue({ code: "custom", message: `id is missing. Its fields are ${fields}: name one of them id` });
  }
  return row;
}, z.looseObject({ id: userId }));

/** Reads `--meta`: rows `{id, …}` as JSON lines, CSV or parquet, or a data set's `metadata.json` files. */
export async function readExtraFields(path: string): Promise<ExtraFields> {
  const candidates = isFolder(path) ? [...readdirSync(path).sort(), "."].map((name) => join(path, name, METADATA)) : [];
  const files = !isFolder(path) && basename(path) === METADATA ? [path] : candidates.filter(existsSync);
  if (files.length > 0) return await readMetadataFiles(files);
  const dataSet = isFolder(path) || isParquet(path) ? findTable(path) : undefined;
  if (dataSet) return await readDataSet(dataSet);
  if (isFolder(path)) {
    throw new ValidationError(`--meta ${path}: no folder in it has a ${METADATA}, and it holds no parquet`);
  }
  return byId(await readRows(path, metaRow, { known: ["id", "label"] }));
}

function byId(rows: MetadataRow[]): ExtraFields {
  const extra: ExtraFields = new Map();
  for (const { where, value } of rows) {
    if (extra.has(value.id)) throw new ValidationError(`${where}: id ${value.id} is repeated`);
    extra.set(value.id, value);
  }
  return extra;
}

async function readMetadataFiles(files: string[]): Promise<ExtraFields> {
  const rows: MetadataRow[] = [];
  for (const file of files) rows.push(...await metadataRows(file));
  const extra = byId(rows);
  // `bench` gives the sample `image_0001` the id `0001`, so add that id too if it is unambiguous.
  for (const [digits, [only, other]] of groupBy([...extra.values()], ({ id }) => sampleId(`${id}`))) {
    if (digits && !other && !extra.has(digits)) extra.set(digits, only);
  }
  return extra;
}

/** Without an `id` column, a run may have used any key or the row number, so each must identify only one row. */
async function readDataSet(source: TableFiles): Promise<ExtraFields> {
  const { columns, rowCount, path, partialReason: whyPartial } = await readTable(source, withoutContent);
  const keys = findKeys(columns);
  const main = chooseIdKey({ path, rowCount, keys });
  const others = main.name.toLowerCase() === "id" ? [] : [
    ...keys.filter((key) => isUnique(key) && (key.role === "id" || key.role === "file name")),
    ...whyPartial ? [] : [rowKey(rowCount)],
  ];
  if (whyPartial && others.length === 0 && main.name.toLowerCase() !== "id") {
    throw new ValidationError(`--meta ${path}: ${whyPartial}, and it has no ids, so its rows' numbers are not known`);
  }
  const rows = keyToIds(main).map((id, row) => ({ ...rowFields(columns, row), id }));
  const extra: ExtraFields = new Map();
  for (const key of [main, ...others]) {
    for (const [row, id] of keyToIds(key).entries()) {
      if ((extra.get(id) ?? rows[row]) !== rows[row]) {
        throw new ValidationError(
          `--meta ${path}: it has no column id, and ${id} could be two of its rows. Add that column, or leave out ` +
            "--meta: a bench run keeps its data set's fields",
        );
      }
      extra.set(id, rows[row]);
    }
  }
  return extra;
}
