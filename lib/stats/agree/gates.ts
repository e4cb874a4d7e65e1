import type { Gated } from "../gates/gate.ts";
import type { Item } from "../kind.ts";
import { type AgreementRow, minimumOf, STATISTICS } from "./rows.ts";

/** A row of an agreement as a gate's item. Its `model` names the sources, so that each pair is tested separately. */
type Row = Item & AgreementRow;

export const AGREEMENT: Gated<Row> = {
  name: "agreement",
  gateFields: Object.entries(STATISTICS).map(([name, [, least]]) => ({ name, isScore: least < 0, form: "whole" })),
  status: () => "scored",
  gateItems: (field, rows) => rows.filter(({ statistic }) => statistic === field),
  gateValue(field, [row], { whole }) {
    const empty = { value: null, items: [], values: [] };
    if (!row) {
      const known = [...new Set(whole.map(({ statistic }) => statistic))];
      return { ...empty, notes: [`these sources have ${known.join(", ")}, and not ${field}`] };
    }
    const { value, n, reason, unmatched = 0, without_value = 0 } = row;
    const omitted = unmatched + without_value;
    const causes = `${unmatched} unmatched, ${without_value} with no value`;
    const note = `it leaves out ${omitted} of ${omitted + n} ids: ${causes}`;
    const notes = [reason ?? [], omitted > 0 ? note : []].flat();
    return { ...empty, value, range: [minimumOf(row.statistic), 1], notes };
  },
};

export function gatedRows(rows: readonly AgreementRow[]): Row[] {
  const subjectOf = ({ a, b, among }: AgreementRow) => {
    if (a !== undefined) return `${a} against ${b}`;
    return among === undefined ? "all sources" : `the raters of ${among}`;
  };
  return rows.map((row) => ({ ...row, id: row.statistic, model: subjectOf(row) }));
}
