import ExcelJS from "exceljs";

/** A workbook's sheets as `{name, rows}`, with null for an empty cell. */
export async function readWorkbook(path) {
  const workbook = await new ExcelJS.Workbook().xlsx.readFile(path);
  const range = (count) => Array.from({ length: count }, (_, i) => i + 1);
  return workbook.worksheets.map((sheet) => ({
    name: sheet.name,
    rows: range(sheet.rowCount).map((row) =>
      range(sheet.columnCount).map((column) => sheet.getCell(row, column).value)
    ),
  }));
}
