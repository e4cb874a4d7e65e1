import { ValidationError } from "../../base/errors.ts";
import { truncate } from "../../base/text.ts";

/** Null is an empty cell. Text is always text, even if it looks like a number or a formula. */
export type Cell = string | number | boolean | null;

export interface Sheet {
  name: string;
  rows: Cell[][];
  /** How many leading rows are headers. Default 1. */
  headerRows?: number;
}

const MAX_ROWS = 1_048_576;
const MAX_COLUMNS = 16_384;
const MAX_CELL_CHARS = 32_767;
const MAX_COLUMN_WIDTH = 60;

/** Builds a workbook. Text over a cell's limit is cut, and ends in an ellipsis. */
export async function xlsx(sheets: Sheet[]): Promise<Uint8Array> {
  // exceljs is slow to load, and most commands never write a workbook.
  const { default: ExcelJS } = await import("exceljs");
  const workbook = new ExcelJS.Workbook();
  workbook.creator = workbook.lastModifiedBy = "uieval";
  for (const { name, rows, headerRows = 1 } of sheets) {
    if (rows.length > MAX_ROWS || rows[0].length > MAX_COLUMNS) {
      throw new ValidationError(`a sheet holds ${MAX_ROWS} rows of ${MAX_COLUMNS} cells at most: use --format csv`);
    }
    const sheet = workbook.addWorksheet(name, { views: [{ state: "frozen", ySplit: headerRows }] });
    sheet.columns = rows[0].map((_, column) => ({ width: columnWidth(rows, column) }));
    for (const row of rows) sheet.addRow(row.map((cell) => typeof cell === "string" ? storedText(cell) : cell));
    for (let row = 1; row <= headerRows; row++) sheet.getRow(row).font = { name: "Calibri", size: 11, bold: true };
  }
  return new Uint8Array(await workbook.xlsx.writeBuffer());
}

function columnWidth(rows: Cell[][], column: number): number {
  const longest = rows.reduce((longest, row) => Math.max(longest, String(row[column] ?? "").length), 6);
  return Math.min(longest + 3, MAX_COLUMN_WIDTH);
}

/** Matches characters that XML can't hold, and text that would be misread as an escape (ECMA-376, ST_Xstring). */
const NEEDS_ESCAPE = /(?![\t\n])\p{Cc}|[\p{Cs}\ufffe\uffff]|_(?=x[\da-fA-F]{4}_)/gu;

function storedText(text: string): string {
  const escape = (char: string) => `_x${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`;
  return truncate(text, MAX_CELL_CHARS).replace(NEEDS_ESCAPE, escape);
}
