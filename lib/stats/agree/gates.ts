import type { Gated } from "../gates/gate.ts";
import type { Item } from "../kind.ts";
import { type AgreementRow, STATISTICS, subjectOf } from "./rows.ts";

/** A row of an agreement. What it is about stands for its model, so that each pair is tested by itself. */
type Row = Item & AgreementRow;

export const AGREEMENT: Gated<Row> = {
  name: "agreement",
  gateFields: Object.entries(STATISTICS).map(([name, [, least]]) => ({ name, isScore: least < 0, form: "whole" })),
  status: () => "scored",
  gateItems: (field, rows) => rows.filter(({ statistic }) => statistic === field),
  gateValue(field, [row], { whole }: { whole: readonly Row[] }) {
    const nothing = { value: null, items: [], values: [] };
    if (!row) {
      const known = [...new Set(whole.map(({ statistic }) => statistic))];
      return { ...nothing, notes: [`these sources have ${known.join(", ")}, and not ${field}`] };
    }
    const { value, n, reason, unmatched = 0, without_value = 0 } = row;
    const left = unmatched + without_value;
    const lacks = `it leaves out ${left} of ${left + n} ids: ${unmatched} unmatched, ${without_value} with no value`;
    return {
      ...nothing,
      value,
      range: [STATISTICS[row.statistic][1], 1],
      notes: [reason ?? [], left > 0 ? lacks : []].flat(),
    };
  },
};

export function gatedRows(rows: readonly AgreementRow[]): Row[] {
  return rows.map((row) => ({ ...row, id: row.statistic, model: subjectOf(row) }));
}
