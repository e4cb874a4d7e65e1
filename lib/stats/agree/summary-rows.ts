// Sheets of ratings often end in rows such as `Sum` or `Average score`, which must not be read as more ids.
export type Row = { where: string; value: Record<string, unknown> };

const STATISTIC =
  /^((sub)?totals?|sums?|means?|averages?|avg|medians?|std|stde?v|stddev|sd|deviation|variance|count|min(imum)?|max(imum)?|overall)$/;
const FILLER =
  /^(grand|standard|dev|weighted|of|the|all|per|across|over|(score|rating|rater|value|column|item|row|point|result|vote)s?)$/;
/** How many of the last rows are checked for being a summary with an unfamiliar name. */
const TAIL_ROWS = 8;
const MIN_RATINGS = 3;

/**
 * Drops rows that are named like a summary, if they end the table or the other ids are numbered. The caveats name the
 * dropped rows, and the rows that look like a summary but were kept.
 */
export function withoutSummaries(all: Row[], idOf: (row: Row) => unknown): { rows: Row[]; caveats: string[] } {
  const ids = all.map((row) => String(idOf(row) ?? ""));
  const isNamed = ids.map(isSummaryName);
  const lastOrdinary = ids.findLastIndex((id, i) => id !== "" && !isNamed[i]);
  const ordinary = ids.filter((id, i) => id !== "" && !isNamed[i]);
  const areNumbered = ordinary.filter(hasDigit).length >= Math.max(MIN_RATINGS, 0.8 * ordinary.length);
  const isLeftOut = (i: number) => isNamed[i] && lastOrdinary >= 0 && (areNumbered || i > lastOrdinary);
  const rows = all.filter((_, i) => !isLeftOut(i));
  const lastNumbered = ids.findLastIndex(hasDigit);
  const wordsAtEnd = ids.length - 1 - lastNumbered;
  const areWordsOnlyAtEnd = areNumbered && wordsAtEnd <= TAIL_ROWS &&
    ordinary.length - ordinary.filter(hasDigit).length <= wordsAtEnd;
  const isTrailingWord = (i: number) => areWordsOnlyAtEnd && i > lastNumbered;

  const isSuspect = (row: Row, i: number) =>
    ids[i] !== "" && i >= all.length - TAIL_ROWS && !hasDigit(ids[i]) &&
    (isTrailingWord(i) || isSumOf(rows.slice(0, rows.indexOf(row)), row));
  const caveats = all.flatMap((row, i) => {
    if (isLeftOut(i)) return `${row.where} is called ${ids[i]}, and is left out as a summary of the others`;
    if (!isNamed[i] && !isSuspect(row, i)) return [];
    const suspicion = `${row.where} is called ${ids[i]}, and looks like a summary of the others`;
    return `${suspicion}. It is counted: remove it if it is one`;
  });
  return { rows, caveats };
}

function hasDigit(id: string): boolean {
  return /\d/.test(id);
}

function isSummaryName(id: string): boolean {
  if (hasDigit(id)) return false;
  const words = id.toLowerCase().match(/\p{L}+/gu) ?? [];
  return words.some((word) => STATISTIC.test(word)) && words.every((word) => STATISTIC.test(word) || FILLER.test(word));
}

/** Returns whether each number in a row is the sum of the column above it, and some sum exceeds all its terms. */
function isSumOf(above: Row[], { value }: Row): boolean {
  const numberOf = (cell: unknown) => parseFloat(String(cell).replace(",", "."));
  const columns = Object.keys(value).filter((title) => !Number.isNaN(numberOf(value[title]))).map((title) => ({
    cell: numberOf(value[title]),
    terms: above.map((row) => numberOf(row.value[title]) || 0),
  }));
  return above.length >= MIN_RATINGS &&
    columns.every(({ cell, terms }) => Math.abs(terms.reduce((sum, term) => sum + term, 0) - cell) < 0.01) &&
    columns.some(({ cell, terms }) => terms.every((term) => term < cell));
}
