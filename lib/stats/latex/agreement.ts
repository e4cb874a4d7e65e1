import { groupBy } from "../../base/group-by.ts";
import { counted } from "../../base/text.ts";
import type { Agreement } from "../agree/agreement.ts";
import { type AgreementRow, type Statistic, STATISTICS } from "../agree/rows.ts";
import { metricNotes } from "../agree/source.ts";
import { fixed, intervalOf, range } from "../formats/numbers.ts";
import type { Mark, PaperCell, PaperColumn, PaperTable } from "./layout.ts";
import { type LatexOptions, latexTables, type Note } from "./table.ts";

/** Those that share a heading. The rest go by their own names. */
const GROUPED: Partial<Record<Statistic, [group: string, title: string]>> = {
  pearson: ["Correlation", "Pearson's r"],
  spearman: ["Correlation", "Spearman's ρ"],
  kendall: ["Correlation", "Kendall's τ-b"],
  accuracy: ["Agreement", "Accuracy"],
  kappa: ["Agreement", "Cohen's κ"],
  kappa_quadratic: ["Agreement", "Quadratic κ"],
  f1_micro: ["F1", "Micro"],
  f1_macro: ["F1", "Macro"],
  alpha_interval: ["Krippendorff's α", "Interval"],
  alpha_ordinal: ["Krippendorff's α", "Ordinal"],
  alpha_nominal: ["Krippendorff's α", "Nominal"],
};

/**
 * The statistics for a paper: a row for each pair of sources, and then the alphas. None is in bold, since the pairs
 * need not share a source or their ids.
 */
export function agreementLatex(
  { statistics, metrics }: Agreement,
  { decimals = 3, maxColumns }: LatexOptions = {},
): string {
  const lacking = [...metrics].filter(([, { missing }]) => missing);
  const marksOf = (row: AgreementRow): Mark[] => [
    ...lacking.some(([name]) => !row.among && (row.a === undefined || name === row.a || name === row.b))
      ? ["missing" as const]
      : [],
    ...leftOut(row) > 0 ? ["incomplete" as const] : [],
  ];
  const tables = [...groupBy(statistics, ({ a }) => a === undefined).values()].map((rows) =>
    tableOf(rows, marksOf, decimals)
  );
  const short = [...groupBy(statistics.filter((row) => leftOut(row) > 0), subjectOf)]
    .map(([subject, [row]]) => `${counted(leftOut(row), "id")} for ${subject}`);
  const reasons = [...new Set(statistics.flatMap(({ reason }) => reason ?? []))];
  const notes: Note[] = [
    "Below each value is its 95% bootstrap confidence interval.",
    ...reasons.length > 0 ? [`A statistic is undefined where ${reasons.join(", or ")}.`] : [],
    ...lacking.map(([name, { missing }]): Note => ({ mark: "missing", text: `${name}: ${missing}` })),
    ...short.length > 0
      ? [{
        mark: "incomplete" as const,
        text: `Leaves out ids that are unmatched or have no value (${short.join("; ")}).`,
      }]
      : [],
    ...metricNotes(metrics),
  ];
  const signed = [...metrics].flatMap(([name, { signature }]) =>
    signature ? [[`Signature of ${name}`, signature]] : []
  );
  return latexTables(tables, { notes, maxColumns, signatures: signed });
}

function tableOf(statistics: AgreementRow[], marksOf: (row: AgreementRow) => Mark[], decimals: number): PaperTable {
  const names = [...new Set(statistics.map(({ statistic }) => statistic))];
  const columns = names.map((name): PaperColumn => {
    const [group, title] = GROUPED[name] ?? [undefined, STATISTICS[name][0]];
    // A metric of which less is better agrees by correlating negatively.
    return { group, title, better: group === "Correlation" ? null : "higher" };
  });
  const text = (value: number) => fixed(value, decimals);
  const cellOf = (row?: AgreementRow): PaperCell | null =>
    typeof row?.value !== "number" ? null : {
      text: text(row.value),
      interval: range(intervalOf(row), text),
      marks: marksOf(row),
    };
  const rows = [...groupBy(statistics, subjectOf)].map(([name, own]) => ({
    name,
    n: own[0].n,
    cells: names.map((statistic) => cellOf(own.find((row) => row.statistic === statistic))),
  }));
  return { corner: "Sources", columns, blocks: [{ rows }] };
}

function subjectOf({ a, b, among }: AgreementRow): string {
  return a !== undefined ? `${a} vs. ${b}` : among === undefined ? "all sources" : `within ${among}`;
}

function leftOut({ unmatched = 0, without_value = 0 }: AgreementRow): number {
  return unmatched + without_value;
}
