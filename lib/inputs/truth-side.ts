// The ground truths once their ids are settled, whichever form the predictions have.
import { counted, nameSome } from "../base/text.ts";
import type { Pairing } from "./choose-key.ts";
import { ROW } from "./keys.ts";
import { readMetadata } from "./metadata.ts";
import type { InputOptions } from "./sample.ts";
import { type Column, fieldsOf } from "./table.ts";
import type { TruthFiles } from "./truth-files.ts";
import { idKeyOf, idsOf, truthsOf, type TruthTable } from "./truth-table.ts";

export interface TruthSide extends TruthFiles {
  /** Where they were found, for people. */
  origin: string;
  /** A folder's metadata. */
  columns?: Column[];
}

export function tableTruths(found: TruthTable, { truthKey }: Pairing, { idColumn }: InputOptions): TruthSide {
  const { column, notes, table: { split, files, whyPartial } } = found;
  const origin = [
    `column "${column.name}"`,
    split && `split "${split}"`,
    files.length > 1 && counted(files.length, "shard"),
  ];
  return {
    truths: truthsOf(found, idsOf(idKeyOf(found, truthKey, idColumn !== undefined))),
    origin: origin.filter(Boolean).join(", "),
    notes,
    caveats: whyPartial ? [`The ground truths may be only part of their data set: ${whyPartial}`] : [],
  };
}

export async function withMetadata(side: TruthSide, gtDir: string): Promise<TruthSide> {
  const { columns, caveats } = await readMetadata(gtDir, side.truths);
  const truths = columns.length > 0
    ? side.truths.map((truth, row) => ({ ...truth, fields: fieldsOf(columns, row) }))
    : side.truths;
  return { ...side, truths, columns, caveats: [...side.caveats, ...caveats] };
}

/** What two sides were paired by, for people. */
export function describeKeys({ truthKey, predictionKey }: Pairing, areBothTables: boolean): string {
  const [truth, prediction] = [truthKey, predictionKey].map(({ name }) =>
    name === ROW ? "row number" : /^(file|folder) name$/.test(name) ? name : `"${name}"`
  );
  if (truth !== prediction) return `${truth} and ${prediction}`;
  return truthKey.name === ROW && areBothTables ? "position" : truth;
}

export function strayCaveats(names: readonly string[], noun = "prediction"): string[] {
  const strays = [...new Set(names)];
  return strays.length > 0
    ? [`No figure counts ${counted(strays.length, noun)} without a ground truth: ${nameSome(strays)}`]
    : [];
}
