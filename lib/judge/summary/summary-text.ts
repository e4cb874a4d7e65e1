import { clipped, counted, printable } from "../../base/text.ts";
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
  /** What its bar spans. */
  scale: Interval;
}

export function judgeSummaryText(
  summary: JudgeSummary,
  { decimals }: { decimals?: number } = {},
): string {
  const { run, models, panel, positive_label } = summary;
  const tables = [...models, ...panel ? [panel] : []].map((stats) => {
    const cost = stats.cost_usd === null ? "" : `, about $${stats.cost_usd.toFixed(4)}`;
    const whom = stats === panel ? `the panel of ${models.length}` : stats.model;
    const missing = stats.missing ? ` (${stats.missing} not made, for lack of a prediction)` : "";
    const type = stats.type ? `, read as ${stats.type}` : "";
    const title = printable(`${run}: ${counted(stats.total, "call")}${missing} to ${whom}${type}${cost}`);
    const rows = judgeRows(stats, positive_label, decimals)
      .map(({ title, estimate: { value, ci, n }, format }) => [title, format(value), range(ci, format), n]);
    const table = terminalTable({ header: ["Measure", "Value", "95% CI", "n"], rows });
    return [title, table, ...idNotes(stats).map(printable)].join("\n\n");
  });
  return models.length === 0
    ? `${printable(run)}: no results`
    : [...tables, ...summaryNotes(summary).map(printable)].join("\n\n");
}

/** What goes under all of a run's tables. */
export function summaryNotes({ candidates, caveats }: JudgeSummary): string[] {
  if (!candidates) return caveats;
  const { total, ids } = candidates;
  return [`The ${total} candidates are of ${counted(ids, "id")}. Each id weighs 1, and n counts ids`, ...caveats];
}

/** For each field that some ids have no value for, a sentence that counts them. */
export function idNotes(stats: JudgeStats): string[] {
  return fieldsOf(stats).filter(([, own]) => own.ids_without_value).map(([prefix, own]) =>
    `${prefix}${own.ids_without_value} of ${counted(own.ids!, "id")} ${own.ids_without_value === 1 ? "has" : "have"}` +
    ` no value${own.ties ? `, ${own.ties} of them for a tied vote` : ""}`
  );
}

function fieldsOf(stats: JudgeStats): [prefix: string, Partial<FieldStats>][] {
  return stats.fields ? Object.entries(stats.fields).map(([name, own]) => [`${name}: `, own]) : [["", stats]];
}

type Row = [title: string, Estimate | null | undefined, MeasureRow["format"], scale?: Interval];

/** The measures that apply to one model's verdicts, in the order in which they are shown. */
export function judgeRows(stats: JudgeStats, positive: string | null, decimals?: number): MeasureRow[] {
  const plain = (value: number) => fixed(value, 3);
  const score = (value: number) => fixed(value, decimals ?? 2);
  const ofField = ([prefix, own]: [string, Partial<FieldStats>]): Row[] => {
    const [min, max] = /^number:(.*)\.\.(.*)$/.exec(own.type ?? "")?.slice(1).map(Number) ?? [];
    const isBinary = positive !== null && (!own.type || own.type.toLowerCase().split(/[:,]/).includes(positive));
    const rows: Row[] = [
      ["Mean", own.mean, score, [min, max]],
      ["Mean, missing at worst", own.mean_with_missing, score, [min, max]],
      ["Mean absolute error", own.mae, score, [0, max - min]],
      [own.type && !own.type.startsWith("choice") ? "Exact match" : "Accuracy", own.accuracy, percent],
      ["Balanced accuracy", own.balanced_accuracy, percent],
      [isBinary ? `F1 (${positive})` : "F1 (macro)", own.f1, plain],
      ["F1 (micro)", own.f1_micro, plain],
      ["F1 (macro)", own.f1_macro, plain],
      ["Jaccard", own.jaccard, plain],
      ["Kappa", own.kappa, plain, [-1, 1]],
      ["Calibration error", own.calibration_error, plain],
      ["Flip rate", stats.fields ? null : stats.flip_rate, percent],
      ...own.answers!.map((share): Row => [`Answer: ${clipped(share.answer, 40)}`, share, percent]),
      ["Calls with no value", own.null_rate, percent],
    ];
    return rows.map(([title, ...rest]) => [prefix + title, ...rest]);
  };
  const rows: Row[] = [
    ...fieldsOf(stats).flatMap(ofField),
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
