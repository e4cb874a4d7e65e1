import { counted, printable, truncate } from "../../base/text.ts";
import { fixed, percent, range } from "../../stats/formats/numbers.ts";
import { terminalTable } from "../../stats/formats/table.ts";
import type { Estimate } from "../../stats/math/jackknife.ts";
import type { Interval } from "../../stats/math/proportion.ts";
import type { FieldStats } from "./field-stats.ts";
import type { JudgeStats, JudgeSummary } from "./summary.ts";

export interface MeasureRow {
  title: string;
  estimate: Estimate;
  format(value: number): string;
  /** The range of the row's bar in the report. */
  scale: Interval;
}

export function judgeSummaryText(summary: JudgeSummary, { decimals }: { decimals?: number } = {}): string {
  const { run, models, panel, positive_label } = summary;
  if (models.length === 0) return `${printable(run)}: no results`;
  const tables = [...models, ...panel ? [panel] : []].map((stats) => {
    const cost = stats.cost_usd === null ? "" : `, about $${stats.cost_usd.toFixed(4)}`;
    const judge = stats === panel ? `the panel of ${models.length}` : stats.model;
    const missing = stats.missing ? ` (${stats.missing} not made, for lack of a prediction)` : "";
    const type = stats.type ? `, read as ${stats.type}` : "";
    const title = printable(`${run}: ${counted(stats.total, "call")}${missing} to ${judge}${type}${cost}`);
    const rows = judgeRows(stats, positive_label, decimals)
      .map(({ title, estimate: { value, ci, n }, format }) => [title, format(value), range(ci, format), n]);
    const table = terminalTable({ header: ["Measure", "Value", "95% CI", "n"], rows });
    return [title, table, ...idNotes(stats).map(printable)].join("\n\n");
  });
  return [...tables, ...summaryNotes(summary).map(printable)].join("\n\n");
}

/** Returns the notes that follow a run's tables. */
export function summaryNotes({ candidates, caveats }: JudgeSummary): string[] {
  if (!candidates) return caveats;
  const { total, ids } = candidates;
  return [`The ${total} candidates belong to ${counted(ids, "id")}. Each id weighs 1, and n counts ids`, ...caveats];
}

/** Returns a note for each field in which some ids have no value. */
export function idNotes(stats: JudgeStats): string[] {
  return listFields(stats).flatMap(([prefix, { ids, ids_without_value: count, ties }]) => {
    const tied = ties ? `, ${ties} of them for a tied vote` : "";
    return count ? `${prefix}${count} of ${counted(ids!, "id")} ${count === 1 ? "has" : "have"} no value${tied}` : [];
  });
}

function listFields(stats: JudgeStats): [prefix: string, Partial<FieldStats>][] {
  return stats.fields ? Object.entries(stats.fields).map(([name, field]) => [`${name}: `, field]) : [["", stats]];
}

type Row = [title: string, Estimate | null | undefined, MeasureRow["format"], scale?: Interval];

/** Returns the table rows that apply to one model's verdicts, in display order. */
export function judgeRows(stats: JudgeStats, positive: string | null, decimals?: number): MeasureRow[] {
  const plain = (value: number) => fixed(value, 3);
  const score = (value: number) => fixed(value, decimals ?? 2);
  const fieldRows = ([prefix, field]: [string, Partial<FieldStats>]): Row[] => {
    const [min, max] = /^number:(.*)\.\.(.*)$/.exec(field.type ?? "")?.slice(1).map(Number) ?? [];
    const isBinary = positive !== null && (!field.type || field.type.toLowerCase().split(/[:,]/).includes(positive));
    const rows: Row[] = [
      ["Mean", field.mean, score, [min, max]],
      ["Mean, missing at worst", field.mean_with_missing, score, [min, max]],
      ["Mean absolute error", field.mae, score, [0, max - min]],
      [field.type && !field.type.startsWith("choice") ? "Exact match" : "Accuracy", field.accuracy, percent],
      ["Balanced accuracy", field.balanced_accuracy, percent],
      [isBinary ? `F1 (${positive})` : "F1 (macro)", field.f1, plain],
      ["F1 (micro)", field.f1_micro, plain],
      ["F1 (macro)", field.f1_macro, plain],
      ["Jaccard", field.jaccard, plain],
      ["Kappa", field.kappa, plain, [-1, 1]],
      ["Calibration error", field.calibration_error, plain],
      ["Flip rate", stats.fields ? null : stats.flip_rate, percent],
      ...field.answers!.map((share): Row => [`Answer: ${truncate(share.answer, 40)}`, share, percent]),
      ["Calls with no value", field.null_rate, percent],
    ];
    return rows.map(([title, ...rest]) => [prefix + title, ...rest]);
  };
  const rows: Row[] = [
    ...listFields(stats).flatMap(fieldRows),
    ["Flip rate", stats.fields && stats.flip_rate, percent],
    ["Parsed", stats.parse_rate, percent],
    ["Refused", stats.refusal_rate, percent],
    ["Truncated", stats.truncation_rate, percent],
    ["Errors", stats.error_rate, percent],
  ];
  return rows.flatMap(([title, estimate, format, scale = [0, 1]]) =>
    estimate ? { title, estimate, format, scale } : []
  );
}
