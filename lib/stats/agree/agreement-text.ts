import { groupBy } from "../../base/group-by.ts";
import { clipped, counted, printable } from "../../base/text.ts";
import type { AgreeTable } from "../formats/names.ts";
import { fixed, intervalOf, percent, range } from "../formats/numbers.ts";
import { type Table, terminalTable } from "../formats/table.ts";
import { type Value, valueText } from "../values.ts";
import type { Agreement, SourceCounts } from "./agreement.ts";
import { type AgreementRow, type Disagreement, STATISTICS } from "./rows.ts";
import { metricNotes } from "./source.ts";

/** For a terminal: all three tables, or one. */
export function agreementText({ statistics, sources, disagreements, metrics }: Agreement, only?: AgreeTable): string {
  const titleOf = ({ a, b, among }: Partial<AgreementRow>) =>
    a === undefined ? among === undefined ? "All sources" : `Within ${among}` : `${a} against ${b}`;
  const parts: Record<AgreeTable, string[]> = {
    statistics: [...groupBy(statistics, titleOf)].map(([title, rows]) => statisticsText(title, rows)).concat(
      metricNotes(metrics).map(printable),
    ),
    sources: [terminalTable(sourceTable(sources))],
    disagreements: [...groupBy(disagreements, titleOf).values()].map((rows) =>
      `Largest disagreements\n\n${terminalTable(disagreementTable(rows))}`
    ),
  };
  return (only ? parts[only] : Object.values(parts).flat()).join("\n\n") || "No disagreements";
}

function statisticsText(title: string, rows: AgreementRow[]): string {
  const plain = (value: number) => fixed(value, 3);
  const [{ unmatched, without_value, n }] = rows;
  const total = n + (unmatched ?? 0) + (without_value ?? 0);
  const left = [
    unmatched && `${unmatched} unmatched`,
    without_value && `${without_value} with no value (${percent(without_value / total)})`,
  ];
  const table = terminalTable({
    header: ["Statistic", "Value", "95% CI", "n"],
    rows: rows.map(({ statistic, value, ...row }) => [
      STATISTICS[statistic][0],
      value === null ? "undefined" : plain(value),
      range(intervalOf(row), plain),
      n,
    ]),
  });
  const reasons = [...new Set(rows.flatMap(({ reason }) => reason ?? []))].map((why) =>
    printable(`Undefined, since ${why}.`)
  );
  const leftOut = n < total ? `, leaving out ${left.filter(Boolean).join(" and ")}` : "";
  return [printable(`${title}: ${counted(n, "id")}${leftOut}`), table, ...reasons].join("\n\n");
}

function sourceTable(sources: SourceCounts[]): Table {
  const share = (part: number, whole: number) => part === 0 ? "0" : `${part} (${percent(part / whole)})`;
  const columns: [string, (one: SourceCounts) => string | number | null][] = [
    ["Source", ({ source }) => source],
    ["Ids", ({ ids }) => ids],
    ["With no value", ({ without_value, ids }) => share(without_value, ids)],
    ["Raters", ({ raters }) => raters],
    ["Calls", ({ calls }) => calls],
    ["Calls with no value", ({ null_calls, calls }) => calls === null ? null : share(null_calls!, calls)],
  ];
  const used = columns.filter(([, cellOf]) => sources.some((one) => cellOf(one) !== null));
  return { header: used.map(([title]) => title), rows: sources.map((one) => used.map(([, cellOf]) => cellOf(one))) };
}

function disagreementTable(rows: Disagreement[]): Table {
  const [{ a, b, by_rank, preferred, value_a }] = rows;
  const text = (value: unknown) => clipped(valueText(value as Value), 60);
  const last = preferred
    ? "People chose"
    : by_rank
    ? "Difference in rank"
    : typeof value_a === "string"
    ? null
    : "Difference";
  return {
    header: ["Id", a, b, ...last ? [last] : []],
    rows: rows.map((row) => [
      row.id,
      text(row.value_a),
      text(row.value_b),
      ...last ? [row.preferred ?? (by_rank ? percent(row.difference) : text(row.difference))] : [],
    ]),
  };
}
