import { groupBy } from "../../base/group-by.ts";
import { counted } from "../../base/text.ts";
import type { Agreement } from "../agree/agreement.ts";
import { type AgreementRow, type Statistic, STATISTICS } from "../agree/rows.ts";
import { metricNotes } from "../agree/source.ts";
import { fixed, intervalOf, range } from "../formats/numbers.ts";
import type { Mark, Note, PaperCell, PaperColumn, PaperTable } from "./layout.ts";
import { type LatexOptions, latexTables } from "./table.ts";

/** The statistics that share a spanning heading. The others use their own names. */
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
 * Formats the result of `agree` as LaTeX: a row for each pair of sources, and then the alphas. No value is in bold,
 * because the pairs need not share a source or their ids.
 */
export function agreementLatex(agreement: Agreement, { decimals = 3, maxColumns }: LatexOptions = {}): string {
  const { statistics, metrics } = agreement;
  const withMissing = [...metrics].filter(([, { missing }]) => missing);
  const rowMarks = (row: AgreementRow): Mark[] => {
    const usesSource = (name: string) => !row.among && (row.a === undefined || name === row.a || name === row.b);
    const marks: Mark[] = withMissing.some(([name]) => usesSource(name)) ? ["missing"] : [];
    return leftOut(row) > 0 ? [...marks, "incomplete"] : marks;
  };
  const pairsAndAlphas = [...groupBy(statistics, ({ a }) => a === undefined).values()];
  const tables = pairsAndAlphas.map((rows) => statisticsTable(rows, rowMarks, decimals));

  const notes: Note[] = ["Below each value is its 95% bootstrap confidence interval."];
  const reasons = [...new Set(statistics.flatMap(({ reason }) => reason ?? []))];
  if (reasons.length > 0) notes.push(`A statistic is undefined where ${reasons.join(", or ")}.`);
  for (const [name, { missing }] of withMissing) notes.push({ mark: "missing", text: `${name}: ${missing}` });
  const omissions = [...groupBy(statistics.filter((row) => leftOut(row) > 0), rowName)]
    .map(([subject, [row]]) => `${counted(leftOut(row), "id")} for ${subject}`).join("; ");
  const text = `Leaves out ids that are unmatched or have no value (${omissions}).`;
  if (omissions) notes.push({ mark: "incomplete", text });
  notes.push(...metricNotes(metrics));
  const signatures = [...metrics].flatMap(([name, { signature }]) =>
    signature ? [[`Signature of ${name}`, signature]] : []
  );
  return latexTables(tables, { notes, maxColumns, signatures });
}

function statisticsTable(
  statistics: AgreementRow[],
  rowMarks: (row: AgreementRow) => Mark[],
  decimals: number,
): PaperTable {
  const names = [...new Set(statistics.map(({ statistic }) => statistic))];
  const columns = names.map((name): PaperColumn => {
    const [group, title] = GROUPED[name] ?? [undefined, STATISTICS[name][0]];
    // A metric where lower is better agrees by correlating negatively, so correlations get no arrow.
    return { group, title, better: group === "Correlation" ? null : "higher" };
  });
  const text = (value: number) => fixed(value, decimals);
  const cellOf = (row?: AgreementRow): PaperCell | null => {
    if (typeof row?.value !== "number") return null;
    return { text: text(row.value), interval: range(intervalOf(row), text), marks: rowMarks(row) };
  };
  const rows = [...groupBy(statistics, rowName)].map(([name, rows]) => ({
    name,
    n: rows[0].n,
    cells: names.map((statistic) => cellOf(rows.find((row) => row.statistic === statistic))),
  }));
  return { corner: "Sources", columns, blocks: [{ rows }] };
}

function rowName({ a, b, among }: AgreementRow): string {
  if (a !== undefined) return `${a} vs. ${b}`;
  return among === undefined ? "all sources" : `within ${among}`;
}

function leftOut({ unmatched = 0, without_value = 0 }: AgreementRow): number {
  return unmatched + without_value;
}
