import { clipped, printable } from "../../base/text.ts";
import {
  type Mark,
  type PaperCell,
  type PaperRow,
  type PaperTable,
  type Span,
  spansOf,
  splitColumns,
  splitRows,
  titleOf,
} from "./layout.ts";
import { definitionsFor, latexNumber, latexText } from "./text.ts";

const MARKS: Record<Mark, string> = { significant: "*", missing: "\\dagger", incomplete: "\\ddagger" };

export interface LatexOptions {
  decimals?: number;
  /** The most metrics side by side; the rest follow below. Default: as many as fit across two columns of a paper. */
  maxColumns?: number;
}

export type Note = string | { mark: Mark; text: string };

/**
 * Tables and the notes under them, to `\input` inside a `table` or outside one. They need booktabs, and with graphicx they
 * shrink to the line's width. A table that is too wide or too long for a page is cut into several.
 *
 * @param signatures each a label and a signature
 */
export function latexTables(
  tables: PaperTable[],
  { notes, signatures = [], maxColumns }: { notes: Note[]; signatures?: string[][]; maxColumns?: number },
): string {
  const tabulars = tables.flatMap((table) => splitColumns(table, maxColumns)).flatMap(splitRows).map(tabular);
  const lines = [
    ...notes.map((note) =>
      typeof note === "string" ? latexText(note) : `$^{${MARKS[note.mark]}}$${latexText(note.text)}`
    ),
    ...signatures.map(([label, signature]) =>
      `\\par ${latexText(label)}: \\texttt{${signature.split(/(?<=[|,])/).map(latexText).join("\\allowbreak{}")}}`
    ),
  ];
  const body = [
    ...tabulars.map((one) => `\\noindent\\makebox[\\linewidth]{\\resizebox{${FIT}}{!}{%\n${one}}}\\par\\medskip`),
    ...lines.length > 0 ? [`\\noindent\\parbox{\\linewidth}{\\scriptsize\\raggedright\n${lines.join("\n")}}\\par`] : [],
  ].join("\n");
  return [
    "% Needs \\usepackage{booktabs,graphicx}",
    ...signatures.map((parts) => `% ${printable(parts.join(": "))}`),
    "\\begingroup\\footnotesize\\setlength{\\tabcolsep}{3pt}\\providecommand{\\resizebox}[3]{#3}%",
    ...definitionsFor(body),
    body,
    "\\endgroup\n",
  ].join("\n");
}

const FIT = "\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi";
const MAX_NAME_CHARS = 100;
/** A block's title that is longer wraps, so as not to stretch the table. */
const LONG_TITLE = 80;

function tabular({ corner, columns, blocks }: PaperTable): string {
  const line = (cells: string[]) => `${cells.join(" & ")} \\\\`;
  const name = (text: string) => latexText(clipped(text, MAX_NAME_CHARS));
  const rows = blocks.flatMap((block) => block.rows);
  const leads = columns.map((_, c) => rows.map(({ cells }) => leadOf(cells[c])).sort((a, b) => b.length - a.length)[0]);
  const linesOf = ({ cells, ...row }: PaperRow) => {
    const numbers = line([name(row.name), `${row.n}`, ...cells.map((cell, c) => latexCell(cell, leads[c]))]);
    if (!cells.some((cell) => cell?.interval)) return [numbers];
    const intervals = cells.map((cell) => cell?.interval ? `{\\tiny ${latexNumber(cell.interval)}}` : "");
    return [`${numbers}[-2pt]`, `${line(["", "", ...intervals])}[1pt]`];
  };
  // The usual gap holds one mark.
  const specOf = (_: unknown, c: number) => {
    const marks = Math.max(...rows.map(({ cells }) => cells[c]?.marks?.length ?? 0));
    return marks > 1 ? `c@{\\hspace{${3 + 4 * marks}pt}}` : "c";
  };
  const titleLine = (title: string) => {
    const text = `\\textit{${latexText(clipped(title, 3 * MAX_NAME_CHARS))}}`;
    const cell = text.length > LONG_TITLE ? `{p{30em}}{\\rightskip0pt plus 1fil ${text}}` : `{l}{${text}}`;
    return line([`\\multicolumn{${columns.length + 2}}${cell}`]);
  };
  const spans = spansOf(columns);
  const heading = ({ group, length }: Span) => `\\multicolumn{${length}}{c}{${name(group ?? "")}}`;
  const rule = ({ group, start, length }: Span) => group ? `\\cmidrule(lr){${start + 3}-${start + length + 2}}` : "";
  return [
    `\\begin{tabular}{lr${columns.map(specOf).join("")}}`,
    "\\toprule",
    ...spans.some(({ group }) => group) ? [line(["", "", ...spans.map(heading)]), spans.map(rule).join("")] : [],
    line([name(corner), "$n$", ...columns.map((column) => name(titleOf(column)).replace(/ (?=\$\\\w+arrow)/, "\\,"))]),
    ...blocks.flatMap(({ title, rows }) => [
      "\\midrule",
      ...title === undefined ? [] : [titleLine(title)],
      ...rows.flatMap(linesOf),
    ]),
    "\\bottomrule",
    "\\end{tabular}",
  ].join("\n");
}

/** What stands before a number's decimal point; empty for anything else. */
function leadOf(cell: PaperCell | null): string {
  return /^[-+<]?\d+/.exec(cell?.text ?? "")?.[0] ?? "";
}

/** Numbers are centred, and padded to the column's longest so that their points line up. Marks take no room. */
function latexCell(cell: PaperCell | null, longest: string): string {
  if (!cell) return "--";
  const { text, best, marks = [] } = cell;
  const lacking = leadOf(cell) && longest.slice(0, longest.length - leadOf(cell).length);
  return (lacking && `\\phantom{${latexNumber(lacking)}}`) +
    (best ? `\\textbf{${latexNumber(text)}}` : latexNumber(text)) +
    (marks.length > 0 ? `\\rlap{$^{${marks.map((mark) => MARKS[mark]).join("")}}$}` : "");
}
