import type { Buffer } from "node:buffer";
import { buffer } from "node:stream/consumers";
import type { Cell, CellValue } from "exceljs";
import { reasonOf, ValidationError } from "./errors.ts";

/** The limit on a workbook's unpacked cell XML. Loading it takes about forty times this much memory. */
const MAX_BYTES = 64 * 2 ** 20;
const SIGNATURES = { xlsx: "504b0304", xls: "d0cf11e0" };

/** Returns true if a file that starts with these bytes may be a workbook. */
export function isWorkbook(start: Buffer): boolean {
  return Object.values(SIGNATURES).includes(start.toString("hex", 0, 4));
}

/** Reads an xlsx file's visible sheets as text, keyed by sheet name. A formula yields its saved result. */
export async function readSheets(name: string, chunks: AsyncIterable<Uint8Array>): Promise<Map<string, string[][]>> {
  const bytes = await buffer(chunks);
  if (unpackedSize(bytes) > MAX_BYTES) {
    throw new ValidationError(`${name} has over ${MAX_BYTES / 2 ** 20} MB of cells when unpacked: save it as CSV`);
  }
  const unreadable = (why: string) =>
    new ValidationError(`${name} is not an xlsx workbook (${why}): save it as xlsx or CSV`);
  if (bytes.toString("hex", 0, 4) === SIGNATURES.xls) {
    throw unreadable("it is in the older xls format, or has a password");
  }
  const { default: ExcelJS } = await import("exceljs");
  const workbook = await new ExcelJS.Workbook().xlsx.load(new Uint8Array(bytes).buffer).catch((cause) => {
    throw unreadable(reasonOf(cause));
  });
  const sheets = workbook.worksheets.filter(({ state }) => !state?.toLowerCase().includes("hidden"));
  if (sheets.length === 0) throw unreadable("it has no sheet");
  return new Map(sheets.map((sheet) => {
    const rows = Array.from({ length: sheet.rowCount }, (): string[] => []);
    sheet.eachRow((row, number) => {
      rows[number - 1] = new Array<string>(row.cellCount).fill("");
      row.eachCell((cell, column) => rows[number - 1][column - 1] = cellText(cell));
    });
    return [sheet.name, rows];
  }));
}

/** Returns the unpacked size of the sheets and shared strings, according to the zip directory. Images don't count. */
function unpackedSize(bytes: Buffer): number {
  const entry = "PK\x01\x02";
  let size = 0;
  for (let at = bytes.indexOf(entry); at >= 0; at = bytes.indexOf(entry, at + 1)) {
    if (/^xl\/(worksheets|sharedStrings)/.test(bytes.toString("latin1", at + 46, at + 62))) {
      size += bytes.readUInt32LE(at + 24);
    }
  }
  return size;
}

function cellText(cell: Cell): string {
  // A formula with no saved result is returned as written, so that it is not mistaken for a rating or an empty cell.
  const value: CellValue = cell.formula ? cell.result ?? `=${cell.formula}` : cell.value;
  if (value instanceof Date) {
    return Number.isNaN(value.getTime()) ? "" : value.toISOString().replace("T00:00:00.000Z", "");
  }
  // An id such as 0007 is often stored as the number 7, with a format that adds the zeros.
  if (Number.isInteger(value) && /^0{2,}$/.test(cell.numFmt)) return String(value).padStart(cell.numFmt.length, "0");
  if (typeof value !== "object") return String(value ?? "");
  return value !== null && "error" in value ? value.error : cell.text;
}
