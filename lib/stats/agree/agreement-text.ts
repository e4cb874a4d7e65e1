import { groupBy } from "../../base/group-by.ts";
import { counted, printable, truncate } from "../../base/text.ts";
import type { AgreeTable } from "../formats/names.ts";
import { fixed, intervalOf, percent, range } from "../formats/numbers.ts";
import { type Table, terminalTable } from "../formats/table.ts";
import { type Value, valueText } from "../values.ts";
import type { Agreement, SourceCounts } from "./agreement.ts";
import { type AgreementRow, type Disagreement, STATISTICS } from "./rows.ts";
import { metricNotes } from "./source.ts";

/** Formats an agreement for a terminal: all three tables, or only one. */
export function agreementText({ statistics, sources, disagreements, metrics }: Agreement, only?: AgreeTable): string {
  const sections: Record<AgreeTable, string[]> = {
    statistics: [
      ...[...groupBy(statistics, heading).values()].map(statisticsText),
      ...metricNotes(metrics).map(printable),
    ],
    sources: [terminalTable(sourceTable(sources))],
    disagreements: [...groupBy(disagreements, heading).values()]
      .map((rows) => `Largest disagreements\n\n${terminalTable(disagreementTable(rows))}`),
  };
  return (only ? sections[only] : Object.values(sections).flat()).join("\n\n") || "No disagreements";
}

function heading({ a, b, among }: Partial<AgreementRow>): string {
  if (a !== undefined) return `${a} against ${b}`;
  return among === undefined ? "All sources" : `Within ${among}`;
}

function statisticsText(rows: AgreementRow[]): string {
  const format = (value: number | null) => value === null ? "undefined" : fixed(value, 3);
  const [{ unmatched, without_value, n }] = rows;
  const total = n + (unmatched ?? 0) + (without_value ?? 0);
  const omitted = [
    unmatched && `${unmatched} unmatched`,
    without_value && `${without_value} with no value (${percent(without_value / total)})`,
  ];
  const table = terminalTable({
    header: ["Statistic", "Value", "95% CI", "n"],
    rows: rows.map((row) => [STATISTICS[row.statistic][0], format(row.value), range(intervalOf(row), format), n]),
  });
  const reasons = new Set(rows.flatMap(({ reason }) => reason ? printable(`Undefined, since ${reason}.`) : []));
  const leftOut = n < total ? `, leaving out ${omitted.filter(Boolean).join(" and ")}` : "";
  return [printable(`${heading(rows[0])}: ${counted(n, "id")}${leftOut}`), table, ...reasons].join("\n\n");
}

function sourceTable(sources: SourceCounts[]): Table {
  const share = (part: number, whole: number) => part === 0 ? "0" : `${part} (${percent(part / whole)})`;
  const columns: [string, (counts: SourceCounts) => string | number | null][] = [
    ["Source", ({ source }) => source],
    ["Ids", ({ ids }) => ids],
    ["With no value", ({ without_value, ids }) => share(without_value, ids)],
    ["Raters", ({ raters }) => raters],
    ["Calls", ({ calls }) => calls],
    ["Calls with no value", ({ null_calls, calls }) => calls === null ? null : share(null_calls!, calls)],
  ];
  const used = columns.filter(([, cellOf]) => sources.some((counts) => cellOf(counts) !== null));
  return {
    header: used.map(([title]) => title),
    rows: sources.map((counts) => used.map(([, cellOf]) => cellOf(counts))),
  };
}

function disagreementTable(rows: Disagreement[]): Table {
  const [{ a, b, by_rank, preferred, value_a }] = rows;
  const text = (value: unknown) => truncate(valueText(value as Value), 60);
  const columns: [string, (row: Disagreement) => string][] = [
    ["Id", (row) => row.id],
    [a, (row) => text(row.value_a)],
    [b, (row) => text(row.value_b)],
  ];
  if (preferred) columns.push(["People chose", (row) => row.preferred!]);
  else if (by_rank) columns.push(["Difference in rank", (row) => percent(row.difference)]);
  else if (typeof value_a !== "string") columns.push(["Difference", (row) => text(row.difference)]);
  return { header: columns.map(([title]) => title), rows: rows.map((row) => columns.map(([, cell]) => cell(row))) };
}
