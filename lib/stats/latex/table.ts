import { printable, truncate } from "../../base/text.ts";
import type { Mark, Note, PaperCell, PaperRow, PaperTable } from "./layout.ts";
import { columnSpans, columnTitle, splitColumns, splitRows } from "./layout.ts";
import { definitionsFor, latexNumber, latexText } from "./text.ts";

const MARKS: Record<Mark, string> = { significant: "*", missing: "\\dagger", incomplete: "\\ddagger" };

/** Options of the tables for a paper. */
export interface LatexOptions {
  /** How many decimals to show. Default: 3 on a scale of 0 to 1, 1 for a percentage, and otherwise 2. */
  decimals?: number;
  /** The most metrics side by side; the rest follow below. Default: as many as fit across a two-column page. */
  maxColumns?: number;
}

/**
 * Formats tables and their notes, to `\input` inside or outside a `table` float. They need booktabs, and with graphicx
 * they shrink to the line's width. A table that is too wide or too long for a page is cut into several.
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
    ...tabulars.map((table) => `\\noindent\\makebox[\\linewidth]{\\resizebox{${FIT}}{!}{%\n${table}}}\\par\\medskip`),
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
/** A block's title that is longer than this wraps, so that it does not stretch the table. */
const MAX_UNWRAPPED_TITLE = 80;

function tabular({ corner, columns, blocks }: PaperTable): string {
  const line = (cells: string[]) => `${cells.join(" & ")} \\\\`;
  const name = (text: string) => latexText(truncate(text, MAX_NAME_CHARS));
  const rows = blocks.flatMap((block) => block.rows);
  const longestIntegerParts = columns.map((_, c) =>
    rows.map(({ cells }) => integerPart(cells[c])).sort((a, b) => b.length - a.length)[0]
  );
  const linesOf = ({ cells, ...row }: PaperRow) => {
    const numbers = line([
      name(row.name),
      `${row.n}`,
      ...cells.map((cell, c) => latexCell(cell, longestIntegerParts[c])),
    ]);
    if (!cells.some((cell) => cell?.interval)) return [numbers];
    const intervals = cells.map((cell) => cell?.interval ? `{\\tiny ${latexNumber(cell.interval)}}` : "");
    return [`${numbers}[-2pt]`, `${line(["", "", ...intervals])}[1pt]`];
  };
  // The usual gap between columns has room for one mark.
  const columnSpec = (_: unknown, c: number) => {
    const marks = Math.max(...rows.map(({ cells }) => cells[c]?.marks?.length ?? 0));
    return marks > 1 ? `c@{\\hspace{${3 + 4 * marks}pt}}` : "c";
  };
  const titleLine = (title: string) => {
    const text = `\\textit{${latexText(truncate(title, 3 * MAX_NAME_CHARS))}}`;
    const cell = text.length > MAX_UNWRAPPED_TITLE ? `{p{30em}}{\\rightskip0pt plus 1fil ${text}}` : `{l}{${text}}`;
    return line([`\\multicolumn{${columns.length + 2}}${cell}`]);
  };
  const spans = columnSpans(columns);
  const heading = (span: number[]) => `\\multicolumn{${span.length}}{c}{${name(columns[span[0]].group ?? "")}}`;
  const rule = (span: number[]) => columns[span[0]].group ? `\\cmidrule(lr){${span[0] + 3}-${span.at(-1)! + 3}}` : "";
  return [
    `\\begin{tabular}{lr${columns.map(columnSpec).join("")}}`,
    "\\toprule",
    ...columns.some(({ group }) => group) ? [line(["", "", ...spans.map(heading)]), spans.map(rule).join("")] : [],
    line([
      name(corner),
      "$n$",
      ...columns.map((column) => name(columnTitle(column)).replace(/ (?=\$\\\w+arrow)/, "\\,")),
    ]),
    ...blocks.flatMap(({ title, rows }) => [
      "\\midrule",
      ...title === undefined ? [] : [titleLine(title)],
      ...rows.flatMap(linesOf),
    ]),
    "\\bottomrule",
    "\\end{tabular}",
  ].join("\n");
}

/** Returns the sign and digits before a number's decimal point, or "" if the cell is not a number. */
function integerPart(cell: PaperCell | null): string {
  return /^[-+<]?\d+/.exec(cell?.text ?? "")?.[0] ?? "";
}

/** Numbers are centred, and padded to the column's longest so that decimal points line up. Marks take no width. */
function latexCell(cell: PaperCell | null, longest: string): string {
  if (!cell) return "--";
  const { text, best, marks = [] } = cell;
  const padding = integerPart(cell) && longest.slice(0, longest.length - integerPart(cell).length);
  return (padding && `\\phantom{${latexNumber(padding)}}`) +
    (best ? `\\textbf{${latexNumber(text)}}` : latexNumber(text)) +
    (marks.length > 0 ? `\\rlap{$^{${marks.map((mark) => MARKS[mark]).join("")}}$}` : "");
}
